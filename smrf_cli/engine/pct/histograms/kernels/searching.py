"""Drawing a node's features, and finding the best test on them."""

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, unsigned
from smrf_cli.engine.pct.histograms.kernels.binning import (
    Binning,
    assign_bins,
    best_edge,
    choose_bins,
    fill,
    read_group,
)
from smrf_cli.engine.pct.histograms.kernels.categories import keep_subset, order_levels
from smrf_cli.engine.pct.histograms.kernels.layout import Room, Units
from smrf_cli.engine.pct.histograms.kernels.random_cuts import draw_cuts, fill_left
from smrf_cli.engine.pct.histograms.kernels.sharpening import sharpen
from smrf_cli.engine.pct.kernels.lanes import LANES, spread, store
from smrf_cli.engine.pct.kernels.layout import Limits, Ranks, TreeBuffers
from smrf_cli.engine.pct.kernels.sampling import draw_to_front
from smrf_cli.engine.pct.kernels.searching import LEAST_GAIN


@inlined
def search(
    ranks: Ranks, rows: np.ndarray, units: Units, limits: Limits, end: int, task: np.void, tree: TreeBuffers,
    room: Room, shape: tuple[int, ...],
) -> int:  # fmt: skip
    """Write the node's best test. Returns the lane of the group that holds its ranks, or -1 if there is no test.

    The candidates, up to `end`, are kept in the order that the exact grower's `search` describes.
    """
    order = room.candidates
    test = tree.nodes[unsigned(task["node"])]
    sides = room.sides[unsigned(task["node"])]
    varying = signed(task["varying"])
    tried = varying
    best = LEAST_GAIN * units.squares
    best_lane = -1
    overwritten = False
    wanted = limits.features
    while tried < end and tried - varying < wanted:
        size = min(LANES, end - tried)
        draw_to_front(tree.random, order[tried:end], size)
        read_group(ranks, order[tried : tried + size], rows, room)
        store(room.used, 0, spread(np.int32(0)))
        for lane in range(size):
            if tried - varying == wanted:
                break
            if room.spans[lane]:
                room.used[lane] = 1
                is_idle = ranks.nominal[room.features[lane]] and not order_levels(room, len(rows), lane)
                if is_idle and tried + 1 < end:  # another is drawn in its place
                    room.used[lane] = 0
                    wanted += 1
            else:
                order[unsigned(tried)] = order[unsigned(varying)]
                order[unsigned(varying)] = room.features[lane]
                varying += 1
            tried += 1
        binning = choose_bins(room, len(rows))
        if limits.random_tests:
            draw_cuts(ranks, room, len(rows), binning.widest, tree.random)
            fill_left(room, len(rows), shape)
            binning = Binning(widest=1, bins=1, ordered=False, gaps=False)
        else:
            assign_bins(room, len(rows), binning)
            fill(room, len(rows), binning, shape)
        edge = best_edge(room, binning, units, shape)
        overwritten = edge.gain <= best
        if overwritten:
            continue
        best = edge.gain
        best_lane = edge.lane
        test["feature"] = room.features[unsigned(best_lane)]
        if limits.random_tests:
            sides["below"] = room.cuts[unsigned(best_lane)]
            test["threshold"] = room.thresholds[unsigned(best_lane)]
            test["gain"] = edge.gain
            test["missing_left"] = room.gaps_left[unsigned(best_lane)]
        else:
            parting = sharpen(room, len(rows), binning, edge, units, shape)
            sides["below"] = parting.below
            sides["above"] = parting.above
            test["gain"] = parting.gain
            test["missing_left"] = edge.missing_left
            test["nominal"] = ranks.nominal[unsigned(test["feature"])]
            if test["nominal"]:
                keep_subset(room, best_lane, parting.below)
    task["varying"] = varying
    if overwritten and best_lane >= 0:
        for place in range(len(rows)):
            rank = ranks.by_row[unsigned(rows[unsigned(place)] * len(ranks.nominal) + test["feature"])]
            if test["nominal"]:
                rank = sides["below"] + (not room.best_left[unsigned(rank)])
            room.group[unsigned(place * LANES + best_lane)] = rank
    return best_lane
