"""Labelled graphs in an experiment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.attributes import ColumnGroup, group_columns
from smrf_cli.data.delimited import read_delimited
from smrf_cli.data.graph_csv import labelled_graphs
from smrf_cli.data.graphs import Graphs
from smrf_cli.data.labels import obvious_positive, tidy_labels
from smrf_cli.data.names import find_name
from smrf_cli.data.sheet import Sheet
from smrf_cli.errors import InputError, abridge
from smrf_cli.evaluation.roc import FALSE_POSITIVE_RATES, auc, mean_roc
from smrf_cli.experiment.dataset import Assessment, Dataset, Predicted, frame_content
from smrf_cli.experiment.generation import generate_objects
from smrf_cli.experiment.spec import SceneRecipe
from smrf_cli.experiment.spec_file import SpecFile
from smrf_cli.models.base import Model
from smrf_cli.models.settings import ModelSettings
from smrf_cli.models.smrf.tree import SMRFTreeClassifier

ESTIMATORS = {"smrf_tree": SMRFTreeClassifier}


@dataclass(kw_only=True)
class GraphDataset(Dataset):
    holds = examples = "graphs"
    pools_folds = False
    main_metric = "auc"

    graphs: Graphs
    labels: np.ndarray
    classes: list[Any]
    positive: int  # among the classes
    attributes: list[ColumnGroup]
    left_out: list[str]
    graph_column: str

    def __len__(self) -> int:
        return len(self.graphs)

    def summary(self) -> str:
        sizes, positive = np.diff(self.graphs.starts), self.classes[self.positive]
        objects = f"{sizes.min()} to {sizes.max()}" if sizes.min() < sizes.max() else sizes.min()
        attributes = [
            f"{name} ({abridge(columns, 3) if len(columns) > 1 else 'number' if kind == 'vector' else kind})"
            for name, kind, columns in self.attributes
        ]
        left_out = f"; left out as ids: {abridge(self.left_out)}" if self.left_out else ""
        return (
            f"{len(self):,} graphs of {objects} objects, {(self.labels == positive).sum():,} positive "
            f"(label {positive}); attributes: {abridge(attributes, 10)}{left_out}"
        )

    def strata(self) -> np.ndarray:
        return self.labels == self.classes[self.positive]

    def estimator(self, settings: ModelSettings) -> Model:
        attributes = {group.name: group.columns for group in self.attributes}
        return ESTIMATORS[settings.kind](
            **settings.parameters(), attributes=attributes, positive=self.classes[self.positive]
        )

    def fit(self, model: Model, rows: np.ndarray) -> None:
        model.fit(self.inputs(rows), self.labels[rows])
        model.schema_.graph_column = self.graph_column

    def inputs(self, rows: np.ndarray) -> Graphs:
        return self.graphs.take(rows)

    def _binary(self, predicted: Predicted) -> tuple[np.ndarray, np.ndarray]:
        return self.strata()[predicted.rows], predicted.scores[:, self.positive]

    def _chosen(self, predicted: Predicted) -> np.ndarray:
        return np.array(self.classes)[predicted.scores.argmax(axis=1)]

    def assess(self, folds: Sequence[Predicted]) -> Assessment:
        pooled, roc = Predicted.pool(folds), mean_roc(map(self._binary, folds))
        accuracy = np.mean(self._chosen(pooled) == self.labels[pooled.rows])
        curves = {"roc": {"x": FALSE_POSITIVE_RATES, "y": roc[0], "sd": roc[1]}} if roc else {}
        return Assessment({"auc": auc(*self._binary(pooled)), "accuracy": float(accuracy)}, curves=curves)

    def predictions(self, predicted: Predicted) -> pd.DataFrame:
        rows, scores = predicted
        columns = {"graph": self.graphs.names[rows], "label": self.labels[rows]}
        return pd.DataFrame({**columns, "probability": scores[:, self.positive], "prediction": self._chosen(predicted)})

    def _content(self) -> Any:
        described = repr((self.graphs.names.tolist(), self.attributes, self.labels.tolist(), self.positive))
        return frame_content(self.graphs.objects), self.graphs.starts, described


def load_graphs(file: SpecFile, name: str) -> GraphDataset:
    source = file.spec.data[name]
    parts: list[tuple[Graphs, np.ndarray]] = []
    if isinstance(source.generate, SceneRecipe):
        sheet = Sheet.of(generate_objects(source.generate, file.spec.seed), file.path)
        parts.append(labelled_graphs(sheet, "graph", "label", source.ignore, source.types))
    for path in map(file.locate, source.path + source.test):
        # Later files follow the first, in which columns they have and in those columns' types.
        like = parts[0][0].objects if parts else None
        parts.append(
            labelled_graphs(read_delimited(path), source.graph, source.label, source.ignore, source.types, like)
        )
    graphs = Graphs.join([graphs for graphs, _ in parts])
    labels = tidy_labels(pd.Series(np.concatenate([labels.astype(str) for _, labels in parts])))
    training_size = sum(len(labels) for _, labels in parts[: len(parts) - len(source.test)])
    classes = np.unique(labels[:training_size]).tolist()
    try:
        positive = _positive(classes, labels, source.positive)
        attributes = group_columns(graphs.objects.iloc[: graphs.starts[training_size]], source.attributes)
        if not attributes:
            raise InputError("the objects have no attributes. Add columns that describe them.")
    except InputError as error:
        raise file.error(("data", name), f"{error} ({abridge(source.path)})".removesuffix(" ()")) from None
    # Ids are judged on the whole file: within a fold, a row counter has gaps and looks like any number.
    kept = list(dict.fromkeys(column for group in attributes for column in group.columns))
    return GraphDataset(
        training_size=training_size,
        graphs=replace(graphs, objects=graphs.objects[kept]),
        labels=labels,
        classes=classes,
        positive=positive,
        attributes=attributes,
        left_out=[column for column in graphs.objects.columns if column not in kept],
        graph_column=source.graph,
    )


def _positive(classes: list[Any], labels: np.ndarray, named: str | None) -> int:
    if len(classes) == 1:
        raise InputError(f"every graph has the label '{classes[0]}', which is only one class. Add graphs of another.")
    if len(every := np.unique(labels)) > 2:
        raise InputError(f"there are {len(every)} labels ({abridge(every)}). Relabel the graphs into two classes.")
    words = [str(each) for each in classes]
    if named is not None:
        if (found := find_name(named, words)) is None:
            raise InputError(f"`positive: {named}` is not a label. Choose from: {abridge(words)}.")
        return words.index(found)
    if (obvious := obvious_positive(classes)) is None:
        raise InputError(f"the labels are {' and '.join(words)}. Name the one that holds the concept with `positive:`.")
    return obvious
