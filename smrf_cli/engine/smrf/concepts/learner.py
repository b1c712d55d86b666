"""The default learner: the formula with the most evidence, from patterns and from chains."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from smrf_cli.engine.smrf.chains import cheap_first
from smrf_cli.engine.smrf.concepts.beam import Beam
from smrf_cli.engine.smrf.concepts.branches import concept_of
from smrf_cli.engine.smrf.concepts.judge import Judge, Judged, Slot
from smrf_cli.engine.smrf.concepts.language import Concept, Formula, GraphQuestion, questions_of
from smrf_cli.engine.smrf.concepts.planes import MOST_PAIRS, Planes
from smrf_cli.engine.smrf.concepts.proposals import Proposer, sample_classes
from smrf_cli.engine.smrf.concepts.thresholds import TIE, sharpened
from smrf_cli.engine.smrf.concepts.vocabulary import Vocabulary
from smrf_cli.engine.smrf.groups import GroupedLabels, resemblance
from smrf_cli.engine.smrf.prices import Prices
from smrf_cli.engine.smrf.rings import RING_SIZES, affordable_rings
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Path
from smrf_cli.engine.threads import Threads

# The odds that a concept must have. If the labels are chance, Markov's inequality gives such odds a probability below
# 1 in 20, even when they are summed over all formulas.
LEAST_ODDS = 20

# Round figures, not tuned.
MOST_SAMPLED = 1000  # graphs of each class that the search sees; all of them judge its finalists
LEAST_SAMPLED = 100  # the sample shrinks so far, if that lets patterns have neighbours
FINALISTS = 6
DOUBTFUL_SHARE = 1 / 4  # of the loss; a formula that leaves more has probably missed something
MOST_PROPOSAL_ROUNDS = 6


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
        judge = self.judge
        nothing = concept_of(judge, (), self.labels, self._weights)
        if not self.max_questions or not min(judge.total) or not len(self.scenes.values):
            return nothing
        sample = self._sample()
        searched = judge if len(sample) == len(self.scenes) else self._judge_of(sample)
        finalists = _Search(self, searched).run().finalists(1 if searched is judge else FINALISTS)
        if not finalists:
            return nothing
        proposer = self.proposer(judge)
        if searched is not judge:
            finalists = [_refitted(proposer, judge.judged(each.formula)) for each in finalists]
        best = max(finalists, key=lambda each: each.evidence)
        concept = concept_of(judge, _finished(proposer, best), self.labels, self._weights)
        concept = replace(concept, evidence=best.evidence)
        if not concept.branches:
            return nothing
        return concept if _is_proven(best) else replace(nothing, unproven=concept)

    def best_of(self, formulas: Sequence[Formula]) -> Concept:
        """In place of a search, and however weak its evidence."""
        best = max(map(self.judge.judged, formulas), key=lambda each: each.evidence)
        return concept_of(self.judge, best.formula, self.labels, self._weights)

    @cached_property
    def judge(self) -> Judge:
        """Of all graphs."""
        return self._judge_of(np.arange(len(self.scenes)))

    def proposer(self, judge: Judge) -> Proposer:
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
        return resemblance(self.scenes, self.groups, self.functions, self.threads)

    def _judge_of(self, graphs: np.ndarray) -> Judge:
        scenes = self.scenes if len(graphs) == len(self.scenes) else self.scenes.take(graphs)
        labels = self._unspelt_labels[graphs]
        weights = self._weights[graphs]
        grouped = None if self.groups is None else GroupedLabels(labels, self.groups[graphs], self._resemblance)
        examples = weights.sum() if grouped is None else weights @ grouped.weights
        return Judge(scenes, labels, weights, grouped, Prices(scenes, self.functions, examples))

    @cached_property
    def _unspelt_labels(self) -> np.ndarray:
        """The same, however the two classes are spelt."""
        return self.labels == self.labels[0]

    def _sample(self) -> np.ndarray:
        graphs = np.flatnonzero(self._weights > 0)
        labels = self._unspelt_labels
        sample = sample_classes(graphs, labels, MOST_SAMPLED, self.random)
        pairs = np.square(self.scenes.sizes[sample]).sum()
        if pairs <= MOST_PAIRS:
            return sample
        # A tenth fewer than would just fit, since the next sample's graphs may be larger.
        affordable = int(0.9 * len(sample) * MOST_PAIRS / pairs / 2)
        return sample_classes(sample, labels, affordable, self.random) if affordable >= LEAST_SAMPLED else sample


class _Search:
    def __init__(self, learner: ConceptLearner, judge: Judge) -> None:
        self._learner = learner
        self._judge = judge
        vocabulary = Vocabulary(Planes(judge.scenes), judge.prices, learner.functions, learner.max_objects)
        self._beam = Beam(judge, vocabulary, 2 * learner.beam_width, learner.max_questions)
        self._proposer = learner.proposer(judge)
        self._root = judge.widening_slot(())

    def run(self) -> Beam:
        beam = self._beam
        beam.start()
        if self._learner.max_objects >= RING_SIZES[0] and "linked" in self._learner.functions:
            for ring in affordable_rings(self._judge.scenes):
                self._propose(ring, self._root)
        first_chains = []
        for wanted in self._directions():
            # What patterns explain in full may yet be said more plainly of one object, and that search is quick.
            proposer = replace(self._proposer, max_objects=1) if beam.is_explained else self._proposer
            if chain := proposer.chain(self._root, wanted):
                first_chains.append(beam.propose(GraphQuestion.of_chain(chain), self._root))
        self._improve()
        if first_chains and self._learner.thorough and not beam.is_explained:
            self._halve(max(first_chains, key=lambda each: each.evidence))
        for wanted in self._directions()[: 1 if _is_proven(beam.best) else 2]:
            if self._is_doubtful:
                self._propose(self._proposer.chain_in_crowd(self._root, wanted), self._root)
            if self._is_doubtful:
                self._propose(self._proposer.chain(self._root, wanted, thorough=True), self._root)
        self._improve()
        return beam

    @property
    def _is_doubtful(self) -> bool:
        at_first = self._judge.loss(self._root.taken)
        return self._learner.thorough and self._judge.loss(self._beam.best.inside) > DOUBTFUL_SHARE * at_first

    def _directions(self) -> list[np.ndarray]:
        """Both classes as the one to look for. First comes that in which the best question finds something."""
        questions = questions_of(self._beam.best.formula)
        first = self._judge.labels
        if questions:
            first = self._judge.favoured(self._judge.answers(questions[0]._replace(negated=False)))
        return [first, ~first]

    def _propose(self, chain: Path, slot: Slot) -> None:
        if chain:
            self._beam.propose(GraphQuestion.of_chain(chain), slot)

    def _halve(self, whole: Judged) -> None:
        """Propose two chains in place of one that may have merged two concepts."""
        ((question,),) = whole.formula
        if whole.evidence <= max(self._beam.best.evidence / 2, 0) or not _has_regions(question):
            return
        wanted = self._judge.favoured(whole.inside)
        if half := self._proposer.chain_for_half(self._root, wanted, question.steps):
            one = self._beam.propose(GraphQuestion.of_chain(half), self._root)
            widening = self._judge.widening_slot(one.formula)
            self._propose(self._proposer.chain(widening, wanted), widening)

    def _improve(self) -> None:
        """Let the beam and the chain search take turns at the best formula."""
        beam = self._beam
        for _ in range(MOST_PROPOSAL_ROUNDS):
            beam.run()
            best = beam.best
            favoured = self._judge.favoured(best.inside)
            for slot, question in self._judge.filled_slots(best.formula):
                if _has_regions(question):
                    wanted = favoured != question.negated
                    self._propose(self._proposer.refitted(slot, wanted, question), slot)
            if beam.best.evidence <= best.evidence + TIE and not beam.is_explained and best.evidence > 0:
                self._extend(best.formula, favoured)
            if beam.best.evidence <= best.evidence + TIE:
                return

    def _extend(self, formula: Formula, favoured: np.ndarray) -> None:
        """By a chain for what the formula leaves out, or for what it wrongly takes."""
        widening = self._judge.widening_slot(formula)
        self._propose(self._proposer.chain(widening, favoured), widening)
        if self._learner.thorough:
            for slot in self._judge.narrowing_slots(formula):
                self._propose(self._proposer.chain(slot, favoured), slot)


def _is_proven(judged: Judged) -> bool:
    return judged.evidence > math.log(LEAST_ODDS)


def _has_regions(question: GraphQuestion) -> bool:
    return any(step.question.shape.numeric for step in question.steps)


def _refitted(proposer: Proposer, judged: Judged) -> Judged:
    """A formula from a sample, with its bounds moved to suit all graphs."""
    judge = proposer.judge
    for index, alternative in enumerate(judged.formula):
        formula = judged.formula
        for _ in alternative:
            slot = judge.slot_of(formula, index, 0)
            formula = slot.filled(sharpened(judge, slot, formula[index][0]))
        judged = max(judge.judged(formula), judged, key=lambda each: each.evidence)
    return judged


def _finished(proposer: Proposer, best: Judged) -> Formula:
    """With its chains' boundaries settled, and their rarest objects bound first."""
    judge = proposer.judge
    favoured = judge.favoured(best.inside)
    formula = best.formula
    for index, alternative in enumerate(best.formula):
        for _ in alternative:
            slot = judge.slot_of(formula, index, 0)
            question = sharpened(judge, slot, formula[index][0])
            if question.is_chain and _has_regions(question):
                chain = proposer.settled(slot, favoured != question.negated, question.steps)
                ordered = GraphQuestion.of_chain(cheap_first(judge.scenes, chain, judge.graphs))
                question = ordered._replace(negated=question.negated)
            formula = slot.filled(question)
    return formula
