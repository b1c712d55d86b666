"""Listing a feature's ranks in a node, as entries.

Dense ranks are read for eight features at once, so that their waits for memory overlap.

Sparse cells are gathered by feature into buckets, which also serve the nodes below until those hold under a
quarter of them. A cell is thus gathered a logarithmic number of times, however deep the tree.
"""

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, subkernel, unsigned
from smrf_cli.engine.pct.kernels.lanes import LANES, gather, larger, load, prefetch, smaller, spread, store
from smrf_cli.engine.pct.kernels.layout import MOST_TRAINING_ROWS, PLACE, FeatureScratch, Ranks

SHRINKAGE = 4  # buckets are gathered anew once a node has this many times fewer cells; its origin is not recorded
# Rows this far apart share no cache line of a feature: 64 bytes hold 16 ranks.
ROWS_APART = 16
# Read by row, up to 2 MB of ranks stay cached for the nodes below. How the size was found is not recorded.
CACHED_CELLS = 2**19


@inlined
def count_cells(ranks: Ranks, rows: np.ndarray) -> int:
    cells = 0
    for row in rows:
        cells += ranks.row_starts[row + 1] - ranks.row_starts[row]
    return cells


@subkernel
def push_buckets(ranks: Ranks, rows: np.ndarray, allowed: np.ndarray, scratch: FeatureScratch, first: int) -> int:
    """Stack a bucket, from number `first` on, for each feature that the rows have. Returns where the candidates end."""
    end = first
    cursors = scratch.cursors
    for row in rows:
        for at in range(unsigned(ranks.row_starts[row]), unsigned(ranks.row_starts[row + 1])):
            feature = ranks.columns[at]
            scratch.bucket_features[unsigned(end)] = feature
            end += (cursors[feature] == 0) & allowed[feature]
            cursors[feature] += allowed[feature]
    for bucket in range(first, end):
        feature = scratch.bucket_features[bucket]
        start = scratch.bucket_starts[bucket]
        scratch.candidates[bucket] = bucket
        scratch.bucket_starts[bucket + 1] = start + cursors[feature]
        cursors[feature] = start
    for row in rows:
        for at in range(unsigned(ranks.row_starts[row]), unsigned(ranks.row_starts[row + 1])):
            feature = ranks.columns[at]
            if allowed[feature]:
                scratch.buckets[unsigned(cursors[feature])] = signed(ranks.sparse[at]) << 32 | signed(row)
                cursors[feature] += 1
    for bucket in range(first, end):
        cursors[scratch.bucket_features[bucket]] = 0
    return end


@inlined
def feature_of(ranks: Ranks, scratch: FeatureScratch, candidate: int) -> int:
    return signed(scratch.bucket_features[candidate]) if len(ranks.row_starts) else candidate


@inlined
def nearest_copy(ranks: Ranks, rows: int) -> tuple[np.ndarray, int, int]:
    """The dense ranks as a node of this size reads them best, and the steps there between features and between rows."""
    all_rows = ranks.rows
    all_features = len(ranks.nominal)
    scattered = rows * ROWS_APART < all_rows and rows * all_features < CACHED_CELLS
    return (ranks.by_row, 1, all_features) if scattered else (ranks.by_feature, all_rows, 1)


@inlined
def read_group(ranks: Ranks, features: np.ndarray, rows: np.ndarray, scratch: FeatureScratch) -> None:
    """Give each feature a lane of `scratch.group`. Spare lanes repeat the last."""
    dense, feature_step, row_step = nearest_copy(ranks, len(rows))
    for lane in range(LANES):
        scratch.group_starts[lane] = features[unsigned(min(lane, len(features) - 1))] * feature_step
    starts = load(scratch.group_starts, 0)
    lows = spread(np.int32(MOST_TRAINING_ROWS))
    highs = spread(np.int32(0))
    for place in range(len(rows)):
        row_ranks = gather(dense, starts, rows[unsigned(place)] * row_step)
        store(scratch.group, place * LANES, row_ranks)
        lows, highs = smaller(row_ranks, lows), larger(row_ranks, highs)
    store(scratch.lows, 0, lows)
    store(scratch.highs, 0, highs)


@inlined
def prefetch_values(ranks: Ranks, features: np.ndarray, rows: int, scratch: FeatureScratch) -> None:
    """Those of a group's ranks, which lie far apart."""
    for lane in range(len(features)):
        start = ranks.value_starts[features[lane]]
        for place in range(rows):
            prefetch(ranks.values, start + scratch.group[unsigned(place * LANES + lane)])


@inlined
def list_lane(scratch: FeatureScratch, lane: int, rows: int, skipped: int) -> int:
    """Write an entry for each row whose rank is not `skipped`; return their number."""
    if skipped < 0:
        for place in range(rows):
            scratch.entries[unsigned(place)] = signed(scratch.group[unsigned(place * LANES + lane)]) << 32 | place
        return rows
    count = 0
    for place in range(rows):
        rank = signed(scratch.group[unsigned(place * LANES + lane)])
        scratch.entries[unsigned(count)] = rank << 32 | place
        count += rank != skipped
    return count


@inlined
def list_bucket(scratch: FeatureScratch, bucket: int, rows: np.ndarray, zero: int, whole: bool) -> tuple[int, int, int]:
    """Write an entry for each stored cell of the rows; return their number, and the rows' least and greatest rank.

    If `whole`, the zeros get entries too, and entry i is that of row i.
    """
    entries = scratch.entries
    first = scratch.positions[rows[0]]
    count = 0
    if whole:
        for place in range(len(rows)):
            entries[place] = zero << 32 | place
    for at in range(unsigned(scratch.bucket_starts[bucket]), unsigned(scratch.bucket_starts[bucket + 1])):
        cell = scratch.buckets[at]
        place = scratch.positions[unsigned(cell & PLACE)] - first
        # A cell of another node's row is written just beyond the entries that count, which spares a branch.
        entries[min(unsigned(place), unsigned(len(rows))) if whole else unsigned(count)] = cell & ~PLACE | place
        count += unsigned(place) < unsigned(len(rows))
    count = len(rows) if whole else count
    low, high = (zero, zero) if count < len(rows) else (signed(MOST_TRAINING_ROWS), signed(0))
    for index in range(unsigned(count)):
        low, high = min(low, entries[index] >> 32), max(high, entries[index] >> 32)
    return count, low, high
