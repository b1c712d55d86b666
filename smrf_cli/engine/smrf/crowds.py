"""First steps in crowded scenes.

Among hundreds of objects every graph has several red ones, so no question on one object gains anything, even
against decoys. The concept still leaves positives with a few more such objects. The regions where it may are
therefore tried in pairs, each pair with a relation, before anything is scored.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import bindings, regions
from smrf_cli.engine.smrf.kernels.codes import WIDE
from smrf_cli.engine.smrf.kernels.scales import OUTLYING
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.task import Task
from smrf_cli.engine.smrf.tree import Path, Step, renamed

# Round figures whose tuning is not recorded.
CROWD = 40  # objects in the average graph
MANY_PARTNERS = 100  # of the average object
MOST_REGIONS = 22
MOST_CROWD_OBJECTS = 60_000  # looked at, over all graphs
TRIED_CENTRES = 1500
CENTRE_BATCHES = 30  # to bound the memory that their distances take
OBJECTS_IN_REGION = 3  # of the average graph
RADIUS_SAMPLING = 8  # one object in so many sets a region's radius


class Surplus(NamedTuple):
    """A region, and how many more objects the positives have in it than the negatives."""

    step: Step
    z_score: float


def is_left_to_patterns(scenes: Scenes, mapping: Mapping) -> bool:
    """Where pairs are too many to try, patterns count an object's neighbours by category, and bound its place."""
    is_counted = scenes.has_surroundings or scenes.is_crowded
    is_plain = mapping.categorical or mapping.attribute.is_position or mapping.attribute.of_scene
    return is_plain and is_counted and np.square(scenes.sizes).sum() > MANY_PARTNERS * len(scenes.values)


def promising_pairs(task: Task, mappings: list[Mapping], random: np.random.Generator) -> Iterator[Path]:
    """Chains that ask one question of A and one of B. `mappings` are those on A alone."""
    found = [each for mapping in mappings if mapping.width <= WIDE for each in surpluses(task, mapping, random)]
    found.sort(key=lambda each: -each.z_score)
    for first, second in combinations_with_replacement(found[:MOST_REGIONS], 2):
        yield first.step, *renamed((second.step,), [0], first=1)


def surpluses(task: Task, mapping: Mapping, random: np.random.Generator) -> Iterator[Surplus]:
    """Of each category, or of spheres that lie apart from each other."""
    limit = max(MOST_CROWD_OBJECTS // len(task.graphs), CROWD)
    objects, sizes = bindings.collect(task.scenes, (), task.graphs, 1, limit)
    points = bindings.map_bindings(task.scenes, mapping, objects)
    known = ~np.isnan(points.standard[0])
    if not mapping.categorical:  # the spheres' squared distances are differences of float32 squares
        known &= (np.abs(points.standard) <= OUTLYING).all(axis=0)
    positive = (np.arange(sizes.sum()) < sizes[: task.positives].sum())[known]
    if not points.varying or positive.all() or not positive.any():
        return
    contrast = ((positive - positive.mean()) / positive.std()).astype(np.float32)
    if mapping.categorical:
        codes = points.codes()[known]
        for code in np.unique(codes):
            z_score = contrast[codes == code].sum() / np.sqrt((codes == code).sum())
            yield Surplus(Step(regions.categories(mapping, code[None]), YES), z_score)
        return
    standard = points.standard.T[known]
    centres = standard[random.choice(np.flatnonzero(positive), TRIED_CENTRES)]
    share = OBJECTS_IN_REGION * len(task.graphs) / sizes.sum()
    z_scores, radii = _score_spheres(standard, contrast, centres, share, random)
    taken: list[int] = []
    for index in np.argsort(z_scores)[::-1]:
        if len(taken) == MOST_REGIONS:
            return
        if (np.linalg.norm(centres[taken] - centres[index], axis=1) > radii[index]).all():
            taken.append(index)
            sphere = np.vstack([centres[index], np.eye(mapping.width)])
            yield Surplus(Step(regions.ellipsoid(mapping, points, sphere, radii[index]), YES), z_scores[index])


def _score_spheres(
    points: np.ndarray, contrast: np.ndarray, centres: np.ndarray, share: float, random: np.random.Generator
) -> tuple[list[float], list[float]]:
    """The z-score and the radius of the sphere around each centre that holds a `share` of the points.

    With weights w for the points, and their graphs' standardised labels as the `contrast`, z = w . contrast / |w|.
    """
    lengths = (points**2).sum(axis=1)
    # Not at even steps: objects are sorted, so in graphs of 40 that would be the same five places of each.
    sample = random.permutation(len(points))[::RADIUS_SAMPLING]
    z_scores = []
    radii = []
    for batch in np.split(centres, CENTRE_BATCHES):
        squares = np.maximum(lengths + (batch**2).sum(axis=1)[:, None] - 2 * batch @ points.T, 0)
        reach = np.quantile(squares[:, sample], share, axis=1) + 1e-6
        weights = np.maximum(1 - squares / (2 * reach[:, None]), 0)  # a soft edge, which centres the region better
        z_scores += (weights @ contrast / np.linalg.norm(weights, axis=1)).tolist()
        radii += np.sqrt(reach).tolist()
    return z_scores, radii
