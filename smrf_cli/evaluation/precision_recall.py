"""The two areas under a precision-recall curve, which are not the same number."""

from typing import Literal, NamedTuple

import numpy as np

RECALLS = np.linspace(0, 1, 101)


class Ranked(NamedTuple):
    """For each positive, best score first: the positives and all cells that score higher, and at least as high."""

    hits_above: np.ndarray
    above: np.ndarray
    hits_through: np.ndarray
    through: np.ndarray

    @classmethod
    def of(cls, positives: np.ndarray, ascending: np.ndarray) -> "Ranked":
        """From the positives' scores, and all scores in ascending order."""
        hits = np.sort(positives)

        def count_beyond(scores: np.ndarray, side: Literal["left", "right"]) -> np.ndarray:
            return (len(scores) - scores.searchsorted(hits, side))[::-1]

        return cls(
            hits_above=count_beyond(hits, "right"),
            above=count_beyond(ascending, "right"),
            hits_through=count_beyond(hits, "left"),
            through=count_beyond(ascending, "left"),
        )

    def average_precision(self) -> float:
        """scikit-learn's: steps, each at the precision once all ties are in."""
        return float(np.mean(self.hits_through / self.through)) if len(self.above) else np.nan

    def _precisions(self, hits: np.ndarray) -> np.ndarray:
        """Within each positive's ties, false hits are interpolated linearly. Before the first point it is level."""
        tied_cells = self.through - self.above
        tied_hits = self.hits_through - self.hits_above
        cells = self.above + (hits - self.hits_above) * tied_cells / tied_hits
        return np.divide(hits, cells, out=self.hits_through / self.through, where=cells > 0)

    def area(self) -> float:
        """Clus's: trapezoids between every whole number of hits."""
        return float(areas_under([self])[0]) if len(self.above) else np.nan

    def curve(self) -> np.ndarray:
        """The precision at each of `RECALLS`."""
        hits = np.arange(1, len(self.above) + 1)
        return np.interp(RECALLS, hits / len(hits), self._precisions(hits))


def average_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    """Undefined without both classes, since any ranking of one class is as good as another."""
    return np.nan if truth.all() else rank_cells(scores[truth], scores.copy()).average_precision()


def areas_under(rankings: list[Ranked]) -> np.ndarray:
    """Each one's `area`, at the cost of one. Each must have a positive."""
    sizes = np.array([len(each.above) for each in rankings])
    joined = Ranked(*map(np.concatenate, zip(*rankings, strict=True)))
    starts = np.cumsum(sizes) - sizes
    hits = np.arange(sizes.sum()) - np.repeat(starts, sizes)
    return np.add.reduceat(joined._precisions(hits) + joined._precisions(hits + 1), starts) / (2 * sizes)


def rank_cells(positives: np.ndarray, scores: np.ndarray) -> Ranked:
    """All scores as one ranking, from which NaN is left out. It sorts `scores` in place, if they are contiguous."""
    ascending = scores.ravel()
    ascending.sort()
    return Ranked.of(positives, ascending[: np.searchsorted(ascending, np.nan)])
