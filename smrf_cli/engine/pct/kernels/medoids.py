"""Prototypes for targets that have distances but no mean.

The medoid of some rows with weights w is the row i among them with the least sum over j of w_j d(i, j).
"""

import math

import numpy as np

from smrf_cli.engine.compiled import kernel


@kernel
def find_medoids(
    distances: np.ndarray, members: np.ndarray, starts: np.ndarray, ends: np.ndarray, weights: np.ndarray,
    medoids: np.ndarray,
) -> None:  # fmt: skip
    """The medoid of each run of `members`; -1 if it is empty."""
    for run in range(len(starts)):
        rows = members[starts[run] : ends[run]]
        least = math.inf
        medoids[run] = -1
        for candidate in rows:
            total = 0.0
            for other in rows:
                total += weights[other] * distances[candidate, other]
            if total < least:
                least = total
                medoids[run] = candidate
