import numpy as np
import pytest

from smrf_cli.engine.decimals import roundest_between, roundest_between_each


@pytest.mark.parametrize("scale", [1e-300, 1e-8, 0.01, 1, 30, 1e6, 1e15, 1e307])
@pytest.mark.parametrize("places", [0, 1, 3, 17])
def test_arrays_get_the_bounds_that_single_pairs_do(scale, places):
    values = np.unique(np.random.default_rng(places).normal(size=300).round(places) * scale)
    below = np.concatenate([values[:-1], values[:-3], values, values])
    above = np.concatenate([values[1:], values[3:], values, np.nextafter(values, np.inf)])
    expected = list(map(roundest_between, below, above))
    assert roundest_between_each(below, above).tolist() == expected
