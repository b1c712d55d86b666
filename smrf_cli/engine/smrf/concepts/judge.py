"""The one score of a formula: the log of its posterior odds against "the labels are chance".

A formula parts the graphs in two, and each part has its own unknown rate of positives, with Jeffreys' prior. With
p positives and n negatives, a part's labels have the marginal likelihood

    m(p, n) = B(p + 1/2, n + 1/2) / B(1/2, 1/2)

and

    evidence = ln m(inside) + ln m(outside) - ln m(all) - price

where the price is minus the log of the formula's prior (`smrf.prices`). Swapping the labels changes nothing.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from smrf_cli.engine.smrf.concepts import answers
from smrf_cli.engine.smrf.concepts.language import Alternative, Formula, GraphQuestion
from smrf_cli.engine.smrf.effort import refuse_long_walks
from smrf_cli.engine.smrf.groups import GroupedLabels
from smrf_cli.engine.smrf.prices import Prices
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.task import log_likelihood
from smrf_cli.engine.smrf.tree import Path

JEFFREYS = 0.5  # imagined graphs of each class
# The odds that a concept must have. If the labels are chance, Markov's inequality gives such odds a probability below
# 1 in 20, even when they are summed over all formulas.
LEAST_ODDS = 20


class Judged(NamedTuple):
    formula: Formula
    inside: np.ndarray  # bool (graphs,)
    gain: float  # the log Bayes factor of the two parts
    price: float

    @property
    def evidence(self) -> float:
        return self.gain - self.price

    @property
    def is_proven(self) -> bool:
        return self.evidence > math.log(LEAST_ODDS)


class Slot(NamedTuple):
    """A place in a formula for one more question."""

    before: Formula  # the alternatives before its own
    partners: Alternative  # the other questions of its own
    after: Formula
    taken: np.ndarray  # bool (graphs,): inside, whatever the question answers
    undecided: np.ndarray  # inside if it holds, and otherwise not

    @property
    def key(self) -> bytes:
        """Equal for slots in which every question fares alike."""
        return self.taken.tobytes() + self.undecided.tobytes()

    def filled(self, question: GraphQuestion) -> Formula:
        return *self.before, (*self.partners, question), *self.after

    def emptied(self) -> Formula:
        own = (self.partners,) if self.partners else ()
        return *self.before, *own, *self.after


class Tally(NamedTuple):
    positives: float
    negatives: float


class Judge:
    """Labelled graphs, and their answers to the questions that were asked so far."""

    def __init__(
        self, scenes: Scenes, labels: np.ndarray, weights: np.ndarray, grouped: GroupedLabels | None, prices: Prices
    ) -> None:
        self.scenes = scenes
        self.labels = labels
        self.prices = prices
        self.graphs = np.arange(len(scenes))
        # What each graph counts for in telling groups apart. Searches use these, and `judged` corrects for the rest.
        self.weights = weights if grouped is None else weights * grouped.weights
        self.total = self.tally(np.ones(len(scenes), bool))
        self.single_weights = weights
        self._grouped = grouped
        self._answers: dict[GraphQuestion, np.ndarray] = {}

    def tally(self, members: np.ndarray) -> Tally:
        return _tally(members, self.labels, self.weights)

    def answers(self, question: GraphQuestion) -> np.ndarray:
        found = self._answers.get(question)
        if found is None:
            refuse_long_walks(self.scenes, list(answers.walks(((question,),), nearest=False)))
            found = answers.holds(self.scenes, question, self.graphs)
            self.remember(question, found)
        return found

    def remember(self, question: GraphQuestion, found: np.ndarray) -> None:
        self._answers[question] = found
        self._answers[question.opposite()] = ~found

    def all_hold(self, alternative: Alternative) -> np.ndarray:
        found = np.ones(len(self.scenes), bool)
        for question in alternative:
            found &= self.answers(question)
        return found

    def inside(self, formula: Formula) -> np.ndarray:
        found = np.zeros(len(self.scenes), bool)
        for alternative in formula:
            found |= self.all_hold(alternative)
        return found

    def judged(self, formula: Formula) -> Judged:
        inside = self.inside(formula)
        gain = float(log_bayes_factor(*self.tally(inside), self.total))
        if self._grouped:
            everything = _tally(np.ones_like(inside), self.labels, self.single_weights)
            singly = log_bayes_factor(*_tally(inside, self.labels, self.single_weights), everything)
            gain += self._grouped.share_within(inside) * (float(singly) - gain)
        return Judged(formula, inside, gain, self.prices.of_formula(formula))

    def loss(self, inside: np.ndarray) -> float:
        """The nats that it takes to name the labels, given the two parts."""
        return -log_likelihood(*self.tally(inside)) - log_likelihood(*self.tally(~inside))

    def favoured(self, inside: np.ndarray) -> np.ndarray:
        """The labels, turned so that true is the class that is commoner inside than outside."""
        positives, negatives = self.tally(inside)
        return self.labels if positives * self.total.negatives >= negatives * self.total.positives else ~self.labels

    def matched(self, slot: Slot, wanted: np.ndarray, chain: Path) -> np.ndarray:
        """The wanted graphs that a chain in the slot would take."""
        return np.flatnonzero(slot.undecided & wanted & self.answers(GraphQuestion.of_chain(chain)))

    def slot(self, before: Formula, partners: Alternative, after: Formula) -> Slot:
        taken = self.inside(before + after)
        return Slot(before, partners, after, taken, self.all_hold(partners) & ~taken)

    def slot_of(self, formula: Formula, alternative: int, place: int) -> Slot:
        """The one that a question of the formula fills."""
        own = formula[alternative]
        return self.slot(formula[:alternative], own[:place] + own[place + 1 :], formula[alternative + 1 :])

    def filled_slots(self, formula: Formula) -> Iterator[tuple[Slot, GraphQuestion]]:
        for index, alternative in enumerate(formula):
            for place, question in enumerate(alternative):
                yield self.slot_of(formula, index, place), question

    def revised(self, formula: Formula, revise: Callable[[Slot, GraphQuestion], GraphQuestion]) -> Formula:
        """Each question in turn, given the others as they then stand."""
        for index, alternative in enumerate(formula):
            for _ in alternative:  # a slot that is filled again moves to the end, so the order comes full circle
                slot = self.slot_of(formula, index, 0)
                formula = slot.filled(revise(slot, formula[index][0]))
        return formula

    def narrowing_slots(self, formula: Formula) -> list[Slot]:
        return [self.slot(formula[:index], each, formula[index + 1 :]) for index, each in enumerate(formula)]

    def widening_slot(self, formula: Formula) -> Slot:
        return self.slot(formula, (), ())


def _tally(members: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> Tally:
    return Tally(float(weights[members & labels].sum()), float(weights[members & ~labels].sum()))


def class_term(inside: np.ndarray | float, total: float) -> np.ndarray:
    """The factors of m(inside) m(outside) that depend on one class alone."""
    return gammaln(inside + JEFFREYS) + gammaln(np.maximum(total - inside, 0) + JEFFREYS)


def size_term(inside: np.ndarray | float, total: Tally) -> np.ndarray:
    """The other factors, given how many graphs are inside, and m(all)."""
    size = total.positives + total.negatives
    parts = gammaln(inside + 1) + gammaln(np.maximum(size - inside, 0) + 1)
    whole = math.lgamma(total.positives + JEFFREYS) + math.lgamma(total.negatives + JEFFREYS) - math.lgamma(size + 1)
    return -parts - whole - math.log(math.pi)


def log_bayes_factor(positives: np.ndarray | float, negatives: np.ndarray | float, total: Tally) -> np.ndarray:
    """Given the weights of the two classes inside."""
    classes = class_term(positives, total.positives) + class_term(negatives, total.negatives)
    return classes + size_term(positives + negatives, total)
