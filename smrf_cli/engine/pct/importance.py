"""How much each feature matters to a forest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.forest import Forest, dense_rows
from smrf_cli.engine.pct.kernels import prototypes, routing
from smrf_cli.engine.pct.kernels.layout import LEAF
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads

MOST_CELLS = 2**23  # of features held densely at once; rows are permuted within blocks of this size


class Permutation(NamedTuple):
    by_tree: np.ndarray  # (trees, features): the rise in the tree's error, over the trees' mean error
    rises: np.ndarray  # (features, columns): the rise in squared error, summed over trees
    errors: np.ndarray  # (columns,): the squared error before permuting, likewise


def variance_reduction(forest: Forest, features: int) -> np.ndarray:
    """The fall in the weighted sum of squares at each feature's tests."""
    tests = forest.structure.nodes[forest.structure.nodes["feature"] != LEAF]
    return np.bincount(tests["feature"], tests["gain"], features).astype(float)


def permutation(forest: Forest, training: Training, seeds: Sequence[int], threads: Threads) -> Permutation:
    """The rise in each tree's out-of-bag error when one feature's values are permuted among those rows."""
    features = training.values.shape[1]

    def measure(tree: int) -> np.ndarray:
        random = np.random.default_rng(seeds[tree])
        held = random.permutation(np.flatnonzero((training.bag(seeds[tree]) == 0) & (training.weights > 0)))
        errors = np.zeros((features + 1, training.width))  # the last row is the error before permuting

        def add(leaves: np.ndarray, rows: np.ndarray, groups: np.ndarray, sign: float) -> None:
            prototypes.add_errors(
                forest.leaves, training.outputs, leaves, rows, groups, sign * training.weights[rows], errors
            )

        for rows in np.array_split(held, 1 + len(held) * features // MOST_CELLS):
            values = dense_rows(training.values, rows)
            leaves = forest.reach(values, range(tree, tree + 1))[0]
            shifts = np.asarray(random.integers(1, max(len(rows), 2), features))
            changes = np.empty((16 * len(rows), 3), np.int64)
            while (count := routing.reroute(forest.structure, tree, values, shifts, changes)) > len(changes):
                changes = np.empty((count, 3), np.int64)
            places, permuted, new_leaves = np.ascontiguousarray(changes[:count].T)
            add(leaves, rows, np.full(len(rows), features), 1.0)
            add(new_leaves, rows[places], permuted, 1.0)
            add(leaves[places], rows[places], permuted, -1.0)
        return errors

    total, by_tree = np.zeros((features + 1, training.width)), []
    for first in range(0, len(seeds), 2 * threads.count):  # a few at a time, since each result may be large
        for errors in threads.map(measure, range(first, min(first + 2 * threads.count, len(seeds)))):
            total += errors
            by_tree.append((errors * training.error_weights).sum(axis=1))
    overall = np.array(by_tree)
    return Permutation(overall[:, :-1] / max(overall[:, -1].mean(), 1e-300), total[:-1], total[-1])
