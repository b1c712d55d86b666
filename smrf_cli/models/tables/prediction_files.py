"""What `smrf predict` reads and writes for a model of a table."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from smrf_cli.data.containers.table import Table
from smrf_cli.data.names import unused_names
from smrf_cli.data.options import NewDataOptions
from smrf_cli.data.reading.new_data import NewRows
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.errors import InputError
from smrf_cli.models.predictions import PLAIN, PredictionOptions, beside, score_frame, with_ids
from smrf_cli.models.tables.data import feature_values
from smrf_cli.models.tables.training_range import warn_of_empty_features, warn_of_rows_outside

if TYPE_CHECKING:
    from smrf_cli.models.tables.model import TableModel


def predict_file(
    model: "TableModel", path: Path, edges: Path | None, given: NewDataOptions, jobs: int, options: PredictionOptions
) -> pd.DataFrame:
    check_options(model, options)
    rows = read_new(model, path, edges, given, options)
    frame = prediction_frame(model, rows.features, options, jobs, rows.ids)
    if not options.marks_range:
        warn_of_extrapolation(model, rows.as_written, np.arange(len(frame)))
    return with_range(model, frame, rows.as_written, options)


def warn_of_extrapolation(model: "TableModel", rows: Table, places: np.ndarray) -> None:
    if model.training_range:
        warn_of_rows_outside(model.outside_range(rows), places)


def read_new(
    model: "TableModel", path: Path, edges: Path | None, given: NewDataOptions, options: PredictionOptions = PLAIN
) -> NewRows:
    if edges:
        raise InputError("--edges is for graphs, but this model reads tables. Leave it out.")
    needed = model.interval_features if options.interval else model.used_features
    rows = model.reading.read(path, given, model.features, needed)
    warn_of_empty_features(rows.as_written, model.used_features)
    return rows


def check_options(model: "TableModel", options: PredictionOptions) -> None:
    """Refuse what the model cannot give, and say what a reader must know. Once for a file, before its rows."""
    if options.decide:
        model.check_deciding()
    if options.interval is not None:
        model.check_interval(options.interval)
    if transform := model.targets.transform:
        warnings.warn(f"The predictions are on the scale of `transform: {transform}`, as training was.", stacklevel=2)


def prediction_frame(
    model: "TableModel",
    examples: Table | Matrix,
    options: PredictionOptions = PLAIN,
    jobs: int = 1,
    ids: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """For these rows, which may be any part of a file."""
    scores = model.scores(examples, jobs=jobs)
    frame = score_frame(model.targets, scores, model.deciding_thresholds() if options.decide else None)
    frame = with_ids(frame, ids)
    if model.has_clusters and all(member.predictor.voter_count(model.voters(None)) == 1 for member in model.members):
        frame = pd.concat([frame, leaf_columns(model, examples, frame.columns)], axis=1)
    if options.interval:
        frame = beside(frame, model.bounds(examples, scores, options.interval, jobs).frame(model.targets))
    return frame


def with_range(model: "TableModel", frame: pd.DataFrame, rows: Table, options: PredictionOptions) -> pd.DataFrame:
    """With the column `outside_range`, if the options call for it."""
    return beside(frame, pd.DataFrame({"outside_range": model.outside_range(rows)})) if options.marks_range else frame


def leaf_columns(model: "TableModel", examples: Table | Matrix, taken: Iterable[str] = ()) -> pd.DataFrame:
    """Each row's leaf in each member's first tree, under names that are not taken."""
    values = feature_values(examples, model.features)
    names = ["leaf"] if len(model.members) == 1 else [f"{name}_leaf" for name in model.targets.columns]
    leaves = [member.predictor.views(model.features)[0].apply(values) for member in model.members]
    return pd.DataFrame(dict(zip(unused_names(names, taken), leaves, strict=True)))
