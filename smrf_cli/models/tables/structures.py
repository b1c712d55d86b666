"""Targets that have a distance but no mean: time series, or anything with a distance function."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd

from smrf_cli.data.containers.targets import Targets
from smrf_cli.engine.pct import distances
from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError
from smrf_cli.models.description import Node
from smrf_cli.models.storage.fields import FloatMatrix, Stored, stored_as

Distance = str | Callable[[Any, Any], float]
MOST_SERIES = 15_000  # every pair's distance is held: 1.8 GB
MOST_QDM_CELLS = 2**28  # rows times the squared length
SERIES_DISTANCES = ("dtw", "euclidean", "qdm", "correlation")
BARS = "▁▂▃▄▅▆▇█"
MOST_BARS = 24  # in a leaf's line of text
DRAWN = 25  # series of a leaf


@dataclass(eq=False)
class Structures:
    """The training targets, among which prototypes are chosen."""

    items: Any  # series as the rows of a matrix; with a distance function, any sequence
    distance: Distance
    n_jobs: int = 1

    def __post_init__(self) -> None:
        if self.are_series and self.distance not in SERIES_DISTANCES:
            raise InputError(f"distance={self.distance!r}: give {', '.join(SERIES_DISTANCES)} or a function.")

    @property
    def are_series(self) -> bool:
        return not callable(self.distance)

    @cached_property
    def distances(self) -> np.ndarray:
        count = len(self.items)
        if count > MOST_SERIES:
            raise InputError(
                f"Distances are kept for all pairs, so the limit is {MOST_SERIES:,} rows, not {count:,}. Take a sample."
            )
        if self.distance == "qdm" and count * self.items.shape[1] ** 2 > MOST_QDM_CELLS:
            raise InputError(
                "QDM compares every two points of a series, and these are too long. Thin them, or use DTW."
            )
        if isinstance(self.distance, str):
            with Threads(self.n_jobs) as threads:
                return distances.pairwise(self.distance, self.items, threads=threads)
        from scipy.spatial.distance import squareform  # slow to import

        pairs = (self.distance(self.items[i], self.items[j]) for i in range(count) for j in range(i + 1, count))
        found = np.fromiter(pairs, float)
        if not (np.isfinite(found) & (found >= 0)).all():
            raise InputError("The distance function must return finite numbers from 0 up.")
        return squareform(found)

    def pick(self, rows: np.ndarray) -> np.ndarray:
        """The series with these numbers; all NaN for a NaN."""
        return np.where(np.isnan(rows)[:, None], np.nan, self.items[np.nan_to_num(rows).astype(int)])

    def describe(self, medoid: int, members: np.ndarray) -> Node:
        if not self.are_series:
            return Node(role="leaf", text=repr(self.items[medoid])[:80])
        drawn = self.items[[medoid, *_thinned(members, DRAWN)]]
        points = drawn[0][~np.isnan(drawn[0])]
        heights = np.interp(_thinned(points, MOST_BARS), [points.min(), points.max()], [0, len(BARS) - 0.01])
        text = f"{''.join(BARS[int(height)] for height in heights)} from {points.min():.3g} to {points.max():.3g}"
        return Node(
            role="leaf",
            text=text,
            series=[[None if np.isnan(point) else point for point in each] for each in drawn.tolist()],
        )


def _thinned(items: np.ndarray, most: int) -> np.ndarray:
    return items[:: max(math.ceil(len(items) / most), 1)]


class _StoredSeries(Stored):
    series: FloatMatrix
    distance: str

    @classmethod
    def of(cls, structures: Structures) -> Self:
        return cls.model_construct(series=structures.items, distance=structures.distance)

    def restore(self) -> Structures:
        return Structures(self.series, self.distance)


StoredStructures = Annotated[Structures, stored_as(_StoredSeries)]


def as_series(y: Sequence[Any]) -> Targets:
    """Series of any lengths, as the rows of a matrix or as a list."""
    targets = Targets.of_series(y.to_numpy(float) if isinstance(y, pd.DataFrame) else y, "t")
    if np.isinf(targets.numbers).any():
        raise InputError("A series holds an infinite value. Use NaN for a missing one.")
    return targets
