"""Whether `smrf init` takes a file's rows for the objects of graphs, and then what its columns are."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import OBJECT, TIME
from smrf_cli.data.formats.opening import open_sheet
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.names import is_unnamed
from smrf_cli.data.options import FileOptions
from smrf_cli.data.reading.graphs import edge_ends
from smrf_cli.data.typing.cells import is_nested
from smrf_cli.data.typing.identifiers import is_identifier, name_words
from smrf_cli.errors import InputError

# These limits are judgements, with no tuning on record.
MOST_CLASSES = 10
LEAST_GRAPHS = 10
MOST_GRAPHS_PER_ROW = 0.8
MOST_NEIGHBOURING_FILES = 8  # that are opened in search of edges
MOST_SIZE_RATIO = 50  # of such a file to the given one

# What columns and files are named for, once words such as `id` are taken off.
_NUMBERING = {"id", "idx", "index", "no", "nr", "num", "number", "name"}
_GRAPHS = {"graph", "image", "img", "roi", "fov", "core", "molecule", "mol", "compound", "pair", "bag"}
_SAMPLES = {"sample", "section", "region", "trial", "episode", "clip"}  # graphs, if the rows are objects
_OBJECTS = {"object", "obj", "atom", "node", "vertex", "cell", "particle"}
_MOVERS = {"track", "agent", "ped", "pedestrian", "person", "player", "animal", "vehicle", "robot"}
_TIMES = {"time", "t", "frame", "timestamp", "step", "timestep", "seconds"}
_GROUPS = {
    *("donor", "patient", "case", "subject", "participant", "individual", "animal", "mouse", "rat", "specimen"),
    *("scene", "sequence", "seq", "recording", "video", "session", "site", "slide", "batch", "scaffold"),
}
_TABLES = {"atoms", "nodes", "objects", "cells", "vertices", "bonds", "edges", "links", "contacts"}


def _subject(name: str) -> str:
    """`image` for `ImageNumber`, `image_id` and `imageid`."""
    words = [word for word in name_words(name) if word not in _NUMBERING]
    return words[-1].removesuffix("id") if words else ""


class ObjectTable:
    """A sheet, on the supposition that each row is an object."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self._codes: dict[str, np.ndarray] = {}

    @cached_property
    def names(self) -> list[str]:
        nested = {name for name, cells in self.sheet.loose.items() if is_nested(cells.values.type)}
        return [name for name in self.sheet.names if name not in nested and not is_unnamed(name)]

    def codes(self, name: str) -> np.ndarray:
        """Equal for equal cells, and -1 for empty ones."""
        if name not in self._codes:
            self._codes[name] = pd.factorize(self.sheet.text(name))[0]
        return self._codes[name]

    def _tell_rows_apart(self, *names: str) -> bool:
        return not pd.DataFrame({name: self.codes(name) for name in names}).duplicated().any()

    def _is_shared(self, name: str, graph: str) -> bool:
        """Whether no graph has two values of it."""
        known = self.codes(name) >= 0
        values = self.codes(name)[known]
        owners = self.codes(graph)[known]
        last = np.zeros(len(self.sheet), int)
        last[owners] = values
        return name != graph and bool((last[owners] == values).all())

    def _levels(self, name: str) -> int:
        return int(self.codes(name).max()) + 1

    @cached_property
    def _positions(self) -> list[str]:
        return [name for name in self.names if {"x", "y", "z"} & {*name_words(name)}]

    @cached_property
    def _shows_objects(self) -> bool:
        """Whether its columns speak of graphs, beyond rows that share a value, as those of many tables do."""
        subjects = set(map(_subject, self.names))
        is_placed = len(self._positions) > 1
        is_tracked = subjects & _TIMES and subjects & _MOVERS
        if is_placed:
            return bool(is_tracked or subjects & (_GRAPHS | _OBJECTS))
        return bool("graph" in subjects or (subjects & _GRAPHS and subjects & _OBJECTS))

    def roles(self, targets: Sequence[str] = ()) -> dict[str, Any]:
        """The keys that make it graphs, or none. Any `targets` are the user's."""
        if targets and not self._shows_objects:
            return {}
        for graph in self._graph_columns():
            if not all(name in self.names and self._is_shared(name, graph) for name in targets):
                continue
            truth = {} if targets else self._truth(graph)
            if truth is not None:
                taken = [*targets, *truth.get("targets", []), truth.get("label")]
                return {"graph": graph, **truth, **self._object_roles(graph), **self._group(graph, taken)}
        return {}

    def _graph_columns(self) -> list[str]:
        """The finest first: an image, and not its donor."""
        if graph := self.sheet.find("graph"):
            return [graph] if graph in self.names else []
        candidates = [name for name in self.names[:1] if self._could_name_graphs(name)]
        if self._shows_objects:
            candidates = [name for name in candidates if _subject(name) not in _OBJECTS | _MOVERS]
            candidates += [name for name in self.names if _subject(name) in _GRAPHS | _SAMPLES | _GROUPS - _MOVERS]
            if self._positions:  # rows in one place are repeated measurements
                candidates = [name for name in candidates if not self._is_shared(self._positions[0], name)]
        most = MOST_GRAPHS_PER_ROW * len(self.sheet)
        candidates = [name for name in candidates if LEAST_GRAPHS <= self._levels(name) <= most]
        return sorted(candidates, key=self._levels, reverse=True)

    def _could_name_graphs(self, name: str) -> bool:
        numbers = pd.to_numeric(pd.Series(self.sheet.text(name)), errors="coerce").to_numpy(float)
        return bool(np.isnan(numbers).all() or is_identifier(name, numbers) or self.sheet.find("label"))

    def _truth(self, graph: str) -> dict[str, Any] | None:
        """A column that is constant within each graph: one of a few classes, or else of numbers."""
        label = self.sheet.find("label")
        if label and label not in self.names:
            return None
        if label and graph == self.sheet.find("graph"):
            is_amount = self._levels(label) > MOST_CLASSES and self._is_fractional(label)
            return {"targets": [label]} if is_amount else {"label": label}
        usual = [name for name in self.sheet.names[1:3] + self.sheet.names[-1:] if name in self.names]
        candidates = [label] if label else usual
        if self._shows_objects:  # where `label` may number the cells of a mask
            candidates = [name for name in (*candidates, *self.names[::-1]) if _subject(name) not in _GROUPS | _GRAPHS]
        shared = [name for name in candidates if self._is_shared(name, graph) and self._levels(name) > 1]
        if classes := [name for name in shared if self._levels(name) <= MOST_CLASSES]:
            return {"label": classes[0]}
        amounts = [name for name in shared if self._shows_objects and self._is_fractional(name)]
        return {"targets": amounts[:1]} if amounts else None

    def _is_fractional(self, name: str) -> bool:
        words = pd.Series(self.sheet.text(name)).dropna().drop_duplicates()
        return bool((pd.to_numeric(words.str.replace(",", "."), errors="coerce") % 1 > 0).any())

    def _object_roles(self, graph: str) -> dict[str, str]:
        """The columns of objects' names and of times, where they have other names than those."""
        subjects = {*_OBJECTS, *_MOVERS, *_TIMES, ""}  # the last is that of a bare `id`
        varying = [name for name in self.names if _subject(name) in subjects and name != graph]
        varying = [name for name in varying if not self._is_shared(name, graph) and self.codes(name).min() >= 0]
        times = sorted((name for name in varying if _subject(name) in _TIMES), key=lambda name: _subject(name) != TIME)
        objects = [name for name in varying if name not in times and not self._is_fractional(name)]
        objects.sort(key=lambda name: name.casefold() != OBJECT)
        options = [{OBJECT: name} for name in objects] + [{OBJECT: name, TIME: at} for name in objects for at in times]
        found = next((each for each in options if self._tell_rows_apart(graph, *each.values())), {})
        return {role: name for role, name in found.items() if name.casefold() != role}

    def _group(self, graph: str, taken: Sequence[str | None]) -> dict[str, str]:
        """A donor or a scene, which several graphs share."""
        named = (name for name in self.names if _subject(name) in _GROUPS and name not in taken)
        for name in (each for each in named if self._is_shared(each, graph) and self.codes(each).min() >= 0):
            if 1 < self._levels(name) < self._levels(graph):
                return {"group": name}
        return {}

    def has_edges_in(self, edges: Sheet, roles: dict[str, Any]) -> bool:
        """Whether each of that sheet's rows links two objects of one of these graphs."""
        graph = edges.find(roles["graph"])
        objects = self.sheet.find(roles.get(OBJECT, OBJECT))
        ends = edge_ends(edges)
        if not (graph and objects and ends):
            return False
        known = pd.MultiIndex.from_arrays([self.sheet.text(roles["graph"]), self.sheet.text(objects)])
        return all(pd.MultiIndex.from_arrays([edges.text(graph), edges.text(end)]).isin(known).all() for end in ends)


def edges_beside(path: Path, objects: Sheet, roles: dict[str, Any], options: FileOptions) -> Path | None:
    if not objects.find(roles.get(OBJECT, OBJECT)):
        return None
    table = ObjectTable(objects)
    return next((other for other, sheet in _neighbours(path, options) if table.has_edges_in(sheet, roles)), None)


def objects_beside(path: Path, edges: Sheet, options: FileOptions) -> Path | None:
    """For a file that holds edges."""
    if edge_ends(edges):
        for other, sheet in _neighbours(path, options):
            table = ObjectTable(sheet)
            if not edge_ends(sheet) and (roles := table.roles()) and table.has_edges_in(edges, roles):
                return other
    return None


def _neighbours(path: Path, options: FileOptions) -> Iterator[tuple[Path, Sheet]]:
    """Files of the same format in its folder, the most similar name first, without those that are another's partner."""
    others = [each for each in path.parent.iterdir() if each.suffix == path.suffix and each != path and each.is_file()]
    families = pd.Series({each: _family(each) for each in others}, dtype=object)
    paired = families.duplicated(keep=False) & (families != _family(path))
    most_bytes = MOST_SIZE_RATIO * path.stat().st_size
    others = [each for each in others if not paired[each] and each.stat().st_size <= most_bytes]
    others.sort(key=lambda each: (-SequenceMatcher(None, _family(path), _family(each)).ratio(), each))
    for other in others[:MOST_NEIGHBOURING_FILES]:
        sheet = None
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            sheet = open_sheet(other, options.for_other_files())
        if sheet is not None:
            yield other, sheet


def _family(path: Path) -> str:
    """`chembl csv` for both `chembl_atoms.csv` and `chembl_bonds.csv`."""
    return " ".join(word for word in name_words(path.name) if word not in _TABLES)
