"""What `smrf init` takes a file's columns for."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.containers.table import Table
from smrf_cli.data.formats.arff.bags import holds_bags
from smrf_cli.data.formats.arff.file import Arff
from smrf_cli.data.formats.arff.labels import declared_labels
from smrf_cli.data.formats.parquet import is_parquet_folder
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.formats.text import format_suffix
from smrf_cli.data.formats.tu import is_tu
from smrf_cli.data.names import is_unnamed
from smrf_cli.data.options import FileOptions
from smrf_cli.data.reading.graph_columns import attribute_table
from smrf_cli.data.typing.cells import is_nested
from smrf_cli.data.typing.identifiers import could_group, find_identifiers, is_identifier, is_named_id
from smrf_cli.data.typing.no_data import find_no_data_codes
from smrf_cli.errors import Doubt, InputError, abridge
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.table_dataset import TableDataset

MOST_CLASSES = 100  # of a column that is guessed to be the target
MOST_GRAPH_CLASSES = 10
LEAST_GRAPHS = 10


def declares_graphs(path: Path, options: FileOptions) -> bool:
    if format_suffix(path) == ".arff":
        return holds_bags(path, options.encoding)
    return is_tu(path) and not is_parquet_folder(path)


def roles(sheet: Sheet) -> dict[str, Any]:
    """The keys that say what is predicted."""
    if isinstance(sheet, Arff):
        if sheet.of_kind("hierarchical", "timeseries") or declared_labels(sheet, None).names:
            return {}
    elif found := _graph_columns(sheet):
        return {"graph": found[0], "label": found[1]}
    if len(sheet.names) < 2:
        raise InputError(f"{sheet.path}: there is only the column {abridge(sheet.names)}. Check the file's separator.")
    return {"targets": [next((name for name in sheet.names[::-1] if _could_be_target(sheet, name)), sheet.names[-1])]}


def _could_be_target(sheet: Sheet, name: str) -> bool:
    """Not an id, a date or free text, and neither constant nor mostly empty."""
    if name in sheet.of_kind("hierarchical", "timeseries"):
        return True
    try:
        column = sheet.table({name: None}, droppable=[name])
    except Doubt as doubt:  # numbers with stray cells, or classes in two spellings
        return "date_order" not in doubt.keys
    if not column.names or column.kind(name) in ("date", "time") or find_identifiers(column, sheet.names[0]):
        return False
    values = pd.Series(column.column(name))
    return values.notna().mean() > 0.5 and values.nunique() > 1 and len(column.levels.get(name, ())) <= MOST_CLASSES


def _graph_columns(sheet: Sheet) -> tuple[str, str] | None:
    """A column that names groups of rows, and one of a few classes that is constant within each group."""
    graph, label = sheet.find("graph"), sheet.find("label")
    if graph and label:
        return graph, label
    graph = graph or next((name for name in sheet.names if not is_unnamed(name)), sheet.names[0])
    candidates = [label] if label else sheet.names[1:3] + sheet.names[-1:]
    if any(is_nested(sheet.cells(name).values.type) for name in (graph, *candidates)):
        return None
    words = pd.Series(sheet.text(graph))
    numbers = pd.to_numeric(words, errors="coerce").to_numpy(float)
    named = np.isnan(numbers).all() or is_identifier(graph, numbers) or graph.lower() == "graph" or label
    if not named or not LEAST_GRAPHS <= words.nunique() <= 0.8 * len(sheet):
        return None
    for name in candidates:
        classes = pd.Series(sheet.text(name))
        if (
            name != graph
            and 1 < classes.nunique() <= MOST_GRAPH_CLASSES
            and classes.groupby(words).nunique().max() == 1
        ):
            return graph, name
    return None


def further_keys(dataset: Dataset, sheet: Sheet | None) -> dict[str, Any]:
    """What shows once the data is read: codes for missing, and ids that name or group the examples."""
    if isinstance(dataset, TableDataset):
        table, targets = dataset.table, dataset.table.targets
        numbers = [table.features, Table(targets.numbers, targets.schema.of_kind("numeric"), {}, targets.schema.types)]
        found = _id_roles(sheet, table.left_out) if sheet else {}
        if table.keys is not None:
            found.pop("key", None)
    else:
        from smrf_cli.experiment.graph_dataset import GraphDataset  # a table has no use for that engine

        assert isinstance(dataset, GraphDataset)
        numbers = [attribute_table(dataset.data.graphs.objects)]
        found = {"group": dataset.left_out.groups[0]} if dataset.left_out.groups else {}
    codes = find_no_data_codes(numbers)
    return found | {"missing": codes} if codes else found


def _id_roles(sheet: Sheet, ids: list[str]) -> dict[str, Any]:
    """The first id of each row's own is the key, unless it merely counts them. An id that rows share is their group."""
    columns = {
        name: pd.Series(sheet.text(name))
        for name in ids
        if name in sheet.names and not is_nested(sheet.cells(name).values.type)
    }
    found = {}
    key = next((name for name, words in columns.items() if words.notna().all() and words.is_unique), None)
    if key and not (np.diff(pd.to_numeric(columns[key], errors="coerce")) == 1).all():
        found["key"] = key
    shared = [name for name, words in columns.items() if is_named_id(name) and could_group(words.to_numpy())]
    if shared:  # a mere number may start again for each kind of example
        found["group"] = min(shared, key=lambda name: "id" not in name.casefold())
    return found
