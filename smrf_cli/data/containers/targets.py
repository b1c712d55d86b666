"""What a table's rows are to predict."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from smrf_cli.data.containers.hierarchy import Hierarchy
from smrf_cli.data.containers.table import Refinement, Table, row_index
from smrf_cli.data.options import Transform
from smrf_cli.data.typing.booleans import BOOLEAN_LEVELS, truth_of
from smrf_cli.data.typing.categories import recode
from smrf_cli.data.typing.dates import MICROSECONDS, to_typed

Kind = Literal["numeric", "nominal", "label"]


@dataclass(frozen=True)
class TargetSchema:
    """The targets' names and kinds, and the columns that they take in a matrix of scores.

    Numeric targets come first there. Then come the *classes*: one for a label, and one for each level of a
    nominal target.
    """

    names: list[str]
    kinds: list[Kind]
    levels: dict[str, list[str]]
    hierarchy: Hierarchy | None = None  # over the labels, which are then all the targets
    series: bool = False  # the numeric targets are the points of one series
    types: dict[str, Refinement] = field(default_factory=dict)  # as in a `Table`
    stand_ins: bool = False  # the data has no targets, and these are the columns by which its rows are clustered
    transform: Transform | None = None  # that `amounts` have been through

    def of_kind(self, kind: Kind) -> list[str]:
        return [name for name, own in zip(self.names, self.kinds, strict=True) if own == kind]

    @property
    def amounts(self) -> list[str]:
        """The numeric targets that are no dates or times."""
        return [name for name in self.of_kind("numeric") if self.types.get(name) not in MICROSECONDS]

    @cached_property
    def columns(self) -> dict[str, slice]:
        spans = {}
        start = 0
        for name, _ in sorted(zip(self.names, self.kinds, strict=True), key=lambda pair: pair[1] != "numeric"):
            width = len(self.levels[name]) if name in self.levels else 1
            spans[name] = slice(start, start + width)
            start += width
        return spans

    @cached_property
    def owners(self) -> np.ndarray:
        """For each column of scores, its target's place in `names`."""
        places = {name: place for place, name in enumerate(self.names)}
        return np.repeat(
            [places[name] for name in self.columns], [span.stop - span.start for span in self.columns.values()]
        )

    @cached_property
    def output_names(self) -> list[str]:
        """Of the columns of scores: a target's name, or `TARGET=LEVEL`."""
        return [
            output
            for name in self.columns
            for output in ([f"{name}={level}" for level in self.levels[name]] if name in self.levels else [name])
        ]

    @cached_property
    def numeric_count(self) -> int:
        return self.kinds.count("numeric")

    def only(self, name: str) -> "TargetSchema":
        levels = {name: self.levels[name]} if name in self.levels else {}
        types = {name: self.types[name]} if name in self.types else {}
        alone = TargetSchema([name], [self.kinds[self.owners[self.columns[name].start]]], levels, types=types)
        return replace(alone, transform=self.transform) if self.transform and alone.amounts else alone

    def classes_of(self, name: str) -> np.ndarray:
        """A nominal target's levels, in the type that training gave them."""
        if self.types.get(name) == "boolean" and self.levels[name] == BOOLEAN_LEVELS:
            return np.array([False, True])
        return np.array(self.levels[name], object)

    def frame(self, scores: np.ndarray) -> pd.DataFrame:
        """One column a target: its value, its likeliest level, or a label's score."""
        frame = pd.DataFrame(
            scores[:, [self.columns[name].start for name in self.names]]
            if self.levels or len(set(self.kinds)) > 1
            else scores,
            columns=self.names,
            copy=False,
        )
        for name in self.levels:
            frame[name] = self.classes_of(name)[scores[:, self.columns[name]].argmax(axis=1)]
        for name, kind in self.types.items():
            if kind in MICROSECONDS:
                frame[name] = to_typed(frame[name].to_numpy(), kind, "s")
        return frame


@dataclass(frozen=True, eq=False)
class Targets:
    schema: TargetSchema
    numbers: np.ndarray  # float64 (rows, numeric targets); NaN is missing
    classes: sparse.csr_array  # bool (rows, classes)
    unknown: sparse.csr_array  # bool (rows, classes): the gaps in rows that have some class known
    unclassed: np.ndarray  # bool (rows,): no class is known

    @classmethod
    def of_numbers(cls, numbers: np.ndarray, names: list[str], series: bool = False) -> "Targets":
        none = sparse.csr_array((len(numbers), 0), dtype=bool)
        schema = TargetSchema(names, ["numeric"] * len(names), {}, series=series)
        return cls(schema, np.asarray(numbers, np.float64), none, none, np.ones(len(numbers), bool))

    @classmethod
    def of_series(cls, series: Sequence[Any], prefix: str) -> "Targets":
        """Series of any lengths, padded with NaN."""
        numbers = np.full((len(series), max(map(len, series), default=0)), np.nan)
        for row, points in zip(numbers, series, strict=True):
            row[: len(points)] = points
        return cls.of_numbers(numbers, [f"{prefix}{step}" for step in range(numbers.shape[1])], series=True)

    @classmethod
    def of_hierarchy(cls, hierarchy: Hierarchy, closed: sparse.csr_array, unlabelled: np.ndarray) -> "Targets":
        schema = TargetSchema(hierarchy.names, ["label"] * len(hierarchy.names), {}, hierarchy)
        return cls(
            schema, np.empty((len(unlabelled), 0)), closed, sparse.csr_array(closed.shape, dtype=bool), unlabelled
        )

    @classmethod
    def of(cls, table: Table, labels: Collection[str]) -> "Targets":
        """A table's columns as targets. Those named as `labels` hold 0 and 1, or words for them."""
        kind_of: dict[str, Kind] = dict.fromkeys(table.levels, "nominal")
        kinds: list[Kind] = ["label" if name in labels else kind_of.get(name, "numeric") for name in table.names]
        levels = {name: each for name, each in table.levels.items() if name not in labels}
        types = {name: each for name, each in table.types.items() if name not in labels}
        schema = TargetSchema(table.names, kinds, levels, types=types)
        numbers = table.select(schema.of_kind("numeric")).dense()
        coded = table.select([name for name in schema.columns if name in labels or name in levels])
        if not coded.names:
            return replace(cls.of_numbers(numbers, table.names), schema=schema)
        cells = _indicators(coded, labels)
        rows, columns = cells.row, cells.col
        is_gap = np.isnan(cells.data)
        unclassed = np.bincount(rows[is_gap], minlength=len(table)) == len(coded.names)

        # A cell of a nominal target holds its level's code plus 1, and that of a label 1.
        widths = np.array([len(levels.get(name, "1")) for name in coded.names])
        starts = np.cumsum(widths) - widths
        held = cells.data > 0
        places = starts[columns[held]] + cells.data[held].astype(np.int64) - 1
        classes = _marks(rows[held], places, (len(table), widths.sum()))
        lacking = is_gap & ~unclassed[rows]
        gaps = _marks(rows[lacking], columns[lacking], coded.shape)
        spans = _marks(np.repeat(np.arange(len(widths)), widths), np.arange(widths.sum()), (len(widths), widths.sum()))
        return cls(schema, numbers, classes, sparse.csr_array(gaps @ spans).sorted_indices(), unclassed)

    def as_stand_ins(self) -> "Targets":
        return replace(self, schema=replace(self.schema, stand_ins=True))

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self),) if self._is_flat else (len(self), len(self.schema.names))

    @property
    def _is_flat(self) -> bool:
        return len(self.schema.names) == 1

    def __getitem__(self, index: Any) -> "Targets":
        """Some rows, as scikit-learn's splitters ask for them."""
        return self.take(row_index(index))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """The `y` that scikit-learn's splitters and metrics expect."""
        truth = self.dense()
        values = truth
        if self.schema.levels:
            frame = self.schema.frame(truth)
            gaps = np.isnan(truth[:, [self.schema.columns[name].start for name in self.schema.names]])
            values = (frame.mask(gaps) if gaps.any() else frame).to_numpy()
        return np.array(values[:, 0] if self._is_flat else values, dtype)

    def take(self, rows: np.ndarray | slice) -> "Targets":
        return Targets(self.schema, self.numbers[rows], self.classes[rows], self.unknown[rows], self.unclassed[rows])

    def without(self, hidden: np.ndarray) -> "Targets":
        """With no target in the rows that are marked."""
        classes, unknown = (sparse.csr_array(each * ~hidden[:, None]) for each in (self.classes, self.unknown))
        classes.eliminate_zeros()
        unknown.eliminate_zeros()
        numbers = np.where(hidden[:, None], np.nan, self.numbers)
        return replace(self, numbers=numbers, classes=classes, unknown=unknown, unclassed=self.unclassed | hidden)

    def only(self, name: str) -> "Targets":
        span, first = self.schema.columns[name], self.schema.numeric_count
        if span.start < first:
            return Targets.of_numbers(self.numbers[:, span], [name])
        own = slice(span.start - first, span.stop - first)
        classes, gaps = self.classes[:, own], self.unknown[:, own].sum(axis=1) > 0
        none = sparse.csr_array(classes.shape, dtype=bool)
        return Targets(self.schema.only(name), self.numbers[:, :0], classes, none, self.unclassed | gaps)

    @property
    def informative(self) -> np.ndarray:
        """The rows that have any target."""
        return ~(self.unclassed & np.isnan(self.numbers).all(axis=1))

    @property
    def class_gaps(self) -> bool:
        """Whether a row that has some target lacks a class."""
        return bool(self.classes.shape[1] and (self.unknown.nnz or (self.unclassed & self.informative).any()))

    def dense(self, dtype: type = np.float64) -> np.ndarray:
        """The truth in the layout of scores, with NaN for gaps."""
        classes = self.classes.astype(dtype).toarray()
        classes[self.unknown.nonzero()] = classes[self.unclassed] = np.nan
        return np.hstack([self.numbers, classes]) if self.numbers.size else classes


def _indicators(table: Table, labels: Collection[str]) -> sparse.coo_array:
    """1 for a label that holds, a nominal target's code plus 1, and NaN for a gap. Plain labels stay sparse."""
    if all(name in labels and table.levels.get(name, ["0", "1"]) == ["0", "1"] for name in table.names):
        return sparse.coo_array(table.values)
    cells = np.array(table.dense(), order="C")
    for name, codes in zip(table.names, cells.T, strict=True):
        if name not in labels:
            codes += 1
        elif name in table.levels:
            codes[:] = recode(codes, np.array([bool(truth_of(level)) for level in table.levels[name]], float))
    held = np.flatnonzero(cells.ravel() != 0)
    return sparse.coo_array((cells.ravel()[held], np.divmod(held, cells.shape[1])), cells.shape)


def _marks(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape)
