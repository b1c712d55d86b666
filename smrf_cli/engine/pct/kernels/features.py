"""Fetching one feature's entries for a node.

Sparse cells are gathered by feature into buckets, which also serve the nodes below until those hold under a
quarter of them. A cell is thus gathered a logarithmic number of times, however deep the tree.
"""

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, subkernel, unsigned
from smrf_cli.engine.pct.kernels.layout import MOST_ROWS, PLACE, FeatureScratch, Ranks

SHRINKAGE = 4


@inlined
def count_cells(ranks: Ranks, rows: np.ndarray) -> int:
    cells = 0
    for row in rows:
        cells += ranks.row_starts[row + 1] - ranks.row_starts[row]
    return cells


@subkernel
def push_buckets(ranks: Ranks, rows: np.ndarray, allowed: np.ndarray, scratch: FeatureScratch, first: int) -> int:
    """Stack a bucket, from number `first` on, for each feature that the rows have. Returns where the candidates end."""
    end, cursors = first, scratch.cursors
    for row in rows:
        for at in range(unsigned(ranks.row_starts[row]), unsigned(ranks.row_starts[row + 1])):
            feature = ranks.columns[at]
            scratch.bucket_features[unsigned(end)] = feature
            end += (cursors[feature] == 0) & allowed[feature]
            cursors[feature] += allowed[feature]
    for bucket in range(first, end):
        feature, start = scratch.bucket_features[bucket], scratch.bucket_starts[bucket]
        scratch.candidates[bucket], scratch.bucket_starts[bucket + 1] = bucket, start + cursors[feature]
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
def fetch(ranks: Ranks, candidate: int, rows: np.ndarray, scratch: FeatureScratch, whole: bool) -> tuple[int, int, int]:
    """Fill `scratch.entries`; return their number, and their least and greatest rank.

    If `whole`, entry i is that of the node's row i. Otherwise the rows of the common rank are left out.
    """
    entries, low, high, count = scratch.entries, signed(MOST_ROWS), signed(0), 0
    common = signed(ranks.common[feature_of(ranks, scratch, candidate)])
    if len(ranks.row_starts):
        first = scratch.positions[rows[0]]
        for place in range(len(rows) if whole else 0):
            entries[place] = common << 32 | place
        for at in range(unsigned(scratch.bucket_starts[candidate]), unsigned(scratch.bucket_starts[candidate + 1])):
            cell = scratch.buckets[at]
            place = scratch.positions[unsigned(cell & PLACE)] - first
            entries[min(unsigned(place), unsigned(len(rows))) if whole else unsigned(count)] = cell & ~PLACE | place
            count += unsigned(place) < unsigned(len(rows))
        count = len(rows) if whole else count
    elif whole:
        column = ranks.dense[candidate]
        for place in range(unsigned(len(rows))):
            rank = signed(column[rows[place]])
            entries[place] = rank << 32 | signed(place)
            low, high = min(low, rank), max(high, rank)
        return len(rows), low, high
    else:
        column = ranks.dense[candidate]
        for place in range(unsigned(len(rows))):
            rank = signed(column[rows[place]])
            entries[unsigned(count)] = rank << 32 | signed(place)
            count += rank != common
    for index in range(unsigned(count)):
        low, high = min(low, entries[index] >> 32), max(high, entries[index] >> 32)
    return count, low, high
