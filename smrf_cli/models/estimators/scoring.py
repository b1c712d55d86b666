"""scikit-learn's `score`, for targets of any kinds and with gaps."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import r2_score

from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.data.formats.frames import frame_table
from smrf_cli.data.typing.categories import Matcher, category_name
from smrf_cli.errors import InputError
from smrf_cli.models.tables.structures import as_series


def mean_score(schema: TargetSchema, scores: np.ndarray, y: Any, weights: Any) -> float:
    """The mean over the targets that have a known value: R² for numbers, and accuracy for classes."""
    if schema.series and not isinstance(y, Targets):
        y = as_series(y)
    truth = _matrix(y, (len(scores), len(schema.names)))
    weights = np.ones(len(truth)) if weights is None else np.asarray(weights, float)
    merits = []
    for name, kind, column in zip(schema.names, schema.kinds, truth.T, strict=True):
        own = scores[:, schema.columns[name]]
        if not (known := pd.notna(column) & ~np.isnan(own[:, 0])).any():
            continue
        column, own = column[known], own[known]
        if kind == "numeric":
            values = frame_table(pd.DataFrame(column), "y").dense() if name in schema.types else column.astype(float)
            merits.append(r2_score(values, own[:, 0], sample_weight=weights[known]))
        elif kind == "label":
            merits.append(np.average((own[:, 0] > 0.5) == column, weights=weights[known]))
        else:
            codes = Matcher(schema.levels[name]).places(list(map(category_name, column)))
            merits.append(np.average(own.argmax(axis=1) == codes, weights=weights[known]))
    return float(np.mean(merits)) if merits else np.nan


def subset_accuracy(predicted: np.ndarray, y: Any, weights: Any) -> float:
    predicted = predicted.reshape(len(predicted), -1)
    truth = _matrix(y, predicted.shape)
    known: np.ndarray = pd.notna(truth)
    right = np.ones(truth.shape, bool)
    right[known] = truth[known] == predicted[known]
    scored = np.flatnonzero(known.any(axis=1))
    weights = np.ones(len(truth)) if weights is None else np.asarray(weights, float)
    return float(np.average(right[scored].all(axis=1), weights=weights[scored])) if len(scored) else np.nan


def _matrix(y: Any, shape: tuple[int, ...]) -> np.ndarray:
    truth = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if (truth := truth.reshape(len(truth), -1)).shape != shape:
        raise InputError(f"y has the shape {truth.shape}, but the predictions have {shape}.")
    return truth
