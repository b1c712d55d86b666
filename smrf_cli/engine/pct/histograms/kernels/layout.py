"""The arrays that these kernels share."""

from typing import NamedTuple

import numpy as np

# These trade one cost for another, and were timed on the tables of benchmarks/long_tables.py.
MOST_ORDERED = 32  # rows, up to which each value in a node has a bin to itself
MOST_BINS = 255  # so that a byte holds any, or that of the gaps
GAP_BIN = MOST_BINS

# The ranks on either side of a node's threshold.
SIDES = np.dtype([("below", "<i4"), ("above", "<i4")])
# A nominal feature's level in a node: its sums, which are zero between uses, and its place by their ratio.
LEVEL = np.dtype([(name, "<i4") for name in ("weight", "total", "place")])
# A node that waits to be split. The candidates before `varying` are constant in it, and `half` holds its rows.
PENDING = np.dtype([(name, "<i4") for name in ("node", "depth", "varying", "half")])


class Room(NamedTuple):
    """One grower's working memory. A node's rows are in one half of `rows`, and its children's in the other."""

    rows: np.ndarray  # uint32 (2, rows)
    records: np.ndarray  # float32 (2, rows * width): of those rows
    residuals: np.ndarray  # int32 (rows * width,): a node's weighted records, in whole units
    candidates: np.ndarray  # uint32 (features,)
    group: np.ndarray  # int32: the ranks of a group of candidates, a vector a row and a lane a candidate
    features: np.ndarray  # uint32, by lane
    starts: np.ndarray  # int64, by lane: into the ranks
    missing: np.ndarray  # int32, by lane: the rank of a gap
    lows: np.ndarray  # int32, by lane: the least rank
    known_spans: np.ndarray  # float32, by lane: the greatest rank of a value, less that
    spans: np.ndarray  # int32, by lane: the greatest rank less the least, where gaps count
    used: np.ndarray  # int32, by lane: 1 if its candidate is tried
    bins: np.ndarray  # uint8: those of the group's ranks
    histogram: np.ndarray  # int32 (MOST_BINS + 1, lanes, width), flat
    gains: np.ndarray  # float32, by lane
    edges: np.ndarray  # int32, by lane: where that gain is
    thresholds: np.ndarray  # float64, by lane: a random one
    cuts: np.ndarray  # int32, by lane: a rank that parts the rows as that does
    gaps_left: np.ndarray  # int32, by lane: 1 if gaps go to its left
    levels: np.ndarray  # LEVEL, by rank
    orders: np.ndarray  # int32 (lanes, levels + 1): the ranks by place
    best_left: np.ndarray  # as in `LevelScratch`
    best_ranks: np.ndarray  # likewise
    # As in `FeatureScratch`, for the rows that are sorted.
    entries: np.ndarray
    ordered: np.ndarray
    small_keys: np.ndarray
    digits: np.ndarray
    sides: np.ndarray  # SIDES, by node
    pending: np.ndarray  # PENDING


class Units(NamedTuple):
    """What `residuals` count in."""

    squares: float  # the node's sum of squares
    total: int  # the node's weight, in units
    least: int  # a leaf's, likewise
    gain: float  # what |L|^2 / (l (W - l)) in units is multiplied by to give a gain
