"""A random threshold on a numeric feature, as in extra trees.

With u uniform in [0, 1), the threshold is (1 - u) least + u greatest, over the node's values.
"""

import numpy as np

from smrf_cli.engine.compiled import inlined, unsigned
from smrf_cli.engine.pct.kernels.lanes import LANES, load, prefetch, sum_lanes, zeros
from smrf_cli.engine.pct.kernels.layout import PLACE, FeatureScratch, NodeScratch, Ranks, Summary
from smrf_cli.engine.pct.kernels.sampling import uniform
from smrf_cli.engine.pct.kernels.scanning import scan
from smrf_cli.engine.pct.kernels.thresholds import Cut

# Up to here, the entries' values are quicker to reach than a search through all. How it was found is not recorded.
FEW_ENTRIES = 64


@inlined
def random_cut(
    ranks: Ranks, feature: int, node: NodeScratch, summary: Summary, scratch: FeatureScratch,
    count: int, low: int, high: int, min_leaf: float, best: float, random: np.ndarray,
) -> Cut:  # fmt: skip
    """A threshold drawn uniformly from the node's range, and a random side for missing values."""
    values = ranks.values[ranks.value_starts[feature] :]
    missing = ranks.value_counts[feature]
    missing_left = False
    if high == missing:
        high = low
        for index in range(count):
            if scratch.entries[index] >> 32 < missing:
                high = max(high, scratch.entries[index] >> 32)
        missing_left = high > low and uniform(random) < 0.5
    threshold = random_threshold(values, low, high, random)
    below = low  # narrowed to a rank that parts the rows as the threshold does
    span = high - low
    # Both ways choose by arithmetic, since a branch would be a guess.
    if count <= FEW_ENTRIES:
        for index in range(unsigned(count)):
            rank = min(scratch.entries[index] >> 32, high)
            goes_left = (values[unsigned(rank)] <= threshold) & (high > low)
            below = max(below, rank * goes_left)
        span = 0
    while span > 1:
        half = span >> 1
        prefetch(values, below + (span >> 2))
        prefetch(values, below + 3 * (span >> 2))
        below += half * (values[unsigned(below + half)] <= threshold)
        span -= half
    right = 0
    last = missing - 1 if missing_left else missing  # the greatest rank that goes right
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
def random_threshold(values: np.ndarray, low: int, high: int, random: np.ndarray) -> float:
    """It parts the values of these two ranks. If they are the same, it parts that value from the gaps."""
    share = uniform(random)
    if high == low:
        return np.inf
    threshold = max(values[low] * (1.0 - share) + values[high] * share, values[low])
    return float(threshold if threshold < values[high] else values[high - 1])


@inlined
def _gain_of(node: NodeScratch, summary: Summary, places: np.ndarray, min_leaf: float) -> float:
    """Of moving some rows of a dense node."""
    squares = zeros()
    moved = 0.0
    column = 0
    while column < summary.stride:
        sums = zeros()
        moved = 0.0
        for index in range(unsigned(len(places))):
            sums += load(node.block, places[index] * summary.stride + column)
            moved += node.weights[unsigned(places[index])]
        squares += sums * sums
        column += LANES
    staying = summary.weight - moved
    return sum_lanes(squares) * summary.weight / (moved * staying) if min(moved, staying) >= min_leaf else 0.0
