"""What the learners are given."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels import sampling
from smrf_cli.engine.pct.kernels.layout import Channels, Outputs, Ranks
from smrf_cli.engine.pct.ranks import Matrix


@dataclass(frozen=True, eq=False)
class Training:
    values: Matrix
    ranks: Ranks
    channels: Channels
    outputs: Outputs  # what leaves average, in the data's units
    error_weights: np.ndarray  # for each column of the outputs: what its squared error counts
    weights: np.ndarray  # of rows; 0 for those without any target
    allowed: np.ndarray | None = None  # the features that a forest may test
    groups: np.ndarray | None = None  # int64: each row's group, numbered from 0

    @property
    def width(self) -> int:
        return len(self.error_weights)

    @cached_property
    def _usable(self) -> np.ndarray:
        return np.flatnonzero(self.weights)

    @cached_property
    def means(self) -> np.ndarray:
        """Of the dense outputs."""
        return weighted_means(self.outputs.dense, self.weights)

    def bag(self, seed: int) -> np.ndarray:
        """The row weights of a bootstrap sample."""
        weights = np.zeros(len(self.weights))
        # The complement keeps this stream apart from the one that grows the tree.
        sampling.bootstrap(~np.array([seed], np.uint64), self._usable, self.weights, weights)
        return weights

    def average(self, tree: Grown) -> Outputs:
        leaves = tree.average(self.outputs, self.width - self.outputs.dense.shape[1])
        if not self.channels.plain:  # the sample may hold no value of some target at all
            np.copyto(leaves.dense, self.means, where=np.isnan(leaves.dense))
        return leaves


def weighted_means(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each column's known values; 0 where it has none."""
    gaps = np.isnan(values)
    known = np.einsum("i,ij->j", weights, ~gaps)
    return np.einsum("i,ij->j", weights, np.where(gaps, 0, values)) / np.where(known > 0, known, 1)


def make_outputs(dense: np.ndarray, labels: sparse.csr_array | None = None) -> Outputs:
    labels = sparse.csr_array((len(dense), 0)) if labels is None else labels
    return Outputs(
        np.require(dense, np.float64, ["C", "W"]),
        labels.indptr.astype(np.int64),
        labels.indices.astype(np.uint32),
        np.ones(labels.nnz, np.float32),
    )


def sparse_part(outputs: Outputs, width: int) -> sparse.csr_array:
    arrays = outputs.values, outputs.columns.astype(np.int64), outputs.starts
    return sparse.csr_array(arrays, (len(outputs.dense), width - outputs.dense.shape[1]))


def make_channels(
    dense: np.ndarray,
    outputs: Outputs,
    label_weights: np.ndarray,
    negatives: int = 0,
    entropy: np.ndarray | None = None,
) -> Channels:
    """Dense channels, and the sparse part of `outputs` as labels."""
    entropy = np.zeros(dense.shape[1]) if entropy is None else entropy
    plain = not (entropy.any() or np.isnan(dense).any())
    labels = outputs.starts, outputs.columns, np.array(label_weights, np.float64)
    return Channels(np.require(dense, np.float64, ["C", "W"]), negatives, entropy, plain, *labels, np.zeros(0))
