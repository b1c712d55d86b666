"""Shortening a large node's entries before they are sorted, without losing the best threshold.

Rows are summed in bins of ranks. If a bin takes L from A to B, and its rows' lengths add up to S, then
|L| <= (|A| + |B| + S) / 2 all the way through it. Bins where even that gains too little are merged, and
enter the scan as single rows, which are appended to the node's block.
"""

import math

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, subkernel, unsigned
from smrf_cli.engine.pct.kernels.lanes import (
    LANES,
    add_and_square,
    greatest_lane,
    larger,
    load,
    root,
    smaller,
    store,
    sum_lanes,
    where,
    zeros,
)
from smrf_cli.engine.pct.kernels.layout import PLACE, BinScratch, NodeScratch, Summary

# These trade one cost for another. How their values were found is not recorded.
LEAST_BINNED = 256  # rows
BINS_PER_ROOT = 4  # noise in L grows with the root of the rows, so the bins may too
MOST_BINS = 1024
LEAST_ENTRIES = 16  # fewer entries than LEAST_BINNED are binned if they number this,
ENTRIES_PER_RANK = 4  # and this many more for each rank that they span

MARGIN = 1e-3  # of a gain, against float32 rounding; the value's origin is not recorded


@inlined
def suits_bins(summary: Summary, count: int, low: int, high: int) -> bool:
    enough = min(LEAST_BINNED, LEAST_ENTRIES + ENTRIES_PER_RANK * (high - low))
    return summary.dense and summary.rows >= LEAST_BINNED and count >= enough


@subkernel
def measure_rows(block: np.ndarray, weights: np.ndarray, rows: int, stride: int, sizes: np.ndarray) -> None:
    for place in range(rows):
        squares = zeros()
        column = 0
        while column < stride:
            values = load(block, place * stride + column)
            squares += values * values
            column += LANES
        sizes[unsigned(place)] = complex(weights[unsigned(place)], math.sqrt(sum_lanes(squares)))


@subkernel
def condense(
    entries: np.ndarray, node: NodeScratch, bins: BinScratch, summary: Summary,
    low: int, high: int, gaps: bool, min_leaf: float, best: float,
) -> tuple[int, float]:  # fmt: skip
    """Replace the entries by fewer. Returns their number, and a gain from `best` up that the best cut must beat.

    Bins count down from the greatest rank, which has one to itself since it may stand for the gaps.
    """
    shift = 0
    stride = summary.stride
    most = min(BINS_PER_ROOT * math.sqrt(len(entries)), MOST_BINS - 2)
    while (high - low) >> shift > most:
        shift += 1
    top = high + (1 << shift) - 1
    sums = node.block[summary.rows * stride :]
    count = ((top - low) >> shift) + 1
    kept = 0
    for cell in range(0, count * stride, LANES):
        store(sums, cell, zeros())
    for index in range(unsigned(count)):
        bins.sizes[index] = bins.bounds[index] = 0.0
    _fill(entries, node.block, bins.row_sizes, sums, bins.sizes, top, shift, stride)
    if shift:  # otherwise each bin is one rank, and hides no cut
        sides = 2 if gaps else 1  # that the gaps may go to
        for first in range(sides):  # from the second bin on, the gaps stay behind
            best = max(best, _bound(sums, node.moved, bins, summary, first, count, min_leaf) * (1 - MARGIN))
        open_bins = 0
        for index in range(unsigned(count)):
            bins.open[index] = (bins.bounds[index] * (1 + MARGIN) > best) & (index >= gaps)
            open_bins += bins.open[index]
        if not open_bins:
            return 0, best
        for entry in entries:
            entries[unsigned(kept)] = entry
            kept += bins.open[unsigned((top - (entry >> 32)) >> shift)]
    run = -1  # the bin that closed ones are being merged into
    for index in range(count):
        weight = bins.sizes[index].real
        if shift and bins.open[index]:
            run = -1
        elif weight > 0.0 and run >= 0:
            node.weights[summary.rows + run] += weight
            add_and_square(sums[run * stride :], sums, index * stride, 0, stride)
        elif weight > 0.0:
            node.weights[summary.rows + index] = weight
            entries[kept] = min(top - (index << shift), high) << 32 | summary.rows + index
            kept += 1
            run = index if shift and index else -1
    return kept, best


@inlined
def _fill(
    entries: np.ndarray, block: np.ndarray, row_sizes: np.ndarray, sums: np.ndarray, sizes: np.ndarray,
    top: int, shift: int, stride: int,
) -> None:  # fmt: skip
    for at in range(unsigned(len(entries))):
        index = (top - (entries[at] >> 32)) >> shift
        place = entries[at] & PLACE
        sizes[unsigned(index)] += row_sizes[unsigned(place)]
        if stride == LANES:
            store(sums, index * LANES, load(sums, index * LANES) + load(block, place * LANES))
        elif stride == 2 * LANES:
            for half in range(2):
                cell = (2 * index + half) * LANES
                store(sums, cell, load(sums, cell) + load(block, (2 * place + half) * LANES))
        else:
            add_and_square(sums[unsigned(index * stride) :], block, place * stride, 0, stride)


@inlined
def _bound(
    sums: np.ndarray, moved: np.ndarray, bins: BinScratch, summary: Summary, first: int, count: int, min_leaf: float
) -> float:
    """Raise each bin's bound to the most that a cut in or beside it could gain. Returns the best gain between bins."""
    stride = summary.stride
    total = summary.weight
    for column in range(0, stride, LANES):
        store(moved, column, zeros())
    weight = 0.0
    running = zeros()
    bins.squares[first] = bins.balances[first] = 0.0
    for index in range(unsigned(first), unsigned(count)):
        running += load(sums, signed(index) * stride)
        squares = sum_lanes(running * running)
        if stride > LANES:
            squares += add_and_square(moved, sums, signed(index) * stride, LANES, stride)
        weight += bins.sizes[index].real
        edge = index + unsigned(1)
        bins.squares[edge] = squares
        bins.balances[edge] = weight * (total - weight)
        bins.lengths[index] = bins.sizes[index].imag
    store(bins.balances, count + 1, zeros())  # so that the last vector's spare lanes reach nothing
    narrowest = min_leaf * (total - min_leaf)
    reached = zeros()
    for index in range(first, count, LANES):
        squares = load(bins.squares, index + 1)
        balances = load(bins.balances, index + 1)
        reach = root(load(bins.squares, index)) + root(squares) + load(bins.lengths, index)
        bounds = reach * reach * (total / 4) / larger(smaller(balances, load(bins.balances, index)), narrowest)
        store(bins.bounds, index, larger(bounds, load(bins.bounds, index)))
        reached = larger(where(balances > narrowest * (1 + MARGIN), squares / balances, 0), reached)
    store(moved, 0, reached)
    return moved[greatest_lane(reached)] * total
