"""A table with targets in an experiment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import smrf_cli
from smrf_cli.data.containers.table import Table
from smrf_cli.data.reading.tables import LabelledTable
from smrf_cli.errors import abridge
from smrf_cli.evaluation.precision_recall import RECALLS
from smrf_cli.evaluation.tables import table_metrics
from smrf_cli.experiment.dataset import Assessment, Dataset, Predicted
from smrf_cli.models.base import Model
from smrf_cli.models.settings import ModelSettings

ESTIMATORS = {
    "pct": "PCT",
    **dict.fromkeys(["bagging", "random_forest", "extra_trees"], "PCTForest"),
    "auto_forest": "AutoForest",
    "beam": "Beam",
    "baseline": "Baseline",
}


@dataclass(kw_only=True)
class TableDataset(Dataset):
    holds, examples = "tables", "rows"
    pools_folds = True

    table: LabelledTable
    distance: str
    planted: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.table.features)

    def summary(self) -> str:
        table, schema = self.table, self.table.targets.schema
        nominal = table.features.levels
        numeric = [name for name in table.features.names if name not in nominal]
        features = ", ".join(
            f"{len(names):,} {kind} ({abridge(names, 4)})"
            for kind, names in (("numeric", numeric), ("nominal", nominal))
            if names
        )
        if schema.hierarchy:
            form = "tree" if schema.hierarchy.is_tree else "DAG"
            targets = f"a {form} of {len(schema.names):,} classes {table.release}".strip()
        elif schema.series:
            targets = f"a series of up to {len(schema.names)} points, by {self.distance} distance"
        else:
            kinds = [(kind, schema.of_kind(kind)) for kind in dict.fromkeys(schema.kinds)]
            targets = ", ".join(f"{len(names):,} {kind} ({abridge(names, 4)})" for kind, names in kinds)
        notes = {
            "not scored": abridge(table.unscored),
            "left out as ids or text (`types:` keeps one)": abridge(table.left_out),
            "rows without a target": np.count_nonzero(~table.targets.informative),
            "rows for testing": len(self) - self.training_size,
        }
        parts = [f"{len(self):,} rows", f"features: {features}", f"targets: {targets}"]
        return "; ".join(parts + [f"{name}: {value}" for name, value in notes.items() if value])

    @property
    def main_metric(self) -> str:
        schema = self.table.targets.schema
        if schema.numeric_count:
            return "distance" if schema.series else "rrmse"
        return "accuracy" if schema.levels else "pooled_ap"

    def strata(self) -> np.ndarray | sparse.csr_array:
        classes = self.table.targets.classes
        return classes if classes.shape[1] else np.zeros(len(self))

    def estimator(self, settings: ModelSettings) -> Model:
        schema = self.table.targets.schema
        interface = {("numeric",): "Regressor", ("nominal",): "Classifier", ("label",): "Classifier"}
        estimator = getattr(smrf_cli, ESTIMATORS[settings.kind] + interface.get(tuple(set(schema.kinds)), ""))  # type: ignore[arg-type]
        return estimator(**settings.parameters(), distance=self.distance if schema.series else None)

    def fit(self, model: Any, rows: np.ndarray) -> None:
        weights, groups = (None if each is None else each[rows] for each in (self.table.weights, self.groups))
        model.fit(self.inputs(rows), self.table.targets.take(rows), weights, groups)
        model.reading_ = self.table.reading

    def inputs(self, rows: np.ndarray) -> Table:
        return self.table.features.take(rows)

    def assess(self, folds: Sequence[Predicted]) -> Assessment:
        rows, scores = Predicted.pool(folds)
        overall, by_target, curve = table_metrics(
            self.table.targets.take(rows), scores, self.distance, self.table.unscored
        )
        return Assessment(overall, by_target, {} if curve is None else {"pr": {"x": RECALLS, "y": curve}})

    def metric_names(self) -> list[str]:
        targets = self.table.targets
        row = np.array([targets.informative.argmax()])
        return list(self.assess([Predicted(row, np.zeros((1, len(targets.schema.owners))))]).metrics)

    def check_names(self) -> list[str]:
        return ["planted_found"] if self.planted else []

    def check(self, model: Model) -> dict[str, float]:
        if not self.planted or "ranking" not in (findings := model.findings()):
            return {}
        return {"planted_found": findings["ranking"]["feature"][: len(self.planted)].isin(self.planted).mean()}

    def predictions(self, predicted: Predicted) -> pd.DataFrame:
        frame = self.table.targets.schema.frame(predicted.scores)
        frame.insert(0, "row", predicted.rows + 1, allow_duplicates=True)
        return frame

    def _content(self) -> Any:
        features, targets = self.table.features, self.table.targets
        matrices = [features.values, targets.classes, targets.unknown]
        arrays = [each if isinstance(each, np.ndarray) else (each.data, each.indices, each.indptr) for each in matrices]
        described = repr(
            (features.names, features.levels, targets.schema, self.table.unscored, self.distance, self.planted)
        )
        return arrays, targets.numbers, targets.unclassed, self.table.weights, described
