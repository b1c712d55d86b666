"""Conversions between the fitting kernels' standard units and questions in the data's units."""

import numpy as np

from smrf_cli.engine.smrf import shapes
from smrf_cli.engine.smrf.bindings import Points
from smrf_cli.engine.smrf.kernels import gaussians, scoring
from smrf_cli.engine.smrf.kernels.codes import WIDE
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.tree import Question

# Standard units within which an open bound's ratio falls by e, where nothing else sets that depth.
OPEN_DEPTH = 2.0  # a round figure whose tuning is not recorded


def workspace(points: Points, bags: int) -> gaussians.Workspace:
    width, count = points.standard.shape
    return gaussians.Workspace(
        distances=np.empty(count, np.float32),
        line=np.empty(count, np.float32),
        weights=np.empty(count),
        members=np.empty(count, np.int64),
        keys=np.empty(bags),
        histogram=np.empty((scoring.ROLES, scoring.BINS + 1), np.int64),
        gaussian=np.zeros((width + 1, width)),
        factor=np.empty((width, width)),
    )


def ellipsoid(mapping: Mapping, points: Points, gaussian: np.ndarray, radius: float) -> Question:
    """The region within a Mahalanobis distance of `radius`."""
    parameters = gaussian / (radius * points.unit)
    parameters[0] = points.origin + points.unit * gaussian[0]
    if mapping.width > WIDE and not np.tril(parameters[1:], -1).any():
        return Question(mapping, shapes.ALIGNED, np.append(parameters[0], parameters[1:].diagonal()))
    return Question(mapping, shapes.ELLIPSOID, parameters.ravel())


def as_gaussian(question: Question, points: Points) -> np.ndarray:
    """The inverse of `ellipsoid`, at a radius of 1."""
    parameters = question.parameters.reshape(-1, len(points.unit))
    if question.shape == shapes.ALIGNED:
        parameters = np.vstack([parameters[0], np.diag(parameters[1])])
    gaussian = parameters * points.unit
    gaussian[0] = (parameters[0] - points.origin) / points.unit
    return gaussian


def slab(bound: Question) -> Question | None:
    """A range just inside a bound on one dimension, from which a volume on a wide attribute can grow."""
    if bound.shape != shapes.HALF_SPACE:
        return None
    normal = bound.parameters[:-1]
    offset = bound.parameters[-1]
    return Question(
        bound.mapping, shapes.ALIGNED, np.append((offset - 0.5) * normal / (normal @ normal), np.abs(normal))
    )


def half_space(mapping: Mapping, points: Points, normal: np.ndarray, bound: float, depth: float) -> Question:
    """The region `normal . x <= bound`, whose ratio falls by a factor of e at `depth` inside."""
    weights = normal / (points.unit * depth)
    return Question(mapping, shapes.HALF_SPACE, np.append(weights, bound / depth + weights @ points.origin))


def box(mapping: Mapping, points: Points, bounds: np.ndarray) -> Question:
    """From `fitting.fit_box`'s sides. The ratio falls by e across a closed dimension, or else in OPEN_DEPTH."""
    depths = np.repeat(np.minimum(bounds[::2] + bounds[1::2], OPEN_DEPTH), 2).clip(1e-6)
    weights = np.where(bounds < np.inf, np.tile([1, -1], mapping.width) / (np.repeat(points.unit, 2) * depths), 0)
    offsets = np.where(bounds < np.inf, bounds / depths + weights * np.repeat(points.origin, 2), 0)
    return Question(mapping, shapes.BOX, np.column_stack([weights, offsets]).ravel())


def categories(mapping: Mapping, codes: np.ndarray) -> Question:
    return Question(mapping, shapes.CATEGORIES, np.array([len(codes), *codes], np.float64))
