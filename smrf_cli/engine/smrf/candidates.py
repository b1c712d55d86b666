"""The default learner's candidate questions: for one mapping, the best region of each shape."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import bindings, regions
from smrf_cli.engine.smrf.bindings import Points
from smrf_cli.engine.smrf.effort import Walk, refuse_long_walks
from smrf_cli.engine.smrf.kernels import scoring, shapes
from smrf_cli.engine.smrf.kernels.gaussians import Workspace
from smrf_cli.engine.smrf.kernels.scales import origin_and_unit
from smrf_cli.engine.smrf.kernels.walking import ALIGNED, ANYWHERE, ELLIPSOID, ERROR, NO, YES
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.task import PARAMETER_COST, Task
from smrf_cli.engine.smrf.tree import Path, Question, Step

SEEDS, MOST_SEEDS = 24, 256
MOST_BINDINGS, MOST_CELLS = 400_000, 8_000_000  # in one pool; beyond either, each graph's bindings are sampled
MOST_SLACK = 1.2  # a threshold lies at most this many times as far as the last positive


class Candidate(NamedTuple):
    step: Step
    score: float  # the gain against the negatives plus that against the decoys
    gain: float  # against the negatives alone


def _seeds(starts: np.ndarray, counts: np.ndarray, wanted: int, random: np.random.Generator) -> np.ndarray:
    """Bindings to grow volumes from, given how many each positive has.

    Whole graphs are taken, since each positive holds the concept somewhere; small ones first, to cover more.
    """
    small_first = np.argsort(counts * random.uniform(1, 4, len(counts)))[:wanted]
    totals = np.cumsum(counts[small_first])
    sizes = counts[small_first[: np.searchsorted(totals, wanted) + 1]]
    seeds = np.repeat(starts[small_first[: len(sizes)] + 1] - totals[: len(sizes)], sizes) + np.arange(sizes.sum())
    return random.permutation(seeds)[:wanted]


class Pool:
    """The bindings that pass a chain, ready for fitting the next question.

    Decoys are the positives' bindings dealt out again at random. Where every graph has a red object,
    "A is red" gains nothing against the negatives, but it does against decoys, a third of which miss out.
    """

    def __init__(
        self,
        task: Task,
        chain: Path,
        variables: int,
        random: np.random.Generator,
        decoys: bool,
        most: int = MOST_BINDINGS,
    ) -> None:
        self.scenes, self.variables, self._evidence = task.scenes, variables, task.evidence
        most = min(most, MOST_CELLS // max(attribute.width for attribute in task.scenes.attributes))
        limit = max(most // len(task.graphs), task.scenes.largest)
        path = task.prefix + chain
        refuse_long_walks(task.scenes, [Walk(path, nearest=False, least_variables=variables)], task.graphs)
        self.bindings, counts = bindings.collect(task.scenes, path, task.graphs, variables, limit)
        positive_counts = counts[: task.positives][counts[: task.positives] > 0]
        counts = counts[counts > 0]
        ends = [0, len(positive_counts), len(counts), len(counts)]
        if decoys:
            dealt = self.bindings.take(random.permutation(positive_counts.sum()), axis=0)
            self.bindings = np.concatenate([self.bindings, dealt])
            counts = np.concatenate([counts, positive_counts])
            ends[3] = len(counts)
        starts = np.concatenate([[0], np.cumsum(counts)])
        self.bags = scoring.Bags(starts, np.array(ends), task.positives, task.negatives, task.x_log_x)
        self.seeds = _seeds(starts, positive_counts, min(max(SEEDS, task.scenes.largest), MOST_SEEDS), random)

    def candidates(self, mapping: Mapping, start: Question | None = None, every_shape: bool = True) -> list[Candidate]:
        """The best question of each shape; a volume may start from an earlier one."""
        if not len(self.seeds):
            return []
        points = bindings.map_bindings(self.scenes, mapping, self.bindings)
        found = list(self._presence(mapping, points))
        if points.varying and mapping.categorical:
            found += self._categories(mapping, points)
        elif points.varying:
            work, narrow = regions.workspace(points, len(self.bags.starts)), mapping.width <= shapes.WIDE
            if not mapping.circular:
                found += self._bounds(mapping, points, work, every_shape and narrow)
            if start is None or start.mapping != mapping or start.shape not in (ELLIPSOID, ALIGNED):
                start = None if narrow or not found else regions.slab(found[-1].step.question)
            found += self._volume(mapping, points, work, start)
            if every_shape and narrow:
                if found and not mapping.circular:
                    found += self._box(mapping, points, work, found[-1].step.question)
                found += self._outside(mapping, points, work)
        return found

    def _volume(self, mapping: Mapping, points: Points, work: Workspace, start: Question | None) -> Iterator[Candidate]:
        gaussian, outcome = regions.as_gaussian(start, points) if start else np.zeros_like(work.gaussian), np.zeros(4)
        seeds = self.seeds[: None if len(mapping.variables) == 1 and not start else SEEDS]
        shapes.fit_volume(points.standard, self.bags, seeds, start is not None, work, gaussian, outcome)
        score, gain, last, following = outcome.tolist()
        if score > 0:
            radius = min((last + following) / 2, max(MOST_SLACK * last, 1.0))
            yield Candidate(Step(regions.ellipsoid(mapping, points, gaussian, radius), YES), score, gain)

    def _box(self, mapping: Mapping, points: Points, work: Workspace, volume: Question) -> list[Candidate]:
        """Starting from the box around the volume."""
        if volume.shape != ELLIPSOID:
            return []
        centre, *whitening = regions.as_gaussian(volume, points)
        extents, outcome = np.linalg.norm(np.linalg.inv(whitening), axis=1), np.zeros(4)
        bounds = np.column_stack([centre + extents, extents - centre]).ravel()
        shapes.fit_box(points.standard, self.bags, work, bounds, outcome)
        if outcome[0] <= 0 or np.count_nonzero(bounds < np.inf) < 2:
            return []
        return [Candidate(Step(regions.box(mapping, points, bounds), YES), outcome[0], outcome[1])]

    def _outside(self, mapping: Mapping, points: Points, work: Workspace) -> Iterator[Candidate]:
        outcome = np.zeros(4)
        shapes.fit_outside(points.standard, self.bags, work, outcome)
        score, gain, last, following = outcome.tolist()
        if score > 0 and (radius := -(last + min(following, 0)) / 2) > 0:
            yield Candidate(Step(regions.ellipsoid(mapping, points, work.gaussian, radius), NO), score, gain)

    def _bounds(self, mapping: Mapping, points: Points, work: Workspace, tilted_too: bool) -> Iterator[Candidate]:
        normal, outcome = np.zeros(mapping.width), np.zeros(4)
        for search in (shapes.fit_bound, shapes.tilt_bound)[: 1 + (tilted_too and mapping.width > 1)]:
            previous = outcome[0]
            search(points.standard, self.bags, work, normal, outcome)
            score, gain, last, following = outcome.tolist()
            if score <= previous:
                return
            keys = work.keys[: self.bags.ends[1]]
            taken = keys[keys <= last]
            # Far from the origin, one unit would be no margin at all, and less than float32's rounding.
            bound = min((last + following) / 2, last + max(1.0, (MOST_SLACK - 1) * abs(last)))
            if mapping.function == "distance" and normal[0] > 0 and self._evidence > 0.5:
                # "Near" is no open range, and being nearer than any positive is no reason for confidence.
                first = taken.min()
                low = first - (bound - first) * (MOST_SLACK - 1) / 2
                question = regions.ellipsoid(mapping, points, np.array([[(low + bound) / 2], [1]]), (bound - low) / 2)
            else:
                typical, _ = origin_and_unit(taken)
                question = regions.half_space(mapping, points, normal, bound, depth=2 * (bound - typical))
            yield Candidate(Step(question, YES), score, gain)

    def _categories(self, mapping: Mapping, points: Points) -> Iterator[Candidate]:
        codes = points.codes()
        chosen, score, gain = self._choose(codes, most=codes.max())
        if score > 0:
            yield Candidate(Step(regions.categories(mapping, chosen), YES), score, gain)

    def _presence(self, mapping: Mapping, points: Points) -> Iterator[Candidate]:
        """Having or lacking the attribute may be the concept."""
        if mapping.function == "value" and mapping.attribute in self.scenes.incomplete:
            chosen, score, gain = self._choose(np.isnan(points.standard[0]).astype(np.int64), most=1)
            if score > 0:
                yield Candidate(
                    Step(Question(mapping, ANYWHERE, np.zeros(0)), ERROR if chosen[0] else YES), score, gain
                )

    def _choose(self, codes: np.ndarray, most: int) -> tuple[np.ndarray, float, float]:
        chosen, outcome = np.zeros(codes.max() + 1, bool), np.zeros(2)
        cost = PARAMETER_COST + math.log(len(chosen))
        shapes.fit_categories(codes, self.bags, chosen, max(int(most), 1), cost, outcome)
        return np.flatnonzero(chosen), outcome[0], outcome[1]
