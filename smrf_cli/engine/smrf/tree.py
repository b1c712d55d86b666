"""The SMRF tree (Section III)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf.kernels.walking import ANSWERS, NO, YES
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.shapes import Shape

# The answers that lead from the root to a node.
Address = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Question:
    """Does a binding's image lie in a region? The shape says what the parameters mean."""

    mapping: Mapping
    shape: Shape
    parameters: np.ndarray

    @property
    def last_variable(self) -> int:
        return max(self.mapping.variables)

    @cached_property
    def _identity(self) -> tuple[Mapping, str, bytes]:
        return self.mapping, self.shape.name, self.parameters.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Question) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)


class Step(NamedTuple):
    question: Question
    answer: int

    @property
    def open_ended(self) -> bool:
        """Whether it passes what lies to one side of some bounds, rather than around a centre."""
        return self.question.shape.open_ended or self.answer == NO

    def opposite(self) -> "Step":
        """No for Yes, and Yes for the other answers."""
        return self._replace(answer=NO if self.answer == YES else YES)


Path = tuple[Step, ...]


def variable_count(path: Path) -> int:
    """How many objects are bound at the end of a path."""
    return max((step.question.last_variable + 1 for step in path), default=0)


def used_variables(path: Path) -> set[int]:
    return {variable for step in path for variable in step.question.mapping.variables}


def renamed(path: Path, order: Iterable[int], first: int = 0) -> Path:
    """The path with the variables in `order` numbered from `first`. The others keep their numbers."""
    names = {old: new for new, old in enumerate(order, first)}

    def rename(mapping: Mapping) -> Mapping:
        return mapping._replace(variables=tuple(names.get(variable, variable) for variable in mapping.variables))

    return tuple(Step(replace(question, mapping=rename(question.mapping)), answer) for question, answer in path)


class Leaf(NamedTuple):
    probability: float
    positives: int  # training graphs that reach the leaf
    negatives: int


@dataclass(frozen=True)
class Tree:
    """Questions and leaves by address.

    Instantiation nodes are implied: one stands above a question for each variable that it is the first
    on its path to need.
    """

    questions: dict[Address, Question] = field(default_factory=dict)
    leaves: dict[Address, Leaf] = field(default_factory=dict)  # empty until the shape is settled

    def leaf_addresses(self, below: Address = ()) -> Iterator[Address]:
        if below not in self.questions:
            yield below
            return
        for answer in ANSWERS:
            yield from self.leaf_addresses((*below, answer))

    def leaf_paths(self) -> list[Path]:
        return [self.path(leaf) for leaf in self.leaf_addresses()]

    @property
    def floor(self) -> float:
        return min(leaf.probability for leaf in self.leaves.values())

    def raised_leaves(self) -> list[Address]:
        """Those above the lowest probability, best first."""
        floor = self.floor
        raised = [address for address, leaf in self.leaves.items() if leaf.probability > floor]
        return sorted(raised, key=lambda address: (-self.leaves[address].probability, address))

    def path(self, address: Address) -> Path:
        return tuple(Step(self.questions[address[:depth]], answer) for depth, answer in enumerate(address))

    def grafted(self, leaf: Address, chain: Path) -> "Tree":
        """The tree with a leaf expanded by a chain of questions, each under the last one's answer."""
        questions = dict(self.questions)
        for step in chain:
            questions[leaf] = step.question
            leaf = (*leaf, step.answer)
        return Tree(questions)

    @property
    def node_count(self) -> int:
        """Root, instantiation, question and leaf nodes."""
        instantiations = sum(
            max(0, question.last_variable + 1 - variable_count(self.path(address)))
            for address, question in self.questions.items()
        )
        leaves = 1 + (len(ANSWERS) - 1) * len(self.questions)
        return 1 + instantiations + len(self.questions) + leaves
