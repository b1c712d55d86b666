"""The `X`, `y` and weights that Python callers pass."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.names import find_name
from smrf_cli.engine.pct.kernels.layout import MOST_ROWS
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.errors import InputError, abridge

_NUMBERS: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": "allow-nan"}


def training_features(model: BaseEstimator, X: Any) -> Table:
    """The features as a table; sets `n_features_in_` and, where the columns have names, `feature_names_in_`."""
    if isinstance(X, pd.DataFrame | Table):
        table = _as_table(X)
        if len(set(table.names)) < len(table.names):
            raise InputError("Two columns of X have the same name. Rename one.")
        model.n_features_in_, model.feature_names_in_ = len(table.names), np.array(table.names, object)
    else:
        values = _as_matrix(validate_data(model, X, **_NUMBERS))
        table = Table(values, [f"x{position}" for position in range(values.shape[1])])
    if len(table) >= MOST_ROWS:
        raise InputError(f"{len(table):,} rows are past the limit of {MOST_ROWS - 1:,}. Take a sample.")
    return table


def new_features(model: BaseEstimator, X: Any, known: Table, used: Callable[[], list[str]]) -> Matrix:
    """Columns and categories are matched by name, where both sides have names."""
    if not isinstance(X, pd.DataFrame | Table):
        if known.levels:
            raise InputError("The model has nominal features, which are matched by name. Pass X as a DataFrame.")
        if (
            isinstance(X, np.ndarray)
            and X.dtype == np.float64
            and X.shape[1:] == (len(known.names),)
            and len(X) == 1
            and not np.isinf(X).any()
        ):
            return X  # checking one row takes longer than predicting it
        return _as_matrix(validate_data(model, X, reset=False, **_NUMBERS))
    names = X.names if isinstance(X, Table) else [str(name) for name in X.columns]
    if not hasattr(model, "feature_names_in_"):
        return new_features(model, _as_table(X).values, known, used)
    if names != known.names:
        present = set(names)
        found = [name if name in present else find_name(name, names) for name in known.names]
        if absent := [name for name, own in zip(known.names, found, strict=True) if own is None]:
            raise InputError(f"X lacks columns that the model was trained on: {abridge(absent)}. Add them.")
        places = {name: place for place, name in enumerate(names)}
        columns = [places[str(own)] for own in found]
        if isinstance(X, Table):
            X = Table(
                X.values[:, columns],
                known.names,
                {name: X.levels[own] for name, own in zip(known.names, found, strict=True) if own in X.levels},
            )
        else:
            X = X.iloc[:, columns].set_axis(known.names, axis=1)
    table = _as_table(X, list(known.levels))
    text = [name for name, levels in table.levels.items() if levels and name not in known.levels]
    if text and (text := [name for name in used() if name in text]):
        raise InputError(f"These columns held numbers in training, but hold text now: {abridge(text)}. Convert them.")
    return table.recoded(known.levels).values


def _as_table(X: pd.DataFrame | Table, nominal: list[str] | None = None) -> Table:
    if isinstance(X, Table):
        return X
    table = Table.of(X.infer_objects(), nominal or ())
    if not table.values.size or np.isinf(table.values).any():
        check_array(table.values, **_NUMBERS, input_name="X")  # raises scikit-learn's usual message
    return table


def _as_matrix(values: Any) -> Matrix:
    return sparse.csr_array(values) if sparse.issparse(values) else values


def row_weights(given: Any, rows: int) -> np.ndarray:
    """Weights count towards a leaf's size and the F-test's degrees of freedom, so they are scaled to a mean of 1."""
    if given is None:
        return np.ones(rows)
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,) or (weights < 0).any() or not weights.any():
        raise InputError(f"sample_weight needs {rows} weights from zero up, not all of them zero.")
    # Single precision drops the last bits, in which two scales of the same weights differ, and which would break ties.
    return (weights / weights[weights > 0].mean()).astype(np.float32).astype(np.float64)


def target_names(y: Any, count: int) -> list[str]:
    if isinstance(y, pd.DataFrame) and y.columns.is_unique:
        return [str(name) for name in y.columns]
    return (
        [str(y.name)]
        if isinstance(y, pd.Series) and y.name
        else ["y"]
        if count == 1
        else [f"y{index}" for index in range(count)]
    )


def mixed_targets(y: Any) -> Targets:
    """Columns of numbers are numeric targets, and all others nominal."""
    frame = pd.DataFrame(y).infer_objects()
    frame.columns = target_names(y, frame.shape[1])
    table = Table.of(frame, list(frame.select_dtypes(bool).columns))
    if np.isinf(table.values).any():
        raise InputError("y holds an infinite value. Use NaN for a missing one.")
    return Targets.of(table, ())
