"""Estimators for tables: for any targets, and as a regressor."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array

from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.formats.frames import as_pandas
from smrf_cli.data.reading.new_data import ReadTable
from smrf_cli.errors import InputError
from smrf_cli.models import registry
from smrf_cli.models.bounds import end_frame
from smrf_cli.models.estimators import inputs
from smrf_cli.models.estimators.base import Estimator
from smrf_cli.models.estimators.inputs import target_names
from smrf_cli.models.estimators.scoring import mean_score
from smrf_cli.models.predictions import probability_frame
from smrf_cli.models.storage.model_file import SavedEstimator
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.model import TableModel
from smrf_cli.models.tables.reasons.contributions import Contributions, Explainer, contributions
from smrf_cli.models.tables.reasons.lines import Lines, chosen_outputs
from smrf_cli.models.tables.structures import as_series

Names: TypeAlias = str | Iterable[str] | None


class TableEstimator(Estimator):
    """`X` is an array, a sparse matrix or a DataFrame, whose text columns are nominal. NaN is missing.

    `y` may mix numeric and nominal targets. With `distance`, its rows are series, or any structures for a function.
    """

    data_parameters = {"distance": None}  # noqa: RUF012
    distance: Any
    model_: TableModel

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        tags.target_tags.required = self._needs_targets()
        return tags

    def _needs_targets(self) -> bool:
        clusters = getattr(registry.model_type(self.kind), "takes_clustering", False)
        return not clusters or isinstance(self, RegressorMixin | ClassifierMixin)

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        clustering: Any = None,
        order: Any = None,
        coordinates: Any = None,
    ) -> Self:
        """Rows with equal `groups` stay together in every sample and every inner estimate.

        With `order`, a date or number for each row, inner folds test on later rows than they train on. With
        `coordinates`, a pair for each row, they are regions.

        `clustering` holds the columns that splits make alike, in place of `y`. Without `y`, the rows are clustered.
        """
        with self._fitting() as settings:
            if y is None and (self._needs_targets() or self.distance is not None):
                raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
            features = inputs.training_features(self, X)
            if isinstance(X, ReadTable):
                sample_weight = X.weights if sample_weight is None else sample_weight
                groups = X.groups if groups is None else groups
                clustering = X.clustered if clustering is None else clustering
            self.is_flat_ = False  # y is one-dimensional
            self._classes: list[np.ndarray] = []  # of each target, where y gave them as other than text
            clustered = inputs.clustered_columns(clustering, len(features))
            if y is None:
                columns = Targets.of(features.without_empty_columns(), ()) if clustered is None else clustered
                targets = columns.as_stand_ins()
                clustered = None
            else:
                targets = self.read_targets(y)
            if len(targets) != len(features):
                raise InputError(f"X and y have inconsistent numbers of samples: {len(features)} and {len(targets)}.")
            weights = inputs.sample_weights(sample_weight, len(features))
            structures = list(y) if callable(self.distance) else None
            times, points = inputs.times_and_places(X, order, coordinates, len(features))
            data = TableData(features, targets, clustered, weights, groups, self.distance, structures, times, points)
            self._learn(settings, data)
        return self

    def read_targets(self, y: Any) -> Targets:
        """It notes the shape and the types of `y`, which predictions then get."""
        self.is_flat_ = False
        self._classes = []
        return self._read_targets(as_pandas(y))

    def _read_targets(self, y: Any) -> Targets:
        if isinstance(y, Targets):
            return y
        if callable(self.distance):
            return Targets.of_numbers(np.zeros((len(y), 1)), ["y"], series=True)
        return self._read_plain_targets(y) if self.distance is None else as_series(y)

    def _read_plain_targets(self, y: Any) -> Targets:
        return inputs.mixed_targets(y)

    @property
    def n_outputs_(self) -> int:
        return len(self.model_.targets.names)

    @property
    def oob_prediction_(self) -> np.ndarray:
        """NaN for rows that every tree saw."""
        if (scores := getattr(self.model_, "out_of_bag_scores", None)) is None:
            raise AttributeError("Out-of-bag predictions need a model that was just fitted with oob_score=True.")
        return scores[:, 0] if self.is_flat_ and scores.shape[1] == 1 else scores

    def scores(self, X: Any, trees: int | None = None) -> np.ndarray:
        """Predictions as one matrix; of an ensemble, from its first `trees` if given."""
        return self.model_.scores(inputs.new_features(self, X, self.model_), trees, self._jobs())

    def predict(self, X: Any) -> Any:
        """With a distance function, a list of training targets."""
        scores = self.scores(X)
        if callable(self.distance):
            structures = self.model_.members[0].predictor.structures.items
            return [structures[int(row)] for row in scores[:, 0]]
        return self._predictions(scores)

    def _predictions(self, scores: np.ndarray) -> Any:
        return self.model_.targets.frame(scores)

    def _may_have_classes(self) -> bool:
        if isinstance(self, RegressorMixin):
            return False
        return "model_" not in vars(self) or set(self.model_.targets.kinds) != {"numeric"}

    @available_if(_may_have_classes)
    def decide(self, X: Any) -> Any:
        """As `predict`, but by the learned `thresholds_`, and with 0 or 1 for each label."""
        self.model_.check_deciding()
        return self._decisions(self.scores(X))

    def _decisions(self, scores: np.ndarray) -> Any:
        return self.model_.deciding_thresholds().frame(self.model_.targets, scores)

    @available_if(_may_have_classes)
    def predict_proba(self, X: Any) -> Any:
        """A DataFrame with each label's score, and each level's probability as `TARGET=LEVEL`."""
        scores = self.scores(X)
        return probability_frame(self.model_.targets, scores)

    @available_if(lambda self: not isinstance(self, ClassifierMixin))
    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[Any, Any]:
        """The low and the high ends, each shaped as `predict` shapes the numeric targets."""
        self.model_.check_interval(level)
        rows = inputs.new_table(self, X, self.model_, self.model_.interval_features)
        values = rows.recoded(self.model_.features.levels).values
        low, high = self.model_.bounds(values, self.model_.scores(values, jobs=self._jobs()), level, self._jobs())
        return self._ends(low), self._ends(high)

    def _ends(self, ends: np.ndarray) -> Any:
        return end_frame(self.model_.targets, ends)

    def outside_range(self, X: Any) -> np.ndarray:
        """For each row, words for the features in which it leaves the training range; for most, an empty text."""
        rows = inputs.new_table(self, X, self.model_, self.model_.used_features)
        return np.array(self.model_.outside_range(rows), object)

    def contributions(self, X: Any, targets: Names = None) -> Contributions:
        """What each feature, or each term of `rules`, adds to the rows' scores, as arrays.

        `targets` are names, patterns or `TARGET=LEVEL`; by default all.
        """
        values = inputs.new_features(self, X, self.model_)
        return contributions(self.model_, values, self._outputs(targets), self._jobs())

    def explain(self, X: Any, targets: Names = None, top: int | None = None) -> pd.DataFrame:
        """The same as the lines that `smrf explain` writes, with `row` from 1. `top` keeps the largest."""
        if top is not None and (not isinstance(top, Integral) or top < 1):
            raise InputError(f"top={top!r}: give a whole number from 1, or None.")
        values = inputs.new_features(self, X, self.model_)
        lines = Lines(Explainer.of(self.model_, self._outputs(targets)), top)
        return lines.table(values, 1 + np.arange(values.shape[0]), self._jobs())

    def _outputs(self, targets: Names) -> np.ndarray:
        patterns = [targets] if isinstance(targets, str) else [] if targets is None else list(map(str, targets))
        return chosen_outputs(self.model_.targets, patterns, "targets")

    def apply(self, X: Any) -> np.ndarray:
        """The number of each row's leaf in each of `trees_`: (rows, trees)."""
        return self.model_.apply(inputs.new_features(self, X, self.model_))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean over targets of R² for numeric ones and accuracy for the others. Gaps in `y` are left out.

        A model that was fitted without `y` is scored on the columns of `X`.
        """
        if y is None:
            y = inputs.stand_ins(self, X, self.model_)
        return mean_score(self.model_.targets, self.scores(X), as_pandas(y), sample_weight)

    def saved(self) -> SavedEstimator:
        if callable(self.distance):
            raise InputError(
                "A model file runs no code, so it cannot hold a distance function. Use pickle for this model."
            )
        classes = [each.tolist() for each in self._classes]
        named = hasattr(self, "feature_names_in_")
        return super().saved().model_copy(update={"named": named, "flat": self.is_flat_, "classes": classes})

    def adopt(self, model: Any, saved: SavedEstimator) -> None:
        super().adopt(model, saved)
        self.is_flat_ = saved.flat
        self._classes = [np.array(each) for each in saved.classes]
        self.n_features_in_ = len(model.features.names)
        if saved.named:
            self.feature_names_in_ = np.array(model.features.names, object)

    @classmethod
    def data_parameters_of(cls, model: Any) -> dict[str, Any]:
        return {"distance": model.members[0].predictor.structures.distance if model.targets.series else None}


class Regressor(RegressorMixin, TableEstimator):
    """`y` is one numeric target or a matrix of them; with `distance`, its rows are time series."""

    def _read_plain_targets(self, y: Any) -> Targets:
        numbers = check_array(y, ensure_2d=False, dtype=np.float64, ensure_all_finite="allow-nan", input_name="y")
        self.is_flat_ = numbers.ndim == 1
        numbers = numbers.reshape(len(numbers), -1)
        return Targets.of_numbers(numbers, target_names(y, numbers.shape[1]))

    def _predictions(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0] if self.is_flat_ else scores

    def _ends(self, ends: np.ndarray) -> np.ndarray:
        return self._predictions(ends)

    score = TableEstimator.score
