import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score

from smrf_cli import InputError, SMRFTreeClassifier, read_graphs
from tests.helpers import outside_data, scenes


def fit(graphs, labels, **settings):
    return SMRFTreeClassifier(random_state=0, **settings).fit(graphs, labels)


def auc(model, graphs, labels):
    return roc_auc_score(labels, model.predict_proba(graphs)[:, 1])


def random_graphs(count, seed, **widths):
    random = np.random.default_rng(seed)
    columns = [f"{name}_{index}" for name, width in widths.items() for index in range(width)]
    return [pd.DataFrame(random.random((random.integers(1, 5), len(columns))), columns=columns) for _ in range(count)]


@pytest.mark.parametrize(("learner", "floor"), [("default", 0.99), ("paper", 0.9)])
@pytest.mark.parametrize("concept", ["red_above_green", "red_near_green", "light_on_right"])
def test_learns_the_papers_concepts(concept, learner, floor):
    model = fit(*scenes(concept, 0, 100), learner=learner)
    assert auc(model, *scenes(concept, 0, 150, seed=1)) > floor


def test_tree_reads_in_the_datas_units():
    graphs, labels = scenes(each=100)
    text = str(fit([graph.assign(**graph.filter(like="color") * 255) for graph in graphs], labels))
    centres = sorted(tuple(map(float, each.split(","))) for each in re.findall(r"'s color is near \((.*?)\)", text))
    np.testing.assert_allclose(centres, [(51, 204, 51), (204, 51, 51)], atol=10)


def test_shuffled_labels_give_no_question():
    graphs, labels = scenes(distractors=3, each=100)
    trees = [fit(graphs, np.random.default_rng(seed).permutation(labels)).trees_[1] for seed in range(10)]
    assert sum(not tree.steps for tree in trees) >= 9


@pytest.mark.parametrize("learner", ["default", "paper"])
def test_units_origin_order_and_threads_change_nothing(learner):
    graphs, labels = scenes(distractors=5)
    moved = [(graph * [1e4, 1e4, 255, 255, 255] + [5e8, -3e6, 0, 0, 0]).iloc[::-1, ::-1] for graph in graphs]
    expected = fit(graphs, labels, learner=learner).predict_proba(graphs)
    np.testing.assert_array_equal(fit(graphs, labels, learner=learner, n_jobs=2).predict_proba(graphs), expected)
    assert auc(fit(moved, labels, learner=learner), moved, labels) == pytest.approx(
        roc_auc_score(labels, expected[:, 1]), abs=0.02
    )


@pytest.mark.parametrize("learner", ["default", "paper"])
def test_constant_attributes_and_identical_objects(learner):
    labels = np.arange(40) % 2
    same = [pd.DataFrame({"position_x": [1.0] * 3, "position_y": 2.0, "size": 0.0})] * 40
    assert not fit(same, labels, learner=learner).statistics()["questions"]
    marked = [graph.assign(position_x=[1, 1, 1 + label]) for graph, label in zip(same, labels, strict=True)]
    assert auc(fit(marked, labels, learner=learner), marked, labels) == 1


def test_small_empty_and_gappy_graphs_take_the_error_branch():
    graphs, labels = scenes()
    model, positive = fit(graphs, labels), graphs[labels.argmax()]
    odd = [positive, positive[:1], positive[:0], positive.assign(color_g=np.nan)]
    assert model.predict(odd).tolist() == [1, 0, 0, 0]


def test_lacking_an_attribute_can_be_the_concept():
    graphs, labels = random_graphs(80, 0, a=2, b=2), np.arange(80) % 2
    for graph in graphs[1::2]:
        graph.loc[0, "b_0"] = np.nan
    assert fit(graphs, labels).score(graphs, labels) == 1


def test_attribute_of_six_dimensions_and_a_category():
    random = np.random.default_rng(0)
    graphs, labels = random_graphs(400, 1, spectrum=6), np.arange(400) % 2
    for index, graph in enumerate(graphs):
        if index % 4:
            graph.iloc[0] = random.normal(0.3, 0.04, 6)
        graph["metal"] = ["iron" if index % 2 else "tin", *random.choice(["iron", "tin", "lead"], len(graph) - 1)]
    model = fit(graphs[:200], labels[:200])
    assert auc(model, graphs[200:], labels[200:]) > 0.99
    assert "A's metal is iron" in str(model)


def test_a_second_leaf_is_expanded_for_either_or():
    graphs = random_graphs(600, 2, a=2, b=1)
    labels = np.array([((np.hypot(g.a_0 - 0.3, g.a_1 - 0.6) < 0.2) | (g.b_0 > 0.88)).any() for g in graphs])
    model = fit(graphs[:300], labels[:300])
    assert len(model.trees_[1].steps) == 2
    assert auc(model, graphs[300:], labels[300:]) > 0.99


def test_works_in_scikit_learn():
    graphs, labels = scenes(distractors=0, each=80)
    words = np.where(labels, "yes", "no")
    assert cross_val_score(SMRFTreeClassifier(random_state=0), graphs, words, scoring="roc_auc", cv=3).min() > 0.95
    search = GridSearchCV(SMRFTreeClassifier(random_state=0), {"max_questions": [0, 4]}, cv=2, n_jobs=2)
    assert search.fit(graphs, words).best_params_ == {"max_questions": 4}


def test_label_and_id_columns_in_a_frame_are_not_attributes():
    graphs, labels = scenes()
    leaky = [g.assign(label=label, object_id=int(label)) for g, label in zip(graphs, labels, strict=True)]
    assert [each.name for each in fit(leaky, labels).graph_schema_.attributes] == ["color", "position"]


def test_bad_arguments():
    graphs, labels = scenes(each=5)
    with pytest.raises(InputError, match="learner='best'"):
        fit(graphs, labels, learner="best")
    with pytest.raises(InputError, match="one label for each"):
        fit(graphs, labels[1:])
    with pytest.raises(InputError, match="list of graphs"):
        fit(graphs[0], labels)


@pytest.mark.parametrize("name", ["red_above_green_matched", "three_tower", "blue_between", "either_pair"])
def test_independent_scenes(name):
    graphs, labels = read_graphs(outside_data(f"../scenes/{name}.csv"))
    assert cross_val_score(SMRFTreeClassifier(random_state=0), graphs, labels, scoring="roc_auc").mean() > 0.98


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("marker", [-3.4028235e38, 1e100])
def test_a_no_data_marker_does_no_harm(marker):
    graphs, labels = scenes()
    graphs = [graph.assign(flag=0.0) for graph in graphs]
    graphs[labels.argmax()].loc[0, ["position_x", "flag"]] = marker
    assert auc(fit(graphs, labels), graphs, labels) > 0.98
