"""Sums of sketched gradients by slot, and the best cut in them.

With sums L over the rows that go left and T over all, of weights l and t, a cut gains
    |L - T l / t|^2 t / ((l + penalty) (t - l + penalty)),
which without the penalty is the fall in the sum of squares. The weights' own lane cancels.
"""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.boosting.kernels.layout import NONE, PENALTY, SLOTS, WEIGHT_LANE, Bins, TreeLimits, TreeScratch
from smrf_cli.engine.compiled import inlined, signed, subkernel, unsigned
from smrf_cli.engine.pct.kernels.lanes import LANES, Vector, load, prefetch, store, sum_lanes, zeros
from smrf_cli.engine.pct.kernels.sampling import uniform

AHEAD = 8  # rows, whose cells are asked for early
UNROLLED = 4  # of a row's slots, that are added between two tests of the loop
NO_WEIGHT = 0.02  # of a row; less in a slot is what rounding leaves of a subtraction
# docs/boosting.md says how these were chosen.
LEAST_GAIN = 0.5  # where a cut that is only noise gains 1 on average
FEATURE_SHARE = 0.7  # of the features, that a node tries
FEW_FEATURES = 3  # which are all tried
LEVEL_PRIOR = 10.0  # rows at the node's mean that join each category when they are put in order


class SlotCut(NamedTuple):
    gain: float
    slot: int  # the last that goes left, or NONE
    missing_left: bool


@inlined
def add(sums: np.ndarray, place: int, vector: Vector) -> None:
    store(sums, place * LANES, load(sums, place * LANES) + vector)


@inlined
def clear(sums: np.ndarray, count: int) -> None:
    for place in range(count):
        store(sums, place * LANES, zeros())


@subkernel
def fill(bins: Bins, rows: np.ndarray, sketch: np.ndarray, histogram: np.ndarray) -> None:
    clear(histogram, len(histogram))
    slots = bins.slots
    total = zeros()
    for place in range(len(rows)):
        later = rows[unsigned(min(place + AHEAD, len(rows) - 1))]
        prefetch(sketch, later * LANES)
        prefetch(slots, bins.row_starts[later])
        prefetch(slots, bins.row_starts[later + 1] - 1)
        prefetch(bins.row_starts, rows[unsigned(min(place + 2 * AHEAD, len(rows) - 1))])
        row = rows[unsigned(place)]
        vector = load(sketch, row * LANES)
        total += vector
        at = bins.row_starts[row]
        end = bins.row_starts[row + 1]
        while at + UNROLLED <= end:
            for step in range(UNROLLED):
                add(histogram, signed(slots[unsigned(at + step)]), vector)
            at += UNROLLED
        while at < end:
            add(histogram, signed(slots[unsigned(at)]), vector)
            at += 1
    store(histogram, (len(histogram) - 1) * LANES, total)
    for feature in bins.features:
        if feature["omitted_slot"] != NONE:
            rest = total
            for slot in range(feature["first_slot"], feature["first_slot"] + feature["slots"] + 1):
                rest = rest - load(histogram, slot * LANES)
            store(histogram, (feature["first_slot"] + feature["omitted_slot"]) * LANES, rest)


@inlined
def subtract(histogram: np.ndarray, part: np.ndarray) -> None:
    for at in range(0, histogram.size, LANES):
        store(histogram, at, load(histogram, at) - load(part, at))


@subkernel
def best_cut(sums: np.ndarray, count: int, total: np.ndarray, limits: TreeLimits, to_beat: float) -> SlotCut:
    """Among `count` slots in order. The next may go either way, and joins the heavier side if it is empty."""
    whole = load(total, 0)
    weight = total[WEIGHT_LANE]
    mean = whole / weight
    best = SlotCut(to_beat, NONE, False)
    has_gaps = sums[count, WEIGHT_LANE] > NO_WEIGHT
    for gaps_left in range(1 + has_gaps):
        left = zeros()
        left_weight = np.float32(0)
        if gaps_left:
            left = load(sums, count * LANES)
            left_weight = sums[count, WEIGHT_LANE]
        for slot in range(count):
            left += load(sums, slot * LANES)
            left_weight += sums[unsigned(slot), WEIGHT_LANE]
            if weight - left_weight < limits.min_leaf:
                break
            excess = left - mean * left_weight
            squares = sum_lanes(excess * excess) * weight
            balance = (left_weight + PENALTY) * (weight - left_weight + PENALTY)
            if squares > best.gain * balance and left_weight >= limits.min_leaf:
                best = SlotCut(squares / balance, slot, gaps_left == 1 if has_gaps else 2 * left_weight > weight)
    return best


@subkernel
def group_levels(sums: np.ndarray, count: int, total: np.ndarray, scratch: TreeScratch) -> int:
    """Order categories by their mean in the first lane (Fisher, 1958), into the slots of `scratch.fine`.

    Those that the node lacks join the missing values. Returns how many it has.
    """
    mean = total[0] / total[WEIGHT_LANE]
    reach = 0.0
    for level in range(count):
        weight = sums[level, WEIGHT_LANE]
        reach = max(reach, abs(sums[level, 0] - mean * weight) / (weight + LEVEL_PRIOR))
    clear(scratch.fine, SLOTS + 1)
    present = 0
    for level in range(count + 1):
        weight = sums[level, WEIGHT_LANE]
        group = SLOTS
        if level < count and weight > NO_WEIGHT and reach > 0:
            effect = (sums[level, 0] - mean * weight) / (weight + LEVEL_PRIOR)
            group = max(min(int((effect / reach + 1) * (SLOTS / 2)), SLOTS - 1), 0)
            present += 1
        scratch.groups[level] = group
        add(scratch.fine, group, load(sums, level * LANES))
    return present


@subkernel
def choose_test(bins: Bins, limits: TreeLimits, scratch: TreeScratch, number: int) -> None:
    """Note an open leaf's best test, if any beats the gain that it has."""
    leaf = scratch.open_leaves[number]
    histogram = scratch.histograms[leaf["histogram"]]
    total = histogram[len(histogram) - 1]
    if total[WEIGHT_LANE] < 2 * limits.min_leaf:
        return
    for place in range(len(bins.features)):
        if uniform(scratch.random) >= FEATURE_SHARE and len(bins.features) > FEW_FEATURES:
            continue
        feature = bins.features[place]
        sums = histogram[feature["first_slot"] :]
        count = feature["slots"]
        charge = 0.0
        if feature["nominal"]:  # an order that was chosen on these rows gains about 1 a category by chance
            charge = max(group_levels(sums, count, total, scratch) - 2.0, 0.0)
            sums = scratch.fine
            count = SLOTS
        cut = best_cut(sums, count, total, limits, leaf["gain"] + charge)
        if cut.slot != NONE:
            leaf["gain"] = cut.gain - charge
            leaf["feature"] = place
            leaf["slot"] = cut.slot
            leaf["missing_left"] = cut.missing_left
