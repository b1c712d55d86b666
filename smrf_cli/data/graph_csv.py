"""Graphs from a table with one row per object."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from smrf_cli.data.delimited import read_delimited
from smrf_cli.data.graphs import Graphs
from smrf_cli.data.labels import tidy_labels
from smrf_cli.data.names import select_names
from smrf_cli.data.sheet import MISSING_WORDS, Sheet


def read_graphs(
    path: str | Path,
    graph: str = "graph",
    label: str = "label",
    ignore: Sequence[str] = (),
    types: Mapping[str, str] | None = None,
) -> tuple[Graphs, np.ndarray]:
    """Read a graph CSV as a list of graphs and their labels, in order of first appearance."""
    return labelled_graphs(read_delimited(Path(path)), graph, label, ignore, types or {})


def labelled_graphs(
    sheet: Sheet,
    graph: str,
    label: str,
    ignore: Sequence[str],
    types: Mapping[str, str],
    like: pd.DataFrame | None = None,
) -> tuple[Graphs, np.ndarray]:
    """Given `like`, the objects get its columns and their types."""
    graph = sheet.require(graph, "Name the column of graph names with `graph:`, or give `targets:` for a table.")
    label = sheet.require(label, "Name the column of labels with `label:`.")
    if like is None:
        left_out = {graph, label, *select_names(ignore, sheet.names, sheet.path, "ignore")}
        declared = sheet.declared(types)
        columns = {name: declared.get(name) for name in sheet.names if name not in left_out}
    else:
        columns = {name: "numeric" if dtype.kind == "f" else "nominal" for name, dtype in like.dtypes.items()}
    return graphs_of(sheet, graph, columns), _labels(sheet, graph, label)


def graphs_of(sheet: Sheet, graph: str, columns: Mapping[str, str | None]) -> Graphs:
    """Gather each graph's rows, wherever they stand in the file."""
    owners, names = _owners(sheet, graph)
    objects = sheet.columns(columns)
    starts = np.concatenate([[0], np.cumsum(np.bincount(owners))])
    return Graphs(objects.iloc[np.argsort(owners, kind="stable")], starts, names)


def _owners(sheet: Sheet, graph: str) -> tuple[np.ndarray, np.ndarray]:
    owners, names = pd.factorize(sheet.text(graph))
    if (owners < 0).any():
        raise sheet.error(int(owners.argmin()), graph, "the cell is empty. Name the graph on each of its rows.")
    return owners, np.asarray(names, object)


def _labels(sheet: Sheet, graph: str, label: str) -> np.ndarray:
    """One label a graph, which need stand on only one of its rows."""
    owners, names = _owners(sheet, graph)
    words = sheet.text(label)
    rows = np.flatnonzero(words.notna() & ~words.isin(MISSING_WORDS))
    if len(unlabelled := np.setdiff1d(owners, owners[rows])):
        row = int((owners == unlabelled[0]).argmax())
        raise sheet.error(row, label, f"graph '{names[unlabelled[0]]}' has no label. Label it or remove it.")
    labels = tidy_labels(words.iloc[rows])
    first = np.unique(owners[rows], return_index=True)[1]
    if len(clashes := np.flatnonzero(labels != labels[first][owners[rows]])):
        row, owner = rows[clashes[0]], owners[rows[clashes[0]]]
        raise sheet.error(
            row, label,
            f"graph '{names[owner]}' has two labels, '{words.iloc[row]}' here and '{labels[first[owner]]}' on "
            f"{sheet.place(rows[first[owner]])}. Give all its rows one label, or give the graphs different names.",
        )  # fmt: skip
    return labels[first]
