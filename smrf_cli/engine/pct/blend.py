"""A forest of several kinds of tree, each voting with sharpened weights on the training rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.forest import Forest, dense_rows
from smrf_cli.engine.pct.kernels.layout import Outputs
from smrf_cli.engine.pct.kernels.neighbours import add_sharpened
from smrf_cli.engine.pct.projections import Projection
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.threads import Threads


class Vote(NamedTuple):
    trees: range
    power: float
    on_trend: bool  # the trees model what the linear trend leaves
    shares: np.ndarray  # for each output


@dataclass
class Blend:
    forest: Forest  # its leaves list training rows; it tests the features, then the projection's
    projection: Projection
    outputs: Outputs
    means: np.ndarray  # of the dense outputs
    residuals: Outputs  # from the trend; unused unless all targets are numeric
    units: np.ndarray  # turn the projection's first features into the trend, in the outputs' units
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

        # Equal blocks for any number of threads, since a product's rounding may depend on its shape.
        threads.map(predict_block, (slice(first, first + 256) for first in range(0, len(out), 256)))
        labels = out[:, self.outputs.dense.shape[1] :]
        np.minimum(labels, 1, out=labels)  # against rounding
        return out

    def add(self, vote: Vote, reached: np.ndarray, projected: np.ndarray, out: np.ndarray) -> None:
        outputs = self.residuals if vote.on_trend else self.outputs
        add_sharpened(reached, self.forest.leaves, outputs, self.means, vote.power, vote.shares, out)
        if vote.on_trend:
            out += vote.shares * self.units * projected[:, : len(self.units)]
