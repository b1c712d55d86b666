"""The SMRF tree (Section III)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf.kernels.walking import BOX, ERROR, HALF_SPACE, NO, YES
from smrf_cli.engine.smrf.mappings import Mapping

# The answers that lead from the root to a node.
Address = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Question:
    """Does a binding's image lie in a region? Parameters are in the data's units, and by shape:

    ELLIPSOID   the centre c, then a lower-triangular W row by row: |W (x - c)| <= 1
    ALIGNED     the centre, then the diagonal of W alone; 0 leaves a dimension out
    HALF_SPACE  the normal w, then b: w . x <= b
    BOX         for each dimension, w and b of an upper and then a lower bound, w x <= b; w = 0 is open
    CATEGORIES  how many codes there are, then the codes
    ANYWHERE    none; the question only sorts Yes from Error
    """

    mapping: Mapping
    shape: int
    parameters: np.ndarray

    @property
    def last_variable(self) -> int:
        return max(self.mapping.variables)


class Step(NamedTuple):
    question: Question
    answer: int

    @property
    def open_ended(self) -> bool:
        """Whether it passes what lies to one side of some bounds, rather than around a centre."""
        return self.question.shape in (HALF_SPACE, BOX) or self.answer == NO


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
        for answer in (YES, NO, ERROR):
            yield from self.leaf_addresses((*below, answer))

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

    def with_question(self, address: Address, question: Question) -> "Tree":
        return Tree({**self.questions, address: question})

    def grafted(self, leaf: Address, chain: Path) -> "Tree":
        """The tree with a leaf expanded by a chain of questions, each under the last one's answer."""
        questions = dict(self.questions)
        for step in chain:
            questions[leaf] = step.question
            leaf = (*leaf, step.answer)
        return Tree(questions)

    def bypassed(self, address: Address, answer: int) -> "Tree":
        """The tree with one question replaced by one of its branches."""
        depth = len(address)
        questions = {at: question for at, question in self.questions.items() if at[:depth] != address}
        for at, question in self.questions.items():
            if at[: depth + 1] == (*address, answer):
                questions[address + at[depth + 1 :]] = question
        return Tree(questions)

    @property
    def node_count(self) -> int:
        """Root, instantiation, question and leaf nodes."""
        instantiations = sum(
            max(0, question.last_variable + 1 - variable_count(self.path(address)))
            for address, question in self.questions.items()
        )
        return 2 + instantiations + 3 * len(self.questions)
