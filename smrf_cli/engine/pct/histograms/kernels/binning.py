"""The best threshold between bins, for eight features at once.

Bins span a node's own ranks, so they narrow as the tree deepens. They are even in the logit of a rank's place in that
span, since a gain changes fastest where one side has few rows. Ranks that are fewer than the bins get one each.
In a small node, a row's bin is the number of rows with a lesser rank. Gaps have a bin of their own.
"""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, unsigned
from smrf_cli.engine.pct.histograms.kernels.layout import GAP_BIN, MOST_BINS, MOST_ORDERED, Room, Units
from smrf_cli.engine.pct.histograms.kernels.records import (
    bits_of,
    converted,
    lane_weights,
    load_bin,
    load_record,
    sum_lane_channels,
    zeros_like,
)
from smrf_cli.engine.pct.kernels.lanes import (
    LANES,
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
# Round figures. With bins that were even in the ranks, forests lost a little accuracy, and with these they do not.
ROWS_PER_BIN = 2
END_ROWS = 8  # within so many rows of either end, the bins narrow no further
END_RANKS = 8  # likewise


class Binning(NamedTuple):
    widest: int  # the most ranks that a lane's values span
    bins: int
    ordered: bool  # bins go by the order of the rows
    gaps: bool


class Edge(NamedTuple):
    gain: float
    lane: int
    below: int  # the nearest bin on the left that holds a row
    above: int  # that on the right, or the number of bins if only gaps are there
    missing_left: bool


@inlined
def read_group(ranks: Ranks, features: np.ndarray, rows: np.ndarray, room: Room) -> None:
    """Give each feature a lane of `room.group`. Spare lanes repeat the last."""
    feature_count = len(ranks.nominal)
    lines_by_row = min(LANES, 1 + feature_count / RANKS_PER_LINE)
    by_row = len(rows) * RANKS_PER_LINE * lines_by_row <= ranks.rows * LANES
    dense = ranks.by_row if by_row else ranks.by_feature
    row_step = feature_count if by_row else 1
    for lane in range(LANES):
        feature = features[unsigned(min(lane, len(features) - 1))]
        room.features[lane] = feature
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
    store(room.lows, 0, lows)
    store(room.known_spans, 0, converted(larger(known_highs - lows, 0), np.float32))


@inlined
def choose_bins(room: Room, rows: int) -> Binning:
    widest = int(room.known_spans[unsigned(greatest_lane(load(room.known_spans, 0)))]) + 1
    store(room.gains, 0, converted(load(room.spans, 0), np.float32) - load(room.known_spans, 0))
    gaps = room.gains[greatest_lane(load(room.gains, 0))] > 0
    ordered = rows <= MOST_ORDERED and rows < widest
    count = rows if ordered else min(widest, MOST_BINS, max(rows // ROWS_PER_BIN, MOST_ORDERED))
    return Binning(widest, count, ordered, gaps)


@inlined
def assign_bins(room: Room, rows: int, binning: Binning) -> None:
    missing = load(room.missing, 0)
    lows = load(room.lows, 0)
    spans = load(room.known_spans, 0)
    offsets = larger(spans * (END_ROWS / rows), END_RANKS)
    reach = bits_of(spans + offsets) - bits_of(offsets)
    scales = spread(np.float32(binning.bins / 2)) / converted(reach + 1, np.float32)
    for place in range(rows):
        row_ranks = load(room.group, place * LANES)
        if binning.widest <= binning.bins:
            bins = row_ranks - lows
        elif binning.ordered:
            bins = spread(np.int32(0))
            for other in range(rows):
                bins = where(load(room.group, other * LANES) < row_ranks, bins + 1, bins)
        else:
            steps = converted(row_ranks - lows, np.float32)
            logits = bits_of(steps + offsets) - bits_of(spans - steps + offsets)
            bins = smaller(converted(converted(logits + reach, np.float32) * scales, np.int32), binning.bins - 1)
            bins = where(spans < binning.bins, row_ranks - lows, bins)
        store(room.bins, place * LANES, converted(where(row_ranks < missing, bins, GAP_BIN), np.uint8))


@inlined
def fill(room: Room, rows: int, binning: Binning, shape: tuple[int, ...]) -> None:
    width = len(shape)
    nothing = zeros_like(load_bin(room.histogram, 0, shape))
    store(room.histogram, GAP_BIN * LANES * width, nothing)
    for index in range(binning.bins):
        store(room.histogram, index * LANES * width, nothing)
    for place in range(rows):
        record = load_record(room.residuals, place * width, shape)
        for lane in range(LANES):
            cell = (signed(room.bins[unsigned(place * LANES + lane)]) * LANES + lane) * width
            store(room.histogram, cell, load_record(room.histogram, cell, shape) + record)


@inlined
def best_edge(room: Room, binning: Binning, units: Units, shape: tuple[int, ...]) -> Edge:
    """Of the lanes that are used."""
    stride = LANES * len(shape)
    gap_sums = load_bin(room.histogram, GAP_BIN * stride, shape)
    best = zeros()
    edges = spread(np.int32(0))  # those that have the gaps on their left are numbered after the others
    for side in range(1 + binning.gaps):
        running = gap_sums if side else zeros_like(gap_sums)
        for index in range(binning.bins):
            running += load_bin(room.histogram, index * stride, shape)
            moved = lane_weights(running)
            staying = spread(np.int32(units.total)) - moved
            sums = converted(running, np.float32)
            gains = sum_lane_channels(sums * sums) / (converted(moved, np.float32) * converted(staying, np.float32))
            gains = where(smaller(moved, staying) >= units.least, gains, 0)
            edges = where(gains > best, spread(np.int32(side * MOST_BINS + index)), edges)
            best = larger(gains, best)
    best = where(load(room.used, 0) > 0, best, 0)
    store(room.gains, 0, best)
    store(room.edges, 0, edges)
    lane = greatest_lane(best)
    below = room.edges[unsigned(lane)] % MOST_BINS
    above = below + 1
    while above < binning.bins and not room.histogram[unsigned(above * stride + lane * len(shape))]:
        above += 1
    return Edge(room.gains[unsigned(lane)] * units.gain, lane, below, above, room.edges[unsigned(lane)] >= MOST_BINS)
