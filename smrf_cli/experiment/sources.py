"""From a spec's `data:` to data sets."""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from smrf_cli.data.catalogue import catalogue, fetch
from smrf_cli.data.formats.arff.bags import holds_bags
from smrf_cli.data.formats.fold_lists import read_folds
from smrf_cli.data.formats.frames import frame_sheet
from smrf_cli.data.formats.opening import open_graph_sheets, open_sheet
from smrf_cli.data.formats.sdf import is_sdf
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.formats.text import format_suffix
from smrf_cli.data.names import find_name, select_names
from smrf_cli.data.reading import overlap
from smrf_cli.data.reading.parts import Parts
from smrf_cli.data.reading.tables import LabelledTable, read_parts
from smrf_cli.data.typing.keys import one_spelling
from smrf_cli.errors import InputError, suggest
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.generation import generate_rows
from smrf_cli.experiment.spec import KEYS_OF, Source, Spec, SurveyRecipe, TableRecipe
from smrf_cli.experiment.spec_file import SpecFile
from smrf_cli.experiment.spec_text import Keys, SpecText
from smrf_cli.experiment.table_dataset import TableDataset

MOST_SCORES = 2 * 10**8  # rows times the levels of one nominal target: 1.6 GB


def load_datasets(file: SpecFile) -> dict[str, Dataset]:
    datasets = {name: _load(file, name) for name in file.spec.data}
    # Arrow would keep what the files' cells took, which is more than the data, and numpy cannot use it.
    pa.default_memory_pool().release_unused()
    return datasets


def load_unwritten(keys: dict[str, Any]) -> Dataset:
    """The data set of a spec that is still being made. Its paths start from the current folder."""
    spec = Spec.model_validate({"data": {"data": keys}})
    return _load(SpecFile(spec, _Unwritten(Path("spec.yaml"))), "data")


class _Unwritten(SpecText):
    def place(self, keys: Keys) -> str:
        return "this spec"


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
    validation = [file.locate(path) for path in source.validation]
    if not source.allow_overlap:
        _refuse_repeated_files(file, name, {"path": train, "validation": validation, "test": test})
    sheets: list[Sheet] = []
    if isinstance(source.generate, TableRecipe | SurveyRecipe):
        rows, options = generate_rows(source.generate, file.spec.seed)
        sheets.append(frame_sheet(rows, file.path))
        if isinstance(source.generate, TableRecipe):
            options["planted"] = "signal_*"
        source = Source.model_validate({**options, **source.model_dump(exclude_unset=True)})
    elif (reason := _why_graphs(file, source, train)) is not None:
        _refuse_stray_keys(file, name, "tables", f"{reason}, the data is read as graphs")
        from smrf_cli.experiment.graph_sources import load_graphs  # a table has no use for that engine

        return load_graphs(file, name, train, test)
    _refuse_stray_keys(file, name, "graphs", "the data is a table")

    def opened(paths: list[Path]) -> list[Sheet]:
        return [open_sheet(path, source, source.sparse_index) for path in paths]

    sheets += opened(train)
    if last_targets and not (source.targets or source.series):
        source = source.model_copy(update={"targets": sheets[0].names[-last_targets:]})
    unlabelled = opened([file.locate(path) for path in source.unlabelled])
    places = range(len(sheets), len(sheets) + len(unlabelled))
    parts = Parts([*sheets, *unlabelled, *opened(validation + test)], source, file.locate, unlabelled=places)
    return _table_dataset(parts, source, len(parts.sheets) - len(test))


def _table_dataset(parts: Parts, source: Source, training_files: int) -> TableDataset:
    table, trained = read_parts(parts, training_files), parts.sheets[:training_files]
    _refuse_countless_levels(table, parts.first)

    def training_keys(role: str, column: str, training: list[Sheet]) -> np.ndarray:
        having = training + [sheet for sheet in parts.sheets[training_files:] if sheet.find(column)]
        return overlap.training_keys([(each.path, each.keys(column)) for each in having], len(training), role, column)

    groups = training_keys("group", source.group, trained) if source.group else None
    if len(parts.sheets) > 1 and not (source.public or source.allow_overlap):  # a published split stands as it is
        if parts.key:
            training_keys("key", parts.key, [each for at, each in enumerate(trained) if at not in parts.unlabelled])
        _refuse_shared_rows(table, parts)
    training_size = sum(map(len, trained))
    folds = None
    if source.fold:
        folds = one_spelling(np.concatenate([each.keys(source.fold) for each in trained]))
    elif source.fold_file:
        folds = read_folds(parts.locate(source.fold_file), training_size)
    return TableDataset(
        table=table,
        training_size=training_size,
        validation_size=sum(map(len, trained[training_files - len(source.validation) :])),
        groups=groups,
        given_folds=folds,
        order=table.features.order,
        coordinates=table.features.coordinates,
        blocked_by=source.blocked_by,
        distance=source.distance,
        ties_predicted=source.ties_predicted,
        unscored=table.unscored,
        release=table.release,
        planted=select_names(source.planted, table.features.names, parts.first.path, "planted"),
    )


def _why_graphs(file: SpecFile, source: Source, paths: list[Path]) -> str | None:
    """None for a table."""
    if paths and is_sdf(paths[0]):
        return "in an SDF file"
    given = source.model_dump(exclude_unset=True, exclude_none=True)
    if key := next((key for key in ("smiles", "graph", "edges") if key in given), None):
        return f"with `{key}:`"
    return None if _names_a_table(source, paths) or _is_plain_table(file, source, paths) else "without `targets:`"


def _names_a_table(source: Source, paths: list[Path]) -> bool:
    if source.names_targets or source.clustering:
        return True
    if "targets" in source.model_fields_set:  # an empty list
        return True
    return bool(paths) and format_suffix(paths[0]) == ".arff" and not holds_bags(paths[0], source.encoding)


def _is_plain_table(file: SpecFile, source: Source, paths: list[Path]) -> bool:
    """Whether neither the spec nor the file has anything to do with graphs."""
    families = {settings.reads for settings in file.spec.models.values()}
    if not paths or families != {"tables"} or source.model_fields_set & KEYS_OF["graphs"]:
        return False
    return open_graph_sheets(paths[0], source).objects.find(source.graph) is None


def _refuse_repeated_files(file: SpecFile, name: str, paths_by_key: dict[str, list[Path]]) -> None:
    seen: dict[Path, str] = {}
    for key, paths in paths_by_key.items():
        for path in map(Path.resolve, paths):
            if path in seen:
                fault = "is listed twice" if seen[path] == key else "is training data too"
                error = file.error(("data", name, key), f"{path.name} {fault}. Name a file of other examples.")
                raise overlap.SharedExamples(str(error))
            seen[path] = key


def _refuse_shared_rows(table: LabelledTable, parts: Parts) -> None:
    """An unlabelled file is compared by its features alone, since its rows shape a semi-supervised tree."""
    starts = np.cumsum([len(sheet) for sheet in parts.sheets])[:-1]

    def by_file(prints: np.ndarray) -> list[overlap.Examples]:
        pieces = np.split(prints, starts)
        return [overlap.Examples(sheet.origin, some) for sheet, some in zip(parts.sheets, pieces, strict=True)]

    values = table.features.values
    chance = overlap.chance_of_twins(values)
    labelled = [place for place in range(len(parts.sheets)) if place not in parts.unlabelled]
    files = by_file(overlap.fingerprint(values, table.targets.numbers, table.targets.classes))
    whole_chance = chance * overlap.chance_of_twins(table.targets.numbers)
    overlap.refuse_shared_examples([files[place] for place in labelled], whole_chance)
    if parts.unlabelled:
        files = by_file(overlap.fingerprint(values))
        for pair in product(labelled, parts.unlabelled):
            overlap.refuse_shared_examples([files[place] for place in pair], chance)


def _refuse_countless_levels(table: LabelledTable, sheet: Sheet) -> None:
    for target, levels in table.targets.schema.levels.items():
        if len(levels) * len(table.targets) > MOST_SCORES:
            raise InputError(
                f"{sheet.path}: the target '{target}' has {len(levels):,} classes in {len(table.targets):,} rows, "
                f"past the limit of {MOST_SCORES:,} for their product. If it names the rows, make it the `key:`."
            )


def _refuse_stray_keys(file: SpecFile, name: str, others: str, reason: str) -> None:
    for key in sorted(file.spec.data[name].model_fields_set & KEYS_OF[others]):
        raise file.error(("data", name, key), f"this key is for {others}, but {reason}. Remove it.")
