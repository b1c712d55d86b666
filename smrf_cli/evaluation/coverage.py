"""Metrics of prediction intervals. Gaps in the truth are left out."""

import numpy as np
import pandas as pd

from smrf_cli.data.containers.targets import Targets

OVERALL = ["interval_coverage", "relative_width", "relative_interval_score"]  # comparable between targets


def interval_metrics(truth: Targets, low: np.ndarray, high: np.ndarray, level: float) -> pd.DataFrame:
    """A row for each numeric target. Relative figures are in standard deviations of the evaluated rows.

    The interval score (Gneiting and Raftery, 2007) is the width, plus 2 / (1 - level) times the distance of a miss.
    """
    values, low, high = map(np.asfortranarray, (truth.numbers, low, high))  # as in `table_metrics`
    gaps = np.isnan(values) | np.isnan(low)

    def mean(cells: np.ndarray) -> np.ndarray:
        return np.asarray(np.where(gaps, 0, cells).sum(axis=0) / (~gaps).sum(axis=0))

    with np.errstate(divide="ignore", invalid="ignore"):
        misses = np.maximum(np.maximum(low - values, values - high), 0)
        varies = np.fmax.reduce(values, initial=-np.inf) > np.fmin.reduce(values, initial=np.inf)
        deviations = np.where(varies, np.sqrt(mean((values - mean(values)) ** 2)), np.nan)
        widths = mean(high - low)
        by_target = {
            "interval_coverage": mean(misses == 0),
            "interval_width": widths,
            "relative_width": widths / deviations,
            "relative_interval_score": (widths + 2 / (1 - level) * mean(misses)) / deviations,
        }
    return pd.DataFrame(by_target, truth.schema.of_kind("numeric"))


def overall_interval_metrics(by_target: pd.DataFrame) -> dict[str, float]:
    return by_target[OVERALL].mean().to_dict()
