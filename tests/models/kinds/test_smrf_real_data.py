"""Far values, sorted files, groups and large graphs, through the estimators."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from smrf_cli import InputError, SMRFForestClassifier, SMRFTreeClassifier
from tests.helpers import scenes

tree = partial(SMRFTreeClassifier, random_state=0)
forest = partial(SMRFForestClassifier, random_state=0, n_estimators=30, rules=200)
either_model = pytest.mark.parametrize("model", [tree, forest], ids=["tree", "forest"])


def plot(random, near, origin=0.0, plants=6):
    """Ten metres square. It is positive where the oak stands beside the pine."""
    places = random.random((plants, 2)) * 10
    if near:
        places[1] = places[0] + random.normal(size=2) * 0.1
    kinds = ["oak", "pine"] + ["bush"] * (plants - 2)
    return pd.DataFrame(places + origin, columns=["x", "y"]).assign(kind=kinds)


@either_model
@pytest.mark.parametrize("mass", [1e3, 1e12])
def test_one_heavy_object_a_graph_can_be_the_concept(model, mass):
    random = np.random.default_rng(0)
    labels = np.arange(200) % 2
    heavy = mass * (1 + 4 * labels + random.normal(size=200) / 10)
    graphs = [pd.DataFrame({"mass": [*random.random(19), each]}) for each in heavy]
    assert model().fit(graphs[:100], labels[:100]).score(graphs[100:], labels[100:]) == 1


@either_model
def test_small_graphs_may_come_before_large_ones(model):
    random = np.random.default_rng(0)
    labels = np.arange(400) % 2
    small = [pd.DataFrame({"v": random.random(50)}) for _ in range(100)]
    large = [pd.DataFrame({"v": [*random.random(4) * 1000, random.normal(2000 + 1000 * y, 100)]}) for y in labels[100:]]
    assert model().fit(small + large[:200], labels[:300]).score(large[200:], labels[300:]) > 0.98


@either_model
def test_distant_sites_in_utm_metres_may_be_sorted(model):
    random = np.random.default_rng(0)
    labels = np.arange(400) % 2
    sites = np.r_[np.repeat([0, 1, 2, 3], [170, 10, 10, 10]), np.repeat([0, 1, 2, 3], 50)]
    graphs = [plot(random, y, np.array([5e5, 6.5e6]) + 2e4 * site) for y, site in zip(labels, sites, strict=True)]
    assert model().fit(graphs[:200], labels[:200]).score(graphs[200:], labels[200:]) > 0.97


@either_model
@pytest.mark.parametrize("wild", [-9999, 1e12, -1.7e308])
@pytest.mark.parametrize("label", [0, 1])
def test_one_wild_value_spoils_no_other_graph(model, wild, label):
    graphs, labels = scenes()
    graphs[np.flatnonzero(labels == label)[0]].loc[0, ["position_y", "color_r"]] = wild
    assert model().fit(graphs, labels).score(*scenes(seed=1)) > 0.97


def near_copies(seed, sizes):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    originals = random.random((len(sizes), 4, 3))
    graphs = [pd.DataFrame(random.normal(originals[group], 0.005), columns=["x", "y", "size"]) for group in groups]
    return graphs, random.integers(2, size=len(sizes))[groups], groups


@pytest.mark.parametrize("sizes", [[8] * 30, [60, 30, 20] + [4] * 10 + [1] * 20], ids=["even", "uneven"])
@pytest.mark.parametrize("seed", range(2))
def test_near_copies_are_no_evidence_for_a_concept(sizes, seed):
    graphs, labels, groups = near_copies(seed, sizes)
    assert tree().fit(graphs, labels).trees_[1].steps
    assert not tree().fit(graphs, labels, groups).trees_[1].steps


def test_a_concept_among_near_copies_is_found_without_spare_questions():
    graphs, labels, groups = near_copies(0, [8] * 60)
    graphs = [graph.assign(size=graph["size"] + label) for graph, label in zip(graphs, labels, strict=True)]
    labels[groups < 3] ^= 1
    assert len(tree().fit(graphs, labels, groups).trees_[1].steps) == 1


@pytest.mark.parametrize(("size", "blur"), [(50, 0.7), (8, 0.5), (8, 0)], ids=["sites", "mixed", "one label each"])
def test_a_true_concept_is_found_in_groups(size, blur):
    graphs, labels = scenes(each=100)
    places = np.argsort(np.argsort(np.random.default_rng(0).normal(labels, blur)))
    assert tree().fit(graphs, labels, places // size).score(*scenes(seed=1)) > 0.95


@pytest.mark.parametrize(("learner", "size"), [("default", 1), ("paper", 10)])
def test_lone_graphs_and_the_papers_learner_are_unmoved_by_groups(learner, size):
    graphs, labels = scenes()
    grouped = tree(learner).fit(graphs, labels, np.argsort(np.argsort(labels)) // size)
    np.testing.assert_array_equal(grouped.predict_proba(graphs), tree(learner).fit(graphs, labels).scores(graphs))


def test_a_forest_refuses_a_graph_too_large_for_its_rules():
    random = np.random.default_rng(0)
    labels = np.arange(40) % 2
    model = forest(rules=2000).fit([plot(random, label) for label in labels], labels)
    for method in (model.predict, model.explain):
        with pytest.raises(InputError, match=r"5,000 objects.*limit.*max_objects"):
            method([plot(random, True), plot(random, True, plants=5000)])
