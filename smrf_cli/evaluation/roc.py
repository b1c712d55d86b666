"""ROC curves and their areas."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)


class MeanRoc(NamedTuple):
    """The true positive rate's mean and standard deviation over folds, at `FALSE_POSITIVE_RATES`."""

    y: np.ndarray
    sd: np.ndarray


def roc_curve(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The false and the true positive rate, from (0, 0) and then after each distinct score, highest first."""
    _, places = np.unique(-scores, return_inverse=True)
    false_hits, true_hits = (np.append(0, np.cumsum(np.bincount(places, side))) for side in (~truth, truth))
    return false_hits / false_hits[-1], true_hits / true_hits[-1]


def auc(truth: np.ndarray, scores: np.ndarray) -> float:
    if truth.all() or not truth.any():
        return np.nan
    false_rates, true_rates = roc_curve(truth, scores)
    return float(np.diff(false_rates) @ (true_rates[1:] + true_rates[:-1]) / 2)


def mean_roc(folds: Iterable[tuple[np.ndarray, np.ndarray]]) -> MeanRoc | None:
    curves = [
        # The nudge reads the top of a vertical step, whichever way its rate was rounded.
        np.interp(FALSE_POSITIVE_RATES + 1e-12, *roc_curve(truth, scores))
        for truth, scores in folds
        if truth.any() and not truth.all()
    ]
    if not curves:
        return None
    return MeanRoc(np.mean(curves, axis=0), np.std(curves, axis=0, ddof=1 if len(curves) > 1 else 0))
