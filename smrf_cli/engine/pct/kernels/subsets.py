"""The best subset of a nominal feature's levels. Being missing is one more level.

A subset's residual sum L is the sum of its levels', and it gains |L|^2 W / (l (W - l)), as in `statistics.py`.
"""

import math

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, subkernel, unsigned
from smrf_cli.engine.pct.kernels.lanes import add_and_square, padded
from smrf_cli.engine.pct.kernels.layout import PLACE, FeatureScratch, LevelScratch, NodeScratch, Summary
from smrf_cli.engine.pct.kernels.ordering import sort_entries
from smrf_cli.engine.pct.kernels.sampling import uniform
from smrf_cli.engine.pct.kernels.statistics import RARE_STEP, general_gain

# Both bound the cost. How their values were found is not recorded.
MOST_EXHAUSTED = 10  # levels in a node whose subsets are all tried
POWER_STEPS = 8  # of the power iteration that finds the first principal component
# A numeric feature of so few values is summed by value too, which spares a sort, where there are rows enough.
FEW_VALUES = 32
ROWS_PER_VALUE = 8
# A level's position along it, over the farthest one's, is sorted as an integer of POSITION_BITS.
POSITION_BITS = 22
POSITION_UNIT = 1 << (POSITION_BITS - 2)
FARTHEST = 1.9  # units from 0, which keeps the integer in range
TINY = 1e-300  # keeps a divisor from 0


@subkernel
def best_subset(
    node: NodeScratch, summary: Summary, scratch: FeatureScratch, levels: LevelScratch, entries: int, common: int,
    min_leaf: float, best: float, random_test: bool, random: np.ndarray, in_order: bool,
) -> float:  # fmt: skip
    """The best gain, if it is above `best`; `levels.best_left` then holds the test. Otherwise 0.

    If `in_order`, the only subsets tried are those of the ranks above a threshold.
    """
    width = summary.stride + padded(summary.rare + RARE_STEP * (summary.rare > 0))
    count = _sum_levels(node, summary, scratch.entries[:entries], levels, width)
    if entries < summary.rows:  # the rows left out are the last level, which these plans never move
        levels.ranks[count] = common
        count += 1
    # Each plan is a list of levels to move across in turn. Moving one a second time brings it back.
    plan = scratch.ordered[1:]
    exhaustive = count <= MOST_EXHAUSTED and not (random_test or in_order)
    if in_order:
        steps = _plan_downwards(plan, levels, count)
    elif random_test:
        steps = _plan_at_random(plan, count, random)
    elif exhaustive:
        steps = (1 << (count - 1)) - 1
    else:
        steps = _plan_along_component(summary, scratch, levels, count, width)
    for column in range(width):
        node.moved[column] = 0.0
    moved = 0.0
    lone = 0.0
    best_step = -1
    for step in range(steps):
        slot = _gray_step(step) if exhaustive else plan[step] & PLACE
        levels.left[slot] = not levels.left[slot]
        sign = 1.0 if levels.left[slot] else -1.0
        line = levels.sums[slot * width :]
        moved += sign * levels.weights[slot]
        lone += sign * levels.lone[slot]
        squares = add_and_square(node.moved, line, 0, 0, summary.positive_width)
        squares -= add_and_square(node.moved, line, 0, summary.positive_width, summary.stride)
        rare = add_and_square(node.moved, line, 0, summary.stride, width)
        for column in range(unsigned(width)):
            line[column] = -line[column]
        staying = summary.weight - moved
        share = moved / summary.weight
        if min(moved, staying) < min_leaf or (random_test and step < steps - 1):
            continue
        rare += (1.0 - share) ** 2 * lone + share**2 * (summary.lone_squares - lone)
        factor = summary.weight / (moved * staying)
        gain = rare * factor + (squares * factor if summary.stride == summary.width else general_gain(node, summary))
        if gain > best:
            best = gain
            best_step = step
    if best_step < 0:
        return 0.0
    for slot in range(count):
        levels.best_left[levels.ranks[slot]] = False
        levels.best_ranks[1 + slot] = levels.ranks[slot]
    levels.best_ranks[0] = count
    for step in range(best_step + 1):
        levels.best_left[levels.ranks[_gray_step(step) if exhaustive else plan[step] & PLACE]] ^= True
    return best


@inlined
def _gray_step(step: int) -> int:
    """The bit that changes at this step of the Gray code, which visits every subset."""
    bit = 0
    while step >> bit & 1:
        bit += 1
    return bit


@inlined
def _sum_levels(node: NodeScratch, summary: Summary, entries: np.ndarray, levels: LevelScratch, width: int) -> int:
    """Each level's residual sums: the block's columns, then the rare labels. Returns the number of levels."""
    count = 0
    for entry in entries:
        rank = unsigned(entry >> 32)
        place = unsigned(entry & PLACE)
        if levels.slots[rank] < 0:
            levels.slots[rank] = count
            levels.ranks[count] = rank
            levels.left[count] = False
            levels.weights[count] = levels.lone[count] = 0.0
            for column in range(unsigned(count * width), unsigned((count + 1) * width)):
                levels.sums[column] = 0.0
            count += 1
        slot = unsigned(levels.slots[rank])
        line = levels.sums[unsigned(signed(slot) * width) :]
        weight = np.float32(node.weights[place])
        levels.weights[slot] += node.weights[place]
        add_and_square(line, node.block, signed(place) * summary.stride, 0, summary.stride)
        if summary.rare_squares != 0.0:
            levels.lone[slot] += node.lone_products[place]
            at = signed(node.rare_starts[place])
            while at < node.rare_starts[place + unsigned(1)]:
                for offset in range(RARE_STEP):
                    line[unsigned(summary.stride) + node.rare_labels[unsigned(at + offset)]] += weight
                at += RARE_STEP
    for slot in range(count):
        levels.slots[levels.ranks[slot]] = -1
        line = levels.sums[slot * width + summary.stride :]
        share = levels.weights[slot] / summary.weight
        for label in range(unsigned(summary.rare)):
            line[label] = math.sqrt(node.rare_weights[label]) * (line[label] - share * node.rare_totals[label])
        for label in range(summary.rare, width - summary.stride):  # what the padding has added
            line[unsigned(label)] = 0.0
    return count


@inlined
def _plan_downwards(plan: np.ndarray, levels: LevelScratch, count: int) -> int:
    for slot in range(count):
        above = 0
        for other in range(unsigned(count)):
            above += levels.ranks[other] > levels.ranks[unsigned(slot)]
        plan[unsigned(above)] = slot
    return count - 1


@inlined
def ranks_beside(levels: LevelScratch) -> tuple[int, int]:
    """Those on either side of the threshold that `best_subset` has found `in_order`."""
    below = 0
    above = FEW_VALUES
    for rank in levels.best_ranks[1 : 1 + levels.best_ranks[0]]:
        if levels.best_left[rank]:
            above = min(above, rank)
        else:
            below = max(below, rank)
    return below, above


@inlined
def _plan_at_random(plan: np.ndarray, count: int, random: np.ndarray) -> int:
    steps = 0
    while steps == 0:
        for slot in range(count - 1):
            plan[steps] = slot
            steps += uniform(random) < 0.5
    return steps


@subkernel
def _plan_along_component(
    summary: Summary, scratch: FeatureScratch, levels: LevelScratch, count: int, width: int
) -> int:
    """Order the levels along the first principal component of their means (Coppersmith, Hong and Hosking, 1999).

    For one numeric target or two classes, the best subset is a run of this order.
    """
    direction = levels.direction[0]
    following = levels.direction[1]
    for column in range(width):
        counts = column < summary.positive_width or column >= summary.stride
        direction[column] = math.sin(1.0 + column) if counts else 0.0
    reach = 0.0
    for step in range(POWER_STEPS + 1):
        for column in range(width):
            following[column] = 0.0
        previous_reach = reach
        reach = TINY
        length = TINY
        for slot in range(count):
            line = levels.sums[slot * width :]
            position = 0.0
            for column in range(width):
                position += direction[column] * line[column] / levels.weights[slot]
            reach = max(reach, abs(position))
            relative = min(max(position / (previous_reach + TINY), -FARTHEST), FARTHEST)
            scratch.entries[slot] = int(relative * POSITION_UNIT + 2 * POSITION_UNIT) << 32 | slot
            for column in range(width):
                following[column] += position * line[column] * (direction[column] != 0.0)
        for column in range(width):
            length += following[column] ** 2
        if step < POWER_STEPS - 1:  # the last step only needs `reach` to be current
            for column in range(width):
                direction[column] = following[column] / math.sqrt(length)
    sort_entries(scratch, count, 0, (1 << POSITION_BITS) - 1)
    return count - 1
