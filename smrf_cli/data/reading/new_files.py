"""Reading a file or folder of any length for a fitted model, a block of rows at a time.

All of it is surveyed first. That settles whatever depends on whole columns, so that no block reads differently from
another, and it finds most faults before any work is spent on predictions.
"""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.data.containers.table import Table
from smrf_cli.data.formats import folders, grid
from smrf_cli.data.formats.opening import open_blocks, open_for_model, open_sheet
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.names import find_name, unused_name
from smrf_cli.data.options import FileOptions, JoinedFile, NewDataOptions
from smrf_cli.data.reading.ids import IdKind, ids_of_kinds, note_id_kinds, with_places
from smrf_cli.data.reading.joins import Join, filled_keys
from smrf_cli.data.reading.new_data import Reading, with_own_categories
from smrf_cli.data.typing.categories import warn_of_unseen
from smrf_cli.data.typing.cells import Cells, Origin
from smrf_cli.data.typing.columns import ColumnType, type_column
from smrf_cli.data.typing.witnesses import UNCLEAR, Witnesses, plain_mark
from smrf_cli.errors import Doubt, InputError, abridge

Progress = Callable[[int], object]  # hears of each block's length
NUMERIC = ColumnType("numeric")


class NewRows(NamedTuple):
    features: Table
    ids: pd.DataFrame  # the key and the other ids, as far as the data has them; then a folder's `file`
    as_written: Table  # the features, with the categories that training never saw
    file: str  # its name, if it is one of a folder's
    first: int  # the place of the first of these rows in their file, from 0


class _File:
    """One file, read in one way, and what a pass over it has shown."""

    def __init__(self, path: Path, blocks: Callable[[], Iterable[Sheet]], habits: dict[str, str]) -> None:
        self.path = path
        self._blocks = blocks
        self._habits = habits
        self._stamp = _stamp(path)
        self.length = 0
        self.block_count = 0
        self.names: list[str] = []
        self.id_kinds: dict[str, IdKind] = {}
        self.unclear: set[str] = set()  # the columns that need witnesses
        self.witnesses: dict[str, Cells] = {}
        self.unread: list[str] = []  # the features that the model never uses, if any of them cannot be read

    def survey(self, wanted: dict[str, ColumnType], ids: list[str], progress: Progress) -> None:
        marks: dict[str, set[str]] = defaultdict(set)
        for sheet in self:
            self.length += len(sheet)
            self.block_count += 1
            self.names = sheet.names
            self.notation = sheet.notation
            note_id_kinds(self.id_kinds, sheet, ids)
            for name, kind in wanted.items():
                if (own := sheet.find(name)) in sheet.loose and UNCLEAR not in marks[name]:
                    marks[name].add(plain_mark(sheet.cells(own), kind))
            progress(len(sheet))
        if not self.length:
            raise grid.no_data(self.path)
        self.unclear = {name for name, seen in marks.items() if len(seen) > 1 or UNCLEAR in seen}

    def find(self, name: str) -> str | None:
        return name if name in self.names else find_name(name, self.names)

    def __iter__(self) -> Iterator[Sheet]:
        for sheet in self._blocks():
            if _stamp(self.path) != self._stamp:
                raise InputError(f"{self.path}: the file changed while it was read. Run again once it is complete.")
            sheet.notation.usual = self._habits
            if len(sheet):
                yield sheet


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None


class NewData:
    """One row for each of the data's, empty ones too, so that predictions line up with it.

    `known` has the model's features, and `used` names those that may not hold just anything.
    """

    def __init__(
        self,
        reading: Reading,
        path: Path,
        given: NewDataOptions,
        known: Table,
        used: Callable[[], Collection[str]],
        progress: Progress = lambda _: None,
    ) -> None:
        self._reading = reading
        self._path = path
        self._given = given
        self._known = known
        self._used = cache(used)
        self._progress = progress
        derived = set(reading.class_feature_names())
        self._plain = known.select([name for name in known.names if name not in derived])
        self._wanted = dict.fromkeys(given.coordinates or reading.coordinates, NUMERIC) | self._plain.column_types()
        self._is_folder = folders.holds_separate_files(path)
        self._files = self._open_folder() if self._is_folder else [self._open(path)]
        self._joins: list[Callable[[Sheet], Sheet]] = []
        for joined in given.join:
            self._joins.append(self._join(joined))
        for file in self._files:
            self._survey_further(file)
        kinds = {name: [each.id_kinds[name] for each in self._files if name in each.id_kinds] for name in self._ids}
        self._id_kinds = {name: max(seen) for name, seen in kinds.items() if seen}
        self._coordinates = given.coordinates or [
            name for name in reading.coordinates if any(file.find(name) for file in self._files)
        ]

    def __len__(self) -> int:
        return sum(file.length for file in self._files)

    @property
    def _ids(self) -> list[str]:
        return self._reading.key_and_ids

    def __iter__(self) -> Iterator[NewRows]:
        """At the end it warns of the categories that training never saw."""
        unseen: Counter[str] = Counter()
        for file in self._files:
            first = 0
            for sheet in self._joined(file):
                witnessed = {name: replace(sheet.cells(name), witnesses=each) for name, each in file.witnesses.items()}
                sheet = sheet.with_cells(witnessed)
                as_written = self._features(sheet.emptied(file.unread))
                features, counts = as_written.recoded_and_unseen(self._known.levels)
                unseen.update(counts)
                name = file.path.name if self._is_folder else ""
                yield NewRows(features, self._id_columns(sheet, name), as_written, name, first)
                first += len(sheet)
        warn_of_unseen({name: unseen[name] for name in self._known.levels})

    def id_blocks(self) -> Iterator[pd.DataFrame]:
        """Only the key and the other ids."""
        return (ids_of_kinds([sheet], self._id_kinds) for file in self._files for sheet in self._joined(file))

    def _features(self, sheet: Sheet) -> Table:
        features = with_own_categories(sheet, self._plain, self._used)
        if self._reading.class_feature_names():
            return features.beside(self._reading.class_features(sheet)).select(self._known.names)
        return features

    def _id_columns(self, sheet: Sheet, file_name: str) -> pd.DataFrame:
        lacking = [] if self._given.coordinates else [name for name in self._coordinates if not sheet.find(name)]
        places = sheet.emptied(lacking).table(dict.fromkeys(self._coordinates, NUMERIC))
        ids = with_places(ids_of_kinds([sheet], self._id_kinds), places)
        return ids.assign(**{unused_name("file", ids.columns): file_name}) if file_name else ids

    def _open_folder(self) -> list[_File]:
        files = []
        empty = []
        for path in folders.data_files(self._path, [Path(each.path) for each in self._given.join]):
            try:
                files.append(self._open(path))
            except grid.NoDataError:
                empty.append(path.name)
        if not files:
            raise InputError(f"{self._path}: none of the folder's files has a row of data. Check them.")
        if empty:
            warnings.warn(f"{self._path}: there are no rows in {abridge(empty)}.", stacklevel=2)
        return files

    def _open(self, path: Path) -> _File:
        reading = self._reading

        def open_with(options: FileOptions) -> _File:
            blocks = partial(open_blocks, path, options, reading.sparse_index, [*self._ids, *self._plain.levels])
            # A folder's files are opened anew for each pass, since thousands of them would add up.
            file = _File(path, blocks if self._is_folder else cache(blocks), reading.file.habits)
            file.survey(self._wanted, self._ids, self._progress)
            return file

        file = open_for_model(open_with, reading.file, self._given, set(self._plain.names) - set(reading.joined))
        if not self._given.join:
            self._require_features(file)
        return file

    def _require_features(self, file: _File) -> None:
        header = Sheet(Origin(file.path), file.notation, file.names, np.arange(0), {})
        for name in self._reading.joined:
            header.require(name, "Training joined it from another file. Add it here, or give --set join=FILE.")
        for name in self._plain.names:
            header.require(name)

    def _joined(self, file: _File) -> Iterator[Sheet]:
        for sheet in file:
            for widen in self._joins:
                sheet = widen(sheet)
            yield sheet

    def _join(self, joined: JoinedFile) -> Callable[[Sheet], Sheet]:
        """How a key is matched depends on the others, so all distinct ones are matched at once."""
        first = next(self._joined(self._files[0]))
        other = open_sheet(Path(joined.path), first.notation.options.for_other_files().overruled_by(joined))
        other.notation.usual = first.notation.usual
        key = first.find(self._reading.key or "") or first.names[0]
        join = Join(first, key, other)
        distinct: dict[str, None] = {}
        for file in self._files:
            for sheet in self._joined(file):
                distinct |= dict.fromkeys(pd.unique(filled_keys(sheet, key)))
        keys = np.array(list(distinct), object)
        everything = replace(first, origin=Origin(self._path))
        matches = join.match(everything, keys)
        join.warn_of_unused(everything, matches)
        return partial(_widened, join, key, pd.Series(matches, pd.Index(keys, object)))

    def _survey_further(self, file: _File) -> None:
        """A second pass, for the columns that were joined and those that the first found unclear."""
        unclear = file.unclear | {name for name in self._wanted if self._joins and not file.find(name)}
        heard = {name: Witnesses(self._wanted[name]) for name in unclear if file.block_count > 1}
        if not (heard or self._joins):
            return
        joined_ids = [name for name in self._ids if not file.find(name)]
        for sheet in self._joined(file):
            file.names = sheet.names
            note_id_kinds(file.id_kinds, sheet, joined_ids)
            for name, witnesses in heard.items():
                if own := sheet.find(name):
                    witnesses.hear(sheet.cells(own))
        self._require_features(file)
        found = {name: heard[name].cells for name in self._wanted if name in heard}
        witnessed = {name: cells for name, cells in found.items() if cells}
        if not self._are_all_readable(witnessed):
            file.unread = sorted(set(self._plain.names).difference(self._used()))
        file.witnesses = {cells.name: cells for cells in witnessed.values()}

    def _are_all_readable(self, witnesses: dict[str, Cells]) -> bool:
        """Refuses the columns that are needed and are not."""
        doubts = {}
        for name, cells in witnesses.items():
            try:
                type_column(cells, self._wanted[name])
            except Doubt as doubt:
                doubts[name] = doubt
        if needed := [name for name in doubts if name in self._used() or name not in self._plain.positions]:
            raise Doubt.of_all([doubts[name] for name in needed])
        return not doubts


def _widened(join: Join, key: str, matches: pd.Series, sheet: Sheet) -> Sheet:
    places = matches.index.get_indexer(pd.Index(filled_keys(sheet, key), object))
    return join.widen(sheet, matches.to_numpy()[places])
