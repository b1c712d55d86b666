"""The files of one table, side by side with those joined to them, and the typing of columns across them."""

import warnings
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np

from smrf_cli.data.containers.table import Table
from smrf_cli.data.formats.opening import open_sheet
from smrf_cli.data.formats.sheet import Sheet, Wanted, wanted_type
from smrf_cli.data.names import match_names, select_names
from smrf_cli.data.options import ColumnOptions, JoinedFile
from smrf_cli.data.reading.joins import join_columns, refuse_measurements_as_keys, unique_keys
from smrf_cli.data.reading.summary_rows import refuse_summary_row
from smrf_cli.data.typing.identifiers import find_identifiers
from smrf_cli.errors import InputError, abridge


class Parts:
    """The first file decides the columns and their types, and the others follow it."""

    def __init__(
        self,
        sheets: Sequence[Sheet],
        options: ColumnOptions,
        locate: Callable[[str], Path],
        unlabelled: Collection[int] = (),
    ) -> None:
        self.sheets = list(sheets)
        self.unlabelled = unlabelled  # the places of the sheets whose targets must not be read
        self.options = options
        self.locate = locate
        for sheet in sheets:
            refuse_summary_row(sheet)
        files = [*options.join, *filter(None, [options.target_file])]
        others = [self._open_joined(file) for file in files]
        if not options.key:
            for other in others:
                refuse_measurements_as_keys(self.first, other)
        self.key = self._find_key(others[0] if others else None)
        added = []
        for other in others:
            self.sheets, names = join_columns(
                self.sheets, str(self.key), other, options.ignore, is_named=bool(options.key)
            )
            added.append(names)
        self.target_columns: list[str] = added.pop() if options.target_file else []
        if options.target_file and not (options.targets or options.series or options.hierarchy):
            self._warn_of_shared_columns(others[-1])
        self.joined_columns = [name for names in added for name in names]
        self.notations = [sheet.notation for sheet in (*others, self.first)]
        self.types = self.first.resolve_types(options.types)

    @property
    def first(self) -> Sheet:
        return self.sheets[0]

    def _open_joined(self, file: JoinedFile) -> Sheet:
        sheet = open_sheet(self.locate(file.path), self.options.for_other_files().overruled_by(file))
        refuse_summary_row(sheet)
        return sheet

    def _warn_of_shared_columns(self, target_file: Sheet) -> None:
        placed = {*self.target_columns, *self.roles(), *self.placing(), *self.ignored(), None}
        shared = [name for name in target_file.names if self.first.find(name) not in placed]
        # Nobody means to predict a constant.
        if shared := [name for name in shared if len(target_file.cells(name).vocabulary.words) > 1]:
            warnings.warn(
                f"{target_file.path}: columns that {self.first.path} has too are features: {abridge(shared)}. To "
                "predict them, list all targets under `targets:`.",
                stacklevel=2,
            )

    def _find_key(self, other: Sheet | None) -> str | None:
        """Rows may share a key only where it is their group too, as samples share their site's row of a joined file."""
        options = self.options
        if not options.key and other is None:
            return None
        key = self.first.require(options.key, "`key:` names it.") if options.key else self.first.names[0]
        if not options.group or self.first.find(options.group) != key:
            remedy = f"Give each row its own; or if rows belong together by this column, add `group: {key}`."
            for sheet in self.sheets:
                unique_keys(sheet, key, remedy, None if options.key else other)
        return key

    def roles(self) -> set[str]:
        """The columns that say something of a row's place in the experiment."""
        named = self.options.model_dump(include={"weight", "group", "fold"}, exclude_none=True)
        roles = {self.first.require(name, f"`{key}:` names it.") for key, name in named.items()}
        return roles | {self.key} if self.key else roles

    def order_column(self) -> list[str]:
        """One, or none."""
        return [self.first.require(self.options.order, "`order:` names it.")] if self.options.order else []

    def coordinate_columns(self) -> list[str]:
        return [self.first.require(name, "`coordinates:` names it.") for name in self.options.coordinates]

    def placing(self) -> list[str]:
        """The columns that say when and where a row is. They are features only where `features` names them."""
        return [*self.order_column(), *self.coordinate_columns()]

    def hide_targets(self, names: Sequence[str]) -> None:
        for place in self.unlabelled:
            self.sheets[place] = self.sheets[place].emptied(names)

    def excuse_from(self, names: Sequence[str], training_files: int) -> None:
        """Test and unlabelled files get gaps for those of the columns that they lack."""
        for place in {*self.unlabelled, *range(training_files, len(self.sheets))}:
            sheet = self.sheets[place]
            self.sheets[place] = sheet.emptied([name for name in names if not sheet.find(name)])

    def ignored(self) -> set[str]:
        """Of any of the files."""
        every = list(dict.fromkeys(name for sheet in self.sheets for name in sheet.names))
        return set(select_names(self.options.ignore, every, self.first.path, "ignore"))

    def select_targets(self, pattern: str, key: str) -> list[str]:
        """Among the columns of the target file, where it has any such."""
        return match_names(pattern, self.target_columns) or self.first.select([pattern], key)

    def unassigned(self, matches: list[str], pattern: str, key: str) -> list[str]:
        """Of a pattern's matches, those that are not ignored and have no role in the experiment."""
        excluded = self.ignored() | self.roles()
        if key != "clustering":
            excluded.update(self.placing())
        if names := [name for name in matches if name not in excluded]:
            return names
        raise InputError(
            f"{self.first.path}: `{key}:` names '{pattern}', which is also ignored, or is the key, group, "
            "fold, weight, order or a coordinate. Give it one role."
        )

    def table(self, names: Sequence[str], kept: set[str] | None = None) -> Table:
        """The columns' rows from all files. Given the columns that must be `kept`, other ids are left out.

        A column that is not declared takes its type from the first file that has a value in it.
        """
        wanted = {name: wanted_type(self.types.get(name)) for name in names}
        table = self.first.table(wanted) if kept is None else self._without_ids(wanted, kept)
        tables = [table]
        wanted = {name: wanted[name] for name in table.names}
        for sheet in self.sheets[1:]:
            sheet.notation.usual = self.habits()
            wanted |= {name: kind for name, kind in tables[-1].shown_types().items() if wanted[name] is None}
            tables.append(sheet.table(wanted))
        return Table.join(tables)

    def _without_ids(self, wanted: Wanted, kept: set[str]) -> Table:
        """Judged on the first file, since a counter may start again in the next."""
        table = self.first.table(wanted, droppable=wanted.keys() - kept)
        identifiers = set(find_identifiers(table, self.first.names[0], kept))
        return table.select([name for name in table.names if name not in identifiers])

    def habits(self) -> dict[str, str]:
        return {key: value for notation in self.notations for key, value in notation.habits.items()}

    def keys(self, name: str) -> np.ndarray:
        return np.concatenate([sheet.keys(name) for sheet in self.sheets])
