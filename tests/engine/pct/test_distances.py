import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smrf_cli.engine.pct.distances import paired, pairwise


@pytest.mark.parametrize(
    ("name", "expected"), [("dtw", 4 / 3), ("qdm", 2 / 3), ("correlation", 0.672673), ("euclidean", 3)]
)
def test_values_of_clus(name, expected):
    series = np.array([[1.0, 2, 4], [3, 1, 2]])
    np.testing.assert_allclose(pairwise(name, series), [[0, expected], [expected, 0]], atol=1e-6)
    assert paired(name, series, series[::-1]) == pytest.approx(expected, abs=1e-6)


def slow_dtw(a, b):
    m, n = len(a), len(b)
    band, total = max(abs(m - n) + 1, m // 2, n // 2), {(-1, -1): 0}
    for i in range(m):
        for j in range(n):
            if abs(i - j) < band + (i > 0 and j > 0):
                steps = [((i - 1, j), 1), ((i, j - 1), 1), ((i - 1, j - 1), 2)]
                total[i, j] = min(total.get(cell, np.inf) + times * abs(a[i] - b[j]) for cell, times in steps)
    return total[m - 1, n - 1] / (m + n)


@given(st.integers(0, 10**6))
def test_dtw_of_unequal_lengths(seed):
    random = np.random.default_rng(seed)
    series = random.normal(size=(7, 12))
    series[np.arange(12) >= random.choice([1, 2, 5, 11, 12], (7, 1))] = np.nan
    trimmed = [each[~np.isnan(each)] for each in series]
    np.testing.assert_allclose(pairwise("dtw", series), [[slow_dtw(a, b) for b in trimmed] for a in trimmed])


def test_gaps_and_constants():
    series = np.array([[1, 2, np.nan, 4], [-2, -4, 7, -8], [5, 5, 5, 5.0]])
    np.testing.assert_allclose(pairwise("correlation", series)[0], [0, 0, 1], atol=1e-12)
