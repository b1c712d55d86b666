"""What it costs to name a question: minus the log of its prior probability, in nats.

Each choice costs the log of the number of options, and each fitted number half the log of the number of graphs, which
is as closely as they can fix it (Rissanen, 1978). Where options are not taken to be equally likely, a constant says so.
"""

import math
from collections import Counter
from functools import cached_property

import numpy as np

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.concepts.language import Formula, GraphQuestion, Neighbour, Pattern, complement, questions_of
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.mappings import FUNCTIONS, Mapping
from smrf_cli.engine.smrf.rings import RING_SIZES, ring_size
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.shapes import BIT, DENIAL, HALF_SPACE, Choices
from smrf_cli.engine.smrf.tree import Path, Question, Step, variable_count

PLAIN = math.log(4 / 3)  # to say that something is not denied; a denial costs `DENIAL` more
CONDITION = BIT + PLAIN  # the bit says that one more follows
FURTHER_OBJECT = BIT + PLAIN
SECOND_NEIGHBOUR = DENIAL
QUESTION = math.log(3) + PLAIN  # whether "and", "or" or nothing follows
COUNTING = DENIAL + math.log(3)  # in place of "some": "at least", "exactly" or "more than"
COLOUR_CHANNEL = math.log(4)  # the levels of a channel that tell named colours apart
SPREAD_QUANTILES = (0.05, 0.95)
# Of the stake, that a condition on tracks must explain, and one in world coordinates besides. Round figures.
TRACK_SHARE = 0.04
WORLD_SHARE = 0.05
USUAL_CONDITION = 6.0  # nats that it pays anyway
APART = {"mean_distance": -1, "greatest_distance": -1, "together": 1}  # the sign of a bound that sets tracks apart
MANY_OBJECTS = 20  # in the average graph; a round figure
LEAST_PRICE = 4.0  # about that of the cheapest question on a few attributes


class Prices:
    def __init__(self, scenes: Scenes, functions: tuple[str, ...], examples: float, stake: float = 0.0) -> None:
        """`stake` is the nats that it takes to name the labels without any question."""
        self._stake = stake
        self._scenes = scenes
        self._functions = functions
        self._precision = math.log(max(examples, 2)) / 2
        self._of_questions: dict[Question, float] = {}
        self._choices: dict[tuple[str, str], Choices] = {}

    def of_step(self, step: Step) -> float:
        return self._of_condition(step.question) + (0.0 if step.answer == YES else DENIAL)

    def _of_condition(self, question: Question) -> float:
        price = self._of_questions.get(question)
        if price is None:
            mapping = question.mapping
            region = question.shape.price(mapping, question.parameters, self._choices_for(mapping))
            price = CONDITION + self._of_mapping(mapping) + region + self._toll(question)
            self._of_questions[question] = price
        return price

    def _toll(self, question: Question) -> float:
        """What a condition costs more among tracks, and in world coordinates.

        Graphs that are cut from one recording share its walkers, paths and habits. Enough of them would prove any
        quirk of the site, so a condition must also explain a share of the labels, and a larger one if it names a place
        or a direction.
        """
        mapping = question.mapping
        toll = max(TRACK_SHARE * self._stake - USUAL_CONDITION, 0.0) if self._scenes.has_moving_objects else 0.0
        if question.shape == HALF_SPACE and question.parameters[0] * APART.get(mapping.function, 0) > 0:
            toll += DENIAL  # to be apart is to be not together
        if mapping.in_world_coordinates and self._scenes.doubts_world_coordinates:
            toll += DENIAL + WORLD_SHARE * self._stake
        return toll

    def of_path(self, path: Path) -> float:
        """Its conditions, and the objects after A."""
        if ring_size(path):
            return self.of_step(path[0]) + FURTHER_OBJECT + math.log(len(RING_SIZES))
        further = max(variable_count(path) - 1, 0)
        return sum(map(self.of_step, path)) + further * FURTHER_OBJECT

    def of_neighbour(self, neighbour: Neighbour) -> float:
        return self.of_path(neighbour.path) + (0.0 if neighbour.present else DENIAL)

    def of_pattern(self, pattern: Pattern) -> float:
        further = SECOND_NEIGHBOUR * max(len(pattern.neighbours) - 1, 0)
        return self.of_path(pattern.own) + sum(map(self.of_neighbour, pattern.neighbours)) + further

    def of_form(self, question: GraphQuestion) -> float:
        """All but its pattern."""
        if question.share:
            return self.of_level
        if question.rival is not None:
            return QUESTION + COUNTING + self.of_pattern(question.rival)
        if question.counts:
            # The r-th number, from exactly 0 or at least 2, has the prior 1 / (r (r + 1)), or else all are alike.
            rank = question.least + 1 if question.exact else question.least - 1
            price = QUESTION + COUNTING + math.log(min(rank * (rank + 1), 2 * self._scenes.largest))
            return min(price, self.of_level) if self.fits_levels and not question.exact else price
        return QUESTION

    @cached_property
    def fits_levels(self) -> bool:
        """Whether graphs have so many objects that a count or a share is a number to fit."""
        return bool(self._scenes.sizes.mean() >= MANY_OBJECTS)

    @property
    def of_level(self) -> float:
        """The form of a question with such a number. The bit says whether it is a count or a share."""
        return QUESTION + COUNTING + BIT + self._precision

    def of_question(self, question: GraphQuestion) -> float:
        return self.of_form(question) + self.of_pattern(question.pattern)

    def of_formula(self, formula: Formula) -> float:
        """Its questions, less what its other spellings add to its probability: other orders, and the complement."""
        questions = questions_of(formula)
        denials = sum(question.negated for question in questions)
        if complement(formula):
            denials = min(denials, len(questions) - denials)
        chains = [each.steps for each in questions if each.is_chain and not ring_size(each.steps)]
        interchangeable = [len(formula), *map(len, formula), *map(variable_count, chains)]
        for path in (path for question in questions for path in _parts(question.pattern) if not ring_size(path)):
            interchangeable += Counter(step.question.last_variable for step in path).values()
        orders = sum(math.lgamma(count + 1) for count in interchangeable)
        return sum(map(self.of_question, questions)) + denials * DENIAL - orders

    @cached_property
    def _attribute_counts(self) -> dict[str, int]:
        """On how many attributes each function is tried."""
        return {name: sum(map(FUNCTIONS[name].is_tried_on, self._scenes.attributes)) for name in self._functions}

    @cached_property
    def _function_counts(self) -> Counter[int]:
        """Of each arity. Those that come in a group of their own leave the others' prices alone."""
        tried = [FUNCTIONS[name] for name, count in self._attribute_counts.items() if count]
        return Counter(function.arity for function in tried if not (function.counting or function.lasting))

    def _of_mapping(self, mapping: Mapping) -> float:
        if mapping.descriptor.counting:  # like a neighbour: another object, a condition on it, and their distance
            return FURTHER_OBJECT + CONDITION + math.log(max(self._attribute_counts.get(mapping.function, 1), 1))
        arity = len(mapping.variables)
        partners = math.comb(max(mapping.variables), arity - 1)
        options = max(self._function_counts[arity], 1) * self._attribute_counts[mapping.function] * partners
        if mapping.descriptor.lasting:
            options *= sum(FUNCTIONS[name].lasting for name in self._functions)
        return math.log(max(options, 1))

    def _choices_for(self, mapping: Mapping) -> Choices:
        key = mapping.function, mapping.attribute.name
        if key not in self._choices:
            points = self._points(mapping)
            precision = self._precision
            distinct = len(np.unique(points[~np.isnan(points)]))
            if mapping.descriptor.verbatim:
                precision = min(precision, math.log(max(distinct - 1, 1)))  # a bound lies between two of them
            spreads = [_spread(values) for values in points]
            # Colours come in a few names, so a centre need not be given as closely as the graphs could fix it.
            centring = COLOUR_CHANNEL if mapping.attribute.is_colour and mapping.descriptor.verbatim else precision
            self._choices[key] = Choices(precision, centring, distinct, spreads)
        return self._choices[key]

    def _points(self, mapping: Mapping) -> np.ndarray:
        """(width, points): the attribute's values, or a relation's among objects thrown together at random."""
        scenes = self._scenes
        if mapping.descriptor.verbatim:
            array = scenes.links if mapping.function == "link" else scenes.values
            return array[:, mapping.attribute.columns].T
        arity = len(mapping.variables)
        rows = scenes.shuffled.starts[:-1, None] + np.arange(arity)
        on_first = mapping._replace(variables=tuple(range(arity)))
        return bindings.images_of(scenes.shuffled, on_first, rows.astype(np.int32))


def _parts(pattern: Pattern) -> list[Path]:
    return [pattern.own, *(neighbour.path for neighbour in pattern.neighbours)]


def _spread(values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    return float(np.ptp(np.quantile(known, SPREAD_QUANTILES))) if len(known) else 0.0
