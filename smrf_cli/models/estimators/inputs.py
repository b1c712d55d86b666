"""The `X`, `y` and weights that Python callers pass."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.formats.frames import as_pandas, frame_sheet, frame_table
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.options import FileOptions
from smrf_cli.data.reading.new_data import Reading, ReadTable, with_own_categories
from smrf_cli.data.reading.placing import given_coordinates, given_order
from smrf_cli.data.reading.targets import evident_labels
from smrf_cli.data.reading.transforms import on_scale_of
from smrf_cli.data.typing.cells import Notation, Origin
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.errors import InputError, abridge
from smrf_cli.models.tables.model import TableModel

_NUMBERS: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": "allow-nan"}


def training_features(model: BaseEstimator, X: Any) -> Table:
    """The features as a table; sets `n_features_in_` and, where the columns have names, `feature_names_in_`."""
    X = as_pandas(X)
    if isinstance(X, pd.DataFrame):
        _refuse_empty(X)
        sheet = frame_sheet(X)
        typed = sheet.table(dict.fromkeys(sheet.names))
        reading = Reading(file=FileOptions.model_validate(sheet.notation.habits))
        X = ReadTable(typed.values, typed.names, typed.levels, typed.types, reading)
    if isinstance(X, Table):
        model.n_features_in_ = len(X.names)
        model.feature_names_in_ = np.array(X.names, object)
        return X
    values = _as_matrix(validate_data(model, X, **_NUMBERS))
    return Table(values, [f"x{position}" for position in range(values.shape[1])])


def times_and_places(X: Any, order: Any, coordinates: Any, count: int) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Those that are given, or else those that were read with `X`."""
    times = given_order(order, count)
    points = given_coordinates(coordinates, count)
    if isinstance(X, ReadTable):
        return X.order if times is None else times, X.coordinates if points is None else points
    return times, points


def new_features(model: BaseEstimator, X: Any, fitted: TableModel) -> Matrix:
    """Columns and categories are matched by name, where both sides have names."""
    return new_table(model, X, fitted, fitted.used_features).recoded(fitted.features.levels).values


def new_table(model: BaseEstimator, X: Any, fitted: TableModel, used: Callable[[], list[str]]) -> Table:
    """The model's columns, with the categories of `X`. Those that are not `used` may hold anything."""
    X = as_pandas(X)
    known = fitted.features
    options = fitted.reading.file
    if not isinstance(X, pd.DataFrame | Table):
        X = replace(known, values=_unnamed_features(model, X, known))
    elif not hasattr(model, "feature_names_in_"):
        if X.shape[1] != len(known.names):
            raise InputError(f"X has {X.shape[1]} features, but the model is expecting {len(known.names)} features.")
        X = X.renamed(known.names) if isinstance(X, Table) else X.set_axis(known.names, axis=1)
    if isinstance(X, Table):
        alike = X.names == known.names and X.types == known.types and X.levels.keys() == known.levels.keys()
        if alike and not options.missing:
            return X
        sheet = Sheet.of_table(Origin("X"), Notation(), X)
    else:
        _refuse_empty(X)
        sheet = frame_sheet(X)
    sheet.notation.options = options.only("missing") if options.missing else sheet.notation.options
    sheet.notation.usual = options.habits
    if isinstance(X, ReadTable):
        sheet.notation.usual |= X.reading.file.habits
    if absent := [name for name in known.names if sheet.find(name) is None]:
        raise InputError(f"X lacks columns that the model was trained on: {abridge(absent)}. Add them.")
    return with_own_categories(sheet, known, used)


def _unnamed_features(model: BaseEstimator, X: Any, known: Table) -> Matrix:
    if any(known.kind(name) != "boolean" or len(levels) < 2 for name, levels in known.levels.items()):
        raise InputError("The model has nominal features, which are matched by name. Pass X as a DataFrame.")
    is_row = isinstance(X, np.ndarray) and X.dtype == np.float64 and X.shape == (1, len(known.names))
    if is_row and not np.isinf(X).any():
        return X  # checking one row takes longer than predicting it
    return _as_matrix(validate_data(model, X, reset=False, **_NUMBERS))


def _refuse_empty(X: pd.DataFrame) -> None:
    if not X.size:
        check_array(np.empty(X.shape), input_name="X")  # raises scikit-learn's usual message


def _as_matrix(values: Any) -> Matrix:
    return sparse.csr_array(values) if sparse.issparse(values) else values


def sample_weights(given: Any, rows: int) -> np.ndarray | None:
    if given is None:
        return None
    weights = check_array(as_pandas(given), ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,) or (weights < 0).any() or not weights.any():
        raise InputError(f"sample_weight needs {rows} weights from zero up, not all of them zero.")
    return weights


def target_names(y: Any, count: int) -> list[str]:
    if isinstance(y, pd.DataFrame) and y.columns.is_unique:
        return [str(name) for name in y.columns]
    if isinstance(y, pd.Series) and y.name:
        return [str(y.name)]
    return ["y"] if count == 1 else [f"y{index}" for index in range(count)]


def mixed_targets(y: Any) -> Targets:
    """Columns of numbers and dates are numeric targets, and all others nominal. A frame's 0/1 columns are labels."""
    table = _typed_columns(y)
    return Targets.of(table, evident_labels(table) if isinstance(y, pd.DataFrame | pd.Series) else ())


def _typed_columns(y: Any) -> Table:
    frame = pd.DataFrame(y)
    return frame_table(frame.set_axis(target_names(y, frame.shape[1]), axis=1), "y")


def clustered_columns(given: Any, rows: int) -> Targets | None:
    if given is None:
        return None
    columns = given if isinstance(given, Targets) else Targets.of(_typed_columns(as_pandas(given)), ())
    if len(columns) != rows or not columns.schema.names:
        raise InputError(f"clustering needs the columns' values, with a row for each of the {rows} of X.")
    return columns


def stand_ins(model: BaseEstimator, X: Any, fitted: TableModel) -> Targets:
    """The columns of `X` by which a model without targets has clustered its rows."""
    names = fitted.targets.names
    if not (fitted.targets.stand_ins and set(names) <= set(fitted.features.names)):
        raise InputError("The score needs the true values, as y.")
    features = replace(fitted.features, values=new_features(model, X, fitted))
    columns = Targets.of(features.select(names), fitted.targets.of_kind("label"))
    return on_scale_of(fitted.targets.transform, columns) if fitted.targets.transform else columns
