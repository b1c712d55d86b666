"""Rows of numbers and categories, dense or sparse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from smrf_cli.data.typing.categories import category_codes, list_categories, match_category, warn_of_unseen


@dataclass(frozen=True, eq=False)
class Table:
    values: np.ndarray | sparse.csr_array  # float64; NaN is missing, and a category is its place in `levels`
    names: list[str]
    levels: dict[str, list[str]] = field(default_factory=dict)  # of the nominal columns

    @classmethod
    def of(cls, frame: pd.DataFrame, nominal: Sequence[str] = ()) -> "Table":
        """Columns of text or categories are nominal, as are those named."""
        names = [str(name) for name in frame.columns]
        text = [i for i, dtype in enumerate(frame.dtypes) if dtype.kind not in "fiub" or names[i] in nominal]
        if not text:
            return cls(frame.to_numpy(np.float64, na_value=np.nan), names)
        values, levels = np.empty(frame.shape), {}
        numeric = np.setdiff1d(np.arange(len(names)), text)
        values[:, numeric] = frame.iloc[:, numeric].to_numpy(np.float64, na_value=np.nan)
        for position in text:
            levels[names[position]] = list_categories(frame.iloc[:, position])
            values[:, position] = category_codes(frame.iloc[:, position], levels[names[position]], {})
        return cls(values, names, levels)

    @classmethod
    def join(cls, parts: Sequence["Table"]) -> "Table":
        """Rows of tables with the same columns, whose categories may differ."""
        if len(parts) == 1:
            return parts[0]
        levels: dict[str, list[str]] = {}
        for part in parts:
            for name, own in part.levels.items():
                known = set(levels.setdefault(name, []))
                levels[name] += [each for each in own if each not in known and not match_category(each, levels[name])]
        blocks = [part.recoded(levels).values for part in parts]
        return cls(_stack(blocks, axis=0), parts[0].names, levels)

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def shown_kinds(self) -> dict[str, str]:
        """Each column's type, unless it is wholly empty."""
        gaps = self.values != self.values  # NaN, in a dense or a sparse array
        return {
            name: "nominal" if name in self.levels else "numeric"
            for name, count in zip(self.names, gaps.sum(axis=0), strict=True)
            if name in self.levels or count < len(self)
        }

    def dense(self) -> np.ndarray:
        return self.values if isinstance(self.values, np.ndarray) else self.values.toarray()

    def take(self, rows: np.ndarray | slice) -> "Table":
        return Table(self.values[rows], self.names, self.levels)

    def select(self, names: Sequence[str]) -> "Table":
        if list(names) == self.names:
            return self
        levels = {name: self.levels[name] for name in names if name in self.levels}
        return Table(self.values[:, [self.positions[name] for name in names]], list(names), levels)

    def beside(self, other: "Table") -> "Table":
        return Table(_stack([self.values, other.values], axis=1), self.names + other.names, self.levels | other.levels)

    def recoded(self, levels: Mapping[str, list[str]]) -> "Table":
        """The table with these columns' categories numbered as given. Any others become missing."""
        changed = {name: each for name, each in levels.items() if self.levels.get(name) != each}
        if not changed:
            return self
        codes = self.select(list(changed)).dense().copy()
        unseen: dict[str, int] = {}
        for position, name in enumerate(changed):
            cells = pd.Series(codes[:, position], name=name)
            if name in self.levels:
                cells = cells.map(dict(enumerate(self.levels[name])))
            codes[:, position] = category_codes(cells, levels[name], unseen)
        warn_of_unseen(unseen)
        same = self.select([name for name in self.names if name not in changed])
        return same.beside(Table(codes, list(changed), changed)).select(self.names)


def _stack(blocks: list[np.ndarray | sparse.csr_array], axis: int) -> np.ndarray | sparse.csr_array:
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.concatenate(blocks, axis)
    return sparse.csr_array((sparse.hstack if axis else sparse.vstack)([sparse.csr_array(block) for block in blocks]))
