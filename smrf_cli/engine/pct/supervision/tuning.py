"""Choosing a forest's supervision by its out-of-bag error on the labelled rows."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.forest import Forest, grow_forest, tree_seeds
from smrf_cli.engine.pct.kernels.layout import Limits
from smrf_cli.engine.pct.training import Training, sparse_part
from smrf_cli.engine.threads import Threads

TUNING_TREES = 100  # whatever the forest's size, so that a forest still starts with every smaller one
# Standard errors, by which a lower supervision must beat the highest. With few labels, the least error is mostly luck.
# docs/unlabelled.md names the sets on which the value was chosen.
MARGIN = 1.5


class Comparison(NamedTuple):
    best: int  # its place
    errors: list[float]  # none where there was nothing to compare


def choose_for_forest(candidates: Sequence[Training], limits: Limits, seed: int, threads: Threads) -> Comparison:
    """The candidates differ only in their growers, and the first is preferred.

    All get the same samples, so their errors are compared group by group.
    """
    training = candidates[0]
    if len(candidates) == 1 or training.group_count < 2:
        return Comparison(0, [])
    seeds = tree_seeds(seed, TUNING_TREES)
    rows = np.flatnonzero(training.weights)
    voters = np.array([training.out_of_bag(each)[rows] for each in seeds])
    truth = np.hstack([training.outputs.dense[rows], sparse_part(training.outputs, training.width)[rows].toarray()])

    def group_errors(candidate: Training) -> np.ndarray:
        forest = grow_forest(candidate, limits, seeds, True, threads, partial(Forest.of_means, training))
        predicted = forest.predict(training.values[rows], threads, voters=voters)
        by_row = np.nansum((predicted - truth) ** 2 * training.error_weights, axis=1)
        return np.bincount(training.row_groups[rows], training.weights[rows] * by_row)

    errors = np.array([group_errors(candidate) for candidate in candidates])
    rises = errors - errors[0]
    standard_errors = rises.std(axis=1, ddof=1) / np.sqrt(training.group_count)
    best = np.argmin(rises.mean(axis=1) + MARGIN * standard_errors)
    return Comparison(int(best), errors.sum(axis=1).tolist())
