"""Features as ranks, made once for a whole forest."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from scipy import sparse

from smrf_cli.engine.pct.kernels import ranking
from smrf_cli.engine.pct.kernels.layout import Ranks
from smrf_cli.engine.pct.kernels.subsets import MOST_EXHAUSTED
from smrf_cli.engine.threads import Threads

Matrix: TypeAlias = np.ndarray | sparse.csr_array
# These trade one cost for another. How their values were found is not recorded.
LEAST_RANKED = 8  # features in a block
BLOCKS_PER_THREAD = 4  # at least, so that the threads finish together
SPARSE_BELOW = 0.1  # the share of cells that are not zero
RANKED_CELLS = 2**18  # of features that are ranked together, within the cache
TRANSPOSED_CELLS = 2**15  # at once, likewise
LEAST_TRANSPOSED = 256  # rows
COMMON_SHARE = 0.25  # of rows, from which leaving them out of the search pays


def rank_features(values: Matrix, nominal: np.ndarray, threads: Threads, weights: np.ndarray | None = None) -> Ranks:
    """The layout follows the data, not its container, so dense and sparse input grow the same trees.

    Rows whose `weights` are 0 have no say in it, and no tree may be grown on them.
    """
    if weights is not None and not weights.all():
        usable = weights > 0
        return _among_all_rows(rank_features(values[np.flatnonzero(usable)], nominal, threads), usable)
    if _is_sparse(values):
        return _rank_sparse(sparse.csr_array(values), nominal)
    return _rank_dense(values.toarray() if isinstance(values, sparse.csr_array) else values, nominal, threads)


def ranked_values(ranks: Ranks, rows: np.ndarray | slice) -> Matrix:
    """The features that were ranked, in these rows. Those of a row without weight mean nothing."""
    features = len(ranks.nominal)

    def look_up(found: np.ndarray, columns: np.ndarray | slice) -> np.ndarray:
        is_known = found < ranks.value_counts[columns]
        if not is_known.any():  # there may be no values at all
            return np.full(found.shape, np.nan)
        return np.where(is_known, ranks.values.take(ranks.value_starts[columns] + found, mode="clip"), np.nan)

    if not len(ranks.row_starts):
        chosen = ranks.by_row.reshape(ranks.rows, features)[rows]
        values = np.empty(chosen.shape)
        for block in _blocks(len(chosen), max(RANKED_CELLS // features, 1)):  # at once, it takes four times the memory
            values[block] = look_up(chosen[block], slice(None))
        return values
    cells = look_up(ranks.sparse, ranks.columns), ranks.columns.astype(np.int64), ranks.row_starts
    return sparse.csr_array(cells, (ranks.rows, features))[rows]


def _among_all_rows(ranks: Ranks, usable: np.ndarray) -> Ranks:
    """The usable rows' ranks, at those rows' places among all."""
    if len(ranks.row_starts):
        usable_before = np.append(0, np.cumsum(usable))
        return ranks._replace(rows=len(usable), row_starts=ranks.row_starts[usable_before])
    by_row = np.zeros((len(usable), len(ranks.nominal)), np.int32)
    by_row[usable] = ranks.by_row.reshape(ranks.rows, -1)
    return ranks._replace(rows=len(usable), by_feature=by_row.T.ravel(), by_row=by_row.ravel())


def _is_sparse(values: Matrix) -> bool:
    rows, features = values.shape
    if isinstance(values, sparse.csr_array):
        return bool(values.count_nonzero() < SPARSE_BELOW * rows * features)
    # A fifth of the rows is enough to show that most tables are dense.
    return all(np.count_nonzero(part) < SPARSE_BELOW * rows * features for part in (values[: rows // 5], values))


def _rank_dense(values: np.ndarray, nominal: np.ndarray, threads: Threads) -> Ranks:
    rows, features = values.shape
    ranks = np.empty((features, rows), np.int32)
    distinct = np.empty((features, rows))
    by_row = np.empty((rows, features), np.int32)
    summaries = np.empty(features, ranking.COLUMN_SUMMARY)

    def rank(block: slice) -> None:
        _rank_block(values[:, block], ranks[block], distinct[block], summaries[block])

    def transpose(block: slice) -> None:
        by_row[block] = ranks[:, block].T

    size = max(LEAST_RANKED, min(RANKED_CELLS // rows, features // (BLOCKS_PER_THREAD * threads.count)))
    threads.map(rank, _blocks(features, size))
    threads.map(transpose, _blocks(rows, max(RANKED_CELLS // features, LEAST_TRANSPOSED)))
    counts = summaries["count"].astype(np.int64)
    common = summaries["common"].copy()
    skips = _can_skip(nominal, common, counts, summaries["gaps"] > 0) & (summaries["holders"] >= COMMON_SHARE * rows)
    return Ranks(
        rows=rows,
        by_feature=ranks.ravel(),
        by_row=by_row.ravel(),
        row_starts=np.zeros(0, np.int64),
        columns=np.zeros(0, np.uint32),
        sparse=np.zeros(0, np.int32),
        common=common,
        skips=skips,
        value_starts=np.arange(features) * rows,
        value_counts=counts,
        values=distinct.ravel(),
        nominal=nominal,
    )


def _rank_block(values: np.ndarray, ranks: np.ndarray, distinct: np.ndarray, summaries: np.ndarray) -> None:
    rows, features = values.shape
    columns = np.empty((features, rows))
    for block in _blocks(rows, max(TRANSPOSED_CELLS // features, LEAST_TRANSPOSED)):
        columns[:, block] = values[block].copy("K").T  # copying along the rows first reads each stretch of memory once
    size = min(max(RANKED_CELLS // rows, 1), features)
    room = np.empty((size, rows), np.int64)
    ordered = np.empty(rows)
    row_mask = (1 << rows.bit_length()) - 1
    for block in _blocks(features, size):
        some = columns[block]
        keys = room[: len(some)]
        ranking.pack_keys(some.view(np.int64), row_mask, keys)
        keys.sort()
        results = ranks[block], distinct[block], summaries[block]
        ranking.rank_columns(some, keys, row_mask, ordered, *results)
        if len(disordered := np.flatnonzero(summaries["disordered"][block])):
            for feature in disordered:
                keys[feature] = np.argsort(some[feature])
            ranking.rank_columns(some, keys, row_mask, ordered, *results)


def _blocks(count: int, size: int) -> Iterator[slice]:
    return (slice(first, first + size) for first in range(0, count, size))


def _rank_sparse(matrix: sparse.csr_array, nominal: np.ndarray) -> Ranks:
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    cells = np.require(matrix.data, None, ["C", "W"])
    columns = matrix.indices.astype(np.uint32)
    features = len(nominal)
    ranks = np.empty(len(cells), np.int32)
    counts = np.zeros(features, np.int64)
    last = np.zeros(features)
    negatives, others = np.split(np.argsort(cells), [np.count_nonzero(cells < 0)])
    ranking.rank_cells(cells, columns, negatives, ranks, counts, last)
    zero = counts.astype(np.int32)
    counts += 1
    ranking.rank_cells(cells, columns, others, ranks, counts, last)
    starts = np.cumsum(counts) - counts
    distinct = np.zeros(counts.sum())
    ranking.list_distinct(cells, columns, ranks, starts, distinct)
    skips = _can_skip(nominal, zero, counts, np.bincount(columns[np.isnan(cells)], minlength=features) > 0)
    return Ranks(
        rows=matrix.shape[0],
        by_feature=np.zeros(0, np.int32),
        by_row=np.zeros(0, np.int32),
        row_starts=matrix.indptr.astype(np.int64),
        columns=columns,
        sparse=ranks,
        common=zero,
        skips=skips,
        value_starts=starts,
        value_counts=counts,
        values=distinct,
        nominal=nominal,
    )


def _can_skip(nominal: np.ndarray, common: np.ndarray, counts: np.ndarray, gappy: np.ndarray) -> np.ndarray:
    """Whether every test can be tried while the rows of the common rank stay on one side."""
    return np.where(nominal, counts < MOST_EXHAUSTED, (common == 0) & ~gappy)
