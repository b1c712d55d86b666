"""The default learner on concepts that count and deny, and what it says of them."""

import re

import numpy as np
import pandas as pd
import pytest

from smrf_cli import InputError, SMRFTreeClassifier, load_model, read_graphs, save_model
from smrf_cli.experiment.generation import generate_objects
from smrf_cli.experiment.spec import SceneRecipe
from tests.helpers import outside_data, scenes

SENTENCES = {
    "no_red_square": "there is no red square",
    "all_reds_round": "every red object is a circle",
    "exactly_two_red": "there are exactly 2 red objects",
    "at_least_three_red": "there are at least 3 red objects",
    "more_red_than_blue": "there are more red objects than blue objects",
    "largest_is_red": "a red object has the greatest size",
    "nearest_is_green": "a red object has a green object as its nearest",
    "red_alone": "a red object has no other object within 0.3",
    "red_far_from_blues": "a red object has no blue object within 0.4",
    "twins": "an object has another object with the same color and the same shape",
}


def generated(concept, seed=0, **recipe):
    objects = generate_objects(SceneRecipe(concept=concept, **{"graphs": 300} | recipe), seed)
    groups = [rows for _, rows in objects.groupby("graph", sort=False)]
    graphs = [rows.drop(columns=["graph", "label"]).reset_index(drop=True) for rows in groups]
    return graphs, np.array([rows["label"].iloc[0] for rows in groups])


def fit(graphs, labels, **arguments):
    return SMRFTreeClassifier(random_state=0).fit(graphs, labels, **arguments)


def verdict(model):
    (only,) = model.verdicts().values()
    return only


@pytest.mark.parametrize("concept", SENTENCES)
def test_the_sentence_is_the_concept_and_survives_a_file(concept, tmp_path):
    model = fit(*generated(concept))
    assert str(model).startswith(f"Positive when {SENTENCES[concept]}.\nThat covers 150 of the 150 ")
    graphs, labels = generated(concept, seed=1)
    assert model.score(graphs, labels) >= 0.98
    save_model(model, tmp_path / "model.smrf")
    loaded = load_model(tmp_path / "model.smrf")
    assert str(loaded) == str(model)
    np.testing.assert_array_equal(loaded.predict_proba(graphs), model.predict_proba(graphs))


@pytest.mark.parametrize("concept", ["red_far_from_blues", "three_alternatives"])
def test_the_spelling_of_labels_changes_no_probability(concept):
    graphs, labels = generated(concept, noise=0.02)
    expected = fit(graphs, labels).predict_proba(graphs)
    np.testing.assert_allclose(fit(graphs, 1 - labels).predict_proba(graphs)[:, ::-1], expected)
    for names in (["cat", "dog"], ["dog", "cat"]):
        model = fit(graphs, np.array(names)[labels])
        np.testing.assert_allclose(model.predict_proba(graphs)[:, np.argsort(names)], expected)
        assert verdict(model).sentence.startswith(f"Label {names[1]} when")


def test_a_fifth_of_the_labels_may_be_wrong():
    assert (
        verdict(fit(*generated("largest_is_red", noise=0.2))).sentence
        == f"Positive when {SENTENCES['largest_is_red']}."
    )


def test_printed_counts_add_up_and_give_the_probabilities():
    graphs, labels = generated("three_alternatives", noise=0.1)
    leaves = re.findall(r"p = (\S+)  \((\d+) positive and (\d+) negative", str(fit(graphs, labels)))
    probabilities, positives, negatives = np.array(leaves, float).T
    assert len(leaves) > 1
    assert (positives.sum(), negatives.sum()) == (labels.sum(), (1 - labels).sum())
    np.testing.assert_allclose(probabilities, (positives + 0.5) / (positives + negatives + 1), atol=5e-4)


def test_an_attribute_of_the_scene_is_worded_so():
    sentence = verdict(fit(*generated("red_square_at_night"))).sentence
    assert "the scene's light is night" in sentence
    assert "there is a red square" in sentence


def test_colours_in_channels_are_named_and_swatched():
    said = verdict(fit(*scenes("red_above_green", 2, 100)))
    assert said.swatches.keys() == {"red", "green"}
    assert re.search(r"a (red|green) object A and a (red|green) object B such that . is (above|below)", said.sentence)


def test_where_nothing_is_found_the_best_candidate_is_unproven_and_unused():
    graphs, labels = generated("twins", graphs=80)
    model = fit(graphs, np.random.default_rng(0).permutation(labels))
    assert re.match(
        r"No concept was found.\nThe best candidate, unproven: Positive .*\n.*\n.*\nTry more graphs", str(model)
    )
    assert np.ptp(model.predict_proba(graphs)[:, 1]) == 0


def test_a_ring_is_found_where_every_object_has_two_links():
    def rings(*sizes):
        starts = np.cumsum([0, *sizes])
        ends = [
            (start + i, start + (i + 1) % size) for start, size in zip(starts, sizes, strict=False) for i in range(size)
        ]
        return pd.DataFrame({"object": range(starts[-1]), "mass": 1.0}), pd.DataFrame(
            ends, columns=["source", "target"]
        )

    graphs = [rings(5, 4 + index % 3) if index % 2 else rings(4, 6 + index % 3) for index in range(40)]
    labels = np.arange(40) % 2
    model = fit(graphs, labels)
    assert verdict(model).sentence == "Positive when 5 objects are linked in a ring."


def test_geometry_is_asked_only_of_positions():
    graphs, labels = scenes("red_above_green", 2, 30)
    layout = fit(
        [graph.assign(speed_x=graph["position_y"], speed_y=0.0) for graph in graphs], labels
    ).graph_schema_.layout
    assert [name for name, attribute in layout.items() if attribute.is_position] == ["position"]


def test_weights_decide_between_two_concepts_and_make_no_evidence():
    first, second = generated("exactly_two_red"), generated("largest_is_red")
    graphs, labels = first[0] + second[0], np.r_[first[1], second[1]]
    for concept, weights in [("exactly_two_red", [1, 0.01]), ("largest_is_red", [1, 100])]:
        model = fit(graphs, labels, sample_weight=np.repeat(weights, 300))
        assert verdict(model).sentence == f"Positive when {SENTENCES[concept]}."
        assert model.trees_[1].evidence < 310 * np.log(2)
    with pytest.raises(InputError, match="knows no weights"):
        SMRFTreeClassifier(learner="paper").fit(graphs, labels, sample_weight=np.repeat([1, 2], 300))


def test_weights_that_balance_a_rare_class_keep_the_concept():
    graphs, labels = generated("largest_is_red", positives=20, negatives=700, graphs=None)
    model = fit(graphs, labels, sample_weight=np.where(labels, 35, 1))
    assert verdict(model).sentence == f"Positive when {SENTENCES['largest_is_red']}."


def test_one_huge_graph_leaves_the_others_their_neighbours():
    graphs, labels = generated("largest_is_red")
    huge = pd.concat([graph for graph, label in zip(graphs, labels, strict=True) if not label][:90])
    assert verdict(fit([*graphs, huge], [*labels, 0])).sentence == f"Positive when {SENTENCES['largest_is_red']}."


def test_each_position_has_its_own_nearest():
    random = np.random.default_rng(0)
    graphs = [pd.DataFrame(random.random((6, 4)), columns=["x", "y", "goal_pos_x", "goal_pos_y"]) for _ in range(300)]

    def nearest(points):
        return (np.linalg.norm(points[:, None] - points, axis=2) + 9 * np.eye(6)).argmin(axis=1)

    labels = np.array([(nearest(g.to_numpy()[:, :2]) == nearest(g.to_numpy()[:, 2:])).any() for g in graphs])
    model = fit(graphs[:200], labels[:200])
    assert model.score(graphs[200:], labels[200:]) == 1
    assert "nearest in goal_pos" in verdict(model).sentence


def test_an_unknown_size_is_not_the_greatest_and_a_new_shape_is_no_circle():
    scene = pd.DataFrame({"color": ["red", "blue"], "shape": "circle", "size": [np.nan, 2], "x": 0.0, "y": 0.0})
    assert fit(*generated("largest_is_red")).predict([scene, scene.fillna(3)]).tolist() == [0, 1]
    with pytest.warns(UserWarning, match="not in training: blob"):
        assert fit(*generated("all_reds_round")).predict([scene, scene.assign(shape="blob")]).tolist() == [1, 0]


def test_a_rule_that_never_makes_the_label_likely_says_so():
    graphs, labels = generated("exactly_two_red")
    labels[np.flatnonzero(labels)[:95]] = 0
    assert verdict(fit(graphs, labels)).sentence.startswith("Positive is more likely when there are exactly 2 red")


def test_of_two_colours_the_sentence_names_the_attribute():
    graphs, labels = generated("exactly_two_red")
    model = fit([graph.assign(eye=np.resize(["red", "blue"], len(graph))) for graph in graphs], labels)
    assert verdict(model).sentence == "Positive when there are exactly 2 objects of color red."


def test_a_search_on_a_sample_is_judged_on_all_graphs():
    graphs, labels = generated("red_far_from_blues", graphs=2400)
    said = verdict(fit(graphs, labels))
    assert said.sentence == f"Positive when {SENTENCES['red_far_from_blues']}."
    assert "1,200 of the 1,200" in said.coverage


def test_predictions_name_the_object_that_fits():
    graphs, labels = generated("largest_is_red")
    named = fit(graphs, labels).explain(graphs)["object_A"]
    assert named.isna().tolist() == (labels == 0).tolist()
    assert all(int(named[row]) == graphs[row]["size"].argmax() for row in np.flatnonzero(labels))


@pytest.mark.parametrize(("noise", "floor"), [(0, 0.975), (20, 0.92)])
def test_noisy_zendo(noise, floor):
    def read(task, part):
        stem = f"../noisy_zendo/noisy{task}_{noise}_0_{part}"
        return read_graphs(outside_data(f"{stem}.csv"), edges=outside_data(f"{stem}_contacts.csv"))

    assert np.mean([fit(*read(task, "train")).score(*read(task, "test")) for task in range(1, 5)]) >= floor
