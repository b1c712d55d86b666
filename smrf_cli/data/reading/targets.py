"""Which columns are predicted, and as what: numbers, classes, labels, a hierarchy or a series."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from smrf_cli.data.containers.hierarchy import Hierarchy
from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.formats.arff.file import Arff
from smrf_cli.data.formats.arff.labels import DeclaredLabels, declared_labels
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.names import select_names
from smrf_cli.data.options import HierarchyOptions
from smrf_cli.data.reading import hierarchies
from smrf_cli.data.reading.annotations import read_annotations
from smrf_cli.data.reading.parts import Parts
from smrf_cli.data.typing.booleans import are_boolean
from smrf_cli.data.typing.cells import is_list
from smrf_cli.data.typing.columns import ColumnType
from smrf_cli.errors import InputError

# A judgement, with no tuning on record.
MANY_TARGETS = 10  # numeric ones, from which a list of names is a family too, as the species of a table are


class Classes(NamedTuple):
    """A hierarchical column."""

    column: str
    labels: list[list[list[str]]]  # by file and row
    vocabulary: hierarchies.Vocabulary


class TargetReader:
    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.first = parts.first
        self.options = parts.options
        self.nesting = parts.options.hierarchy or HierarchyOptions.model_validate({})
        self._nested_labels: list[tuple[str, str]] = []
        self.families = self._named_together()
        self.class_column = self._class_column()
        if not self.families and not self.class_column and (declared := self._declared_targets()):
            self.families = [declared]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for family in self.families for name in family))

    @property
    def predicted(self) -> list[str]:
        """The file's columns that hold the targets."""
        return self.names or ([self.class_column] if self.class_column else [])

    def _named_together(self) -> list[list[str]]:
        """The columns of each name, pattern or range. Those with another role, or ignored, escape a pattern."""
        key = "targets" if self.options.targets else "series"
        patterns = self.options.targets or self.options.series
        families = [self.parts.unassigned(self.parts.select_targets(each, key), each, key) for each in patterns]
        if not families and self.parts.target_columns and not self.nesting.column:
            excluded = self.parts.ignored() | self.parts.roles()
            families = [[name for name in self.parts.target_columns if name not in excluded]]
        return families

    def _class_column(self) -> str | None:
        named = self.names
        if self.nesting.column:
            return self.first.require(self.nesting.column, "`hierarchy:` names it.")
        of_arff = self.first.attributes if isinstance(self.first, Arff) else {}
        declared = [name for name in self.first.of_kind("hierarchical") if name in named or name in of_arff]
        if declared:
            return next((name for name in declared if name in named), declared[-1])
        if self.options.hierarchy and len(named) != 1:
            raise InputError(f"{self.first.path}: name the column of classes, as in `hierarchy: {{column: class}}`.")
        return named[0] if self.options.hierarchy else None

    def _declared_targets(self) -> list[str]:
        labels = DeclaredLabels([], [])
        if isinstance(self.first, Arff):
            labels = declared_labels(self.first, self.parts.locate(self.options.xml) if self.options.xml else None)
        self._nested_labels = labels.edges
        return labels.names or self.first.of_kind("timeseries")[-1:]

    def read(self) -> Targets | None:
        """None where nothing says which columns to predict."""
        if not (self.families or self.predicted):
            return None
        names = [name for name in self.names if name != self.class_column]
        if self.classes and not names:
            return self.hierarchical(self.classes)
        if self.class_column in self.names:
            raise InputError(
                f"{self.first.path}: the hierarchy '{self.class_column}' must be the only target. Drop the others."
            )
        if self.options.series or set(names) & set(self.first.of_kind("timeseries")):
            return self._series(names)
        targets = self._flat(names)
        return self._nested(targets) if self._nested_labels else targets

    @cached_property
    def classes(self) -> Classes | None:
        if not self.class_column:
            return None
        sheets, nesting = self.parts.sheets, self.nesting
        columns = [(sheet, sheet.require(self.class_column)) for sheet in sheets]
        if nesting.annotations:
            keys = np.concatenate([sheet.text(name) for sheet, name in columns])
            file = self.parts.locate(nesting.annotations), self.options.for_other_files()
            rows = iter(read_annotations(*file, keys, nesting.separator))
            labels = [[next(rows) for _ in range(len(sheet))] for sheet in sheets]
        else:
            labels = [hierarchies.split_labels(sheet, name, nesting.separator) for sheet, name in columns]
        return Classes(self.class_column, labels, self._vocabulary([row for some in labels for row in some]))

    def _vocabulary(self, labels: list[list[str]]) -> hierarchies.Vocabulary:
        nesting, first = self.nesting, self.first
        if nesting.obo:
            return hierarchies.from_obo(self.parts.locate(nesting.obo), labels)
        if nesting.edges:
            return hierarchies.from_edge_list(self.parts.locate(nesting.edges), self.options.for_other_files())
        attribute = first.attributes.get(str(self.class_column)) if isinstance(first, Arff) else None
        if attribute and attribute.kind == "hierarchical" and attribute.items:
            return hierarchies.from_declaration(first.path, attribute, nesting.form, nesting.separator)
        return hierarchies.from_paths(labels, nesting.form, nesting.separator)

    def hierarchical(self, classes: Classes) -> Targets:
        try:
            resolved = [
                hierarchies.resolve_labels(sheet, classes.column, labels, classes.vocabulary, self.nesting.separator)
                for sheet, labels in zip(self.parts.sheets, classes.labels, strict=True)
            ]
        except InputError as error:
            if not self.nesting.annotations:
                raise
            raise InputError(f"{self.parts.locate(self.nesting.annotations)}, for the key in {error}") from None
        closed, unlabelled = zip(*resolved, strict=True)
        if not classes.vocabulary.hierarchy.names:
            raise InputError(f"{self.first.path}: no row has a class in '{classes.column}'. Check `hierarchy:`.")
        stacked = sparse.csr_array(sparse.vstack(closed))
        return Targets.of_hierarchy(classes.vocabulary.hierarchy, stacked, np.concatenate(unlabelled))

    def _nested(self, labels: Targets) -> Targets:
        if set(labels.schema.kinds) != {"label"}:
            raise InputError(f"{self.first.path}: the XML file nests the labels, so each must hold only 0 and 1.")
        hierarchy = Hierarchy.from_edges(self._nested_labels, labels.schema.names)
        closed = hierarchy.close(labels.classes)
        nested = Targets.of_hierarchy(hierarchy, closed, labels.unclassed)
        return replace(nested, unknown=sparse.csr_array(labels.unknown > closed))

    def unscored(self, hierarchy: Hierarchy) -> list[str]:
        named = select_names(self.nesting.leave_out, hierarchy.names, self.first.path, "leave_out")
        if self.nesting.score_top_terms:
            return named
        return named + [name for name in hierarchy.names if name in hierarchies.GO_TOP_TERMS and name not in named]

    def _flat(self, names: list[str]) -> Targets:
        types = self.parts.types
        whole_file = not self.options.targets and bool(self.parts.target_columns)
        table = self.parts.table(names, set(types) if whole_file else None)
        if not table.names:
            raise InputError(f"{self.first.path}: no column is left to predict. Check `target_file:` and `ignore:`.")
        amounts, zero_one = _amounts_and_zero_one(table)
        digits = {name for name, levels in table.levels.items() if set(levels) <= {"0", "1"}}
        words = {name for name, levels in table.levels.items() if are_boolean(levels)}
        for name in table.names:
            if types.get(name) == "label" and name not in words | zero_one:
                raise InputError(
                    f"{self.first.path}: the label '{name}' holds more than 0 and 1. Make it nominal or numeric."
                )
        # ARFF declares its numbers; and beside other kinds of target, yes and no are better left as words.
        guessed = digits | (zero_one - set(self.first.of_kind("numeric")) - self._beside_amounts(amounts, zero_one))
        if len(table.names) > 1 and guessed | words == set(table.names):
            guessed |= words
        labels = {name for name in table.names if types.get(name, "label" if name in guessed else "") == "label"}
        return Targets.of(table, labels)

    def _beside_amounts(self, amounts: set[str], zero_one: set[str]) -> set[str]:
        """Columns named together are of one kind: a rare species is an abundance, though it never passes 1."""
        if len(amounts) >= MANY_TARGETS or self.options.transform:
            return zero_one
        return {name for family in self.families if amounts.intersection(family) for name in family}

    def _series(self, names: list[str]) -> Targets:
        sheets = self.parts.sheets
        if not set(names) & set(self.first.of_kind("timeseries")):
            table = Table.join([sheet.table(dict.fromkeys(names, ColumnType("numeric"))) for sheet in sheets])
            return Targets.of_numbers(table.dense(), names, series=True)
        if len(names) > 1:
            raise InputError(f"{self.first.path}: a time series must be the only target. Name one.")
        series = [points for sheet in sheets for points in _read_series(sheet, sheet.require(names[0]))]
        if self.options.distance != "dtw" and len({len(each) for each in series if each}) > 1:
            raise InputError(f"{self.first.path}: the series of '{names[0]}' differ in length. Use `distance: dtw`.")
        return Targets.of_series(series, f"{names[0]}_")


def evident_labels(table: Table) -> set[str]:
    """Of targets that come without a spec: those that would be labels if one named them one by one."""
    amounts, zero_one = _amounts_and_zero_one(table)
    return zero_one if len(amounts) < MANY_TARGETS else set()


def _amounts_and_zero_one(table: Table) -> tuple[set[str], set[str]]:
    """The numeric columns that hold more than 0 and 1, and the other numeric ones."""
    numbers = table.select([name for name in table.names if table.kind(name) == "numeric"])
    zero_one = {name for name in numbers.names if _only_zeros_and_ones(numbers.column(name))}
    return set(numbers.names) - zero_one, zero_one


def _only_zeros_and_ones(values: np.ndarray) -> bool:
    """The first rows mostly tell."""
    return all(((some == 0) | (some == 1) | np.isnan(some)).all() for some in (values[:100], values))


def _read_series(sheet: Sheet, name: str) -> list[list[float]]:
    values = sheet.cells(name).values
    series = []
    for row, cell in enumerate(values.to_pylist() if is_list(values.type) else sheet.text(name)):
        points = [each for each in cell.strip("[] ").split(",") if each] if isinstance(cell, str) else cell or []
        try:
            series.append([np.nan if str(each).strip() in ("?", "None") else float(each) for each in points])
        except ValueError:
            series.append([np.inf])
        if np.isinf(series[-1]).any():
            raise sheet.error(row, name, f"'{str(cell)[:40]}' is no series of numbers. Write it like [1,2.5,4].")
    return series
