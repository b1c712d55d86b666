"""Labelled graphs in an experiment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import smrf_cli
from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.data.options import GraphOptions
from smrf_cli.data.reading.attributes import ColumnGroup
from smrf_cli.data.reading.graph_columns import LeftOut
from smrf_cli.errors import InputError, abridge
from smrf_cli.evaluation.roc import FALSE_POSITIVE_RATES, auc, mean_roc
from smrf_cli.experiment.dataset import Assessment, Dataset, Predicted, frame_content
from smrf_cli.models.base import Model
from smrf_cli.models.settings import ModelSettings
from smrf_cli.models.graphs.model import prediction_frame
from smrf_cli.models.graphs.schema import infer_schema
from smrf_cli.models.graphs.tracks import Tracks

ESTIMATORS = {"smrf_tree": "SMRFTreeClassifier", "smrf_forest": "SMRFForestClassifier"}


@dataclass(kw_only=True)
class GraphDataset(Dataset):
    holds = examples = "graphs"
    pools_folds = False
    main_metric = "auc"

    graphs: Graphs
    labels: np.ndarray
    classes: np.ndarray
    positive: int | None  # among the classes
    attributes: list[ColumnGroup]
    left_out: LeftOut
    options: GraphOptions

    def __len__(self) -> int:
        return len(self.graphs)

    def _declared(self) -> dict[str, list[str]]:
        return {group.name: group.columns for group in self.attributes}

    def summary(self) -> str:
        schema = infer_schema(self.graphs, self._declared(), self.options.angles, self.options.directed)
        sizes = np.diff(Tracks(self.graphs, schema.timed).graph_starts)
        extent = f"{sizes.min()} to {sizes.max()}" if sizes.min() < sizes.max() else sizes.max()
        objects = f"{extent} {'tracks' if schema.timed else 'objects'}"
        counts = [
            f"{name}{' (positive)' if index == self.positive else ''}: {(self.labels == name).sum():,}"
            for index, name in enumerate(self.classes)
        ]
        angles = {each.columns[0]: f"angle in {each.unit}" for each in schema.attributes if each.kind == "angle"}
        temporal = {each.columns[0]: each.temporal for each in schema.attributes if each.temporal}

        def nature(kind: str, columns: list[str]) -> str:
            if kind != "vector":
                return kind
            return (
                abridge(columns, 3) if len(columns) > 1 else angles.get(columns[0], temporal.get(columns[0], "number"))
            )

        attributes = [f"{name} ({nature(kind, columns)})" for name, kind, columns in self.attributes]
        notes = {
            "labels": abridge(counts),
            "attributes": abridge(attributes, 10),
            "left out as ids (`attributes:` keeps one)": abridge(self.left_out.names),
        }
        if self.groups is None and self.left_out.groups:
            notes["graphs that share it belong in one fold"] = f"give `group: {self.left_out.groups[0]}`"
        notes["edges"] = f"{len(self.graphs.edges.objects):,}" if self.graphs.edges else ""
        return "; ".join(
            [
                f"{self.size_in_words()}{',' * (len(self) > self.training_size)} of {objects}",
                *(f"{name}: {text}" for name, text in notes.items() if text),
            ]
        )

    def strata(self) -> np.ndarray:
        codes = np.searchsorted(self.classes, self.labels)
        return codes if self.positive is None else codes == self.positive

    def estimator(self, settings: ModelSettings) -> Model:
        positive = None if self.positive is None else self.classes.tolist()[self.positive]
        data_keys = self.options.model_dump(include={"angles", "directed"})
        return getattr(smrf_cli, ESTIMATORS[settings.kind])(
            **settings.parameters(), **data_keys, attributes=self._declared(), positive=positive
        )

    def fit(self, model: Any, rows: np.ndarray) -> None:
        if len(absent := np.setdiff1d(self.classes, self.labels[rows])):
            raise InputError(
                f"no training graph has the label '{absent[0]}'. Spread each class over several folds or groups."
            )
        model.fit(self.inputs(rows), self.labels[rows], None if self.groups is None else self.groups[rows])
        model.reading_ = self.options.model_copy(update={"ignore": []})

    def inputs(self, rows: np.ndarray) -> Graphs:
        return self.graphs.take(rows)

    def _binary(self, predicted: Predicted, index: int) -> tuple[np.ndarray, np.ndarray]:
        return self.labels[predicted.rows] == self.classes[index], predicted.scores[:, index]

    def assess(self, folds: Sequence[Predicted]) -> Assessment:
        """With more than two classes, the AUC is the mean of each class's against the rest."""
        pooled = Predicted.pool(folds)
        indices = range(len(self.classes)) if self.positive is None else [self.positive]
        areas = pd.Series([auc(*self._binary(pooled, index)) for index in indices])
        roc = mean_roc(self._binary(fold, index) for fold in folds for index in indices)
        accuracy = np.mean(self.classes[pooled.scores.argmax(axis=1)] == self.labels[pooled.rows])
        curves = {"roc": {"x": FALSE_POSITIVE_RATES, "y": roc[0], "sd": roc[1]}} if roc else {}
        return Assessment({"auc": areas.mean(), "accuracy": float(accuracy)}, curves=curves)

    def metric_names(self) -> list[str]:
        return ["auc", "accuracy"]

    def predictions(self, predicted: Predicted, folds: np.ndarray) -> pd.DataFrame:
        known = pd.DataFrame(
            {"fold": folds, "graph": self.graphs.names[predicted.rows], "label": self.labels[predicted.rows]}
        )
        return pd.concat([known, prediction_frame(predicted.scores, self.classes, self.positive)], axis=1)

    def _content(self) -> Any:
        tables = [(frame_content(each.objects), each.starts) for each in (self.graphs, self.graphs.edges) if each]
        keys = self.options.angles, self.options.directed
        return tables, repr((self.graphs.names.tolist(), self.attributes, self.labels.tolist(), self.positive, keys))
