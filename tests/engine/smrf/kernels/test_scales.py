import numpy as np
import pytest

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.attributes import Attribute
from smrf_cli.engine.smrf.candidates import Pool
from smrf_cli.engine.smrf.kernels.scales import origin_and_unit
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.prices import Prices
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.shapes import HALF_SPACE
from smrf_cli.engine.smrf.task import Task

SIZE = Attribute("size", "vector", 0, 1)
VALUE = Mapping("value", SIZE, (0,))
WILD = [-9999.0, 1e12, -1.7e308]


def one_object_each(values):
    return Scenes(np.array(values)[:, None], np.arange(len(values) + 1), (SIZE,))


@pytest.mark.parametrize("extra", [[], [np.nan], [-9999], [1e12, -9999, 1e6], [np.inf, -1.7e308, -1.7e308]])
@pytest.mark.parametrize("kind", ["normal", "exponential", "rare flag"])
def test_origin_and_unit_are_those_of_the_ordinary_values(kind, extra):
    random = np.random.default_rng(0)
    values = np.r_[1.0, np.zeros(199)] if kind == "rare flag" else getattr(random, kind)(size=200)
    expected = values.mean(), np.abs(values - values.mean()).mean()
    assert origin_and_unit(np.r_[extra, values]) == pytest.approx(expected)


def test_equal_values_have_no_unit():
    assert origin_and_unit(np.full(1000, 0.1)) == (0.1, 0)


@pytest.mark.parametrize("wild", WILD)
def test_points_keep_their_precision_after_a_wild_first_value(wild):
    northings = 6.5e6 + np.random.default_rng(0).random(50)
    points = bindings.map_bindings(one_object_each([wild, *northings]), VALUE, np.arange(51, dtype=np.int32)[:, None])
    assert np.isfinite(points.standard).all()
    np.testing.assert_allclose(points.origin + points.unit * points.standard[0, 1:], northings, rtol=0, atol=1e-6)


@pytest.mark.parametrize("wild", WILD)
def test_a_wild_positive_neither_hides_a_bound_nor_blurs_it(wild):
    scenes = one_object_each([wild, *np.linspace(0, 1, 99)])
    task = Task(scenes, np.arange(100) < 50, np.arange(100), Prices(scenes, ("value",), 100))
    found = Pool(task, (), 1, np.random.default_rng(0), decoys=False).candidates(VALUE)
    bound = next(each.step for each in found if each.step.question.shape == HALF_SPACE)
    assert task.hits((bound,)) == (50 if wild < 0 else 49, 0)
    assert bindings.best(scenes, (bound,), np.array([1]))[1] < 0.5
