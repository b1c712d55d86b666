"""ROC curves and their areas."""

from collections.abc import Iterable

import numpy as np
from sklearn.metrics import roc_auc_score, roc_curve

FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)


def auc(truth: np.ndarray, scores: np.ndarray) -> float:
    return float(roc_auc_score(truth, scores)) if 0 < truth.sum() < len(truth) else np.nan


def mean_roc(folds: Iterable[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray] | None:
    """The true positive rate's mean and standard deviation over folds, at `FALSE_POSITIVE_RATES`."""
    curves = [
        # The nudge reads the top of a vertical step, whichever way its rate was rounded.
        np.interp(FALSE_POSITIVE_RATES + 1e-12, *roc_curve(truth, scores)[:2])
        for truth, scores in folds
        if 0 < truth.sum() < len(truth)
    ]
    return (np.mean(curves, axis=0), np.std(curves, axis=0, ddof=int(len(curves) > 1))) if curves else None
