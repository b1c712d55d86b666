import numpy as np
import pytest

from smrf_cli import InputError
from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.attributes import Attribute
from smrf_cli.engine.smrf.candidates import Pool
from smrf_cli.engine.smrf.concepts import answers
from smrf_cli.engine.smrf.concepts.accounts import witnesses
from smrf_cli.engine.smrf.concepts.judge import Judge
from smrf_cli.engine.smrf.concepts.language import Concept
from smrf_cli.engine.smrf.effort import MOST_VISITS, Walk, estimate_visits, most_visits, refuse_long_walks
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.mappings import FUNCTIONS, Mapping
from smrf_cli.engine.smrf.prices import Prices
from smrf_cli.engine.smrf.rules import RuleSampler
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.shapes import ELLIPSOID
from smrf_cli.engine.smrf.task import Task
from smrf_cli.engine.smrf.tree import Leaf, Question, Step, Tree
from smrf_cli.engine.threads import Threads

POSITION = Attribute("position", "vector", 0, 2)


def scattered(*sizes):
    return Scenes(np.random.default_rng(0).random((sum(sizes), 2)), np.cumsum([0, *sizes]), (POSITION,))


def near(radius, *variables):
    return Step(Question(Mapping("distance", POSITION, variables), ELLIPSOID, np.array([0, 1 / radius])), YES)


def test_estimate_is_near_the_exact_count():
    scenes = scattered(600)
    path = near(0.1, 0, 1), near(0.1, 1, 2)
    pairs = bindings.count(scenes, path[:1], np.array([0]))[0]
    assert estimate_visits(scenes, 0, Walk(path, nearest=False)) == pytest.approx(600 * (601 + pairs), rel=0.25)


def test_the_limit_is_on_the_sum_of_walks_over_one_graph():
    walk = Walk((near(0.1, 0, 1),), nearest=False)
    refuse_long_walks(scattered(5000), [walk] * 100)
    refuse_long_walks(scattered(*[100] * 5000), [walk] * 2000)
    with pytest.raises(InputError, match=r"5,000 objects.*4,000,000,000.*Split"):
        refuse_long_walks(scattered(10, 5000), [walk] * 200)


def test_a_path_that_filters_early_is_not_refused():
    scenes = scattered(5000)
    refuse_long_walks(scenes, [Walk((near(0.01, 0, 1), near(2, 1, 2)), nearest=False)])
    with pytest.raises(InputError, match="5,000 objects"):
        refuse_long_walks(scenes, [Walk((near(2, 0, 1), near(0.01, 1, 2)), nearest=False)])


def test_a_tree_refuses_in_training_prediction_and_explanation():
    scenes = scattered(10, 5000)
    labels = np.array([True, False])
    path = (near(1e-9, 0, 2),)
    tree = Tree().grafted((), path)
    tree.leaves.update({leaf: Leaf(0.9 if leaf == (YES,) else 0.1, 0, 0) for leaf in tree.leaf_addresses()})
    for attempt in (
        lambda: Judge(scenes, labels, np.ones(2), None, Prices(scenes, (), 2)).inside(Concept.of(tree).formula),
        lambda: answers.probabilities(scenes, Concept.of(tree), True, Threads()),
        lambda: witnesses(scenes, Concept.of(tree)),
    ):
        with pytest.raises(InputError, match="5,000 objects"):
            attempt()


@pytest.mark.parametrize(
    ("size", "variables", "searched"), [(25, 3, True), (200, 3, False), (200, 2, True), (500, 2, False)]
)
def test_no_search_tries_all_triples_of_a_large_graph_or_all_pairs_of_a_crowd(size, variables, searched):
    scenes = scattered(size, size)
    task = Task(scenes, np.array([True, False]), np.arange(2), Prices(scenes, ("value",), 2))
    assert bool(len(Pool(task, (), variables, np.random.default_rng(0), decoys=False).bindings)) == searched
    rules = RuleSampler(scenes, tuple(FUNCTIONS), 3, np.random.default_rng(0)).draw(60)
    assert any(rule.walk.variables == variables for rule in rules) == searched


def test_rules_stay_within_the_limit_on_the_graphs_that_they_come_from():
    scenes = scattered(*[10] * 8000, 5000)
    rules = RuleSampler(scenes, tuple(FUNCTIONS), 3, np.random.default_rng(0)).draw(500)
    assert any(rule.walk.variables == 2 for rule in rules)
    assert sum(most_visits(scenes, rule.walk) for rule in rules) <= MOST_VISITS
