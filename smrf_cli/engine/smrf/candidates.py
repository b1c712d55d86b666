"""The default learner's candidate questions: for one mapping, the best region of each shape."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from smrf_cli.engine.smrf import bindings, fitting, regions, routing
from smrf_cli.engine.smrf.bindings import Points
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Path, Question, Step

SEEDS = 24
MOST_BINDINGS = 400_000  # in one pool; beyond it each graph's bindings are sampled
PARAMETER_COST = 1.2  # nats
NEAR_TIE = 7.0  # nats
TIGHTNESS = 4.0  # nats for passing e times fewer bindings by chance


class Candidate(NamedTuple):
    step: Step
    score: float  # the gain against the negatives plus that against the decoys
    gain: float  # against the negatives alone


def log_likelihood(positives: float, negatives: float) -> float:
    """Of a group of graphs that share one probability."""
    return sum(count * math.log(count / (positives + negatives)) for count in (positives, negatives) if count)


def question_cost(question: Question) -> float:
    """The gain, in nats, that a question has to bring: about what its freedom gains on shuffled labels."""
    mapping = question.mapping
    if question.shape == routing.ELLIPSOID:
        parameters = mapping.width + 1.0
    elif question.shape == routing.HALF_SPACE:
        parameters = np.count_nonzero(question.parameters[:-1]) + math.log(mapping.width)
    else:
        parameters = max(len(question.parameters) - 1, 1)
    # Among questions that say the same, the one on fewer objects is the plainer.
    return 2.0 + PARAMETER_COST * parameters + len(mapping.variables)


class Task:
    """Labelled graphs, to be told apart by extending the path to one leaf."""

    def __init__(self, scenes: Scenes, labels: np.ndarray, graphs: np.ndarray, prefix: Path) -> None:
        self.scenes, self.prefix = scenes, prefix
        self.graphs = np.concatenate([graphs[labels[graphs]], graphs[~labels[graphs]]])
        self.positives = int(labels[graphs].sum())
        self.negatives = len(graphs) - self.positives
        self.perfect_gain = -log_likelihood(self.positives, self.negatives)
        # What a chain pays on top of its questions, for being the best of a whole search.
        self.search_cost = 1.5 * math.log(max(len(graphs), 1))

    @cached_property
    def price(self) -> float:
        """A factor on costs, 1 for even classes: the rarer a class, the more memorising one graph of it gains."""
        hits = self.hits(())
        return math.sqrt(math.log2(sum(hits) / min(hits))) if min(hits) else 1.0

    def chance(self, *steps: Step) -> float:
        """The share of bindings that pass some steps, among objects thrown together at random."""
        variables = sorted({variable for step in steps for variable in step.question.mapping.variables})
        names = {variable: place for place, variable in enumerate(variables)}
        path = tuple(step._replace(question=step.question.renamed(names)) for step in steps)
        jumble = self.scenes.jumble
        each = math.perm(int(jumble.sizes[0]), len(names))
        graphs = np.arange(min(len(jumble), 2000 // each))
        return (bindings.count(jumble, path, graphs).sum() + 1) / (each * len(graphs) + 1)

    def choose(self, options: Sequence[tuple[float, Step]]) -> int:
        """The index of the most profitable step, or of a far tighter one that is within about one graph of it.

        If the positives fill only a small part of a region, it does as well as the tight one merely for
        want of negatives in the rest.
        """
        best = max(range(len(options)), key=lambda index: options[index][0])
        close = [index for index, (profit, _) in enumerate(options) if profit >= options[best][0] - NEAR_TIE]
        if len(close) == 1:
            return best
        chances = {index: self.chance(options[index][1]) for index in close}
        return max(close, key=lambda index: options[index][0] - TIGHTNESS * math.log(chances[index]))

    @cached_property
    def x_log_x(self) -> np.ndarray:
        counts = np.arange(2 * len(self.graphs) + 1)
        return xlogy(counts, counts)

    def hits(self, chain: Path) -> tuple[int, int]:
        """How many positive and negative graphs have a binding that passes the chain."""
        reached = bindings.reaches(self.scenes, self.prefix + chain, self.graphs)
        return int(reached[: self.positives].sum()), int(reached[self.positives :].sum())

    def gain(self, hits: int, false_hits: int) -> float:
        if hits * self.negatives <= false_hits * self.positives:
            return 0.0
        rest = log_likelihood(self.positives - hits, self.negatives - false_hits)
        return log_likelihood(hits, false_hits) + rest + self.perfect_gain


class Pool:
    """The bindings that pass a chain, ready for fitting the next question.

    Decoys are the positives' bindings dealt out again at random. Where every graph has a red object,
    "A is red" gains nothing against the negatives, but it does against decoys, a third of which miss out.
    """

    def __init__(self, task: Task, chain: Path, variables: int, random: np.random.Generator, decoys: bool) -> None:
        self.scenes, self.variables = task.scenes, variables
        limit = max(MOST_BINDINGS // len(task.graphs), int(task.scenes.sizes.max()))
        self.bindings, counts = bindings.collect(task.scenes, task.prefix + chain, task.graphs, variables, limit)
        positive_counts = counts[: task.positives][counts[: task.positives] > 0]
        counts = counts[counts > 0]
        ends = [0, len(positive_counts), len(counts), len(counts)]
        if decoys:
            dealt = self.bindings.take(random.permutation(positive_counts.sum()), axis=0)
            self.bindings = np.concatenate([self.bindings, dealt])
            counts = np.concatenate([counts, positive_counts])
            ends[3] = len(counts)
        starts = np.concatenate([[0], np.cumsum(counts)])
        self.bags = fitting.Bags(starts, np.array(ends), task.positives, task.negatives, task.x_log_x)
        # Whole graphs, since each positive holds the concept somewhere; small ones first, to cover more.
        small_first = np.argsort(positive_counts * random.uniform(1, 4, len(positive_counts)))[:SEEDS]
        enough = np.searchsorted(np.cumsum(positive_counts[small_first]), SEEDS) + 1
        seeds = np.concatenate([starts[:0], *(np.arange(starts[bag], starts[bag + 1]) for bag in small_first[:enough])])
        self.seeds = random.permutation(seeds)[:SEEDS]

    def candidates(self, mapping: Mapping, start: Question | None = None) -> list[Candidate]:
        """The best question of each shape; a volume may start from an earlier one."""
        if not len(self.seeds):
            return []
        points = bindings.map_bindings(self.scenes, mapping, self.bindings)
        found = list(self._presence(mapping, points))
        if points.varying and mapping.categorical:
            found += self._categories(mapping, points)
        elif points.varying:
            work = regions.workspace(points, len(self.bags.starts))
            found += self._volume(mapping, points, work, start)
            found += self._bound(mapping, points, work)
        return found

    def _volume(
        self, mapping: Mapping, points: Points, work: fitting.Workspace, start: Question | None
    ) -> Iterator[Candidate]:
        warm = start is not None and start.shape == routing.ELLIPSOID and start.mapping == mapping
        gaussian = regions.as_gaussian(start, points) if start and warm else np.zeros_like(work.gaussian)
        outcome = np.zeros(6)
        fitting.fit_volume(points.standard, self.bags, self.seeds, work, gaussian, outcome)
        score, gain, last, following, *_ = outcome.tolist()
        if score > 0:
            radius = min((last + following) / 2, max(fitting.MOST_SLACK * last, 1.0))
            yield Candidate(Step(regions.ellipsoid(mapping, points, gaussian, radius), routing.YES), score, gain)

    def _bound(self, mapping: Mapping, points: Points, work: fitting.Workspace) -> Iterator[Candidate]:
        normal, outcome = np.zeros(mapping.width), np.zeros(6)
        fitting.fit_bound(points.standard, self.bags, work, normal, outcome)
        score, gain, last, following, mean, first = outcome.tolist()
        if score > 0:
            bound = min((last + following) / 2, last + 1.0)
            if mapping.function == "distance" and normal[0] > 0:
                # "Near" is no open range, and being nearer than any positive is no reason for confidence.
                low = first - (bound - first) * (fitting.MOST_SLACK - 1) / 2
                question = regions.ellipsoid(mapping, points, np.array([[(low + bound) / 2], [1]]), (bound - low) / 2)
            else:
                question = regions.half_space(mapping, points, normal, bound, depth=2 * (bound - mean))
            yield Candidate(Step(question, routing.YES), score, gain)

    def _categories(self, mapping: Mapping, points: Points) -> Iterator[Candidate]:
        codes = np.nan_to_num(np.rint(points.origin + points.unit * points.standard[0]), nan=-1).astype(np.int64)
        chosen, score, gain = self._choose(codes, most=codes.max())
        if score > 0:
            yield Candidate(Step(regions.categories(mapping, chosen), routing.YES), score, gain)

    def _presence(self, mapping: Mapping, points: Points) -> Iterator[Candidate]:
        """Having or lacking the attribute may be the concept."""
        if mapping.function == "value" and mapping.attribute in self.scenes.incomplete:
            chosen, score, gain = self._choose(np.isnan(points.standard[0]).astype(np.int64), most=1)
            if score > 0:
                question = Question(mapping, routing.ANYWHERE, np.zeros(0))
                yield Candidate(Step(question, routing.ERROR if chosen[0] else routing.YES), score, gain)

    def _choose(self, codes: np.ndarray, most: int) -> tuple[np.ndarray, float, float]:
        chosen, outcome = np.zeros(codes.max() + 1, bool), np.zeros(2)
        cost = PARAMETER_COST + math.log(len(chosen))
        fitting.fit_categories(codes, self.bags, chosen, int(most), cost, outcome)
        return np.flatnonzero(chosen), outcome[0], outcome[1]
