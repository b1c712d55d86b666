"""Estimators for graphs."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import ValidationError
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.data.options import GraphOptions
from smrf_cli.data.reading.graph_columns import without_ids
from smrf_cli.data.reading.graph_targets import MOST_CLASSES
from smrf_cli.data.reading.molecules import SMILES
from smrf_cli.data.typing.identifiers import warn_of_left_out
from smrf_cli.data.typing.labels import obvious_positive
from smrf_cli.errors import InputError, abridge
from smrf_cli.models.base import group_codes
from smrf_cli.models.description import Verdict
from smrf_cli.models.estimators.base import Estimator, bad_parameter
from smrf_cli.models.estimators.inputs import sample_weights, times_and_places
from smrf_cli.models.graphs.data import GraphData
from smrf_cli.models.graphs.model import GraphModel
from smrf_cli.models.storage.model_file import SavedEstimator

GRAPH_KEYS = {"attributes": None, "angles": None, "directed": False, "world_coordinates": None}


def training_graphs(estimator: Any, graphs: Graphs, outcomes: np.ndarray | None = None) -> tuple[Graphs, GraphOptions]:
    """Without ids, and with the estimator's data keys. `outcomes` are equal for graphs with equal targets."""
    given = {key: getattr(estimator, key) for key in GRAPH_KEYS}
    if graphs.structures is not None:  # so that the saved model reads files of molecules
        given["smiles"] = SMILES
    try:
        options = GraphOptions.model_validate({key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        raise bad_parameter(estimator, error) from None
    graphs, left_out = without_ids(graphs, options.attributes, np.arange(len(graphs)) if outcomes is None else outcomes)
    warn_of_left_out(left_out.names, "`attributes` keeps one.")
    return graphs, options


def with_dependence(data: GraphData, groups: Any, sample_weight: Any, order: Any, coordinates: Any) -> GraphData:
    """With the further arguments of `fit`, and ready to be learned from."""
    graphs = data.graphs
    weights = sample_weights(graphs.weights if sample_weight is None else sample_weight, len(graphs))
    times, points = times_and_places(graphs, order, coordinates, len(graphs))
    codes = group_codes(groups, len(graphs))
    return replace(data, groups=codes, weights=weights, order=times, coordinates=points).for_learning()


class GraphEstimator(Estimator):
    data_parameters = GRAPH_KEYS

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    @classmethod
    def data_parameters_of(cls, model: Any) -> dict[str, Any]:
        return model.reading.model_dump(include=set(GRAPH_KEYS))


class GraphClassifier(ClassifierMixin, GraphEstimator):
    """`X` is a list of graphs, each a DataFrame with one row per object, or a pair of that and its edges.

    `attributes`, `angles`, `directed`, `world_coordinates` and `positive` are the data keys of those names.
    """

    form = "graphs"
    data_parameters = GRAPH_KEYS | {"positive": None}
    positive: Any
    model_: GraphModel

    def fit(
        self,
        X: Iterable[Any],
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        order: Any = None,
        coordinates: Any = None,
    ) -> Self:
        """All but `X` have one value a graph, or for `coordinates` a pair. Only the weights' ratios count."""
        with self._fitting() as settings:
            graphs = Graphs.of(X)
            labels = np.asarray(y)
            if labels.shape != (len(graphs),) or pd.isna(labels).any():
                raise InputError(
                    f"Expected one label for each of the {len(graphs)} graphs, and no gaps. SMRFForest takes any y."
                )
            self.classes_ = np.unique(labels)
            positive = self._positive(self.classes_.tolist())
            graphs, options = training_graphs(self, graphs, labels)
            data = GraphData.of_labels(graphs, labels, self.classes_, positive=positive, options=options)
            self._learn(settings, with_dependence(data, groups, sample_weight, order, coordinates))
        return self

    def _positive(self, classes: list[Any]) -> int | None:
        if not 2 <= len(classes) <= MOST_CLASSES:
            raise InputError(f"Expected from 2 to {MOST_CLASSES} classes, but the labels are: {abridge(classes)}.")
        if self.positive is None:
            return obvious_positive(classes)
        if self.positive not in classes or len(classes) > 2:
            raise InputError(f"positive={self.positive!r} must be one of two labels, which are: {abridge(classes)}.")
        return classes.index(self.positive)

    @property
    def n_outputs_(self) -> int:
        return self.classes_.ndim

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        """One column for each of `classes_`."""
        return self.model_.scores(Graphs.of(X), jobs=self._jobs())

    scores = predict_proba

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def verdicts(self) -> dict[str, Verdict]:
        """The concepts in sentences, by the titles of `describe`."""
        return self.model_.verdicts()

    def explain(self, X: Iterable[Any]) -> pd.DataFrame:
        """What `smrf predict` writes: each graph's probability and prediction, and the objects that matched."""
        return self.model_.explain(Graphs.of(X), self._jobs())

    def locate(self, X: Iterable[Any]) -> pd.DataFrame:
        """For graphs that lack one object of the concept: which variable it is, and the values that it should have."""
        return self.model_.locate(Graphs.of(X))

    def adopt(self, model: Any, saved: SavedEstimator) -> None:
        super().adopt(model, saved)
        self.classes_ = np.array(model.classes)

    @classmethod
    def data_parameters_of(cls, model: Any) -> dict[str, Any]:
        positive = None if model.positive is None else model.classes[model.positive]
        return super().data_parameters_of(model) | {"positive": positive}
