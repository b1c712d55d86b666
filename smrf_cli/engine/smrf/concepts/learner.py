"""The default learner: the formula with the most evidence, from patterns and from chains."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from smrf_cli.engine.smrf.concepts.branches import concept_of
from smrf_cli.engine.smrf.concepts.finishing import finished
from smrf_cli.engine.smrf.concepts.judge import Judge
from smrf_cli.engine.smrf.concepts.language import Concept, Formula
from smrf_cli.engine.smrf.concepts.planes import most_pairs
from smrf_cli.engine.smrf.concepts.proposals import Proposer, sample_classes
from smrf_cli.engine.smrf.concepts.search import search
from smrf_cli.engine.smrf.groups import GroupedLabels, resemblance
from smrf_cli.engine.smrf.prices import Prices
from smrf_cli.engine.smrf.scenes import MOST_PAIRED_OBJECTS, Scenes
from smrf_cli.engine.smrf.task import log_likelihood
from smrf_cli.engine.threads import Threads

# Round figures, not tuned.
MOST_SAMPLED = 1000  # graphs of each class that the search sees; all of them judge its finalists
LEAST_SAMPLED = 100  # the sample shrinks so far, if that lets patterns have neighbours
FEWEST_SAMPLED = 8  # and so far, if they could not even count them otherwise
FINALISTS = 6
INVARIANT_SHARE = 2 / 3  # of the evidence for a concept in world coordinates, with which one without them wins


@dataclass(frozen=True)
class ConceptLearner:
    scenes: Scenes
    labels: np.ndarray  # bool (graphs,)
    functions: tuple[str, ...]
    beam_width: int
    max_objects: int
    max_questions: int
    random: np.random.Generator
    threads: Threads
    groups: np.ndarray | None = None  # a code from 0 for each graph
    weights: np.ndarray | None = None
    thorough: bool = True  # where doubt remains, also make the costly searches

    def learn(self) -> Concept:
        """Among tracks, a concept in world coordinates must be far better than the best without them."""
        concept = self._search()
        if not self.scenes.has_moving_objects or not any(
            step.question.mapping.in_world_coordinates for step in concept.steps
        ):
            return concept
        attributes = tuple(each._replace(world_forbidden=True) for each in self.scenes.attributes)
        invariant = replace(self, scenes=replace(self.scenes, attributes=attributes))._search()
        is_enough = invariant.evidence and concept.evidence and invariant.evidence >= INVARIANT_SHARE * concept.evidence
        return invariant if is_enough else concept

    def _search(self) -> Concept:
        judge = self._judge
        nothing = concept_of(judge, (), self.labels, self._weights)
        if not self.max_questions or not min(judge.total) or not len(self.scenes.values):
            return nothing
        sample = self._sample()
        searched = judge if len(sample) == len(self.scenes) else self._judge_of(sample)
        finalists = search(self._proposer(searched), self.thorough).finalists(1 if searched is judge else FINALISTS)
        if not finalists:
            return nothing
        proposer = self._proposer(judge)
        best = max((finished(proposer, each.formula) for each in finalists), key=lambda each: each.evidence)
        concept = concept_of(judge, best.formula, self.labels, self._weights)
        if not concept.branches:
            return nothing
        return concept if best.is_proven else replace(nothing, unproven=concept)

    def best_of(self, formulas: Sequence[Formula]) -> Concept:
        """In place of a search, and however weak its evidence."""
        best = max(map(self._judge.judged, formulas), key=lambda each: each.evidence)
        return concept_of(self._judge, best.formula, self.labels, self._weights)

    @cached_property
    def _judge(self) -> Judge:
        """Of all graphs."""
        return self._judge_of(np.arange(len(self.scenes)))

    def _proposer(self, judge: Judge) -> Proposer:
        limits = self.beam_width, self.max_objects, self.max_questions
        return Proposer(judge, self.functions, *limits, self.random, self.threads)

    @cached_property
    def _weights(self) -> np.ndarray:
        """They sum to Kish's effective number of graphs, so that no weighting makes evidence out of nothing."""
        if self.weights is None:
            return np.ones(len(self.scenes))
        return self.weights * self.weights.sum() / np.square(self.weights).sum()

    @cached_property
    def _resemblance(self) -> float:
        assert self.groups is not None
        key = resemblance, self.groups.tobytes(), self.functions
        if key not in self.scenes.memo:
            self.scenes.memo[key] = resemblance(self.scenes, self.groups, self.functions, self.threads)
        return self.scenes.memo[key]

    def _judge_of(self, graphs: np.ndarray) -> Judge:
        scenes = self.scenes if len(graphs) == len(self.scenes) else self.scenes.take(graphs)
        labels = self._unspelt_labels[graphs]
        weights = self._weights[graphs]
        grouped = None if self.groups is None else GroupedLabels(labels, self.groups[graphs], self._resemblance)
        counted = weights if grouped is None else weights * grouped.weights
        stake = -log_likelihood(counted[labels].sum(), counted[~labels].sum())
        if grouped is not None:  # what tells a group's own graphs apart counts in full, as in the judge's gain
            singly = -log_likelihood(weights[labels].sum(), weights[~labels].sum())
            stake += grouped.share_within(labels) * (singly - stake)
        return Judge(scenes, labels, weights, grouped, Prices(scenes, self.functions, counted.sum(), stake))

    @cached_property
    def _unspelt_labels(self) -> np.ndarray:
        """The same, however the two classes are spelt."""
        return self.labels == self.labels[0]

    def _sample(self) -> np.ndarray:
        """Graphs too large for their pairs to be held are left out, while most of each class remain."""
        labels = self._unspelt_labels
        small = self.scenes.sizes <= MOST_PAIRED_OBJECTS
        enough = all(small[labels == label].mean() >= 1 / 2 for label in (True, False))
        graphs = np.flatnonzero(small) if enough else np.arange(len(labels))
        sample = sample_classes(graphs, labels, MOST_SAMPLED, self.random)
        pairs = np.square(self.scenes.sizes[sample]).sum()
        if pairs <= most_pairs(self.scenes):
            return sample
        # A tenth fewer than would just fit, since the next sample's graphs may be larger.
        affordable = int(0.9 * len(sample) * most_pairs(self.scenes) / pairs / 2)
        is_counted = self.scenes.is_crowded or self.scenes.has_surroundings
        least = LEAST_SAMPLED if is_counted else FEWEST_SAMPLED
        return sample_classes(sample, labels, affordable, self.random) if affordable >= least else sample
