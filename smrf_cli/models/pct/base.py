"""What all estimators for tables share: reading `X` and `y`, one model per target, predicting and storing."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from smrf_cli.data.containers.table import Refinement, Table
from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.data.formats.frames import as_pandas
from smrf_cli.data.names import unused_name
from smrf_cli.data.options import NewDataOptions
from smrf_cli.data.reading.new_data import Reading, ReadTable
from smrf_cli.engine.pct import importance, medoids
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels.layout import Limits, Ranks
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads, serial_algebra
from smrf_cli.errors import InputError
from smrf_cli.models.base import Model, State, group_codes, require
from smrf_cli.models.description import Node
from smrf_cli.models.pct import channels, inputs, storage
from smrf_cli.models.pct.scoring import mean_score
from smrf_cli.models.pct.structures import Distance, Structures, as_series
from smrf_cli.models.pct.words import describe_prototype, describe_tree

MOST_DESCRIBED = 20  # trees of a per-target model


@dataclass
class Problem:
    """What one member of a model learns from."""

    training: Training
    schema: TargetSchema
    structures: Structures | None
    seed: int
    threads: Threads

    def finish(self, tree: Grown) -> Forest:
        """The tree with its leaves' prototypes."""
        if self.structures:
            return Forest.of(tree, medoids.leaf_medoids(tree, self.structures.distances), 1)
        return Forest.of_means(self.training, tree)


@dataclass
class Member:
    """The model of all targets, or of one."""

    forest: Forest
    facts: dict[str, Any] = field(default_factory=dict)  # JSON: what the learner chose or found
    extras: dict[str, np.ndarray] = field(default_factory=dict)


class _Stored(BaseModel):
    features: list[str]
    levels: dict[str, list[str]]
    types: dict[str, Refinement] = {}
    named: bool
    targets: TargetSchema
    reading: Reading
    classes: list[list[Any]]
    flat: bool
    members: list[dict[str, Any]]


@dataclass(repr=False, eq=False, kw_only=True)
class TableModel(Model):
    """`X` is an array, a sparse matrix or a DataFrame, whose text columns are nominal. NaN is missing."""

    takes_structures: ClassVar[bool] = True

    per_target: bool = False
    distance: Distance | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    @abstractmethod
    def _learn(self, problem: Problem) -> Member: ...

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows with equal `groups` stay together in every sample and every inner estimate."""
        with self._fitting():
            self._fit(X, as_pandas(y), sample_weight, groups)
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> None:
        self._checked = self._settings(self.settings_type)
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        features, self.reading_ = inputs.training_features(self, X)
        if isinstance(X, ReadTable):
            sample_weight = X.weights if sample_weight is None else sample_weight
            groups = X.groups if groups is None else groups
        self._flat = False  # y is one-dimensional
        self._classes: list[np.ndarray] = []  # of nominal targets, where y gave them as other than text
        targets = self._read_targets(y)
        if len(targets) != len(features):
            raise InputError(f"X and y have inconsistent numbers of samples: {len(features)} and {len(targets)}.")
        weights = inputs.row_weights(sample_weight, targets.informative)
        channels.require_values(targets, weights)
        self.features_ = Table(np.empty((0, len(features.names))), features.names, features.levels, features.types)
        self.targets_ = targets.schema
        self._usable_rows = int(np.count_nonzero(weights))
        self.structures_ = self._structures(y, targets)
        seed, groups = self._seed(), group_codes(groups, len(features))
        nominal = np.array([len(features.levels.get(name, ())) > 2 for name in features.names])
        with self._threads() as threads:
            ranks = rank_features(features.values, nominal, threads, weights)

            def learn(part: Targets, own: Threads) -> Member:
                training = replace(self._training(features, ranks, part, weights * part.informative), groups=groups)
                return self._learn(Problem(training, part.schema, self.structures_, seed, own))

            if self.per_target:
                self.members_ = threads.map(lambda name: learn(targets.only(name), Threads()), targets.schema.columns)
            else:
                self.members_ = [learn(targets, threads)]
        self._conclude(targets)

    @property
    def n_outputs_(self) -> int:
        return len(self.targets_.names)

    def _conclude(self, targets: Targets) -> None:
        """Derive what spans the members."""

    def _read_targets(self, y: Any) -> Targets:
        if isinstance(y, Targets):
            return y
        if self.distance is None:
            return self._read_plain_targets(y)
        return (
            as_series(y) if isinstance(self.distance, str) else Targets.of_numbers(np.zeros((len(y), 1)), ["y"], True)
        )

    def _read_plain_targets(self, y: Any) -> Targets:
        return inputs.mixed_targets(y)

    def _structures(self, y: Any, targets: Targets) -> Structures | None:
        if not targets.schema.series:
            return None
        if self.per_target or not self.takes_structures:
            raise InputError(
                "Series suit a pct, its ensembles and the baseline, without `per_target`. Use one of those."
            )
        if getattr(self._checked, "target_weights", None):
            raise InputError("A series is one target, so `target_weights` has nothing to weigh. Leave it out.")
        if callable(self.distance):
            return Structures(list(y), self.distance)
        if self.distance not in (None, "dtw", "euclidean", "qdm", "correlation"):
            raise InputError(f"distance={self.distance!r}: give dtw, euclidean, qdm, correlation or a function.")
        return Structures(targets.numbers, self.distance or "dtw", self._threads().count)

    def _training(self, features: Table, ranks: Ranks, targets: Targets, weights: np.ndarray) -> Training:
        if self.structures_:
            with serial_algebra():
                embedded, outputs = medoids.embed(self.structures_.distances, weights)
            return Training(features.values, ranks, embedded, outputs, np.ones(outputs.dense.shape[1]), weights)
        settings = self._checked.model_dump(include={"target_weights", "w0", "parent_weights", "criterion"})
        weighting = settings.get("target_weights"), settings.get("w0", 1), settings.get("parent_weights", "mean")
        by_target = np.ones(1) if self.per_target else channels.target_weights(targets.schema, *weighting)
        encoded = channels.encode(targets, by_target, weights, settings.get("criterion") == "entropy")
        return Training(features.values, ranks, *encoded, weights)

    def _predictor(self, member: Member) -> Forest:
        if (structures := self.structures_) is None:
            return member.forest
        return medoids.MedoidForest(**vars(member.forest), measure=lambda: structures.distances)

    def _voters(self, member: Member, trees: int | None) -> range:
        return range(min(trees or len(member.forest), len(member.forest)))

    def _inputs_of(self, member: Member) -> np.ndarray:
        return pd.unique(member.forest.structure.nodes["feature"])

    def _used_features(self) -> list[str]:
        """The others, such as any that were empty in training, may hold anything."""
        used = {position for member in self.members_ for position in self._inputs_of(member)}
        return [name for position, name in enumerate(self.features_.names) if position in used]

    def _raw_scores(self, X: Any, trees: int | None = None) -> np.ndarray:
        check_is_fitted(self, "members_")
        values = inputs.new_features(self, X, self.features_, self.reading_, self._used_features)
        with self._threads() as threads:
            return self._assemble(
                [self._predictor(each).predict(values, threads, self._voters(each, trees)) for each in self.members_]
            )

    def _assemble(self, parts: list[np.ndarray]) -> np.ndarray:
        if len(parts) == 1:
            return parts[0]
        scores = np.hstack(parts)
        if self.targets_.hierarchy:  # separate models know nothing of it
            self.targets_.hierarchy.cap(scores)
        return scores

    def scores(self, X: Any, trees: int | None = None) -> np.ndarray:
        scores = self._raw_scores(X, trees)
        return self.structures_.pick(scores[:, 0]) if self.structures_ else scores

    def predict(self, X: Any) -> Any:
        """A DataFrame with one column a target. With a distance function, a list of training targets."""
        if callable(self.distance):
            rows = self._raw_scores(X)[:, 0]
            return [self.structures_.items[int(row)] for row in rows if self.structures_]
        return self._predictions(self.scores(X))

    def _predictions(self, scores: np.ndarray) -> Any:
        return self.targets_.frame(scores)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The mean over targets of R² for numeric ones and accuracy for the others. Gaps in `y` are left out."""
        return mean_score(self.targets_, self.scores(X), as_pandas(y), sample_weight)

    def predict_file(self, path: Path, edges: Path | None = None, given: NewDataOptions | None = None) -> pd.DataFrame:
        if edges:
            raise InputError("--edges is for graphs, but this model reads tables. Leave it out.")
        given = given or NewDataOptions.model_validate({})
        features, keys = self.reading_.read(path, given, self.features_, self._used_features)
        frame = self.targets_.frame(self.scores(features))
        if keys is not None:
            frame.insert(0, unused_name(str(self.reading_.key), frame.columns), keys)
        return frame

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the variance reduction."""
        check_is_fitted(self, "members_")
        count = len(self.features_.names)
        gains = sum(importance.variance_reduction(member.forest, count)[:count] for member in self.members_)
        return np.asarray(gains / (np.sum(gains) or 1.0))

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        return {
            "nodes": sum(int(each.forest.structure.starts[self._voters(each, trees).stop, 0]) for each in self.members_)
        }

    def _member_schemas(self) -> list[TargetSchema]:
        return [self.targets_.only(name) for name in self.targets_.columns] if self.per_target else [self.targets_]

    def _titles(self, member: Member) -> list[str]:
        """Of the member's trees that are worth reading."""
        return [""]

    def describe(self) -> dict[str, Node]:
        described = {}
        for member, schema in zip(self.members_[:MOST_DESCRIBED], self._member_schemas(), strict=False):
            for tree, title in enumerate(self._titles(member)):
                name = ", ".join(filter(None, [schema.names[0] if self.per_target else "", title]))
                described[name] = self._describe(member, tree, schema)
        return described

    def _describe(self, member: Member, tree: int, schema: TargetSchema) -> Node:
        def describe_leaf(leaf: int) -> Node:
            scores = np.zeros((1, member.forest.width))
            member.forest.combine(np.array([[leaf]]), scores)
            if self.structures_:
                return self.structures_.describe(int(scores[0, 0]), np.flatnonzero(member.extras["row_leaves"] == leaf))
            return describe_prototype(scores[0], schema)

        return describe_tree(member.forest, tree, self.features_, describe_leaf)

    def _export(self) -> State:
        check_is_fitted(self, "members_")
        if callable(self.distance):
            raise InputError(
                "A model file runs no code, so it cannot hold a distance function. Use pickle for this model."
            )
        stored = _Stored.model_construct(
            features=self.features_.names,
            levels=self.features_.levels,
            types=self.features_.types,
            named=hasattr(self, "feature_names_in_"),
            targets=self.targets_,
            reading=self.reading_,
            classes=[each.tolist() for each in self._classes],
            flat=self._flat,
            members=[member.facts for member in self.members_],
        )
        arrays = {"series": self.structures_.items} if self.structures_ else {}
        for index, member in enumerate(self.members_):
            arrays |= storage.export_forest(member.forest, str(index))
            arrays |= {f"{index}/extras/{name}": array for name, array in member.extras.items()}
        return stored.model_dump(), arrays

    def _restore(self, facts: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        stored = _Stored.model_validate(facts)
        self.features_ = Table(np.empty((0, len(stored.features))), stored.features, stored.levels, stored.types)
        self.targets_, self.reading_, self._flat = stored.targets, stored.reading, stored.flat
        self._classes = [np.array(each) for each in stored.classes]
        self.n_features_in_ = len(stored.features)
        if stored.named:
            self.feature_names_in_ = np.array(stored.features, object)
        require(len(set(stored.features)) == len(stored.features) > 0 and all(stored.levels.values()), "bad features")
        require(
            len(set(stored.targets.names)) == len(stored.targets.kinds) and all(stored.targets.levels.values()),
            "bad targets",
        )
        for hierarchy in filter(None, [stored.targets.hierarchy, stored.reading.hierarchy]):
            require(sorted(hierarchy.top_down) == list(range(len(hierarchy.names))), "bad hierarchy")
        self.structures_ = None
        if stored.targets.series:
            self.structures_ = Structures(storage.typed(arrays, "series", np.float64, 2), self.distance or "dtw")
        extras: list[dict[str, np.ndarray]] = [{} for _ in stored.members]
        for name, array in arrays.items():
            index, found, own = name.partition("/extras/")
            if found:
                extras[int(index)][own] = array
        self.members_ = [
            Member(self._restore_forest(arrays, str(index), schema, extras[index]), member, extras[index])
            for index, (member, schema) in enumerate(zip(stored.members, self._member_schemas(), strict=True))
        ]

    def _restore_forest(
        self, arrays: dict[str, np.ndarray], prefix: str, schema: TargetSchema, extras: dict[str, np.ndarray]
    ) -> Forest:
        forest = storage.restore_forest(
            arrays, prefix, self.n_features_in_, 1 if self.structures_ else len(schema.owners)
        )
        if self.structures_:
            series = self.structures_.items
            require(series.shape[1] == len(schema.names), "the series have the wrong length")
            require(
                forest.leaves.dense.shape[1] and np.isin(forest.leaves.dense, range(len(series))).all(),
                "a medoid is out of range",
            )
        return forest


@dataclass(repr=False, eq=False, kw_only=True)
class WeightedModel(TableModel):
    target_weights: Mapping[str, float] | None = None
    w0: float = 0.75
    parent_weights: str = "mean"


@dataclass(repr=False, eq=False, kw_only=True)
class LimitedModel(WeightedModel):
    min_samples_leaf: float = 2
    max_depth: int | None = None

    def _limits(self, features: int = 2**30, random_tests: bool = False) -> Limits:
        depth = 2**30 if self.max_depth is None else min(int(self.max_depth), 2**30)
        least = float(self.min_samples_leaf)
        if least < 1:  # a share of the rows, as in scikit-learn
            least = float(math.ceil(least * self._usable_rows))
        return Limits(int(features), least, depth, 0.0, random_tests)
