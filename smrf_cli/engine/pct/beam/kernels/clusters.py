"""A cluster's prototype, and its distance from other trees' predictions."""

import numpy as np

from smrf_cli.engine.compiled import kernel


@kernel
def average(
    rows: np.ndarray, weights: np.ndarray, dense: np.ndarray, label_starts: np.ndarray, labels: np.ndarray,
    label_scales: np.ndarray, sums: np.ndarray, known: np.ndarray, prototype: np.ndarray,
) -> tuple[float, float]:  # fmt: skip
    """Write the mean of each channel that the rows know, and leave the others. `sums` and `known` are scratch.

    Returns the rows' weight, and the sum of squares that the prototype explains.
    """
    width = dense.shape[1]
    for channel in range(len(prototype)):
        sums[channel] = 0.0
        known[channel] = 0.0
    total = 0.0
    for row in rows:
        weight = weights[row]
        total += weight
        for channel in range(width):
            value = dense[row, channel]
            is_known = value == value
            sums[channel] += weight * value if is_known else 0.0
            known[channel] += weight if is_known else 0.0
        for label in labels[label_starts[row] : label_starts[row + 1]]:
            sums[width + label] += weight * label_scales[label]
    explained = 0.0
    for channel in range(len(prototype)):
        weight = known[channel] if channel < width else total
        if weight > 0:
            prototype[channel] = sums[channel] / weight
            explained += sums[channel] * prototype[channel]
    return total, explained


@kernel
def add_squared_distances(
    rows: np.ndarray, weights: np.ndarray, prototype: np.ndarray, leaves: np.ndarray, owners: np.ndarray,
    prototypes: np.ndarray, overlaps: np.ndarray, by_tree: np.ndarray,
) -> None:  # fmt: skip
    """Over the rows, between the prototype and each tree's prediction. `overlaps` is scratch, one for each leaf.

    `leaves` (rows, trees) numbers the leaves of all trees end to end, and `owners` gives each one's tree.
    """
    for leaf in range(len(overlaps)):
        overlaps[leaf] = 0.0
    for row in rows:
        for tree in range(leaves.shape[1]):
            overlaps[leaves[row, tree]] += weights[row]
    for leaf in range(len(overlaps)):
        if overlaps[leaf] > 0:
            squares = 0.0
            for channel in range(len(prototype)):
                squares += (prototype[channel] - prototypes[leaf, channel]) ** 2
            by_tree[owners[leaf]] += overlaps[leaf] * squares
