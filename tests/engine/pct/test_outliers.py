"""Which values count as outliers."""

import numpy as np
import pytest

from smrf_cli.engine.pct.outliers import Fences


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
