"""Dividing the columns of tabular files into features and targets."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.formats.opening import open_sheet
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.names import is_unnamed
from smrf_cli.data.options import ColumnOptions
from smrf_cli.data.reading.clustering import in_place_of_targets, read_clustered
from smrf_cli.data.reading.ids import can_name_rows, read_ids, with_places
from smrf_cli.data.reading.new_data import Reading, ReadTable
from smrf_cli.data.reading.parts import Parts
from smrf_cli.data.reading.placing import read_placing
from smrf_cli.data.reading.targets import TargetReader
from smrf_cli.data.reading.transforms import in_step_with, transformed
from smrf_cli.data.typing.columns import ColumnType
from smrf_cli.data.typing.identifiers import is_named_id, warn_of_left_out
from smrf_cli.data.typing.keys import one_spelling
from smrf_cli.errors import InputError, abridge


@dataclass
class LabelledTable:
    features: ReadTable
    targets: Targets
    clustered: Targets | None  # where that is not the targets
    weights: np.ndarray | None
    rows: np.ndarray  # each row's number below the header, from 1, counting on through the files
    keys: np.ndarray | None
    ids: pd.DataFrame  # the key and the other columns that name the rows
    left_out: list[str]  # as ids
    unscored: list[str]
    release: str  # of an ontology
    untransformed: Targets | None = None  # the targets as they were read, if they have a transform


def read_table(*paths: str | Path, **options: Any) -> tuple[Table, Targets]:
    """Read files as one `X` and `y` for the estimators. `options` are a spec's data keys."""
    settings = ColumnOptions.model_validate(options)
    parts = open_parts([Path(path) for path in paths], settings, Path)
    table = read_parts(parts, len(paths))
    warn_of_left_out(table.left_out, "`types` keeps one, and `ignore` or `key` leaves it out in silence.")
    groups = one_spelling(parts.keys(settings.group)) if settings.group else None
    return replace(table.features, weights=table.weights, groups=groups, clustered=table.clustered), table.targets


def open_parts(paths: Sequence[Path], options: ColumnOptions, locate: Callable[[str], Path]) -> Parts:
    return Parts([open_sheet(path, options, options.sparse_index) for path in paths], options, locate)


def read_parts(parts: Parts, training_files: int = 1) -> LabelledTable:
    options = parts.options
    reader = TargetReader(parts)
    ignored = parts.ignored()
    parts.hide_targets(reader.predicted)
    targets = reader.read()
    classes = reader.classes
    is_hierarchy = targets is not None and targets.schema.hierarchy is not None
    reading = Reading(options.sparse_index, key=parts.key)
    if classes and not is_hierarchy and classes.column not in ignored:
        hierarchy, separator = classes.vocabulary.hierarchy, reader.nesting.separator
        reading = replace(reading, class_column=classes.column, hierarchy=hierarchy, separator=separator)

    chosen = parts.first.select(options.features, "features")
    if not chosen:
        for sheet in parts.sheets[1:training_files]:
            extra = [name for name in sheet.names if name not in ignored and not parts.first.find(name)]
            refuse_extra_columns(extra, sheet, parts.first)
    taken = {*reader.names, reader.class_column, *ignored, *parts.roles()}
    # What a target file holds besides the targets would give them away, and a date or place would name rows.
    unpicked = set() if chosen else {*parts.target_columns, *parts.placing()}
    offered = [name for name in chosen or parts.first.names if name not in taken and name not in unpicked]
    features = _features(parts, offered)
    left_out = [name for name in offered if name not in features.positions]
    reading = replace(reading, ids=_id_names(parts, left_out), coordinates=parts.coordinate_columns())
    if targets is not None and not (is_hierarchy or targets.schema.series):
        left_out += [name for name in reader.names if name not in targets.schema.columns]
    joined = [name for name in parts.joined_columns if name in features.positions]
    if reading.hierarchy and (not chosen or reading.class_column in chosen):
        marks = Table.join([reading.class_features(sheet) for sheet in parts.sheets])
        shallow = reading.hierarchy.depths <= reader.nesting.feature_depth
        features = features.beside(marks.select(np.array(marks.names)[shallow].tolist()))
    if not features.names:
        raise InputError(f"{parts.first.path}: no column is left to predict from. Name fewer as targets or to ignore.")
    placing = read_placing(parts, training_files)
    clustered = None
    if targets is None:
        as_read = in_place_of_targets(reader, features)
        targets = transformed(as_read, parts)
        if not (options.clustering or "targets" in options.model_fields_set):
            warnings.warn(
                f"{parts.first.path}: nothing says which columns to predict, so the rows are clustered. List them "
                "under `targets:`, or write `targets: []` if there are none.",
                stacklevel=2,
            )
    else:
        as_read = targets
        targets = transformed(as_read, parts)
        if (clustered := read_clustered(reader, targets.schema, training_files)) is not None:
            clustered = in_step_with(clustered, targets)

    reading = replace(reading, file=options.only().model_copy(update=parts.habits()), joined=joined)
    return LabelledTable(
        features=ReadTable(
            features.values, features.names, features.levels, features.types, reading, **placing._asdict()
        ),
        targets=targets,
        clustered=clustered,
        weights=_weights(parts),
        rows=_row_numbers(parts.sheets),
        keys=parts.keys(parts.key) if parts.key else None,
        ids=with_places(read_ids(parts.sheets, reading.key_and_ids), parts.table(reading.coordinates)),
        left_out=left_out,
        unscored=reader.unscored(targets.schema.hierarchy) if targets.schema.hierarchy else [],
        release=classes.vocabulary.release if classes and targets.schema.hierarchy else "",
        untransformed=as_read if targets.schema.transform else None,
    )


def _features(parts: Parts, offered: list[str]) -> Table:
    """Without ids and free text, unless the spec asks for them by name."""
    unusable = set(parts.first.of_kind("string", "timeseries", "hierarchical", "relational")) - parts.types.keys()
    explicit = {*parts.types, *parts.options.features}
    return parts.table([name for name in offered if name not in unusable], kept=explicit)


def _id_names(parts: Parts, left_out: list[str]) -> list[str]:
    """Besides the key: what was left out as an id or as text, the group and order, and ignored ids."""
    sheet = parts.first
    names = {
        *left_out,
        *parts.order_column(),
        sheet.find(parts.options.group or ""),
        *filter(is_named_id, parts.ignored()),
    } - {parts.key}
    return [name for name in sheet.names if name in names and can_name_rows(sheet, name)]


def refuse_extra_columns(names: list[str], sheet: Sheet, first: Sheet) -> None:
    """Left out in silence they would be lost, and filled with gaps they would tell the files apart."""
    if extra := [name for name in names if not is_unnamed(name)]:
        raise InputError(
            f"{sheet.path}: it has columns that {first.path} lacks: {abridge(extra)}. Add them there, or list them "
            "under `ignore:`."
        )


def _row_numbers(sheets: Sequence[Sheet]) -> np.ndarray:
    ends = np.cumsum([0, *(sheet.rows[-1] + 1 for sheet in sheets)])
    return np.concatenate([end + 1 + sheet.rows for end, sheet in zip(ends, sheets, strict=False)])


def _weights(parts: Parts) -> np.ndarray | None:
    name, sheets = parts.options.weight, parts.sheets
    if not name:
        if all(sheet.weights is None for sheet in sheets):
            return None
        return np.concatenate([np.ones(len(sheet)) if sheet.weights is None else sheet.weights for sheet in sheets])
    weights = [sheet.table({name: ColumnType("numeric")}).column(name) for sheet in sheets]
    for sheet, some in zip(sheets, weights, strict=True):
        if not (some >= 0).all():
            raise sheet.error(int((some >= 0).argmin()), sheet.require(name), "give a weight from 0 up.")
    return np.concatenate(weights)
