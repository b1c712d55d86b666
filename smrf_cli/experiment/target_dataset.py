"""Scoring examples by their targets, whether they are rows or graphs."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.errors import abridge
from smrf_cli.evaluation import headline
from smrf_cli.evaluation.classes import auc_by_target, class_metrics
from smrf_cli.evaluation.precision_recall import RECALLS
from smrf_cli.evaluation.tables import table_metrics, with_ties_predicted
from smrf_cli.experiment.dataset import Assessment, Dataset, Predicted
from smrf_cli.models.decisions import may_have_thresholds
from smrf_cli.models.predictions import beside, score_frame, truth_frame


@dataclass(kw_only=True)
class TargetDataset(Dataset):
    """A model's scores are the columns of `targets.dense()`."""

    pools_folds = True

    distance: str = "dtw"  # between series
    ties_predicted: bool = False
    release: str = ""  # of an ontology

    @abstractmethod
    def _identified(self, frame: pd.DataFrame, rows: np.ndarray, **others: np.ndarray) -> pd.DataFrame:
        """With what names the examples, and any other columns, in front."""

    def _in_words(self, schema: TargetSchema) -> str:
        if schema.hierarchy:
            form = "tree" if schema.hierarchy.is_tree else "DAG"
            return f"a {form} of {len(schema.names):,} classes {self.release}".strip()
        if schema.series:
            return f"a series of up to {len(schema.names)} points, by {self.distance} distance"
        kinds = dict(zip(schema.names, schema.kinds, strict=True))
        return by_kind(kinds | {name: kind for name, kind in schema.types.items() if kind != "boolean"})

    @property
    def main_metric(self) -> str:
        return headline.main_metric(self.targets.schema)

    def unshown_metrics(self) -> list[str]:
        return headline.unshown_metrics(self.targets.schema)

    def likeliest(self, scores: np.ndarray) -> np.ndarray:
        return super().likeliest(with_ties_predicted(scores, self.targets.schema) if self.ties_predicted else scores)

    def labelled(self) -> np.ndarray:
        return self.targets.informative

    def strata(self) -> np.ndarray | sparse.csr_array:
        targets = self.targets
        return targets.classes if targets.classes.shape[1] else ~targets.informative

    def assess(self, folds: Sequence[Predicted]) -> Assessment:
        rows, scores = Predicted.pool(folds)
        if self.ties_predicted:
            scores = with_ties_predicted(scores, self.targets.schema)
        truth = self.targets.take(rows)
        overall, by_target, curve = table_metrics(truth, scores, self.distance, self.unscored)
        if len(folds) > 1 and "correlation" in overall:
            # A model that predicts one value in each fold has no correlation; pooled, it would get a spurious one.
            numeric = self.targets.schema.of_kind("numeric")
            varies = np.any([np.ptp(fold.scores[:, : len(numeric)], axis=0) > 0 for fold in folds], axis=0)
            if len(rows) == len(folds):  # with one row a fold, the mean of the others correlates at exactly -1
                varies = ~np.isclose(by_target.loc[numeric, "correlation"].to_numpy(float), -1)
            by_target.loc[np.array(numeric)[~varies], "correlation"] = np.nan
            overall["correlation"] = float(by_target["correlation"].mean())
        assessment = Assessment(overall, by_target, {} if curve is None else {"pr": {"x": RECALLS, "y": curve}})
        if not truth.classes.shape[1]:
            return assessment
        aucs = auc_by_target(truth.schema, [(self.targets.take(fold.rows), fold.scores) for fold in folds])
        of_classes = class_metrics(truth, super().likeliest(scores), aucs, self.unscored)
        return assessment.with_more(of_classes.overall, of_classes.by_target)

    def metric_names(self) -> list[str]:
        targets = self.targets
        row = np.array([targets.informative.argmax()])
        scores = np.zeros((1, len(targets.schema.owners)))
        names = list(self.assess([Predicted(row, scores)]).metrics)
        if may_have_thresholds(targets.schema):
            names += self.assess_decisions(row, self.likeliest(scores)).metrics
        return names

    def predictions(self, predicted: Predicted, folds: np.ndarray) -> pd.DataFrame:
        truth = self.targets.take(predicted.rows)
        frame = beside(score_frame(truth.schema, predicted.scores), truth_frame(truth))
        return self._identified(frame, predicted.rows, fold=folds)


def target_content(targets: Targets) -> Any:
    return (
        targets.numbers,
        matrix_content(targets.classes),
        matrix_content(targets.unknown),
        targets.unclassed,
        repr(targets.schema),
    )


def matrix_content(matrix: np.ndarray | sparse.csr_array) -> Any:
    return matrix if isinstance(matrix, np.ndarray) else (matrix.data, matrix.indices, matrix.indptr)


def by_kind(kinds: dict[str, str]) -> str:
    names: dict[str, list[str]] = {}
    for name, kind in kinds.items():
        names.setdefault(kind, []).append(name)
    return ", ".join(f"{len(some):,} {kind} ({abridge(some, 4)})" for kind, some in names.items())
