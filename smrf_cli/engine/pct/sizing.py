"""Choosing a tree's size and shrinkage by cross-validation. One growth a fold serves every size and shrinkage."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.shrinking import RoutedTree, row_squares
from smrf_cli.engine.pct.subtrees import NestedTrees
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads

FOLDS = 5
REPEATS = 3
SHRINKAGES = (0.0, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0)
FIRST_LEAVES = 64  # the sizes that are scored, unless the best of them is in their upper half
TOLERANCE = 0.005
CLUSTER_COST = 0.03  # rpart asks 0.01 of a split; docs/unlabelled.md has what this value finds


class SizeCurve(NamedTuple):
    """By size, from one leaf up, and relative to one leaf's squared error."""

    training_error: np.ndarray  # of the leaves' plain means
    held_out_error: np.ndarray  # at the chosen shrinkage
    standard_error: np.ndarray


class Sized(NamedTuple):
    tree: Grown
    shrinkage: float
    curve: SizeCurve | None  # none where no rows could be held out

    @property
    def held_out_error(self) -> float:
        return float(self.curve.held_out_error[self.tree.leaf_count - 1]) if self.curve else np.inf


def grow_sized(
    training: Training,
    grow: Callable[[np.ndarray], Grown],
    held_out: Sequence[np.ndarray],
    most_leaves: int,
    shrinkages: Sequence[float],
    threads: Threads,
    at_elbow: bool = False,
) -> Sized:
    """The smallest tree that is nearly best. `grow` takes row weights, and each of `held_out` marks a fold's rows.

    Where the outputs are the features themselves, each further leaf lowers the error, and `at_elbow` is the rule.
    """
    samples = [training.weights, *(training.weights * ~held for held in held_out)]
    whole, *by_fold = threads.map(lambda weights: NestedTrees.of(grow(weights)), samples)
    most_leaves = min(most_leaves, whole.tree.leaf_count)
    squares = row_squares(training)

    def errors(nested: NestedTrees, weights: np.ndarray, leaves: int, tried: Sequence[float]) -> np.ndarray:
        top = nested.up_to(leaves)
        by_node = RoutedTree(training, top.tree).errors(weights, tried)
        return np.maximum(top.sum_over_leaves(by_node, leaves) + (weights * squares).sum(), 0)

    def fold_errors(leaves: int) -> np.ndarray:
        return np.array(
            threads.map(lambda each: errors(each, training.weights - each.tree.weights, leaves, shrinkages), by_fold)
        )

    leaves = min(FIRST_LEAVES, most_leaves)
    if not by_fold:
        return Sized(whole.up_to(leaves).tree, shrinkages[0], None)
    while True:
        held_errors = fold_errors(leaves)
        size, best = _choose(held_errors.sum(axis=0))
        if at_elbow:
            size = min(size, _elbow(held_errors[:, best].sum(axis=0)))
        if at_elbow or leaves == most_leaves or 2 * size <= leaves:
            break
        leaves = min(4 * leaves, most_leaves)
    (fitted,) = errors(whole, training.weights, leaves, [0.0])
    return Sized(whole.up_to(size).tree, shrinkages[best], _curve(fitted, held_errors[:, best]))


def _choose(errors: np.ndarray) -> tuple[int, int]:
    """From (shrinkages, sizes): the number of leaves, and the shrinkage's place."""
    by_size = np.sqrt(errors.min(axis=0))
    place = int(np.argmax(by_size <= by_size.min() + TOLERANCE * by_size[0]))
    return place + 1, int(errors[:, place].argmin())


def _elbow(errors: np.ndarray) -> int:
    """The best number of leaves if each costs `CLUSTER_COST` of the most that any number explains."""
    cost = CLUSTER_COST * (errors[0] - errors.min())
    return int(np.argmin(errors + cost * np.arange(len(errors)))) + 1


def _curve(fitted: np.ndarray, held_errors: np.ndarray) -> SizeCurve:
    """The standard error is that of a ratio of two means over folds. Repeats reuse the rows, and do not lower it."""
    of_stumps = held_errors[:, :1]
    if not (fitted[0] > 0 and of_stumps.any()):
        return SizeCurve(np.ones(len(fitted)), np.ones(len(fitted)), np.zeros(len(fitted)))
    relative = held_errors.sum(axis=0) / of_stumps.sum()
    spread = (held_errors - relative * of_stumps).std(axis=0, ddof=1) / of_stumps.mean()
    return SizeCurve(fitted / fitted[0], relative, spread / np.sqrt(min(FOLDS, len(held_errors))))
