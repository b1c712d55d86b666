"""The doors to graphs: files of objects or of molecules, for training or for a model, and lists of SMILES."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.formats.chemistry import parse_molecules
from smrf_cli.data.formats.opening import GraphSheets, open_for_model, open_graph_sheets, open_sheet
from smrf_cli.data.formats.sdf import is_sdf
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.names import select_names
from smrf_cli.data.options import FileOptions, GraphOptions, NewDataOptions
from smrf_cli.data.reading.graph_columns import with_strings
from smrf_cli.data.reading.graph_targets import Labels, read_graph_targets
from smrf_cli.data.reading.graphs import GraphReader
from smrf_cli.data.reading.joins import unique_keys
from smrf_cli.data.reading.molecules import SMILES, MoleculeReader
from smrf_cli.data.reading.summary_rows import refuse_summary_row
from smrf_cli.errors import InputError


def read_graphs(path: str | Path, **options: Any) -> tuple[Graphs, np.ndarray | Targets]:
    """A file's graphs, in order of first appearance, and their labels or targets. `options` are a spec's data keys.

    The graphs carry any weights as `.weights`, which `fit` uses unless it is given others.
    """
    as_in_spec = {key: str(each) if isinstance(each, Path) else each for key, each in options.items()}
    settings = GraphOptions.model_validate(as_in_spec)
    reader = open_graphs(Path(path), settings, Path(settings.edges[0]) if settings.edges else None)
    check_ignored([reader])
    read = read_graph_targets([reader], Path)
    graphs = replace(_plain(reader.graphs()), weights=read.readers[0].weights(read.label_table))
    return graphs, read.truth.values if isinstance(read.truth, Labels) else read.truth


def read_smiles(smiles: Iterable[str]) -> Graphs:
    """A graph for each SMILES, as `X` for the estimators. It needs the extra `chem`."""
    if isinstance(smiles, str | Path) or hasattr(smiles, "columns"):
        raise InputError("Expected a list of SMILES. `read_graphs(path, smiles=COLUMN)` reads a file.")
    texts = [each.strip() if isinstance(each, str) else None for each in smiles]
    molecules = parse_molecules(texts)
    for place, reason in molecules.faults.items():
        finding = f"{len(molecules.faults):,} of the {len(texts):,} SMILES cannot be read, first that at index {place}"
        raise InputError(f"{finding}: {reason}. Correct them, or leave them out of X and y.")
    return _plain(molecules.graphs)


def _plain(graphs: Graphs) -> Graphs:
    return replace(with_strings(graphs), edges=with_strings(graphs.edges) if graphs.edges else None)


def open_graphs(path: Path, options: GraphOptions, edges: Path | None = None) -> GraphReader:
    """Data to learn from, or to score on."""
    if not (options.smiles or is_sdf(path)):
        if options.key:
            raise InputError(f"{path}: `key` names rows or molecules, but `graph` names these graphs. Remove it.")
        sheets = open_graph_sheets(path, options)
        refuse_summary_row(sheets.objects)
        return GraphReader(sheets, options).with_edges(edges)
    _refuse_edges(edges)
    if options.labels and not (options.key or options.names_targets):
        raise InputError(f"{path}: `labels` lists molecules by name. Give their column as `key:`.")
    reader = MoleculeReader(GraphSheets(open_sheet(path, options)), options)
    if options.key:
        key = reader.sheet.require(options.key, "`key:` names it.")
        if reader.sheet.find(options.group or "") != key:
            remedy = f"Give each molecule its own; or if they belong together, add `group: {key}`."
            unique_keys(reader.sheet, key, remedy)
    return reader


def check_ignored(readers: Sequence[GraphReader]) -> None:
    """Each pattern must match. With targets, their reader checks, since it knows the columns of their file too."""
    first = readers[0]
    if not first.options.names_targets:
        every = [column for reader in readers for column in (*reader.sheet.names, *reader.made_columns)]
        select_names(first.options.ignore, every, first.sheet.path, "ignore")


def open_new_graphs(path: Path, edges: Path | None, trained: GraphOptions, given: NewDataOptions) -> GraphReader:
    """New data for a model, to be read as its training data was."""
    if given.join or given.coordinates:
        key = "join" if given.join else "coordinates"
        raise InputError(f"`{key}` is for tables, but this model reads graphs. Leave it out.")
    if given.smiles or trained.smiles or is_sdf(path):
        _refuse_edges(edges)
        return _open_new_molecules(path, trained, given)
    own_edges: list[Sheet | None] = []

    def open_with(options: FileOptions) -> Sheet:
        sheets = open_graph_sheets(path, options)
        own_edges.append(sheets.edges)
        return sheets.objects

    sheet = open_for_model(open_with, trained, given, [trained.graph])
    options = trained.model_copy(update=dict(sheet.notation.options.only()))
    return GraphReader(GraphSheets(sheet, own_edges[-1]), options).with_edges(edges)


def _open_new_molecules(path: Path, trained: GraphOptions, given: NewDataOptions) -> MoleculeReader:
    """With the empty rows, so that predictions line up with the file."""
    smiles = given.smiles or trained.smiles or SMILES
    needed = [] if is_sdf(path) else [smiles]
    sheet = open_for_model(lambda options: open_sheet(path, options, keep_empty_rows=True), trained, given, needed)
    if not (given.smiles or sheet.find(smiles)):
        smiles = sheet.find(SMILES) or smiles
    options = trained.model_copy(update={**dict(sheet.notation.options.only()), "smiles": smiles})
    return MoleculeReader(GraphSheets(sheet), options)


def _refuse_edges(edges: Path | None) -> None:
    if edges:
        raise InputError(f"{edges}: the edges of molecules are their bonds. Leave this file out.")
