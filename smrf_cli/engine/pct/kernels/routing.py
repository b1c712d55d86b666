"""Sending rows down trees."""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel, inlined, kernel, unsigned
from smrf_cli.engine.pct.kernels.layout import LEAF


class Structure(NamedTuple):
    """The tests of several trees, end to end."""

    nodes: np.ndarray  # NODE
    subsets: np.ndarray  # int32
    starts: np.ndarray  # int64 (trees + 1, 3): each tree's first node, subset cell and leaf


@inlined
def _follow(nodes: np.ndarray, subsets: np.ndarray, index: int, value: float) -> int:
    test = nodes[unsigned(index)]
    if not test["nominal"]:
        if value != value:
            return test["child"] + (not test["missing_left"])
        return test["child"] + np.int64(value > test["threshold"])
    low = int(test["threshold"]) + 1
    high = low + subsets[low - 1]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if subsets[middle] <= value else (low, middle)
    return test["child"] + ((low < high and subsets[low] == value) == test["missing_left"])


@kernel
def route(structure: Structure, first: int, values: np.ndarray, walking: np.ndarray, reached: np.ndarray) -> None:
    """Write to `reached` (trees, rows) each row's leaf in the trees from `first` on, numbered across all trees.

    All rows take one step before any takes the next. Their steps are independent and free of branches, so
    the processor overlaps the waits for memory. `walking` is room for a list of the rows.
    """
    for tree in range(len(reached)):
        starts, at = structure.starts[first + tree], reached[tree]
        nodes, subsets = structure.nodes[starts[0] :], structure.subsets[starts[1] :]
        for row in range(len(values)):
            at[row], walking[row] = 0, row
        count = len(values) if nodes[0]["feature"] != LEAF else 0
        while count:
            remaining = 0
            for turn in range(unsigned(count)):
                row = unsigned(walking[turn])
                index = _follow(nodes, subsets, at[row], values[row, unsigned(nodes[unsigned(at[row])]["feature"])])
                at[row], walking[unsigned(remaining)] = index, row
                remaining += nodes[unsigned(index)]["feature"] != LEAF
            count = remaining
        for row in range(len(values)):
            at[row] = starts[2] + nodes[at[row]]["child"]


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
    """
    for row in range(reached.shape[1]):
        for at in range(starts[row], starts[row + 1]):
            row_values[columns[at]] += cells[at]
        for tree in range(len(reached)):
            own = structure.starts[first + tree]
            nodes, subsets, index = structure.nodes[own[0] :], structure.subsets[own[1] :], 0
            while nodes[unsigned(index)]["feature"] != LEAF:
                test = nodes[unsigned(index)]
                value = row_values[unsigned(test["feature"])]
                if value <= test["threshold"] and not test["nominal"]:
                    index = test["child"]
                else:
                    index = _follow(nodes, subsets, index, value)
            reached[tree, row] = own[2] + nodes[unsigned(index)]["child"]
        for at in range(starts[row], starts[row + 1]):
            row_values[columns[at]] = 0.0


@allocating_kernel
def reroute(structure: Structure, tree: int, values: np.ndarray, shifts: np.ndarray, changes: np.ndarray) -> int:
    """Find the rows whose leaf changes when one feature is permuted among them, for every feature at once.

    The rows are in random order, and under feature f the row at place i takes the value at place i + shifts[f].
    Only the features on a row's own path can matter. Each row of `changes` gets a place, a feature and the
    new leaf; returns how many there are, which may exceed the room.
    """
    starts = structure.starts[tree]
    nodes, subsets = structure.nodes[starts[0] :], structure.subsets[starts[1] :]
    diverted = np.empty(len(shifts), np.int64)
    for feature in range(len(shifts)):
        diverted[feature] = -1
    count = 0
    for place in range(len(values)):
        own, index = values[place], 0
        while nodes[index]["feature"] != LEAF:
            feature = nodes[index]["feature"]
            borrowed = values[(place + shifts[feature]) % len(values), feature]
            other, index = _follow(nodes, subsets, index, borrowed), _follow(nodes, subsets, index, own[feature])
            if other == index or diverted[feature] == place:
                continue
            diverted[feature] = place
            while nodes[other]["feature"] != LEAF:
                tested = nodes[other]["feature"]
                other = _follow(nodes, subsets, other, borrowed if tested == feature else own[tested])
            if count < len(changes):
                changes[count, 0], changes[count, 1], changes[count, 2] = (
                    place,
                    feature,
                    starts[2] + nodes[other]["child"],
                )
            count += 1
    return count
