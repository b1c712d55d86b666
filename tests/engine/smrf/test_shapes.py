import pickle

import numpy as np
import pytest

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.attributes import Attribute
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.shapes import SHAPES
from smrf_cli.engine.smrf.terms import Terms, spell_number
from smrf_cli.engine.smrf.tree import Question, Step

PLACE = Mapping("value", Attribute("place", "vector", 0, 2), (0,))
SUIT = Mapping("value", Attribute("suit", "category", 2, 1), (0,))
TERMS = Terms("it", "", ["x", "y"], ["a", "b", "c"], spell_number)
OBJECTS = np.array([[1, 2, 0], [1, 9, 1], [5, 2, 2], [np.nan, 0, 0]])
# Each shape's mapping and parameters, which objects lie inside, and its statement.
EXAMPLES = {
    "ellipsoid": (PLACE, [1, 2, 1, 0, 0, 0.5], [0], "it is near (1.0, 2.0)"),
    "aligned": (PLACE, [1, 2, 0.5, 0], [0, 1], "it is near (x 1.0 ± 2.0)"),
    "half_space": (PLACE, [1, -0.5, 3], [0, 1], "in it, x - 0.5 y is at most 3.00"),
    "box": (PLACE, [0, 0, -1, -2, 1, 3, 0, 0], [2], "in it, x is at least 2.00 and y is at most 3.00"),
    "categories": (SUIT, [2, 1, 2], [1, 2], "it is b or c"),
    "anywhere": (PLACE, [], [0, 1, 2], "it is known"),
}


@pytest.mark.parametrize(
    "name", sorted(SHAPES.keys() - {"sign"})
)  # an order is between two objects: see concepts/test_answers.py
def test_the_kernel_the_wording_and_the_checks_agree(name):
    shape = SHAPES[name]
    mapping, numbers, inside, statement = EXAMPLES[name]
    parameters = np.array(numbers, float)
    scenes = Scenes(OBJECTS, np.arange(5), ())
    path = (Step(Question(mapping, shape, parameters), YES),)
    assert np.flatnonzero(bindings.reaches(scenes, path, np.arange(4))).tolist() == inside
    assert shape.describe(mapping, parameters, TERMS).statement == statement
    assert shape.suits(mapping)
    assert not shape.fault(mapping, parameters, 3)
    assert "wrong number" in shape.fault(mapping, np.append(parameters, 0), 3)


def test_a_code_beyond_the_categories_is_a_fault():
    assert SHAPES["categories"].fault(SUIT, np.array([1.0, 3]), 3) == "unknown category"


def test_an_unpickled_shape_equals_its_original_alone():
    copy = pickle.loads(pickle.dumps(SHAPES["ellipsoid"]))
    assert [name for name, shape in SHAPES.items() if shape == copy] == ["ellipsoid"]
