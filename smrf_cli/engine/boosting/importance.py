"""How much each feature matters to boosted trees: the rise in the folds' held-out errors when it is permuted."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from smrf_cli.engine.boosting.learning import BoostedFolds
from smrf_cli.engine.boosting.sums import BoostedTrees, value_matrix
from smrf_cli.engine.pct.forest import dense_rows, tree_seeds
from smrf_cli.engine.pct.groups import MOST_POOLS, pool_groups
from smrf_cli.engine.pct.importance import (
    LEAST_ERROR,
    MOST_PERMUTED_CELLS,
    Permutation,
    changed_leaves,
    output_variances,
    standard_errors,
)
from smrf_cli.engine.pct.training import Training, sparse_part
from smrf_cli.engine.threads import Threads

# These only bound the cost, and are round figures.
ENOUGH_ROWS = 2500  # of a fold's,
ENOUGH_SHARE = 0.01  # or this share of all rows, if that is more
MOST_ROUTES = 2**20  # rows times trees, at once
LEAST_BLOCK_ROWS = 64  # among which values are permuted


def permutation(learned: BoostedFolds, training: Training, seed: int, threads: Threads) -> Permutation | None:
    """None unless two groups were held out. The error is the squared one, for a class of its probability."""
    features = training.values.shape[1]
    random = np.random.default_rng(seed)
    pools = pool_groups(training.row_groups, random)
    most_rows = max(ENOUGH_ROWS, int(ENOUGH_SHARE * np.count_nonzero(training.weights)))
    held_out = [random.permutation(np.flatnonzero(fold.test))[:most_rows] for fold in learned.folds]
    all_held = np.concatenate([np.zeros(0, np.int64), *held_out])
    pool_weights = np.bincount(pools[all_held], training.weights[all_held], MOST_POOLS)
    if np.count_nonzero(pool_weights) < 2:
        return None
    seeds = tree_seeds(seed, len(held_out))
    labels = sparse_part(training.outputs, training.width)

    def measure(fold: int) -> tuple[np.ndarray, np.ndarray]:
        model = learned.fold_models[fold]
        leaves = value_matrix(model.trees.leaves, training.width)
        own_random = np.random.default_rng(seeds[fold])
        # In both, the last row is the error before permuting.
        by_column = np.zeros((features + 1, training.width))
        by_pool = np.zeros((features + 1, MOST_POOLS))
        fitting = min(MOST_PERMUTED_CELLS // max(features, training.width), MOST_ROUTES // len(model.trees))
        for rows in np.array_split(held_out[fold], 1 + len(held_out[fold]) // max(fitting, LEAST_BLOCK_ROWS)):
            values = dense_rows(training.values, rows)
            truth = np.hstack([training.outputs.dense[rows], labels[rows].toarray()])
            sums = model.sums(values, Threads())
            before = _squares(model, sums.copy(), truth)
            by_column[-1] += np.einsum("r,rc->c", training.weights[rows], before)
            shifts = np.asarray(own_random.integers(1, max(len(rows), 2), features))
            for feature, places, moves in _moves(model, leaves, values, shifts):
                rises = _squares(model, sums[places] + moves, truth[places]) - before[places]
                rises *= training.weights[rows[places], None]
                by_column[feature] += rises.sum(axis=0)
                np.add.at(by_pool[feature], pools[rows[places]], np.einsum("rc,c->r", rises, training.error_weights))
        return by_column, by_pool

    by_fold = threads.map(measure, range(len(held_out)))
    by_column, by_pool = (np.sum(parts, axis=0) for parts in zip(*by_fold, strict=True))
    least_errors = LEAST_ERROR * pool_weights.sum() * output_variances(training)
    # Constant targets have no rises either.
    error = max(by_column[-1] @ training.error_weights, least_errors @ training.error_weights) or 1.0
    is_held = pool_weights > 0
    pool_rises = by_pool[:-1, is_held] / error
    importance = pool_rises.sum(axis=1)
    # The folds' rows differ, so the variance between folds is already among that between pools.
    standard_error = standard_errors(importance[None], pool_rises, pool_weights[is_held])
    return Permutation(importance, standard_error, by_column[:-1], np.maximum(by_column[-1], least_errors))


def _squares(model: BoostedTrees, sums: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Of the errors, and 0 at a gap. It overwrites the sums."""
    return np.fmax(np.square(model.link.scores(sums) - truth), 0)


def _moves(
    model: BoostedTrees, leaves: sparse.csr_array, values: np.ndarray, shifts: np.ndarray
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each feature whose permuting sends rows to other leaves, their places, and by how much their sums move."""
    trees = range(len(model.trees))
    by_tree = [changed_leaves(model.trees, tree, values, shifts).copy() for tree in trees]
    owners = np.repeat(trees, list(map(len, by_tree)))
    changes = np.concatenate(by_tree)
    old_leaves = model.trees.reach(values, trees)[owners, changes["place"]]
    cases = np.tile(changes["feature"] * len(values) + changes["place"], 2)
    cells = np.repeat([1.0, -1.0], len(changes)), (cases, np.append(changes["leaf"], old_leaves))
    swaps = sparse.csr_array(cells, (values.size, leaves.shape[0]))
    is_moved = np.diff(swaps.indptr).reshape(len(shifts), len(values)) > 0
    for feature in np.flatnonzero(is_moved.any(axis=1)).tolist():
        places = np.flatnonzero(is_moved[feature])
        yield feature, places, (swaps[feature * len(values) + places] @ leaves).toarray()
