"""Turning sorted values into ranks."""

import math

import numpy as np

from smrf_cli.engine.compiled import kernel


@kernel
def rank_sorted(values: np.ndarray, order: np.ndarray, ranks: np.ndarray, distinct: np.ndarray) -> int:
    """Fill `ranks` and `distinct`, given an order with NaN last; return the number of distinct values."""
    count = 0
    for row in order:
        value = values[row]
        if math.isnan(value):
            ranks[row] = count
            continue
        count += count == 0 or value != distinct[count - 1]
        distinct[count - 1], ranks[row] = value, count - 1
    return count
