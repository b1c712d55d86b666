"""A forest's prediction as a weighted mean of training rows, with the weights sharpened."""

import math

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel, unsigned
from smrf_cli.engine.pct.kernels.layout import Outputs


@allocating_kernel
def add_sharpened(
    reached: np.ndarray,
    leaves: Outputs,
    outputs: Outputs,
    means: np.ndarray,
    row_weights: np.ndarray,
    power: float,
    shares: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to `sums` each row's prediction times each column's share. The leaves' sparse columns are training rows.

    A dense column that none of a row's neighbours has takes its value from `means`. A neighbour's pull is its
    row weight times its closeness, and only the closeness is raised to the power, as it would be for repeated rows.
    """
    width = outputs.dense.shape[1]
    weights, neighbours = np.zeros(len(outputs.dense)), np.empty(len(outputs.dense) + 1, np.uint32)
    totals, known = np.empty(width), np.empty(width)
    for row in range(reached.shape[1]):
        count, mass = 0, 0.0
        for leaf in reached[:, row]:
            for at in range(unsigned(leaves.starts[leaf]), unsigned(leaves.starts[leaf + 1])):
                neighbours[unsigned(count)] = leaves.columns[at]
                count += weights[leaves.columns[at]] == 0.0
                weights[leaves.columns[at]] += leaves.values[at] + 1e-30
        for neighbour in neighbours[:count]:
            if power != 1.0:
                closeness = weights[neighbour] / row_weights[neighbour]
                weights[neighbour] = row_weights[neighbour] * closeness**power
            mass += weights[neighbour]
        for column in range(width):
            totals[column] = known[column] = 0.0
        labels = sums[row][width:]
        for neighbour in neighbours[:count]:
            weight, weights[neighbour] = weights[neighbour] / mass, 0.0
            for column in range(width):
                present = not math.isnan(outputs.dense[neighbour, column])
                totals[column] += weight * outputs.dense[neighbour, column] if present else 0.0
                known[column] += weight if present else 0.0
            weight *= shares[-1]  # all labels have one share, which keeps a child's score under its parents'
            for at in range(unsigned(outputs.starts[neighbour]), unsigned(outputs.starts[neighbour + 1])):
                labels[outputs.columns[at]] += weight
        for column in range(width):
            sums[row, column] += shares[column] * (totals[column] / known[column] if known[column] else means[column])
