"""Shapley values of any function, estimated by walks (Strumbelj and Kononenko, 2014).

A walk starts at a background row and takes over the explained row's values one feature at a time, in a random order.
Each feature is credited with the change that its step makes. So a walk's credits sum to the difference between the two
rows' predictions, and their mean over the background sums to the row's prediction less the background's mean.
"""

from collections.abc import Callable

import numpy as np

from smrf_cli.engine.pct.forest import dense_rows
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.threads import Threads

MOST_STEP_CELLS = 2**21  # of the steps that are predicted together; it bounds their memory


class SampledShapley:
    """`features` are those that the function reads."""

    def __init__(
        self, predict: Callable[[np.ndarray], np.ndarray], background: np.ndarray, features: np.ndarray
    ) -> None:
        self._predict = predict
        self._background = background
        self.features = features
        self.base = predict(background).mean(axis=0)
        # All rows take the same orders, so a row's values do not depend on which others come with it. Every second
        # order is the one before it reversed, which evens out who comes first in each pair of features.
        random = np.random.default_rng(0)
        self._turns = random.permuted(np.tile(np.arange(len(features)), (len(background), 1)), axis=1)
        self._turns[1::2] = len(features) - 1 - self._turns[: len(background) - 1 : 2]

    def contributions(self, values: Matrix, outputs: np.ndarray, threads: Threads) -> np.ndarray:
        """(rows, `features`, outputs)"""
        out = np.zeros((values.shape[0], len(self.features), len(outputs)))

        def explain_row(row: int) -> None:
            (cells,) = dense_rows(values, slice(row, row + 1))
            out[row] = self._credits(cells, outputs) / len(self._background)

        threads.map(explain_row, range(len(out)))
        return out

    def _credits(self, cells: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        own = cells[self.features]
        starts = self._background[:, self.features]
        differs = (starts != own) & ~(np.isnan(starts) & np.isnan(own))  # any other step would change nothing
        walks, movers = np.nonzero(differs)
        turns = self._turns[walks, movers]
        order = np.lexsort((turns, walks))
        walks = walks[order]
        movers = movers[order]
        turns = turns[order]

        def before(steps: np.ndarray) -> np.ndarray:
            rows = np.tile(cells, (len(steps), 1))
            has_moved = self._turns[walks[steps]] < turns[steps, None]
            rows[:, self.features] = np.where(has_moved, own, starts[walks[steps]])
            return self._predict(rows)[:, outputs]

        # Counted from the row's own prediction, which every walk ends at, only the states before the steps are needed.
        final = self._predict(cells[None])[:, outputs]
        continues = np.append(False, walks[1:] == walks[:-1])
        totals = np.zeros((len(self.features), len(outputs)))
        size = max(MOST_STEP_CELLS // max(len(cells), len(self.base)), 1)
        for first in range(0, len(walks), size):
            steps = np.arange(first, min(first + size, len(walks)))
            states = before(steps) - final
            np.subtract.at(totals, movers[steps], states)
            np.add.at(totals, movers[steps[continues[steps]] - 1], states[continues[steps]])
        return totals
