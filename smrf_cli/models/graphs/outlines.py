"""The regions that a match's questions set in the plane."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from contourpy import contour_generator

from smrf_cli.engine.smrf import matching
from smrf_cli.engine.smrf.attributes import Attribute
from smrf_cli.engine.smrf.kernels.walking import NO_OBJECT
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.matching import Gap, Match
from smrf_cli.engine.smrf.scenes import Scenes

GRID = 160
MARGIN = 0.6  # of the scene's extent, around it
MOST_RATIO = 2.0  # a sharp edge is then drawn midway between the grid's points


def region_outlines(
    scenes: Scenes, match: Match, place: Attribute, points: np.ndarray, gap: Gap | None
) -> Iterator[tuple[int, list[list[tuple[float, float]]]]]:
    """For each variable, where it passes its questions on `place`, while the others stay as they are."""
    low = points.min(axis=0)
    high = points.max(axis=0)
    margin = MARGIN * ((high - low).max() or 1.0)
    x, y = np.linspace(low - margin, high + margin, GRID).T
    mappings = [step.question.mapping for step in match.path]
    spatial = [_is_drawn(each, place) for each in mappings]
    for variable in [gap.variable] if gap else range(len(match.objects)):
        owned = [variable in each.variables if gap else variable == _drawn_for(each) for each in mappings]
        steps = np.logical_and(spatial, owned)
        if not steps.any():
            continue
        # An object that is not there borrows A's other values.
        own = match.objects[0 if match.objects[variable] == NO_OBJECT else variable]
        trials = np.tile(gap.values if gap else scenes.values[own], (GRID**2, 1))
        trials[:, place.column : place.column + 2] = np.stack(np.meshgrid(x, y), axis=2).reshape(-1, 2)
        ratios = matching.trial_ratios(scenes, match, variable, trials)[:, steps].max(axis=1)
        if not np.ptp(np.minimum(ratios, MOST_RATIO)):  # the questions are about a third dimension
            continue
        levels = np.minimum(ratios, MOST_RATIO).reshape(GRID, GRID)
        filled: Any = contour_generator(x, y, levels, fill_type="OuterOffset").filled(-1, 1)
        outlines = [
            ring.tolist() for each, starts in zip(*filled, strict=True) for ring in np.split(each, starts[1:-1])
        ]
        if outlines:
            yield variable, outlines


def _is_drawn(mapping: Mapping, place: Attribute) -> bool:
    attribute = mapping.attribute
    return (
        attribute.column == place.column and attribute.kind in ("vector", "pose") and not mapping.descriptor.contextual
    )


def _drawn_for(mapping: Mapping) -> int:
    """A relation's region is drawn for the object placed in a frame, and otherwise for the one bound last."""
    return mapping.variables[0] if mapping.descriptor.axes else max(mapping.variables)
