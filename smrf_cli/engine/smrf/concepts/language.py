"""What a concept can say."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.shapes import ANYWHERE
from smrf_cli.engine.smrf.tree import Leaf, Path, Question, Step, Tree, used_variables, variable_count

MOST_NEIGHBOURS = 2  # in a pattern


class Neighbour(NamedTuple):
    """Other objects B, C... that pass a path together with A."""

    path: Path
    present: bool = True  # otherwise there must be none

    @property
    def known(self) -> Path:
        """That A has the values which it is related by. An object of unknown size does not have the greatest."""
        mappings = [step.question.mapping for step in self.path]
        related = [Mapping("value", each.attribute, (0,)) for each in mappings if 0 in each.variables]
        own = dict.fromkeys(each for each in related if each.descriptor.suits(each.attribute))
        return tuple(Step(Question(mapping, ANYWHERE, np.zeros(0)), YES) for mapping in own)


class Pattern(NamedTuple):
    own: Path = ()  # on A alone
    neighbours: tuple[Neighbour, ...] = ()

    @classmethod
    def of_chain(cls, chain: Path) -> "Pattern":
        own = tuple(step for step in chain if step.question.last_variable == 0)
        rest = tuple(step for step in chain if step.question.last_variable > 0)
        return cls(own, (Neighbour(rest),) if rest else ())

    @property
    def steps(self) -> Path:
        return self.own + tuple(step for neighbour in self.neighbours for step in neighbour.path)

    @property
    def required(self) -> Path:
        """All that is asked of A alone. A neighbour that is present needs A's values anyway."""
        return self.own + tuple(step for each in self.neighbours if not each.present for step in each.known)

    @property
    def is_chain(self) -> bool:
        return len(self.neighbours) <= 1 and all(neighbour.present for neighbour in self.neighbours)

    @property
    def is_roundabout(self) -> bool:
        """Whether A takes no part, as in "every object has another red one" for "at least two are red"."""
        return (
            bool(self.neighbours) and not self.own and any(0 not in used_variables(path) for path, _ in self.neighbours)
        )

    @property
    def witness(self) -> Path:
        """The path whose binding shows an object that fits."""
        return self.own + next((neighbour.path for neighbour in self.neighbours if neighbour.present), ())

    def joined(self, other: "Pattern") -> "Pattern":
        return Pattern(self.own + other.own, self.neighbours + other.neighbours)

    def with_own(self, index: int, *steps: Step) -> "Pattern":
        """With `steps`, which may be none, in place of one."""
        return self._replace(own=self.own[:index] + steps + self.own[index + 1 :])

    def with_neighbour(self, index: int, path: Path) -> "Pattern":
        """With another path for one neighbour. An empty path removes it."""
        changed = (self.neighbours[index]._replace(path=path),) if path else ()
        return self._replace(neighbours=self.neighbours[:index] + changed + self.neighbours[index + 1 :])

    def but_for_neighbour(self, index: int) -> "Pattern":
        """The objects that fit or not by that neighbour alone."""
        return self.with_neighbour(index, ()).joined(Pattern(self.neighbours[index].known))

    def loosened(self) -> Iterator["Pattern"]:
        """Without each of `steps` in turn."""
        for index in range(len(self.own)):
            yield self.with_own(index)
        for index, (path, _) in enumerate(self.neighbours):
            for place in range(len(path)):
                yield self.with_neighbour(index, path[:place] + path[place + 1 :])


class GraphQuestion(NamedTuple):
    """Do at least `least` objects fit the pattern? Or exactly so many, a share of all, or more than fit a rival?"""

    pattern: Pattern
    least: int = 1
    exact: bool = False
    rival: Pattern | None = None
    negated: bool = False
    share: float = 0.0  # if above 0: at least this share of the rival, which every object fits

    @classmethod
    def of_share(cls, pattern: Pattern, share: float) -> "GraphQuestion":
        return cls(pattern, rival=Pattern(), share=share)

    @classmethod
    def of_chain(cls, chain: Path) -> "GraphQuestion":
        return cls(Pattern.of_chain(chain))

    @property
    def counts(self) -> bool:
        """Whether it asks for more than that some object fits."""
        return self.least != 1 or self.exact or self.rival is not None

    @property
    def is_chain(self) -> bool:
        """Whether it, or its negation, only asks for a binding that follows `steps`."""
        return self.pattern.is_chain and not self.counts

    @property
    def steps(self) -> Path:
        return self.pattern.steps + (self.rival.steps if self.rival else ())

    @property
    def has_regions(self) -> bool:
        return any(step.question.shape.numeric for step in self.steps)

    @property
    def is_of_scene(self) -> bool:
        """Whether it asks one thing of the scene, and nothing of any object."""
        return not self.counts and [step.question.mapping.attribute.of_scene for step in self.steps] == [True]

    @property
    def witnesses(self) -> int:
        """How many objects are named to show that it holds."""
        return 0 if self.negated or self.is_of_scene else max(variable_count(self.pattern.witness), 1)

    def opposite(self) -> "GraphQuestion":
        return self._replace(negated=not self.negated)

    def holds(self, counts: np.ndarray, rivals: np.ndarray | int = 0) -> np.ndarray:
        """Given how many objects fit the pattern, and how many the rival."""
        if self.share:
            affirmed = shares(counts, rivals) >= self.share
        else:
            surplus = counts - rivals
            affirmed = surplus == self.least if self.exact else surplus >= self.least
        return ~affirmed if self.negated else affirmed


def shares(counts: np.ndarray, sizes: np.ndarray | int) -> np.ndarray:
    """0 in a graph without objects."""
    return counts / np.maximum(sizes, 1)


Alternative = tuple[GraphQuestion, ...]  # it holds where all of them do
Formula = tuple[Alternative, ...]  # it holds where any of them does


def questions_of(formula: Formula) -> list[GraphQuestion]:
    return [question for alternative in formula for question in alternative]


def condition_count(formula: Formula) -> int:
    """The paper's questions in it. Counting all objects is one too."""
    return sum(max(len(question.steps), 1) for question in questions_of(formula))


def complement(formula: Formula) -> Formula | None:
    """By De Morgan's laws, where that takes no more questions."""
    opposites = [question.opposite() for question in questions_of(formula)]
    if len(formula) == 1:
        return tuple((question,) for question in opposites)
    if formula and len(formula) == len(opposites):
        return (tuple(opposites),)
    return None


def _looks_around(step: Step) -> bool:
    function = step.question.mapping.descriptor
    return function.contextual or function.counting


class Branch(NamedTuple):
    alternative: Alternative
    leaf: Leaf  # of the graphs that no earlier branch takes


@dataclass(frozen=True)
class Concept:
    """A decision list. Its branches' probabilities lie on one side of `otherwise`, the furthest first."""

    branches: tuple[Branch, ...]
    otherwise: Leaf
    evidence: float | None = None  # the log odds of its formula against chance, where a learner weighed them
    unproven: "Concept | None" = None  # where it has no branches, the best candidate
    decisive: bool = True  # graded, a probability passes 1/2 just where a branch begins to hold

    @classmethod
    def of(cls, learned: "Tree | Concept") -> "Concept":
        """A tree is a concept with a chain for each leaf above the lowest. Its leaves count all that reach them."""
        if isinstance(learned, Concept):
            return learned
        branches = [
            Branch((GraphQuestion.of_chain(learned.path(leaf)),), learned.leaves[leaf])
            for leaf in learned.raised_leaves()
        ]
        return cls(tuple(branches), min(learned.leaves.values()), decisive=False)

    @property
    def formula(self) -> Formula:
        return tuple(branch.alternative for branch in self.branches)

    @property
    def steps(self) -> Path:
        return tuple(step for question in questions_of(self.formula) for step in question.steps)

    @property
    def chains(self) -> list[Path]:
        """Those that the graphs with the label have, and whose objects alone decide whether they hold."""
        questions = [] if self.inverted else questions_of(self.formula)
        chains = [each.steps for each in questions if each.is_chain and each.steps and each.witnesses]
        return [chain for chain in chains if not any(map(_looks_around, chain))]

    @property
    def inverted(self) -> bool:
        """Whether the branches take the graphs that lack the label."""
        return any(branch.leaf.probability < self.otherwise.probability for branch in self.branches)

    @property
    def node_count(self) -> int:
        """The root, the objects bound, the conditions and the leaves."""
        bound = sum(max(variable_count(question.steps), 1) for question in questions_of(self.formula))
        return 1 + bound + condition_count(self.formula) + len(self.branches) + 1
