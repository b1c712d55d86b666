"""A table with targets in an experiment."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.reading.ids import with_ids
from smrf_cli.data.reading.tables import LabelledTable
from smrf_cli.errors import abridge
from smrf_cli.experiment.dataset import frame_content
from smrf_cli.experiment.target_dataset import TargetDataset, by_kind, matrix_content, target_content
from smrf_cli.models.base import Model
from smrf_cli.models.description import FindingKind
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.leaf_tables import untransformed_means
from smrf_cli.models.tables.model import TableModel
from smrf_cli.models.tables.prediction_files import leaf_columns
from smrf_cli.models.tables.reasons.responses import response_findings


@dataclass(kw_only=True)
class TableDataset(TargetDataset):
    holds, examples = "tables", "rows"

    table: LabelledTable
    planted: list[str] = field(default_factory=list)
    grown: dict[Hashable, Any] | None = None  # as `TableData` takes it, for the fits of one split

    def __len__(self) -> int:
        return len(self.table.features)

    @property
    def targets(self) -> Targets:
        return self.table.targets

    def summary(self) -> str:
        table, schema = self.table, self.table.targets.schema
        features = by_kind({name: table.features.kind(name) for name in table.features.names})
        clustered = table.targets if schema.stand_ins else table.clustered
        targets = "none" if schema.stand_ins else self._in_words(schema)
        notes = {
            "clustered by": "" if clustered is None else self._in_words(clustered.schema),
            "transform": schema.transform,
            "not scored": abridge(table.unscored),
            "left out as ids or text (`types:` keeps one)": abridge(table.left_out),
            "rows without a target": np.count_nonzero(~table.targets.informative),
            "key": table.features.reading.key,
            **self.blocked_by,
        }
        parts = [self.size_in_words(), f"features: {features}", f"targets: {targets}"]
        return "; ".join(parts + [f"{name}: {value}" for name, value in notes.items() if value])

    def with_few_labels(self, rows: np.ndarray, kept: float, seed: int) -> "TableDataset":
        """Of these rows, only so many, or this share, keep their targets. Fewer are among more, for one seed."""
        targets = self.table.targets
        labelled = np.random.default_rng(seed).permutation(rows[targets.informative[rows]])
        count = math.ceil(Fraction(str(kept)) * len(labelled) if kept < 1 else kept)  # in floats, 0.07 * 100 is over 7
        hidden = np.zeros(len(self), bool)
        hidden[labelled[count:]] = True
        as_read = None if self.table.untransformed is None else self.table.untransformed.without(hidden)
        return replace(self, table=replace(self.table, targets=targets.without(hidden), untransformed=as_read))

    def training_data(self, rows: np.ndarray) -> TableData:
        return self._with_features(rows, self.inputs(rows))

    def _with_features(self, rows: np.ndarray, features: Table) -> TableData:
        return TableData(
            features=features,
            targets=self.table.targets.take(rows),
            clustered=None if self.table.clustered is None else self.table.clustered.take(rows),
            weights=None if self.table.weights is None else self.table.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            distance=self.distance,
            order=None if self.order is None else self.order[rows],
            coordinates=None if self.coordinates is None else self.coordinates[rows],
            grown=self.grown,
        )

    def inputs(self, rows: np.ndarray) -> Table:
        return self.table.features.take(rows)

    def places(self) -> pd.DataFrame | None:
        names = self.table.features.reading.coordinates
        return self.table.ids[names] if names else None

    def check_names(self) -> list[str]:
        return ["planted_found"] if self.planted else []

    def check(self, model: Model) -> dict[str, float]:
        if not self.planted or FindingKind.RANKING not in (findings := model.findings()):
            return {}
        return {
            "planted_found": findings[FindingKind.RANKING]["feature"][: len(self.planted)].isin(self.planted).mean()
        }

    def responses(self, model: Model, rows: np.ndarray, jobs: int) -> dict[FindingKind, pd.DataFrame]:
        if not isinstance(model, TableModel):
            return {}
        # Few rows are looked at, so the first rows of the table, on which a final model trains, are not copied.
        are_first = np.array_equal(rows, np.arange(len(rows)))
        features = self.table.features.take(slice(len(rows)) if are_first else rows)
        return response_findings(model, self._with_features(rows, features), jobs)

    def leaf_tables(self, model: Model, rows: np.ndarray) -> dict[FindingKind, pd.DataFrame]:
        if not isinstance(model, TableModel) or not model.has_clusters:
            return {}
        leaves = leaf_columns(model, self.inputs(rows))
        tables = {FindingKind.MEMBERS: self._identified(leaves, rows)}
        kept = model.settings.labelled_rows
        seen = self.with_few_labels(rows, kept, model.seed) if kept else self
        if (as_read := seen.table.untransformed) is not None and "leaf" in leaves:
            weights = None if self.table.weights is None else self.table.weights[rows]
            means = untransformed_means(as_read.take(rows), weights, leaves["leaf"].to_numpy())
            tables[FindingKind.UNTRANSFORMED_MEANS] = means
        return tables

    def _identified(self, frame: pd.DataFrame, rows: np.ndarray, **others: np.ndarray) -> pd.DataFrame:
        """With the rows' ids, any other columns and the rows' numbers in front."""
        leading = pd.DataFrame({**others, "row": self.table.rows[rows]})
        return with_ids(with_ids(frame, leading), self.table.ids.iloc[rows])

    def _content(self) -> Any:
        features = self.table.features
        roles = [target_content(each) for each in (self.table.targets, self.table.clustered) if each is not None]
        ids = frame_content(self.table.ids.reset_index(allow_duplicates=True))
        # How the file is laid out changes no result.
        reading = replace(features.reading, file=features.reading.file.only("decimal", "date_order", "missing"))
        described = repr(
            (
                features.names,
                features.levels,
                features.types,
                reading,
                self.table.unscored,
                self.distance,
                self.ties_predicted,
                self.planted,
            )
        )
        return matrix_content(features.values), *roles, self.table.weights, self.table.rows, ids, described
