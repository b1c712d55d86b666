"""What `smrf init` takes a file's columns for."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.containers.table import Table
from smrf_cli.data.formats.arff.bags import holds_bags
from smrf_cli.data.formats.arff.file import Arff
from smrf_cli.data.formats.arff.labels import declared_labels
from smrf_cli.data.formats.parquet import is_parquet_folder
from smrf_cli.data.formats.sdf import STRUCTURE, TITLE, is_sdf
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.formats.text import format_suffix
from smrf_cli.data.formats.tu import is_tu
from smrf_cli.data.options import FileOptions
from smrf_cli.data.reading.graph_columns import attribute_table
from smrf_cli.data.typing.booleans import are_boolean
from smrf_cli.data.typing.cells import is_nested
from smrf_cli.data.typing.identifiers import could_group, find_identifiers, is_named_id, is_named_key
from smrf_cli.data.typing.no_data import find_no_data_codes
from smrf_cli.errors import Doubt, InputError, abridge
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.graph_guessing import ObjectTable
from smrf_cli.experiment.molecule_guessing import smiles_column
from smrf_cli.experiment.table_dataset import TableDataset

MOST_CLASSES = 100  # of a column that is guessed to be the target
LEAST_FILLED = 0.5  # the share of its cells
# What a file of molecules may call that which was measured.
_MEASURED = {"label", "class", "target", "active", "activity", "exp", "expt", "measured", "ic50", "pic50", "pki"}
_SPLIT_NAMES = {"split", "set", "fold", "subset"}


def declares_graphs(path: Path, options: FileOptions) -> bool:
    if format_suffix(path) == ".arff":
        return holds_bags(path, options.encoding)
    return is_tu(path) and not is_parquet_folder(path)


def graph_roles(sheet: Sheet, targets: Sequence[str], has_target_file: bool) -> dict[str, Any]:
    """The keys that read it as molecules or other graphs, if it seems to hold them. Any `targets` are the user's."""
    smiles = None if is_sdf(sheet.path) else smiles_column(sheet)
    if not (smiles or is_sdf(sheet.path)):
        return {} if has_target_file or isinstance(sheet, Arff) else ObjectTable(sheet).roles(targets)
    found: dict[str, Any] = {"smiles": smiles} if smiles else {}
    others = [name for name in sheet.names if name not in (smiles, STRUCTURE)]
    if has_target_file:  # whose reader finds the key
        return found
    if not targets:
        targets = found["targets"] = _measured(sheet, others)
    naming = [name for name in others if name not in targets and _could_name_molecules(sheet, name)]
    return found | _id_roles(sheet, naming)


def _measured(sheet: Sheet, names: list[str]) -> list[str]:
    """Several assays of 0 and 1, however many gaps they have; or else one column."""
    usable = [name for name in names if name.casefold() not in _SPLIT_NAMES and _could_be_target(sheet, name, 0)]
    if not usable:
        raise InputError(
            f"{sheet.path}: no column of these molecules looks like one to predict. Name it with --targets, or give "
            "--target-file."
        )
    cells = {name: pd.Series(sheet.text(name)) for name in usable}
    if all(are_boolean(each.dropna().unique()) for each in cells.values()):
        return usable
    named = [name for name in usable if _MEASURED.intersection(re.split(r"[\W_]+", name.casefold()))]
    filled = [name for name in usable if cells[name].notna().mean() > LEAST_FILLED]
    return (named or filled or usable)[-1:]


def _could_name_molecules(sheet: Sheet, name: str) -> bool:
    if is_nested(sheet.cells(name).values.type):
        return False
    is_text = pd.to_numeric(pd.Series(sheet.text(name)).str.replace(",", "."), errors="coerce").isna().all()
    return bool((is_text and "smiles" not in name.casefold()) or is_named_key(name) or name.casefold() == TITLE)


def table_roles(sheet: Sheet) -> dict[str, Any]:
    """The keys that say what is predicted."""
    if isinstance(sheet, Arff) and (sheet.of_kind("hierarchical", "timeseries") or declared_labels(sheet, None).names):
        return {}
    if len(sheet.names) < 2:
        raise InputError(f"{sheet.path}: there is only the column {abridge(sheet.names)}. Check the file's separator.")
    return {"targets": [next((name for name in sheet.names[::-1] if _could_be_target(sheet, name)), sheet.names[-1])]}


def _could_be_target(sheet: Sheet, name: str, least_filled: float = LEAST_FILLED) -> bool:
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
    varies = values.notna().mean() > least_filled and values.nunique() > 1
    return varies and len(column.levels.get(name, ())) <= MOST_CLASSES


def further_keys(dataset: Dataset, sheet: Sheet | None) -> dict[str, Any]:
    """What shows once the data is read: codes for missing, and ids that name or group the examples."""
    if isinstance(dataset, TableDataset):
        table = dataset.table
        features: Table = table.features
        found = _id_roles(sheet, table.left_out) if sheet else {}
        if table.keys is not None:
            found.pop("key", None)
    else:
        from smrf_cli.experiment.graph_dataset import GraphDataset  # a table has no use for that engine

        assert isinstance(dataset, GraphDataset)
        features = attribute_table(dataset.data.graphs.objects)
        found = {"group": dataset.left_out.groups[0]} if dataset.left_out.groups else {}
    schema = dataset.targets.schema
    codes = find_no_data_codes([features, Table(dataset.targets.numbers, schema.of_kind("numeric"), {}, schema.types)])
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
