"""The F-test under weights."""

import numpy as np
import pytest

from smrf_cli.engine.pct.pruning import p_values
from tests.engine.pct.helpers import grown


@pytest.mark.parametrize("spread", [0, 1, 2])
def test_the_f_test_holds_its_level_under_unequal_weights(spread):
    random, X = np.random.default_rng(0), np.arange(200.0)[:, None] % 2
    found = [p_values(grown(X, random.normal(size=200), random.lognormal(0, spread, 200)))[0] for _ in range(600)]
    assert np.mean(np.array(found) < 0.1) == pytest.approx(0.1, abs=0.04)
