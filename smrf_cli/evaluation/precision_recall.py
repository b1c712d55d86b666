"""The two areas under a precision-recall curve, which are not the same number."""

from typing import NamedTuple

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
        own = np.sort(positives)
        counts = [
            len(each) - np.searchsorted(each, own, side) for side in ("right", "left") for each in (own, ascending)
        ]
        return cls(*(each[::-1] for each in counts))

    def average_precision(self) -> float:
        """scikit-learn's: steps, each at the precision once all ties are in."""
        return float(np.mean(self.hits_through / self.through)) if len(self.above) else np.nan

    def _precisions(self, hits: np.ndarray) -> np.ndarray:
        """Within each positive's ties, false hits are interpolated linearly. Before the first point it is level."""
        cells = self.above + (hits - self.hits_above) * (self.through - self.above) / (
            self.hits_through - self.hits_above
        )
        return np.divide(hits, cells, out=self.hits_through / self.through, where=cells > 0)

    def area(self) -> float:
        """Clus's: trapezoids between every whole number of hits."""
        hits = np.arange(len(self.above))
        return float(np.mean(self._precisions(hits) + self._precisions(hits + 1)) / 2) if len(hits) else np.nan

    def curve(self) -> np.ndarray:
        """The precision at each of `RECALLS`."""
        hits = np.arange(1, len(self.above) + 1)
        return np.interp(RECALLS, hits / len(hits), self._precisions(hits))


def rank_cells(truth: np.ndarray, scores: np.ndarray) -> Ranked:
    """All cells as one ranking. `truth` is boolean, and a NaN score is left out."""
    ascending = np.sort(scores, axis=None)
    return Ranked.of(scores[truth], ascending[: np.searchsorted(ascending, np.nan)])
