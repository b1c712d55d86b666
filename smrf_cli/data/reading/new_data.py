"""Reading a table for a fitted model, as its training data was read."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

import numpy as np

from smrf_cli.data.containers.hierarchy import Hierarchy
from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.options import FileOptions
from smrf_cli.data.reading import hierarchies
from smrf_cli.data.typing.columns import ColumnType
from smrf_cli.errors import InputError


@dataclass(frozen=True)
class Reading:
    """What it takes, beyond names and types, to read new data as the training data was read."""

    sparse_index: int = 0
    class_column: str | None = None  # a hierarchical column whose classes are features
    hierarchy: Hierarchy | None = None
    separator: str = "/"
    file: FileOptions = field(default_factory=lambda: FileOptions.model_validate({}))
    key: str | None = None
    joined: list[str] = field(default_factory=list)  # the columns that came from other files
    ids: list[str] = field(default_factory=list)  # the columns, besides the key, that predictions repeat
    coordinates: list[str] = field(default_factory=list)  # which they repeat as numbers

    def class_features(self, sheet: Sheet) -> Table:
        assert self.hierarchy and self.class_column
        name = sheet.require(self.class_column)
        vocabulary = hierarchies.Vocabulary(self.hierarchy)
        labels = hierarchies.split_labels(sheet, name, self.separator)
        closed, unlabelled = hierarchies.resolve_labels(sheet, name, labels, vocabulary, self.separator)
        values = closed.astype(float)
        if unlabelled.any():
            values = np.where(unlabelled[:, None], np.nan, values.toarray())
        names = self.class_feature_names()
        return Table(values, names, {name: ["no", "yes"] for name in names})

    @property
    def key_and_ids(self) -> list[str]:
        return [self.key, *self.ids] if self.key else self.ids

    def class_feature_names(self) -> list[str]:
        return [f"{self.class_column} {each}" for each in self.hierarchy.names] if self.hierarchy else []


@dataclass(frozen=True, eq=False)
class ReadTable(Table):
    """Features that remember how they were read, for the model that is fitted to them."""

    reading: Reading = field(default_factory=Reading)
    # From `read_table`, for a fit that is given none.
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    clustered: Targets | None = None
    order: np.ndarray | None = None  # these two as `placing.py` gives them
    coordinates: np.ndarray | None = None

    def take(self, rows: np.ndarray | slice) -> "ReadTable":
        by_row = {name: getattr(self, name) for name in ("values", "weights", "groups", "order", "coordinates")}
        taken = {name: each[rows] for name, each in by_row.items() if each is not None}
        clustered = None if self.clustered is None else self.clustered.take(rows)
        return replace(self, clustered=clustered, **taken)


def typed_like(sheet: Sheet, known: Table, used: Callable[[], Collection[str]]) -> Table:
    """The known columns in their types. Those that the model never uses may hold anything."""
    return with_own_categories(sheet, known, used).recoded(known.levels)


def with_own_categories(sheet: Sheet, known: Table, used: Callable[[], Collection[str]]) -> Table:
    """Likewise, but categories that training never saw are still there."""
    wanted = known.column_types()
    try:
        return sheet.table(wanted)
    except InputError:
        unused = dict.fromkeys(wanted.keys() - set(used()), ColumnType("key"))
    return sheet.table(wanted | unused)
