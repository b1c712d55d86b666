"""What graphs are to predict: a label each, or any targets, which are read as those of a table with a row a graph."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.names import match_names
from smrf_cli.data.options import ColumnOptions, SharedOptions
from smrf_cli.data.reading.graphs import GraphReader
from smrf_cli.data.reading.parts import Parts
from smrf_cli.data.reading.placing import Placing, read_placing
from smrf_cli.data.reading.targets import TargetReader
from smrf_cli.data.reading.transforms import transformed
from smrf_cli.data.typing.labels import tidy_labels
from smrf_cli.errors import InputError

MOST_CLASSES = 50  # each may get a tree of its own


class Labels(NamedTuple):
    """One class for each graph."""

    name: str
    values: np.ndarray


class GraphTargets(NamedTuple):
    truth: Labels | Targets
    readers: list[GraphReader]  # for each file, the one that finds its graphs' groups, folds and weights
    label_table: Path | None = None  # which may hold the weights too
    unscored: Sequence[str] = ()
    release: str = ""


def read_graph_targets(readers: Sequence[GraphReader], locate: Callable[[str], Path]) -> GraphTargets:
    """Each reader learns which of its columns are targets, and so no attributes."""
    options = readers[0].options
    if options.names_targets:
        return _read_targets(readers, locate)
    if options.transform:
        raise InputError(f"{readers[0].sheet.path}: `transform` is for numeric targets. Name them with `targets:`.")
    table = locate(options.labels) if options.labels else None
    words = np.concatenate([reader.labels(table).astype(str) for reader in readers])
    return GraphTargets(Labels(options.label, tidy_labels(words.astype(object))), list(readers), table)


def _read_targets(readers: Sequence[GraphReader], locate: Callable[[str], Path]) -> GraphTargets:
    parts = Parts([reader.first_rows() for reader in readers], _as_for_table(readers[0]), locate)
    target_reader = TargetReader(parts)
    for place, reader in enumerate(readers):
        reader.predicted = [own for name in target_reader.predicted if (own := reader.sheet.find(name))]
        in_roles = (
            own for name in parts.roles().union(parts.placing()) - {parts.key} if (own := reader.sheet.find(name))
        )
        shared = {name: reader.shared_cells(name) for name in (*reader.predicted, *in_roles)}
        parts.sheets[place] = parts.sheets[place].with_cells(shared)
    as_read = target_reader.read()
    if as_read is None:
        raise InputError(f"{parts.first.path}: no column is left to predict. Name some with `targets:`.")
    targets = transformed(as_read, parts)
    by_graph = [reader.by_graph(sheet) for reader, sheet in zip(readers, parts.sheets, strict=True)]
    if not targets.schema.hierarchy:
        return GraphTargets(_as_labels(targets) or targets, by_graph)
    release = target_reader.classes.vocabulary.release if target_reader.classes else ""
    return GraphTargets(targets, by_graph, unscored=target_reader.unscored(targets.schema.hierarchy), release=release)


def read_graph_placing(readers: Sequence[GraphReader], training_files: int) -> Placing:
    """From the `readers` of `GraphTargets`. A graph's rows must agree on its time and place."""
    options = readers[0].options
    if not options.placing:
        return Placing(None, None)
    sheets = []
    for reader in readers:
        sheet = reader.sheet
        if len(sheet) > len(reader.names):
            shared = {own: reader.shared_cells(own) for name in options.placing if (own := sheet.find(name))}
            sheet = reader.first_rows().with_cells(shared)
        sheets.append(sheet)
    types = {name: kind for name, kind in options.types.items() if match_names(name, options.placing)}
    keys = ColumnOptions.model_validate({"order": options.order, "coordinates": options.coordinates, "types": types})
    return read_placing(Parts(sheets, keys, Path), training_files)


def _as_for_table(reader: GraphReader) -> ColumnOptions:
    options = reader.options
    keys = options.model_dump(include=set(SharedOptions.model_fields), exclude_defaults=True)
    keys["key"] = reader.key
    keys["ignore"] = [each for each in options.ignore if not match_names(each, reader.made_columns)]
    keys["ignore"] += reader.ignored
    if options.labels:
        keys["target_file"] = options.labels
    return ColumnOptions.model_validate(keys)


def _as_labels(targets: Targets) -> Labels | None:
    """If they are one nominal or Boolean target without gaps."""
    schema = targets.schema
    if len(schema.names) > 1 or schema.numeric_count or targets.unclassed.any() or len(schema.owners) > MOST_CLASSES:
        return None
    values = np.asarray(targets)
    words = values.astype(str) if schema.levels else values.astype(int).astype(str)
    return Labels(schema.names[0], tidy_labels(words.astype(object)))
