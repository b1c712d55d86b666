"""A tree that was grown on all rows, as a tree on the labelled ones.

With the weights l and r of a column's known values on the two sides, whose means differ by d, a test gains
d^2 l r / (l + r). A node's sum of squares is its children's plus that gain.
"""

import math

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel
from smrf_cli.engine.pct.kernels.layout import LEAF


@allocating_kernel
def splice(nodes: np.ndarray, labelled: np.ndarray, min_node: float, min_side: float, spliced: np.ndarray) -> int:
    """Write the tree without the tests that leave a side under `min_side` of the `labelled` weight, given by node.

    The other side's subtree takes such a test's place. A node under `min_node` is a leaf. Returns the number of nodes.
    """
    sources = np.zeros(len(nodes), np.int64)
    count = 1
    leaf_count = 0
    index = 0
    while index < count:
        source = sources[index]
        while nodes[source]["feature"] != LEAF:
            left = nodes[source]["child"]
            if labelled[source] >= min_node and min(labelled[left], labelled[left + 1]) >= min_side:
                break
            source = left if labelled[left] >= labelled[left + 1] else left + 1
        spliced[index] = nodes[source]
        if nodes[source]["feature"] == LEAF:
            spliced[index]["child"] = leaf_count
            leaf_count += 1
        else:
            spliced[index]["child"] = count
            sources[count] = nodes[source]["child"]
            sources[count + 1] = nodes[source]["child"] + 1
            count += 2
        index += 1
    return count


@allocating_kernel
def place_rows(
    nodes: np.ndarray, reached: np.ndarray, weights: np.ndarray, extents: np.ndarray, order: np.ndarray
) -> None:
    """Given each row's last node, fill the zeroed `extents`, and write the `order` of rows that they refer to."""
    sizes = np.zeros(len(nodes), np.int64)
    for row in range(len(reached)):
        sizes[reached[row]] += 1
        extents[reached[row]]["weight"] += weights[row]
    for index in range(len(nodes) - 1, -1, -1):  # children follow their parents
        if nodes[index]["feature"] != LEAF:
            left = nodes[index]["child"]
            sizes[index] = sizes[left] + sizes[left + 1]
            extents[index]["weight"] = extents[left]["weight"] + extents[left + 1]["weight"]
    for index in range(len(nodes)):
        start = extents[index]["start"]
        extents[index]["end"] = start + sizes[index]
        if nodes[index]["feature"] != LEAF:
            left = nodes[index]["child"]
            extents[left]["start"] = start
            extents[left + 1]["start"] = start + sizes[left]
    for row in range(len(reached)):
        order[extents[reached[row]]["end"] - sizes[reached[row]]] = row
        sizes[reached[row]] -= 1


@allocating_kernel
def measure_gains(
    nodes: np.ndarray, reached: np.ndarray, weights: np.ndarray, targets: np.ndarray, extents: np.ndarray
) -> None:
    """Write each test's gain on these rows' `targets`, and add each node's sum of squares to its extent."""
    width = targets.shape[1]
    known = np.zeros((len(nodes), width))
    means = np.zeros((len(nodes), width))
    for row in range(len(reached)):
        node = reached[row]
        for column in range(width):
            if not math.isnan(targets[row, column]):  # Welford's update, which leaves equal values at exactly 0
                before = known[node, column]
                step = targets[row, column] - means[node, column]
                known[node, column] += weights[row]
                share = weights[row] / known[node, column]
                means[node, column] += step * share
                extents[node]["squares"] += step * step * share * before
    for index in range(len(nodes) - 1, -1, -1):
        if nodes[index]["feature"] == LEAF:
            continue
        left = nodes[index]["child"]
        gain = 0.0
        for column in range(width):
            known[index, column] = known[left, column] + known[left + 1, column]
            if known[index, column] > 0.0:
                step = means[left + 1, column] - means[left, column]
                share = known[left + 1, column] / known[index, column]
                means[index, column] = means[left, column] + step * share
                gain += step * step * share * known[left, column]
        nodes[index]["gain"] = gain
        extents[index]["squares"] = extents[left]["squares"] + extents[left + 1]["squares"] + gain
