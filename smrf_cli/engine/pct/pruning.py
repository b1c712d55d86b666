"""Single trees, stopped by an F-test."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels import prototypes
from smrf_cli.engine.pct.kernels.layout import LEAF, Limits
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads

TUNING_FOLDS = 3  # the origin of this value is not recorded


class Pruned(NamedTuple):
    tree: Grown
    level: float  # at which it was stopped
    by_fold: list[tuple[Fold, Grown]]  # stopped at that level too; none unless folds chose it


def grow_pruned(
    training: Training, limits: Limits, levels: Sequence[float], folds: Sequence[Fold], threads: Threads
) -> Pruned:
    """Of several levels, the one with the least squared error on `folds` stops the tree.

    The F-test is on the channels, and the error on the outputs. A stricter level's tree is the top of a looser one's,
    so each fold grows one tree.
    """
    from scipy.special import chdtri  # slow to import, and forests and predictions do without

    levels = sorted(levels)
    if levels[-1] < 1 and np.isin(training.weights, (0, 1)).all():
        # F's quantile falls towards chi-square's as rows are added, so this stops no split that the test passes.
        # The grower takes a node's weight for its number of rows, so it cannot know that of other weights.
        limits = limits._replace(least_f=float(chdtri(1, levels[-1])))

    def at_each_level(weights: np.ndarray) -> list[Grown]:
        whole = training.grower(limits).grow(weights)
        found = p_values(whole) if levels[0] < 1 else np.zeros(0)
        return [whole if level >= 1 else whole.cut_back(found < level) for level in levels]

    usable = [fold for fold in folds if len(levels) > 1 and training.weights[fold.train].any()]
    samples = [training.weights, *(training.weights * fold.train for fold in usable)]
    on_all_rows, *by_fold = threads.map(at_each_level, samples)
    tried = list(zip(usable, by_fold, strict=True))
    errors = threads.map(lambda pair: _held_out_errors(training, *pair), tried)
    best = int(np.argmin(np.sum(errors, axis=0)))
    return Pruned(on_all_rows[best], levels[best], [(fold, trees[best]) for fold, trees in tried])


def _held_out_errors(training: Training, fold: Fold, nested: list[Grown]) -> np.ndarray:
    """Of trees that are each the top of the next, so that those of one size are the same tree."""
    held = np.flatnonzero(training.weights * fold.test)
    if not len(held):
        return np.zeros(len(nested))
    distinct = {tree.leaf_count: tree for tree in nested}
    totals = np.zeros((len(distinct), training.width))
    values = training.values[held]
    for index, tree in enumerate(distinct.values()):
        forest = Forest.of_means(training, tree)
        reached = forest.reach(values, range(1))[0]
        scored = held, np.full(len(held), index), training.weights[held]
        prototypes.add_errors(forest.leaves, training.outputs, reached, *scored, training.error_weights, totals)
    by_size = dict(zip(distinct, totals @ training.error_weights, strict=True))
    return np.array([by_size[tree.leaf_count] for tree in nested])


def p_values(tree: Grown) -> np.ndarray:
    """Of each split's F-test; 1 at leaves. Weights say how much rows matter, and add no evidence.

    A side of weight l has the effective size m = l^2 / sum(w^2) (Kish, 1965), and its mean the variance s^2 / m.
    With r and n for the other side, the means differ by d, where d^2 = gain (1/l + 1/r), and

        F = d^2 / (s^2 (1/m + 1/n)),  s^2 = (squares - gain) / (l - l/m + r - r/n),  df = m + n - 2.

    For equal weights this is the analysis of variance: F = df gain / (squares - gain).
    """
    from scipy.special import fdtrc

    inner = np.flatnonzero(tree.nodes["feature"] != LEAF)
    sides = tree.nodes["child"][inner] + np.array([[0], [1]])
    weights = tree.node_sums(tree.weights)[sides]
    sizes = weights**2 / tree.node_sums(tree.weights**2)[sides]
    gain = tree.nodes["gain"][inner]
    freedom = sizes.sum(axis=0) - 2
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = np.maximum(tree.extents["squares"][inner] - gain, 0) / (weights - weights / sizes).sum(axis=0)
        statistic = gain * (1 / weights).sum(axis=0) / (variance * (1 / sizes).sum(axis=0))
    found = np.ones(len(tree.nodes))
    found[inner] = np.where(freedom > 0, fdtrc(1, freedom, statistic), 1)
    return found
