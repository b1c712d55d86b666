"""Relations over time, world coordinates, and counts and shares among many objects."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from smrf_cli import SMRFForestClassifier, SMRFTreeClassifier, load_model, save_model
from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.effort import is_affordable
from smrf_cli.engine.smrf.mappings import FUNCTIONS, Mapping, list_mappings
from smrf_cli.engine.smrf.rules import RuleSampler
from smrf_cli.engine.smrf.surroundings import ranked_distances
from smrf_cli.models.graphs.encoding import encode
from smrf_cli.models.graphs.explanation import explain
from smrf_cli.models.graphs.schema import infer_schema
from smrf_cli.report.scene_picture import draw_explanations

OVER_TIME = ("mean_distance", "greatest_distance", "together")


def encoded(graphs, world_coordinates=True):
    graphs = Graphs.of(graphs)
    return encode(infer_schema(graphs, None, None, False, world_coordinates), graphs)[0]


def track(name, times, places):
    return pd.DataFrame({"object": name, "time": times, "x": places[:, 0], "y": places[:, 1]})


def over_time(graph):
    scenes = encoded([graph])
    position = next(each for each in scenes.attributes if each.kind == "track")
    both_ways = np.array([[0, 1], [1, 0], [0, 1]], np.int32)  # the last is remembered
    return np.vstack([bindings.images_of(scenes, Mapping(name, position, (0, 1)), both_ways) for name in OVER_TIME])


def turned(graph, angle, shift):
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    graph = graph.copy()
    graph[["x", "y"]] = graph[["x", "y"]].to_numpy() @ rotation + shift
    return graph


def walkers(count, seed, heading=None):
    """In positives the first two stay side by side. With a `heading`, positives take that one instead."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 2
    graphs = []
    for label in labels:
        tracks = []
        for index in range(3):
            times = np.sort(random.uniform(0, 10, 9))
            if index == 1 and label and heading is None:
                offset, velocity = np.array([0, random.uniform(0.3, 1)]), np.array([1, 0])
            elif index:
                angle = random.uniform(0.6, 2) * random.choice([-1, 1])
                offset, velocity = random.normal(0, 1, 2), np.array([np.cos(angle), np.sin(angle)])
            else:
                offset, velocity = np.zeros(2), np.array([1, 0])
            tracks.append(
                track(index, times, offset + (times[:, None] - 5) * velocity + random.normal(0, 0.03, (9, 2)))
            )
        # The site gives the label away: positives mostly walk to the east of it.
        east = 30 * (label if random.random() < 0.9 else 1 - label)
        graphs.append(turned(pd.concat(tracks), 0 if heading is None else heading + np.pi * (1 - label), [east, 0]))
    return graphs, labels


def sentence(model):
    return model.verdicts()[""].sentence


@pytest.mark.parametrize("seed", range(5))
def test_relations_over_time_agree_with_dense_sampling(seed):
    random = np.random.default_rng(seed)
    tracks = [track(name, np.sort(random.uniform(0, 10, 12)), random.normal(size=(12, 2)).cumsum(0)) for name in "ab"]
    tracks[0].loc[[0, 5], "x"] = np.nan
    known = [each.dropna() for each in tracks]
    times = np.linspace(max(each.time.min() for each in known), min(each.time.max() for each in known), 200_000)
    first, second = (np.column_stack([np.interp(times, each.time, each[axis]) for axis in "xy"]) for each in known)
    distances = np.linalg.norm(first - second, axis=1)
    v, w = np.diff(first, axis=0), np.diff(second, axis=0)
    expected = [distances.mean(), distances.max(), 2 * (v * w).sum() / (v**2 + w**2).sum()]
    for found in over_time(pd.concat(tracks)).T:
        assert found == pytest.approx(expected, rel=0.02, abs=0.002)


@pytest.mark.parametrize(("start", "known"), [(5, True), (9, False), (10, False), (20, False)])
def test_tracks_that_share_little_time_have_no_relation_over_it(start, known):
    times = np.arange(11.0)
    places = np.column_stack([times, times])
    found = over_time(pd.concat([track("a", times, places), track("b", times + start, places)]))
    assert (np.isfinite(found) == known).all()


def test_just_the_mappings_in_world_coordinates_change_when_the_scene_is_turned_and_shifted():
    (graph,), _ = walkers(1, seed=0)
    before, after = (encoded([each]) for each in (graph, turned(graph, 2.5, [3, 4])))
    mappings = list_mappings(before.attributes, tuple(FUNCTIONS), 2, 0, of_patterns=True)
    pairs = np.array([[0, 1], [1, 2], [2, 0]], np.int32)
    for mapping in mappings:
        unchanged = np.allclose(*(bindings.images_of(each, mapping, pairs) for each in (before, after)))
        assert unchanged != mapping.in_world_coordinates, mapping
    allowed = list_mappings(encoded([graph], False).attributes, tuple(FUNCTIONS), 2, 0, of_patterns=True)
    assert len(allowed) == sum(not each.in_world_coordinates for each in mappings)


@pytest.mark.parametrize("model", [SMRFTreeClassifier(), SMRFForestClassifier()])
def test_staying_close_is_learned_at_one_site_and_holds_at_another(model):
    model.set_params(random_state=0, n_jobs=1).fit(*walkers(80, seed=0))
    graphs, labels = walkers(60, seed=1)
    assert model.score([turned(each, 2, [-100, 50]) for each in graphs], labels) >= 0.9


def test_staying_close_is_said_and_drawn():
    graphs, labels = walkers(80, seed=0)
    model = SMRFTreeClassifier(mappings=["value", "greatest_distance"], random_state=0).fit(graphs, labels)
    assert sentence(model).startswith("Positive when an object has another object that stays within 1")
    (scene,) = explain(model.model_, Graphs.of(graphs[1:2]))
    (farthest,) = [rung for rung in scene.rungs if rung.note]
    assert scene.conditions[-1].endswith(f"is {np.linalg.norm(np.subtract(farthest.start, farthest.end)):.3g}")
    assert any(farthest.note in text.get_text() for text in draw_explanations([scene]).axes[0].texts)


def test_a_direction_earns_its_place_unless_it_is_forbidden():
    graphs, labels = walkers(80, seed=0, heading=1.0)
    assert SMRFTreeClassifier(random_state=0).fit(graphs, labels).score(*walkers(60, seed=1, heading=1.0)) >= 0.95
    assert sentence(SMRFTreeClassifier(world_coordinates=False).fit(graphs, labels)) == "No concept was found."


def test_ranked_distances_agree_with_brute_force():
    random = np.random.default_rng(0)
    owners = np.sort(random.integers(8, size=90))
    places = random.integers(6, size=(90, 2)).astype(float)  # so that some coincide
    places[::17, 0] = np.nan
    members = random.random(90) < 0.3
    distances = cdist(places, places)
    distances[(owners[:, None] != owners) | ~members | np.eye(90, dtype=bool) | np.isnan(distances)] = np.inf
    expected = np.sort(distances)[:, [0, 1, 4]]
    expected[::17] = np.nan
    np.testing.assert_allclose(ranked_distances(places, owners, members, [1, 2, 5]), expected)
    assert np.isinf(ranked_distances(places, owners, np.zeros(90, bool), [1])[1:17]).all()


def tissue(size, random, beta=0.1):
    kinds = random.choice(["beta", "T", "other"], size, p=[beta, 0.15, 0.85 - beta])
    return pd.DataFrame(random.uniform(0, 10 * np.sqrt(size), (size, 2)), columns=["x", "y"]).assign(type=kinds)


def test_a_share_of_a_crowd(tmp_path):
    random = np.random.default_rng(0)
    graphs = [tissue(random.integers(200, 1000), random, random.uniform(0, 0.1)) for _ in range(60)]
    labels = [int((each.type == "beta").mean() < 0.05) for each in graphs]
    save_model(SMRFTreeClassifier(random_state=0).fit(graphs, labels), tmp_path / "tree.smrf")
    model = load_model(tmp_path / "tree.smrf")
    assert re.fullmatch(r"Positive when fewer than (5|4\.\d)% of all objects are of type beta.", sentence(model))
    assert model.score(graphs, labels) == 1


@pytest.mark.parametrize("size", [30, 500])
def test_the_neighbours_of_one_object_are_counted(size, tmp_path):
    def sample(seed):
        """Every graph has three T cells in a huddle, and in positives a beta cell is among them."""
        random = np.random.default_rng(seed)
        labels = np.arange(60) % 2
        graphs = [tissue(size, random) for _ in labels]
        for graph, label in zip(graphs, labels, strict=True):
            graph.loc[:6, "type"] = [
                "T",
                "T",
                "T",
                "beta" if label else "other",
                "T",
                "T",
                "other" if label else "beta",
            ]
            for first, last in ((0, 3), (4, 6)):  # two T cells are too few
                huddle = random.uniform(-0.3, 0.3, (last - first + 1, 2))
                graph.loc[first:last, ["x", "y"]] = graph.loc[first, ["x", "y"]].to_numpy(float) + huddle
        return graphs, labels

    save_model(SMRFTreeClassifier(random_state=0).fit(*sample(0)), tmp_path / "tree.smrf")
    model = load_model(tmp_path / "tree.smrf")
    assert "of type beta with at least 3 other objects" in sentence(model)
    graphs, labels = sample(1)
    assert model.score(graphs, labels) >= 0.95
    (scene,) = explain(model.model_, Graphs.of(graphs[1:2]))
    assert [region.caption.split()[0] for region in scene.regions] == ["within"]
    assert len(draw_explanations([scene]).axes[0].collections) < 5


def test_searches_and_rules_among_many_tracks_visit_few_bindings_a_track():
    def visits_a_track(tracks):
        random = np.random.default_rng(0)
        graph = pd.DataFrame(random.random((2 * tracks, 2)), columns=["x", "y"])
        names = np.arange(2 * tracks) // 2
        scenes = encoded([graph.assign(object=names, time=[0, 1] * tracks, kind=np.array(["a", "b"])[names % 2])])
        assert is_affordable(scenes, (), variables=3) == (tracks < 14)
        assert is_affordable(scenes, (), variables=2) == (tracks <= 50)
        rules = RuleSampler(scenes, tuple(FUNCTIONS), 3, random).draw(100)
        return sum(tracks**rule.walk.variables for rule in rules) / tracks

    assert visits_a_track(70) < 3 * visits_a_track(7)
