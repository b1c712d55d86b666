"""What the features were like in training, to tell where a model has to extrapolate."""

import warnings
from collections.abc import Callable, Collection, Iterator
from typing import Annotated, Self

import numpy as np

from smrf_cli.data.containers.table import Table
from smrf_cli.data.typing.categories import Matcher, recode
from smrf_cli.data.typing.dates import MICROSECONDS, moment_text
from smrf_cli.errors import abridge
from smrf_cli.models.storage.deferred import Deferred, stored_when_made
from smrf_cli.models.storage.fields import Stored, require

# Round figures, not tuned.
FALSE_ALARMS = 0.05  # the share of ordinary rows that may be flagged,
MOST_MARGIN = 0.5  # unless that needs a margin above this share of a feature's range
MOST_NAMED = 3  # features, for one row
LEAST_EMPTY_ROWS = 20  # fewer may all have a gap by chance
BLOCK_CELLS = 2**20  # that are dense at once


class TrainingRange(Stored):
    """Of the features that the model reads.

    Among hundreds of features, nearly every new row sets some record. So a value has to pass its feature's range by a
    margin, which few training rows would pass if each were left out. With few features the margin is 0.
    """

    least: dict[str, float]
    greatest: dict[str, float]
    levels: dict[str, list[str]]  # that training rows held
    margin: float  # as a share of each range

    @classmethod
    def of(cls, features: Table) -> Self:
        least = {}
        greatest = {}
        levels = {}
        records = np.zeros(len(features))  # by how much of a range each row passes all others
        for name, column in _columns(features, features.names):
            ordered = np.sort(column[~np.isnan(column)])
            if name in features.levels:
                levels[name] = [features.levels[name][int(code)] for code in np.unique(ordered)]
            elif len(ordered):
                least[name] = float(ordered[0])
                greatest[name] = float(ordered[-1])
                if len(ordered) > 2 and ordered[1] < ordered[-2]:
                    excess = np.maximum(ordered[1] - column, column - ordered[-2]) / (ordered[-2] - ordered[1])
                    np.fmax(records, excess, out=records)
        margin = min(float(np.quantile(records, 1 - FALSE_ALARMS, method="lower")), MOST_MARGIN)
        return cls.model_construct(least=least, greatest=greatest, levels=levels, margin=margin)

    def outside(self, rows: Table, skipped: Collection[str] = ()) -> list[str]:
        """For each row, words for the features that are furthest outside; none for most. Gaps are within."""
        found: dict[int, list[tuple[float, str]]] = {}
        for name, column in _columns(rows, [each for each in self._names if each not in skipped]):
            excess = self._excess(name, column, rows)
            for row in np.flatnonzero(excess > self.margin).tolist():
                found.setdefault(row, []).append((excess[row], self._in_words(name, column[row], rows)))
        words = [""] * len(rows)
        for row, features in found.items():
            features.sort(key=lambda each: -each[0])
            more = [f"{len(features) - MOST_NAMED:,} more"] if len(features) > MOST_NAMED else []
            words[row] = "; ".join([*(text for _, text in features[:MOST_NAMED]), *more])
        return words

    def is_outside(self, rows: Table) -> np.ndarray:
        """For which rows `outside` has words."""
        marks = np.zeros(len(rows), bool)
        for name, column in _columns(rows, self._names):
            marks |= self._excess(name, column, rows) > self.margin
        return marks

    @property
    def _names(self) -> list[str]:
        return [*self.levels, *self.least]

    def _excess(self, name: str, column: np.ndarray, rows: Table) -> np.ndarray:
        if name in self.levels:
            is_unseen = np.isnan(Matcher(self.levels[name]).places(rows.levels.get(name, [])))
            return recode(column, np.where(is_unseen, np.inf, 0))
        beyond = np.maximum(self.least[name] - column, column - self.greatest[name])
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return np.asarray(beyond / (self.greatest[name] - self.least[name]))

    def _in_words(self, name: str, value: float, rows: Table) -> str:
        if name in self.levels:
            return f"{name} is unseen: {rows.levels[name][int(value)]}"
        side, limit = ("below", self.least[name]) if value < self.least[name] else ("above", self.greatest[name])
        kind = rows.kind(name)
        return f"{name} is {side} {moment_text(limit, kind) if kind in MICROSECONDS else format(limit, '.7g')}"

    def check(self, features: Table) -> None:
        require(self.least.keys() == self.greatest.keys() <= set(features.names), "a feature is unknown")
        require(self.levels.keys() <= features.levels.keys(), "a feature is unknown")


class RowsOutside:
    """Counts them block by block, for one warning."""

    def __init__(self, training_range: "DeferredRange | None") -> None:
        self._range = training_range
        self._count = 0
        self._total = 0
        self._example = ""

    def add(self, rows: Table, places: np.ndarray, file: str = "") -> None:
        """`places` are those of the rows in their file, from 0."""
        if not self._range:
            return
        outside = np.flatnonzero(self._range.get().is_outside(rows))
        if len(outside) and not self._count:
            (words,) = self._range.get().outside(rows.take(outside[:1]))
            self._example = f"In row {places[outside[0]] + 1:,}{file and ' of '}{file}, {words}."
        self._count += len(outside)
        self._total += len(rows)

    def warn(self) -> None:
        if self._count:
            warnings.warn(
                f"{self._count:,} of {self._total:,} rows lie outside the training range, where predictions are less "
                f"sure. {self._example} `smrf predict --outside-range` marks them all.",
                stacklevel=2,
            )


class EmptyFeatures:
    """A dead sensor or a failed join leaves a column of gaps, which are never outside the range."""

    def __init__(self, names: list[str]) -> None:
        self._empty = set(names)
        self._total = 0

    def add(self, rows: Table) -> None:
        self._total += len(rows)
        first_row = zip(rows.names, rows.take(np.arange(1)).dense()[0], strict=True)
        suspects = [name for name, value in first_row if name in self._empty and np.isnan(value)]
        self._empty = {name for name, column in _columns(rows, suspects) if np.isnan(column).all()}

    def warn(self, used: Callable[[], list[str]]) -> None:
        if self._total >= LEAST_EMPTY_ROWS and self._empty and (needed := sorted(self._empty.intersection(used()))):
            warnings.warn(
                f"No row has a value of {abridge(needed)}, which the model uses. Predictions may be poor, and "
                "intervals too narrow. Check the file.",
                stacklevel=2,
            )


def _columns(table: Table, names: list[str]) -> Iterator[tuple[str, np.ndarray]]:
    step = max(BLOCK_CELLS // max(len(table), 1), 1)
    for first in range(0, len(names), step):
        block = table.select(names[first : first + step])
        yield from zip(block.names, np.ascontiguousarray(block.dense().T), strict=True)


DeferredRange = Annotated[Deferred[TrainingRange], stored_when_made(TrainingRange)]
