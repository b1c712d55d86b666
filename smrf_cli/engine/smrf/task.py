"""What the chain search weighs: the gain in likelihood that a chain brings, against its price."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.prices import Prices
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Path, Step, renamed, used_variables

# Round figures whose tuning is not recorded.
NEAR_TIE = 7.0  # nats: about one graph's worth
OPEN_END_PENALTY = 5.0  # nats, for reaching without end where no positive has been
TIGHTNESS_BONUS = 4.0  # nats, for passing e times fewer bindings by chance
TRUSTED_POSITIVES = 80  # so many show a region's true extent
CHANCE_BINDINGS = 2000  # tried, to estimate how many pass by chance


def log_likelihood(positives: float, negatives: float) -> float:
    """Of a group of graphs that share one probability."""
    return sum(count * math.log(count / (positives + negatives)) for count in (positives, negatives) if count)


class Task:
    """Labelled graphs, to be told apart by a chain."""

    def __init__(self, scenes: Scenes, labels: np.ndarray, graphs: np.ndarray, prices: Prices) -> None:
        self.scenes = scenes
        self.prices = prices
        self.graphs = np.concatenate([graphs[labels[graphs]], graphs[~labels[graphs]]])
        self.positives = int(labels[graphs].sum())
        self.negatives = len(graphs) - self.positives
        self.perfect_gain = -log_likelihood(self.positives, self.negatives)
        self.confidence = min(self.positives / TRUSTED_POSITIVES, 1) ** 2  # in the positives' spread, from 0 to 1

    @cached_property
    def x_log_x(self) -> np.ndarray:
        counts = np.arange(2 * len(self.graphs) + 1)
        return xlogy(counts, counts)

    def hits(self, chain: Path) -> tuple[int, int]:
        """How many positive and negative graphs have a binding that passes the chain."""
        reached = bindings.reaches(self.scenes, chain, self.graphs)
        return int(reached[: self.positives].sum()), int(reached[self.positives :].sum())

    def gain(self, hits: int, false_hits: int) -> float:
        if hits * self.negatives <= false_hits * self.positives:
            return 0.0
        rest = log_likelihood(self.positives - hits, self.negatives - false_hits)
        return log_likelihood(hits, false_hits) + rest + self.perfect_gain

    def chance(self, *steps: Step) -> float:
        """The share of bindings that pass some steps, among objects thrown together at random."""
        variables = sorted(used_variables(steps))
        shuffled = self.scenes.shuffled
        per_graph = math.perm(shuffled.largest, len(variables))
        graphs = np.arange(min(len(shuffled), CHANCE_BINDINGS // per_graph))
        return (bindings.count(shuffled, renamed(steps, variables), graphs).sum() + 1) / (per_graph * len(graphs) + 1)

    def choose(self, options: Sequence[tuple[float, Step]]) -> int:
        """The index of the most profitable step, or of a far tighter one within about one graph of it.

        If the positives fill only a small part of a region, it does as well as the tight one merely for
        want of negatives in the rest.
        """
        profits = [profit for profit, _ in options]
        least = max(profits) - NEAR_TIE * self.confidence
        close = [index for index, profit in enumerate(profits) if profit >= least]
        if len(close) == 1:
            return close[0]

        def adjusted_profit(index: int) -> float:
            profit, step = options[index]
            penalty = TIGHTNESS_BONUS * math.log(self.chance(step))
            if step.open_ended and step.question.mapping.width > 1:
                penalty += OPEN_END_PENALTY
            return profit - self.confidence * penalty

        return max(close, key=adjusted_profit)
