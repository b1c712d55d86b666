import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smrf_cli.engine.smrf.attributes import Attribute
from smrf_cli.engine.smrf.candidates import Pool
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.prices import Prices
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.shapes import HALF_SPACE
from smrf_cli.engine.smrf.task import Task


@given(st.integers(0, 10**6))
def test_candidates_gain_what_they_claim_and_bounds_match_brute_force(seed):
    random = np.random.default_rng(seed)
    size = Attribute("size", "vector", 0, 1)
    sizes = random.integers(1, 4, 30)
    values = random.integers(0, 25, (sizes.sum(), 1)).astype(float)
    values[random.random(values.shape) < 0.1] = np.nan
    scenes = Scenes(values, np.cumsum([0, *sizes]), (size,))
    task = Task(scenes, np.arange(30) < 14, np.arange(30), Prices(scenes, ("value",), 30))
    found = Pool(task, (), 1, random, decoys=False).candidates(Mapping("value", size, (0,)))
    for candidate in found:
        assert task.gain(*task.hits((candidate.step,))) == pytest.approx(candidate.gain)

    def gain(passing):
        reached = np.logical_or.reduceat(passing, scenes.starts[:-1])
        return task.gain(reached[:14].sum(), reached[14:].sum())

    best = max(gain(sign * values[:, 0] <= sign * cut) for cut in range(25) for sign in (1, -1))
    bounds = [each.gain for each in found if each.step.question.shape == HALF_SPACE]
    assert max(bounds, default=0) == pytest.approx(best)
