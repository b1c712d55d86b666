"""What forests and boosting learn from the rows that their trees left out: scores, and a ranking of the features."""

from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field

from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.engine.pct.importance import Permutation
from smrf_cli.evaluation.classes import auc_by_target, class_metrics, likeliest
from smrf_cli.evaluation.headline import headline_metrics
from smrf_cli.evaluation.tables import table_metrics
from smrf_cli.models.description import FindingKind
from smrf_cli.models.settings import OutOfBagSettings
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.model import Member, TableModel

# Weighted rows are scored as copies. Both limits only bound the cost; more copies would round the weights more finely.
MOST_MEAN_COPIES = 256
MOST_COPIED_CELLS = 2**20


class StoredPermutation(Stored):
    """By feature: the relative rise in out-of-bag error when it is permuted."""

    importance: fields.Floats
    standard_error: fields.Floats
    by_target: fields.ShortFloatMatrix | None  # (features, targets); none for series

    @classmethod
    def of(cls, found: Permutation, schema: TargetSchema) -> Self:
        by_target = None
        if not schema.series:
            rises = np.zeros((len(schema.names), len(found.rises)))
            np.add.at(rises, schema.owners, found.rises.T)
            errors = np.bincount(schema.owners, found.errors)
            by_target = np.divide(rises.T, errors, out=np.zeros(rises.T.shape), where=errors > 0).astype(np.float32)
        return cls.model_construct(
            importance=found.importance, standard_error=found.standard_error, by_target=by_target
        )


class OutOfBagMember(Member):
    permutation: StoredPermutation | None = None
    out_of_bag: Any = Field(None, exclude=True)  # the training rows' scores


class OutOfBagModel(TableModel):
    settings: OutOfBagSettings
    out_of_bag_metrics: dict[str, int | float] | None = None
    out_of_bag_scores: Any = Field(None, exclude=True)  # NaN for rows that every tree saw

    @classmethod
    def learn(cls, settings: Any, data: TableData, seed: int, jobs: int) -> Self:
        model = super().learn(settings, data, seed, jobs)
        if settings.scores_out_of_bag:
            model._score_out_of_bag(data)
        return model

    def _score_out_of_bag(self, data: TableData) -> None:
        scores = self.assemble([member.out_of_bag for member in self.members])
        for member in self.members:
            member.out_of_bag = None
        left_out = np.isnan(scores).all(axis=1) if self.targets.series else np.isnan(scores).any(axis=1)
        metrics = {}
        if not callable(data.distance):
            scored = _in_proportion(np.where(left_out, 0, data.row_weights()), scores.shape[1])
            metrics = _metrics(data.targets.take(scored), scores[scored], data.distance or "dtw")
        self.out_of_bag_scores = scores
        self.out_of_bag_metrics = {name: float(value) for name, value in metrics.items()}
        self.out_of_bag_metrics["rows_left_out"] = int(left_out.sum())

    @property
    def oob_metrics(self) -> dict[str, float]:
        if self.out_of_bag_metrics is None:
            raise AttributeError("Out-of-bag figures need oob_score=True.")
        return dict(self.out_of_bag_metrics)

    @property
    def oob_score(self) -> float:
        """R² for numeric targets, pooled average precision for labels, and accuracy for nominal targets."""
        metrics = self.oob_metrics
        return next((metrics[name] for name in ("r2", "pooled_ap", "accuracy") if name in metrics), np.nan)

    def _permutations(self) -> list[StoredPermutation]:
        """Of all members, or of none."""
        found = [member.permutation for member in self.members if member.permutation]
        return found if len(found) == len(self.members) else []

    @property
    def ranking(self) -> pd.DataFrame:
        """Features, best first: by the relative rise in out-of-bag error when permuted, and by variance reduction."""
        table = pd.DataFrame({"feature": self.features.names})
        if found := self._permutations():
            table["permutation"] = np.mean([each.importance for each in found], axis=0)
            table["standard_error"] = np.linalg.norm([each.standard_error for each in found], axis=0) / len(found)
        table["variance_reduction"] = self.feature_importances
        return table.sort_values(table.columns[1], ascending=False, kind="stable", ignore_index=True)

    @property
    def ranking_by_target(self) -> pd.DataFrame:
        """The permutation importance of each feature (rows) for each target (columns)."""
        rises = [each.by_target for each in self._permutations() if each.by_target is not None]
        if not rises:
            raise AttributeError(
                "A ranking by target needs ranking=True, two groups, targets that are not series, and in a forest "
                "bootstrap samples."
            )
        names = [name for schema in self.member_schemas() for name in schema.names]
        return pd.DataFrame(np.hstack(rises), pd.Index(self.features.names, name="feature"), names)[self.targets.names]

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        statistics = super().statistics(trees)
        if self.out_of_bag_metrics and trees in (None, self.settings.sizes[-1]):
            statistics |= {f"oob_{name}": value for name, value in self.out_of_bag_metrics.items()}
        return statistics

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        tables = {FindingKind.RANKING: self.ranking} if self.settings.ranking else {}
        if self._permutations() and not self.targets.series:
            tables[FindingKind.RANKING_BY_TARGET] = self.ranking_by_target.reset_index(allow_duplicates=True)
        if metrics := self.out_of_bag_metrics:
            leading = {name: metrics[name] for name in headline_metrics(self.targets, metrics)}
            tables[FindingKind.OUT_OF_BAG_SCORES] = pd.DataFrame([leading | metrics])
        return tables

    def printed_findings(self) -> dict[FindingKind, pd.DataFrame]:
        tables = self.findings()
        if metrics := self.out_of_bag_metrics:
            shown = [*headline_metrics(self.targets, metrics), "rows_left_out"]
            tables[FindingKind.OUT_OF_BAG_SCORES] = tables[FindingKind.OUT_OF_BAG_SCORES].filter(shown)
        return tables


def _metrics(truth: Targets, scores: np.ndarray, distance: str) -> dict[str, float]:
    """A hierarchy does without those of single classes, which would be slow among thousands."""
    metrics = table_metrics(truth, scores, distance).overall
    if len(truth) and truth.classes.shape[1] and not truth.schema.hierarchy:
        aucs = auc_by_target(truth.schema, [(truth, scores)])
        metrics |= class_metrics(truth, likeliest(truth.schema, scores), aucs).overall
    return metrics


def _in_proportion(weights: np.ndarray, width: int) -> np.ndarray:
    """Row numbers, each repeated in proportion to its weight, which makes any metric a weighted one."""
    rows = np.flatnonzero(weights)
    if len(np.unique(weights[rows])) < 2:
        return rows
    mean_copies = np.clip(MOST_COPIED_CELLS // (len(rows) * width), 1, MOST_MEAN_COPIES)
    # Rounding the running total, and not each count, keeps the share of the many rows that are due under one copy.
    ends = np.round(np.cumsum(weights[rows] / weights[rows].mean()) * mean_copies).astype(np.int64)
    return np.repeat(rows, np.diff(ends, prepend=0))
