"""What a table's rows are to predict."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from smrf_cli.data.containers.hierarchy import Hierarchy
from smrf_cli.data.containers.table import Table
from smrf_cli.data.sheet import TRUE_WORDS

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

    def of_kind(self, kind: Kind) -> list[str]:
        return [name for name, own in zip(self.names, self.kinds, strict=True) if own == kind]

    @cached_property
    def columns(self) -> dict[str, slice]:
        spans, start = {}, 0
        for name, _ in sorted(zip(self.names, self.kinds, strict=True), key=lambda pair: pair[1] != "numeric"):
            spans[name] = slice(start, start := start + len(self.levels.get(name, "1")))
        return spans

    @cached_property
    def owners(self) -> np.ndarray:
        """For each column of scores, its target's place in `names`."""
        places = {name: place for place, name in enumerate(self.names)}
        return np.repeat(
            [places[name] for name in self.columns], [span.stop - span.start for span in self.columns.values()]
        )

    @property
    def numeric_count(self) -> int:
        return self.kinds.count("numeric")

    def only(self, name: str) -> "TargetSchema":
        levels = {name: self.levels[name]} if name in self.levels else {}
        return TargetSchema([name], [self.kinds[self.owners[self.columns[name].start]]], levels)

    def frame(self, scores: np.ndarray) -> pd.DataFrame:
        """One column a target: its value, its likeliest level, or a label's score."""
        frame = pd.DataFrame(
            scores[:, [self.columns[name].start for name in self.names]]
            if self.levels or len(set(self.kinds)) > 1
            else scores,
            columns=self.names,
            copy=False,
        )
        for name, levels in self.levels.items():
            frame[name] = np.array(levels, object)[scores[:, self.columns[name]].argmax(axis=1)]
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
        return cls(schema, np.ascontiguousarray(numbers, np.float64), none, none, np.ones(len(numbers), bool))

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
        kinds: list[Kind] = [
            "label" if name in labels else "nominal" if name in table.levels else "numeric" for name in table.names
        ]
        schema = TargetSchema(
            table.names, kinds, {name: each for name, each in table.levels.items() if name not in labels}
        )
        numbers, first = np.ascontiguousarray(table.select(schema.of_kind("numeric")).dense()), schema.numeric_count
        coded = table.select([name for name in schema.columns if name in labels or name in table.levels])
        if not coded.names:
            return cls.of_numbers(numbers, table.names)
        if not schema.levels and all(each == ["0", "1"] for each in coded.levels.values()):
            cells = sparse.csr_array(coded.values)  # labels alone stay sparse throughout
        else:
            cells = sparse.csr_array(sparse.hstack(list(_indicators(coded, labels))))
        classes, unknown = (
            sparse.csr_array((flags, cells.indices, cells.indptr), cells.shape, copy=True)
            for flags in (cells.data == 1, np.isnan(cells.data))
        )
        unclassed = unknown.sum(axis=1) == len(schema.owners) - first
        unknown.data &= ~np.repeat(unclassed, np.diff(unknown.indptr))
        classes.eliminate_zeros()
        unknown.eliminate_zeros()
        return cls(schema, numbers, classes, unknown, unclassed)

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: np.ndarray) -> "Targets":
        return Targets(self.schema, self.numbers[rows], self.classes[rows], self.unknown[rows], self.unclassed[rows])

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


def _indicators(table: Table, labels: Collection[str]) -> Iterator[sparse.csr_array]:
    for name, codes in zip(table.names, table.dense().T, strict=True):
        levels = table.levels.get(name, ["0", "1"])
        if name in labels:
            true_codes = [code for code, level in enumerate(levels) if level.casefold() in TRUE_WORDS]
            ones = np.isin(codes[:, None], true_codes)
        else:
            ones = codes[:, None] == np.arange(len(levels))
        yield sparse.csr_array(np.where(np.isnan(codes)[:, None], np.nan, ones))
