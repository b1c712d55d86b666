"""Cutting a grown tree back.

A test that knows nothing of the targets gains about squares / (rows - 1) by chance. As in Mallows' Cp, each test's
gain is counted in that unit and charged a constant, and a subtree stays if its gains exceed its charges. Judging whole
subtrees keeps a test that gains nothing by itself but prepares an interaction. Each node has its own unit, so a
noisy part of the data cannot outweigh the tests on a quiet one.
"""

import math

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel
from smrf_cli.engine.pct.kernels.layout import LEAF


@allocating_kernel
def worthwhile(nodes: np.ndarray, extents: np.ndarray, charged: np.ndarray, charge: float) -> np.ndarray:
    """Whether each node's split stays. One that is not `charged` does, with all above it."""
    profits = np.zeros(len(nodes))
    for index in range(len(nodes) - 1, -1, -1):  # children follow their parents
        node = nodes[index]
        extent = extents[index]
        if node["feature"] == LEAF:
            continue
        if not charged[index]:
            profits[index] = math.inf
            continue
        chance = extent["squares"] / (extent["end"] - extent["start"] - 1)
        below = profits[node["child"]] + profits[node["child"] + 1]
        profits[index] = max(node["gain"] / chance - charge + below, 0.0)
    return profits > 0


@allocating_kernel
def cut_back(nodes: np.ndarray, extents: np.ndarray, splits: np.ndarray) -> int:
    """Make a leaf of each node whose split is not marked. Moves what remains to the front, and returns its size."""
    kept = np.zeros(len(nodes), np.bool_)
    kept[0] = True
    for index in range(len(nodes)):
        if kept[index] and splits[index] and nodes[index]["feature"] != LEAF:
            kept[nodes[index]["child"]] = kept[nodes[index]["child"] + 1] = True
    places = np.cumsum(kept) - 1
    leaf_count = 0
    for index in range(len(nodes)):
        if not kept[index]:
            continue
        nodes[places[index]] = nodes[index]
        extents[places[index]] = extents[index]
        node = nodes[places[index]]
        if splits[index] and node["feature"] != LEAF:
            node["child"] = places[node["child"]]
            continue
        node["feature"] = LEAF
        node["child"] = leaf_count
        node["threshold"] = node["gain"] = 0.0
        node["missing_left"] = False
        node["nominal"] = False
        leaf_count += 1
    return places[-1] + 1
