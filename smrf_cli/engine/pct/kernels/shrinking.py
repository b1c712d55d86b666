"""Hierarchical shrinkage (Agarwal et al., 2022), and its error.

With means m, and w the parent's weight of known values, a child predicts

    v[child] = v[parent] + (m[child] - m[parent]) / (1 + shrinkage / w).

That is a weighted mean of the means on its path, so shares stay shares, and a class stays within its parents.
On rows whose values have the weight W and the sum S, the squared error of v is v (W v - 2 S), plus a constant.
"""

import math

import numpy as np

from smrf_cli.engine.compiled import kernel, unsigned
from smrf_cli.engine.pct.kernels.layout import LEAF, Outputs


@kernel
def add_totals(
    nodes: np.ndarray, reached: np.ndarray, weights: np.ndarray, outputs: Outputs, origin: np.ndarray,
    sums: np.ndarray, known: np.ndarray,
) -> None:  # fmt: skip
    """Fill the zeroed `sums` and `known` (nodes, outputs), given the node at which each row ends.

    Dense outputs are summed from `origin`, so that large values with a small spread keep their digits.
    """
    width = outputs.dense.shape[1]
    has_labels = sums.shape[1] > width
    for row in range(len(reached)):
        weight = weights[row]
        if weight == 0.0:
            continue
        node = reached[row]
        for column in range(width):
            if not math.isnan(outputs.dense[row, column]):
                sums[node, column] += weight * (outputs.dense[row, column] - origin[column])
                known[node, column] += weight
        if has_labels:
            known[node, width] += weight
            for at in range(outputs.starts[row], outputs.starts[row + 1]):
                sums[node, width + outputs.columns[at]] += weight
    for index in range(len(nodes) - 1, -1, -1):  # children follow their parents
        left = nodes[index]["child"]
        if nodes[index]["feature"] == LEAF:
            for column in range(width + 1, sums.shape[1]):
                known[index, column] = known[index, width]
            continue
        for column in range(unsigned(sums.shape[1])):
            sums[index, column] = sums[left, column] + sums[left + 1, column]
            known[index, column] = known[left, column] + known[left + 1, column]


@kernel
def shrink(nodes: np.ndarray, sums: np.ndarray, known: np.ndarray, shrinkage: float, values: np.ndarray) -> None:
    """Write what each node predicts. One without any value of a column predicts as its parent."""
    for column in range(sums.shape[1]):
        values[0, column] = sums[0, column] / known[0, column] if known[0, column] > 0.0 else 0.0
    for index in range(len(nodes)):
        if nodes[index]["feature"] == LEAF:
            continue
        for child in range(nodes[index]["child"], nodes[index]["child"] + 2):
            for column in range(unsigned(sums.shape[1])):
                weight = known[index, column]
                own = known[child, column]
                step = (sums[child, column] * weight - sums[index, column] * own) / (own * (weight + shrinkage))
                values[child, column] = values[index, column] + (step if own > 0.0 else 0.0)
