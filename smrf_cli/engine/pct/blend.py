"""A forest of several kinds of tree, each voting with sharpened weights on the training rows."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.forest import Forest, dense_rows
from smrf_cli.engine.pct.importance import variance_reduction
from smrf_cli.engine.pct.kernels.layout import Outputs
from smrf_cli.engine.pct.kernels.neighbours import add_sharpened
from smrf_cli.engine.pct.projections import Projection
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.pct.training import make_outputs, weighted_variances
from smrf_cli.engine.threads import Threads

# Equal blocks for any number of threads, since a product's rounding may depend on its shape.
BLOCK_ROWS = 256  # how the value was found is not recorded


class Part(IntEnum):
    """What a vote averages. Model files hold these numbers."""

    OUTPUTS = 0  # with outliers winsorised
    RESIDUALS = 1  # what the linear trend leaves of those; the vote adds the trend
    EXCESS = 2  # what winsorising took from the outliers


class Vote(NamedTuple):
    trees: range
    power: float
    part: Part
    shares: np.ndarray  # for each output


@dataclass
class Blend:
    forest: Forest  # its leaves list training rows; it tests the features, then the projection's
    projection: Projection
    outputs: Outputs
    means: np.ndarray  # of the dense outputs
    residuals: Outputs  # from the trend; unused unless all targets are numeric
    units: np.ndarray  # turn the projection's first features into the trend, in the outputs' units
    excess: np.ndarray  # shaped like the dense outputs; empty if no target has an outlier
    weights: np.ndarray  # of the training rows
    votes: list[Vote]

    def predict(self, values: Matrix, threads: Threads, trees: range | None = None) -> np.ndarray:
        out = np.zeros((values.shape[0], len(self.votes[0].shares)))

        def predict_block(rows: slice) -> None:
            block = dense_rows(values, rows)
            projected = self.projection.apply(block)
            block = np.hstack([block, projected])
            reached = {trees: self.forest.reach(block, trees) for trees in {vote.trees for vote in self.votes}}
            for vote in self.votes:
                self.add(vote, reached[vote.trees], projected, out[rows])

        threads.map(predict_block, (slice(first, first + BLOCK_ROWS) for first in range(0, len(out), BLOCK_ROWS)))
        labels = out[:, self.outputs.dense.shape[1] :]
        np.minimum(labels, 1, out=labels)  # against rounding
        return out

    def add(self, vote: Vote, reached: np.ndarray, projected: np.ndarray, out: np.ndarray) -> None:
        if vote.part == Part.EXCESS:
            outputs = make_outputs(self.excess)
            means = np.zeros_like(self.means)
        else:
            outputs = self.residuals if vote.part == Part.RESIDUALS else self.outputs
            means = self.means
        add_sharpened(reached, self.forest.leaves, outputs, means, self.weights, vote.power, vote.shares, out)
        if vote.part == Part.RESIDUALS:
            out += vote.shares * self.units * projected[:, : len(self.units)]

    def gains(self, features: int) -> np.ndarray:
        """Each feature's variance reduction, with its share of that of the projection's features and the trend."""
        projected = self.projection.linear.shape[1] + self.projection.dual.shape[1]
        gains = variance_reduction(self.forest, features + projected)
        for trees in {vote.trees for vote in self.votes if vote.part == Part.RESIDUALS}:
            gains[features : features + len(self.units)] += len(trees) * self._trend_gains()
        return gains[:features] + self.projection.credit(gains[features:], features)

    def _trend_gains(self) -> np.ndarray:
        """What the trend takes from each target's sum of squares before a tree on its residuals starts."""
        before, after = (weighted_variances(each.dense, self.weights) for each in (self.outputs, self.residuals))
        fall = np.maximum(before - after, 0) * self.weights.sum()
        return np.divide(fall, self.units**2, out=np.zeros(len(fall)), where=self.units > 0)
