"""Trying every cut of some ordered rows.

A cut gains |L|^2 W / (l (W - l)), as `statistics.py` derives. It beats a gain g where |L|^2 > (g / W) l (W - l),
so a scan keeps g / W, the bar, and divides only when it finds a better cut.
"""

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, subkernel, unsigned
from smrf_cli.engine.pct.kernels.lanes import LANES, add_and_square, load, sum_lanes, zeros
from smrf_cli.engine.pct.kernels.layout import PLACE, NodeScratch, Summary
from smrf_cli.engine.pct.kernels.statistics import RARE_STEP, general_gain


@inlined
def scan(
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
    for label in range(unsigned(summary.rare + RARE_STEP)):
        node.moved_rare[label] = 0.0
    step = 1 if end > begin else -1
    plain = summary.stride == summary.width
    found = -1
    moved = self_products = cross_products = 0.0
    per_weight = 1.0 / summary.weight
    bar = best * per_weight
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
            at = signed(node.rare_starts[place])
            while at < node.rare_starts[place + unsigned(1)]:
                for offset in range(RARE_STEP):
                    label = node.rare_labels[unsigned(at + offset)]
                    overlap += node.moved_rare[label]
                    node.moved_rare[label] += weight * node.rare_weights[label]
                at += RARE_STEP
            self_products += 2.0 * weight * overlap + node.self_products[place]
            cross_products += node.cross_products[place]
            share = moved * per_weight
            squares += self_products - share * (2.0 * cross_products - share * summary.rare_squares)
        if (
            (squares > bar * moved * staying)
            & (moved >= min_leaf)
            & ((entry ^ ordered[unsigned(index + step)]) >> 32 != 0)
        ):
            bar = squares / (moved * staying)
            found = min(index, index + step)
    return bar * summary.weight, found


@subkernel
def _scan_narrow(
    block: np.ndarray, weights: np.ndarray, ordered: np.ndarray, columns: int, total: float,
    begin: int, end: int, min_leaf: float, best: float,
) -> tuple[float, int]:  # fmt: skip
    """`scan` for up to two vectors of plain columns, summed in registers. Each width gets its own loop."""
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
    first = zeros()
    second = zeros()
    single = 0.0
    moved = 0.0
    bar = best / total
    index = begin
    step = 1 if end > begin else -1
    found = -1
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
                bar = squares / (moved * (total - moved))
                found = min(index, index - step)
    return bar * total, found
