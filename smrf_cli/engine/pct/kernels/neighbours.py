"""A forest's prediction as a weighted mean of training rows, with the weights sharpened.

A training row of weight w holds a share of each leaf that it is in. Its closeness c to a new row is the sum of its
shares in the leaves that the new row reaches, over w. With a power p, the prediction is sum(w c^p y) / sum(w c^p).
Only the closeness is raised to the power, so a weight acts as repeated rows would. p = 1 is the forest's plain mean.
"""

import math

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel, unsigned
from smrf_cli.engine.pct.kernels.layout import Outputs

LEAST_SHARE = 1e-30  # keeps a listed neighbour's weight from 0, which marks the rows not yet listed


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

    A dense column that none of a row's neighbours has takes its value from `means`.
    """
    width = outputs.dense.shape[1]
    weights = np.zeros(len(outputs.dense))
    neighbours = np.empty(len(outputs.dense) + 1, np.uint32)
    totals = np.empty(width)
    known = np.empty(width)
    for row in range(reached.shape[1]):
        count = 0
        mass = 0.0
        for leaf in reached[:, row]:
            for at in range(unsigned(leaves.starts[leaf]), unsigned(leaves.starts[leaf + 1])):
                neighbours[unsigned(count)] = leaves.columns[at]
                count += weights[leaves.columns[at]] == 0.0
                weights[leaves.columns[at]] += leaves.values[at] + LEAST_SHARE
        for neighbour in neighbours[:count]:
            if power != 1.0:
                closeness = weights[neighbour] / row_weights[neighbour]
                weights[neighbour] = row_weights[neighbour] * closeness**power
            mass += weights[neighbour]
        for column in range(width):
            totals[column] = known[column] = 0.0
        labels = sums[row][width:]
        for neighbour in neighbours[:count]:
            weight = weights[neighbour] / mass
            weights[neighbour] = 0.0
            for column in range(width):
                present = not math.isnan(outputs.dense[neighbour, column])
                totals[column] += weight * outputs.dense[neighbour, column] if present else 0.0
                known[column] += weight if present else 0.0
            weight *= shares[-1]  # all labels have one share, which keeps a child's score under its parents'
            for at in range(unsigned(outputs.starts[neighbour]), unsigned(outputs.starts[neighbour + 1])):
                labels[outputs.columns[at]] += weight
        for column in range(width):
            sums[row, column] += shares[column] * (totals[column] / known[column] if known[column] else means[column])
