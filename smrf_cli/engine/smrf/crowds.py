"""First steps in crowded scenes.

Among hundreds of objects every graph has several red ones, so no question on one object gains anything, even
against decoys. The concept still leaves positives with a few more such objects. The regions where it may are
therefore tried in pairs, each pair with a relation, before anything is scored.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np

from smrf_cli.engine.smrf import bindings, regions
from smrf_cli.engine.smrf.kernels.scales import OUTLYING
from smrf_cli.engine.smrf.kernels.shapes import WIDE
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.task import Task
from smrf_cli.engine.smrf.tree import Path, Step, renamed

CROWD = 40  # objects in the average graph
CENTRES = 1500
HELD = 3  # objects of the average graph in a region
REGIONS = 22
MOST_OBJECTS = 60_000


def promising_pairs(task: Task, mappings: list[Mapping], random: np.random.Generator) -> Iterator[Path]:
    """Chains that ask one question of A and one of B. `mappings` are those on A alone."""
    ranked = [each for mapping in mappings if mapping.width <= WIDE for each in _regions(task, mapping, random)]
    steps = [step for _, step in sorted(ranked, key=lambda each: -each[0])[:REGIONS]]
    for first, second in combinations_with_replacement(steps, 2):
        yield first, *renamed((second,), [0], first=1)


def _regions(task: Task, mapping: Mapping, random: np.random.Generator) -> Iterator[tuple[float, Step]]:
    """Regions apart from each other, with the z-score of the positives' surplus of objects in each."""
    objects, sizes = bindings.collect(task.scenes, (), task.graphs, 1, max(MOST_OBJECTS // len(task.graphs), CROWD))
    points = bindings.map_bindings(task.scenes, mapping, objects)
    positive = np.arange(sizes.sum()) < sizes[: task.positives].sum()
    known = ~np.isnan(points.standard[0])
    if not mapping.categorical:  # the squared distances below are differences of float32 squares
        known &= (np.abs(points.standard) <= OUTLYING).all(axis=0)
    standard, positive = points.standard.T[known], positive[known]
    if not points.varying or positive.all() or not positive.any():
        return
    contrast = ((positive - positive.mean()) / positive.std()).astype(np.float32)
    if mapping.categorical:
        codes = points.codes()[known]
        for code in np.unique(codes):
            score = contrast[codes == code].sum() / np.sqrt((codes == code).sum())
            yield score, Step(regions.categories(mapping, code[None]), YES)
        return
    centres, lengths = standard[random.choice(np.flatnonzero(positive), CENTRES)], (standard**2).sum(axis=1)
    share, scores, radii = HELD * len(task.graphs) / sizes.sum(), [], []
    # Not every eighth: objects are sorted, so in graphs of 40 that would be the same five places of each.
    sample = random.permutation(len(standard))[::8]
    for some in np.split(centres, 30):
        squares = np.maximum(lengths + (some**2).sum(axis=1)[:, None] - 2 * some @ standard.T, 0)
        reach = np.quantile(squares[:, sample], share, axis=1) + 1e-6
        weights = np.maximum(1 - squares / (2 * reach[:, None]), 0)  # a soft edge, which centres the region better
        scores += (weights @ contrast / np.linalg.norm(weights, axis=1)).tolist()
        radii += np.sqrt(reach).tolist()
    taken: list[int] = []
    for index in np.argsort(scores)[::-1]:
        if len(taken) < REGIONS and (np.linalg.norm(centres[taken] - centres[index], axis=1) > radii[index]).all():
            taken.append(index)
            sphere = np.vstack([centres[index], np.eye(mapping.width)])
            yield scores[index], Step(regions.ellipsoid(mapping, points, sphere, radii[index]), YES)
