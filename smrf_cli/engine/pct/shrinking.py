"""Leaves that are drawn towards their ancestors. `kernels/shrinking.py` has the equations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from smrf_cli.engine.pct.forest import reach_leaves
from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels import shrinking
from smrf_cli.engine.pct.kernels.layout import Outputs
from smrf_cli.engine.pct.training import Training, make_outputs


class Totals(NamedTuple):
    """Of some rows, by node and output."""

    sums: np.ndarray  # dense outputs count from their training means
    known: np.ndarray  # the weight of the rows that have a value


class RoutedTree:
    """A tree, and the node at which each row of the training data ends, whether the tree saw it or not."""

    def __init__(self, training: Training, tree: Grown) -> None:
        self._training = training
        self._nodes = tree.nodes
        self._reached = tree.leaf_nodes()[reach_leaves(tree.structure, training.values, range(1))[0]]
        self._seen = self._totals(tree.weights)

    def _totals(self, weights: np.ndarray) -> Totals:
        training = self._training
        totals = Totals(*np.zeros((2, len(self._nodes), training.width)))
        shrinking.add_totals(self._nodes, self._reached, weights, training.outputs, training.means, *totals)
        return totals

    def values(self, shrinkage: float) -> np.ndarray:
        """What each node predicts, counted as the totals are."""
        values, own_shares = np.empty((2, *self._seen.sums.shape))
        shrinking.shrink(self._nodes, *self._seen, float(shrinkage), values, own_shares)
        return values

    def errors(self, weights: np.ndarray, shrinkages: Sequence[float]) -> np.ndarray:
        """(shrinkages, nodes): each node's squared error as a leaf, less that of predicting 0 for the totals."""
        scored = self._totals(weights)
        quadratic = scored.known * self._training.error_weights
        linear = scored.sums * (2 * self._training.error_weights)
        return np.array(
            [np.einsum("ij,ij->i", each, each * quadratic - linear) for each in map(self.values, shrinkages)]
        )


def row_squares(training: Training) -> np.ndarray:
    """What `RoutedTree.errors` leaves out, for each row at a weight of 1."""
    outputs = training.outputs
    width = outputs.dense.shape[1]
    residuals = np.where(np.isnan(outputs.dense) | (training.weights == 0)[:, None], 0, outputs.dense - training.means)
    rows = np.repeat(np.arange(len(residuals)), np.diff(outputs.starts))
    of_labels = np.bincount(rows, training.error_weights[width:][outputs.columns], len(residuals))
    return np.einsum("ij,ij,j->i", residuals, residuals, training.error_weights[:width]) + of_labels


def shrunken_leaves(training: Training, tree: Grown, shrinkage: float) -> Outputs:
    values = RoutedTree(training, tree).values(shrinkage)[tree.leaf_nodes()]
    width = training.outputs.dense.shape[1]
    shares = sparse.csr_array(values[:, width:].clip(0, 1))
    return make_outputs(values[:, :width] + training.means, shares)._replace(values=shares.data.astype(np.float32))
