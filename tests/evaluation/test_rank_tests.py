from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from smrf_cli.evaluation import rank_tests
from smrf_cli.evaluation.rank_tests import ALPHA, compare, holm, signed_ranks, wilcoxon


def merits_with_ties(seed, datasets, models):
    return pd.DataFrame(np.random.default_rng(seed).integers(0, 4, (datasets, models)) + np.arange(models)) * 1.0


@pytest.mark.parametrize("scale", [1e-14, 1, 1e9])
def test_wilcoxon_sees_ties_through_rounding(scale):
    worse = np.array([0.5, 0.82, 0.7, 0.6, 0.3]) * scale
    better = np.array([0.51, 0.83, 0.72, 0.63, 0.34]) * scale
    assert signed_ranks(better, worse).tolist() == [3, 3, 6, 8, 10]
    assert compare(pd.DataFrame({"a": worse, "b": better})).pairs.wilcoxon_holm_p.item() == 0.0625


@pytest.mark.parametrize("seed", range(8))
def test_wilcoxon_counts_every_choice_of_signs(seed):
    differences = np.random.default_rng(seed).integers(-3, 6, 11)
    decided = differences[differences != 0]
    ranks = stats.rankdata(abs(decided))
    sums = np.array(list(product([-1, 1], repeat=len(ranks)))) @ ranks
    expected = np.mean(abs(sums) >= abs(np.sign(decided) @ ranks))
    base = np.linspace(0.3, 0.8, 11)
    assert wilcoxon(signed_ranks(base + differences / 100, base)) == pytest.approx(expected)


def test_wilcoxon_agrees_with_scipy_on_many_data_sets():
    differences = np.random.default_rng(0).normal(0.3, size=60)
    expected = stats.wilcoxon(differences, method="exact").pvalue
    assert wilcoxon(signed_ranks(differences, np.zeros(60))) == pytest.approx(expected)


def test_four_data_sets_cannot_tell_two_models_apart():
    found = compare(pd.DataFrame({"a": [0.9, 0.8, 0.7, 0.6], "b": 0.5}))
    assert found.p_value == found.pairs.nemenyi_p.item() == 0.125
    assert found.critical_difference == found.pairs.rank_difference.item() == 1


def test_models_that_draw_everywhere():
    found = compare(pd.DataFrame({"a": [0.1 + 0.2] * 3, "b": 0.3}))
    assert [found.p_value, *found.pairs.iloc[0, 2:]] == [1, 0, 0, 0, 1, 1]


@pytest.mark.parametrize(("datasets", "models"), [(9, 2), (5, 3), (3, 4)])
@pytest.mark.parametrize("seed", range(3))
def test_friedman_and_nemenyi_count_every_arrangement(seed, datasets, models):
    merits = merits_with_ties(seed, datasets, models)
    ranks = stats.rankdata(-merits, axis=1)
    every = np.array(list(product(*map(permutations, ranks)))).sum(axis=1)
    sums = ranks.sum(axis=0)
    found = compare(merits)
    assert found.exact
    assert found.p_value == pytest.approx(np.mean(every.var(axis=1) >= sums.var() - 1e-9))
    pairs = combinations(found.mean_ranks.index, 2)
    expected = [np.mean(np.ptp(every, axis=1) >= sums[worse] - sums[better]) for better, worse in pairs]
    assert found.pairs.nemenyi_p.tolist() == pytest.approx(expected)
    assert (found.pairs.nemenyi_p <= ALPHA).equals(found.pairs.rank_difference > found.critical_difference)


def test_shuffles_come_near_the_exact_count_in_any_order(monkeypatch):
    merits = merits_with_ties(2, 5, 4)
    exact = compare(merits)
    monkeypatch.setattr(rank_tests, "MOST_ARRANGEMENTS", 0)
    sampled = compare(merits)
    assert not sampled.exact
    assert sampled.p_value == pytest.approx(exact.p_value, abs=0.005)
    assert sampled.pairs.nemenyi_p.tolist() == pytest.approx(exact.pairs.nemenyi_p.tolist(), abs=0.005)
    assert compare(merits.iloc[::-1, ::-1]).p_value == sampled.p_value


def test_many_data_sets_approach_the_published_distributions():
    merits = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 5)).round(1))
    found = compare(merits)
    expected = stats.friedmanchisquare(*merits.T.to_numpy())
    assert found.statistic == pytest.approx(expected.statistic)
    assert found.p_value == pytest.approx(expected.pvalue, abs=0.01)
    assert found.critical_difference == pytest.approx(2.728 * (5 * 6 / (6 * 80)) ** 0.5, rel=0.03)  # Demšar's q


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03])) == pytest.approx([0.06, 0.03, 0.06])
