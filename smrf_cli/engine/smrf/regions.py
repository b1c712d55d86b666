"""Conversions between the fitting kernels' standard units and questions in the data's units."""

import numpy as np

from smrf_cli.engine.smrf import fitting, routing
from smrf_cli.engine.smrf.bindings import Points
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.tree import Question


def workspace(points: Points, bags: int) -> fitting.Workspace:
    width, count = points.standard.shape
    return fitting.Workspace(
        distances=np.empty(count, np.float32),
        line=np.empty(count, np.float32),
        weights=np.empty(count),
        members=np.empty(count, np.int64),
        keys=np.empty(bags),
        histogram=np.empty((3, fitting.BINS + 1), np.int64),
        gaussian=np.zeros((width + 1, width)),
        factor=np.empty((width, width)),
    )


def ellipsoid(mapping: Mapping, points: Points, gaussian: np.ndarray, radius: float) -> Question:
    """The region within a Mahalanobis distance of `radius`."""
    parameters = gaussian / (radius * points.unit)
    parameters[0] = points.origin + points.unit * gaussian[0]
    return Question(mapping, routing.ELLIPSOID, parameters.ravel())


def as_gaussian(question: Question, points: Points) -> np.ndarray:
    """The inverse of `ellipsoid`, at a radius of 1."""
    parameters = question.parameters.reshape(-1, len(points.unit))
    gaussian = parameters * points.unit
    gaussian[0] = (parameters[0] - points.origin) / points.unit
    return gaussian


def half_space(mapping: Mapping, points: Points, normal: np.ndarray, bound: float, depth: float) -> Question:
    """The region `normal . x <= bound`, whose ratio falls by a factor of e at `depth` inside."""
    weights = normal / (points.unit * depth)
    return Question(mapping, routing.HALF_SPACE, np.append(weights, bound / depth + weights @ points.origin))


def categories(mapping: Mapping, codes: np.ndarray) -> Question:
    return Question(mapping, routing.CATEGORIES, np.array([len(codes), *codes], np.float64))
