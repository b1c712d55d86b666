"""Comparing models over data sets (Demšar, "Statistical comparisons of classifiers over multiple data sets", 2006)."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

ALPHA = 0.05


class Comparison(NamedTuple):
    mean_ranks: pd.Series  # by model, best first
    statistic: float  # Friedman's chi-square, corrected for ties
    p_value: float
    critical_difference: float  # Nemenyi's, at ALPHA
    pairs: pd.DataFrame


def compare(merits: pd.DataFrame) -> Comparison:
    """`merits` has a row for each data set and a column for each model; higher is better."""
    count, models = merits.shape
    ranks = merits.round(12).rank(axis=1, ascending=False)
    mean_ranks, middle = ranks.mean().sort_values(kind="stable"), (models + 1) / 2
    spread = ((ranks - middle) ** 2).to_numpy().sum()
    statistic = (models - 1) * count**2 * ((mean_ranks - middle) ** 2).sum() / spread if spread else 0.0
    unit = np.sqrt(models * (models + 1) / (12 * count))  # the studentised range's; a difference's is sqrt 2 times it
    pairs = pd.DataFrame(list(combinations(mean_ranks.index, 2)), columns=["better", "worse"])
    differences = merits[pairs["better"]].to_numpy() - merits[pairs["worse"]].to_numpy()
    pairs["wins"], pairs["losses"] = (differences > 1e-12).sum(axis=0), (differences < -1e-12).sum(axis=0)
    pairs["rank_difference"] = mean_ranks[pairs["worse"]].to_numpy() - mean_ranks[pairs["better"]].to_numpy()
    pairs["nemenyi_p"] = stats.studentized_range.sf(pairs["rank_difference"] / unit, models, np.inf)
    pairs["wilcoxon_holm_p"] = holm(np.array([_wilcoxon(each) for each in differences.T]))
    critical = stats.studentized_range.ppf(1 - ALPHA, models, np.inf) * unit
    return Comparison(mean_ranks, statistic, stats.chi2.sf(statistic, models - 1), critical, pairs)


def _wilcoxon(differences: np.ndarray) -> float:
    differences = differences[np.abs(differences) > 1e-12]
    tied = len(np.unique(np.abs(differences))) < len(differences)
    return float(stats.wilcoxon(differences, method="approx" if tied else "auto").pvalue) if len(differences) else 1.0


def holm(p_values: np.ndarray) -> np.ndarray:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
