"""Which values count as outliers."""

import numpy as np
import pytest

from smrf_cli.engine.pct.outliers import Fences, may_hold_outliers


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([*range(50), 99999, -9999, np.nan], [*range(50), 49, 0, np.nan]),
        ([*range(50), 9999, 99999], [*range(50), 49, 49]),
        ([0] * 97 + [1, 2, 99999], [0] * 97 + [1, 2, 2]),
        ([0] * 99 + [1], None),  # a rare flag
        ([0] * 99 + [0.001, 1, 2, 5], None),  # rare amounts
        ([*range(30), *range(9000, 9010)], None),  # too many to be outliers
        (2.0 ** np.arange(40), None),  # a long tail
        ([1, 2, 3, 900], None),  # too few to tell
        ([np.nan] * 20, None),
    ],
)
def test_only_values_beyond_a_gap_are_outliers(values, expected):
    column = np.array(values, float)[:, None]
    np.testing.assert_array_equal(Fences.around(column).winsorise(column)[:, 0], expected or values)


def test_the_quick_look_misses_no_outlier():
    random = np.random.default_rng(0)
    samples = [
        np.sort(random.standard_t(3, size).round(size % 3)) ** power for size in range(1, 200) for power in (1, 3)
    ]
    has_outliers = np.array([Fences.around(each[:, None]).exclude(each).any() for each in samples])
    suspected = np.array(list(map(may_hold_outliers, samples)))
    assert has_outliers.any()
    assert suspected[has_outliers].all()
    assert not suspected.all()
