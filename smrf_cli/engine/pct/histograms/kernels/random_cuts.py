"""Random thresholds, as in extra trees. The rows on each one's left are summed as a single bin."""

import numpy as np

from smrf_cli.engine.compiled import inlined, signed
from smrf_cli.engine.pct.histograms.kernels.layout import Room
from smrf_cli.engine.pct.histograms.kernels.records import converted, in_lanes, load_bin, load_record, zeros_like
from smrf_cli.engine.pct.kernels.lanes import LANES, gather, larger, load, smaller, spread, store, where
from smrf_cli.engine.pct.kernels.layout import Ranks
from smrf_cli.engine.pct.kernels.random_cuts import random_threshold
from smrf_cli.engine.pct.kernels.sampling import uniform

FEW_ROWS = 24  # whose values are quicker to reach than a search through all the feature's; a round figure


@inlined
def draw_cuts(ranks: Ranks, room: Room, rows: int, widest: int, random: np.ndarray) -> None:
    """Draw each used lane's threshold and its side for gaps, and find a rank that parts the rows as it does."""
    for lane in range(LANES):
        low = signed(room.lows[lane])
        high = low + int(room.known_spans[lane])
        # A lane without a test reads the first of all values, since its feature may have none.
        room.starts[lane] = ranks.value_starts[room.features[lane]] if room.used[lane] else -low
        if room.used[lane]:
            has_gaps = high < low + room.spans[lane]
            room.gaps_left[lane] = has_gaps and low < high and uniform(random) < 0.5
            room.thresholds[lane] = random_threshold(ranks.values[room.starts[lane] :], low, high, random)
    starts = load(room.starts, 0)
    thresholds = load(room.thresholds, 0)
    cuts = load(room.lows, 0)
    highs = cuts + converted(load(room.known_spans, 0), np.int32) * load(room.used, 0)
    if rows <= FEW_ROWS:
        for place in range(rows):
            tried = smaller(load(room.group, place * LANES), highs)
            values = gather(ranks.values, starts + converted(tried, np.int64), 0)
            cuts = where(values > thresholds, cuts, larger(tried, cuts))
    else:
        span = widest
        while span > 1:
            tried = smaller(cuts + (span >> 1), highs)
            values = gather(ranks.values, starts + converted(tried, np.int64), 0)
            cuts = where(values > thresholds, cuts, tried)
            span -= span >> 1
    store(room.cuts, 0, cuts)


@inlined
def fill_left(room: Room, rows: int, shape: tuple[int, ...]) -> None:
    cuts = load(room.cuts, 0)
    missing = load(room.missing, 0)
    gap_masks = load(room.gaps_left, 0) * -1
    sums = zeros_like(load_bin(room.histogram, 0, shape))
    for place in range(rows):
        row_ranks = load(room.group, place * LANES)
        masks = where(row_ranks < missing, where(row_ranks > cuts, spread(np.int32(0)), -1), gap_masks)
        sums += in_lanes(load_record(room.residuals, place * len(shape), shape), masks)
    store(room.histogram, 0, sums)
