"""Choosing a tree's size and shrinkage by cross-validation. One growth a fold serves every size and shrinkage."""

import math
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels.layout import Limits
from smrf_cli.engine.pct.shrinking import RoutedTree, row_squares
from smrf_cli.engine.pct.subtrees import NestedTrees
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads

FOLDS = 5
MOST_REPEATS = 3
ENOUGH_HELD_OUT = 1500  # rows over all repeats, beyond which another costs time and changes little
SHRINKAGES = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 24.0)
FIRST_LEAVES = 64  # the sizes that are scored, unless the best of them is in their upper half
# These were settled on the public regression sets, as docs/pct-method.md says.
TOLERANCE = 0.0015  # of one leaf's root error: a smaller tree that is no further from the best is preferred
LEAST_EVIDENCE = 1.0  # standard errors by which the best size must beat one leaf
STABLE_SHARE = 0.25  # of the folds' trees, which must test a feature for it to count as stable
LEAST_STABLE_GAIN = 0.95  # of the free tree's gain, for the tree on stable features to take its place

CLUSTER_COST = 0.03  # a judgement, not tuned; it allows some thirty clusters of equal standing


class SizeCurve(NamedTuple):
    """By size, from one leaf up, and relative to one leaf's squared error."""

    training_error: np.ndarray  # of the leaves' plain means
    held_out_error: np.ndarray  # at the chosen shrinkage
    standard_error: np.ndarray


class Sized(NamedTuple):
    tree: Grown
    shrinkage: float
    curve: SizeCurve | None  # none where no rows could be held out
    stable: np.ndarray | None = None  # marks the features that the folds' trees agree on, if those are enough
    by_fold: Sequence[NestedTrees] = ()  # each fold's tree, at every size
    folds: Sequence[Fold] = ()

    @property
    def held_out_error(self) -> float:
        return float(self.curve.held_out_error[self.tree.leaf_count - 1]) if self.curve else np.inf


def grow_sized(
    training: Training,
    limits: Limits,
    folds: Sequence[Fold],
    most_leaves: int,
    shrinkages: Sequence[float],
    threads: Threads,
    at_elbow: bool = False,
) -> Sized:
    """The smallest tree that is nearly best.

    Where the outputs are among the features, each further leaf lowers the error, and `at_elbow` is the rule.
    """
    idle = threading.local()  # a grower takes about as long to set up as a small tree to grow

    def grow(weights: np.ndarray, allowed: np.ndarray | None = None) -> NestedTrees:
        if not hasattr(idle, "grower"):
            idle.grower = training.grower(limits)
        return NestedTrees.of(idle.grower.grow(weights, allowed=allowed).kept())

    samples = [training.weights, *(training.weights * fold.train for fold in folds)]
    whole, *by_fold = threads.map(grow, samples)
    most_leaves = min(most_leaves, whole.tree.leaf_count)
    squares = row_squares(training)

    def errors(nested: NestedTrees, weights: np.ndarray, leaves: int, tried: Sequence[float]) -> np.ndarray:
        top = nested.up_to(leaves)
        by_node = RoutedTree(training, top.tree).errors(weights, tried)
        return np.maximum(top.sum_over_leaves(by_node, leaves) + (weights * squares).sum(), 0)

    def fold_errors(leaves: int) -> np.ndarray:
        def of_fold(place: int) -> np.ndarray:
            return errors(by_fold[place], training.weights * folds[place].test, leaves, shrinkages)

        return np.array(threads.map(of_fold, range(len(folds))))

    leaves = min(FIRST_LEAVES, most_leaves)
    if not by_fold:
        return Sized(whole.up_to(leaves).tree, shrinkages[0], None)
    while True:
        held_errors = fold_errors(leaves)
        size, best = _choose(held_errors)
        if at_elbow:
            size = min(size, _elbow(held_errors[:, best].sum(axis=0)))
        if at_elbow or leaves == most_leaves or 2 * size <= leaves:
            break
        leaves = min(4 * leaves, most_leaves)
    stable = _stable_features(by_fold, size, len(training.ranks.nominal))
    restricted = _restricted(grow, whole, size, stable)
    whole = restricted or whole
    (fitted,) = errors(whole, training.weights, leaves, [0.0])
    curve = _curve(fitted, held_errors[:, best])
    return Sized(whole.up_to(size).tree, shrinkages[best], curve, stable if restricted else None, by_fold, folds)


def repeats_for(rows: int) -> int:
    return min(math.ceil(ENOUGH_HELD_OUT / rows), MOST_REPEATS)


def _stable_features(by_fold: Sequence[NestedTrees], leaves: int, features: int) -> np.ndarray:
    """A feature that few of the folds' trees test has mostly won by luck, over one that would hold on new rows."""
    uses = np.zeros(features)
    for each in by_fold:
        uses[np.unique(each.tests(leaves)["feature"])] += 1
    return uses >= STABLE_SHARE * len(by_fold)


def _restricted(
    grow: Callable[[np.ndarray, np.ndarray], NestedTrees], whole: NestedTrees, leaves: int, stable: np.ndarray
) -> NestedTrees | None:
    """The tree on the stable features alone, unless it fits clearly worse.

    It does where many copies of one signal have shared out their wins, so that none of them looks stable.
    """
    tests = whole.tests(leaves)
    if not stable.any():
        return None
    if stable[tests["feature"]].all():
        return whole
    restricted = grow(whole.tree.weights, stable)
    fits = restricted.tests(leaves)["gain"].sum() >= LEAST_STABLE_GAIN * tests["gain"].sum()
    return restricted if fits and restricted.tree.leaf_count >= leaves else None


def _choose(by_fold: np.ndarray) -> tuple[int, int]:
    """From errors by (folds, shrinkages, sizes): the number of leaves, and the shrinkage's place."""
    errors = by_fold.sum(axis=0)
    by_size = np.sqrt(errors.min(axis=0))
    place = int(np.argmax(by_size <= by_size.min() + TOLERANCE * by_size[0]))
    best = int(errors[:, place].argmin())
    gains = by_fold[:, best, 0] - by_fold[:, best, place]
    if gains.mean() <= LEAST_EVIDENCE * _standard_error(gains):
        return 1, best
    return place + 1, best


def _standard_error(by_fold: np.ndarray) -> np.ndarray:
    """Of the mean over folds. Repeats reuse the rows, and do not lower it."""
    if len(by_fold) == 1:  # as two times give
        return np.zeros(by_fold.shape[1:])
    return np.asarray(by_fold.std(axis=0, ddof=1) / np.sqrt(min(FOLDS, len(by_fold))))


def _elbow(errors: np.ndarray) -> int:
    """The best number of leaves if each costs `CLUSTER_COST` of the most that any number explains."""
    cost = CLUSTER_COST * (errors[0] - errors.min())
    return int(np.argmin(errors + cost * np.arange(len(errors)))) + 1


def _curve(fitted: np.ndarray, held_errors: np.ndarray) -> SizeCurve:
    """The standard error is that of a ratio of two means over folds."""
    of_stumps = held_errors[:, :1]
    if not (fitted[0] > 0 and of_stumps.any()):
        return SizeCurve(np.ones(len(fitted)), np.ones(len(fitted)), np.zeros(len(fitted)))
    totals = held_errors.sum(axis=0)
    relative = totals / totals[0]
    spread = _standard_error(held_errors - relative * of_stumps) / of_stumps.mean()
    return SizeCurve(fitted / fitted[0], relative, spread)
