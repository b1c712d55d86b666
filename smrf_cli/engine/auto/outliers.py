"""Parting numeric targets into their ordinary values and the excess of their outliers."""

from dataclasses import replace

import numpy as np

from smrf_cli.engine.auto.styles import NO_EXCESS, split_by
from smrf_cli.engine.pct.outliers import Fences
from smrf_cli.engine.pct.training import Training, weighted_variances


def winsorise(training: Training, numeric_count: int) -> tuple[Training, np.ndarray]:
    """The same rows without outliers among their numeric targets, and the excess that this takes from the outputs."""
    real = training.outputs.dense
    usable = training.weights > 0
    dense = real.copy()
    numbers = real[usable, :numeric_count]
    dense[usable, :numeric_count] = Fences.around(numbers).winsorise(numbers)
    if np.array_equal(dense, real, equal_nan=True):
        return training, NO_EXCESS
    # A target's errors count in units of its variance, most of which was the outliers'.
    before, after = (weighted_variances(each, training.weights) for each in (real, dense))
    error_weights = training.error_weights.copy()
    error_weights[: len(after)] *= np.divide(before, after, out=np.ones(len(after)), where=after > 0)
    winsorised = replace(training, outputs=training.outputs._replace(dense=dense), error_weights=error_weights)
    return split_by(winsorised, dense), real - dense
