"""Sending rows down trees."""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel, inlined, kernel, signed, unsigned
from smrf_cli.engine.pct.kernels.layout import LEAF

STEPS = 4  # that all rows take before those at a leaf are set aside; how the value was found is not recorded
FIRST_NODE, FIRST_SUBSET_CELL, FIRST_LEAF = range(3)  # the columns of `Structure.starts`
# A row whose leaf changes when a feature is permuted.
CHANGE = np.dtype([("place", "<i8"), ("feature", "<i8"), ("leaf", "<i8")])


class Structure(NamedTuple):
    """The tests of several trees, end to end."""

    nodes: np.ndarray  # NODE
    subsets: np.ndarray  # int32
    starts: np.ndarray  # int64 (trees + 1, 3): each tree's first node, subset cell and leaf


@inlined
def _follow(nodes: np.ndarray, subsets: np.ndarray, index: int, value: float) -> int:
    test = nodes[unsigned(index)]
    if not test["nominal"]:
        return test["child"] + signed((value > test["threshold"]) | ((value != value) & (not test["missing_left"])))
    low = int(test["threshold"]) + 1
    high = low + subsets[low - 1]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if subsets[middle] <= value else (low, middle)
    listed = low < high and subsets[low] == value
    goes_right = listed == test["missing_left"]
    return test["child"] + goes_right


@inlined
def _step(
    nodes: np.ndarray, subsets: np.ndarray, at: np.ndarray, walking: np.ndarray, values: np.ndarray, plain: bool
) -> None:
    """Move each row to a child, unless it is at a leaf. That is decided by masks, since a branch would be a guess."""
    for turn in range(unsigned(len(at))):
        index = signed(at[turn])
        test = nodes[at[turn]]
        stays = signed(test["feature"]) >> 63  # all ones at a leaf
        value = values[walking[turn], unsigned(test["feature"] & ~stays)]
        child = test["child"] + signed(value > test["threshold"]) if plain else _follow(nodes, subsets, index, value)
        at[turn] = child ^ ((child ^ index) & stays)


@kernel
def route(
    structure: Structure, first: int, values: np.ndarray, plain: bool, at: np.ndarray, walking: np.ndarray,
    reached: np.ndarray,
) -> None:  # fmt: skip
    """Write to `reached` (trees, rows) each row's leaf in the trees from `first` on, numbered across all trees.

    All rows take one step before any takes the next, so the processor overlaps their waits for memory.
    `plain` promises no gaps and no nominal tests. `at` and `walking` are uint32 (rows,): room for the nodes
    and the numbers of the rows that have not reached a leaf.
    """
    for tree in range(len(reached)):
        starts = structure.starts[first + tree]
        leaves = reached[tree]
        count = len(values)
        nodes = structure.nodes[starts[FIRST_NODE] :]
        subsets = structure.subsets[starts[FIRST_SUBSET_CELL] :]
        for row in range(count):
            at[row] = 0
            walking[row] = row
        while count:
            for _ in range(STEPS):
                if plain:
                    _step(nodes, subsets, at[:count], walking, values, True)
                else:
                    _step(nodes, subsets, at[:count], walking, values, False)
            remaining = 0
            for turn in range(unsigned(count)):
                index = at[turn]
                row = walking[turn]
                leaves[row] = starts[FIRST_LEAF] + nodes[index]["child"]  # overwritten later unless this is a leaf
                at[unsigned(remaining)] = index
                walking[unsigned(remaining)] = row
                remaining += nodes[index]["feature"] != LEAF
            count = remaining


@kernel
def route_sparse(
    structure: Structure,
    first: int,
    starts: np.ndarray,
    columns: np.ndarray,
    cells: np.ndarray,
    row_values: np.ndarray,
    reached: np.ndarray,
) -> None:
    """`route` for the rows of a CSR matrix; `row_values` has a zero for each feature.

    Such trees are deep and nearly every step goes the way of a zero, so here a predicted branch wins.
    Such a step mostly leads two nodes on, since the larger child is grown first; guessing that spares a wait.
    """
    for row in range(reached.shape[1]):
        for at in range(starts[row], starts[row + 1]):
            row_values[columns[at]] += cells[at]
        for tree in range(len(reached)):
            offsets = structure.starts[first + tree]
            nodes = structure.nodes[offsets[FIRST_NODE] :]
            subsets = structure.subsets[offsets[FIRST_SUBSET_CELL] :]
            index = 0
            while nodes[unsigned(index)]["feature"] != LEAF:
                test = nodes[unsigned(index)]
                value = row_values[unsigned(test["feature"])]
                if value <= test["threshold"] and not test["nominal"] and test["child"] - index == 2:
                    index += 2
                else:
                    index = _follow(nodes, subsets, index, value)
            reached[tree, row] = offsets[FIRST_LEAF] + nodes[unsigned(index)]["child"]
        for at in range(starts[row], starts[row + 1]):
            row_values[columns[at]] = 0.0


@allocating_kernel
def reroute(structure: Structure, tree: int, values: np.ndarray, shifts: np.ndarray, changes: np.ndarray) -> int:
    """Find the rows whose leaf changes when one feature is permuted among them, for every feature at once.

    The rows are in random order, and under feature f the row at place i takes the value at place i + shifts[f].
    Only the features on a row's own path can matter. Writes a CHANGE for each to `changes`, and returns
    how many there are, which may exceed the room.
    """
    starts = structure.starts[tree]
    nodes = structure.nodes[starts[FIRST_NODE] :]
    subsets = structure.subsets[starts[FIRST_SUBSET_CELL] :]
    diverted = np.empty(len(shifts), np.int64)
    for feature in range(len(shifts)):
        diverted[feature] = -1
    count = 0
    for place in range(len(values)):
        row_values = values[place]
        index = 0
        while nodes[index]["feature"] != LEAF:
            feature = nodes[index]["feature"]
            borrowed = values[(place + shifts[feature]) % len(values), feature]
            other = _follow(nodes, subsets, index, borrowed)
            index = _follow(nodes, subsets, index, row_values[feature])
            if other == index or diverted[feature] == place:
                continue
            diverted[feature] = place
            while nodes[other]["feature"] != LEAF:
                tested = nodes[other]["feature"]
                other = _follow(nodes, subsets, other, borrowed if tested == feature else row_values[tested])
            if count < len(changes):
                changes[count]["place"] = place
                changes[count]["feature"] = feature
                changes[count]["leaf"] = starts[FIRST_LEAF] + nodes[other]["child"]
            count += 1
    return count
