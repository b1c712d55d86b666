"""TreeSHAP for boosted trees, carried from a class's log odds to its probability so that the sum stays exact.

A probability p moves from its base by its slope times the move in log odds, so each contribution is multiplied by that
slope (the rescale rule of Shrikumar et al., 2017). A level's score q is its p over the levels' total T. The product
rule, with means taken over the base and the row, is exact:

    change in p = mean q * change in T + mean T * change in q.

It is solved for the change in q, feature by feature. What a feature gives to one level it thus takes from the others.
"""

import numpy as np

from smrf_cli.engine.boosting.sums import BoostedTrees, logistic
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.pct.shapley.exact import MOST_SUMS, TreeShapley
from smrf_cli.engine.threads import Threads

LEAST_MOVE = 1e-6  # in log odds; below it a slope would be mostly rounding, and is the derivative


class BoostedShapley(TreeShapley):
    """Of the scores, where `TreeShapley` is of the sums."""

    def __init__(self, boosted: BoostedTrees) -> None:
        super().__init__(boosted.trees, len(boosted.trees), 1.0)
        self._link = boosted.link
        self._base_sums = boosted.base + self.base
        self.base = boosted.link.scores(self._base_sums[None].copy())[0]

    def contributions(self, values: Matrix, outputs: np.ndarray, threads: Threads) -> np.ndarray:
        # A level's score depends on those of its target's other levels.
        nominal = [np.arange(span.start, span.stop) for span in self._link.nominal]
        nominal = [levels for levels in nominal if np.isin(levels, outputs).any()]
        needed = np.unique(np.concatenate([outputs, *nominal]))
        is_class = needed >= self._link.numeric_count
        out = np.zeros((values.shape[0], len(self.features), len(outputs)))
        size = max(MOST_SUMS // max(len(self.features) * len(needed), 1), 1)
        for first in range(0, len(out), size):
            parts = super().contributions(values[first : first + size], needed, threads)
            starts = self._base_sums[needed]
            ends = starts + parts.sum(axis=1)
            parts[:, :, is_class] *= _slopes(starts[is_class], ends[:, is_class])[:, None]
            for levels in nominal:
                own = np.searchsorted(needed, levels)
                parts[:, :, own] = _of_shares(parts[:, :, own], logistic(starts[own]), logistic(ends[:, own]))
            out[first : first + size] = parts[:, :, np.searchsorted(needed, outputs)]
        return out


def _slopes(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Of the probability, between two log odds."""
    moves = ends - starts
    middle = logistic(starts + moves / 2)
    rises = logistic(ends) - logistic(starts)
    return np.divide(rises, moves, out=middle * (1 - middle), where=np.abs(moves) > LEAST_MOVE)


def _of_shares(parts: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """From contributions (rows, features, levels) to the levels' probabilities, those to their shares of the total."""
    totals = ends.sum(axis=1, keepdims=True)
    mean_shares = (starts / starts.sum() + ends / totals) / 2
    mean_totals = (starts.sum() + totals) / 2
    return (parts - mean_shares[:, None] * parts.sum(axis=2, keepdims=True)) / mean_totals[:, None]
