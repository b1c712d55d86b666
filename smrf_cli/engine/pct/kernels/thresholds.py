"""The best threshold on a numeric feature."""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, subkernel, unsigned
from smrf_cli.engine.pct.kernels.bounds import condense, suits_bins
from smrf_cli.engine.pct.kernels.lanes import LANES, add_and_square, load, prefetch, sum_lanes, zeros
from smrf_cli.engine.pct.kernels.layout import PLACE, BinScratch, FeatureScratch, NodeScratch, Ranks, Summary
from smrf_cli.engine.pct.kernels.ordering import sort_entries
from smrf_cli.engine.pct.kernels.sampling import uniform
from smrf_cli.engine.pct.kernels.statistics import general_gain

FEW = 64  # entries


class Cut(NamedTuple):
    gain: float
    below: int  # the greatest rank that goes left; -1 if nothing beat the gain asked for
    threshold: float
    missing_left: bool


@inlined
def _scan(
    node: NodeScratch, summary: Summary, ordered: np.ndarray, begin: int, end: int, min_leaf: float, best: float
) -> tuple[float, int]:
    """Move the rows from entry `begin` up to `end` across one by one, trying a split wherever the rank changes.

    Returns the best gain above `best`, and the index of the lower of the entries on either side of it.
    """
    if summary.dense and summary.stride <= 2 * LANES:
        return _scan_narrow(
            node.block, node.weights, ordered, summary.columns, summary.weight, begin, end, min_leaf, best
        )
    for column in range(unsigned(summary.stride)):
        node.moved[column] = 0.0
    for label in range(unsigned(summary.rare)):
        node.moved_rare[label] = 0.0
    step, plain, found = 1 if end > begin else -1, summary.stride == summary.width, -1
    moved = self_products = cross_products = 0.0
    per_weight = 1.0 / summary.weight
    bar = best * per_weight  # gains are compared by cross-multiplying
    for index in range(begin, end, step):
        entry = ordered[unsigned(index)]
        place = unsigned(entry & PLACE)
        weight = node.weights[place]
        moved += weight
        staying = summary.weight - moved
        if staying < min_leaf:
            break
        offset = signed(place) * summary.stride
        squares = add_and_square(node.moved, node.block, offset, 0, summary.positive_width)
        if summary.stride > summary.positive_width:
            squares -= add_and_square(node.moved, node.block, offset, summary.positive_width, summary.stride)
            if not plain:
                changes = (entry ^ ordered[index + step]) >> 32
                squares = general_gain(node, summary) * moved * staying * per_weight if changes else 0.0
        if summary.rare_squares != 0.0:
            overlap = 0.0
            for at in range(node.rare_starts[place], node.rare_starts[place + unsigned(1)]):
                label = node.rare_labels[unsigned(at)]
                overlap += node.moved_rare[label]
                node.moved_rare[label] += weight * node.rare_weights[label]
            self_products += 2.0 * weight * overlap + node.self_products[place]
            cross_products += node.cross_products[place]
            share = moved * per_weight
            squares += self_products - share * (2.0 * cross_products - share * summary.rare_squares)
        if (
            (squares > bar * moved * staying)
            & (moved >= min_leaf)
            & ((entry ^ ordered[unsigned(index + step)]) >> 32 != 0)
        ):
            bar, found = squares / (moved * staying), min(index, index + step)
    return bar * summary.weight, found


@subkernel
def _scan_narrow(
    block: np.ndarray, weights: np.ndarray, ordered: np.ndarray, columns: int, total: float,
    begin: int, end: int, min_leaf: float, best: float,
) -> tuple[float, int]:  # fmt: skip
    """`_scan` for up to two vectors of plain columns, summed in registers. Each width gets its own loop."""
    if columns == 1:
        return _scan_columns(block, weights, ordered, 1, total, begin, end, min_leaf, best)
    if columns <= LANES:
        return _scan_columns(block, weights, ordered, LANES, total, begin, end, min_leaf, best)
    return _scan_columns(block, weights, ordered, 2 * LANES, total, begin, end, min_leaf, best)


@inlined
def _scan_columns(
    block: np.ndarray, weights: np.ndarray, ordered: np.ndarray, width: int, total: float,
    begin: int, end: int, min_leaf: float, best: float,
) -> tuple[float, int]:  # fmt: skip
    first, second, single, moved, bar = zeros(), zeros(), 0.0, 0.0, best / total
    index, step, found = begin, 1 if end > begin else -1, -1
    while index != end:
        entry = ordered[unsigned(index)]
        moved += weights[unsigned(entry & PLACE)]
        if width == 1:
            single += block[unsigned((entry & PLACE) * LANES)]
            squares = single * single
        else:
            first += load(block, (entry & PLACE) * width)
            lanes = first * first
            if width > LANES:
                second += load(block, (entry & PLACE) * width + LANES)
                lanes += second * second
            squares = sum_lanes(lanes)
        index += step
        if squares > bar * moved * (total - moved):
            if total - moved < min_leaf:
                break
            if moved >= min_leaf and (entry ^ ordered[unsigned(index)]) >> 32:
                bar, found = squares / (moved * (total - moved)), min(index, index - step)
    return bar * total, found


@inlined
def best_cut(
    ranks: Ranks, feature: int, node: NodeScratch, summary: Summary, scratch: FeatureScratch, bins: BinScratch,
    count: int, low: int, high: int, min_leaf: float, best: float,
) -> Cut:  # fmt: skip
    ordered, missing, skipped = scratch.ordered, ranks.value_counts[feature], count < summary.rows
    if suits_bins(summary, count, low, high):
        count, best = condense(
            scratch.entries[:count],
            node.block,
            node.weights,
            node.moved,
            bins,
            summary,
            low,
            high,
            high == missing,
            min_leaf,
            best,
        )
        if not count:
            return Cut(best, -1, 0.0, False)
    if skipped and high == 1:  # all entries have that rank
        for index in range(unsigned(count)):
            ordered[index + unsigned(1)] = scratch.entries[index]
    else:
        sort_entries(scratch, count, low, high)
    ordered[0] = 0  # stands for any rows that were left out, which have the least rank
    known = count
    while ordered[known] >> 32 == missing:
        known -= 1
    found, missing_left = -1, False
    # Upwards, missing values stay on the right. Downwards they stay on the left, as do rows left out.
    for downwards in range(skipped, 1 + (skipped or known < count)):
        begin, end = (known, int(not skipped)) if downwards else (1, min(known + 1, count))
        gain, index = _scan(node, summary, ordered, begin, end, min_leaf, best)
        if index >= 0:
            best, found, missing_left = gain, index, downwards == 1
    if found < 0:
        return Cut(best, -1, 0.0, False)
    return cut_between(ranks, feature, best, ordered[found] >> 32, ordered[found + 1] >> 32, missing_left)


@inlined
def cut_between(ranks: Ranks, feature: int, gain: float, below: int, above: int, missing_left: bool) -> Cut:
    if above == ranks.value_counts[feature]:
        return Cut(gain, below, np.inf, False)
    lower, upper = ranks.values[ranks.value_starts[feature] + below], ranks.values[ranks.value_starts[feature] + above]
    middle = lower / 2 + upper / 2
    return Cut(gain, below, middle if middle < upper else lower, missing_left)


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
    below, span = low, high - low
    if count <= FEW:  # their own values are then quicker to reach than a search through all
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
    gain, index = _scan(node, summary, scratch.ordered, 0, right, min_leaf, best)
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
