"""Random thresholds, as in extra trees. Each parts a lane's rows into two bins."""

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, unsigned
from smrf_cli.engine.pct.histograms.kernels.layout import Room
from smrf_cli.engine.pct.histograms.kernels.records import converted
from smrf_cli.engine.pct.kernels.lanes import LANES, load, spread, store, where
from smrf_cli.engine.pct.kernels.layout import Ranks
from smrf_cli.engine.pct.kernels.random_cuts import random_threshold
from smrf_cli.engine.pct.kernels.sampling import uniform

FEW_ROWS = 12  # whose values are quicker to reach than a search through all the feature's


@inlined
def assign_sides(ranks: Ranks, room: Room, rows: int, widest: int, random: np.ndarray) -> None:
    """Draw each used lane's threshold and its side for gaps, and give the rows on the right bin 1."""
    for lane in range(LANES):
        room.cuts[lane] = room.lows[lane]
        if not room.used[lane]:
            continue
        values = ranks.values[ranks.value_starts[room.features[lane]] :]
        low = signed(room.lows[lane])
        high = low + int(room.known_spans[lane])
        room.gap_sides[lane] = not (low < high < low + room.spans[lane] and uniform(random) < 0.5)
        threshold = random_threshold(values, low, high, random)
        room.thresholds[lane] = threshold
        below = low
        # Both ways choose by arithmetic, since a branch would be a guess.
        for place in range(rows if rows <= FEW_ROWS else 0):
            rank = min(room.group[unsigned(place * LANES + lane)], high)
            below = max(below, rank * (values[unsigned(rank)] <= threshold))
        room.cuts[lane] = below
    span = widest if rows > FEW_ROWS else 0
    while span > 1:  # the lanes take each step together, so that their waits for memory overlap
        half = span >> 1
        for lane in range(LANES):
            if room.used[lane]:
                rank = min(room.cuts[lane] + half, room.lows[lane] + int(room.known_spans[lane]))
                value = ranks.values[unsigned(ranks.value_starts[room.features[lane]] + rank)]
                room.cuts[lane] += (rank - room.cuts[lane]) * (value <= room.thresholds[lane])
        span -= half
    cuts = load(room.cuts, 0)
    missing = load(room.missing, 0)
    gap_sides = load(room.gap_sides, 0)
    for place in range(rows):
        row_ranks = load(room.group, place * LANES)
        sides = where(row_ranks > cuts, spread(np.int32(1)), 0)
        store(room.bins, place * LANES, converted(where(row_ranks < missing, sides, gap_sides), np.uint8))
