"""From a spec's graph files to a data set."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import OBJECT, TIME, Graphs
from smrf_cli.data.formats.frames import frame_sheet
from smrf_cli.data.formats.opening import GraphSheets
from smrf_cli.data.names import find_name, select_names
from smrf_cli.data.options import GraphOptions
from smrf_cli.data.reading import overlap
from smrf_cli.data.reading.attributes import group_columns
from smrf_cli.data.reading.graph_columns import attribute_table, find_ids, join_graphs, without_columns
from smrf_cli.data.reading.graphs import GraphReader
from smrf_cli.data.reading.tables import refuse_extra_columns
from smrf_cli.data.typing.cells import Origin
from smrf_cli.data.typing.labels import obvious_positive, tidy_labels
from smrf_cli.errors import InputError, abridge
from smrf_cli.experiment.generation import generate_objects, generate_test_objects
from smrf_cli.experiment.graph_dataset import GraphDataset
from smrf_cli.experiment.spec import SceneRecipe
from smrf_cli.experiment.spec_file import SpecFile
from smrf_cli.models.graphs.data import MOST_CLASSES, GraphData


def load_graphs(file: SpecFile, name: str, train: list[Path], test: list[Path]) -> GraphDataset:
    source = file.spec.data[name]
    options = GraphOptions.model_validate(source.model_dump(include=set(GraphOptions.model_fields)))
    readers = _open(file, name, options, train + test)
    trained = readers[: len(train) + bool(source.generate)]
    parts = _read_alike(readers, len(trained))
    graphs = join_graphs(parts)
    table = file.locate(source.labels) if source.labels else None
    labels = tidy_labels(np.concatenate([reader.labels(table).astype(str) for reader in readers]).astype(object))
    training_size = sum(len(reader.names) for reader in trained)
    classes = np.unique(labels[:training_size])
    try:
        positive = _positive(classes.tolist(), labels, source.positive)
        # Ids are judged on a whole file: within a fold, a counter has gaps and looks like any number.
        left_out = find_ids(parts[0], source.attributes, labels[: len(parts[0])])
        graphs = without_columns(graphs, left_out)
        attributes = group_columns(graphs.objects, source.attributes)
        if not attributes and not graphs.edges:
            raise InputError("the objects have no attributes. Add columns that describe them.")
    except InputError as error:
        raise file.error(("data", name), f"{error} ({abridge(source.path)})".removesuffix(" ()")) from None
    wanted = {OBJECT, TIME, *(column for group in attributes for column in group.columns)}
    graphs = replace(graphs, objects=graphs.objects[[column for column in graphs.objects if column in wanted]])
    if len(readers) > 1 and not source.public:
        _refuse_shared_graphs(graphs, labels, readers)
    groups = None
    if source.group:
        having = [reader for reader in readers if reader in trained or reader.sheet.find(source.group)]
        keys = [(reader.sheet.path, reader.column(source.group)) for reader in having]
        groups = overlap.training_keys(keys, len(trained), "group", source.group)
    weights = _weights(trained, table, len(graphs))
    declared = {group.name: group.columns for group in attributes}
    options = options.model_copy(update={"attributes": declared, **readers[0].sheet.notation.habits})
    return GraphDataset(
        training_size=training_size,
        groups=groups,
        given_folds=np.concatenate([reader.column(source.fold) for reader in trained]) if source.fold else None,
        data=GraphData.of_labels(
            graphs, labels, classes, positive=positive, groups=groups, weights=weights, options=options
        ),
        attributes=attributes,
        left_out=left_out,
    )


def _open(file: SpecFile, name: str, options: GraphOptions, paths: list[Path]) -> list[GraphReader]:
    source = file.spec.data[name]
    edges = [file.locate(path) for path in source.edges]
    if len(edges) not in (0, 1, len(paths)):
        raise file.error(
            ("data", name, "edges"), "give one edge table for all files, or one for each of `path` and `test`."
        )
    readers = [
        GraphReader.open(path, options, edges[index % len(edges)] if edges else None)
        for index, path in enumerate(paths)
    ]
    if isinstance(source.generate, SceneRecipe):
        sheet = frame_sheet(generate_objects(source.generate, file.spec.seed), file.path)
        readers.insert(0, GraphReader(GraphSheets(sheet), options))
        if source.generate.test_graphs:
            sheet = frame_sheet(generate_test_objects(source.generate, file.spec.seed), file.path)
            readers.append(GraphReader(GraphSheets(sheet), options))
    every = [column for reader in readers for column in reader.sheet.names]
    select_names(options.ignore, every, readers[0].sheet.path, "ignore")
    return readers


def _weights(trained: list[GraphReader], labels: Path | None, count: int) -> np.ndarray | None:
    """For all `count` graphs. Scores are not weighted, so a test file needs no weights."""
    given = [reader.weights(labels) for reader in trained]
    if all(each is None for each in given):
        return None
    parts = [np.ones(len(reader.names)) if each is None else each for reader, each in zip(trained, given, strict=True)]
    weights = np.concatenate(parts)
    return np.pad(weights, (0, count - len(weights)), constant_values=1)


def _read_alike(readers: list[GraphReader], training_files: int) -> list[Graphs]:
    """Later files follow the first, in which columns they have and in those columns' types."""
    first = readers[0]
    parts = [first.graphs()]
    for place, reader in enumerate(readers[1:], 1):
        if place < training_files:
            columns = [*reader.attribute_columns(), *reader.roles.values()]
            refuse_extra_columns([name for name in columns if not first.sheet.find(name)], reader.sheet, first.sheet)
            own, known = reader.sheets.edges, first.sheets.edges
            if own and known:
                refuse_extra_columns([name for name in own.names if not known.find(name)], own, known)
        reader.sheet.notation.usual = first.sheet.notation.habits
        edges = parts[0].edges
        on_edges = _types(edges) if edges and len(edges.objects) else None
        parts.append(reader.graphs(_types(parts[0]) | dict.fromkeys(first.roles), on_edges))
    return parts


def _types(graphs: Graphs) -> dict[str, Any]:
    table = attribute_table(graphs.objects)
    return dict.fromkeys(table.names) | table.shown_types()


def _refuse_shared_graphs(graphs: Graphs, labels: np.ndarray, readers: list[GraphReader]) -> None:
    """A graph is its label, its objects in any order, and its edges."""
    values = attribute_table(graphs.objects).dense()
    prints = pd.util.hash_array(labels.astype(str).astype(object))
    np.add.at(prints, graphs.owners, pd.util.hash_array(overlap.fingerprint(values)))
    if graphs.edges:
        np.add.at(prints, graphs.edges.owners, pd.util.hash_pandas_object(graphs.edges.objects, index=False).to_numpy())
    ends = np.cumsum([len(reader.names) for reader in readers])
    files = [
        overlap.Examples(Origin(reader.sheet.path, partial(_graph_name, reader)), some)
        for reader, some in zip(readers, np.split(prints, ends[:-1]), strict=True)
    ]
    overlap.refuse_shared_examples(files, overlap.chance_of_twins(values) ** np.diff(graphs.starts).min())


def _graph_name(reader: GraphReader, graph: int) -> str:
    return f"graph '{reader.names[graph]}'"


def _positive(classes: list[Any], labels: np.ndarray, named: str | None) -> int | None:
    if len(classes) == 1:
        raise InputError(f"every graph has the label '{classes[0]}', which is only one class. Add graphs of another.")
    if len(classes) > MOST_CLASSES:
        raise InputError(f"there are {len(classes)} labels, past the limit of {MOST_CLASSES} classes. Check `label:`.")
    if len(strange := np.setdiff1d(labels, classes)):
        raise InputError(f"the label '{strange[0]}' is only in the test data. Correct it, or add training graphs.")
    words = [str(each) for each in classes]
    if named is None:
        return obvious_positive(classes)
    if (found := find_name(named, words)) is None or len(words) > 2:
        raise InputError(f"`positive: {named}` must be one of two labels, but they are: {abridge(words)}.")
    return words.index(found)
