"""What the default learner weighs: the gain in likelihood that a chain brings, against its cost."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.kernels.walking import ALIGNED, BOX, ELLIPSOID, HALF_SPACE
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Path, Question, Step, renamed, used_variables

# All in nats.
PARAMETER_COST = 1.2
ARITY_COSTS = (3.0, 5.0, 6.5)  # of a question on 1, 2 or 3 objects: ever more mappings compete
OBJECT_COST = 1.0
LEAST_COST = 4.0  # no question is cheaper
NEAR_TIE = 7.0
OPENNESS = 5.0  # for reaching without end where no positive has been
TIGHTNESS = 4.0  # for passing e times fewer bindings by chance


def log_likelihood(positives: float, negatives: float) -> float:
    """Of a group of graphs that share one probability."""
    return sum(count * math.log(count / (positives + negatives)) for count in (positives, negatives) if count)


def question_cost(question: Question) -> float:
    """The gain that a question has to bring: about what its freedom gains on shuffled labels."""
    mapping, width = question.mapping, question.mapping.width
    if question.shape == ELLIPSOID:
        parameters = 1.0 + (width // 2 if mapping.circular else width)
    elif question.shape == ALIGNED:
        parameters = math.log(width) + 1.5 * np.count_nonzero(question.parameters[width:])
    elif question.shape == HALF_SPACE:
        parameters = math.log(width) + np.count_nonzero(question.parameters[:-1])
    elif question.shape == BOX:
        parameters = np.count_nonzero(question.parameters[::2]) - 0.1  # its margins are wider than an equal volume's
    else:
        parameters = max(len(question.parameters) - 1, 1)
    return ARITY_COSTS[len(mapping.variables) - 1] + PARAMETER_COST * float(parameters)


class Task:
    """Labelled graphs, to be told apart by extending the path to one leaf."""

    def __init__(
        self, scenes: Scenes, labels: np.ndarray, graphs: np.ndarray, prefix: Path, clean: bool = False
    ) -> None:
        """`clean` says that the tree so far makes no false claim, so what it leaves is unlikely to be noise."""
        self.scenes, self.prefix, self._clean = scenes, prefix, clean
        self.graphs = np.concatenate([graphs[labels[graphs]], graphs[~labels[graphs]]])
        self.positives = int(labels[graphs].sum())
        self.negatives = len(graphs) - self.positives
        self.perfect_gain = -log_likelihood(self.positives, self.negatives)
        self.evidence = min(self.positives / 80, 1) ** 2  # how far the positives' spread can be trusted

    @cached_property
    def price(self) -> float:
        """A factor on costs, 1 for even classes: the rarer a class, the more memorising one graph of it gains."""
        hits = self.hits(())
        return max(math.sqrt(math.log2(sum(hits) / min(hits))) - 0.4 * self._clean, 1.0) if min(hits) else 1.0

    @cached_property
    def x_log_x(self) -> np.ndarray:
        counts = np.arange(2 * len(self.graphs) + 1)
        return xlogy(counts, counts)

    def hits(self, chain: Path) -> tuple[int, int]:
        """How many positive and negative graphs have a binding that passes the chain."""
        reached = bindings.reaches(self.scenes, self.prefix + chain, self.graphs)
        return int(reached[: self.positives].sum()), int(reached[self.positives :].sum())

    def gain(self, hits: int, false_hits: int) -> float:
        if hits * self.negatives <= false_hits * self.positives:
            return 0.0
        rest = log_likelihood(self.positives - hits, self.negatives - false_hits)
        return log_likelihood(hits, false_hits) + rest + self.perfect_gain

    def chance(self, *steps: Step) -> float:
        """The share of bindings that pass some steps, among objects thrown together at random."""
        variables = sorted(used_variables(steps))
        jumble = self.scenes.jumble
        each = math.perm(jumble.largest, len(variables))
        graphs = np.arange(min(len(jumble), 2000 // each))
        return (bindings.count(jumble, renamed(steps, variables), graphs).sum() + 1) / (each * len(graphs) + 1)

    def choose(self, options: Sequence[tuple[float, Step]]) -> int:
        """The index of the most profitable step, or of a far tighter one within about one graph of it.

        If the positives fill only a small part of a region, it does as well as the tight one merely for
        want of negatives in the rest.
        """
        best, evidence = max(range(len(options)), key=lambda index: options[index][0]), self.evidence
        close = [index for index, (profit, _) in enumerate(options) if profit >= options[best][0] - NEAR_TIE * evidence]
        if len(close) == 1:
            return best

        def appeal(index: int) -> float:
            profit, step = options[index]
            endless = step.open_ended and step.question.mapping.width > 1
            return profit - evidence * (TIGHTNESS * math.log(self.chance(step)) + OPENNESS * endless)

        return max(close, key=appeal)
