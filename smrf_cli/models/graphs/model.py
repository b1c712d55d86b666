"""What the estimators for graphs share: labels, reading new data, naming matches and locating objects."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase as VARIABLES
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.data.formats.opening import GraphSheets, open_for_model, open_graph_sheets
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.options import FileOptions, GraphOptions, NewDataOptions
from smrf_cli.data.reading.graph_columns import without_ids
from smrf_cli.data.reading.graphs import GraphReader
from smrf_cli.data.typing.columns import ColumnType
from smrf_cli.data.typing.identifiers import warn_of_left_out
from smrf_cli.data.typing.labels import obvious_positive
from smrf_cli.engine.smrf import matching
from smrf_cli.engine.smrf.kernels.walking import NO_OBJECT
from smrf_cli.engine.smrf.mappings import FUNCTIONS
from smrf_cli.engine.smrf.matching import Gap, Match
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Tree, variable_count
from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError, abridge
from smrf_cli.models.base import Model, State, group_codes, require
from smrf_cli.models.graphs.encoding import column_type, decode, encode
from smrf_cli.models.graphs.schema import ON_LINKS, POINTERS, GraphSchema, Unit, infer_schema
from smrf_cli.models.graphs.tracks import Tracks

MOST_CLASSES = 50


@dataclass(repr=False, eq=False, kw_only=True)
class GraphModel(ClassifierMixin, Model):
    """`X` is a list of graphs, each a DataFrame with one row per object, or a pair of that and its edges.

    `attributes`, `angles`, `directed` and `positive` are the data keys of those names.
    """

    mappings: Sequence[str] | None = None
    attributes: Mapping[str, Sequence[str]] | None = None
    angles: Mapping[str, Unit] | None = None
    directed: bool = False
    positive: Any = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    @abstractmethod
    def _learn(self, scenes: Scenes, classes: np.ndarray, groups: np.ndarray | None, threads: Threads) -> None:
        """From each graph's place among the classes."""

    @abstractmethod
    def _probabilities(self, scenes: Scenes, threads: Threads) -> np.ndarray: ...

    @abstractmethod
    def _concepts(self) -> dict[int, Tree]:
        """The tree that explains each class, for those that have one."""

    @abstractmethod
    def _used_attributes(self) -> list[str]: ...

    def fit(self, X: Iterable[Any], y: Any, groups: Any = None) -> Self:
        with self._fitting():
            self._fit(X, y, groups)
        return self

    def _fit(self, X: Iterable[Any], y: Any, groups: Any) -> None:
        self._settings(self.settings_type)
        graphs, labels = Graphs.of(X), np.asarray(y)
        if labels.shape != (len(graphs),) or pd.isna(labels).any():
            raise InputError(f"Expected one label for each of the {len(graphs)} graphs, and no gaps.")
        self.classes_, classes = np.unique(labels, return_inverse=True)
        known = self.classes_.tolist()
        if not 2 <= len(known) <= MOST_CLASSES:
            raise InputError(f"Expected from 2 to {MOST_CLASSES} classes, but the labels are: {abridge(known)}.")
        if self.positive is not None and (self.positive not in known or len(known) > 2):
            raise InputError(f"positive={self.positive!r} must be one of two labels, which are: {abridge(known)}.")
        self.positive_index_ = obvious_positive(known) if self.positive is None else known.index(self.positive)
        graphs, left_out = without_ids(graphs, self.attributes or {}, classes)
        warn_of_left_out(left_out.names, "`attributes` keeps one.")
        self.schema_ = infer_schema(graphs, self.attributes, self.angles, self.directed)
        self.reading_ = GraphOptions.model_validate({})
        with self._threads() as threads:
            scenes = encode(self.schema_, graphs)[0].in_canonical_order()
            self._typical = _typical_objects(scenes)
            self._learn(scenes, classes, group_codes(groups, len(graphs)), threads)

    @property
    def n_outputs_(self) -> int:
        return self.classes_.ndim

    @property
    def _functions(self) -> tuple[str, ...]:
        return (self.mappings,) if isinstance(self.mappings, str) else tuple(self.mappings or FUNCTIONS)

    def _concept_classes(self) -> Sequence[int]:
        return range(len(self.classes_)) if self.positive_index_ is None else [self.positive_index_]

    def _encode(self, X: Iterable[Any]) -> tuple[Scenes, Tracks]:
        check_is_fitted(self)
        return encode(self.schema_, Graphs.of(X), self._used_attributes(), self.reading_)

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        """One column for each of `classes_`."""
        with self._threads() as threads:
            return self._probabilities(self._encode(X)[0], threads)

    def scores(self, X: Iterable[Any], trees: int | None = None) -> np.ndarray:
        return self.predict_proba(X)

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def _matches(self, scenes: Scenes, predicted: np.ndarray) -> list[Match | None]:
        """By the predicted class's tree; for a class without one, the nearest miss of another's."""
        by_class = {index: matching.best_matches(scenes, tree) for index, tree in self._concepts().items()}

        def choose(graph: int, own: int) -> Match | None:
            found = {index: match for index, matches in by_class.items() if (match := matches[graph])}
            return found.get(own) or min(found.values(), key=lambda match: match.ratio, default=None)

        return [choose(graph, own) for graph, own in enumerate(predicted.tolist())]

    def explain(self, X: Iterable[Any]) -> pd.DataFrame:
        """What `smrf predict` writes: each graph's probability and prediction, and the objects that matched.

        `object_A`, `object_B`... hold values of the column `object`, or else positions within the graph from 0.
        """
        graphs = Graphs.of(X)
        scenes, tracks = self._encode(graphs)
        with self._threads() as threads:
            probabilities = self._probabilities(scenes, threads)
        frame = prediction_frame(probabilities, self.classes_, self.positive_index_)
        frame.insert(0, "graph", graphs.names)
        paths = [tree.path(leaf) for tree in self._concepts().values() for leaf in tree.raised_leaves()]
        named = np.full((len(graphs), max(map(variable_count, paths), default=0)), None)
        for row, match in zip(named, self._matches(scenes, probabilities.argmax(axis=1)), strict=True):
            if match and match.ratio <= 1:
                row[: len(match.objects)] = [
                    None if each == NO_OBJECT else tracks.names[each] for each in match.objects
                ]
        return frame.assign(**{f"object_{VARIABLES[variable]}": column for variable, column in enumerate(named.T)})

    def locate(self, X: Iterable[Any]) -> pd.DataFrame:
        """For graphs that lack one object of the concept: which variable it is, and the values that it should have.

        `fit` is the worst ratio among the objects that are there; above 1, they miss the concept too.
        """
        graphs = Graphs.of(X)
        scenes, _ = self._encode(graphs)
        rows = [{"graph": name} for name in graphs.names]
        for row, gap in zip(rows, self._gaps(scenes), strict=True):
            if gap:
                match, variable, values = gap
                row |= {"missing": VARIABLES[variable], "fit": match.ratio}
                for attribute, place in zip(self.schema_.attributes, scenes.attributes, strict=True):
                    cells = values[place.columns]
                    if attribute.kind != "pose" and not np.isnan(cells).any():
                        row |= dict(zip(attribute.columns, decode(attribute, cells), strict=True))
        return pd.DataFrame(rows)

    def _gaps(self, scenes: Scenes) -> list[Gap | None]:
        trees = [tree for tree in self._concepts().values() if tree.questions]
        if not trees:
            raise InputError("The model found no concept, so it cannot locate an object. Train it on more graphs.")
        if len(trees) > 1:
            raise InputError("The model has several concepts, and locating needs one. Train it on two classes.")
        if self.schema_.timed or any(each.kind in ON_LINKS or each.view for each in self.schema_.attributes):
            raise InputError("An object can be located only in scenes without tracks or edges. Train without them.")
        return [
            Gap(*gap, matching.fill_gap(scenes, *gap, self._typical)) if gap else None
            for gap in matching.best_gaps(scenes, trees[0])
        ]

    def read(
        self, path: Path, edges: Path | None = None, given: NewDataOptions | None = None, everything: bool = False
    ) -> Graphs:
        """New data, read as the training data was. Unless `everything`, only the columns that the model uses."""
        given = given or NewDataOptions.model_validate({})
        if given.join:
            raise InputError("`join` is for tables, but this model reads graphs. Leave it out.")
        own_edges: list[Sheet | None] = []

        def open_with(options: FileOptions) -> Sheet:
            sheets = open_graph_sheets(path, options)
            own_edges.append(sheets.edges)
            return sheets.objects

        sheet = open_for_model(open_with, self.reading_, given, [self.reading_.graph])
        options = self.reading_.model_copy(update=dict(sheet.notation.options.only()))
        reader = GraphReader(GraphSheets(sheet, own_edges[-1]), options).with_edges(edges)
        on_objects: dict[str, ColumnType | None] = {}
        on_edges: dict[str, ColumnType | None] = {}
        if everything:
            drawn = (each for each in self.schema_.attributes if each.kind not in ON_LINKS)
            on_objects = {name: column_type(each) for each in drawn for name in each.columns if name in sheet.names}
        for each in self.schema_.with_parts(self._used_attributes()):
            wanted = on_edges if each.kind in ON_LINKS else on_objects
            wanted.update(dict.fromkeys(each.columns, column_type(each)))
        if self.schema_.timed:
            reader.sheet.require(self.reading_.time, "The model was trained on tracks.")
        return reader.graphs(on_objects, on_edges, timed=self.schema_.timed)

    def predict_file(self, path: Path, edges: Path | None = None, given: NewDataOptions | None = None) -> pd.DataFrame:
        return self.explain(self.read(path, edges, given))

    def _export(self) -> State:
        check_is_fitted(self)
        reading = self.reading_.model_dump(include={"graph", "object", "time", *FileOptions.model_fields})
        facts = {
            "classes": self.classes_,
            "positive": self.positive_index_,
            "schema": self.schema_.model_dump(),
            "reading": reading,
        }
        return facts, {"typical": self._typical}

    def _restore(self, facts: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.classes_, self.positive_index_ = np.array(facts["classes"]), facts["positive"]
        self.schema_ = GraphSchema.model_validate(facts["schema"])
        self.reading_ = GraphOptions.model_validate(facts["reading"])
        self._typical = arrays["typical"].astype(np.float64)
        require(
            self.classes_.ndim == 1 and len(self.classes_) > 1 and self.positive_index_ in (None, 0, 1), "wrong classes"
        )
        require(
            self._typical.shape[1:] == (self.schema_.width + POINTERS,) and len(self._typical) >= 8, "sizes disagree"
        )


def prediction_frame(probabilities: np.ndarray, classes: np.ndarray, positive: int | None) -> pd.DataFrame:
    """`probability` is that of the positive class, or where there is none, of the class predicted."""
    chosen = classes[probabilities.argmax(axis=1)]
    if positive is not None:
        return pd.DataFrame({"probability": probabilities[:, positive], "prediction": chosen})
    each = {f"probability_{name}": column for name, column in zip(classes, probabilities.T, strict=True)}
    return pd.DataFrame({"probability": probabilities.max(axis=1), "prediction": chosen, **each})


def one_against_rest(by_class: Mapping[int, np.ndarray], priors: np.ndarray, count: int) -> np.ndarray:
    """Class probabilities from those of some classes against the rest. The others share what is left."""
    probabilities, others = np.zeros((count, len(priors))), [index not in by_class for index in range(len(priors))]
    for index, own in by_class.items():
        probabilities[:, index] = own
    if any(others):
        probabilities[:, others] = np.outer(np.prod(1 - probabilities, axis=1), priors[others] / priors[others].sum())
    return probabilities / probabilities.sum(axis=1, keepdims=True) if len(by_class) > 1 else probabilities


def _typical_objects(scenes: Scenes) -> np.ndarray:
    """Where the search for a missing object starts. Each column is shuffled alone, so no row is a real object."""
    random = np.random.default_rng(0)
    known = [column[~np.isnan(column)] for column in scenes.values.T]
    return np.column_stack([random.choice(column, 320) if len(column) else np.zeros(320) for column in known])
