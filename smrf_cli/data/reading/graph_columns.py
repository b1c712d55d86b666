"""The columns of graphs' objects and edges: their types, and which of them are ids."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import OBJECT, SOURCE, TARGET, TIME, Graphs
from smrf_cli.data.containers.table import Table
from smrf_cli.data.formats.frames import frame_sheet, frame_table
from smrf_cli.data.names import select_names
from smrf_cli.data.reading.attributes import BOOKKEEPING
from smrf_cli.data.typing import identifiers
from smrf_cli.data.typing.dates import MICROSECONDS

_NAMING = (OBJECT, SOURCE, TARGET)  # columns that stay as they are written


class LeftOut(NamedTuple):
    of_objects: list[str]
    of_edges: list[str]
    groups: list[str]  # those of the objects' that several graphs share, such as a donor's number

    @property
    def names(self) -> list[str]:
        return self.of_objects + self.of_edges


def attribute_frame(table: Table) -> pd.DataFrame:
    """Graphs hold their objects as pandas does: numbers, dates, durations, Booleans and categories."""
    if not table.levels and not table.types:
        return pd.DataFrame(table.dense(), columns=table.names)
    return pd.DataFrame({name: table.series(name) for name in table.names}, range(len(table)))


def attribute_table(rows: pd.DataFrame) -> Table:
    return frame_table(rows.drop(columns=list(_NAMING), errors="ignore"), "The graphs")


def with_strings(graphs: Graphs) -> Graphs:
    """Plain text in place of pandas' categories, which refuse a new value."""
    categories = graphs.objects.select_dtypes("category").columns
    return replace(graphs, objects=graphs.objects.astype(dict.fromkeys(categories, "string")))


def hours_since_start(column: Table, owners: np.ndarray) -> pd.Series:
    """Numbers stay as they are, and dates count from each graph's first. Anything else is NaN."""
    times = pd.Series(column.dense()[:, 0])
    if column.kind(column.names[0]) == "date":
        microseconds = (times * MICROSECONDS["date"]).round()
        return (microseconds - microseconds.groupby(owners).transform("min")) / MICROSECONDS["time"]
    return times * np.nan if column.levels else times


def join_graphs(parts: Sequence[Graphs]) -> Graphs:
    """Graphs of several files, with one spelling for each category."""
    if len(parts) == 1:
        return parts[0]
    joined = Graphs.join(parts)
    names = [name for name in parts[0].objects if name not in _NAMING]
    tables = [frame_table(part.objects.reindex(columns=names)) for part in parts]
    objects = _with_columns(joined.objects, Table.join(tables))
    edges = [part.edges for part in parts if part.edges]
    return replace(joined, objects=objects, edges=join_graphs(edges) if edges else None)


def _with_columns(rows: pd.DataFrame, table: Table) -> pd.DataFrame:
    others = rows.drop(columns=table.names).reset_index(drop=True)
    return pd.concat([attribute_frame(table), others], axis=1)[rows.columns]


def without_ids(graphs: Graphs, declared: Mapping[str, Sequence[str]], classes: np.ndarray) -> tuple[Graphs, LeftOut]:
    """Graphs from Python, with their columns typed as a file's are."""
    left_out = find_ids(graphs, declared, classes)
    kept = without_columns(graphs, left_out)
    return replace(_typed(kept), edges=_typed(kept.edges) if kept.edges else None), left_out


def _typed(graphs: Graphs) -> Graphs:
    loose = [name for name, dtype in graphs.objects.dtypes.items() if dtype.kind not in "fiu" and name not in _NAMING]
    if not loose:
        return graphs
    return replace(graphs, objects=_with_columns(graphs.objects, frame_table(graphs.objects[loose], "The graphs")))


def without_columns(graphs: Graphs, left_out: LeftOut) -> Graphs:
    edges = graphs.edges
    if edges:
        edges = replace(edges, objects=edges.objects.drop(columns=left_out.of_edges))
    return replace(graphs, objects=graphs.objects.drop(columns=left_out.of_objects), edges=edges)


def find_ids(graphs: Graphs, declared: Mapping[str, Sequence[str]], classes: np.ndarray) -> LeftOut:
    """The columns that name objects, graphs or groups of graphs, unless `attributes` declares them."""
    names = list(graphs.objects.columns)
    kept = {name for key, patterns in declared.items() for name in select_names(patterns, names, "attributes", key)}
    of_objects, groups = _find_ids(graphs, kept | {OBJECT, TIME}, classes)
    of_edges = _find_ids(graphs.edges, {SOURCE, TARGET}, classes)[0] if graphs.edges else []
    return LeftOut(of_objects, of_edges, groups)


def _find_ids(graphs: Graphs, kept: Collection[str], classes: np.ndarray) -> tuple[list[str], list[str]]:
    names = [name for name in graphs.objects.columns if name not in kept and name.casefold() not in BOOKKEEPING]
    if not names or graphs.objects.empty:
        return [], []
    table = frame_sheet(graphs.objects[names], "The graphs").table(dict.fromkeys(names), droppable=set(names))
    owners = graphs.owners
    filled = np.diff(graphs.starts) > 0
    found = [name for name in names if name not in table.positions]
    groups = []
    for name in (name for name in table.names if table.kind(name) in ("numeric", "nominal")):
        values, nominal = table.column(name), name in table.levels
        if (values % 1 > 0).any():
            continue
        by_graph = pd.Series(values).groupby(owners)
        if (by_graph.max() > by_graph.min()).any():
            if identifiers.names_the_objects(name, values, nominal, owners):
                found.append(name)
            continue
        shared = by_graph.first().to_numpy()
        is_id = identifiers.numbers_the_graphs(name, shared, nominal)
        if is_id or identifiers.names_a_group(name, shared, nominal, classes[filled]):
            found.append(name)
            if identifiers.could_group(shared):
                groups.append(name)
    return found, groups
