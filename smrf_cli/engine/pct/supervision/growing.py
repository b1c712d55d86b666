"""Growing a tree on labelled and unlabelled rows.

At the supervision s, a node's impurity is s times the targets' plus 1 - s times the features', each as a share of its
value at the root. Only labelled rows count for the first. The result is a tree on the labelled rows alone, with the
targets' gains, so whatever prunes, shrinks, averages or ranks need not know how its tests were found.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.forest import reach_leaves
from smrf_cli.engine.pct.grower import LEAF_SLACK, Grower, Grown, copy_records
from smrf_cli.engine.pct.kernels import layout
from smrf_cli.engine.pct.kernels.growing import PURE
from smrf_cli.engine.pct.kernels.layout import Channels, Limits, Ranks
from smrf_cli.engine.pct.ranks import Matrix, rank_features
from smrf_cli.engine.pct.supervision.columns import Columns, feature_columns, target_columns
from smrf_cli.engine.pct.supervision.kernels import splicing
from smrf_cli.engine.pct.training import Training, make_channels, make_outputs
from smrf_cli.engine.threads import Threads, serial_algebra


class Use(NamedTuple):
    """How a tree uses unlabelled rows."""

    drawn_per_labelled: int
    least_drawn: int  # if there are so many
    labelled_share: float  # of `min_leaf`, that must be labelled rows


# Each tree draws afresh, and twice as many rows did no better. The search cannot count labelled rows, so asking all of
# `min_leaf` of them would drop most of the last tests, and leave larger leaves than a supervised forest has.
FOR_FOREST = Use(drawn_per_labelled=2, least_drawn=128, labelled_share=0.5)
FOR_SINGLE_TREE = Use(drawn_per_labelled=10, least_drawn=1000, labelled_share=1.0)  # bounds on the cost, not tuned


@dataclass(frozen=True, eq=False)
class AllRows:
    """The features of the rows that have weight, whether or not they have targets."""

    weights: np.ndarray
    ranks: Ranks
    features: Columns  # of the rows that have weight

    @staticmethod
    def of(values: Matrix, nominal: np.ndarray, weights: np.ndarray, threads: Threads) -> "AllRows":
        rows = np.flatnonzero(weights)
        with serial_algebra():
            features = feature_columns(values[rows], nominal, weights[rows])
        return AllRows(weights, rank_features(values, nominal, threads, weights), features)


class Mixture:
    """One problem's targets beside the features, at any supervision."""

    def __init__(self, training: Training, all_rows: AllRows) -> None:
        self.training = training
        self.all_rows = all_rows
        self.labelled = np.flatnonzero(training.weights)
        self.unlabelled = np.flatnonzero(all_rows.weights * (training.weights == 0))
        self.labelled_values = training.values[self.labelled]
        # A feature that cannot part the labelled rows would only use up a node's draws.
        has_gaps = (self.labelled_values != self.labelled_values).sum(axis=0) > 0
        self.testable = training.ranks.value_counts + has_gaps > 1
        with serial_algebra():
            self.targets = target_columns(training.channels, self.labelled, training.weights[self.labelled])

    def at(self, supervision: float, use: Use) -> Training:
        if supervision == 1:
            return self.training
        unlabelled_weights = self.all_rows.weights[self.unlabelled]
        drawn = min(len(self.unlabelled), max(use.drawn_per_labelled * len(self.labelled), use.least_drawn))
        labelled_weight = self.training.weights.sum()
        rows_per_label = 1 + (drawn * unlabelled_weights.mean() / labelled_weight if drawn else 0)
        channels = self._channels(supervision * rows_per_label, 1 - supervision)
        return replace(self.training, other_grower=partial(MixedGrower, self, channels, drawn, use.labelled_share))

    def _channels(self, of_targets: float, of_features: float) -> Channels:
        targets = self.targets
        features = self.all_rows.features
        first = targets.values.shape[1] if of_targets else 0
        dense = np.zeros((len(self.training.weights), first + features.values.shape[1]))
        if of_targets:
            dense[self.unlabelled, :first] = np.nan
            dense[self.labelled, :first] = targets.values * np.sqrt(of_targets / (targets.variance or 1))
        dense[self.all_rows.weights > 0, first:] = features.values * np.sqrt(of_features / (features.variance or 1))
        return make_channels(dense, make_outputs(dense), np.zeros(0))


class MixedGrower:
    """For one thread. It takes and returns what a `Grower` of the labelled rows would."""

    def __init__(self, mixture: Mixture, channels: Channels, drawn: int, labelled_share: float, limits: Limits) -> None:
        self._mixture = mixture
        self._drawn = drawn
        min_leaf = limits.min_leaf * (1 - LEAF_SLACK)
        self._min_node = 2 * min_leaf
        self._min_side = labelled_share * min_leaf
        # The F-test is on the targets' gains, so it must wait.
        self._grower = Grower(mixture.all_rows.ranks, channels, limits._replace(least_f=0.0))

    def grow(self, weights: np.ndarray, seed: int = 0, allowed: np.ndarray | None = None) -> Grown:
        allowed = self._mixture.testable if allowed is None else self._mixture.testable & allowed
        whole = self._grower.grow(weights + self._unlabelled_weights(weights, seed), seed, allowed)
        nodes = copy_records(whole.nodes)
        count = splicing.splice(whole.nodes, whole.node_sums(weights), self._min_node, self._min_side, nodes)
        tree = self._on_labelled_rows(whole._replace(nodes=nodes[:count]), weights)
        return tree.cut_back(tree.extents["squares"] > PURE * tree.extents["weight"])

    def _unlabelled_weights(self, weights: np.ndarray, seed: int) -> np.ndarray:
        """Where `weights` leave a group out, to score the tree on it, its unlabelled rows stay out too."""
        mixture = self._mixture
        rows = mixture.unlabelled
        if self._drawn < len(rows):
            rows = np.random.default_rng(seed).choice(rows, self._drawn, replace=False)
        if (groups := mixture.training.groups) is not None:
            left_out = np.setdiff1d(groups[mixture.labelled], groups[weights > 0])
            rows = rows[~np.isin(groups[rows], left_out)]
        chosen = np.zeros(len(weights))
        chosen[rows] = mixture.all_rows.weights[rows]
        return chosen

    def _on_labelled_rows(self, tests: Grown, weights: np.ndarray) -> Grown:
        mixture = self._mixture
        places = np.flatnonzero(weights[mixture.labelled])
        rows = mixture.labelled[places]
        reached = tests.leaf_nodes()[reach_leaves(tests.structure, mixture.labelled_values, range(1))[0, places]]
        extents = np.zeros(len(tests.nodes), layout.EXTENT)
        order = np.empty(len(rows), np.int64)
        splicing.place_rows(tests.nodes, reached, weights[rows], extents, order)
        splicing.measure_gains(tests.nodes, reached, weights[rows], mixture.targets.values[places], extents)
        return Grown(tests.nodes, tests.subsets, extents, rows[order].astype(np.uint32), weights)
