"""The questions that differ from a given one in one condition, one neighbour or the count."""

from collections.abc import Iterator

import numpy as np

from smrf_cli.engine.smrf.concepts.language import MOST_NEIGHBOURS, GraphQuestion, Neighbour, Pattern
from smrf_cli.engine.smrf.concepts.library import (
    MOST_LEVELS,
    SOME,
    Joins,
    Library,
    alone,
    asked,
    counting_forms,
    levelled,
    merged,
    single,
)
from smrf_cli.engine.smrf.concepts.vocabulary import Patterns, Vocabulary
from smrf_cli.engine.smrf.prices import SECOND_NEIGHBOUR
from smrf_cli.engine.smrf.tree import variable_count

MOST_ADDED_NEIGHBOURS = 600  # the cheapest; a bound on time


def is_refinable(question: GraphQuestion, vocabulary: Vocabulary) -> bool:
    """Planes hold objects and pairs, and no more."""
    return variable_count(question.steps) <= (2 if vocabulary.has_neighbours else 1)


def refinements(question: GraphQuestion, vocabulary: Vocabulary) -> Library:
    pattern = question.pattern
    form = question._replace(negated=False)
    itself = alone(pattern, vocabulary)
    levels = np.unique(np.quantile(itself.counts(vocabulary.planes), np.linspace(0, 1, MOST_LEVELS), method="lower"))
    parts = list(asked(itself, [SOME, *counting_forms(levels.tolist())], vocabulary))
    parts += levelled(itself, vocabulary)
    if any(step.question.mapping.attribute.of_scene for step in pattern.own):  # it stands best by itself
        return merged(parts)
    for base in (pattern, *pattern.loosened()):
        for joins in _extensions(base, vocabulary):
            parts += asked(joins, [form], vocabulary)
            if question.counts:  # another condition needs another level
                parts += levelled(joins, vocabulary)
    if vocabulary.has_neighbours and len(pattern.neighbours) < MOST_NEIGHBOURS:
        joins = Joins.of_all(_awaiting_neighbour(pattern, vocabulary), vocabulary.neighbours)
        parts += asked(joins.head(MOST_ADDED_NEIGHBOURS), [form], vocabulary)
    return merged(parts)


def _awaiting_neighbour(pattern: Pattern, vocabulary: Vocabulary) -> Patterns:
    """With the charge for a second neighbour, if it has one already."""
    found = single(pattern, vocabulary)
    return found._replace(prices=found.prices + SECOND_NEIGHBOUR * len(pattern.neighbours))


def _extensions(pattern: Pattern, vocabulary: Vocabulary) -> Iterator[Joins]:
    """The pattern as it is, and with one more condition on the object or on a neighbour."""
    yield Joins.of_all(single(pattern, vocabulary), vocabulary.of_objects)
    for index, neighbour in enumerate(pattern.neighbours):
        rest = _awaiting_neighbour(pattern.with_neighbour(index, ()), vocabulary)
        yield Joins.of_all(rest, _narrowed(neighbour, vocabulary))


def _narrowed(neighbour: Neighbour, vocabulary: Vocabulary) -> Patterns:
    """The neighbour with each further kind, and then with each further relation."""
    planes = vocabulary.planes
    kinds = vocabulary.kinds
    relations = vocabulary.relations
    relation, kind = planes.relation_and_kind(neighbour.path)
    by_kind = np.outer(np.arange(len(kinds.paths)), [0, 0, 1])
    by_relation = np.outer(np.arange(len(relations.paths)), [1, 1, 0])
    found = np.concatenate(
        [
            planes.neighboured(relation[None], kinds.planes & kind, by_kind),
            planes.neighboured(relations.planes & relation, kind[None], by_relation),
        ]
    )
    additions = kinds.paths + relations.paths

    def pattern(index: int) -> Pattern:
        return Pattern((), (neighbour._replace(path=neighbour.path + additions[index]),))

    prices = vocabulary.prices.of_neighbour(neighbour) + np.concatenate([kinds.prices, relations.prices])
    if neighbour.present:
        return Patterns(pattern, found, prices)
    lacking = planes.of_objects(neighbour.known) & ~found
    lacking[len(kinds.paths) :] &= vocabulary.relatable
    return Patterns(pattern, lacking, prices)
