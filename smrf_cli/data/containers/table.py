"""Rows of typed columns, dense or sparse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from smrf_cli.data.typing.booleans import BOOLEAN_LEVELS, are_boolean
from smrf_cli.data.typing.categories import Matcher, recode, warn_of_unseen
from smrf_cli.data.typing.columns import ColumnKind, ColumnType
from smrf_cli.data.typing.dates import MICROSECONDS, to_typed

# Learners see a Boolean as a category, and dates and times as numbers.
Refinement = Literal["boolean", "date", "time"]


@dataclass(frozen=True, eq=False)
class Table:
    values: np.ndarray | sparse.csr_array  # float64; NaN is missing, and a category is its place in `levels`
    names: list[str]
    levels: dict[str, list[str]] = field(default_factory=dict)  # of the nominal and Boolean columns
    types: dict[str, Refinement] = field(default_factory=dict)  # of the columns that are not just numeric or nominal
    # Of the columns that count a pattern in graphs: its words.
    counted: dict[str, str] = field(default_factory=dict, kw_only=True)

    @classmethod
    def of_types(cls, values: np.ndarray, columns: Mapping[str, ColumnType]) -> "Table":
        coded = ("nominal", "boolean")
        levels = {name: list(each.levels or ()) for name, each in columns.items() if each.kind in coded}
        types = {name: each.kind for name, each in columns.items() if each.kind in ("boolean", "date", "time")}
        return cls(values, list(columns), levels, types)

    @classmethod
    def join(cls, parts: Sequence["Table"]) -> "Table":
        """Rows of tables with the same columns, whose categories may differ."""
        if len(parts) == 1:
            return parts[0]
        levels: dict[str, list[str]] = {}
        types: dict[str, Refinement] = {}
        for part in parts:
            types |= part.types
            for name, own in part.levels.items():
                known = Matcher(levels.setdefault(name, []))
                levels[name] = levels[name] + [level for level in own if known.find(level) is None]
        types = {name: kind for name, kind in types.items() if are_boolean(levels.get(name, ()))}
        blocks = [part.recoded(levels).values for part in parts]
        return cls(_stack(blocks, axis=0), parts[0].names, levels, types)

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.names)

    def __getitem__(self, index: Any) -> "Table":
        """Some rows, as scikit-learn's splitters ask for them."""
        return self.take(row_index(index))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.dense(), dtype)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def kind(self, name: str) -> ColumnKind:
        return self.types.get(name) or ("nominal" if name in self.levels else "numeric")

    def column_types(self) -> dict[str, ColumnType]:
        return {name: ColumnType(self.kind(name), self.levels.get(name)) for name in self.names}

    def shown_types(self) -> dict[str, ColumnType]:
        """Of the columns that are not wholly empty."""
        gaps = (self.values != self.values).sum(axis=0)  # NaN, in a dense or a sparse array
        return {name: kind for name, kind in self.column_types().items() if gaps[self.positions[name]] < len(self)}

    def without_empty_columns(self) -> "Table":
        return self.select(list(self.shown_types()))

    def dense(self) -> np.ndarray:
        return self.values if isinstance(self.values, np.ndarray) else self.values.toarray()

    def column(self, name: str) -> np.ndarray:
        if isinstance(self.values, np.ndarray):
            return self.values[:, self.positions[name]]
        return self.select([name]).dense()[:, 0]

    def series(self, name: str) -> pd.Series:
        """A column in the pandas type that reads back as the same."""
        values, kind = self.column(name), self.kind(name)
        if kind in MICROSECONDS:
            return pd.Series(to_typed(values, kind))
        if kind == "numeric":
            return pd.Series(values)
        codes = np.nan_to_num(values, nan=-1).astype(np.int64)
        if kind == "boolean" and self.levels[name] == BOOLEAN_LEVELS:
            return pd.Series(pd.arrays.BooleanArray(codes == 1, codes < 0))
        return pd.Series(pd.Categorical.from_codes(codes, self.levels[name]))

    def take(self, rows: np.ndarray | slice) -> "Table":
        return replace(self, values=self.values[rows])

    def select(self, names: Sequence[str]) -> "Table":
        if list(names) == self.names:
            return self
        levels = {name: self.levels[name] for name in names if name in self.levels}
        types = {name: self.types[name] for name in names if name in self.types}
        positions = [self.positions[name] for name in names]
        is_run = bool(positions) and positions == list(range(positions[0], positions[-1] + 1))
        # A run of columns needs no copy.
        values = self.values[:, positions[0] : positions[-1] + 1] if is_run else self.values[:, positions]
        return Table(values, list(names), levels, types)

    def renamed(self, names: Sequence[str]) -> "Table":
        new = dict(zip(self.names, names, strict=True))
        levels = {new[name]: each for name, each in self.levels.items()}
        return Table(self.values, list(names), levels, {new[name]: each for name, each in self.types.items()})

    def beside(self, other: "Table") -> "Table":
        if not self.names or not other.names:
            return self if self.names else other
        values = _stack([self.values, other.values], axis=1)
        return Table(values, self.names + other.names, self.levels | other.levels, self.types | other.types)

    def recoded(self, levels: Mapping[str, list[str]]) -> "Table":
        """The table with these columns' categories numbered as given. Any others become missing."""
        table, unseen = self.recoded_and_unseen(levels)
        warn_of_unseen(unseen)
        return table

    def recoded_and_unseen(self, levels: Mapping[str, list[str]]) -> tuple["Table", dict[str, int]]:
        """With the number of each column's cells that became missing, in place of a warning."""
        changed = {name: each for name, each in levels.items() if self.levels.get(name) != each}
        if not changed:
            return self, {}
        old = self.select(list(changed))
        codes = np.array(old.dense(), order="F")
        unseen = {}
        for name, column in zip(changed, codes.T, strict=True):
            gaps = np.isnan(column).sum()
            column[:] = recode(column, Matcher(changed[name]).places(self.levels.get(name, [])))
            unseen[name] = int(np.isnan(column).sum() - gaps)
        same = self.select([name for name in self.names if name not in changed])
        return same.beside(Table(codes, list(changed), changed, old.types)).select(self.names), unseen


def row_index(index: Any) -> Any:
    """scikit-learn asks for `[rows, ...]` or `[rows, :]`."""
    rows = index[0] if isinstance(index, tuple) else index
    if isinstance(index, tuple) and any(each not in (..., slice(None)) for each in index[1:]):
        raise IndexError("Only rows can be picked by index. Pick columns with `select`.")
    return rows if isinstance(rows, slice) else np.atleast_1d(rows)


def _stack(blocks: list[np.ndarray | sparse.csr_array], axis: int) -> np.ndarray | sparse.csr_array:
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.concatenate(blocks, axis)
    return sparse.csr_array((sparse.hstack if axis else sparse.vstack)([sparse.csr_array(block) for block in blocks]))
