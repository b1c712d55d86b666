"""Temperature scaling (Guo et al., 2017), for nominal targets of three levels or more.

Each level is boosted against the rest and stops on its own, so none learns from the others' certainty. Where the levels
are well apart, their probabilities come out too even. One factor on the log odds mends that, and keeps their order.
"""

from collections.abc import Sequence

import numpy as np

from smrf_cli.engine.boosting.sums import BoostedTrees, Link, logistic, value_matrix
from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads

FACTORS = np.geomspace(1, 2, 8)
LEAST_LEVELS = 3
MOST_ROWS = 2000  # of a fold, which are plenty for one number
LEAST_GAIN = 2.0  # in log likelihood: the likelihood ratio test at 5%


def sharpening_factors(
    training: Training, link: Link, folds: Sequence[Fold], fold_models: Sequence[BoostedTrees], threads: Threads
) -> np.ndarray:
    """By column of the scores: what makes the held-out rows likeliest, or 1 unless that beats chance."""
    factors = np.ones(training.width)
    targets = [levels for levels in link.nominal if levels.stop - levels.start >= LEAST_LEVELS]
    if not targets:
        return factors
    outputs = value_matrix(training.outputs, training.width)
    likelihoods = np.zeros((len(targets), len(FACTORS)))
    for fold, model in zip(folds, fold_models, strict=True):
        rows = np.flatnonzero(fold.test)
        rows = rows[:: len(rows) // MOST_ROWS + 1]
        sums = model.sums(training.values[rows], threads)
        counts = np.nan_to_num(outputs[rows].toarray()) * training.weights[rows, None]
        for found, levels in zip(likelihoods, targets, strict=True):
            found += [_log_likelihood(factor * sums[:, levels], counts[:, levels]) for factor in FACTORS]
    for found, levels in zip(likelihoods, targets, strict=True):
        if found.max() > found[0] + LEAST_GAIN:
            factors[levels] = FACTORS[found.argmax()]
    return factors


def _log_likelihood(log_odds: np.ndarray, counts: np.ndarray) -> float:
    shares = logistic(log_odds)
    return float((counts * np.log(shares / shares.sum(axis=1, keepdims=True))).sum())
