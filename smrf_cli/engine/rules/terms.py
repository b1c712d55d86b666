"""Rules and linear terms, and their values in a table's rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smrf_cli.engine.pct.ranks import Matrix


class Columns:
    """A dense or sparse matrix, whose columns are made dense as they are needed."""

    def __init__(self, values: Matrix) -> None:
        self.rows = values.shape[0]
        self._values = values if isinstance(values, np.ndarray) else values.tocsc()
        self._made: dict[int, np.ndarray] = {}

    def __getitem__(self, feature: int) -> np.ndarray:
        if feature not in self._made:
            column = self._values[:, [feature]]
            self._made[feature] = (column if isinstance(column, np.ndarray) else column.toarray()).ravel()
        return self._made[feature]


@dataclass(frozen=True)
class Clause:
    """A test of one feature. With neither a threshold nor levels, every known value passes."""

    feature: int
    threshold: float | None = None  # values up to this pass
    levels: tuple[int, ...] | None = None  # or these categories
    negated: bool = False  # it holds for the known values that do not pass
    holds_if_missing: bool = False

    def opposite(self) -> "Clause":
        return Clause(self.feature, self.threshold, self.levels, not self.negated, not self.holds_if_missing)

    def holds(self, columns: Columns) -> np.ndarray:
        return self.holds_for(columns[self.feature])

    def holds_for(self, values: np.ndarray) -> np.ndarray:
        if self.holds_if_missing:
            return ~self._holds_if_known(values, not self.negated)
        return self._holds_if_known(values, self.negated)

    def _holds_if_known(self, values: np.ndarray, negated: bool) -> np.ndarray:
        if self.levels is not None:
            return np.isin(values, self.levels, invert=negated) & ~np.isnan(values)
        threshold = np.inf if self.threshold is None else self.threshold
        return values > threshold if negated else values <= threshold


@dataclass(frozen=True)
class Rule:
    """1 where all its clauses hold, and otherwise 0."""

    clauses: tuple[Clause, ...]

    @property
    def features(self) -> list[int]:
        return sorted({clause.feature for clause in self.clauses})

    def covers(self, columns: Columns) -> np.ndarray:
        covered = np.ones(columns.rows, bool)
        for clause in self.clauses:
            covered &= clause.holds(columns)
        return covered

    def values(self, columns: Columns) -> np.ndarray:
        return self.covers(columns).astype(float)


@dataclass(frozen=True)
class Linear:
    """How far a feature lies above `low`, counting no further than `high`. So no wild value moves a prediction far."""

    feature: int
    low: float
    high: float
    if_missing: float  # the feature's value that stands for a gap

    @property
    def features(self) -> list[int]:
        return [self.feature]

    def covers(self, columns: Columns) -> np.ndarray:
        values = columns[self.feature]
        return (values >= self.low) & (values <= self.high)

    def values(self, columns: Columns) -> np.ndarray:
        values = columns[self.feature]
        return np.where(np.isnan(values), self.if_missing, values).clip(self.low, self.high) - self.low


Term = Rule | Linear


def term_values(terms: Sequence[Term], columns: Columns) -> np.ndarray:
    """(terms, rows)"""
    return np.array([term.values(columns) for term in terms]).reshape(len(terms), columns.rows)
