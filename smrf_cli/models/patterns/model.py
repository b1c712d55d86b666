"""Any kind for tables, on the columns of graphs."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import ValidationInfo

from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.data.containers.table import Table
from smrf_cli.data.options import NewDataOptions
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.threads import Threads
from smrf_cli.models import registry
from smrf_cli.models.bounds import Bounds
from smrf_cli.models.decisions import Thresholds
from smrf_cli.models.description import FindingKind, Node, Verdict
from smrf_cli.models.graphs.base import GraphReadingModel, encode_training
from smrf_cli.models.graphs.data import GraphData
from smrf_cli.models.graphs.encoding import encode
from smrf_cli.models.patterns.storage import GraphColumns
from smrf_cli.models.patterns.tabulating import Drawing, tabulate
from smrf_cli.models.patterns.traits import cells_of
from smrf_cli.models.predictions import PLAIN, PredictionOptions, beside
from smrf_cli.models.settings import ModelSettings
from smrf_cli.models.storage.fields import require, stored_by
from smrf_cli.models.tables import prediction_files
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.model import TableModel


def _restore_settings(stored: dict[str, Any], _: ValidationInfo) -> ModelSettings:
    return registry.settings_type(stored["kind"]).model_validate(stored)


def _restore_table(stored: dict[str, Any], info: ValidationInfo) -> Any:
    table = registry.model_type(info.data["settings"].kind).model_validate(stored)
    require(isinstance(table, TableModel), "the kind does not learn from tables")
    return table


def _dump(part: Any) -> Any:
    return part.model_dump()


class PatternModel(GraphReadingModel):
    form = "patterns"

    settings: Annotated[ModelSettings, stored_by(_dump, _restore_settings)]
    columns: GraphColumns
    table: Annotated[TableModel, stored_by(_dump, _restore_table)]

    @classmethod
    def learn(cls, settings: Any, data: GraphData, seed: int, jobs: int) -> Self:
        schema, scenes = encode_training(data.graphs, data.options)
        with Threads(jobs) as threads:
            columns, table = tabulate(schema, scenes, data, cls.drawing(settings), seed, threads)
        return cls.model_construct(
            settings=settings,
            seed=seed,
            graph_schema=schema,
            reading=data.reading,
            columns=columns,
            table=cls.learn_table(settings, table, seed, jobs),
        )

    @classmethod
    def drawing(cls, settings: Any) -> Drawing:
        return Drawing(chains=0, max_objects=1) if settings.kind == "baseline" else Drawing()

    @classmethod
    def learn_table(cls, settings: Any, data: TableData, seed: int, jobs: int) -> Any:
        return registry.learn(settings, data, seed, jobs)

    def used_attributes(self) -> list[str]:
        return self._attributes_of(self.table.used_features())

    def _places(self, names: list[str]) -> np.ndarray:
        return np.unique([self.table.features.positions[name] for name in names]).astype(np.int64)

    def _attributes_of(self, names: list[str]) -> list[str]:
        return self.columns.only(self._places(names))[0].attributes()

    def features_of(self, scenes: Scenes, jobs: int = 1, needed: list[str] | None = None) -> Table:
        """The table model's input. Columns other than the `needed`, by default those that it uses, may be left at 0."""
        wanted = self._places(self.table.used_features() if needed is None else needed)
        with Threads(jobs) as threads:
            return self.columns.table(self.columns.values(scenes, threads, wanted), self.table.features)

    def features(self, graphs: Graphs, jobs: int = 1, for_intervals: bool = False) -> Table:
        needed = self._needed(for_intervals)
        return self.features_of(self._scenes(graphs, needed), jobs, needed)

    def _needed(self, for_intervals: bool) -> list[str]:
        return self.table.interval_features() if for_intervals else self.table.used_features()

    def _scenes(self, graphs: Graphs, needed: list[str]) -> Scenes:
        scenes, _ = encode(self.graph_schema, graphs, self._attributes_of(needed), self.reading)
        return scenes

    def _outside_range(self, scenes: Scenes, features: Table) -> list[str]:
        """An unseen category fits no pattern, so no column shows it. How clearly a chain matches has no unit."""
        skipped = {name for place, name in enumerate(features.names) if self.columns.is_clearness(place)}
        words = self.table.outside_range(features, skipped)
        for attribute in (each for each in self.graph_schema.attributes if each.kind == "category"):
            is_unseen = cells_of(scenes, self.graph_schema, attribute.name)[:, 0] >= len(attribute.categories)
            for graph in np.unique(scenes.owners[is_unseen]):
                words[graph] = "; ".join(filter(None, [f"some {attribute.name} is unseen", words[graph]]))
        return words

    @property
    def has_intervals(self) -> bool:
        return self.table.has_intervals

    def learned_thresholds(self) -> Thresholds | None:
        return self.table.learned_thresholds()

    def bounds(self, examples: Graphs, scores: np.ndarray, level: float, jobs: int = 1) -> Bounds:
        return self.table.bounds(self.features(examples, jobs, for_intervals=True), scores, level, jobs)

    def scores(self, examples: Graphs, trees: int | None = None, jobs: int = 1) -> np.ndarray:
        return self.table.scores(self.features(examples, jobs), trees, jobs)

    def predict_file(
        self, path: Path, edges: Path | None, given: NewDataOptions, jobs: int = 1, options: PredictionOptions = PLAIN
    ) -> pd.DataFrame:
        prediction_files.check_options(self.table, options)
        reader = self.open(path, edges, given)
        needed = self._needed(for_intervals=bool(options.interval))
        scenes = self._scenes(self.read(reader, also=self._attributes_of(needed)), needed)
        features = self.features_of(scenes, jobs, needed)
        frame = prediction_files.prediction_frame(self.table, features, options, jobs)
        if options.marks_range:
            frame = beside(frame, pd.DataFrame({"outside_range": self._outside_range(scenes, features)}))
        return reader.identified(frame)

    @property
    def is_additive(self) -> bool:
        """Whether its contributions are exact, and so quick among thousands of columns."""
        return not self.table.targets.series and self.table.background is None

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        return self.table.statistics(trees)

    def describe(self) -> dict[str, Node]:
        return self.table.describe()

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        return self.table.findings()

    def reliance(self) -> dict[str, float]:
        return self.table.reliance()

    @property
    def leaf_tables(self) -> dict[FindingKind, pd.DataFrame]:
        return self.table.leaf_tables

    def in_words(self, heading: str, say: Callable[[Verdict], str] = str) -> str:
        return self.table.in_words(heading, say)

    def check(self) -> None:
        self.table.check()
        require(len(self.table.features.names) == len(self.columns.header.names), "sizes disagree")
