"""Distances between time series, as Clus defines them. Series are rows, with NaN for gaps and padding.

DTW skips a series' gaps. The others compare the points that both series have.
"""

from collections.abc import Callable

import numpy as np

from smrf_cli.engine.pct.kernels.warping import warp
from smrf_cli.engine.threads import Threads

QDM_TOLERANCE = 0.02  # the relative change that counts as none, in Clus's definition
# These only affect the cost. How their values were found is not recorded.
BATCH = 64  # series warped side by side
PAIRED_BLOCK = 16  # pairs measured at once, as the diagonal of all between them


def pairwise(
    name: str, first: np.ndarray, second: np.ndarray | None = None, threads: Threads | None = None
) -> np.ndarray:
    """From each series of `first` to each of `second`, or to each other."""
    if name == "dtw":
        return _dtw(first, second, threads or Threads())
    distances = _POINTWISE[name](first, first if second is None else second)
    if second is None:
        np.fill_diagonal(distances, 0)
    # Two series without a point in common are taken to be as far apart as any.
    return np.nan_to_num(distances, copy=False, nan=np.nanmax(distances, initial=0))


def paired(name: str, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between the series in equal rows."""
    blocks = [slice(start, start + PAIRED_BLOCK) for start in range(0, len(first), PAIRED_BLOCK)]
    return np.concatenate([[], *(pairwise(name, first[rows], second[rows]).diagonal() for rows in blocks)])


def _dtw(first: np.ndarray, second: np.ndarray | None, threads: Threads) -> np.ndarray:
    rows = [series[~np.isnan(series)] for series in first]
    columns = rows if second is None else [series[~np.isnan(series)] for series in second]
    lengths = np.array([len(series) for series in columns])
    distances = np.zeros((len(rows), len(columns)))

    def measure(batch: np.ndarray) -> None:
        others = np.column_stack([columns[index] for index in batch])
        found = np.empty(len(batch))
        for row, series in enumerate(rows):
            # Among themselves, the mirror image supplies the series that come later by length and then by place.
            if len(series) and (second is not None or (len(series), row) <= (len(others), batch[-1])):
                warp(series, others, found)
                distances[row, batch] = found

    alike = [np.flatnonzero(lengths == length) for length in np.unique(lengths[lengths > 0])]
    threads.map(measure, [same[start : start + BATCH] for same in alike for start in range(0, len(same), BATCH)])
    return distances if second is not None else np.maximum(distances, distances.T)


def _known(series: np.ndarray) -> np.ndarray:
    """1 where there is a point and 0 at a gap, so that a product counts or sums over shared points."""
    return (~np.isnan(series)).astype(float)


def _mean_squares(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    has_first, has_second = _known(first), _known(second)
    a, b = np.nan_to_num(first), np.nan_to_num(second)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.maximum(a**2 @ has_second.T + has_first @ (b**2).T - 2 * a @ b.T, 0) / (has_first @ has_second.T)


def _euclidean(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    origin = np.nan_to_num(first[0])
    return np.sqrt(first.shape[1] * _mean_squares(first - origin, second - origin))


def _qdm(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Half the mean absolute difference between the signs of all changes: a rise and a fall are two flags apart."""
    earlier, later = np.triu_indices(first.shape[1], 1)

    def flags(series: np.ndarray) -> np.ndarray:
        change = series[:, later] - series[:, earlier]
        change[np.abs(change) < QDM_TOLERANCE * np.abs(series[:, earlier])] = 0
        return np.maximum(np.sign(np.hstack([change, -change])), 0)

    return _mean_squares(flags(first), flags(second))


def _correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """1 - |r|. A constant series has no r; it is at 1 from the others and at 0 from its like."""
    has_a, has_b = _known(first), _known(second)
    a, b = (np.nan_to_num(each - np.fmax.reduce(each, axis=1)[:, None]) for each in (first, second))
    count = has_a @ has_b.T
    sum_a = a @ has_b.T
    sum_b = has_a @ b.T
    spread_a = count * (a**2 @ has_b.T) - sum_a**2
    spread_b = count * (has_a @ (b**2).T) - sum_b**2
    with np.errstate(invalid="ignore", divide="ignore"):
        r = np.abs(count * (a @ b.T) - sum_a * sum_b) / np.sqrt(spread_a * spread_b)
    flat_a, flat_b = spread_a <= 0, spread_b <= 0
    return np.where(flat_a | flat_b, flat_a != flat_b, np.maximum(1 - r, 0))


_POINTWISE: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "euclidean": _euclidean,
    "qdm": _qdm,
    "correlation": _correlation,
}
