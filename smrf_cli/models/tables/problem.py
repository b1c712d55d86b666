"""From a table's data to the engine's arrays, for all targets or for one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct import medoids
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels.layout import Limits, Ranks
from smrf_cli.engine.pct.members.samples import Population
from smrf_cli.engine.pct.shrinking import shrunken_leaves
from smrf_cli.engine.pct.supervision.growing import AllRows
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads, serial_algebra
from smrf_cli.models.settings import LimitedSettings, TableSettings
from smrf_cli.models.tables import channels
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.predictors import Means, Medoids
from smrf_cli.models.tables.structures import Structures

UNLIMITED = 2**30


@dataclass(frozen=True)
class Problems:
    """What the members of one model have in common."""

    settings: TableSettings
    data: TableData
    weights: np.ndarray
    groups: np.ndarray | None  # what bootstrap samples draw whole: see `Dependence.blocks`
    ranks: Ranks
    structures: Structures | None
    seed: int
    all_rows: AllRows | None = None  # where the settings have a use for those without targets

    def of(self, targets: Targets, threads: Threads) -> "Problem":
        weights = self.weights * targets.informative
        if self.structures:
            with serial_algebra():
                split_by, outputs = medoids.embed(self.structures.distances, weights)
            error_weights = np.ones(outputs.dense.shape[1])
        else:
            split_by, outputs, error_weights = channels.encode(targets, self.settings.weighting(), weights)
        if np.may_share_memory(outputs.dense, targets.numbers):  # inner folds may be fitted after they have changed
            outputs = outputs._replace(dense=outputs.dense.copy())
        if self.data.clustered is not None:
            split_by, _, _ = channels.encode(self.data.clustered, self.settings.weighting(clustered=True), weights)
        values = self.data.features.values
        training = Training(values, self.ranks, split_by, outputs, error_weights, weights, groups=self.groups)
        return Problem(training, targets, self, threads)


@dataclass(frozen=True)
class Problem:
    """What one member of a model learns from."""

    training: Training
    targets: Targets
    shared: Problems
    threads: Threads

    @property
    def seed(self) -> int:
        return self.shared.seed

    @property
    def features(self) -> Table:
        return self.shared.data.features

    @property
    def clustered(self) -> Targets | None:
        """What splits make alike, unless that is what the data asks to predict."""
        return self.targets if self.targets.schema.stand_ins else self.shared.data.clustered

    def inner_folds(self, count: int, seed: int | None = None) -> list[Fold]:
        """Of the rows that this member learns from."""
        dependence = self.shared.data.dependence
        return dependence.inner_folds(self.training.weights, count, self.seed if seed is None else seed)

    def predicting_the_clustered(self) -> Training:
        """With the clustered columns as the outputs, on which errors are measured."""
        if (clustered := self.shared.data.clustered) is None:
            return self.training
        weighting = self.shared.settings.weighting(clustered=True)
        _, outputs, error_weights = channels.encode(clustered, weighting, self.training.weights)
        return replace(self.training, outputs=outputs, error_weights=error_weights)

    def limits(self, settings: LimitedSettings, features: int = UNLIMITED, random_tests: bool = False) -> Limits:
        depth = UNLIMITED if settings.max_depth is None else min(settings.max_depth, UNLIMITED)
        least = settings.min_leaf
        if least < 1:  # a share of the rows, as in scikit-learn
            least = math.ceil(least * np.count_nonzero(self.shared.weights))
        return Limits(features, float(least), depth, 0.0, random_tests)

    def finisher(self) -> Callable[[Grown], Forest]:
        """`finish`, for a forest's trees. It holds no more than that takes, since other machines get it."""
        if structures := self.shared.structures:
            return partial(medoids.with_medoids, structures.distances)
        return partial(Forest.of_sampled_means, self.training.without_values())

    def finish(self, tree: Grown, shrinkage: float = 0.0) -> Forest:
        """The tree with its leaves' prototypes."""
        if structures := self.shared.structures:
            return medoids.with_medoids(structures.distances, tree)
        if shrinkage:
            return Forest.of(tree, shrunken_leaves(self.training, tree, shrinkage), self.training.width)
        return Forest.of_means(self.training, tree)

    def predictor(self, forest: Forest) -> Means | Medoids:
        """Of trees that `finish` has finished."""
        if structures := self.shared.structures:
            return Medoids.model_construct(trees=forest, structures=structures)
        if forest.samples:
            forest = replace(forest, population=Population(self.training.outputs, self.training.weights))
        return Means.model_construct(trees=forest)

    def single_tree(self, tree: Grown, shrinkage: float = 0.0) -> Means | Medoids:
        predictor = self.predictor(self.finish(tree, shrinkage))
        if isinstance(predictor, Medoids):
            predictor.row_leaves = np.full(len(tree.weights), -1)
            for leaf, node in enumerate(tree.leaf_nodes()):
                predictor.row_leaves[tree.rows_of(node)] = leaf
        return predictor
