"""Graphs from files with one row per object."""

import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import OBJECT, SOURCE, TARGET, TIME, Graphs
from smrf_cli.data.formats.coco import IMAGE_NAME
from smrf_cli.data.formats.opening import GraphSheets, open_sheet
from smrf_cli.data.formats.sheet import Sheet, Wanted, wanted_type
from smrf_cli.data.names import find_name, match_names
from smrf_cli.data.options import GraphOptions
from smrf_cli.data.reading.graph_columns import attribute_frame, hours_since_start
from smrf_cli.data.reading.ids import with_ids
from smrf_cli.data.typing.cells import Cells, is_nested
from smrf_cli.data.typing.columns import ColumnType, category_words
from smrf_cli.data.typing.keys import find_keys, fold_key, one_spelling
from smrf_cli.data.typing.labels import tidy_labels
from smrf_cli.errors import InputError, abridge

GRAPH = "graph"  # the heading of their names, in the files that we write
_END_NAMES = [
    (SOURCE, TARGET), ("from", "to"), ("src", "dst"), ("begin", "end"), ("atom1", "atom2"), ("node1", "node2"),
]  # fmt: skip
_LISTS = ("hierarchical", "timeseries")


@dataclass(eq=False)
class GraphReader:
    sheets: GraphSheets
    options: GraphOptions
    predicted: list[str] = field(default_factory=list)  # its columns that hold `targets`

    def with_edges(self, path: Path | None) -> "GraphReader":
        if path:
            edges = open_sheet(path, self.options.for_other_files(), may_be_empty=True)
            self.sheets = self.sheets._replace(edges=edges)
        return self

    def __post_init__(self) -> None:
        self.sheet = self.sheets.objects
        remedy = "Name the column of graph names with `graph:`, or give `targets:` for a table."
        graph_column = self.sheet.require(self.options.graph, remedy)
        self.key: str | None = graph_column  # the column that names the graphs
        self.owners, names = pd.factorize(self.sheet.keys(graph_column))
        self.names = np.asarray(names, object)

    @property
    def made_columns(self) -> list[str]:
        """Those that the objects may have, though the file does not."""
        return []

    @property
    def object_columns(self) -> list[str]:
        """Those that `graphs` can give."""
        return self.sheet.names

    @cached_property
    def ignored(self) -> list[str]:
        return [name for pattern in self.options.ignore for name in match_names(pattern, self.sheet.names)]

    @cached_property
    def roles(self) -> dict[str, str]:
        """The columns of object names and of times, under their standard names."""
        roles: dict[str, str] = {}
        for role, name in ((OBJECT, self.options.object), (TIME, self.options.time)):
            is_default = name == role  # then the column is optional
            found = self.sheet.find(name) if is_default else self.sheet.require(name, f"`{role}:` names it.")
            places_the_graph = is_default and find_name(name, self.options.placing)
            if found and found not in self.ignored and not places_the_graph:
                roles[role] = found
        return roles

    def assigned_columns(self) -> set[str]:
        """Those that are no attributes, since they have another role or are ignored."""
        options = self.options
        given = options.label, options.group, options.fold, options.weight, *options.placing
        named = (self.sheet.find(name) for name in given if name)
        return {*filter(None, (self.key, *named)), *self.predicted, *self.roles.values(), *self.ignored}

    def attribute_columns(self) -> list[str]:
        sheet = self.sheet
        taken = self.assigned_columns()
        if str(sheet.path).lower().endswith(".json"):
            taken.add(IMAGE_NAME)
        return [name for name in sheet.names if name not in taken and sheet.declared.get(name) not in _LISTS]

    def graphs(self, wanted: Wanted | None = None, edge_types: Wanted | None = None, timed: bool = True) -> Graphs:
        """Gather each graph's rows from all over the file. Unless some are `wanted`, all other columns are read."""
        sheet, options = self.sheet, self.options
        if wanted is None:
            declared = sheet.resolve_types(options.types)
            wanted = {name: wanted_type(declared.get(name)) for name in self.attribute_columns()}
        objects = attribute_frame(sheet.table({name: kind for name, kind in wanted.items() if name not in self.roles}))
        if OBJECT in self.roles:
            objects[OBJECT] = sheet.text(self.roles[OBJECT])
        if TIME in self.roles and timed and not any(self.roles[TIME] in each for each in options.attributes.values()):
            objects[TIME] = self._times(objects.get(OBJECT))
        elif TIME in self.roles and (timed or TIME in wanted):  # declared as a plain attribute
            objects[TIME] = sheet.table({self.roles[TIME]: wanted.get(TIME)}).series(self.roles[TIME])
        graphs = Graphs.gather(objects, self.owners, self.names)
        if self.sheets.edges is None:
            return graphs
        return replace(graphs, edges=self._edges(self.sheets.edges, objects, edge_types))

    def _times(self, objects: pd.Series | None) -> pd.Series:
        sheet, name = self.sheet, self.roles[TIME]
        times = hours_since_start(sheet.table({name: None}), self.owners)
        if times.isna().any():
            message = "this is no time. Give a number, or a date like 2020-01-31 14:00."
            raise sheet.error(int(times.isna().argmax()), name, message)
        if objects is not None:
            sheet.keys(self.roles[OBJECT])  # refuses an empty name
        if (twice := pd.DataFrame({"graph": self.owners, OBJECT: objects, TIME: times}).duplicated()).any():
            remedy = "Tell the objects apart in a column `object`, or rename this column."
            raise sheet.error(int(twice.argmax()), name, f"this track has two rows for this time. {remedy}")
        return times

    def _edges(self, sheet: Sheet, objects: pd.DataFrame, wanted: Wanted | None) -> Graphs:
        remedy = f"An edge table needs the columns {self.options.graph}, {SOURCE} and {TARGET}."
        graph = sheet.require(self.options.graph, remedy)
        ends = edge_ends(sheet) or [sheet.require(name, remedy) for name in (SOURCE, TARGET)]
        if OBJECT not in objects:
            remedy = "Add a column `object`, or name it with `object:`."
            raise InputError(f"{self.sheet.path}: edges refer to objects by name. {remedy}")
        known = pd.MultiIndex.from_arrays([self.owners, objects[OBJECT].to_numpy(object)])
        if TIME not in objects and not known.is_unique:
            message = "two objects of this graph share the name. Rename one."
            raise self.sheet.error(int(known.duplicated().argmax()), self.roles[OBJECT], message)
        owners = find_keys(sheet.keys(graph), self.names)
        if len(sheet) and (owners < 0).all():
            raise sheet.error(0, graph, f"none of these graphs is in {self.sheet.path}. Use the same names in both.")
        if len(strangers := pd.unique(sheet.keys(graph)[owners < 0])):  # one table may serve training and test files
            self._refuse_respelling(sheet, graph, strangers)
            passed_over = f"the edges of {len(strangers)} graphs that {self.sheet.path} lacks are passed over"
            warnings.warn(f"{sheet.path}: {passed_over}: {abridge(strangers)}.", stacklevel=2)
        if wanted is None:
            wanted = dict.fromkeys(name for name in sheet.names if name not in (graph, *ends))
        wanted = {name: kind for name, kind in wanted.items() if name not in (SOURCE, TARGET)}
        edges = attribute_frame(sheet.table(wanted))
        object_names = np.asarray(objects[OBJECT].dropna().unique(), object)
        for role, name in zip((SOURCE, TARGET), ends, strict=True):
            places = find_keys(sheet.keys(name), object_names)  # so 4.0 is the object 4
            edges[role] = np.where(places >= 0, object_names[places], sheet.keys(name))
            dangling = ~pd.MultiIndex.from_arrays([owners, edges[role]]).isin(known) & (owners >= 0)
            if dangling.any():
                row = int(dangling.argmax())
                message = f"graph '{self.names[owners[row]]}' has no object '{edges[role].iloc[row]}'. Correct it."
                raise sheet.error(row, name, message)
        return Graphs.gather(edges[owners >= 0], owners[owners >= 0], self.names)

    def _refuse_respelling(self, sheet: Sheet, column: str, strangers: np.ndarray) -> None:
        known = {fold_key(name): name for name in self.names}
        if name := next((each for each in sorted(strangers) if fold_key(each) in known), None):
            message = f"'{name}' and the graph '{known[fold_key(name)]}' differ only in spelling. Spell them alike."
            raise sheet.error(int((sheet.keys(column) == name).argmax()), column, message)

    def labels(self, table: Path | None = None) -> np.ndarray:
        """One label a graph, from its own rows or from a table of graphs and labels."""
        if table is None:
            remedy = "Name the column of labels with `label:`, a table of them with `labels:`, or any `targets:`."
            return self._label_each(self.sheet, self.sheet.require(self.options.label, remedy), self.owners)
        sheet, name, owners = self._open_labels(table)
        return self._label_each(sheet, name, owners)

    def weights(self, table: Path | None = None) -> np.ndarray | None:
        """One weight a graph, from its own rows or else from the table of labels. Bags may have their own."""
        sheet, owners = self.sheet, self.owners
        if not self.options.weight:
            return None if sheet.weights is None else sheet.weights[np.unique(owners, return_index=True)[1]]
        if table and not sheet.find(self.options.weight):
            sheet, _, owners = self._open_labels(table)
        remedy = "`weight:` names a column of the objects' file, or of the table in `labels:`."
        name = sheet.require(self.options.weight, remedy)
        if name in (sheet.find(self.options.label), sheet.find(self.options.graph)):
            raise InputError(f"{sheet.path}: '{name}' names or labels the graphs. Give `weight:` a column of its own.")
        numbers = sheet.table({name: ColumnType("numeric")}).column(name)
        if (numbers < 0).any():
            raise sheet.error(int((numbers < 0).argmax()), name, "give a weight from 0 up.")
        return self._one_each(sheet, name, numbers, owners, "weight", np.asarray)

    def _open_labels(self, table: Path) -> tuple[Sheet, str, np.ndarray]:
        """The table, its column of labels, and each row's graph or -1."""
        sheet = open_sheet(table, self.options.for_other_files())
        remedy = "A table of labels has the graphs' names first, and a column of labels."
        name = sheet.require(self.options.label, remedy)
        keys = sheet.keys(next((each for each in sheet.names if each != name), name))
        owners = find_keys(keys, self.names)
        if IMAGE_NAME in self.sheet.names:
            by_file = dict(zip(self.sheet.text(IMAGE_NAME), self.owners, strict=True))
            owners = np.array([by_file.get(key, owner) for key, owner in zip(keys, owners, strict=True)])
        return sheet, name, owners

    def column(self, name: str) -> np.ndarray:
        """A key that all of a graph's rows have in common."""
        own = self.sheet.require(name, "The spec names it.")
        words = self.sheet.text(own, category_words(self.sheet.cells(own), ColumnType("nominal")))
        return self._one_each(self.sheet, own, words, self.owners, "value", one_spelling)

    def _label_each(self, sheet: Sheet, name: str, owners: np.ndarray) -> np.ndarray:
        declared = next((kind for key, kind in self.options.types.items() if find_name(key, [name])), None)
        words = sheet.text(name, category_words(sheet.cells(name), wanted_type(declared)))
        return self._one_each(sheet, name, words, owners, "label", tidy_labels)

    def _one_each(
        self,
        sheet: Sheet,
        name: str,
        words: np.ndarray,
        owners: np.ndarray,
        what: str,
        tidy: Callable[[np.ndarray], np.ndarray],
    ) -> np.ndarray:
        """The value need stand on only one of a graph's rows."""
        rows = np.flatnonzero(pd.notna(words) & (owners >= 0))
        if len(lacking := np.setdiff1d(self.owners, owners[rows])):
            message = f"graph '{self.names[lacking[0]]}' has no {what}. Give it one, or remove the graph."
            own = owners == lacking[0]
            raise sheet.error(int(own.argmax()), name, message) if own.any() else InputError(f"{sheet.path}: {message}")
        values = tidy(words[rows])
        return values[self._agreeing_firsts(sheet, name, rows, values, owners, what)]

    def _agreeing_firsts(
        self, sheet: Sheet, name: str, rows: np.ndarray, values: np.ndarray, owners: np.ndarray, what: str
    ) -> np.ndarray:
        """For each graph that has any of the `rows`, the place of its first. Their `values` must agree."""
        _, first, graphs = np.unique(owners[rows], return_index=True, return_inverse=True)
        if len(clashes := np.flatnonzero(values != values[first][graphs])):
            row = rows[clashes[0]]
            earliest = first[graphs[clashes[0]]]
            earlier = f"'{values[earliest]}' on {sheet.origin.place(rows[earliest])}"
            finding = f"graph '{self.names[owners[row]]}' has two {what}s, '{values[clashes[0]]}' here and {earlier}"
            remedy = f"Give all its rows one {what}, or give the graphs different names"
            raise sheet.error(row, name, f"{finding}. {remedy}.")
        return first

    @cached_property
    def _first_rows(self) -> np.ndarray:
        return np.unique(self.owners, return_index=True)[1]

    def first_rows(self) -> Sheet:
        """A sheet with a row for each graph."""
        return self.sheet.take(self._first_rows)

    def shared_cells(self, name: str) -> Cells:
        """A cell for each graph: the first of its rows' that is no gap. The others must be gaps, or agree."""
        cells = self.sheet.cells(name)
        chosen = self._first_rows.copy()
        if len(chosen) < len(self.sheet):
            words = self._comparable(cells)
            rows = np.flatnonzero(pd.notna(words))
            firsts = rows[self._agreeing_firsts(self.sheet, name, rows, words[rows], self.owners, "value")]
            chosen[self.owners[firsts]] = firsts
        return cells.take(chosen)

    def _comparable(self, cells: Cells) -> np.ndarray:
        """Words that are equal for equal values, and None for gaps."""
        if is_nested(cells.values.type):
            return np.array([str(each) if each else None for each in cells.values.to_pylist()], object)
        words = pd.Series(self.sheet.text(cells.name, category_words(cells)), dtype=object)
        distinct = words.dropna().unique()
        numbers = pd.to_numeric(distinct, errors="coerce")
        values = numbers if pd.notna(numbers).all() else tidy_labels(distinct)
        spellings = pd.Series(distinct, distinct).groupby(values).transform("first")
        return words.map(spellings).to_numpy(object)

    def by_graph(self, sheet: Sheet) -> "GraphReader":
        """For `column` and `weights`, from a sheet with a row for each graph."""
        reader = copy(self)
        reader.sheet = sheet
        reader.owners = np.arange(len(sheet))
        return reader

    def identity(self) -> pd.DataFrame:
        """The columns that name each graph in the files that we write."""
        return pd.DataFrame({GRAPH: self.names})

    def numbers(self) -> np.ndarray:
        """Each graph's row, from 1, in what `smrf predict` writes."""
        return np.arange(len(self.names)) + 1

    def identified(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """From a row for each graph to what `smrf predict` writes."""
        return with_ids(predictions, self.identity())


def edge_ends(sheet: Sheet) -> list[str]:
    """The columns of sources and of targets, if it has both."""
    pairs = (list(filter(None, map(sheet.find, pair))) for pair in _END_NAMES)
    return next((pair for pair in pairs if len(pair) == 2), [])
