import numpy as np
import pytest

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.attributes import Attribute
from smrf_cli.engine.smrf.chains import ChainSearch
from smrf_cli.engine.smrf.crowds import OBJECTS_IN_REGION, surpluses
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.prices import Prices
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.task import Task
from smrf_cli.engine.threads import Threads

POSITION = Attribute("position", "vector", 0, 2)
KIND = Attribute("kind", "category", 2, 1)
GRAPHS = 120
OBJECTS = 50
LABELS = np.arange(GRAPHS) % 2 == 1


def crowds(random):
    return np.dstack([random.random((GRAPHS, OBJECTS, 2)), random.integers(10, size=(GRAPHS, OBJECTS))])


def task_of(values):
    scenes = Scenes(values.reshape(-1, 3), np.arange(GRAPHS + 1) * OBJECTS, (POSITION, KIND))
    return Task(scenes, LABELS, np.arange(GRAPHS), Prices(scenes, ("value", "difference"), GRAPHS))


def test_a_categorys_surplus_is_the_binomial_z_score():
    random = np.random.default_rng(0)
    values = crowds(random)
    found = list(surpluses(task_of(values), Mapping("value", KIND, (0,)), random))
    assert len(found) == 10
    for step, z_score in found:
        _, kind = step.question.parameters
        counts = (values[:, :, 2] == kind).sum(axis=1)
        assert z_score == pytest.approx((counts[LABELS].sum() - counts.sum() / 2) / np.sqrt(counts.sum() / 4), abs=1e-4)


def test_the_leading_sphere_lies_where_positives_have_one_more_object():
    random = np.random.default_rng(0)
    values = crowds(random)
    values[LABELS, 0, :2] = random.normal((0.3, 0.7), 0.02, (GRAPHS // 2, 2))
    task = task_of(values)
    step, _ = max(surpluses(task, Mapping("value", POSITION, (0,)), random), key=lambda each: each.z_score)
    assert step.question.parameters[:2] == pytest.approx((0.3, 0.7), abs=0.08)
    assert bindings.count(task.scenes, (step,), task.graphs).mean() == pytest.approx(OBJECTS_IN_REGION, rel=0.25)


def test_a_planted_pair_is_found_though_every_graph_has_both_kinds():
    def planted(seed):
        values = crowds(np.random.default_rng(seed))
        values[:, 2:4, 2] = 3, 7
        values[LABELS, :2, 2] = 3, 7
        offsets = np.random.default_rng(seed).normal((0.1, 0), 0.003, (GRAPHS // 2, 2))
        values[LABELS, 1, :2] = values[LABELS, 0, :2] + offsets
        return task_of(values)

    search = ChainSearch(planted(0), ("value", "difference"), 4, 2, 3, False, np.random.default_rng(0), Threads())
    steps = search.best_in_crowd().steps
    kinds = [question.parameters[1:].tolist() for question, _ in steps if question.mapping.attribute == KIND]
    assert sorted(kinds) == [[3], [7]]
    hits, false_hits = planted(1).hits(steps)
    assert hits >= 55
    assert false_hits <= 5
