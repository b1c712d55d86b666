"""From the best edge between bins to the best threshold in the bins on either side of it.

Without this, a sharp step would leave a few rows on its wrong side, which only further splits could set apart.
"""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, unsigned
from smrf_cli.engine.pct.histograms.kernels.binning import Binning, Edge
from smrf_cli.engine.pct.histograms.kernels.layout import GAP_BIN, Room, Units
from smrf_cli.engine.pct.histograms.kernels.records import converted, load_record, sum_channels, weight_of, zeros_like
from smrf_cli.engine.pct.kernels.lanes import LANES
from smrf_cli.engine.pct.kernels.layout import PLACE
from smrf_cli.engine.pct.kernels.ordering import sort_entries


class Parting(NamedTuple):
    gain: float
    below: int  # the node's greatest rank on the left
    above: int  # its least on the right


@inlined
def sharpen(room: Room, rows: int, binning: Binning, edge: Edge, units: Units, shape: tuple[int, ...]) -> Parting:
    lane = unsigned(edge.lane)
    missing = signed(room.missing[lane])
    low = signed(room.lows[lane])
    is_last = edge.above == binning.bins  # only gaps go right
    if binning.ordered:
        return _in_order(room, rows, edge, missing)
    if room.known_spans[lane] < binning.bins:
        return Parting(edge.gain, low + edge.below, missing if is_last else low + edge.above)
    also_left = GAP_BIN if edge.missing_left else -1
    width = min(edge.above, binning.bins - 1) - edge.below
    moved = zeros_like(load_record(room.residuals, 0, shape))
    count = 0
    for place in range(rows):
        own = signed(room.bins[unsigned(place * LANES) + lane])
        is_left = (own < edge.below) | (own == also_left)
        moved += load_record(room.residuals, place * len(shape), shape) * signed(is_left)
        room.entries[unsigned(count)] = place
        count += unsigned(own - edge.below) <= unsigned(width)
    first = missing
    last = 0
    for index in range(unsigned(count)):
        rank = signed(room.group[unsigned(room.entries[index] * LANES) + lane])
        room.entries[index] |= rank << 32
        first = min(first, rank)
        last = max(last, rank)
    sort_entries(room, count, first, last)
    room.ordered[count + 1] = missing << 32 if is_last else room.ordered[count]
    best = -1.0
    found = 0
    for index in range(1, count + 1):
        entry = room.ordered[unsigned(index)]
        moved += load_record(room.residuals, (entry & PLACE) * len(shape), shape)
        left = signed(weight_of(moved))
        right = units.total - left
        sums = converted(moved, np.float64)
        allowed = (min(left, right) >= units.least) & ((entry ^ room.ordered[unsigned(index + 1)]) >> 32 != 0)
        gain = sum_channels(sums * sums) / (left * right) if allowed else -1.0
        found = index if gain > best else found
        best = max(best, gain)
    return Parting(best * units.gain, room.ordered[found] >> 32, room.ordered[found + 1] >> 32)


@inlined
def _in_order(room: Room, rows: int, edge: Edge, missing: int) -> Parting:
    """Each bin holds one rank."""
    room.entries[unsigned(edge.above)] = missing
    for place in range(rows):
        cell = unsigned(place * LANES + edge.lane)
        room.entries[unsigned(room.bins[cell])] = room.group[cell]
    return Parting(edge.gain, room.entries[unsigned(edge.below)], room.entries[unsigned(edge.above)])
