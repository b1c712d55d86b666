"""A fitted model of a table: one member for all targets, or one for each."""

import warnings
from abc import abstractmethod
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field

from smrf_cli.data.containers.table import Refinement, Table
from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.data.options import NewDataOptions
from smrf_cli.data.reading.new_data import Reading, ReadTable
from smrf_cli.engine.pct.kernels.layout import MOST_TRAINING_ROWS
from smrf_cli.engine.pct.ranks import Matrix, rank_features, ranked_values
from smrf_cli.engine.pct.supervision.growing import AllRows
from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError
from smrf_cli.models.base import Model
from smrf_cli.models.bounds import Bounds
from smrf_cli.models.decisions import Thresholds, may_have_thresholds
from smrf_cli.models.description import FindingKind, Node
from smrf_cli.models.predictions import PLAIN, PredictionOptions
from smrf_cli.models.settings import TableSettings
from smrf_cli.models.storage.deferred import Deferred
from smrf_cli.models.storage.fields import FloatMatrix, Stored, require, stored_as
from smrf_cli.models.tables import channels, prediction_files
from smrf_cli.models.tables.calibration import Calibration, DeferredCalibration
from smrf_cli.models.tables.data import TableData, feature_values, has_subsets
from smrf_cli.models.tables.held_out import by_refitting, held_out_later
from smrf_cli.models.tables.intervals import Intervals, require_level
from smrf_cli.models.tables.leaf_tables import ClusterTables, join_tables
from smrf_cli.models.tables.predictors import Predictor, Voting
from smrf_cli.models.tables.problem import Problem, Problems
from smrf_cli.models.tables.structures import Structures
from smrf_cli.models.tables.training_range import DeferredRange, TrainingRange
from smrf_cli.models.tables.tree_view import TreeView

MOST_DESCRIBED = 20  # members of a per-target model, beyond which nobody reads on


class Member(Stored):
    """A kind adds fields for what its learner chose or found."""

    predictor: Predictor
    # Only while it is learned: a `Scorer`, from a learner that has held rows out. Others learn again in inner folds.
    held_out: Any = Field(None, exclude=True)

    def titles(self) -> list[str]:
        """Of the predictor's first trees, which are worth reading."""
        return []


class StoredFeatures(Stored):
    names: list[str]
    levels: dict[str, list[str]]
    types: dict[str, Refinement]
    counted: dict[str, str] = Field(default_factory=dict)

    @classmethod
    def of(cls, features: Table) -> Self:
        return cls.model_construct(
            names=features.names, levels=features.levels, types=features.types, counted=features.counted
        )

    def restore(self) -> Table:
        return Table(np.empty((0, len(self.names))), self.names, self.levels, self.types, counted=self.counted)


class TableModel(Model):
    takes_series: ClassVar[bool] = True
    has_clusters: ClassVar[bool] = False  # its trees are meant to be read, and rows are told their leaf
    own_explainer: ClassVar[Any] = None  # an `Explainer`, where the kind has its own way to contributions
    takes_clustering: ClassVar[bool] = False  # other columns than the targets, and tables without any
    reads_features: ClassVar[bool] = True  # if not, neither do its intervals

    settings: TableSettings
    features: Annotated[Table, stored_as(StoredFeatures)]  # without rows
    targets: TargetSchema
    reading: Reading
    members: list[Any]  # of the kind's own `Member`
    calibration: DeferredCalibration | None = None  # none without targets, and in files of format 1
    training_range: DeferredRange | None = None  # none in files of format 1
    background: FloatMatrix | None = None  # a few training rows, if contributions have to be sampled against them

    @classmethod
    @abstractmethod
    def learn_member(cls, settings: Any, problem: Problem) -> Member: ...

    @classmethod
    def learn(cls, settings: TableSettings, data: TableData, seed: int, jobs: int) -> Self:
        features, targets = data.features, data.targets
        if len(features) >= MOST_TRAINING_ROWS:
            raise InputError(f"{len(features):,} rows are past the limit of {MOST_TRAINING_ROWS - 1:,}. Take a sample.")
        cls._check_roles(settings, data)
        weights = data.row_weights()
        channels.require_values(targets, weights)
        structures = cls._structures(settings, data, jobs)
        groups = data.dependence.blocks(weights, seed)
        nominal = has_subsets(features)
        with Threads(jobs) as threads:
            ranks = rank_features(features.values, nominal, threads, weights)
            all_rows = None
            if settings.heeds_features:
                all_rows = AllRows.of(features.values, nominal, data.all_weights(), threads)
            problems = Problems(settings, data, weights, groups, ranks, structures, seed, all_rows)

            def learn_one(name: str) -> Member:
                return cls._member(settings, problems.of(targets.only(name), Threads()))

            if settings.per_target:
                members = threads.map(learn_one, targets.schema.columns)
            else:
                members = [cls._member(settings, problems.of(targets, threads))]
        model = cls.model_construct(
            settings=settings,
            seed=seed,
            features=StoredFeatures.of(features).restore(),
            targets=targets.schema,
            reading=features.reading if isinstance(features, ReadTable) else Reading(),
            members=members,
        )
        return model._with_calibration(problems, jobs)

    def _with_calibration(self, problems: Problems, jobs: int) -> Self:
        scorers = [member.held_out for member in self.members]
        for member in self.members:
            member.held_out = None

        # Many a model is never asked for its range, which must therefore not keep all of `problems` in memory.
        ranks = problems.ranks
        rows = np.flatnonzero(problems.weights)

        def training_range() -> TrainingRange:
            seen = replace(self.features, values=ranked_values(ranks, rows))
            return TrainingRange.of(seen.select(self.used_features()))

        # A copy, since a model that referred to itself would keep its memory until the next garbage collection.
        model = self.model_copy(update={"training_range": Deferred(training_range)})
        if not (self.targets.stand_ins or callable(problems.data.distance)):
            held_out = held_out_later(problems, scorers, self.assemble, jobs)
            model.calibration = Deferred(lambda: Calibration.of(held_out(), self.seed, not self.reads_features, jobs))
        return model

    @classmethod
    def _member(cls, settings: TableSettings, problem: Problem) -> Member:
        member = cls.learn_member(settings, problem)
        if member.held_out is None:
            member.held_out = by_refitting(problem, lambda fold: cls.learn_member(settings, fold).predictor)
        if member.titles() and isinstance(member.predictor, Voting):
            # Rows without targets may have placed a threshold, and must then stay on their side of it.
            seen = problem.shared.all_rows or problem.training
            rows = np.flatnonzero(seen.weights)
            member.predictor.make_readable(problem.features, rows, problem.training, problem.targets)
        return member

    @classmethod
    def _check_roles(cls, settings: TableSettings, data: TableData) -> None:
        has_no_targets = data.targets.schema.stand_ins
        if not cls.takes_clustering and (has_no_targets or data.clustered is not None):
            raise InputError(
                f"{settings.kind} learns from targets alone, so it cannot cluster other columns. Use pct or "
                "random_forest, or give `targets` and no `clustering`."
            )
        if has_no_targets and settings.per_target:
            raise InputError("The data has no targets, so `per_target` has nothing to part. Leave it out.")

    @classmethod
    def _structures(cls, settings: TableSettings, data: TableData, jobs: int) -> Structures | None:
        if not data.targets.schema.series:
            return None
        if settings.per_target or not cls.takes_series:
            raise InputError(
                "Series suit a pct, its ensembles and the baseline, without `per_target`. Use one of those."
            )
        if settings.weighting().targets:
            raise InputError("A series is one target, so `target_weights` has nothing to weigh. Leave it out.")
        if callable(data.distance):
            return Structures(list(data.structures or ()), data.distance)
        return Structures(data.targets.numbers, data.distance or "dtw", jobs)

    def scores(self, examples: Table | Matrix, trees: int | None = None, jobs: int = 1) -> np.ndarray:
        values = feature_values(examples, self.features)
        with Threads(jobs) as threads:
            return self.assemble([each.predictor.predict(values, threads, self.voters(trees)) for each in self.members])

    @property
    def has_intervals(self) -> bool:
        return bool(self.calibration and self.targets.numeric_count)

    def check_interval(self, level: float) -> None:
        """Raise InputError unless it has them, and warn where too few rows vouch for this level."""
        require_level(level)
        if not self.targets.numeric_count or self.targets.stand_ins:
            raise InputError("Intervals are for numeric targets, and this model has none. Ask for no interval.")
        if self.training_range and not self.calibration:
            raise InputError("Intervals are for numbers, and this model predicts structures. Ask for no interval.")
        self._intervals().warn_of_few_rows(level, self.targets)

    def _intervals(self) -> Intervals:
        if not (self.calibration and (intervals := self.calibration.get().intervals)):
            raise InputError("This model is from an older smrf, which calibrated no intervals. Train it again.")
        return intervals

    def interval_features(self) -> list[str]:
        """`used_features`, and those that set the intervals' width."""
        return [*self.used_features(), *(self.features.names[each] for each in self._intervals().noise.inputs())]

    def bounds(self, examples: Table | Matrix, scores: np.ndarray, level: float, jobs: int = 1) -> Bounds:
        with Threads(jobs) as threads:
            return self._intervals().bounds(feature_values(examples, self.features), scores, level, threads)

    def outside_range(self, rows: Table, skipped: Collection[str] = ()) -> list[str]:
        """For each row, words for the features in which it leaves the training range. Categories are as written."""
        if not self.training_range:
            raise InputError("This model is from an older smrf, which kept no training range. Train it again.")
        return self.training_range.get().outside(rows, skipped)

    def learned_thresholds(self) -> Thresholds | None:
        return self.calibration.get().thresholds if self.calibration and may_have_thresholds(self.targets) else None

    def deciding_thresholds(self) -> Thresholds:
        return self.learned_thresholds() or Thresholds.at_half(self.targets)

    @property
    def thresholds(self) -> pd.Series:
        """The score above which each label, or the rare one of two levels, is decided."""
        return self.deciding_thresholds().table(self.targets)

    def check_deciding(self) -> None:
        if self.targets.numeric_count == len(self.targets.names):
            raise InputError("Decisions are for labels and classes, and this model has none. Ask for no decision.")
        if may_have_thresholds(self.targets) and not self.learned_thresholds():
            warnings.warn(
                "This model is from an older smrf, which learned no thresholds, so it decides at 0.5. Train it again "
                "to find rare labels.",
                stacklevel=3,
            )

    def voters(self, trees: int | None) -> int | None:
        """How many of a member's trees predict, where so many are asked for."""
        return trees

    @property
    def caps_scores(self) -> bool:
        """Whether its members could score a class above its parents. Separate ones know nothing of the hierarchy."""
        return bool(self.targets.hierarchy) and (len(self.members) > 1 or not self.members[0].predictor.obeys_hierarchy)

    def assemble(self, by_member: list[np.ndarray]) -> np.ndarray:
        scores = by_member[0] if len(by_member) == 1 else np.hstack(by_member)
        if self.targets.hierarchy and self.caps_scores:
            self.targets.hierarchy.cap(scores)
        return scores

    def predict_file(
        self, path: Path, edges: Path | None, given: NewDataOptions, jobs: int = 1, options: PredictionOptions = PLAIN
    ) -> pd.DataFrame:
        return prediction_files.predict_file(self, path, edges, given, jobs, options)

    def used_features(self) -> list[str]:
        """The others, such as any that were empty in training, may hold anything."""
        names = self.features.names
        used = {position for member in self.members for position in member.predictor.inputs(len(names)).tolist()}
        return [name for position, name in enumerate(names) if position in used]

    @property
    def feature_importances(self) -> np.ndarray:
        """Each feature's share of the variance reduction."""
        gains = np.sum([member.predictor.gains(len(self.features.names)) for member in self.members], axis=0)
        return gains / (gains.sum() or 1.0)

    def reliance(self) -> dict[str, float]:
        shares = pd.Series(self.feature_importances, self.features.names)
        return shares[shares > 0].sort_values(ascending=False, kind="stable").to_dict()

    @property
    def trees(self) -> list[TreeView]:
        """Of all members, in order."""
        return [view for member in self.members for view in member.predictor.views(self.features)]

    def apply(self, examples: Table | Matrix) -> np.ndarray:
        """Each row's leaf in each of `trees`."""
        if not (views := self.trees):
            raise InputError(f"A model of the kind {self.settings.kind} has no trees on the features themselves.")
        values = feature_values(examples, self.features)
        return np.column_stack([view.apply(values) for view in views])

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        return {"nodes": sum(member.predictor.node_count(self.voters(trees)) for member in self.members)}

    def member_schemas(self) -> list[TargetSchema]:
        if self.settings.per_target:
            return [self.targets.only(name) for name in self.targets.columns]
        return [self.targets]

    def describe(self) -> dict[str, Node]:
        described = {}
        for member, schema in zip(self.members[:MOST_DESCRIBED], self.member_schemas(), strict=False):
            target = schema.names[0] if self.settings.per_target else ""
            for tree, title in enumerate(member.titles()):
                name = ", ".join(filter(None, [target, title]))
                described[name] = member.predictor.describe(tree, self.features, schema)
        return described

    @property
    def leaf_tables(self) -> dict[FindingKind, pd.DataFrame]:
        """The leaves and splits of each member's first tree, in full."""
        if not self.has_clusters:
            return {}
        trees = [
            ClusterTables(member.predictor.views(self.features)[0], schema, clusters, self.settings.per_target)
            for member, schema in zip(self.members, self.member_schemas(), strict=True)
            if (clusters := member.predictor.clusters_of(0))
        ]
        return join_tables(trees)

    def check(self) -> None:
        features, targets = self.features, self.targets
        require(len(set(features.names)) == len(features.names) > 0 and all(features.levels.values()), "bad features")
        require(len(set(targets.names)) == len(targets.kinds) and all(targets.levels.values()), "bad targets")
        for hierarchy in filter(None, [targets.hierarchy, self.reading.hierarchy]):
            require(sorted(hierarchy.top_down) == list(range(len(hierarchy.names))), "bad hierarchy")
        for member, schema in zip(self.members, self.member_schemas(), strict=True):
            member.predictor.check(len(features.names), schema)
        if self.background is not None:
            require(len(self.background) and self.background.shape[1] == len(features.names), "bad background")
        if self.training_range:
            self.training_range.get().check(features)
        if self.calibration:
            self.calibration.get().check(len(features.names), targets)
