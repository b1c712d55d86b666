"""Estimators for graphs with any targets, and the transformer that turns graphs into a table."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.data.containers.table import Table
from smrf_cli.data.reading.overlap import fingerprint
from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError
from smrf_cli.models.estimators.base import seed_of
from smrf_cli.models.estimators.classes import estimator_class
from smrf_cli.models.estimators.graphs import GraphEstimator, training_graphs, with_dependence
from smrf_cli.models.estimators.tables import TableEstimator
from smrf_cli.models.graphs.base import encode_training
from smrf_cli.models.graphs.data import GraphData
from smrf_cli.models.graphs.encoding import encode
from smrf_cli.models.patterns.model import PatternModel
from smrf_cli.models.patterns.tabulating import READABLE_CHAINS, Drawing, draw_columns
from smrf_cli.models.storage.model_file import SavedEstimator
from smrf_cli.models.tables.model import TableModel


class PatternEstimator(GraphEstimator):
    """`X` is a list of graphs, each a DataFrame with one row per object, or a pair of that and its edges.

    `y` may mix numeric and nominal targets, with gaps, or be the `Targets` of a file. `attributes`, `angles`,
    `directed` and `world_coordinates` are the data keys of those names.
    """

    form = "patterns"
    role = ""  # of the estimator for tables that reads `y` and shapes the predictions
    model_: PatternModel

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = tags.target_tags.required = True
        return tags

    def fit(
        self,
        X: Iterable[Any],
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        order: Any = None,
        coordinates: Any = None,
    ) -> Self:
        """All but `X` have a value or row for each graph. Only the weights' ratios count."""
        with self._fitting() as settings:
            graphs = Graphs.of(X)
            on_table = self._table_estimator()
            targets = on_table.read_targets(y)
            if len(targets) != len(graphs):
                raise InputError(
                    f"Expected a row of y for each of the {len(graphs)} graphs, but it has {len(targets)}."
                )
            graphs, options = training_graphs(self, graphs, fingerprint(targets.numbers, targets.classes))
            data = GraphData(graphs, targets, options=options)
            self._learn(settings, with_dependence(data, groups, sample_weight, order, coordinates))
            self._hand_over(on_table, on_table.is_flat_)
        return self

    def _table_estimator(self) -> Any:
        return estimator_class(f"PCTForest{self.role}")(n_jobs=self.n_jobs)

    def _hand_over(self, on_table: TableEstimator, flat: bool) -> None:
        on_table.adopt(self.model_.table, SavedEstimator(name=type(on_table).__name__, parameters={}, flat=flat))
        self._on_table = on_table

    def _features(self, X: Iterable[Any]) -> Table:
        return self.model_.features(Graphs.of(X), self._jobs())

    @property
    def n_outputs_(self) -> int:
        return len(self.model_.table.targets.names)

    @property
    def ranking_(self) -> pd.DataFrame:
        return self.model_.table.ranking  # type: ignore[attr-defined]

    def scores(self, X: Iterable[Any]) -> np.ndarray:
        """Predictions as one matrix: numeric targets, and then each level's or label's probability."""
        return self.model_.scores(Graphs.of(X), jobs=self._jobs())

    def predict(self, X: Iterable[Any]) -> Any:
        features = self._features(X)
        return self._on_table.predict(features)

    def predict_interval(self, X: Iterable[Any], level: float = 0.9) -> tuple[Any, Any]:
        """The low and the high ends, each shaped as `predict` shapes the numeric targets."""
        self.model_.table.check_interval(level)
        features = self.model_.features(Graphs.of(X), self._jobs(), for_intervals=True)
        return self._on_table.predict_interval(features, level)

    @available_if(lambda self: not isinstance(self, RegressorMixin))
    def predict_proba(self, X: Iterable[Any]) -> pd.DataFrame:
        """Each label's score, and each level's probability as `TARGET=LEVEL`."""
        features = self._features(X)
        return self._on_table.predict_proba(features)

    @available_if(lambda self: not isinstance(self, RegressorMixin))
    def decide(self, X: Iterable[Any]) -> pd.DataFrame:
        """As `predict`, but by the learned thresholds, and with 0 or 1 for each label."""
        features = self._features(X)
        return self._on_table.decide(features)

    def explain(self, X: Iterable[Any], targets: Any = None, top: int | None = 20) -> pd.DataFrame:
        """What the `top` patterns add to each graph's scores, as `smrf explain` writes it, with `row` from 1."""
        features = self._features(X)
        return self._on_table.explain(features, targets, top)

    def score(self, X: Iterable[Any], y: Any, sample_weight: Any = None) -> float:
        """The mean over targets of R² for numeric ones and accuracy for the others. Gaps in `y` are left out."""
        features = self._features(X)
        return self._on_table.score(features, y, sample_weight)

    def saved(self) -> SavedEstimator:
        return super().saved().model_copy(update={"flat": self._on_table.is_flat_})

    def adopt(self, model: Any, saved: SavedEstimator) -> None:
        super().adopt(model, saved)
        self._hand_over(self._table_estimator(), saved.flat)


class PatternRegressor(RegressorMixin, PatternEstimator):
    """`X` is a list of graphs, each a DataFrame with one row per object, or a pair of that and its edges.

    `y` is one numeric target or a matrix of them, in which NaN is a gap. `attributes`, `angles`, `directed` and
    `world_coordinates` are the data keys of those names.
    """

    role = "Regressor"
    score = PatternEstimator.score


class PatternTransformer(TransformerMixin, BaseEstimator):
    """Turns graphs into a DataFrame whose column names are sentences: counts of patterns, and matches of chains.

    It never looks at `y`. `brief=False` adds finer patterns, and how clearly each chain matches, as `smrf_forest` has
    them. `rules` random chains are drawn where objects hold more than categories. `attributes`, `angles`, `directed`
    and `world_coordinates` are the data keys of those names.
    """

    def __init__(
        self,
        *,
        brief: bool = True,
        rules: int = READABLE_CHAINS,
        attributes: Any = None,
        angles: Any = None,
        directed: bool = False,
        world_coordinates: bool | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.brief = brief
        self.rules = rules
        self.attributes = attributes
        self.angles = angles
        self.directed = directed
        self.world_coordinates = world_coordinates
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> pd.DataFrame:
        if not isinstance(self.rules, int | np.integer) or self.rules < 0:
            raise InputError(f"PatternTransformer(rules={self.rules!r}): give a whole number from 0 up.")
        graphs, reading = training_graphs(self, Graphs.of(X))
        schema, scenes = encode_training(graphs, reading)
        random = np.random.default_rng(seed_of(self.random_state))
        with Threads(effective_n_jobs(self.n_jobs)) as threads:
            self.columns_, values = draw_columns(schema, scenes, Drawing(self.rules, brief=self.brief), random, threads)
        self.reading_ = reading
        return self._frame(values, X)

    def transform(self, X: Iterable[Any]) -> pd.DataFrame:
        check_is_fitted(self)
        scenes, _ = encode(self.columns_.schema, Graphs.of(X), self.columns_.attributes(), self.reading_)
        with Threads(effective_n_jobs(self.n_jobs)) as threads:
            return self._frame(self.columns_.values(scenes, threads), X)

    def _frame(self, values: sparse.csr_array, X: Iterable[Any]) -> pd.DataFrame:
        """A Series' index is kept, since pandas joins other columns by it."""
        index = X.index if isinstance(X, pd.Series) else None
        return pd.DataFrame(values.toarray(), index, self.get_feature_names_out(), copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self.columns_.header.names, object)

    def before(self, table: TableModel) -> PatternModel:
        """The model of graphs that it makes with one that learned from its table."""
        if list(table.features.names) != list(self.get_feature_names_out()):
            raise InputError("The estimator was not fitted on this transformer's table. Fit the pipeline as a whole.")
        return PatternModel.model_construct(
            settings=table.settings,
            seed=table.seed,
            graph_schema=self.columns_.schema,
            reading=self.reading_,
            columns=self.columns_,
            table=table,
        )

    @classmethod
    def of_model(cls, model: PatternModel) -> Self:
        """The one that makes its table."""
        transformer = cls(**GraphEstimator.data_parameters_of(model), random_state=model.seed)
        transformer.columns_ = model.columns
        transformer.reading_ = model.reading
        return transformer
