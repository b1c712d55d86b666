"""Fitting a Gaussian to the images of bindings, and measuring from it.

Points are float32 (width, bindings) in standard units, with each graph's bindings adjacent. A binding
without an image is NaN, which fails every comparison and so is never nearest and never inside.
"""

import math
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import subkernel

# Round figures whose tuning is not recorded.
LEAST_VARIANCE = 1e-5
MOST_SELECTED = 10  # dimensions of a wide attribute in one region
FURTHER_DIMENSION_COST = 2.0  # nats of divergence, beyond ln(width), that each dimension after the first needs
MOST_DIVERGENCE_RATIO = 5  # of the first selected dimension to any other


class Workspace(NamedTuple):
    distances: np.ndarray  # float32 (bindings,)
    line: np.ndarray  # float32 (bindings,)
    weights: np.ndarray  # float64 (bindings,)
    members: np.ndarray  # int64 (bindings,)
    keys: np.ndarray  # float64 (bags,): how far each bag's nearest binding is
    histogram: np.ndarray  # int64 (ROLES, BINS + 1)
    gaussian: np.ndarray  # float64 (width + 1, width): the mean, then the whitening matrix
    factor: np.ndarray  # float64 (width, width)


@subkernel
def fit_gaussian(points: np.ndarray, count: int, shrinkage: float, work: Workspace) -> None:
    """Equation 1, over the first `count` of `work.members` with `work.weights`, shrunk towards a sphere."""
    width = len(points)
    mean = work.gaussian[0]
    whitening = work.gaussian[1:]
    factor = work.factor
    mass = trace = 0.0
    for k in range(count):
        mass += work.weights[k]
    for i in range(width):
        total = 0.0
        for k in range(count):
            total += work.weights[k] * points[i, work.members[k]]
        mean[i] = total / mass
        for j in range(i + 1):
            total = 0.0
            for k in range(count):
                member = work.members[k]
                total += work.weights[k] * (points[i, member] - mean[i]) * (points[j, member] - mean[j])
            factor[i, j] = (1.0 - shrinkage) * total / mass
        trace += total / mass
    for i in range(width):  # Cholesky's factor in place, and its inverse, a row at a time
        factor[i, i] += shrinkage * trace / width + LEAST_VARIANCE
        for j in range(i + 1):
            total = factor[i, j]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = total / factor[j, j] if j < i else math.sqrt(max(total, LEAST_VARIANCE))
        for j in range(i + 1):
            total = 1.0 if j == i else 0.0
            for k in range(j, i):
                total -= factor[i, k] * whitening[k, j]
            whitening[i, j] = total / factor[i, i]


@subkernel
def fit_selected(points: np.ndarray, count: int, work: Workspace) -> None:
    """A Gaussian without correlations, on the few dimensions in which the members differ most from all bindings."""
    width = len(points)
    divergences = work.factor[0]  # the factor's first two rows serve as scratch
    variances = work.factor[1]
    for i in range(width):
        total = squares = 0.0
        for member in work.members[:count]:
            total += points[i, member]
            squares += points[i, member] ** 2
        # All bindings have a variance near pi / 2; two made-up members of that spread steady the estimate.
        mean = total / count
        variance = (squares - total * mean + math.pi) / (count + 2)
        work.gaussian[0, i] = mean
        for j in range(width):
            work.gaussian[i + 1, j] = 0.0
        variances[i] = variance
        divergences[i] = count * ((variance + mean * mean) / math.pi - 0.5 - 0.5 * math.log(2 * variance / math.pi))
    first = 0.0
    for turn in range(MOST_SELECTED):
        best = 0
        for i in range(width):
            best = i if divergences[i] > divergences[best] else best
        if turn and divergences[best] < max(math.log(width) + FURTHER_DIMENSION_COST, first / MOST_DIVERGENCE_RATIO):
            return
        first = max(first, divergences[best])
        divergences[best] = -1.0
        work.gaussian[best + 1, best] = 1.0 / math.sqrt(variances[best])


@subkernel
def measure(points: np.ndarray, work: Workspace) -> None:
    """Squared Mahalanobis distances from `work.gaussian`, in loops that vectorise over bindings."""
    width, count = points.shape
    distances = work.distances
    line = work.line
    for binding in range(count):
        distances[binding] = 0.0
    for i in range(width):
        offset = 0.0
        started = False
        for j in range(i + 1):
            offset += work.gaussian[i + 1, j] * work.gaussian[0, j]
        shift = np.float32(offset)
        for j in range(i + 1):
            weight = np.float32(work.gaussian[i + 1, j])
            coordinates = points[j]
            if j == i:
                for binding in range(count):
                    whitened = weight * coordinates[binding] - shift + (line[binding] if started else np.float32(0))
                    distances[binding] += whitened * whitened
            elif weight != 0.0:
                for binding in range(count):
                    line[binding] = weight * coordinates[binding] + (line[binding] if started else np.float32(0))
                started = True


@subkernel
def place_sphere(points: np.ndarray, binding: int, gaussian: np.ndarray) -> None:
    for i in range(len(points)):
        gaussian[0, i] = points[i, binding]
        for j in range(len(points)):
            gaussian[i + 1, j] = i == j


@subkernel
def copy_gaussian(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            target[i, j] = source[i, j]


@subkernel
def argmin(distances: np.ndarray, start: int, end: int) -> int:
    nearest = start
    least = np.float32(math.inf)
    for binding in range(start, end):
        if distances[binding] < least:
            nearest = binding
            least = distances[binding]
    return nearest
