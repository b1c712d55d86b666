"""Labelled graphs in an experiment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import smrf_cli
from smrf_cli.data.containers.graphs import OBJECT, SOURCE, TARGET, TIME, Graphs
from smrf_cli.data.formats.graph_formats import GraphSheets
from smrf_cli.data.names import find_name
from smrf_cli.data.options import GraphOptions
from smrf_cli.data.reading.graphs import GraphReader, kinds_of
from smrf_cli.data.sheet import Sheet
from smrf_cli.data.typing.attributes import ColumnGroup, group_columns, group_edge_columns
from smrf_cli.data.typing.labels import obvious_positive, tidy_labels
from smrf_cli.errors import InputError, abridge
from smrf_cli.evaluation.roc import FALSE_POSITIVE_RATES, auc, mean_roc
from smrf_cli.experiment.dataset import Assessment, Dataset, Predicted, frame_content
from smrf_cli.experiment.generation import generate_objects
from smrf_cli.experiment.spec import SceneRecipe
from smrf_cli.experiment.spec_file import SpecFile
from smrf_cli.models.base import Model
from smrf_cli.models.settings import ModelSettings
from smrf_cli.models.smrf.base import MOST_CLASSES, prediction_frame
from smrf_cli.models.smrf.schema import infer_schema
from smrf_cli.models.smrf.tracks import Tracks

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
    left_out: list[str]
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

        def nature(kind: str, columns: list[str]) -> str:
            if kind != "vector":
                return kind
            return abridge(columns, 3) if len(columns) > 1 else angles.get(columns[0], "number")

        attributes = [f"{name} ({nature(kind, columns)})" for name, kind, columns in self.attributes]
        notes = {
            "labels": abridge(counts),
            "attributes": abridge(attributes, 10),
            "left out as ids (`attributes:` keeps one)": abridge(self.left_out),
        }
        notes["edges"] = f"{len(self.graphs.edges.objects):,}" if self.graphs.edges else ""
        return "; ".join(
            [f"{len(self):,} graphs of {objects}", *(f"{name}: {text}" for name, text in notes.items() if text)]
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

    def predictions(self, predicted: Predicted) -> pd.DataFrame:
        known = pd.DataFrame({"graph": self.graphs.names[predicted.rows], "label": self.labels[predicted.rows]})
        return pd.concat([known, prediction_frame(predicted.scores, self.classes, self.positive)], axis=1)

    def _content(self) -> Any:
        tables = [(frame_content(each.objects), each.starts) for each in (self.graphs, self.graphs.edges) if each]
        keys = self.options.angles, self.options.directed
        return tables, repr((self.graphs.names.tolist(), self.attributes, self.labels.tolist(), self.positive, keys))


def load_graphs(file: SpecFile, name: str, train: list[Path], test: list[Path]) -> GraphDataset:
    source = file.spec.data[name]
    options = GraphOptions.model_validate(source.model_dump(include=set(GraphOptions.model_fields)))
    edges = [file.locate(path) for path in source.edges]
    if len(edges) not in (0, 1, len(train + test)):
        raise file.error(
            ("data", name, "edges"), "give one edge table for all files, or one for each of `path` and `test`."
        )
    readers = [
        GraphReader.open(path, options, edges[index % len(edges)] if edges else None)
        for index, path in enumerate(train + test)
    ]
    if isinstance(source.generate, SceneRecipe):
        readers.insert(
            0, GraphReader(GraphSheets(Sheet.of(generate_objects(source.generate, file.spec.seed), file.path)), options)
        )
    # Later files follow the first, in which columns they have and in those columns' types.
    first, trained = readers[0].graphs(), readers[: len(readers) - len(test)]
    edge_kinds = kinds_of(first.edges.objects) if first.edges and len(first.edges.objects) else None
    graphs = Graphs.join([first, *(reader.graphs(kinds_of(first.objects), edge_kinds) for reader in readers[1:])])
    table = file.locate(source.labels) if source.labels else None
    labels = tidy_labels(pd.Series(np.concatenate([reader.labels(table).astype(str) for reader in readers])))
    training_size = sum(len(reader.names) for reader in trained)
    classes = np.unique(labels[:training_size])
    try:
        positive = _positive(classes.tolist(), labels, source.positive)
        attributes = group_columns(first.objects, source.attributes)
        if not attributes and not graphs.edges:
            raise InputError("the objects have no attributes. Add columns that describe them.")
    except InputError as error:
        raise file.error(("data", name), f"{error} ({abridge(source.path)})".removesuffix(" ()")) from None
    # Ids are judged on the whole file: within a fold, a row counter has gaps and looks like any number.
    kept = _narrowed(graphs, attributes, OBJECT, TIME)
    if graphs.edges:
        kept = replace(kept, edges=_narrowed(graphs.edges, group_edge_columns(graphs.edges.objects), SOURCE, TARGET))
    groups, folds = (
        np.concatenate([reader.column(each) for reader in trained]) if each else None
        for each in (source.group, source.fold)
    )
    return GraphDataset(
        training_size=training_size,
        groups=groups,
        given_folds=folds,
        graphs=kept,
        labels=labels,
        classes=classes,
        positive=positive,
        attributes=attributes,
        left_out=[column for column in graphs.objects.columns if column not in kept.objects],
        options=options,
    )


def _narrowed(graphs: Graphs, attributes: list[ColumnGroup], *roles: str) -> Graphs:
    wanted = {*roles, *(column for group in attributes for column in group.columns)}
    return replace(graphs, objects=graphs.objects[[column for column in graphs.objects.columns if column in wanted]])


def _positive(classes: list[Any], labels: np.ndarray, named: str | None) -> int | None:
    if len(classes) == 1:
        raise InputError(f"every graph has the label '{classes[0]}', which is only one class. Add graphs of another.")
    if len(classes) > MOST_CLASSES:
        raise InputError(f"there are {len(classes)} labels, past the limit of {MOST_CLASSES} classes. Check `label:`.")
    if len(strange := np.setdiff1d(labels, classes)):
        raise InputError(f"the label '{strange[0]}' is only in the test data. Correct it, or add training graphs.")
    words = [str(each) for each in classes]
    if named is None:
        return obvious_positive(classes)
    if (found := find_name(named, words)) is None or len(words) > 2:
        raise InputError(f"`positive: {named}` must be one of two labels, but they are: {abridge(words)}.")
    return words.index(found)
