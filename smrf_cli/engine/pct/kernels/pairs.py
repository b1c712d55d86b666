"""The best threshold in a small node, for eight features at once and without sorting.

With G the inner products of the rows' weighted residuals, row i adds G_ii + 2 sum(G_ij) to |L|^2, over the rows j
that precede it. Comparing every pair of rows is quadratic, but takes no branch that the processor could miss.
"""

import numpy as np

from smrf_cli.engine.compiled import inlined, subkernel, unsigned
from smrf_cli.engine.pct.kernels.lanes import LANES, greatest_lane, load, padded, spread, store, where, zeros
from smrf_cli.engine.pct.kernels.layout import SMALL_BITS, NodeScratch, PairScratch, Summary

PLACES = (1 << SMALL_BITS) - 1  # a key is a rank above a row's place
# These, and the divisors in `suits_pairs`, trade one cost for another. How their values were found is not recorded.
MOST_PAIRED = 64  # rows
SORTING_COST = 40  # vector operations for each row and feature
# Guards against rounding; the origin of their values is not recorded.
SUM_ROUNDING = 1e-6  # of a float32 sum over those rows, as a share of it
LEAF_TOLERANCE = 1e-3  # the share of `min_leaf` that this may come to
LEAST_PAIRED_GAIN = 10 * SUM_ROUNDING  # as a share of the node's sum of squares


@inlined
def suits_pairs(summary: Summary, features: int, min_leaf: float) -> bool:
    """Costs are for each row, in vector operations."""
    by_pairs = summary.rows * (summary.columns // 4 + padded(features))
    by_sorting = features * (SORTING_COST + summary.columns // 2)
    precise = summary.weight * SUM_ROUNDING < LEAF_TOLERANCE * min_leaf
    return summary.dense and by_pairs <= by_sorting and summary.rows <= MOST_PAIRED and precise


@inlined
def prepare_pairs(node: NodeScratch, summary: Summary, pairs: PairScratch) -> None:
    for place in range(summary.rows):
        store(pairs.weights, place * LANES, spread(np.float32(node.weights[unsigned(place)])))
    _multiply_rows(node.block, summary.rows, summary.columns, summary.stride, pairs.columns, pairs.products)


@inlined
def best_lane(
    group: np.ndarray, summary: Summary, pairs: PairScratch, min_leaf: float, missing_left: bool
) -> tuple[float, int, int, int]:
    """The best gain, its lane, and the ranks either side of its cut."""
    missing = load(pairs.missing, 0)
    for place in range(summary.rows):
        ranks = load(group, place * LANES)
        ranks = where(ranks < missing, ranks, -1) if missing_left else ranks
        store(pairs.keys, place * LANES, ranks * (PLACES + 1) | place)
    least = min_leaf - SUM_ROUNDING * summary.weight
    _search_lanes(
        pairs.keys, pairs.products, pairs.weights, summary.rows, summary.weight, least, pairs.gains, pairs.cuts
    )
    gains = where(missing >= 0, load(pairs.gains, 0), 0)
    store(pairs.gains, 0, where(gains > LEAST_PAIRED_GAIN * summary.squares, gains, 0))
    lane = greatest_lane(load(pairs.gains, 0))
    return pairs.gains[lane], lane, pairs.cuts[lane] >> SMALL_BITS, pairs.cuts[LANES + lane] >> SMALL_BITS


@subkernel
def _multiply_rows(
    block: np.ndarray, rows: int, width: int, stride: int, columns: np.ndarray, products: np.ndarray
) -> None:
    """Write G to `products`, in lines of MOST_PAIRED, and the block's transpose to `columns` on the way."""
    for place in range(rows):
        for column in range(width):
            columns[unsigned(column * MOST_PAIRED + place)] = block[unsigned(place * stride + column)]
    for first in range(0, rows, LANES):
        for place in range(0, rows, 2):  # an odd last row's partner is spare room, and is not used
            one, other = zeros(), zeros()
            for column in range(width):
                values = load(columns, column * MOST_PAIRED + first)
                one += values * block[unsigned(place * stride + column)]
                other += values * block[unsigned((place + 1) * stride + column)]
            store(products, place * MOST_PAIRED + first, one)
            store(products, (place + 1) * MOST_PAIRED + first, other)


@subkernel
def _search_lanes(
    keys: np.ndarray, products: np.ndarray, weights: np.ndarray, rows: int, total: float, min_leaf: float,
    gains: np.ndarray, cuts: np.ndarray,
) -> None:  # fmt: skip
    """Write each lane's best gain to the front of `gains`, and the keys either side of it to `cuts`."""
    for place in range(rows):
        key = load(keys, place * LANES)
        before = zeros()
        line = place * MOST_PAIRED
        for other in range(rows):
            before += where(load(keys, other * LANES) < key, spread(products[unsigned(line + other)]), 0)
        store(gains, place * LANES, before + before + products[unsigned(line + place)])
    best = zeros()
    cut = spread(np.int32(0))
    for place in range(rows):
        key = load(keys, place * LANES) | PLACES
        squares = zeros()
        moved = zeros()
        for other in range(rows):
            left = key > load(keys, other * LANES)
            squares += where(left, load(gains, other * LANES), 0)
            moved += where(left, load(weights, other * LANES), 0)
        staying = spread(np.float32(total)) - moved
        gain = squares * total / (moved * staying)
        better = (gain > best) & (moved >= min_leaf) & (staying >= min_leaf) & (key >= 0)
        best = where(better, gain, best)
        cut = where(better, key, cut)
    store(gains, 0, best)
    store(cuts, 0, cut)
    above = spread(np.int32(2**31 - 1))
    for place in range(rows):
        key = load(keys, place * LANES)
        above = where((key > cut) & (key < above), key, above)
    store(cuts, LANES, above)
