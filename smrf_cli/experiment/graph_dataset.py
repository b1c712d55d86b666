"""Graphs in an experiment: with any targets, or with one class each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.options import FileOptions
from smrf_cli.data.reading.attributes import ColumnGroup
from smrf_cli.data.reading.graph_columns import LeftOut
from smrf_cli.data.reading.ids import with_ids
from smrf_cli.errors import InputError, abridge
from smrf_cli.evaluation.classes import Counts
from smrf_cli.evaluation.precision_recall import average_precision
from smrf_cli.evaluation.roc import FALSE_POSITIVE_RATES, auc, mean_roc
from smrf_cli.evaluation.tables import brier_score, table_metrics
from smrf_cli.experiment.dataset import Assessment, Predicted, frame_content
from smrf_cli.experiment.target_dataset import TargetDataset, target_content
from smrf_cli.models.base import Model
from smrf_cli.models.description import Explanation, FindingKind
from smrf_cli.models.graphs import explanation
from smrf_cli.models.graphs.data import GraphData
from smrf_cli.models.graphs.model import GraphModel, prediction_frame
from smrf_cli.models.graphs.schema import infer_schema
from smrf_cli.models.graphs.tracks import Tracks
from smrf_cli.models.patterns.explanation import pattern_examples
from smrf_cli.models.patterns.model import PatternModel
from smrf_cli.models.predictions import beside, level_columns
from smrf_cli.models.registry import settings_type
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.reasons.responses import response_findings

AREAS = {"auc": auc, "average_precision": average_precision}


@dataclass(kw_only=True)
class GraphDataset(TargetDataset):
    holds = examples = "graphs"

    data: GraphData  # whose options declare every attribute
    attributes: list[ColumnGroup]
    left_out: LeftOut
    identity: pd.DataFrame  # the columns that name each graph
    repeated: int = 0  # graphs that are an earlier one again, where `groups` keep such together

    def __len__(self) -> int:
        return len(self.data.graphs)

    @property
    def targets(self) -> Targets:
        return self.data.targets

    @property
    def _are_molecules(self) -> bool:
        return self.data.graphs.structures is not None

    def shared_columns(self) -> list[str]:
        """The attributes' columns that differ between graphs and within none, as a second outcome would."""
        graphs = self.data.graphs
        if self._are_molecules or len(graphs.objects) == len(graphs):
            return []
        objects = graphs.objects[[name for each in self.attributes for name in each.columns]]
        is_shared = objects.groupby(graphs.owners).nunique().max() == 1
        return list(objects.columns[is_shared & (objects.nunique() > 1)])

    def size_in_words(self) -> str:
        return super().size_in_words().replace(self.examples, "molecules" if self._are_molecules else self.examples)

    def _target_notes(self) -> dict[str, object]:
        return {
            "targets": self._in_words(self.targets.schema),
            "transform": self.targets.schema.transform,
            "not scored": abridge(self.unscored),
            "without a target": np.count_nonzero(~self.targets.informative),
        }

    def summary(self) -> str:
        schema = infer_schema(
            self.data.graphs, self.data.options.attributes, self.data.options.angles, self.data.options.directed
        )
        sizes = np.diff(Tracks(self.data.graphs, schema.timed).graph_starts)
        extent = f"{sizes.min()} to {sizes.max()}" if sizes.min() < sizes.max() else sizes.max()
        objects = f"{extent} {'tracks' if schema.timed else 'atoms' if self._are_molecules else 'objects'}"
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
            **self._target_notes(),
            "attributes": abridge(attributes, 10),
            "left out as ids (`attributes:` keeps one)": abridge(self.left_out.names),
            "repeats of a molecule, which stay in its fold": self.repeated,
            **self.blocked_by,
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

    def require_suited(self, kind: str) -> None:
        if settings_type(kind).needs_classes:
            self.data.require_classes(kind)

    def training_data(self, rows: np.ndarray) -> GraphData:
        return replace(self.data.take(rows), distance=self.distance).for_learning()

    def inputs(self, rows: np.ndarray) -> Graphs:
        return self.data.graphs.take(rows)

    def explained(self, model: Model, rows: np.ndarray) -> list[Explanation]:
        assert isinstance(model, PatternModel)
        return pattern_examples(model, self.inputs(rows))

    def responses(self, model: Model, rows: np.ndarray, jobs: int) -> dict[FindingKind, pd.DataFrame]:
        """With one target, what the model relies on says the same, and needs no second count of the patterns."""
        if not isinstance(model, PatternModel) or len(self.targets.schema.names) == 1 or not model.reliance():
            return {}
        data = self.training_data(rows)
        table = TableData(features=model.features(data.graphs, jobs), targets=data.targets, weights=data.weights)
        return response_findings(model.table, table, jobs)

    def _identified(self, frame: pd.DataFrame, rows: np.ndarray, **others: np.ndarray) -> pd.DataFrame:
        identity = self.identity.iloc[rows]
        if self._are_molecules:
            return with_ids(with_ids(frame, pd.DataFrame(others)), identity)
        return with_ids(with_ids(frame, identity), pd.DataFrame(others))

    def _content(self) -> Any:
        graphs = self.data.graphs
        tables = [(frame_content(each.objects), each.starts) for each in (graphs, graphs.edges) if each]
        options = self.data.reading.model_dump(exclude=set(FileOptions.model_fields))
        described = repr((self.attributes, self.data.positive, options, self.distance, self.unscored))
        return *tables, self.data.weights, target_content(self.targets), frame_content(self.identity), described


@dataclass(kw_only=True)
class LabelledGraphDataset(GraphDataset):
    """Each graph has one class, and a model's scores are the classes' probabilities."""

    pools_folds = False
    needs_each_class = True
    main_metric = "auc"

    @property
    def classes(self) -> np.ndarray:
        assert self.data.classes is not None
        return self.data.classes

    @property
    def labels(self) -> np.ndarray:
        return self.classes[self.data.class_codes]

    def _target_notes(self) -> dict[str, object]:
        counts = [
            f"{name}{' (positive)' if index == self.data.positive else ''}: {(self.labels == name).sum():,}"
            for index, name in enumerate(self.classes)
        ]
        return {"labels": abridge(counts)}

    def strata(self) -> np.ndarray:
        codes = self.data.class_codes
        return codes if self.data.positive is None else codes == self.data.positive

    def training_data(self, rows: np.ndarray) -> GraphData:
        data = self.data.take(rows)
        if len(absent := np.delete(self.classes, data.class_codes)):
            raise InputError(
                f"no training graph has the label '{absent[0]}'. Spread each class over several folds or groups."
            )
        return data.for_learning()

    def explained(self, model: Model, rows: np.ndarray) -> list[Explanation]:
        if not isinstance(model, GraphModel):
            return super().explained(model, rows)
        return explanation.examples(model, self.inputs(rows), self.data.class_codes[rows])

    def assess(self, folds: Sequence[Predicted]) -> Assessment:
        """With more than two classes, AUC and average precision are means of each class's against the rest."""
        data, pooled = self.data, Predicted.pool(folds)
        indices = range(len(self.classes)) if data.positive is None else [data.positive]

        def against_rest(predicted: Predicted, index: int) -> tuple[np.ndarray, np.ndarray]:
            return data.class_codes[predicted.rows] == index, predicted.scores[:, index]

        metrics = {
            name: pd.Series([area(*against_rest(pooled, index)) for index in indices]).mean()
            for name, area in AREAS.items()
        }
        metrics["brier"] = brier_score(data.class_codes[pooled.rows], pooled.scores)
        truth = data.targets.take(pooled.rows)
        metrics |= table_metrics(truth, pooled.scores).overall
        counts = Counts.of(truth, self.likeliest(pooled.scores))
        metrics["balanced_accuracy"] = counts.balanced_accuracy(truth.schema).mean()
        roc = mean_roc(against_rest(fold, index) for fold in folds for index in indices)
        return Assessment(metrics, curves={"roc": {"x": FALSE_POSITIVE_RATES, **roc._asdict()}} if roc else {})

    def metric_names(self) -> list[str]:
        return [*AREAS, "brier", "accuracy", "balanced_accuracy"]

    def unshown_metrics(self) -> list[str]:
        return ["balanced_accuracy"]  # AUC and AP already show a rare class

    def predictions(self, predicted: Predicted, folds: np.ndarray) -> pd.DataFrame:
        frame = prediction_frame(predicted.scores, self.classes, self.data.positive)
        frame.insert(0, "label", self.labels[predicted.rows])
        frame = beside(frame, level_columns(self.data.options.label, self.classes, predicted.scores))
        return self._identified(frame, predicted.rows, fold=folds)
