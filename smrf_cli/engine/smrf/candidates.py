"""The chain search's candidate questions: for one mapping, the best region of each shape."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import bindings, regions
from smrf_cli.engine.smrf.bindings import Points
from smrf_cli.engine.smrf.effort import Walk, is_affordable, refuse_long_walks
from smrf_cli.engine.smrf.kernels import fitting, scoring
from smrf_cli.engine.smrf.kernels.codes import WIDE
from smrf_cli.engine.smrf.kernels.gaussians import Workspace
from smrf_cli.engine.smrf.kernels.scales import origin_and_unit
from smrf_cli.engine.smrf.kernels.scoring import NEGATIVE, Outcome
from smrf_cli.engine.smrf.kernels.walking import ERROR, NO, YES
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.shapes import ANYWHERE, BIT, BOX, ELLIPSOID, HALF_SPACE
from smrf_cli.engine.smrf.task import Task
from smrf_cli.engine.smrf.tree import Path, Question, Step

# These two come from a prototype that was tried on generated scenes.
SEEDS = 24
MOST_SLACK = 1.2  # a threshold lies at most this many times as far as the last positive
# Round figures whose tuning is not recorded.
MOST_SEEDS = 256
SEED_JITTER = 4  # the most by which a graph's size is multiplied at random, so that not only the smallest give seeds
MOST_POOL_BINDINGS = 400_000  # beyond this or the next, each graph's bindings are sampled
MOST_POOL_CELLS = 8_000_000


class ScoredStep(NamedTuple):
    step: Step
    score: float  # the gain against the negatives plus that against the decoys
    gain: float  # against the negatives alone


def _seeds(starts: np.ndarray, counts: np.ndarray, wanted: int, random: np.random.Generator) -> np.ndarray:
    """Bindings to grow volumes from, given how many each positive has.

    Whole graphs are taken, since each positive holds the concept somewhere; small ones first, to cover more.
    """
    small_first = np.argsort(counts * random.uniform(1, SEED_JITTER, len(counts)))[:wanted]
    totals = np.cumsum(counts[small_first])
    sizes = counts[small_first[: np.searchsorted(totals, wanted) + 1]]
    seeds = np.repeat(starts[small_first[: len(sizes)] + 1] - totals[: len(sizes)], sizes) + np.arange(sizes.sum())
    return random.permutation(seeds)[:wanted]


def _blank_outcome() -> np.ndarray:
    return np.zeros(len(Outcome._fields))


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
        most: int = MOST_POOL_BINDINGS,
    ) -> None:
        self.scenes = task.scenes
        self.variables = variables
        most = min(most, MOST_POOL_CELLS // max(attribute.width for attribute in task.scenes.attributes))
        limit = max(most // len(task.graphs), task.scenes.largest)
        # Without bindings it offers no candidate, so the search goes elsewhere.
        graphs = task.graphs if is_affordable(task.scenes, chain, variables) else task.graphs[:0]
        refuse_long_walks(task.scenes, [Walk(chain, nearest=False, least_variables=variables)], graphs)
        self.bindings, counts = bindings.collect(task.scenes, chain, graphs, variables, limit)
        positive_counts = counts[: task.positives][counts[: task.positives] > 0]
        counts = counts[counts > 0]
        real_bags = len(counts)
        if decoys:
            dealt = self.bindings.take(random.permutation(positive_counts.sum()), axis=0)
            self.bindings = np.concatenate([self.bindings, dealt])
            counts = np.concatenate([counts, positive_counts])
        starts = np.concatenate([[0], np.cumsum(counts)])
        firsts = np.array([0, len(positive_counts), real_bags, len(counts)])
        self.bags = scoring.Bags(starts, firsts, task.positives, task.negatives, task.x_log_x)
        self.seeds = _seeds(starts, positive_counts, min(max(SEEDS, task.scenes.largest), MOST_SEEDS), random)

    def candidates(self, mapping: Mapping, start: Question | None = None, every_shape: bool = True) -> list[ScoredStep]:
        """The best question of each shape; a volume may start from an earlier one."""
        if not len(self.seeds):
            return []
        points = bindings.map_bindings(self.scenes, mapping, self.bindings)
        found = list(self._presence(mapping, points))
        if not points.varying:
            return found
        if mapping.categorical:
            return [*found, *self._categories(mapping, points)]
        work = regions.workspace(points, len(self.bags.starts))
        narrow = mapping.width <= WIDE
        if HALF_SPACE.suits(mapping):
            found += self._bounds(mapping, points, work, every_shape and narrow)
        if start is None or start.mapping != mapping or not start.shape.gaussian:
            start = None if narrow or not found else regions.slab(found[-1].step.question)
        found += self._volume(mapping, points, work, start)
        if every_shape and narrow:
            if found and BOX.suits(mapping):
                found += self._box(mapping, points, work, found[-1].step.question)
            found += self._outside(mapping, points, work)
        return found

    def _volume(
        self, mapping: Mapping, points: Points, work: Workspace, start: Question | None
    ) -> Iterator[ScoredStep]:
        gaussian = regions.as_gaussian(start, points) if start else np.zeros_like(work.gaussian)
        seeds = self.seeds
        if start or len(mapping.variables) > 1:
            seeds = seeds[:SEEDS]
        cells = _blank_outcome()
        fitting.fit_volume(points.standard, self.bags, seeds, start is not None, work, gaussian, cells)
        outcome = Outcome(*cells.tolist())
        if outcome.score > 0:
            radius = min((outcome.last_key + outcome.next_key) / 2, max(MOST_SLACK * outcome.last_key, 1.0))
            yield ScoredStep(
                Step(regions.ellipsoid(mapping, points, gaussian, radius), YES), outcome.score, outcome.gain
            )

    def _box(self, mapping: Mapping, points: Points, work: Workspace, volume: Question) -> Iterator[ScoredStep]:
        """Starting from the box around the volume."""
        if volume.shape != ELLIPSOID:
            return
        centre, *whitening = regions.as_gaussian(volume, points)
        extents = np.linalg.norm(np.linalg.inv(whitening), axis=1)
        bounds = np.column_stack([centre + extents, extents - centre]).ravel()
        cells = _blank_outcome()
        fitting.fit_box(points.standard, self.bags, work, bounds, cells)
        outcome = Outcome(*cells.tolist())
        if outcome.score > 0 and np.count_nonzero(bounds < np.inf) > 1:  # with one side it is a half-space
            yield ScoredStep(Step(regions.box(mapping, points, bounds), YES), outcome.score, outcome.gain)

    def _outside(self, mapping: Mapping, points: Points, work: Workspace) -> Iterator[ScoredStep]:
        cells = _blank_outcome()
        fitting.fit_outside(points.standard, self.bags, work, cells)
        outcome = Outcome(*cells.tolist())
        radius = -(outcome.last_key + min(outcome.next_key, 0)) / 2  # keys are minus distances
        if outcome.score > 0 and radius > 0:
            question = regions.ellipsoid(mapping, points, work.gaussian, radius)
            yield ScoredStep(Step(question, NO), outcome.score, outcome.gain)

    def _bounds(self, mapping: Mapping, points: Points, work: Workspace, tilted_too: bool) -> Iterator[ScoredStep]:
        """The best bound on one dimension, and then that bound tilted, if it scores higher so."""
        searches = [fitting.fit_bound]
        if tilted_too and mapping.width > 1:
            searches.append(fitting.tilt_bound)
        normal = np.zeros(mapping.width)
        cells = _blank_outcome()
        best_score = 0.0
        for search in searches:
            search(points.standard, self.bags, work, normal, cells)
            outcome = Outcome(*cells.tolist())
            if outcome.score <= best_score:
                return
            best_score = outcome.score
            keys = work.keys[: self.bags.firsts[NEGATIVE]]
            last = outcome.last_key
            taken = keys[keys <= last]
            # Far from the origin, one unit would be no margin at all, and less than float32's rounding.
            bound = min((last + outcome.next_key) / 2, last + max(1.0, (MOST_SLACK - 1) * abs(last)))
            typical, _ = origin_and_unit(taken)
            question = regions.half_space(mapping, points, normal, bound, depth=2 * (bound - typical))
            yield ScoredStep(Step(question, YES), outcome.score, outcome.gain)

    def _categories(self, mapping: Mapping, points: Points) -> Iterator[ScoredStep]:
        codes = points.codes()
        chosen, outcome = self._choose(codes, most=codes.max())
        if outcome.score > 0:
            yield ScoredStep(Step(regions.categories(mapping, chosen), YES), outcome.score, outcome.gain)

    def _presence(self, mapping: Mapping, points: Points) -> Iterator[ScoredStep]:
        """Having or lacking the attribute may be the concept."""
        if ANYWHERE.suits(mapping) and mapping.attribute in self.scenes.incomplete:
            answers = np.array([YES, ERROR])
            missing = np.isnan(points.standard[0])
            chosen, outcome = self._choose(missing.astype(np.int64), most=1)
            if outcome.score > 0:
                step = Step(Question(mapping, ANYWHERE, np.zeros(0)), answers[chosen].item())
                yield ScoredStep(step, outcome.score, outcome.gain)

    def _choose(self, codes: np.ndarray, most: int) -> tuple[np.ndarray, Outcome]:
        """The best set of at most so many codes."""
        chosen = np.zeros(codes.max() + 1, bool)
        cost = BIT + math.log(len(chosen))
        cells = _blank_outcome()
        fitting.fit_categories(codes, self.bags, chosen, max(int(most), 1), cost, cells)
        return np.flatnonzero(chosen), Outcome(*cells.tolist())
