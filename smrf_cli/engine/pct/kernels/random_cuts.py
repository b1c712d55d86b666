"""A random threshold on a numeric feature, as in extra trees."""

import numpy as np

from smrf_cli.engine.compiled import inlined, unsigned
from smrf_cli.engine.pct.kernels.lanes import LANES, load, prefetch, sum_lanes, zeros
from smrf_cli.engine.pct.kernels.layout import PLACE, FeatureScratch, NodeScratch, Ranks, Summary
from smrf_cli.engine.pct.kernels.sampling import uniform
from smrf_cli.engine.pct.kernels.scanning import scan
from smrf_cli.engine.pct.kernels.thresholds import Cut

FEW = 64  # entries, whose own values are quicker to reach than a search through all


@inlined
def random_cut(
    ranks: Ranks, feature: int, node: NodeScratch, summary: Summary, scratch: FeatureScratch,
    count: int, low: int, high: int, min_leaf: float, best: float, random: np.ndarray,
) -> Cut:  # fmt: skip
    """A threshold drawn uniformly from the node's range, and a random side for missing values."""
    values, missing, missing_left = ranks.values[ranks.value_starts[feature] :], ranks.value_counts[feature], False
    if high == missing:
        high = low
        for index in range(count):
            if scratch.entries[index] >> 32 < missing:
                high = max(high, scratch.entries[index] >> 32)
        missing_left = high > low and uniform(random) < 0.5
    share = uniform(random)
    threshold = max(values[low] * (1.0 - share) + values[high] * share, values[low]) if high > low else np.inf
    if high > low and threshold >= values[high]:
        threshold = values[high - 1]
    below, span = low, high - low  # narrowed to a rank that parts the rows as the threshold does
    if count <= FEW:
        for index in range(unsigned(count)):
            rank = min(scratch.entries[index] >> 32, high)
            below, span = max(below, rank * ((values[unsigned(rank)] <= threshold) & (high > low))), 0
    while span > 1:  # by arithmetic, since a branch would be a guess
        prefetch(values, below + (span >> 2))
        prefetch(values, below + 3 * (span >> 2))
        below, span = below + (span >> 1) * (values[unsigned(below + (span >> 1))] <= threshold), span - (span >> 1)
    right, last = 0, missing - missing_left
    for index in range(unsigned(count)):
        rank = scratch.entries[index] >> 32
        scratch.ordered[unsigned(right)] = scratch.entries[index] & PLACE
        right += (rank > below) & (rank <= last)
    if summary.dense:
        gain = _gain_of(node, summary, scratch.ordered[:right], min_leaf)
        return Cut(gain, below if gain > best else -1, threshold, missing_left)
    scratch.ordered[right] = 1 << 32  # the only change of rank
    gain, index = scan(node, summary, scratch.ordered, 0, right, min_leaf, best)
    return Cut(gain, below if index >= 0 else -1, threshold, missing_left)


@inlined
def _gain_of(node: NodeScratch, summary: Summary, places: np.ndarray, min_leaf: float) -> float:
    """Of moving some rows of a dense node."""
    squares, moved, column = zeros(), 0.0, 0
    while column < summary.stride:
        sums, moved = zeros(), 0.0
        for index in range(unsigned(len(places))):
            sums += load(node.block, places[index] * summary.stride + column)
            moved += node.weights[unsigned(places[index])]
        squares, column = squares + sums * sums, column + LANES
    staying = summary.weight - moved
    return sum_lanes(squares) * summary.weight / (moved * staying) if min(moved, staying) >= min_leaf else 0.0
