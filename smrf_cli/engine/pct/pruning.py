"""Single trees, stopped by an F-test."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri, fdtrc

from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.grower import Grower, Grown
from smrf_cli.engine.pct.kernels import prototypes
from smrf_cli.engine.pct.kernels.layout import Limits
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads

TUNING_FOLDS = 3


def grow_pruned(
    training: Training, limits: Limits, levels: Sequence[float], folds: np.ndarray, threads: Threads
) -> tuple[Grown, float]:
    """The tree, and the level that it was stopped at: of several, the one with the least squared error on `folds`.

    A stricter level's tree is the top of a looser one's, so each fold grows one tree.
    """
    levels = sorted(levels)
    # F's quantile falls towards chi-square's as rows are added, so this stops no split that the test passes.
    limits = limits._replace(least_f=float(chdtri(1, levels[-1])) if levels[-1] < 1 else 0.0)

    def grow(weights: np.ndarray) -> Grown:
        return Grower(training.ranks, training.channels, limits).grow(weights)

    def errors(fold: int) -> np.ndarray:
        weights, held = training.weights * (folds != fold), np.flatnonzero(training.weights * (folds == fold))
        totals = np.zeros((len(levels), training.width))
        if weights.any() and len(held):
            whole, values = grow(weights), training.values[held]
            for index, level in enumerate(levels):
                forest = Forest.of_means(training, _stopped(whole, level))
                reached = forest.reach(values, range(1))[0]
                groups = np.full(len(held), index)
                prototypes.add_errors(
                    forest.leaves, training.outputs, reached, held, groups, training.weights[held], totals
                )
        return totals @ training.error_weights

    jobs = [None, *range(TUNING_FOLDS if len(levels) > 1 else 0)]
    whole, *by_fold = threads.map(lambda fold: grow(training.weights) if fold is None else errors(fold), jobs)
    assert isinstance(whole, Grown)
    level = levels[int(np.argmin(np.sum(by_fold, axis=0)))]
    return _stopped(whole, level), level


def _stopped(tree: Grown, level: float) -> Grown:
    """Keep the splits with F = df gain / (squares - gain) above the quantile of F(1, df), for df = weight - 2."""
    if level >= 1:
        return tree
    freedom, gain = np.round(tree.extents["weight"] - 2), tree.nodes["gain"]
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = freedom * gain / np.maximum(tree.extents["squares"] - gain, 0)
    return tree.cut_back((freedom > 0) & (fdtrc(1, freedom, statistic) < level))
