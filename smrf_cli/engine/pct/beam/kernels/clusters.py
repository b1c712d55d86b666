"""A cluster's prototype, and its distance from other trees' predictions."""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import kernel


class Points(NamedTuple):
    """The training rows in channel space: the dense channels, and then the labels."""

    weights: np.ndarray
    dense: np.ndarray
    label_starts: np.ndarray
    labels: np.ndarray
    label_scales: np.ndarray  # the roots of their weights


class StackedLeaves(NamedTuple):
    """Those of several trees, numbered end to end."""

    by_row: np.ndarray  # uint32 (rows, trees)
    owners: np.ndarray  # each one's tree
    prototypes: np.ndarray
    overlaps: np.ndarray  # scratch, one for each


@kernel
def average(
    rows: np.ndarray, points: Points, sums: np.ndarray, known: np.ndarray, prototype: np.ndarray
) -> tuple[float, float]:
    """Write the mean of each channel that the rows know, and leave the others. `sums` and `known` are scratch.

    Returns the rows' weight, and the sum of squares that the prototype explains.
    """
    width = points.dense.shape[1]
    for channel in range(len(prototype)):
        sums[channel] = 0.0
        known[channel] = 0.0
    total = 0.0
    for row in rows:
        weight = points.weights[row]
        total += weight
        for channel in range(width):
            value = points.dense[row, channel]
            is_known = value == value
            sums[channel] += weight * value if is_known else 0.0
            known[channel] += weight if is_known else 0.0
        for label in points.labels[points.label_starts[row] : points.label_starts[row + 1]]:
            sums[width + label] += weight * points.label_scales[label]
    explained = 0.0
    for channel in range(len(prototype)):
        weight = known[channel] if channel < width else total
        if weight > 0:
            prototype[channel] = sums[channel] / weight
            explained += sums[channel] * prototype[channel]
    return total, explained


@kernel
def add_squared_distances(
    rows: np.ndarray, weights: np.ndarray, prototype: np.ndarray, leaves: StackedLeaves, by_tree: np.ndarray
) -> None:
    """Over the rows, between the prototype and each tree's prediction."""
    overlaps = leaves.overlaps
    for leaf in range(len(overlaps)):
        overlaps[leaf] = 0.0
    for row in rows:
        for tree in range(leaves.by_row.shape[1]):
            overlaps[leaves.by_row[row, tree]] += weights[row]
    for leaf in range(len(overlaps)):
        if overlaps[leaf] > 0:
            squares = 0.0
            for channel in range(len(prototype)):
                squares += (prototype[channel] - leaves.prototypes[leaf, channel]) ** 2
            by_tree[leaves.owners[leaf]] += overlaps[leaf] * squares
