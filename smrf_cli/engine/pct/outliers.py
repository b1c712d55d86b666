"""Values so far from all others that least squares would attend to nothing else.

An outlier lies beyond a gap, so a long tail whose values follow on from each other has none.
"""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.training import weighted_means, weighted_variances

# Round figures, not tuned. With them, `auto_forest` keeps its accuracy on the long-tailed public regression sets.
GAP = 3  # times the range of the values within it
MOST_SHARE = 0.05  # of the values, at each end
LEAST_VALUES = 10  # below which wide gaps are common by chance
DROWNING = 10  # times the other rows' variance; a round figure, not tuned
# With most of the variance in a tenth of the rows, it is well over this. That spares most targets a sort.
LEAST_KURTOSIS = 4


class Fences(NamedTuple):
    """For each column, the range of its ordinary values, and the fences beyond which a value is an outlier."""

    lower: np.ndarray
    least: np.ndarray
    greatest: np.ndarray
    upper: np.ndarray

    @staticmethod
    def around(values: np.ndarray) -> "Fences":
        """Of (rows, columns), with NaN for gaps."""
        ranges = np.array([_ordinary_range(column[~np.isnan(column)]) for column in values.T]).reshape(-1, 2)
        least, greatest = ranges.T
        margin = GAP * (greatest - least)
        return Fences(least - margin, least, greatest, greatest + margin)

    @staticmethod
    def none(columns: int) -> "Fences":
        infinity = np.full(columns, np.inf)
        return Fences(-infinity, -infinity, infinity, infinity)

    def exclude(self, values: np.ndarray) -> np.ndarray:
        """Whether each value is an outlier."""
        return (values < self.lower) | (values > self.upper)

    def winsorise(self, values: np.ndarray) -> np.ndarray:
        """With the nearest ordinary value in place of each outlier."""
        return np.where(self.exclude(values), values.clip(self.least, self.greatest), values)


def may_hold_outliers(ordered: np.ndarray) -> bool:
    """A quick look at ascending values. The fences lie at least as far out as those of the middle values alone."""
    if len(ordered) < LEAST_VALUES:
        return False
    middle = _trimmed(ordered)
    margin = GAP * (middle[-1] - middle[0])
    return bool(ordered[0] < middle[0] - margin or ordered[-1] > middle[-1] + margin)


def drowned_columns(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns whose variance is nearly all their outliers', and their values with those winsorised."""
    rows = np.flatnonzero(weights)
    squares = np.square(values - weighted_means(values, weights))
    whole = weighted_means(squares, weights)
    squares /= np.where(whole > 0, whole, 1)
    heavy = np.flatnonzero(weighted_means(np.square(squares, out=squares), weights) > LEAST_KURTOSIS)
    ordinary = values[:, heavy]
    if not len(heavy):
        return heavy, ordinary
    ordinary[rows] = Fences.around(ordinary[rows]).winsorise(ordinary[rows])
    within = weighted_variances(ordinary, weights)
    is_drowned = (whole[heavy] > DROWNING * within) & (within > 0)
    return heavy[is_drowned], ordinary[:, is_drowned]


def _ordinary_range(values: np.ndarray) -> tuple[float, float]:
    """The middle values' range, extended at each end as far as the first gap."""
    if not len(values):
        return -np.inf, np.inf
    ordered = np.sort(values)
    distinct = np.unique(ordered)
    if len(values) < LEAST_VALUES or len(distinct) < 3:
        return distinct[0], distinct[-1]
    # Where most rows share one value, as zeros among counts, the middle of the distinct values sets the scale.
    middle = np.concatenate([_trimmed(ordered), _trimmed(distinct)])
    least, greatest = middle.min(), middle.max()
    if least == greatest:
        return distinct[0], distinct[-1]
    greatest = _last_before_gap(distinct[distinct >= greatest], least)
    least = -_last_before_gap(-distinct[distinct <= least][::-1], -greatest)
    return least, greatest


def _trimmed(ordered: np.ndarray) -> np.ndarray:
    count = int(np.ceil(MOST_SHARE * len(ordered)))
    return ordered[count:-count]


def _last_before_gap(tail: np.ndarray, origin: float) -> float:
    gaps = np.flatnonzero(np.diff(tail) > GAP * (tail[:-1] - origin))
    return tail[gaps[0]] if len(gaps) else tail[-1]
