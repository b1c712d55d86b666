"""Questions beyond coloured dots, the forest, and explanations."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation
from sklearn.metrics import roc_auc_score

from smrf_cli import InputError, SMRFForestClassifier, SMRFTreeClassifier, load_model, read_graphs, save_model
from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.data.generators.motion import STORIES, generate_story
from smrf_cli.data.generators.scenes import CONCEPTS, find_matches
from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.models.graphs.encoding import encode
from smrf_cli.models.graphs.schema import infer_schema
from tests.helpers import outside_data, scenes


def image(graph, function, attribute, objects):
    graphs = Graphs.of([graph])
    encoded, _ = encode(infer_schema(graphs, None, None, False), graphs)
    own = next(each for each in encoded.attributes if each.name == attribute)
    points = bindings.map_bindings(
        encoded, Mapping(function, own, tuple(range(len(objects)))), np.array([objects], np.int32)
    )
    return points.origin + points.standard[:, 0]


def test_angles_and_frames_in_the_plane():
    graph = pd.DataFrame({"position_x": [1.0, 1, 3], "position_y": [1.0, 4, 1], "heading": [90.0, 350, 10]})
    assert image(graph, "angle", "position", [0, 1, 2]) == pytest.approx([90])
    assert image(graph, "swing", "heading (as an angle)", [1, 2]) == pytest.approx([20])
    assert image(graph, "turn", "heading (as an angle)", [2, 1]) == pytest.approx(
        [np.cos(np.pi / 9), np.sin(np.pi / 9)]
    )
    assert image(graph, "own_frame", "position by heading (as an angle)", [2, 0]) == pytest.approx([0, -2])


def test_orientations_agree_with_scipy():
    rotations, places = Rotation.random(2, random_state=0), np.array([[1.0, 2, 3], [0, 5, -1]])
    graph = pd.DataFrame(
        np.hstack([places, rotations.as_quat() * [[1], [-1]]]), columns=["x", "y", "z", "qx", "qy", "qz", "qw"]
    )
    relative = rotations[1].inv() * rotations[0]
    assert image(graph, "turn", "orientation", [0, 1]) == pytest.approx(relative.as_matrix().ravel())
    assert image(graph, "swing", "orientation", [0, 1]) == pytest.approx([np.degrees(relative.magnitude())])
    assert image(graph, "own_frame", "position by orientation", [0, 1]) == pytest.approx(
        rotations[1].inv().apply(places[0] - places[1])
    )


def test_tracks_with_different_times():
    graph = pd.DataFrame({"object": list("abaaba"), "time": [13, 10, 10, 11, 14, 12], "depth": [1, 10, 0, 4, 6, 7.0]})
    expected = {"closest": 1, "closest_time": 2, "approach": 7, "retreat": 6}
    assert {name: image(graph, name, "depth", [0, 1]).item() for name in expected} == pytest.approx(expected)
    figures = {"change in depth": 1, "mean velocity of depth": 1 / 3, "highest depth": 7, "top speed of depth": 6}
    assert {name: image(graph, "value", name, [0]).item() for name in figures} == pytest.approx(figures)


def round_trip(model, graphs, tmp_path):
    save_model(model, tmp_path / "model.smrf")
    loaded = load_model(tmp_path / "model.smrf")
    pd.testing.assert_frame_equal(loaded.explain(graphs), model.explain(graphs))
    assert str(loaded) == str(model)


@pytest.mark.parametrize("concept", STORIES)
def test_generated_stories(concept, tmp_path):
    def story(seed):
        groups = generate_story(STORIES[concept], 5, 100, 100, seed).groupby("graph", sort=False)
        return [graph for _, graph in groups], groups.label.first().to_numpy()

    (seen, seen_labels), (graphs, labels) = story(1), story(2)
    model = SMRFTreeClassifier(random_state=0).fit(seen, seen_labels)
    assert roc_auc_score(labels, model.predict_proba(graphs)[:, 1]) > 0.97
    round_trip(model, graphs, tmp_path)

    def blind(graph):
        return graph[graph.time == 2].drop(columns="time") if "time" in graph else graph.filter(regex="position|color")

    guesser = SMRFTreeClassifier(random_state=0).fit(list(map(blind, seen)), seen_labels)
    assert roc_auc_score(labels, guesser.predict_proba(list(map(blind, graphs)))[:, 1]) < 0.6


def made_graphs(draw, holds, count=240, seed=0):
    random, classes = np.random.default_rng(seed), ([], [])
    while min(map(len, classes)) < count // 2:
        graph = pd.DataFrame(draw(random))
        classes[bool(holds(graph))].append(graph)
    return [graph for pair in zip(*classes, strict=False) for graph in pair], np.arange(count) % 2


RULES = {
    "have the same suit": (lambda r: {"suit": r.choice(list("abcdefgh"), 4)}, lambda g: g.suit.duplicated().any()),
    "suit is b or e": (lambda r: {"suit": r.choice(list("abcdefgh"), 3)}, lambda g: g.suit.isin(["b", "e"]).any()),
    "mass is at least": (lambda r: {"mass": r.random(3)}, lambda g: (g.mass > 0.8).any()),
    "+": (lambda r: {"p_x": r.normal(size=2), "p_y": r.normal(size=2)}, lambda g: (g.p_x + g.p_y > 1).any()),
    "is not near": (
        lambda r: {"p_x": r.normal(size=2), "p_y": r.normal(size=2)},
        lambda g: (np.hypot(g.p_x, g.p_y) > 1.6).any(),
    ),
    "round to": (lambda r: {"heading": r.uniform(0, 360, 3)}, lambda g: ((g.heading + 30) % 360 < 60).any()),
}


@pytest.mark.parametrize("wording", RULES)
def test_regions_of_each_shape(wording):
    graphs, labels = made_graphs(*RULES[wording])
    model = SMRFTreeClassifier(random_state=0).fit(graphs[:160], labels[:160])
    assert model.score(graphs[160:], labels[160:]) > 0.93
    assert wording in str(model)
    assert model.statistics()["questions"] <= 2


def test_hundreds_of_dimensions_and_few_graphs(tmp_path):
    random, labels = np.random.default_rng(0), np.arange(260) % 2
    values = random.normal(size=(260, 4, 300))
    values[labels == 1, 0, 40:45] = random.normal(2, 0.3, (130, 5))
    graphs = [pd.DataFrame(each).add_prefix("f") for each in values]
    model = SMRFTreeClassifier(random_state=0).fit(graphs[:60], labels[:60])
    assert roc_auc_score(labels[60:], model.predict_proba(graphs[60:])[:, 1]) > 0.97
    assert not SMRFTreeClassifier(random_state=0).fit(graphs[:60], random.permutation(labels[:60])).trees_[1].steps
    round_trip(model, graphs, tmp_path)


def molecules(count, seed=0):
    """Positive if a nitrogen has a double bond to an oxygen."""
    random, graphs, labels = np.random.default_rng(seed), [], []
    for _ in range(count):
        atoms = pd.DataFrame({"object": list("pqrstu"), "element": random.permutation(list("NNOOCC"))})
        bonds = pd.DataFrame(
            {"source": list("pqrst"), "target": list("qrstu"), "order": random.choice(["single", "double"], 5)}
        )
        pairs = atoms.element[:-1].to_numpy() + atoms.element[1:].to_numpy()
        graphs.append((atoms, bonds))
        labels.append((pd.Series(pairs).isin(["NO", "ON"]) & (bonds.order == "double")).any())
    return graphs, np.array(labels)


def test_edges_with_attributes(tmp_path):
    graphs, labels = molecules(260)
    model = SMRFTreeClassifier(random_state=0).fit(graphs[:200], labels[:200])
    assert model.score(graphs[200:], labels[200:]) == 1
    round_trip(model, graphs, tmp_path)
    with pytest.raises(InputError, match="asks about edges"):
        model.predict([atoms for atoms, _ in graphs])


@pytest.mark.parametrize(
    "model", [SMRFTreeClassifier(random_state=0), SMRFForestClassifier(rules=200, n_estimators=100, random_state=0)]
)
def test_three_classes_and_any_spelling(model, tmp_path):
    random = np.random.default_rng(0)
    graphs = [pd.DataFrame({"mass": random.random(2), "hue": random.choice(list("abcde"), 2)}) for _ in range(300)]
    labels = np.array(
        ["heavy" if (g.mass > 0.8).any() else "amber" if (g.hue == "a").any() else "plain" for g in graphs]
    )
    graphs = [
        g.assign(hue=g.hue.replace("a", "b")) if label == "heavy" else g
        for g, label in zip(graphs, labels, strict=True)
    ]
    assert model.fit(graphs[:200], labels[:200]).score(graphs[200:], labels[200:]) > 0.95
    np.testing.assert_allclose(model.predict_proba(graphs).sum(axis=1), 1)
    round_trip(model, graphs, tmp_path)
    two = np.where(labels == "heavy", "heavy", "light")  # the concept is the lesser label's
    assert model.fit(graphs[:200], two[:200]).score(graphs[200:], two[200:]) > 0.95


def test_forest_is_calibrated_repeatable_and_ranks_the_relation():
    (graphs, labels), (new_graphs, new_labels) = scenes(each=100), scenes(each=300, seed=1)
    flipped = [each.copy() for each in (labels, new_labels)]
    for each in flipped:
        each[np.argsort(each, kind="stable")[::10]] ^= 1  # exactly a tenth of each class
    model = SMRFForestClassifier(rules=200, n_estimators=100, random_state=0).fit(graphs, flipped[0])
    probabilities = model.predict_proba(new_graphs)[:, 1]
    assert roc_auc_score(new_labels, probabilities) > 0.95
    for side in (probabilities > 0.5, probabilities <= 0.5):
        assert probabilities[side].mean() == pytest.approx(flipped[1][side].mean(), abs=0.08)
    assert set(model.ranking_.feature[:2]) == {"color: value", "position: difference"}
    np.testing.assert_array_equal(
        model.set_params(n_jobs=2).fit(graphs, flipped[0]).predict_proba(new_graphs)[:, 1], probabilities
    )


def test_named_objects_are_the_concepts_and_a_removed_one_is_located():
    model, (graphs, labels) = (
        SMRFTreeClassifier(random_state=0).fit(*scenes(distractors=5, each=100)),
        scenes(distractors=5, each=150, seed=1),
    )
    named, concept = model.explain(graphs), CONCEPTS["red_above_green"]
    found = named[(named.prediction == 1) & (labels == 1)].dropna()
    right = [
        {int(row.object_A), int(row.object_B)} in map(set, find_matches(concept, graphs[row.Index].to_numpy()))
        for row in found.itertuples()
    ]
    assert len(right) > 140
    assert np.mean(right) >= 0.95
    assert named[named.probability < 0.4].object_A.isna().all()

    pairs = [graph for graph, label in zip(*scenes(distractors=0, each=6, seed=2), strict=True) if label]
    lacking = [graph.iloc[[index % 2]] for index, graph in enumerate(pairs)]
    for graph, (_, row) in zip(lacking, model.locate(lacking).iterrows(), strict=True):
        assert len(find_matches(concept, np.vstack([graph, row[graph.columns].to_numpy(float)]))) == 1


@pytest.mark.parametrize("least_size", [0, 0.5])
def test_a_located_object_lacks_what_the_concept_lacks(least_size):
    random = np.random.default_rng(0)
    graphs = [
        pd.DataFrame({"size": random.random(3), "mass": np.where(random.random(3) < 0.3, np.nan, random.random(3))})
        for _ in range(200)
    ]
    labels = [((graph["size"] > least_size) & graph["mass"].isna()).any() for graph in graphs]
    model = SMRFTreeClassifier(random_state=0).fit(graphs, labels)
    located = model.locate([pd.DataFrame({"size": [0.1], "mass": [0.5]})])
    assert model.predict([located.reindex(columns=["size", "mass"])]).all()


def test_an_exploding_plan_is_refused():
    graphs = [pd.DataFrame({"mass": np.arange(1500.0)})] * 4
    with pytest.raises(InputError, match="Use the default learner"):
        SMRFTreeClassifier("paper").fit(graphs, [0, 1, 0, 1])
    model = SMRFTreeClassifier(random_state=0).fit(*scenes("light_on_right", 0))
    with pytest.raises(InputError, match="Split them into smaller graphs"):
        model.predict([scenes()[0][0].iloc[np.zeros(200_000, int)]])


@pytest.mark.parametrize(
    ("name", "count", "objects"), [("BZR_graph_indicator.txt", 405, 14479), ("musk1.arff", 92, 476)]
)
def test_public_formats(name, count, objects):
    graphs, labels = read_graphs(outside_data(name))
    assert (len(graphs), len(graphs.objects), len(set(labels))) == (count, objects, 2)
