"""Graphs from files with one row per object."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import OBJECT, SOURCE, TARGET, TIME, Graphs
from smrf_cli.data.formats.graph_formats import GraphSheets, read_graph_sheets
from smrf_cli.data.formats.opening import read_sheet
from smrf_cli.data.names import find_name, select_names
from smrf_cli.data.options import GraphOptions
from smrf_cli.data.sheet import MISSING_WORDS, Sheet
from smrf_cli.data.typing.labels import tidy_labels
from smrf_cli.errors import InputError

Kinds = Mapping[str, str | None]  # column to numeric, nominal, or None for what the file shows


def read_graphs(path: str | Path, **options: Any) -> tuple[Graphs, np.ndarray]:
    """A file's graphs and their labels, in order of first appearance. `options` are a spec's data keys."""
    settings = GraphOptions.model_validate(
        {key: str(each) if isinstance(each, Path) else each for key, each in options.items()}
    )
    reader = GraphReader.open(Path(path), settings, Path(settings.edges[0]) if settings.edges else None)
    return reader.graphs(), reader.labels(Path(settings.labels) if settings.labels else None)


def kinds_of(frame: pd.DataFrame) -> Kinds:
    return {name: "numeric" if dtype.kind in "fiu" else "nominal" for name, dtype in frame.dtypes.items()}


@dataclass
class GraphReader:
    sheets: GraphSheets
    options: GraphOptions

    @classmethod
    def open(cls, path: Path, options: GraphOptions, edges: Path | None = None) -> "GraphReader":
        sheets = read_graph_sheets(path)
        return cls(sheets._replace(edges=read_sheet(edges, may_be_empty=True)) if edges else sheets, options)

    def __post_init__(self) -> None:
        self.sheet = self.sheets.objects
        remedy = "Name the column of graph names with `graph:`, or give `targets:` for a table."
        self.graph_column = self.sheet.require(self.options.graph, remedy)
        owners, names = pd.factorize(self.sheet.keys(self.graph_column))
        self.owners, self.names = owners, np.asarray(names, object)

    @cached_property
    def _ignored(self) -> list[str]:
        return select_names(self.options.ignore, self.sheet.names, self.sheet.path, "ignore")

    @cached_property
    def _roles(self) -> dict[str, str]:
        """The columns of object names and of times, under their standard names."""
        roles: dict[str, str] = {}
        for role, name in ((OBJECT, self.options.object), (TIME, self.options.time)):
            found = (
                find_name(name, self.sheet.names) if name == role else self.sheet.require(name, f"`{role}:` names it.")
            )
            if found and found not in self._ignored:
                roles[role] = found
        return roles

    def graphs(self, kinds: Kinds | None = None, edge_kinds: Kinds | None = None, timed: bool = True) -> Graphs:
        """Gather each graph's rows from all over the file. Without `kinds`, all other columns are attributes."""
        sheet, options = self.sheet, self.options
        if kinds is None:
            others = (find_name(name, sheet.names) for name in (options.label, options.group, options.fold) if name)
            taken = {self.graph_column, *others, *self._roles.values(), *self._ignored}
            declared = sheet.declared(options.types)
            kinds = {
                name: declared.get(name) for name in sheet.names if name not in taken and not self._is_image_name(name)
            }
        objects = sheet.columns({name: kind for name, kind in kinds.items() if name not in self._roles})
        if OBJECT in self._roles:
            objects[OBJECT] = sheet.text(self._roles[OBJECT])
        if TIME in self._roles and timed and not any(self._roles[TIME] in each for each in options.attributes.values()):
            objects[TIME] = self._times(objects.get(OBJECT))
        elif TIME in self._roles and (timed or TIME in kinds):  # declared as a plain attribute
            objects[TIME] = sheet.column(self._roles[TIME], kinds.get(TIME))
        graphs = Graphs.gather(objects, self.owners, self.names)
        if self.sheets.edges is None:
            return graphs
        return replace(graphs, edges=self._edges(self.sheets.edges, objects, edge_kinds))

    def _is_image_name(self, name: str) -> bool:
        return name == "file_name" and self.sheet.path.suffix.lower() == ".json"

    def _times(self, objects: pd.Series | None) -> pd.Series:
        sheet, name = self.sheet, self._roles[TIME]
        times = sheet.column(name)
        if times.dtype.kind != "f":  # dates become hours since each graph's start
            dates = pd.to_datetime(times, errors="coerce", format="ISO8601", utc=True)
            times = (dates - dates.groupby(self.owners).transform("min")).dt.total_seconds() / 3600
        if times.isna().any():
            raise sheet.error(
                int(times.isna().argmax()), name, "this is no time. Give a number, or a date like 2020-01-31 14:00."
            )
        if objects is not None:
            sheet.keys(self._roles[OBJECT])
        if (twice := pd.DataFrame({"graph": self.owners, OBJECT: objects, TIME: times}).duplicated()).any():
            raise sheet.error(
                int(twice.argmax()), name,
                "this track has two rows for this time. "
                "Tell the objects apart in a column `object`, or rename this column.",
            )  # fmt: skip
        return times

    def _edges(self, sheet: Sheet, objects: pd.DataFrame, kinds: Kinds | None) -> Graphs:
        remedy = f"An edge table needs the columns {self.options.graph}, {SOURCE} and {TARGET}."
        graph, *ends = (sheet.require(name, remedy) for name in (self.options.graph, SOURCE, TARGET))
        if OBJECT not in objects:
            raise InputError(
                f"{self.sheet.path}: edges refer to objects by name. Add a column `object`, or name it with `object:`."
            )
        known = pd.MultiIndex.from_arrays([self.owners, objects[OBJECT].to_numpy(object)])
        if TIME not in objects and not known.is_unique:
            raise self.sheet.error(
                int(known.duplicated().argmax()),
                self._roles[OBJECT],
                "two objects of this graph share the name. Rename one.",
            )
        owners = pd.Index(self.names).get_indexer(sheet.keys(graph))
        if len(sheet) and (owners < 0).all():
            raise sheet.error(0, graph, f"none of these graphs is in {self.sheet.path}. Use the same names in both.")
        if len(strangers := set(sheet.keys(graph)[owners < 0])):  # one table may serve training and test files
            self._refuse_respelling(sheet, graph, strangers)
            warnings.warn(
                f"{sheet.path}: edges of {len(strangers)} graphs that {self.sheet.path.name} lacks are passed over.",
                stacklevel=2,
            )
        if kinds is None:
            kinds = dict.fromkeys(name for name in sheet.names if name not in (graph, *ends))
        edges = sheet.columns({name: kind for name, kind in kinds.items() if name not in (SOURCE, TARGET)})
        for role, name in zip((SOURCE, TARGET), ends, strict=True):
            edges[role] = sheet.keys(name)
            if (strange := ~pd.MultiIndex.from_arrays([owners, edges[role]]).isin(known) & (owners >= 0)).any():
                row = int(strange.argmax())
                raise sheet.error(
                    row, name, f"graph '{self.names[owners[row]]}' has no object '{edges[role].iloc[row]}'. Correct it."
                )
        return Graphs.gather(edges[owners >= 0], owners[owners >= 0], self.names)

    def _refuse_respelling(self, sheet: Sheet, column: str, strangers: set[str]) -> None:
        known = {name.casefold(): name for name in self.names}
        if name := next((each for each in sorted(strangers) if each.casefold() in known), None):
            message = f"'{name}' and the graph '{known[name.casefold()]}' differ only in letter case. Spell them alike."
            raise sheet.error(int((sheet.keys(column) == name).argmax()), column, message)

    def labels(self, table: Path | None = None) -> np.ndarray:
        """One label a graph, from its own rows or from a table of graphs and labels."""
        if table is None:
            name = self.sheet.require(
                self.options.label, "Name the column of labels with `label:`, or a table of them with `labels:`."
            )
            return self._one_each(self.sheet, name, self.owners, "label")
        sheet = read_sheet(table)
        name = sheet.require(
            self.options.label, "A table of labels has the graphs' names first, and a column of labels."
        )
        places = {str(each): owner for owner, each in enumerate(self.names)}
        if "file_name" in self.sheet.names:
            places |= dict(zip(self.sheet.text("file_name"), self.owners, strict=True))
        keys = sheet.keys(next(each for each in [*sheet.names, name] if each != name or len(sheet.names) == 1))
        return self._one_each(sheet, name, np.array([places.get(key, -1) for key in keys]), "label")

    def column(self, name: str) -> np.ndarray:
        """Something that all of a graph's rows have in common."""
        own = self.sheet.require(name, "The spec names it.")
        return self._one_each(self.sheet, own, self.owners, "value").astype(str)

    def _one_each(self, sheet: Sheet, name: str, owners: np.ndarray, what: str) -> np.ndarray:
        """The value need stand on only one of a graph's rows."""
        words = sheet.text(name)
        rows = np.flatnonzero(words.notna() & ~words.isin(MISSING_WORDS) & (owners >= 0))
        if len(lacking := np.setdiff1d(self.owners, owners[rows])):
            message = f"graph '{self.names[lacking[0]]}' has no {what}. Give it one, or remove the graph."
            own = owners == lacking[0]
            raise sheet.error(int(own.argmax()), name, message) if own.any() else InputError(f"{sheet.path}: {message}")
        values = tidy_labels(words.iloc[rows])
        first = np.unique(owners[rows], return_index=True)[1]
        if len(clashes := np.flatnonzero(values != values[first][owners[rows]])):
            row, owner = rows[clashes[0]], owners[rows[clashes[0]]]
            raise sheet.error(
                row, name,
                f"graph '{self.names[owner]}' has two {what}s, '{words.iloc[row]}' here and "
                f"'{values[first[owner]]}' on {sheet.place(rows[first[owner]])}. "
                f"Give all its rows one {what}, or give the graphs different names.",
            )  # fmt: skip
        return values[first]
