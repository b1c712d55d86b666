"""Nominal features, for one channel. Being missing is one more level.

The best subset is a run of the levels in the order of their means (Fisher, 1958). So a lane's ranks are replaced by
places in that order, and searched as any others.
"""

import math

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, subkernel, unsigned
from smrf_cli.engine.pct.histograms.kernels.layout import Room
from smrf_cli.engine.pct.kernels.lanes import LANES
from smrf_cli.engine.pct.kernels.layout import PLACE
from smrf_cli.engine.pct.kernels.ordering import sort_entries
from smrf_cli.engine.pct.kernels.subsets import POSITION_BITS, POSITION_UNIT, TINY

WIDTH = 2  # of a record: a weight and that channel
FEW_LEVELS = 32  # whose best subset gains too little by chance to crowd out other features
BAG_EXCESS = 1.3  # a bootstrap's unequal weights raise what chance explains by up to about so much
STANDARD_ERRORS = 2.0


@inlined
def _beats_chance(explained: float, levels: int, rows: int) -> bool:
    """Fisher's F test, from the share of the squares that the levels' means explain."""
    between = levels - 1  # degrees of freedom
    within = rows - levels
    if not within:
        return False
    margin = BAG_EXCESS + STANDARD_ERRORS * math.sqrt(2 / between + 2 / within)
    return explained * within > margin * (1 - explained) * between


@subkernel
def order_levels(room: Room, rows: int, lane: int) -> bool:
    """Returns whether the feature is worth a search."""
    count = 0
    squares = TINY
    for place in range(rows):
        rank = unsigned(room.group[unsigned(place * LANES + lane)])
        level = room.levels[rank]
        room.entries[unsigned(count)] = rank
        count += level["weight"] == 0
        weight = room.residuals[unsigned(place * WIDTH)]
        total = room.residuals[unsigned(place * WIDTH + 1)]
        level["weight"] += weight
        level["total"] += total
        squares += total * total / (weight + TINY)
    reach = TINY
    between = 0.0
    for index in range(count):
        level = room.levels[room.entries[index]]
        reach = max(reach, abs(level["total"] / level["weight"]))
        between += level["total"] ** 2 / level["weight"]
    for index in range(count):
        level = room.levels[room.entries[index]]
        room.entries[index] |= int((level["total"] / level["weight"] / reach + 1) * POSITION_UNIT) << 32
    sort_entries(room, count, 0, (1 << POSITION_BITS) - 1)
    for index in range(count):
        room.orders[lane, index] = room.ordered[1 + index] & PLACE
        level = room.levels[room.orders[lane, index]]
        level["weight"] = 0
        level["total"] = 0
        level["place"] = index
    for place in range(rows):
        cell = unsigned(place * LANES + lane)
        room.group[cell] = room.levels[unsigned(room.group[cell])]["place"]
    room.lows[lane] = 0
    room.spans[lane] = count - 1
    room.known_spans[lane] = count - 1
    room.missing[lane] = count
    return count <= FEW_LEVELS or _beats_chance(between / squares, count, rows)


@inlined
def keep_subset(room: Room, lane: int, below: int) -> None:
    """The lane's levels up to that place go left, in the node's best test so far."""
    count = signed(room.missing[lane])
    room.best_ranks[0] = count
    for index in range(count):
        room.best_ranks[1 + index] = room.orders[lane, index]
        room.best_left[room.orders[lane, index]] = index <= below


@inlined
def direct_gaps(room: Room, test: np.void, missing: int) -> None:
    """If the node's rows have any, they go where that level does."""
    for rank in room.best_ranks[1 : 1 + room.best_ranks[0]]:
        if rank == missing:
            test["missing_left"] = room.best_left[rank]
