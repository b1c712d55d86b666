"""Relations of two tracks over all the time that they share.

Each track runs in straight lines between its known samples, so the two need not be sampled at the same times.
"""

import math

import numpy as np

from smrf_cli.engine.compiled import inlined, subkernel

SAMPLE_TIME = 0  # the first column of a sample
# Of the shorter track's duration. Two that only brush past each other in time do not "stay" anywhere. A round figure.
LEAST_OVERLAP = 0.25
UNRELATED = math.nan, math.nan, math.nan


@inlined
def _known(track: np.ndarray, sample: int, step: int, column: int, width: int) -> int:
    """The first sample without a gap, going from `sample` by `step`; outside the track if there is none."""
    while 0 <= sample < len(track):
        total = 0.0
        for i in range(column, column + width):
            total += track[sample, i]
        if total == total:
            break
        sample += step
    return sample


@inlined
def _velocity(track: np.ndarray, before: int, after: int, i: int) -> float:
    return (track[after, i] - track[before, i]) / (track[after, SAMPLE_TIME] - track[before, SAMPLE_TIME])


@subkernel
def companionship(track: np.ndarray, other: np.ndarray, column: int, width: int) -> tuple[float, ...]:
    """Their mean and greatest distance, and the agreement of their velocities v and w, or NaN if they barely overlap.

        agreement = 2 mean(v . w) / mean(|v|^2 + |w|^2)

    It is 1 for equal velocities, -1 for opposite ones, and 0 where either stands still.
    """
    before = _known(track, 0, 1, column, width)
    other_before = _known(other, 0, 1, column, width)
    if before == len(track) or other_before == len(other):
        return UNRELATED
    end = track[_known(track, len(track) - 1, -1, column, width), SAMPLE_TIME]
    other_end = other[_known(other, len(other) - 1, -1, column, width), SAMPLE_TIME]
    shorter = min(end - track[before, SAMPLE_TIME], other_end - other[other_before, SAMPLE_TIME])
    time = max(track[before, SAMPLE_TIME], other[other_before, SAMPLE_TIME])
    end = min(end, other_end)
    shared = end - time
    if not shared > 0 or shared < LEAST_OVERLAP * shorter:
        return UNRELATED
    after = before
    other_after = other_before
    greatest = integral = products = energies = 0.0
    while time < end:
        while track[after, SAMPLE_TIME] <= time:
            before = after
            after = _known(track, after + 1, 1, column, width)
        while other[other_after, SAMPLE_TIME] <= time:
            other_before = other_after
            other_after = _known(other, other_after + 1, 1, column, width)
        until = min(track[after, SAMPLE_TIME], other[other_after, SAMPLE_TIME])
        duration = until - time
        first = middle = last = 0.0  # squared distances
        for i in range(column, column + width):
            velocity = _velocity(track, before, after, i)
            other_velocity = _velocity(other, other_before, other_after, i)
            offset = track[before, i] - other[other_before, i]
            offset += velocity * (time - track[before, SAMPLE_TIME])
            offset -= other_velocity * (time - other[other_before, SAMPLE_TIME])
            drift = (velocity - other_velocity) * duration
            first += offset**2
            middle += (offset + drift / 2) ** 2
            last += (offset + drift) ** 2
            products += velocity * other_velocity * duration
            energies += (velocity**2 + other_velocity**2) * duration
        greatest = max(greatest, first, last)  # distance is convex along straight lines
        integral += (math.sqrt(first) + 4 * math.sqrt(middle) + math.sqrt(last)) / 6 * duration  # Simpson's rule
        time = until
    return integral / shared, math.sqrt(greatest), 2 * products / energies if energies else 0.0
