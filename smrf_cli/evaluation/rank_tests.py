"""Comparing models over data sets (Demšar, "Statistical comparisons of classifiers over multiple data sets", 2006).

The statistics are Demšar's, but not their large-sample distributions, which flatter on the few data sets that most
studies have. If the models are alike, each data set's ranks fall on them in any order with equal chance, and each
difference of a pair is as likely to have the other sign. The p-values count those arrangements, ties included.

Ranks are doubled throughout. Tied ones are then whole numbers too, and statistics compare without rounding.
"""

from itertools import combinations, permutations
from math import factorial
from typing import NamedTuple

import numpy as np
import pandas as pd

ALPHA = 0.05
SHUFFLES = 99_999  # with the observed arrangement, a p-value near ALPHA has a standard error of 0.0007
MOST_ARRANGEMENTS = 300_000  # that the exact count may hold at once
ROUNDING = 1e-12  # scores that differ by less than this share of their size are tied


class Comparison(NamedTuple):
    mean_ranks: pd.Series  # by model, best first
    statistic: float  # Friedman's chi-square, corrected for ties
    p_value: float
    critical_difference: float  # Nemenyi's: only a larger difference of mean ranks has p <= ALPHA
    pairs: pd.DataFrame
    exact: bool  # otherwise Friedman's and Nemenyi's tests rest on SHUFFLES shuffles


class _RankSums(NamedTuple):
    """The distribution of the models' rank sums if the models are alike."""

    sums: np.ndarray  # (outcomes, models)
    chances: np.ndarray  # (outcomes,)

    def chance(self, event: np.ndarray) -> float:
        return float(f"{self.chances[event].sum():.12g}")  # or summing could push a chance of ALPHA past it


def compare(merits: pd.DataFrame) -> Comparison:
    """`merits` has a row for each data set and a column for each model; higher is better."""
    count, models = merits.shape
    ranks = np.array([_doubled_ranks(-row, ROUNDING * np.abs(row)) for row in merits.to_numpy(float)])
    sums = pd.Series(ranks.sum(axis=0), merits.columns).sort_values(kind="stable")
    counted = _count_arrangements(ranks)
    null = counted or _shuffle(ranks)

    centred = ranks - (models + 1)
    spread = (centred**2).sum()
    statistic = (models - 1) * (centred.sum(axis=0) ** 2).sum() / spread if spread else 0.0
    # No arrangement changes the spread or the total, so the statistic rises with the sum of squares alone.
    p_value = null.chance((null.sums**2).sum(axis=1) >= (sums**2).sum())

    # Nemenyi's test holds each gap against the widest among all models, which corrects for the number of pairs.
    widest = np.ptp(null.sums, axis=1)
    critical_gap = max(gap for gap in np.unique(widest) if null.chance(widest >= gap) > ALPHA)
    pairs = pd.DataFrame(list(combinations(sums.index, 2)), columns=["better", "worse"])
    gaps = sums[pairs["worse"]].to_numpy() - sums[pairs["better"]].to_numpy()
    signed = [signed_ranks(merits[better].to_numpy(), merits[worse].to_numpy()) for better, worse in pairs.to_numpy()]
    pairs["wins"] = [np.count_nonzero(each > 0) for each in signed]
    pairs["losses"] = [np.count_nonzero(each < 0) for each in signed]
    pairs["rank_difference"] = gaps / (2 * count)
    pairs["nemenyi_p"] = [null.chance(widest >= gap) for gap in gaps]
    pairs["wilcoxon_holm_p"] = holm(np.array([wilcoxon(each) for each in signed]))
    return Comparison(sums / (2 * count), statistic, p_value, critical_gap / (2 * count), pairs, counted is not None)


def _doubled_ranks(values: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """From 2 for the least value. Values within their rounding errors of each other share their mean rank."""
    order = np.argsort(values)
    apart = np.diff(values[order]) > np.maximum(errors[order][:-1], errors[order][1:])
    ties = np.zeros(len(values), int)
    ties[order[1:]] = np.cumsum(apart)
    return (2 * pd.Series(ties).rank()).to_numpy(np.int64)


def _count_arrangements(ranks: np.ndarray) -> _RankSums | None:
    """The exact distribution, built up a data set at a time; None if it grows too large.

    Neither statistic asks which model has which sum, so outcomes are merged once they are sorted.
    """
    models = ranks.shape[1]
    null = _RankSums(ranks[:1], np.ones(1))
    for row in ranks[1:]:
        if len(null.sums) * factorial(models) > MOST_ARRANGEMENTS:
            return None
        orders = np.array(list(permutations(row)))
        sums = np.sort((null.sums[:, None] + orders).reshape(-1, models))
        chances = pd.Series(np.repeat(null.chances / len(orders), len(orders)))
        merged = chances.groupby(list(sums.T)).sum()
        null = _RankSums(merged.index.to_frame().to_numpy(), merged.to_numpy())
    return null


def _shuffle(ranks: np.ndarray) -> _RankSums:
    """A seeded sample. The observed arrangement counts as one, so that no p-value is 0."""
    random = np.random.default_rng(0)
    sums = np.zeros((SHUFFLES, ranks.shape[1]), np.int64)
    for row in sorted(np.sort(ranks).tolist()):  # so that the order of data sets and models changes nothing
        sums += random.permuted(np.broadcast_to(row, sums.shape), axis=1)
    return _RankSums(np.vstack([sums, ranks.sum(axis=0)]), np.full(SHUFFLES + 1, 1 / (SHUFFLES + 1)))


def signed_ranks(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The doubled ranks of the differences' sizes, with their signs. Draws are dropped."""
    differences = first - second
    errors = ROUNDING * np.maximum(np.abs(first), np.abs(second))
    decided = np.abs(differences) > errors
    ranks = _doubled_ranks(np.abs(differences[decided]), errors[decided])
    return np.where(differences[decided] > 0, ranks, -ranks)


def wilcoxon(signed: np.ndarray) -> float:
    """The exact two-sided p-value of `signed_ranks`."""
    lesser_sum = min(signed[signed > 0].sum(), -signed[signed < 0].sum())
    chances = np.zeros(lesser_sum + 1)  # of each sum of the positive ranks so far
    chances[0] = 1
    for rank in np.abs(signed):
        chances[rank:] = chances[rank:] + chances[:-rank]
        chances /= 2
    return min(2 * float(chances.sum()), 1.0)


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
