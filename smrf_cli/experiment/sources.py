"""From a spec's `data:` to data sets."""

from pathlib import Path

import numpy as np

from smrf_cli.data.catalogue import catalogue, fetch
from smrf_cli.data.columns import Columns
from smrf_cli.data.formats.arff.file import Arff
from smrf_cli.data.formats.opening import read_columns
from smrf_cli.data.formats.text import format_suffix
from smrf_cli.data.names import find_name, select_names
from smrf_cli.data.reading.tables import TableReader
from smrf_cli.data.sheet import Sheet
from smrf_cli.errors import suggest
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.generation import generate_rows
from smrf_cli.experiment.spec import Source, TableRecipe
from smrf_cli.experiment.spec_file import SpecFile
from smrf_cli.experiment.table_dataset import TableDataset


def load_datasets(file: SpecFile) -> dict[str, Dataset]:
    return {name: _load(file, name) for name in file.spec.data}


def _load(file: SpecFile, name: str) -> Dataset:
    source = file.spec.data[name]
    train, test = [file.locate(path) for path in source.path], [file.locate(path) for path in source.test]
    last_targets = 0
    if source.public:
        if (known := find_name(source.public, catalogue())) is None:
            raise file.error(("data", name, "public"), f"there is no such set. {suggest(source.public, catalogue())}")
        entry = catalogue()[known]
        for each in entry.beside:
            fetch(each)
        train, test = list(map(fetch, entry.train)), test or list(map(fetch, entry.test))
        last_targets = entry.last_targets
    if leaked := {path.resolve() for path in train} & {path.resolve() for path in test}:
        raise file.error(
            ("data", name, "test"), f"{leaked.pop().name} is training data too. Name a file of other examples."
        )
    parts: list[Columns] = []
    if isinstance(source.generate, TableRecipe):
        rows, options = generate_rows(source.generate, file.spec.seed)
        parts.append(Sheet.of(rows, file.path))
        source = Source.model_validate({**options, "planted": "signal_*", **source.model_dump(exclude_unset=True)})
    elif not (source.targets or source.hierarchy or source.series or _is_flat_arff(train)):
        _refuse_stray_keys(file, name, "Tables:", "without `targets:`, the data is read as graphs")
        from smrf_cli.experiment.graph_dataset import load_graphs  # a table has no use for that engine

        return load_graphs(file, name, train, test)
    _refuse_stray_keys(file, name, "Graphs:", "the data is a table")
    parts += [read_columns(path, source.sparse_index) for path in train + test]
    if last_targets and not (source.targets or source.series):
        source = source.model_copy(update={"targets": parts[0].names[-last_targets:]})
    table = TableReader(parts, source, file.locate).read()
    trained = parts[: len(parts) - len(test)]
    return TableDataset(
        table=table,
        training_size=sum(map(len, trained)),
        groups=_column(trained, source.group),
        given_folds=_column(trained, source.fold),
        distance=source.distance,
        planted=select_names(source.planted, table.features.names, parts[0].path, "planted"),
    )


def _is_flat_arff(paths: list[Path]) -> bool:
    return bool(paths) and format_suffix(paths[0]) == ".arff" and not Arff.holds_bags(paths[0])


def _refuse_stray_keys(file: SpecFile, name: str, audience: str, reason: str) -> None:
    """A key's description starts with the kind of data that it is for."""
    for key in sorted(file.spec.data[name].model_fields_set):
        if str(Source.model_fields[key].description).startswith(audience):
            raise file.error(("data", name, key), f"this key is for {audience[:-1].lower()}, but {reason}. Remove it.")


def _column(parts: list[Columns], name: str | None) -> np.ndarray | None:
    return None if name is None else np.concatenate([part.keys(name) for part in parts])
