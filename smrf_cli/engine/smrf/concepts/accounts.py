"""Why a graph fits a concept or misses it: the objects that show it, and the condition that fails."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.concepts import answers
from smrf_cli.engine.smrf.concepts.language import Concept, GraphQuestion, Neighbour, Pattern
from smrf_cli.engine.smrf.effort import refuse_long_walks
from smrf_cli.engine.smrf.kernels.walking import NO_OBJECT
from smrf_cli.engine.smrf.matching import Match
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Path, Step, variable_count


class Account(NamedTuple):
    """Of one graph's answer to one question."""

    question: GraphQuestion
    holds: bool
    match: Match | None = None  # an object that fits with its neighbours, or else the nearest miss
    failed: Step | Neighbour | None = None  # all that the miss lacks: a step, or being without that neighbour
    counted: tuple[int, ...] = ()  # the objects that fit, where the question counts
    rivals: tuple[int, ...] = ()


def witness_count(concept: Concept) -> int:
    return max((sum(question.witnesses for question in each) for each in concept.formula), default=0)


def witnesses(scenes: Scenes, concept: Concept) -> np.ndarray:
    """(graphs, `witness_count`): the objects that show each question of the first branch that takes a graph."""
    refuse_long_walks(scenes, list(answers.walks(concept.formula, nearest=True)))
    found = np.full((len(scenes), witness_count(concept)), NO_OBJECT)
    unclaimed = np.arange(len(scenes))
    for alternative in concept.formula:
        taken = answers.all_hold(scenes, alternative, unclaimed)
        graphs = unclaimed[taken]
        unclaimed = unclaimed[~taken]
        first = 0
        for question in alternative:
            if question.witnesses:
                found[graphs, first : first + question.witnesses] = _best_fit(scenes, question.pattern, graphs)
                first += question.witnesses
    return found


def _best_fit(scenes: Scenes, pattern: Pattern, graphs: np.ndarray) -> np.ndarray:
    """For graphs, in ascending order, that have an object that fits: the best binding of `pattern.witness`."""
    if pattern.is_chain:
        return bindings.best(scenes, pattern.steps, graphs).objects
    objects = answers.fitting_objects(scenes, pattern, graphs)
    objects = objects[np.lexsort((answers.object_ratios(scenes, pattern, objects), scenes.owners[objects]))]
    roots = objects[np.searchsorted(scenes.owners[objects], graphs)]
    return bindings.best_from(scenes, pattern.witness, roots).objects


def accounts(scenes: Scenes, concept: Concept, graph: int) -> list[Account]:
    """Of the first alternative that holds, or else of the one that comes nearest."""
    refuse_long_walks(scenes, list(answers.walks(concept.formula, nearest=True)), np.array([graph]))
    by_alternative = [[_account(scenes, question, graph) for question in each] for each in concept.formula]

    def distance(told: list[Account]) -> tuple[int, int, float]:
        failing = [each for each in told if not each.holds]
        ratios = [each.match.ratio if each.match else np.inf for each in failing]
        return len(failing), sum(each.match is None for each in failing), max(ratios, default=0.0)

    return min(by_alternative, key=distance, default=[])


def _account(scenes: Scenes, question: GraphQuestion, graph: int) -> Account:
    graphs = np.array([graph])
    pattern = question.pattern
    holds = bool(answers.holds(scenes, question, graphs)[0])
    if question.counts:
        counted = tuple(answers.fitting_objects(scenes, pattern, graphs).tolist())
        rivals = (
            ()
            if question.rival is None or question.share
            else tuple(answers.fitting_objects(scenes, question.rival, graphs))
        )
        return Account(question, holds, counted=counted, rivals=rivals)
    if holds != question.negated:  # some object fits
        (objects,) = _best_fit(scenes, pattern, graphs)
        if len(objects) == 1 and pattern.neighbours:  # so it has none, and the place where one would be is of interest
            path = pattern.own + pattern.neighbours[0].path
            return Account(question, holds, Match(path, _padded(objects, path), 0.0))
        return Account(question, holds, Match(pattern.witness, objects, 0.0))
    if question.negated:
        return Account(question, holds)
    # Of equals the last, since the later conditions are the more particular.
    misses = list(_misses(scenes, pattern, graphs))[::-1]
    match, failed = min(misses, key=lambda miss: miss[0].ratio, default=(None, None))
    return Account(question, holds, match, failed)


def _misses(scenes: Scenes, pattern: Pattern, graphs: np.ndarray) -> Iterator[tuple[Match, Step | Neighbour]]:
    """For each condition that alone keeps some object out, the binding that comes nearest."""
    path = pattern.witness
    for step, loosened in zip(pattern.steps, pattern.loosened(), strict=True):
        roots = answers.fitting_objects(scenes, loosened, graphs)
        if step not in path or not len(roots):
            continue
        place = path.index(step)
        found, ratios = bindings.best_from(scenes, path, roots, only_step=place)
        if np.isinf(ratios).all():  # a category is no nearer for one object than for another
            found = bindings.best_from(scenes, path[:place] + path[place + 1 :], roots).objects
        yield Match(path, _padded(found[ratios.argmin()], path), float(ratios.min())), step
    for index, neighbour in enumerate(pattern.neighbours):
        roots = answers.fitting_objects(scenes, pattern.but_for_neighbour(index), graphs)
        if not neighbour.present and len(roots):
            found, ratios = bindings.best_from(scenes, neighbour.path, roots)
            ratio = 1 / ratios.max() if ratios.max() else np.inf
            yield Match(pattern.own + neighbour.path, found[ratios.argmax()], float(ratio)), neighbour


def _padded(objects: np.ndarray, path: Path) -> np.ndarray:
    return np.append(objects, np.full(max(variable_count(path) - len(objects), 0), NO_OBJECT)).astype(np.int32)
