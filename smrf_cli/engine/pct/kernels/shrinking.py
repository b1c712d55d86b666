"""Shrinking each step from a parent's mean to its child's, and the error of the result.

Children with the weights l and r of known values measure the difference of their means as precisely as
h = l r / (l + r) rows measure one mean. So a share a = h / (h + shrinkage) of it is believed, and each child borrows
the rest from its sibling. With means m, and c the share of a node's prediction v that is still its own mean,

    v[left] = v[parent] + c[parent] a (m[left] - m[parent]),    c[left] = c[parent] (1 - (1 - a) r / (l + r)).

Hierarchical shrinkage (Agarwal et al., 2022) has the parent's weight for h, and so believes two rows that part from
a thousand. Here as there, v is a weighted mean of means, so shares stay shares, and a class stays within its parents.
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
def shrink(
    nodes: np.ndarray, sums: np.ndarray, known: np.ndarray, shrinkage: float, values: np.ndarray, own_shares: np.ndarray
) -> None:
    """Write each node's v and c. Where a child has no value of a column, both children predict as their parent."""
    for column in range(sums.shape[1]):
        values[0, column] = sums[0, column] / known[0, column] if known[0, column] > 0.0 else 0.0
        own_shares[0, column] = 1.0
    for index in range(len(nodes)):
        if nodes[index]["feature"] == LEAF:
            continue
        left = nodes[index]["child"]
        for side in range(2):
            child = left + side
            sibling = left + 1 - side
            for column in range(unsigned(sums.shape[1])):
                weight = known[child, column]
                other = known[sibling, column]
                is_measured = weight * other > 0.0
                scale = own_shares[index, column] / (weight * other + shrinkage * (weight + other))
                contrast = (sums[child, column] * other - sums[sibling, column] * weight) * other / (weight + other)
                values[child, column] = values[index, column] + (scale * contrast if is_measured else 0.0)
                borrowed = scale * shrinkage * other if is_measured else 0.0
                own_shares[child, column] = own_shares[index, column] - borrowed
