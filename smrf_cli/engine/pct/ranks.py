"""Features as ranks, made once for a whole forest."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from smrf_cli.engine.pct.kernels.layout import Ranks
from smrf_cli.engine.pct.kernels.ranking import rank_sorted
from smrf_cli.engine.threads import Threads

Matrix: TypeAlias = np.ndarray | sparse.csr_array
SPARSE_BELOW = 0.1  # the share of cells that are not zero


def rank_features(values: Matrix, nominal: np.ndarray, threads: Threads) -> Ranks:
    """The layout follows the data, not its container, so dense and sparse input grow the same trees."""
    rows, features = values.shape
    stored = values.count_nonzero() if isinstance(values, sparse.csr_array) else np.count_nonzero(values)
    if stored < SPARSE_BELOW * rows * features:
        return _rank_sparse(sparse.csr_array(values), nominal)
    dense = values.toarray() if isinstance(values, sparse.csr_array) else values
    ranks = np.empty((features, rows), np.int32)

    def rank(block: range) -> list[np.ndarray]:
        columns = np.ascontiguousarray(dense[:, block.start : block.stop].T)
        # numpy's vectorised sort gives up on NaN, so they sort as infinity, which no feature holds.
        orders, distinct = np.argsort(np.where(np.isnan(columns), np.inf, columns)), np.empty_like(columns)
        return [distinct[i, : rank_sorted(columns[i], orders[i], ranks[f], distinct[i])] for i, f in enumerate(block)]

    size = max(8, 20_000 // rows)
    blocks = [range(first, min(first + size, features)) for first in range(0, features, size)]
    distinct = [each for some in threads.map(rank, blocks) for each in some]
    starts = np.cumsum([0, *map(len, distinct)])
    unused = np.zeros(0, np.int64), np.zeros(0, np.uint32), np.zeros(0, np.int32), np.zeros(0, np.int32)
    return Ranks(ranks, *unused, starts, np.concatenate(distinct), nominal)


def _rank_sparse(matrix: sparse.csr_array, nominal: np.ndarray) -> Ranks:
    matrix = matrix.copy()
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    features = matrix.shape[1]
    # One more cell for each feature stands for its zeros. NaN sorts last, as one value.
    levels = np.unique(np.append(matrix.data, 0.0))
    owners = np.concatenate([matrix.indices, np.arange(features)]).astype(np.int64)
    cells = np.searchsorted(levels, np.concatenate([matrix.data, np.zeros(features)]))
    pairs, places = np.unique(owners * len(levels) + cells, return_inverse=True)
    pair_owners, values = pairs // len(levels), levels[pairs % len(levels)]
    ranks = (places - np.searchsorted(pair_owners, np.arange(features))[owners]).astype(np.int32)
    known = ~np.isnan(values)
    return Ranks(
        dense=np.zeros((0, 0), np.int32),
        row_starts=matrix.indptr.astype(np.int64),
        columns=matrix.indices.astype(np.uint32),
        sparse=ranks[: matrix.nnz],
        zero=ranks[matrix.nnz :],
        value_starts=np.searchsorted(pair_owners[known], np.arange(features + 1)),
        values=values[known],
        nominal=nominal,
    )
