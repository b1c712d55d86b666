"""Dynamic time warping, as Clus defines it.

With c = |x_i - y_j|, D(i, j) = min(D(i - 1, j) + c, D(i, j - 1) + c, D(i - 1, j - 1) + 2 c), and the first cell
is 2 c. The path keeps within a band, and the distance between series of lengths m and n is D(m, n) / (m + n).
"""

import math

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel


@allocating_kernel
def warp(series: np.ndarray, others: np.ndarray, distances: np.ndarray) -> None:
    """The distance from one series to each column of `others` (length, count).

    One pair's cells each wait for the last; across pairs the loop vectorises.
    """
    m = len(series)
    n, count = others.shape
    band = max(abs(m - n) + 1, m // 2, n // 2)
    previous, current = np.empty((n + 1, count)), np.empty((n + 1, count))  # cell j is at j + 1
    for j in range(n + 1):
        for pair in range(count):
            previous[j, pair] = current[j, pair] = math.inf if j else 0.0
    for i in range(m):
        first = max(i - band, 1) if i >= band else 0  # the band is a cell shorter along the first column
        last = min(i + band if i else band - 1, n - 1)  # and along the first row
        for pair in range(count):
            current[first, pair] = math.inf
        for j in range(first, last + 1):
            other = others[j]
            diagonal = previous[j]
            above = previous[j + 1]
            before = current[j]
            here = current[j + 1]
            for pair in range(count):
                cost = abs(series[i] - other[pair])
                straight = above[pair] if above[pair] < before[pair] else before[pair]
                slanted = diagonal[pair] + cost
                here[pair] = cost + (straight if straight < slanted else slanted)
        previous, current = current, previous
    for pair in range(count):
        distances[pair] = previous[n, pair] / (m + n)
