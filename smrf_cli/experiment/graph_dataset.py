"""Labelled graphs in an experiment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.reading.attributes import ColumnGroup
from smrf_cli.data.reading.graph_columns import LeftOut
from smrf_cli.errors import InputError, abridge
from smrf_cli.evaluation.precision_recall import average_precision
from smrf_cli.evaluation.roc import FALSE_POSITIVE_RATES, auc, mean_roc
from smrf_cli.evaluation.tables import brier_score, table_metrics
from smrf_cli.experiment.dataset import Assessment, Dataset, Predicted, frame_content
from smrf_cli.models.base import Model
from smrf_cli.models.description import Explanation
from smrf_cli.models.graphs import explanation
from smrf_cli.models.graphs.data import GraphData
from smrf_cli.models.graphs.model import GraphModel, prediction_frame
from smrf_cli.models.graphs.schema import infer_schema
from smrf_cli.models.graphs.tracks import Tracks

AREAS = {"auc": auc, "average_precision": average_precision}


@dataclass(kw_only=True)
class GraphDataset(Dataset):
    holds = examples = "graphs"
    pools_folds = False
    main_metric = "auc"

    data: GraphData  # whose options declare every attribute
    attributes: list[ColumnGroup]
    left_out: LeftOut

    def __len__(self) -> int:
        return len(self.data.graphs)

    @property
    def targets(self) -> Targets:
        return self.data.targets

    @property
    def labels(self) -> np.ndarray:
        return self.data.classes[self.data.class_codes]

    def summary(self) -> str:
        schema = infer_schema(
            self.data.graphs, self.data.options.attributes, self.data.options.angles, self.data.options.directed
        )
        sizes = np.diff(Tracks(self.data.graphs, schema.timed).graph_starts)
        extent = f"{sizes.min()} to {sizes.max()}" if sizes.min() < sizes.max() else sizes.max()
        objects = f"{extent} {'tracks' if schema.timed else 'objects'}"
        counts = [
            f"{name}{' (positive)' if index == self.data.positive else ''}: {(self.labels == name).sum():,}"
            for index, name in enumerate(self.data.classes)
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
        if self.data.weights is not None:
            weights = self.data.weights[: self.training_size]
            notes["weights"] = f"{weights.min():g} to {weights.max():g}"
        notes["edges"] = f"{len(self.data.graphs.edges.objects):,}" if self.data.graphs.edges else ""
        return "; ".join(
            [
                f"{self.size_in_words()}{',' * (len(self) > self.training_size)} of {objects}",
                *(f"{name}: {text}" for name, text in notes.items() if text),
            ]
        )

    def strata(self) -> np.ndarray:
        codes = self.data.class_codes
        return codes if self.data.positive is None else codes == self.data.positive

    def training_data(self, rows: np.ndarray) -> GraphData:
        data = self.data.take(rows)
        if len(absent := np.delete(data.classes, data.class_codes)):
            raise InputError(
                f"no training graph has the label '{absent[0]}'. Spread each class over several folds or groups."
            )
        return data.for_learning()

    def inputs(self, rows: np.ndarray) -> Graphs:
        return self.data.graphs.take(rows)

    def explained(self, model: Model, rows: np.ndarray) -> list[Explanation]:
        assert isinstance(model, GraphModel)
        return explanation.examples(model, self.inputs(rows), self.data.class_codes[rows])

    def assess(self, folds: Sequence[Predicted]) -> Assessment:
        """With more than two classes, AUC and average precision are means of each class's against the rest."""
        data, pooled = self.data, Predicted.pool(folds)
        indices = range(len(data.classes)) if data.positive is None else [data.positive]

        def against_rest(predicted: Predicted, index: int) -> tuple[np.ndarray, np.ndarray]:
            return data.class_codes[predicted.rows] == index, predicted.scores[:, index]

        metrics = {
            name: pd.Series([area(*against_rest(pooled, index)) for index in indices]).mean()
            for name, area in AREAS.items()
        }
        metrics["brier"] = brier_score(data.class_codes[pooled.rows], pooled.scores)
        metrics |= table_metrics(data.targets.take(pooled.rows), pooled.scores).overall
        roc = mean_roc(against_rest(fold, index) for fold in folds for index in indices)
        return Assessment(metrics, curves={"roc": {"x": FALSE_POSITIVE_RATES, **roc._asdict()}} if roc else {})

    def metric_names(self) -> list[str]:
        return [*AREAS, "brier", "accuracy"]

    def predictions(self, predicted: Predicted, folds: np.ndarray) -> pd.DataFrame:
        known = pd.DataFrame(
            {"fold": folds, "graph": self.data.graphs.names[predicted.rows], "label": self.labels[predicted.rows]}
        )
        return pd.concat([known, prediction_frame(predicted.scores, self.data.classes, self.data.positive)], axis=1)

    def _content(self) -> Any:
        tables = [
            (frame_content(each.objects), each.starts) for each in (self.data.graphs, self.data.graphs.edges) if each
        ]
        keys = self.data.options.angles, self.data.options.directed
        weights = () if self.data.weights is None else (self.data.weights,)
        return (
            *tables,
            *weights,
            repr((self.data.graphs.names.tolist(), self.attributes, self.labels.tolist(), self.data.positive, keys)),
        )
