"""Prototypes for targets that have distances but no mean."""

import math

import numpy as np

from smrf_cli.engine.compiled import kernel


@kernel
def find_medoids(
    distances: np.ndarray, members: np.ndarray, runs: np.ndarray, weights: np.ndarray, medoids: np.ndarray
) -> None:
    """For each run of `members`, the member with the least weighted distance to the others; -1 if it is empty."""
    for run in range(len(runs)):
        least, medoids[run] = math.inf, -1
        for candidate in members[runs[run, 0] : runs[run, 1]]:
            total = 0.0
            for other in members[runs[run, 0] : runs[run, 1]]:
                total += weights[other] * distances[candidate, other]
            if total < least:
                least, medoids[run] = total, candidate
