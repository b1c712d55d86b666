"""What turns a row's features into scores. Each predictor stores, checks and describes itself."""

from abc import abstractmethod
from itertools import takewhile
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.importance import variance_reduction
from smrf_cli.engine.pct.medoids import MedoidForest
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads
from smrf_cli.models.description import Node
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, require
from smrf_cli.models.storage.forests import Trees
from smrf_cli.models.tables.profiles import Clusters
from smrf_cli.models.tables.structures import StoredStructures
from smrf_cli.models.tables.tree_view import TreeView
from smrf_cli.models.tables.words import describe_means, describe_tree

# Past these, trees are described by their predictions alone, which keeps fits quick and model files small.
MOST_LISTED_LEAVES = 2000
MOST_LISTED_TREES = 10


class Predictor(Stored):
    """`trees` limits an ensemble to its first so many."""

    @abstractmethod
    def predict(self, values: Matrix, threads: Threads, trees: int | None = None) -> np.ndarray:
        """(rows, outputs)"""

    @abstractmethod
    def check(self, features: int, schema: TargetSchema) -> None:
        """Raise ValueError unless it suits so many features, and these targets."""

    @property
    def obeys_hierarchy(self) -> bool:
        """Whether no class scores above its parents."""
        return True

    def inputs(self, features: int) -> np.ndarray:
        """The features that it reads."""
        return np.arange(features)

    def gains(self, features: int) -> np.ndarray:
        """The fall in the weighted sum of squares that each feature gives."""
        return np.zeros(features)

    def node_count(self, trees: int | None = None) -> int:
        return 0

    def views(self, features: Table) -> list[TreeView]:
        """Its trees, if they test the features themselves."""
        return []

    def describe(self, tree: int, features: Table, schema: TargetSchema) -> Node:
        return Node(role="leaf", text=type(self).__name__)


class Voting(Predictor):
    """Trees whose leaves vote."""

    trees: Trees
    # Of trees that are meant to be read, by node: whether its test met a missing value in training.
    met_missing: fields.Flags | None = None
    clusters: list[Clusters] = Field(default_factory=list)  # of the first of those trees

    def make_readable(self, features: Table, rows: np.ndarray, training: Training, targets: Targets) -> None:
        """Shorten the thresholds, and note the gaps and what the leaves are like, by the rows that grew the trees."""
        views = self.views(features)
        self.met_missing = np.concatenate([view.shorten_thresholds(features.values, rows) for view in views])
        listed = takewhile(lambda view: view.leaf_count <= MOST_LISTED_LEAVES, views[:MOST_LISTED_TREES])
        self.clusters = [Clusters.of(view, rows, training, targets) for view in listed]

    def clusters_of(self, tree: int) -> Clusters | None:
        return self.clusters[tree] if tree < len(self.clusters) else None

    def _first(self, trees: int | None) -> range:
        return range(min(trees or len(self.trees), len(self.trees)))

    def voter_count(self, trees: int | None) -> int:
        return len(self._first(trees))

    def predict(
        self, values: Matrix, threads: Threads, trees: int | None = None, voters: np.ndarray | None = None
    ) -> np.ndarray:
        """Given `voters` (trees, rows), each row hears only the trees that are marked for it."""
        return self.trees.predict(values, threads, self._first(trees), voters)

    def check(self, features: int, schema: TargetSchema) -> None:
        require_features(self.trees, features)
        require(self.met_missing is None or len(self.met_missing) == self.node_count(), "sizes disagree")
        require(len(self.clusters) <= len(self.trees), "sizes disagree")
        for clusters, extent in zip(self.clusters, np.diff(self.trees.structure.starts, axis=0), strict=False):
            node_count, _, leaf_count = extent
            clusters.check(node_count, leaf_count, schema)

    def inputs(self, features: int) -> np.ndarray:
        return tested_features(self.trees)

    def gains(self, features: int) -> np.ndarray:
        return variance_reduction(self.trees, features)

    def node_count(self, trees: int | None = None) -> int:
        return count_nodes(self.trees, self._first(trees).stop)


class Means(Voting):
    """A leaf holds the mean of its rows, and the trees' votes are averaged."""

    form: Literal["means"] = "means"

    def check(self, features: int, schema: TargetSchema) -> None:
        super().check(features, schema)
        require(self.trees.width == len(schema.owners) and not schema.series, "the leaves do not suit the targets")

    def views(self, features: Table) -> list[TreeView]:
        return [TreeView(self.trees, tree, features, met_missing=self.met_missing) for tree in range(len(self.trees))]

    def describe(self, tree: int, features: Table, schema: TargetSchema) -> Node:
        return describe_means(self.views(features)[tree], schema, self.clusters_of(tree))


class Medoids(Voting):
    """A leaf holds the number of its most central row, and the vote is the most central of the trees'."""

    form: Literal["medoids"] = "medoids"
    structures: StoredStructures
    row_leaves: fields.Indices | None = None  # of a single tree: each training row's leaf, to draw its series

    def predict(
        self, values: Matrix, threads: Threads, trees: int | None = None, voters: np.ndarray | None = None
    ) -> np.ndarray:
        """Series; or under a distance function, one column of training rows' numbers."""
        rows = self._voting.predict(values, threads, self._first(trees), voters)
        return self.structures.pick(rows[:, 0]) if self.structures.are_series else rows

    @property
    def _voting(self) -> MedoidForest:
        return MedoidForest(**vars(self.trees), measure=lambda: self.structures.distances)

    def check(self, features: int, schema: TargetSchema) -> None:
        super().check(features, schema)
        series, medoids = self.structures.items, self.trees.leaves.dense
        require(schema.series and series.shape[1] == len(schema.names), "the series have the wrong length")
        in_range = self.trees.width == medoids.shape[1] == 1 and np.isin(medoids, range(len(series))).all()
        require(in_range, "a medoid is out of range")
        require(self.row_leaves is None or len(self.row_leaves) == len(series), "sizes disagree")

    def views(self, features: Table) -> list[TreeView]:
        items = self.structures.items if self.structures.are_series else None
        return [
            TreeView(self.trees, tree, features, items, items is None, self.met_missing)
            for tree in range(len(self.trees))
        ]

    def describe(self, tree: int, features: Table, schema: TargetSchema) -> Node:
        view = TreeView(self.trees, tree, features, met_missing=self.met_missing)

        def describe_leaf(node: int) -> Node:
            members = np.flatnonzero(self.row_leaves == view.leaf_place(node))
            return self.structures.describe(int(view.value(node)[0]), members)

        root = describe_tree(view, schema, describe_leaf, self.clusters_of(tree))
        if self.structures.are_series:
            root.legend = "Each leaf's most central series is drawn over some of its others, on one scale."
        return root


MeansOrMedoids = Annotated[Means | Medoids, Field(discriminator="form")]


def require_features(forest: Forest, features: int) -> None:
    require(forest.structure.nodes["feature"].max() < features, "a feature is out of range")


def tested_features(forest: Forest) -> np.ndarray:
    tested = pd.unique(forest.structure.nodes["feature"])
    return tested[tested >= 0]


def count_nodes(forest: Forest, trees: int) -> int:
    first_node, _, _ = forest.structure.starts[trees]
    return int(first_node)
