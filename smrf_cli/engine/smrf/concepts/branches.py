"""From a formula to a concept: which side to state, and each branch's probability."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import regions
from smrf_cli.engine.smrf.concepts.judge import JEFFREYS, Judge
from smrf_cli.engine.smrf.concepts.language import (
    Alternative,
    Branch,
    Concept,
    Formula,
    GraphQuestion,
    complement,
    questions_of,
)
from smrf_cli.engine.smrf.kernels.walking import NO, YES
from smrf_cli.engine.smrf.tree import Leaf, Step


class _Level(NamedTuple):
    """Alternatives that share a probability, each with the graphs that it is the first to take."""

    claims: list[tuple[Alternative, np.ndarray]]
    members: np.ndarray


def concept_of(judge: Judge, formula: Formula, labels: np.ndarray, weights: np.ndarray) -> Concept:
    """Of `labels`, which may be the judge's or their opposite. The purest alternative takes its graphs first."""

    def rate(members: np.ndarray, of: np.ndarray) -> float:
        return float((weights[members & of].sum() + JEFFREYS) / (weights[members].sum() + 2 * JEFFREYS))

    def leaf(members: np.ndarray, sharing: np.ndarray) -> Leaf:
        return Leaf(rate(sharing, labels), int((members & labels).sum()), int((members & ~labels).sum()))

    stated = judge.revised(_plainer_side(judge, formula, labels), lambda _, question: _affirmed(judge, question))
    favoured = judge.favoured(judge.inside(stated))
    remaining = list(stated)
    unclaimed = np.ones(len(labels), bool)
    levels: list[_Level] = []
    while remaining:
        purest = max(remaining, key=lambda each: rate(judge.all_hold(each) & unclaimed, favoured))
        remaining.remove(purest)
        members = judge.all_hold(purest) & unclaimed
        unclaimed &= ~members
        levels.append(_Level([(purest, members)], members))
        while len(levels) > 1 and rate(levels[-1].members, favoured) > rate(levels[-2].members, favoured):
            later = levels.pop()  # pool adjacent violators
            earlier = levels.pop()
            levels.append(_Level(earlier.claims + later.claims, earlier.members | later.members))
    while levels and rate(levels[-1].members, favoured) <= rate(unclaimed, favoured):  # it says nothing
        unclaimed |= levels.pop().members
    branches = [Branch(each, leaf(members, level.members)) for level in levels for each, members in level.claims]
    evidence = judge.judged(formula).evidence if formula else None
    return Concept(tuple(branches), leaf(unclaimed, unclaimed), evidence)


def _affirmed(judge: Judge, question: GraphQuestion) -> GraphQuestion:
    """A denial about the scene as the opposite statement, which a missing value does not meet, if training allows."""
    if not question.is_of_scene or not question.negated:
        return question
    (step,) = question.steps
    mapping = step.question.mapping
    opposite = step.opposite()
    if mapping.categorical and opposite.answer == NO:
        codes = judge.scenes.values[:, mapping.attribute.column]
        others = np.setdiff1d(codes[~np.isnan(codes)], step.question.parameters[1:])
        if len(others) == 1:
            opposite = Step(regions.categories(mapping, others), YES)
    affirmed = GraphQuestion.of_chain((opposite,))
    return affirmed if np.array_equal(judge.answers(affirmed), judge.answers(question)) else question


def _plainer_side(judge: Judge, formula: Formula, labels: np.ndarray) -> Formula:
    """The formula or its complement. The choice changes no probability if the labels are swapped.

    A lone question is stated for the graphs that have the label. Otherwise fewer denials win, and then "and" over "or".
    """
    other = complement(formula)
    if other is None:
        return formula
    if len(questions_of(formula)) == 1:
        return formula if np.array_equal(judge.favoured(judge.inside(formula)), labels) else other
    return min(formula, other, key=lambda each: (sum(question.negated for question in questions_of(each)), len(each)))


def of_other_class(concept: Concept) -> Concept:
    """What `concept_of` gives for the opposite labels."""

    def swapped(leaf: Leaf) -> Leaf:
        return Leaf(1 - leaf.probability, leaf.negatives, leaf.positives)

    branches = tuple(branch._replace(leaf=swapped(branch.leaf)) for branch in concept.branches)
    otherwise = swapped(concept.otherwise)
    questions = questions_of(concept.formula)
    if len(questions) == 1:
        taken = branches[0].leaf
        branches = (Branch((questions[0].opposite(),), otherwise),)
        otherwise = taken
    unproven = concept.unproven and of_other_class(concept.unproven)
    return replace(concept, branches=branches, otherwise=otherwise, unproven=unproven)
