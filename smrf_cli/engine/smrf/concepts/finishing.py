"""The last touches to a formula, on all graphs."""

from collections.abc import Iterator

import numpy as np
from scipy.special import rel_entr

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.chains import cheap_first
from smrf_cli.engine.smrf.concepts import conditions, lower_bounds
from smrf_cli.engine.smrf.concepts.answers import is_affordable
from smrf_cli.engine.smrf.concepts.judge import Judge, Judged, Slot
from smrf_cli.engine.smrf.concepts.language import Formula, GraphQuestion, condition_count
from smrf_cli.engine.smrf.concepts.proposals import Proposer
from smrf_cli.engine.smrf.concepts.thresholds import TIE, sharpened
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.mappings import FUNCTIONS
from smrf_cli.engine.smrf.tree import Path, Step, renamed, variable_count

COINCIDENCE_FACTOR = 3  # times a condition's price; a round figure that leaves luck no chance
LEAST_AGREEMENT = 0.8  # of the matches, before its region is fitted to them
MOST_MATCHES = 1000  # of a graph; among more, some match meets nearly any condition by chance


def finished(proposer: Proposer, formula: Formula) -> Judged:
    """With round bounds, and its chains completed, settled and ordered for few bindings."""
    judge = proposer.judge
    favoured = judge.favoured(judge.inside(formula))

    def finish(slot: Slot, question: GraphQuestion) -> GraphQuestion:
        question = sharpened(judge, slot, lower_bounds.opened(judge, slot, question))
        question = _pruned(judge, slot, question)
        if not question.has_regions:
            return question
        wanted = favoured != question.negated
        if condition_count(slot.filled(question)) < proposer.max_questions:
            question = _completed(proposer, slot, wanted, question)
        if not question.is_chain:
            return question
        chain = lower_bounds.closed(judge, slot, wanted, question.steps)
        chain = cheap_first(judge.scenes, proposer.settled(slot, wanted, chain), judge.graphs)
        return GraphQuestion.of_chain(chain)._replace(negated=question.negated)

    return judge.judged(judge.revised(formula, finish))


def _pruned(judge: Judge, slot: Slot, question: GraphQuestion) -> GraphQuestion:
    """Without a bound that decides one graph alone. The first error costs about as much as the cheapest bound."""
    answers = judge.answers(question)
    for step, pattern in zip(question.pattern.steps, question.pattern.loosened(), strict=True):
        shorter = question._replace(pattern=pattern)
        is_own_bound = step.question.shape.open_ended and len(step.question.mapping.variables) == 1
        if is_own_bound and pattern.steps and not pattern.is_roundabout and is_affordable(judge.scenes, pattern):
            decided = slot.undecided & (judge.answers(shorter) != answers)
            if np.count_nonzero(decided) <= 1:
                return shorter
    return question


def _completed(proposer: Proposer, slot: Slot, wanted: np.ndarray, question: GraphQuestion) -> GraphQuestion:
    """With a condition on an object that has none, if the matches meet it by more than coincidence.

    Where every match's B is green, "B is green" may put right too few labels to pay for itself. That all matches agree
    is evidence too, though not of a kind that the labels alone can show. It must get no label wrong.
    """
    if not question.pattern.is_chain or question.least > 1 or question.rival is not None:
        return question
    judge = proposer.judge
    chain = question.steps  # "exactly one" may be standing in for the condition
    least_gain = judge.judged(slot.filled(question)).gain - TIE
    for step in _coincidences(proposer, chain, judge.matched(slot, wanted, chain)):
        longer = GraphQuestion.of_chain(proposer.refitted_step(slot, wanted, chain, step))
        longer = longer._replace(negated=question.negated)
        if judge.judged(slot.filled(longer)).gain > least_gain:
            return longer
    return question


def _coincidences(proposer: Proposer, chain: Path, matched: np.ndarray) -> Iterator[Step]:
    """The conditions that far more of the graphs pass than would if its object were any at all."""
    judge = proposer.judge
    scenes = judge.scenes
    described = {step.question.mapping.variables for step in chain}
    bare = [variable for variable in range(variable_count(chain)) if (variable,) not in described]
    # A linked object is not any at all: for one thing, it has links.
    is_linked = any(step.question.mapping.function in ("linked", "link") for step in chain)
    if not bare or not len(matched) or is_linked:
        return
    asked = {step.question.mapping.attribute for step in chain if len(step.question.mapping.variables) > 1}
    matches = bindings.count(scenes, chain, matched)
    # Walked once, since a walk for each condition would try every pair again.
    found, _ = bindings.collect(scenes, chain, matched, variable_count(chain), min(matches.max(), MOST_MATCHES))
    bound = {variable: np.unique(found[:, variable]) for variable in bare}
    functions = tuple(name for name in proposer.functions if not FUNCTIONS[name].counting)
    for step in conditions.on_objects(scenes, functions):
        if step.answer != YES or step.question.mapping.attribute in asked or step.question.mapping.attribute.of_scene:
            continue
        share = bindings.count(scenes, (step,), matched).sum() / scenes.sizes[matched].sum()
        chances = 1 - (1 - share) ** matches
        for variable in bare:
            passing = bound[variable][bindings.reaches_from(scenes, (step,), bound[variable])]
            passed = np.isin(matched, scenes.owners[passing])
            surprise = len(matched) * _surprise(passed.mean(), chances.mean())
            if passed.mean() >= LEAST_AGREEMENT and surprise > COINCIDENCE_FACTOR * judge.prices.of_step(step):
                yield from renamed((step,), [0], first=variable)


def _surprise(observed: float, expected: float) -> float:
    """The Kullback-Leibler divergence of two shares, where the first is the greater."""
    if observed <= expected:
        return 0.0
    return float(rel_entr(observed, expected) + rel_entr(1 - observed, 1 - expected))
