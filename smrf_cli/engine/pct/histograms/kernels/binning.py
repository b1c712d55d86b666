"""The best threshold between bins, for eight features at once.

Bins divide the ranks from a node's least to its greatest evenly, so they narrow as the tree deepens.
In a small node, a row's bin is the number of rows with a lesser rank. Gaps have a bin of their own.
"""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, unsigned
from smrf_cli.engine.pct.histograms.kernels.layout import CHUNK_ROWS, GAP_BIN, MOST_BINS, MOST_ORDERED, Room, Units
from smrf_cli.engine.pct.histograms.kernels.records import (
    converted,
    lane_weights,
    load_bin,
    load_record,
    sum_lane_channels,
    zeros_like,
)
from smrf_cli.engine.pct.kernels.lanes import (
    LANES,
    Vector,
    gather,
    greatest_lane,
    larger,
    load,
    smaller,
    spread,
    store,
    where,
    zeros,
)
from smrf_cli.engine.pct.kernels.layout import MOST_TRAINING_ROWS, Ranks

RANKS_PER_LINE = 16  # of the cache
ROWS_PER_BIN = 2


class Binning(NamedTuple):
    lows: Vector  # the least ranks
    scales: Vector  # bins for each rank
    count: int  # of bins
    ordered: bool  # bins go by the order of the rows
    gaps: bool


@inlined
def read_group(ranks: Ranks, features: np.ndarray, rows: np.ndarray, room: Room) -> Binning:
    """Give each feature a lane of `room.group`, and choose its bins. Spare lanes repeat the last."""
    feature_count = len(ranks.nominal)
    lines_by_row = min(LANES, 1 + feature_count / RANKS_PER_LINE)
    by_row = len(rows) * RANKS_PER_LINE * lines_by_row <= ranks.rows * LANES
    dense = ranks.by_row if by_row else ranks.by_feature
    row_step = feature_count if by_row else 1
    for lane in range(LANES):
        feature = features[unsigned(min(lane, len(features) - 1))]
        room.starts[lane] = feature * (1 if by_row else ranks.rows)
        room.missing[lane] = ranks.value_counts[feature]
    starts = load(room.starts, 0)
    missing = load(room.missing, 0)
    lows = spread(np.int32(MOST_TRAINING_ROWS))
    highs = spread(np.int32(0))
    known_highs = highs
    for place in range(len(rows)):
        row_ranks = gather(dense, starts, rows[unsigned(place)] * row_step)
        store(room.group, place * LANES, row_ranks)
        lows = smaller(row_ranks, lows)
        highs = larger(row_ranks, highs)
        known_highs = larger(where(row_ranks < missing, row_ranks, 0), known_highs)
    store(room.spans, 0, highs - lows)
    spans = converted(larger(known_highs - lows, 0), np.float32) + 1
    store(room.gains, 0, spans)
    widest = int(room.gains[greatest_lane(spans)])
    store(room.gains, 0, converted(highs - known_highs, np.float32))
    gaps = room.gains[greatest_lane(load(room.gains, 0))] > 0
    ordered = len(rows) <= MOST_ORDERED and len(rows) < widest
    count = len(rows) if ordered else min(widest, MOST_BINS, max(len(rows) // ROWS_PER_BIN, MOST_ORDERED))
    return Binning(lows, smaller(spread(np.float32(count)) / spans, 1), count, ordered, gaps)


@inlined
def _scaled_bins(row_ranks: Vector, binning: Binning) -> Vector:
    bins = converted(converted(row_ranks - binning.lows, np.float32) * binning.scales, np.int32)
    return smaller(bins, binning.count - 1)


@inlined
def _ordered_bins(row_ranks: Vector, group: np.ndarray, rows: int) -> Vector:
    bins = spread(np.int32(0))
    for other in range(rows):
        bins = where(load(group, other * LANES) < row_ranks, bins + 1, bins)
    return bins


@inlined
def fill(room: Room, rows: int, binning: Binning, shape: tuple[int, ...]) -> None:
    width = len(shape)
    missing = load(room.missing, 0)
    for first in range(0, rows, CHUNK_ROWS):
        size = min(CHUNK_ROWS, rows - first)
        for place in range(size):
            row_ranks = load(room.group, (first + place) * LANES)
            bins = _ordered_bins(row_ranks, room.group, rows) if binning.ordered else _scaled_bins(row_ranks, binning)
            store(room.cells, place * LANES, where(row_ranks < missing, bins, GAP_BIN))
        for place in range(size):
            record = load_record(room.residuals, (first + place) * width, shape)
            for lane in range(LANES):
                cell = (room.cells[unsigned(place * LANES + lane)] * LANES + lane) * width
                store(room.histogram, cell, load_record(room.histogram, cell, shape) + record)


@inlined
def best_edge(
    room: Room, binning: Binning, units: Units, min_leaf: float, shape: tuple[int, ...]
) -> tuple[float, int, int, bool]:
    """The best gain, its lane, the last bin on its left, and whether the gaps go there. Empties the histogram."""
    stride = LANES * len(shape)
    least = np.int32(min(min_leaf * units.weight, units.total) + 1)
    gap_sums = load_bin(room.histogram, GAP_BIN * stride, shape)
    nothing = zeros_like(gap_sums)
    best = zeros()
    edges = spread(np.int32(0))  # the bins that the gaps follow come after the others
    for side in range(1 + binning.gaps):
        running = gap_sums if side else nothing
        for index in range(binning.count):
            running += load_bin(room.histogram, index * stride, shape)
            moved = lane_weights(running)
            staying = spread(np.int32(units.total)) - moved
            sums = converted(running, np.float32)
            gains = sum_lane_channels(sums * sums) / (converted(moved, np.float32) * converted(staying, np.float32))
            gains = where(smaller(moved, staying) >= least, gains, 0)
            edges = where(gains > best, spread(np.int32(side * MOST_BINS + index)), edges)
            best = larger(gains, best)
            if side == binning.gaps:
                store(room.histogram, index * stride, nothing)
    store(room.histogram, GAP_BIN * stride, nothing)
    best = where(load(room.used, 0) > 0, best, 0)
    store(room.gains, 0, best)
    store(room.found, 0, edges)
    lane = greatest_lane(best)
    return room.gains[lane] * units.gain, lane, room.found[lane] % MOST_BINS, room.found[lane] >= MOST_BINS


@inlined
def ranks_beside(room: Room, rows: int, binning: Binning, lane: int, last_bin: int) -> tuple[int, int]:
    """The node's greatest rank up to that bin, and its least beyond."""
    missing = load(room.missing, 0)
    below = spread(np.int32(0))
    above = missing
    for place in range(rows):
        row_ranks = load(room.group, place * LANES)
        bins = load(room.cells, place * LANES) if binning.ordered else _scaled_bins(row_ranks, binning)
        left = (bins < last_bin + 1) & (row_ranks < missing)
        below = larger(where(left, row_ranks, 0), below)
        above = smaller(where(left, missing, row_ranks), above)
    store(room.found, 0, below)
    store(room.found, LANES, above)
    return signed(room.found[lane]), signed(room.found[LANES + lane])
