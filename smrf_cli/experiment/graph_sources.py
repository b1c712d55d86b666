"""From a spec's graph files to a data set."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import OBJECT, TIME, Graphs
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.formats.frames import frame_sheet
from smrf_cli.data.formats.opening import GraphSheets
from smrf_cli.data.names import find_name
from smrf_cli.data.options import GraphOptions
from smrf_cli.data.reading import overlap
from smrf_cli.data.reading.attributes import group_columns
from smrf_cli.data.reading.graph_columns import attribute_table, find_ids, join_graphs, without_columns
from smrf_cli.data.reading.graph_files import check_ignored, open_graphs
from smrf_cli.data.reading.graph_targets import MOST_CLASSES, Labels, read_graph_placing, read_graph_targets
from smrf_cli.data.reading.graphs import GraphReader
from smrf_cli.data.reading.molecules import ROW, MoleculeReader
from smrf_cli.data.reading.repeats import Repeats
from smrf_cli.data.reading.tables import refuse_extra_columns
from smrf_cli.data.typing.cells import Origin
from smrf_cli.data.typing.labels import obvious_positive
from smrf_cli.errors import InputError, abridge
from smrf_cli.experiment.generation import generate_objects, generate_test_objects
from smrf_cli.experiment.graph_dataset import GraphDataset, LabelledGraphDataset
from smrf_cli.experiment.spec import SceneRecipe
from smrf_cli.experiment.spec_file import SpecFile
from smrf_cli.models.graphs.data import GraphData


def load_graphs(file: SpecFile, name: str, train: list[Path], test: list[Path]) -> GraphDataset:
    source = file.spec.data[name]
    options = GraphOptions.model_validate(source.model_dump(include=set(GraphOptions.model_fields)))
    readers = _open(file, name, options, train + test)
    trained = readers[: len(train) + bool(source.generate)]
    read = read_graph_targets(readers, file.locate)
    parts = _read_alike(readers, len(trained))
    graphs = join_graphs(parts)
    training_size = sum(len(reader.names) for reader in trained)
    truth = read.truth
    outcomes = _outcomes(truth)
    try:
        data = _labelled(graphs, truth, training_size, source.positive)
        # Ids are judged on a whole file: within a fold, a counter has gaps and looks like any number.
        left_out = find_ids(parts[0], source.attributes, outcomes[: len(parts[0])])
        graphs = without_columns(graphs, left_out)
        attributes = group_columns(graphs.objects, source.attributes)
        if not attributes and not graphs.edges:
            raise InputError("the objects have no attributes. Add columns that describe them.")
    except InputError as error:
        raise file.error(("data", name), f"{error} ({abridge(source.path)})".removesuffix(" ()")) from None
    wanted = {OBJECT, TIME, *(column for group in attributes for column in group.columns)}
    graphs = replace(graphs, objects=graphs.objects[[column for column in graphs.objects if column in wanted]])
    if len(readers) > 1 and not (source.public or source.allow_overlap):
        _refuse_shared_graphs(graphs, outcomes, readers)
    in_training = read.readers[: len(trained)]
    groups = None
    if source.group:
        having = [reader for reader in read.readers if reader in in_training or reader.sheet.find(source.group)]
        keys = [(reader.sheet.path, reader.column(source.group)) for reader in having]
        groups = overlap.training_keys(keys, len(trained), "group", source.group)
    folds = np.concatenate([reader.column(source.fold) for reader in in_training]) if source.fold else None
    repeats = Repeats.among(readers)
    repeated = 0
    if training_size < len(graphs):
        if not source.allow_overlap:
            repeats.warn_of_parted(np.arange(len(graphs)) >= training_size, "one is for training and one for testing")
    elif folds is not None:
        repeats.warn_of_parted(folds, "they are in different folds")
    elif groups is not None:
        repeats.warn_of_parted(groups, "they are in different groups")
    elif repeated := repeats.extra_rows:
        groups = repeats.molecules
    weights = _weights(in_training, read.label_table, len(graphs))
    placing = read_graph_placing(read.readers, len(trained))._asdict()
    declared = {group.name: group.columns for group in attributes}
    options = options.model_copy(update={"attributes": declared, **readers[0].sheet.notation.habits})
    if isinstance(truth, Labels):
        options = options.model_copy(update={"label": truth.name})
    return (LabelledGraphDataset if isinstance(truth, Labels) else GraphDataset)(
        training_size=training_size,
        groups=groups,
        given_folds=folds,
        data=replace(data, graphs=graphs, groups=groups, weights=weights, options=options, **placing),
        blocked_by=source.blocked_by,
        **placing,
        attributes=attributes,
        left_out=left_out,
        identity=_identity(readers),
        repeated=repeated,
        distance=source.distance,
        unscored=list(read.unscored),
        release=read.release,
    )


def _labelled(graphs: Graphs, truth: Labels | Targets, training_size: int, positive: str | None) -> GraphData:
    if isinstance(truth, Labels):
        classes = np.unique(truth.values[:training_size])
        index = _positive(classes.tolist(), truth.values, positive)
        return GraphData.of_labels(graphs, truth.values, classes, truth.name, positive=index)
    if positive is not None:
        raise InputError("`positive` needs one of two labels on every graph, and no other target. Remove it.")
    if not truth.informative[:training_size].any():
        raise InputError("no training graph has a target. Check `targets:`.")
    return GraphData(graphs, truth)


def _outcomes(truth: Labels | Targets) -> np.ndarray:
    """Hashes, which are equal for graphs with equal targets."""
    if isinstance(truth, Labels):
        return pd.util.hash_array(truth.values.astype(str).astype(object))
    return overlap.fingerprint(truth.numbers, truth.classes)


def _identity(readers: list[GraphReader]) -> pd.DataFrame:
    """Under the first file's headings, which the others may spell otherwise. Rows count on through the files."""
    frames = [reader.identity() for reader in readers]
    earlier_rows = 0
    for reader, frame in zip(readers, frames, strict=True):
        frame.columns = frames[0].columns
        if not reader.key:
            frame[ROW] += earlier_rows
        earlier_rows += reader.sheets.objects.rows[-1] + 1
    return pd.concat(frames, ignore_index=True)


def _open(file: SpecFile, name: str, options: GraphOptions, paths: list[Path]) -> list[GraphReader]:
    source = file.spec.data[name]
    edges = [file.locate(path) for path in source.edges]
    if len(edges) not in (0, 1, len(paths)):
        raise file.error(
            ("data", name, "edges"), "give one edge table for all files, or one for each of `path` and `test`."
        )
    readers = [
        open_graphs(path, options, edges[index % len(edges)] if edges else None) for index, path in enumerate(paths)
    ]
    if isinstance(source.generate, SceneRecipe):
        sheet = frame_sheet(generate_objects(source.generate, file.spec.seed), file.path)
        readers.insert(0, GraphReader(GraphSheets(sheet), options))
        if source.generate.test_graphs:
            sheet = frame_sheet(generate_test_objects(source.generate, file.spec.seed), file.path)
            readers.append(GraphReader(GraphSheets(sheet), options))
    if len({type(reader) for reader in readers}) > 1:
        raise file.error(("data", name), "only some of the files hold molecules. Add `smiles:` for the others.")
    check_ignored(readers)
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
            extra = [name for name in columns if not find_name(name, first.object_columns)]
            refuse_extra_columns(extra, reader.sheet, first.sheet)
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


def _refuse_shared_graphs(graphs: Graphs, outcomes: np.ndarray, readers: list[GraphReader]) -> None:
    if molecules := [reader for reader in readers if isinstance(reader, MoleculeReader)]:
        # A molecule is the same whatever was measured of it, and none comes twice by chance.
        files = [overlap.Examples(each.sheet.origin, each.fingerprints) for each in molecules]
        overlap.refuse_shared_examples(files, chance=0)
        return
    # Any other graph is its targets, its objects in any order, and its edges.
    values = attribute_table(graphs.objects).dense()
    prints = outcomes.copy()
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
        raise InputError(
            f"there are {len(classes)} labels, past the limit of {MOST_CLASSES} classes. Check `label:`; to predict "
            "a number, name it under `targets:`."
        )
    if len(strange := np.setdiff1d(labels, classes)):
        raise InputError(f"the label '{strange[0]}' is only in the test data. Correct it, or add training graphs.")
    words = [str(each) for each in classes]
    if named is None:
        return obvious_positive(classes)
    if (found := find_name(named, words)) is None or len(words) > 2:
        raise InputError(f"`positive: {named}` must be one of two labels, but they are: {abridge(words)}.")
    return words.index(found)
