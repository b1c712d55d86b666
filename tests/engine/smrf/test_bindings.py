from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.attributes import Attribute
from smrf_cli.engine.smrf.concepts import answers
from smrf_cli.engine.smrf.concepts.language import Concept
from smrf_cli.engine.smrf.kernels.walking import ERROR, NO, YES
from smrf_cli.engine.smrf.mappings import Mapping, list_mappings
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.shapes import CATEGORIES, ELLIPSOID, HALF_SPACE
from smrf_cli.engine.smrf.tree import Leaf, Question, Step, Tree, variable_count
from smrf_cli.engine.threads import Threads

POSITION, COLOR = Attribute("position", "vector", 0, 2, is_position=True), Attribute("color", "vector", 2, 3)
KIND = Attribute("kind", "category", 5, 1)
ATTRIBUTES = (POSITION, COLOR, KIND)
FUNCTIONS = ("value", "difference", "distance", "frame", "scaled_frame")


def ball(mapping, centre, radius):
    return Question(mapping, ELLIPSOID, np.concatenate([centre, np.eye(len(centre)).ravel() / radius]))


def test_figure_1():
    yellow, red, blue = (1, 1, 0), (1, 0, 0), (0, 0, 1)
    objects = np.array([(0, 0, *yellow), (2, 0, *blue), (5, 5, *red), (5, 4.5, *yellow), (9, 0, *red)], float)
    scenes = Scenes(objects, np.array([0, 5]), (POSITION, COLOR))
    tree = Tree(
        {
            (): ball(Mapping("value", COLOR, (0,)), yellow, 0.3),
            (YES,): ball(Mapping("value", COLOR, (1,)), red, 0.3),
            (YES, YES): ball(Mapping("difference", POSITION, (0, 1)), (0, 0), 1),
        }
    )
    contents = {}
    for leaf in tree.leaf_addresses():
        rows, _ = bindings.collect(scenes, tree.path(leaf), np.array([0]), variable_count(tree.path(leaf)), 100)
        if len(rows):
            contents[leaf] = set(map(tuple, (rows + 1).tolist()))
    assert contents == {
        (NO,): {(2,), (3,), (5,)},
        (YES, NO): {(1, 2), (1, 4), (4, 2), (4, 1)},
        (YES, YES, YES): {(4, 3)},
        (YES, YES, NO): {(1, 3), (1, 5), (4, 5)},
    }
    assert bindings.trisc(scenes, tree.leaf_paths()) == 11 / 5
    assert tree.node_count == 1 + 2 + 3 + 7
    tree.leaves.update({leaf: Leaf(0.98 if leaf == (YES,) * 3 else 0.1, 0, 0) for leaf in tree.leaf_addresses()})
    assert answers.probabilities(scenes, Concept.of(tree), False, Threads()) == pytest.approx([0.98])


def slow_image(values, mapping, binding):
    objects = [binding[variable] for variable in mapping.variables]
    if -1 in objects:
        return np.full(mapping.width, np.nan)
    a, *others = values[objects, mapping.attribute.column :][:, : mapping.attribute.width]
    if mapping.function == "value":
        return a
    offset = a - others[0]
    if mapping.function == "difference":
        return offset
    if mapping.function == "distance":
        return np.array([np.linalg.norm(offset)])
    length = np.linalg.norm(others[1] - others[0])
    axis = (others[1] - others[0]) / length
    along = offset @ axis
    across = offset @ [-axis[1], axis[0]] if len(a) == 2 else np.linalg.norm(offset - along * axis)
    return np.array([along, across]) / (length if mapping.function == "scaled_frame" else 1)


def slow_ratio(values, step, binding):
    question, point = step.question, slow_image(values, step.question.mapping, binding)
    if np.isnan(point).any() or step.answer == ERROR:
        return 0.0 if np.isnan(point).any() and step.answer == ERROR else np.inf
    if question.shape == ELLIPSOID:
        centre, *whitening = question.parameters.reshape(-1, len(point))
        ratio = np.linalg.norm(whitening @ (point - centre))
    elif question.shape == HALF_SPACE:
        ratio = np.exp(question.parameters @ [*point, -1])
    else:
        ratio = 0.0 if point[0] in question.parameters[1:] else np.inf
    return ratio if step.answer == YES else 1 / ratio if ratio else np.inf


def random_case(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(0, 6, 6)
    values = random.random((sizes.sum(), 6))
    values[:, 5] = random.integers(0, 3, len(values))
    values[random.random(values.shape) < 0.06] = np.nan
    mappings = list(list_mappings(ATTRIBUTES, FUNCTIONS, int(random.integers(1, 4)), 0))
    path = []
    for index in random.integers(len(mappings), size=random.integers(1, 4)):
        mapping, width = mappings[index], mappings[index].width
        if mapping.categorical:
            question = Question(mapping, CATEGORIES, np.array([2.0, 0, 2]))
        elif random.random() < 0.3:
            question = Question(mapping, HALF_SPACE, random.normal(size=width + 1))
        else:
            whitening = np.tril(random.normal(size=(width, width))) + np.eye(width)
            question = Question(mapping, ELLIPSOID, np.concatenate([random.random(width), whitening.ravel()]))
        path.append(Step(question, int(random.choice([YES, NO, ERROR], p=[0.5, 0.35, 0.15]))))
    return Scenes(values, np.cumsum([0, *sizes]), ATTRIBUTES), tuple(path)


@given(st.integers(0, 10**6))
def test_walking_agrees_with_enumeration(seed):
    scenes, path = random_case(seed)
    graphs, variables = np.arange(len(scenes)), variable_count(path)
    expected, least = [], []
    for graph in graphs:
        objects = range(scenes.starts[graph], scenes.starts[graph + 1])
        padding = (-1,) * max(variables - len(objects), 0)
        every = [each + padding for each in permutations(objects, variables - len(padding))]
        ratios = [max(slow_ratio(scenes.values, step, binding) for step in path) for binding in every]
        expected.append([binding for binding, ratio in zip(every, ratios, strict=True) if ratio <= 1])
        least.append(min(ratios))
    rows, counts = bindings.collect(scenes, path, graphs, variables, 1000)
    assert list(map(tuple, rows.tolist())) == [binding for some in expected for binding in some]
    assert counts.tolist() == bindings.count(scenes, path, graphs).tolist() == list(map(len, expected))
    assert bindings.reaches(scenes, path, graphs).tolist() == list(map(bool, expected))
    np.testing.assert_allclose(bindings.best(scenes, path, graphs)[1], least, rtol=1e-6)
    sample, counts = bindings.collect(scenes, path, graphs, variables, 2)
    assert counts.tolist() == [min(len(some), 2) for some in expected]
    assert set(map(tuple, sample.tolist())) <= set(map(tuple, rows.tolist()))


@given(st.integers(0, 10**6))
def test_points_are_the_images_in_standard_units(seed):
    scenes, path = random_case(seed)
    mapping = path[0].question.mapping
    rows, _ = bindings.collect(scenes, (), np.arange(len(scenes)), 3, 100)
    points = bindings.map_bindings(scenes, mapping, rows)
    images = np.array([slow_image(scenes.values, mapping, row) for row in rows])
    images[np.isnan(images).any(axis=1)] = np.nan
    np.testing.assert_allclose(points.origin + points.unit * points.standard.T, images, atol=1e-4)
