"""Dynamic time warping."""

import math

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel


@allocating_kernel
def warp(series: np.ndarray, others: np.ndarray, distances: np.ndarray) -> None:
    """The distance from one series to each column of `others` (length, count), as Clus defines it.

    The first cell and diagonal steps cost double, the path keeps within a band, and the total is divided by
    the sum of the lengths. One pair's cells each wait for the last; across pairs the loop vectorises.
    """
    m, (n, count) = len(series), others.shape
    band = max(abs(m - n) + 1, m // 2, n // 2)
    previous, current = np.empty((n + 1, count)), np.empty((n + 1, count))  # cell j is at j + 1
    for j in range(n + 1):
        for pair in range(count):
            previous[j, pair] = current[j, pair] = math.inf if j else 0.0
    for i in range(m):
        first, last = max(i - band, int(i >= band)), min(i + band - (i == 0), n - 1)
        for pair in range(count):
            current[first, pair] = math.inf
        for j in range(first, last + 1):
            other, diagonal, above, before, here = others[j], previous[j], previous[j + 1], current[j], current[j + 1]
            for pair in range(count):
                cost = abs(series[i] - other[pair])
                straight = above[pair] if above[pair] < before[pair] else before[pair]
                slanted = diagonal[pair] + cost
                here[pair] = cost + (straight if straight < slanted else slanted)
        previous, current = current, previous
    for pair in range(count):
        distances[pair] = previous[n, pair] / (m + n)
