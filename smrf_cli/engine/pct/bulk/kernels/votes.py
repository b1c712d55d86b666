"""Summing the trees' votes one tree at a time, so that the leaves of all are never in memory at once."""

import numpy as np

from smrf_cli.engine.compiled import kernel, unsigned
from smrf_cli.engine.pct.kernels.layout import Outputs


@kernel
def add_vote(reached: np.ndarray, leaves: Outputs, sums: np.ndarray) -> None:
    """Add to each row of `sums` the prototype of the leaf that it reached in one tree, unless that is -1."""
    width = leaves.dense.shape[1]
    has_sparse = sums.shape[1] > width
    for row in range(unsigned(len(reached))):
        if reached[row] < 0:
            continue
        leaf = unsigned(reached[row])
        for column in range(unsigned(width)):
            sums[row, column] += leaves.dense[leaf, column]
        if has_sparse:
            for at in range(unsigned(leaves.starts[leaf]), unsigned(leaves.starts[reached[row] + 1])):
                sums[row, unsigned(width + leaves.columns[at])] += leaves.values[at]
