"""What the learners are given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from smrf_cli.engine.pct.groups import NO_GROUP, number_groups
from smrf_cli.engine.pct.grower import AnyGrower, Grower, Grown
from smrf_cli.engine.pct.kernels import sampling
from smrf_cli.engine.pct.kernels.layout import Channels, Limits, Outputs, Ranks
from smrf_cli.engine.pct.ranks import Matrix

# Up to this many groups have at most 126 different bootstrap samples, about as many as a forest has trees.
FEW_GROUPS = 5


@dataclass(frozen=True, eq=False)
class Training:
    """Columns in three roles. The channels and the outputs may come from different columns, each with its own gaps."""

    values: Matrix  # tested: the features
    ranks: Ranks  # of those
    channels: Channels  # clustered: what a split makes alike
    outputs: Outputs  # predicted: what leaves average, in the data's units
    error_weights: np.ndarray  # for each column of the outputs: what its squared error counts
    weights: np.ndarray  # of rows; 0 for those without any target
    allowed: np.ndarray | None = None  # the features that a forest may test
    groups: np.ndarray | None = None  # int64: each row's group, numbered from 0
    other_grower: Callable[[Limits], AnyGrower] | None = None  # where splits heed more than the channels

    def grower(self, limits: Limits) -> AnyGrower:
        return self.other_grower(limits) if self.other_grower else Grower(self.ranks, self.channels, limits)

    def without_values(self) -> "Training":
        """Enough to grow trees, which test ranks, and less to send to another machine."""
        return replace(self, values=np.empty((0, self.values.shape[1])))

    @property
    def width(self) -> int:
        return len(self.error_weights)

    @cached_property
    def row_groups(self) -> np.ndarray:
        """`groups` among the rows that have weight. Without groups, each such row is one."""
        return number_groups(self.groups, self.weights > 0)

    @cached_property
    def group_count(self) -> int:
        return int(self.row_groups.max()) + 1

    @cached_property
    def inverse_weights(self) -> np.ndarray:
        """0 for a weight of 0."""
        return np.divide(1, self.weights, out=np.zeros(len(self.weights)), where=self.weights > 0)

    @cached_property
    def means(self) -> np.ndarray:
        """Of the dense outputs."""
        return weighted_means(self.outputs.dense, self.weights)

    @cached_property
    def _outputs_have_gaps(self) -> bool:
        return bool(np.isnan(self.outputs.dense).any())

    def bag(self, seed: int) -> np.ndarray:
        """The row weights of a bootstrap sample of whole groups.

        Few groups would give the same few trees over and over, so then each drawn group's rows are resampled too.
        """
        state = _bag_stream(seed)
        draws = _bootstrap(state, self.group_count)
        if self.group_count > FEW_GROUPS:
            return self.weights * draws[self.row_groups]
        copies = np.zeros(len(self.weights))
        for group in np.repeat(np.arange(self.group_count), draws.astype(np.int64)):
            rows = np.flatnonzero(self.row_groups == group)
            copies[rows] += _bootstrap(state, len(rows))
        return self.weights * copies

    def out_of_bag(self, seed: int) -> np.ndarray:
        """Whether that sample holds nothing of each row's group. A row without weight is in no sample."""
        draws = _bootstrap(_bag_stream(seed), self.group_count)
        return (draws[self.row_groups] == 0) | (self.row_groups == NO_GROUP)

    def average(self, tree: Grown) -> Outputs:
        leaves = tree.average(self.outputs, self.width - self.outputs.dense.shape[1])
        if self._outputs_have_gaps:  # the sample may hold no value of some target at all
            np.copyto(leaves.dense, self.means, where=np.isnan(leaves.dense))
        return leaves


def _bag_stream(seed: int) -> np.ndarray:
    """The complement keeps this stream apart from the one that grows the tree."""
    return ~np.array([seed], np.uint64)


def _bootstrap(state: np.ndarray, count: int) -> np.ndarray:
    draws = np.zeros(count)
    sampling.bootstrap(state, draws)
    return draws


def weighted_means(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each column's known values; 0 where it has none."""
    gaps = np.isnan(values) | (weights == 0)[:, None]  # an overflow in such a row would survive a weight of 0
    known = np.einsum("i,ij->j", weights, ~gaps)
    return np.einsum("i,ij->j", weights, np.where(gaps, 0, values)) / np.where(known > 0, known, 1)


def weighted_variances(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weighted_means((values - weighted_means(values, weights)) ** 2, weights)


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


def label_matrix(channels: Channels) -> sparse.csr_array:
    """The channels' labels as 0 and 1, without their weights."""
    arrays = np.ones(len(channels.labels)), channels.labels.astype(np.int64), channels.label_starts
    return sparse.csr_array(arrays, (len(channels.dense), len(channels.label_weights)))


def make_channels(
    dense: np.ndarray,
    outputs: Outputs,
    label_weights: np.ndarray,
    negatives: int = 0,
    entropy: np.ndarray | None = None,
) -> Channels:
    """Dense channels, and the sparse part of `outputs` as labels. These need not be the outputs that are predicted."""
    entropy = np.zeros(dense.shape[1]) if entropy is None else entropy
    return Channels(
        dense=np.require(dense, np.float64, ["C", "W"]),
        negatives=negatives,
        entropy=entropy,
        plain=not (entropy.any() or np.isnan(dense).any()),
        label_starts=outputs.starts,
        labels=outputs.columns,
        label_weights=np.array(label_weights, np.float64),
        remainders=np.zeros(0),
    )
