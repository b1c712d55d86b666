"""What it costs to name a question: minus the log of its prior probability, in nats.

Each choice costs the log of the number of options, and each fitted number half the log of the number of graphs, which
is as closely as they can fix it (Rissanen, 1978). No price is fitted to data.
"""

import math
from collections import Counter
from functools import cached_property

import numpy as np

from smrf_cli.engine.smrf.concepts.language import Formula, GraphQuestion, Neighbour, Pattern
from smrf_cli.engine.smrf.mappings import FUNCTIONS, Mapping
from smrf_cli.engine.smrf.rings import RING_SIZES, ring_size
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.shapes import BIT, Choices
from smrf_cli.engine.smrf.tree import Path, Question, variable_count

CONDITION = BIT  # to say that one more follows
FURTHER_OBJECT = BIT  # likewise
ABSENCE = BIT  # of a neighbour
QUESTION = BIT + math.log(3)  # whether it is negated, and whether "and", "or" or nothing follows
COUNTING = math.log(2 * 3)  # half of the prior is for "some"; "at least", "exactly" and "more than" share the rest
LEAST_PRICE = 4.0  # about that of the cheapest question on a few attributes


class Prices:
    def __init__(self, scenes: Scenes, functions: tuple[str, ...], examples: float) -> None:
        self._scenes = scenes
        self._functions = functions
        self._precision = math.log(max(examples, 2)) / 2
        self._of_questions: dict[Question, float] = {}
        self._choices: dict[tuple[str, str], Choices] = {}

    def of_condition(self, question: Question) -> float:
        price = self._of_questions.get(question)
        if price is None:
            mapping = question.mapping
            region = question.shape.price(mapping, question.parameters, self._choices_for(mapping))
            price = CONDITION + self._of_mapping(mapping) + region
            self._of_questions[question] = price
        return price

    def of_path(self, path: Path) -> float:
        """Its conditions, and the objects after A."""
        if ring_size(path):
            return self.of_condition(path[0].question) + FURTHER_OBJECT + math.log(len(RING_SIZES))
        further = max(variable_count(path) - 1, 0)
        return sum(self.of_condition(step.question) for step in path) + further * FURTHER_OBJECT

    def of_neighbour(self, neighbour: Neighbour) -> float:
        return self.of_path(neighbour.path) + (0.0 if neighbour.present else ABSENCE)

    def of_pattern(self, pattern: Pattern) -> float:
        return self.of_path(pattern.own) + sum(map(self.of_neighbour, pattern.neighbours))

    def of_form(self, question: GraphQuestion) -> float:
        """All but its pattern."""
        if question.rival is not None:
            return QUESTION + COUNTING + self.of_pattern(question.rival)
        if question.counts:
            return QUESTION + COUNTING + math.log(self._scenes.largest)
        return QUESTION

    def of_question(self, question: GraphQuestion) -> float:
        return self.of_form(question) + self.of_pattern(question.pattern)

    def of_formula(self, formula: Formula) -> float:
        """Its questions, less what its other spellings add to its probability: any order, and the complement."""
        if not formula:
            return 0.0
        orders = math.lgamma(len(formula) + 1) + sum(math.lgamma(len(each) + 1) for each in formula)
        return sum(self.of_question(question) for each in formula for question in each) - orders - BIT

    @cached_property
    def _attribute_counts(self) -> dict[str, int]:
        """On how many attributes each function is tried."""
        return {name: sum(map(FUNCTIONS[name].is_tried_on, self._scenes.attributes)) for name in self._functions}

    @cached_property
    def _function_counts(self) -> Counter[int]:
        """Of each arity."""
        return Counter(FUNCTIONS[name].arity for name, count in self._attribute_counts.items() if count)

    def _of_mapping(self, mapping: Mapping) -> float:
        arity = len(mapping.variables)
        partners = math.comb(max(mapping.variables), arity - 1)
        options = self._function_counts[arity] * self._attribute_counts[mapping.function] * partners
        return math.log(max(options, 1))

    def _choices_for(self, mapping: Mapping) -> Choices:
        key = mapping.function, mapping.attribute.name
        if key not in self._choices:
            precision = self._precision
            distinct = 0
            if mapping.descriptor.verbatim:
                array = self._scenes.links if mapping.function == "link" else self._scenes.values
                cells = array[:, mapping.attribute.columns]
                distinct = len(np.unique(cells[~np.isnan(cells)]))
                precision = min(precision, math.log(max(distinct - 1, 1)))  # a bound lies between two of them
            self._choices[key] = Choices(precision, distinct)
        return self._choices[key]
