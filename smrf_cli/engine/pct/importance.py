"""How much each feature matters to a forest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.forest import Forest, dense_rows
from smrf_cli.engine.pct.groups import MOST_POOLS, pool_groups
from smrf_cli.engine.pct.kernels import prototypes, routing
from smrf_cli.engine.pct.kernels.layout import LEAF
from smrf_cli.engine.pct.training import Training, sparse_part, weighted_variances
from smrf_cli.engine.threads import Threads

# Of features held densely at once, which is 64 MB; rows are permuted within blocks of this size.
MOST_PERMUTED_CELLS = 2**23
CHANGES_PER_ROW = 16  # a first guess at the room needed; where it falls short, the rows are routed again
# Of the error of predicting the mean. Trees may make no error at all, as on categories that are features too, and a
# rise must be relative to something. A round figure, not tuned.
LEAST_ERROR = 1e-3
# Testing all of a long table's out-of-bag rows takes several times as long as growing the tree, so a random share is
# tested. The standard errors take in what that adds. Round figures.
ENOUGH_TREE_TESTS = 2**15
ENOUGH_FOREST_TESTS = 2**18


class Permutation(NamedTuple):
    importance: np.ndarray  # (features,): the mean rise in a tree's error, over the trees' mean error
    standard_error: np.ndarray  # (features,)
    rises: np.ndarray  # (features, columns): the rise in squared error, summed over trees
    errors: np.ndarray  # (columns,): the squared error before permuting, likewise, and at least `LEAST_ERROR`


def variance_reduction(forest: Forest, features: int) -> np.ndarray:
    """The fall in the weighted sum of squares at each feature's tests."""
    tests = forest.structure.nodes[forest.structure.nodes["feature"] != LEAF]
    return np.bincount(tests["feature"], tests["gain"], features).astype(float)


def permutation(forest: Forest, training: Training, seeds: Sequence[int], threads: Threads) -> Permutation:
    """The rise in each tree's out-of-bag error when one feature's values are permuted among those rows.

    It takes two groups or more.
    """
    features = training.values.shape[1]
    usable = training.weights > 0
    pools = pool_groups(training.row_groups, np.random.default_rng(seeds[0]))
    most_tested = max(ENOUGH_TREE_TESTS, ENOUGH_FOREST_TESTS // len(seeds))
    tested_weights = np.zeros(len(seeds))

    def measure(tree: int) -> tuple[np.ndarray, np.ndarray]:
        random = np.random.default_rng(seeds[tree])
        held = random.permutation(np.flatnonzero(training.out_of_bag(seeds[tree]) & usable))[:most_tested]
        tested_weights[tree] = training.weights[held].sum()
        # In both, the last row is the error before permuting.
        by_column = np.zeros((features + 1, training.width))
        by_pool = np.zeros((features + 1, MOST_POOLS))

        def add(leaves: np.ndarray, rows: np.ndarray, permuted: np.ndarray, sign: float) -> None:
            weights = sign * training.weights[rows]
            losses = prototypes.add_errors(
                forest.leaves, training.outputs, leaves, rows, permuted, weights, training.error_weights, by_column
            )
            np.add.at(by_pool.reshape(-1), permuted * MOST_POOLS + pools[rows], losses)

        for rows in np.array_split(held, 1 + len(held) * features // MOST_PERMUTED_CELLS):
            values = dense_rows(training.values, rows)
            leaves = forest.reach(values, range(tree, tree + 1))[0]
            shifts = np.asarray(random.integers(1, max(len(rows), 2), features))
            changes = changed_leaves(forest, tree, values, shifts)
            places, permuted, new_leaves = (changes[name].copy() for name in ("place", "feature", "leaf"))
            add(leaves, rows, np.full(len(rows), features), 1.0)
            add(new_leaves, rows[places], permuted, 1.0)
            add(leaves[places], rows[places], permuted, -1.0)
        return by_column, by_pool

    column_totals = np.zeros((features + 1, training.width))
    pool_totals = np.zeros((features + 1, MOST_POOLS))
    tree_totals = []
    for first in range(0, len(seeds), 2 * threads.count):  # a few at a time, since each result may be large
        for by_column, by_pool in threads.map(measure, range(first, min(first + 2 * threads.count, len(seeds)))):
            column_totals += by_column
            pool_totals += by_pool
            tree_totals.append((by_column * training.error_weights).sum(axis=1))
    overall = np.array(tree_totals)
    least_errors = LEAST_ERROR * tested_weights.sum() * output_variances(training)
    least_tree_error = least_errors @ training.error_weights / len(seeds)
    tree_error = max(overall[:, -1].mean(), least_tree_error) or 1.0  # constant targets have no rises either
    by_tree = overall[:, :-1] / tree_error
    pool_weights = np.bincount(pools[usable], training.weights[usable])
    pool_rises = pool_totals[:-1, : len(pool_weights)] / (tree_error * len(seeds))
    standard_error = standard_errors(by_tree, pool_rises, pool_weights)
    errors = np.maximum(column_totals[-1], least_errors)
    return Permutation(by_tree.mean(axis=0), standard_error, column_totals[:-1], errors)


def changed_leaves(forest: Forest, tree: int, values: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """A CHANGE for each row and feature where it matters that the row takes the value of one so many places on."""
    changes = np.empty(CHANGES_PER_ROW * len(values), routing.CHANGE)
    while (count := routing.reroute(forest.structure, tree, values, shifts, changes)) > len(changes):
        changes = np.empty(count, routing.CHANGE)
    return changes[:count]


def output_variances(training: Training) -> np.ndarray:
    shares = training.weights @ sparse_part(training.outputs, training.width) / training.weights.sum()
    return np.concatenate([weighted_variances(training.outputs.dense, training.weights), shares * (1 - shares)])


def standard_errors(by_tree: np.ndarray, by_pool: np.ndarray, pool_weights: np.ndarray) -> np.ndarray:
    """Of importances that are the means of `by_tree` (trees, features) and the sums of `by_pool` (features, pools).

    More trees remove only the variance between trees, and leave that of the sample of groups. The latter is the
    jackknife's over pools, doubled: on noise a rise is a sum over pairs of groups, one that trains and one that is
    tested, and the jackknife sees each group only as the one tested.

    With few pools the result is widened by Student's t, so that two standard errors stay about a 95% interval.
    """
    from scipy.special import ndtri, stdtrit  # slow to import, and a plain forest does without

    count = len(pool_weights)
    shares = pool_weights / pool_weights.sum()
    importance = by_pool.sum(axis=1, keepdims=True)
    without_each = (importance - by_pool) / np.maximum(1 - shares, 1e-12)
    between_pools = (count - 1) * without_each.var(axis=1)
    between_trees = by_tree.var(axis=0) / len(by_tree)
    effective_count = 1 / (shares @ shares)  # Kish's
    widening = stdtrit(max(effective_count - 1, 1), 0.975) / ndtri(0.975)
    return widening * np.sqrt(2 * between_pools + between_trees)
