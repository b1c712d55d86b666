"""Named columns as a source holds them. Every format ends here, and every typed column starts here."""

from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from smrf_cli.data.containers.table import Table
from smrf_cli.data.names import find_name, select_names
from smrf_cli.data.typing.cells import Cells, Notation, Origin, is_list
from smrf_cli.data.typing.columns import ColumnType, type_column
from smrf_cli.errors import Doubt, InputError, suggest

Wanted = Mapping[str, ColumnType | None]  # None for what the source shows
LEAST_THREADED_ROWS = 5000  # from which threads are taken to pay; a judgement, with no tuning on record
# Of a file that is read in blocks. Each column of a block has a fixed cost, so wide files get larger ones.
BLOCK_BYTES = 2**22
BLOCK_COLUMNS = 1000  # to each such size
MOST_BLOCK_SIZES = 4


@dataclass(eq=False)
class Sheet:
    origin: Origin
    notation: Notation
    names: list[str]
    rows: np.ndarray  # each row's place below the header, from 0, counting empty ones
    loose: dict[str, Cells]
    ready: Table | None = None  # the other columns, which came typed in one matrix, perhaps a sparse one
    # What the source says of a column beyond its cells: "string", "hierarchical", "timeseries" and ARFF's other kinds.
    declared: dict[str, str] = field(default_factory=dict)
    weights: np.ndarray | None = None

    @classmethod
    def of_arrays(
        cls, origin: Origin, notation: Notation, arrays: Mapping[str, pa.ChunkedArray], texts: Iterable[str] = ()
    ) -> Self:
        """`texts` are the columns without types. Lists hold a row's classes, or else the points of its series."""
        untyped = set(texts)
        loose = {name: Cells(name, values, origin, notation, name in untyped) for name, values in arrays.items()}
        declared = {
            name: "timeseries" if pa.types.is_floating(values.type.value_type) else "hierarchical"
            for name, values in arrays.items()
            if is_list(values.type)
        }
        rows = np.arange(max(map(len, arrays.values()), default=0))
        return cls(origin, notation, list(arrays), rows, loose, declared=declared)

    @classmethod
    def of_table(cls, origin: Origin, notation: Notation, table: Table) -> Self:
        return cls(origin, notation, table.names, np.arange(len(table)), {}, table)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def path(self) -> object:
        return self.origin.path

    @cached_property
    def _known(self) -> set[str]:
        return set(self.names)

    def find(self, name: str) -> str | None:
        return name if name in self._known else find_name(name, self.names)

    def require(self, name: str, remedy: str = "The training data has it, so add it here.") -> str:
        if (found := self.find(name)) is None:
            raise InputError(f"{self.path}: there is no column '{name}'. {suggest(name, self.names)} {remedy}".strip())
        return found

    def select(self, patterns: Iterable[str], key: str) -> list[str]:
        return select_names(patterns, self.names, self.path, key)

    def of_kind(self, *kinds: str) -> list[str]:
        return [name for name, kind in self.declared.items() if kind in kinds]

    def resolve_types(self, types: Mapping[str, str]) -> dict[str, str]:
        """`types:` with its patterns resolved."""
        return {name: kind for pattern, kind in types.items() for name in self.select([pattern], "types")}

    def error(self, row: int, name: str, message: str) -> InputError:
        return self.cells(name).error(row, message)

    def cells(self, name: str) -> Cells:
        if name in self.loose:
            return self.loose[name]
        assert self.ready is not None
        values = pa.chunked_array([pa.array(self.ready.series(name), from_pandas=True)])
        return Cells(name, values, self.origin, self.notation)

    def text(self, name: str, words: pa.Array | None = None) -> np.ndarray:
        """Cells without surrounding spaces, and None for empty ones; or else these words for their vocabulary's."""
        cells = self.cells(name)
        words = cells.tidy(cells.vocabulary.words) if words is None else words
        return np.append(words.to_numpy(zero_copy_only=False), np.array([None]))[cells.vocabulary.codes]

    def keys(self, name: str) -> np.ndarray:
        """A column that says what each row is, or belongs to."""
        keys = self.text(own := self.require(name, "The spec names it."))
        if (empty := pd.isna(keys)).any():
            raise self.error(int(empty.argmax()), own, "the cell is empty. Fill it in on every row.")
        return keys

    def table(self, wanted: Wanted, droppable: Collection[str] = ()) -> Table:
        """Some columns under the names asked for. The doubts about all of them make one message.

        A `droppable` column of no wanted type is left out where it is a key.
        """
        own_names = {name: self.require(name) for name in wanted}
        ready = self._fit_as_they_are({own: wanted[name] for name, own in own_names.items()})
        cells = {name: self.cells(own) for name, own in own_names.items() if own not in ready}
        table = _typed(cells, wanted, droppable, len(self))
        if self.ready is not None and ready:
            names = [name for name, own in own_names.items() if own in ready]
            table = self.ready.select([own_names[name] for name in names]).renamed(names).beside(table)
        return table.select([name for name in wanted if name in table.positions])

    def _fit_as_they_are(self, wanted: Wanted) -> set[str]:
        table = self.ready
        if table is None:
            return set()

        def fits(name: str, kind: ColumnType | None) -> bool:
            if self.notation.missing_in(name):
                return False
            return kind is None or kind.kind == table.kind(name) or (kind.levels is not None and name in table.levels)

        names = [name for name, kind in wanted.items() if name in table.positions and fits(name, kind)]
        if isinstance(table.values, np.ndarray) and (endless := np.isinf(table.values)).any():
            return set(names) - set(np.array(table.names)[endless.any(axis=0)])  # typing them names the cell
        return set(names)

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            origin=self.origin.take(rows),
            rows=self.rows[rows],
            loose={name: cells.take(rows) for name, cells in self.loose.items()},
            ready=None if self.ready is None else self.ready.take(rows),
            weights=None if self.weights is None else self.weights[rows],
        )

    def without(self, names: Collection[str]) -> Self:
        """Of its loose columns."""
        if not names:
            return self
        loose = {name: cells for name, cells in self.loose.items() if name not in names}
        return replace(self, names=[name for name in self.names if name not in names], loose=loose)

    def emptied(self, names: Iterable[str]) -> Self:
        """With nothing in these columns, which are added if the sheet lacks them."""
        nothing = pa.chunked_array([pa.nulls(len(self), pa.string())])
        own_names = [self.find(name) or name for name in names]
        return self.with_cells({name: Cells(name, nothing, self.origin, self.notation) for name in own_names})

    def with_cells(self, cells: dict[str, Cells]) -> Self:
        """In place of the columns of these names, or after the others."""
        ready = self.ready
        return replace(
            self,
            names=list(dict.fromkeys([*self.names, *cells])),
            loose=self.loose | cells,
            ready=None if ready is None else ready.select([name for name in ready.names if name not in cells]),
        )

    @cached_property
    def is_empty(self) -> np.ndarray:
        """Whether each row has nothing in any cell."""
        empty = np.full(len(self), self.ready is None)
        for cells in self.loose.values():
            if not empty.any():
                break
            empty = cells.is_empty(empty)
        # Among numbers that were parsed, NA is null too, but it is something.
        for cells in self.loose.values():
            if cells.written and empty.any():
                empty = cells.as_written().is_empty(empty)
        return empty


def _typed(cells: Mapping[str, Cells], wanted: Wanted, droppable: Collection[str], rows: int) -> Table:
    """Arrow lets go of the GIL, so long columns are typed side by side, each straight into its place."""
    values = np.empty((rows, len(cells)), order="F")

    def type_into(name: str, place: np.ndarray) -> ColumnType | Doubt:
        try:
            column = type_column(cells[name], wanted[name], keys_as_nominal=name not in droppable)
        except Doubt as doubt:
            return doubt
        if column.kind != "key":
            place[:] = column.values
        return ColumnType(column.kind, column.levels)

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        map_columns = pool.map if rows >= LEAST_THREADED_ROWS else map
        found = dict(zip(cells, map_columns(type_into, cells, values.T), strict=True))
    if doubts := [each for each in found.values() if isinstance(each, Doubt)]:
        raise Doubt.of_all(doubts)
    types = {name: each for name, each in found.items() if isinstance(each, ColumnType)}
    return Table.of_types(values, types).select([name for name in types if types[name].kind != "key"])


def block_bytes(size: int, columns: int) -> int:
    return size * min(1 + columns // BLOCK_COLUMNS, MOST_BLOCK_SIZES)


def wanted_type(declared: str | None) -> ColumnType | None:
    """For an entry of `types:`. A label may be written as numbers or as words."""
    return None if declared in (None, "label") else ColumnType(declared)  # type: ignore[arg-type]
