"""Dividing the columns of tabular files into features and targets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from smrf_cli.data.columns import Columns
from smrf_cli.data.containers.hierarchy import Hierarchy
from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.formats.arff.file import Arff
from smrf_cli.data.formats.opening import read_columns
from smrf_cli.data.names import select_names
from smrf_cli.data.options import ColumnOptions, HierarchyOptions
from smrf_cli.data.reading import hierarchies
from smrf_cli.data.reading.summary_rows import refuse_summary_row
from smrf_cli.data.sheet import FALSE_WORDS, TRUE_WORDS, Sheet
from smrf_cli.data.typing.identifiers import find_identifiers
from smrf_cli.errors import InputError


@dataclass(frozen=True)
class Reading:
    """What it takes, beyond names and types, to read new data as the training data was read."""

    sparse_index: int = 0
    class_column: str | None = None  # a hierarchical column whose classes are features
    hierarchy: Hierarchy | None = None
    separator: str = "/"

    def class_features(self, columns: Columns) -> Table:
        assert self.hierarchy and self.class_column
        name = columns.require(self.class_column)
        vocabulary = hierarchies.Vocabulary(self.hierarchy)
        labels = hierarchies.split_labels(columns, name, self.separator)
        closed, unlabelled = hierarchies.resolve_labels(columns, name, labels, vocabulary, self.separator)
        values = closed.astype(float)
        if unlabelled.any():
            values = np.where(unlabelled[:, None], np.nan, values.toarray())
        names = [f"{self.class_column} {each}" for each in self.hierarchy.names]
        return Table(values, names, {name: ["no", "yes"] for name in names})

    def features(self, path: Path, kinds: dict[str, str]) -> Table:
        columns = read_columns(path, self.sparse_index)
        if self.class_column is None:
            return columns.table(kinds)
        classes = self.class_features(columns)
        plain = columns.table({name: kind for name, kind in kinds.items() if name not in classes.positions})
        return plain.beside(classes)


@dataclass
class LabelledTable:
    features: Table
    targets: Targets
    weights: np.ndarray | None = None
    reading: Reading = field(default_factory=Reading)
    left_out: list[str] = field(default_factory=list)  # as ids
    unscored: list[str] = field(default_factory=list)
    release: str = ""  # of an ontology


class _Classes(NamedTuple):
    """A hierarchical column."""

    column: str
    labels: list[list[list[str]]]  # by file and row
    vocabulary: hierarchies.Vocabulary


def read_table(*paths: str | Path, **options: Any) -> tuple[Table, Targets]:
    """Read CSV, Parquet or ARFF files as one `X` and `y` for the estimators. `options` are a spec's data keys."""
    settings = ColumnOptions.model_validate(options)
    table = TableReader([read_columns(Path(path), settings.sparse_index) for path in paths], settings, Path).read()
    return table.features, table.targets


@dataclass
class TableReader:
    """The first file decides the columns and their types, and the others follow it."""

    parts: Sequence[Columns]
    options: ColumnOptions
    locate: Callable[[str], Path]

    def __post_init__(self) -> None:
        self.first, self.nesting = self.parts[0], self.options.hierarchy or HierarchyOptions.model_validate({})
        self.types = self.first.declared(self.options.types)

    def read(self) -> LabelledTable:
        options = self.options
        for part in self.parts:
            if isinstance(part, Sheet):
                refuse_summary_row(part)
        named = self._select(options.targets, "targets") or self._select(options.series, "series")
        class_column = self._class_column(named)
        if not named and not class_column:
            named = self._declared_targets()
        classes = self._classes(class_column) if class_column else None
        targets = self._targets([name for name in named if name != class_column], classes)
        ignored, reading = self._select(options.ignore, "ignore"), Reading(options.sparse_index)
        if classes and not targets.schema.hierarchy and class_column not in ignored:
            reading = Reading(options.sparse_index, class_column, classes.vocabulary.hierarchy, self.nesting.separator)
        features, left_out = self._features({*named, class_column or "", *ignored}, reading)
        table = LabelledTable(features, targets, self._weights(), reading, left_out)
        if classes and targets.schema.hierarchy:
            table.unscored, table.release = self._unscored(targets.schema.hierarchy), classes.vocabulary.release
        return table

    def _features(self, taken: set[str], reading: Reading) -> tuple[Table, list[str]]:
        """The features among the columns that are not taken, and the names of those left out as ids or text."""
        options, first = self.options, self.first
        roles = {"weight": options.weight, "group": options.group, "fold": options.fold}
        taken = taken | {first.require(name, f"`{key}:` names it.") for key, name in roles.items() if name}
        chosen = self._select(options.features, "features")
        unusable = set(self._of_kind("string", "date", "timeseries", "hierarchical", "relational")) - self.types.keys()
        excluded = taken | unusable
        features = self._joined([name for name in chosen or first.names if name not in excluded])
        explicit = {*self.types, *options.features}
        # Judged on the first file, since a counter may start again in the next.
        judged = features.select([name for name in features.names if name not in explicit]).take(slice(len(first)))
        left_out = {*find_identifiers(judged, first.names[0]), *(unusable - taken)}
        features = features.select([name for name in features.names if name not in left_out])
        if reading.hierarchy and (not chosen or reading.class_column in chosen):
            classes = Table.join([reading.class_features(part) for part in self.parts])
            shallow = reading.hierarchy.depths <= self.nesting.feature_depth
            features = features.beside(classes.select(np.array(classes.names)[shallow].tolist()))
        if not features.names:
            raise InputError(f"{first.path}: no column is left to predict from. Name fewer as targets or to ignore.")
        return features, [name for name in first.names if name in left_out]

    def _select(self, patterns: list[str], key: str) -> list[str]:
        return select_names(patterns, self.first.names, self.first.path, key)

    def _of_kind(self, *kinds: str) -> list[str]:
        return self.first.of_kind(*kinds) if isinstance(self.first, Arff) else []

    def _class_column(self, named: list[str]) -> str | None:
        if self.nesting.column:
            return self.first.require(self.nesting.column, "`hierarchy:` names it.")
        if declared := self._of_kind("hierarchical"):
            return next((name for name in declared if name in named), declared[-1])
        if self.options.hierarchy and len(named) != 1:
            raise InputError(f"{self.first.path}: name the column of classes, as in `hierarchy: {{column: class}}`.")
        return named[0] if self.options.hierarchy else None

    def _declared_targets(self) -> list[str]:
        if isinstance(self.first, Arff):
            xml = self.locate(self.options.xml) if self.options.xml else None
            if declared := self.first.declared_labels(xml) or self._of_kind("timeseries")[-1:]:
                return declared
        raise InputError(f"{self.first.path}: nothing says which columns to predict. List them under `targets:`.")

    def _joined(self, names: list[str]) -> Table:
        """A column that is not declared takes its type from the first file that has a value in it."""
        kinds: dict[str, str | None] = {
            name: None if self.types.get(name) == "label" else self.types.get(name) for name in names
        }
        tables = [self.first.table(kinds)]
        for part in self.parts[1:]:
            kinds |= tables[-1].shown_kinds()
            tables.append(part.table(kinds))
        return Table.join(tables)

    def _targets(self, names: list[str], classes: _Classes | None) -> Targets:
        if classes and not names:
            closed, unlabelled = zip(
                *(
                    hierarchies.resolve_labels(part, classes.column, labels, classes.vocabulary, self.nesting.separator)
                    for part, labels in zip(self.parts, classes.labels, strict=True)
                ),
                strict=True,
            )
            return Targets.of_hierarchy(
                classes.vocabulary.hierarchy, sparse.csr_array(sparse.vstack(closed)), np.concatenate(unlabelled)
            )
        if classes and classes.column in self._select(self.options.targets, "targets"):
            raise InputError(
                f"{self.first.path}: the hierarchy '{classes.column}' must be the only target. Drop the others."
            )
        if self.options.series or set(names) & set(self._of_kind("timeseries")):
            return self._series(names)
        return self._flat(names)

    def _unscored(self, hierarchy: Hierarchy) -> list[str]:
        named = select_names(self.nesting.leave_out, hierarchy.names, self.first.path, "leave_out")
        return named + [name for name in hierarchy.names if name in hierarchies.GO_TOP_TERMS and name not in named]

    def _classes(self, column: str) -> _Classes:
        labels = [self._labels(part, column) for part in self.parts]
        return _Classes(column, labels, self._vocabulary(column, [row for some in labels for row in some]))

    def _labels(self, part: Columns, column: str) -> list[list[str]]:
        own = part.require(column)
        if self.nesting.annotations:
            return hierarchies.from_annotations(self.locate(self.nesting.annotations), part.text(own).fillna(""))
        return hierarchies.split_labels(part, own, self.nesting.separator)

    def _vocabulary(self, column: str, labels: list[list[str]]) -> hierarchies.Vocabulary:
        nesting = self.nesting
        if nesting.obo:
            return hierarchies.from_obo(self.locate(nesting.obo), labels)
        if nesting.edges:
            return hierarchies.from_edge_list(self.locate(nesting.edges))
        if (
            isinstance(self.first, Arff)
            and column in self._of_kind("hierarchical")
            and self.first.attributes[column].items
        ):
            return hierarchies.from_declaration(
                self.first.path, self.first.attributes[column], nesting.form, nesting.separator
            )
        return hierarchies.from_paths(labels, nesting.form, nesting.separator)

    def _flat(self, names: list[str]) -> Targets:
        table = self._joined(names)
        numbers = table.select([name for name in names if name not in table.levels])
        binary = (np.isin(numbers.dense(), (0, 1)) | np.isnan(numbers.dense())).all(axis=0)
        ones = {name for name, levels in table.levels.items() if set(levels) <= {"0", "1"}}
        words = {
            name
            for name, levels in table.levels.items()
            if {each.casefold() for each in levels} <= {*TRUE_WORDS, *FALSE_WORDS}
        }
        zero_one = {name for name, is_binary in zip(numbers.names, binary, strict=True) if is_binary}
        for name in names:
            if self.types.get(name) == "label" and name not in words | zero_one:
                raise InputError(
                    f"{self.first.path}: the label '{name}' holds more than 0 and 1. Make it nominal or numeric."
                )
        # ARFF declares its numbers; and beside other kinds of target, yes and no are better left as words.
        guessed = ones | (zero_one - set(self._of_kind("numeric")))
        if len(names) > 1 and guessed | words == set(names):
            guessed |= words
        return Targets.of(
            table, {name for name in names if self.types.get(name, "label" if name in guessed else "") == "label"}
        )

    def _series(self, names: list[str]) -> Targets:
        if not set(names) & set(self._of_kind("timeseries")):
            table = Table.join([part.table(dict.fromkeys(names, "numeric")) for part in self.parts])
            return Targets.of_numbers(table.dense(), names, series=True)
        if len(names) > 1:
            raise InputError(f"{self.first.path}: a time series must be the only target. Name one.")
        series = [
            _parse_series(part, names[0], row, cell)
            for part in self.parts
            for row, cell in enumerate(part.text(names[0]).fillna(""))
        ]
        if self.options.distance != "dtw" and len({len(each) for each in series if each}) > 1:
            raise InputError(f"{self.first.path}: the series of '{names[0]}' differ in length. Use `distance: dtw`.")
        return Targets.of_series(series, f"{names[0]}_")

    def _weights(self) -> np.ndarray | None:
        if not self.options.weight:
            given = [part.weights if isinstance(part, Arff) else None for part in self.parts]
            if all(each is None for each in given):
                return None
            return np.concatenate(
                [np.ones(len(part)) if each is None else each for part, each in zip(self.parts, given, strict=True)]
            )
        weights = [part.table({self.options.weight: "numeric"}).dense()[:, 0] for part in self.parts]
        for part, some in zip(self.parts, weights, strict=True):
            if not (some >= 0).all():
                raise part.error(int((some >= 0).argmin()), self.options.weight, "give a weight from 0 up.")
        return np.concatenate(weights)


def _parse_series(columns: Columns, name: str, row: int, cell: str) -> list[float]:
    try:
        points = [np.nan if each.strip() == "?" else float(each) for each in cell.strip("[] ").split(",") if each]
    except ValueError:
        points = [np.inf]
    if np.isinf(points).any():
        raise columns.error(row, name, f"'{cell[:40]}' is no series of numbers. Write it like [1,2.5,4].")
    return points
