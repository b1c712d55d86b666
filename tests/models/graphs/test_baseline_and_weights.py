from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, brier_score_loss
from sklearn.model_selection import train_test_split

from smrf_cli import GraphBaselineClassifier, InputError, SMRFForestClassifier, load_model, read_graphs, save_model
from smrf_cli.evaluation.precision_recall import average_precision
from smrf_cli.evaluation.tables import brier_score
from smrf_cli.models.graphs.data import GraphData
from tests.helpers import headline

BAGS = """\
@relation bags
@attribute bag {a,b,c}
@attribute objects relational
@attribute x numeric
@end objects
@attribute class {0,1}
@data
a,"0.5\\n1.5",1,{6}
b,"2.5",0
c,"3.5\\n4.5",0
"""


@pytest.fixture
def objects(smrf):
    """Twelve graphs of two objects. The three positives weigh 9, and the others 1."""
    graph = np.arange(24) // 2
    label = (graph % 4 == 0).astype(int)
    sizes = np.random.default_rng(0).random(24)
    frame = pd.DataFrame({"graph": [f"g{each}" for each in graph], "label": label, "size": sizes, "w": 1 + 8 * label})
    frame.to_csv("g.csv", index=False)
    return frame


def write_spec(keys="ignore: w", path="g.csv"):
    models = "models: {base: {kind: baseline}}\nevaluation: {folds: 3}"
    Path("s.yaml").write_text(f"data: {{d: {{path: {path}, {keys}}}}}\n{models}")


def trained_share(smrf):
    smrf("train", "s.yaml")
    return load_model("results/s/models/d/base.smrf").priors_[1]


def test_the_baseline_runs_through_the_commands(smrf, objects):
    write_spec()
    assert "Brier" in smrf("cv", "s.yaml")
    for metric, value in {"auc": 0.5, "average_precision": 0.25, "brier": 0.25 * 0.75, "accuracy": 0.75}.items():
        assert headline("results/s", metric) == pytest.approx(value)
    assert "p = 0.250" in smrf("train", "s.yaml")
    objects[["graph"]].to_csv("new.csv", index=False)
    smrf("predict", "results/s/models/d/base.smrf", "new.csv", "--out", "p.csv")
    assert pd.read_csv("p.csv")[["probability", "prediction"]].to_numpy().tolist() == [[0.25, 0]] * 12
    assert "no concept" in smrf("locate", "results/s/models/d/base.smrf", "g.csv", "--out", "l.csv", status=2)
    smrf("report", "results/s")
    assert "<th>AP</th><th>Brier</th>" in Path("results/s/report.html").read_text()
    assert "{kind: baseline}" in smrf("init", "g.csv")


def test_the_baselines_estimator_with_three_classes(objects):
    graphs, _ = read_graphs("g.csv")
    save_model(GraphBaselineClassifier().fit(graphs, list("aabc") * 3), "m.smrf")
    model = load_model("m.smrf")
    assert model.predict_proba(graphs[:1]).tolist() == [[0.5, 0.25, 0.25]]
    assert "label a: p = 0.500, label b: p = 0.250" in str(model)


def test_weights_reach_the_model_and_are_no_attribute(smrf, objects):
    write_spec()
    smrf("cv", "s.yaml")
    write_spec("weight: w")
    assert "attributes: size (number); weights: 1 to 9" in smrf("cv", "s.yaml")
    assert headline("results/s", "accuracy") == 0.25  # not the cached fits, and scores are not weighted
    assert trained_share(smrf) == pytest.approx(0.75)


def test_weights_on_one_row_and_not_in_the_test_file(smrf, objects):
    objects.assign(w=objects.w.where(objects.index % 2 == 1)).to_csv("g.csv", index=False)
    objects.drop(columns="w").assign(size=objects["size"] + 1).to_csv("t.csv", index=False)
    write_spec("weight: w, test: t.csv")
    assert trained_share(smrf) == pytest.approx(0.75)


def test_weights_in_the_table_of_labels(smrf, objects):
    objects[["graph", "size"]].to_csv("g.csv", index=False)
    objects[["graph", "label", "w"]].drop_duplicates()[::-1].to_csv("labels.csv", index=False)
    write_spec("labels: labels.csv, weight: w")
    assert trained_share(smrf) == pytest.approx(0.75)


def test_weights_of_bags(smrf):
    Path("b.arff").write_text(BAGS)
    write_spec("", "b.arff")
    assert trained_share(smrf) == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([9, 2], "graph 'g0' has two weights"),
        ([9, -1], "give a weight from 0 up"),
        ([None, None], "graph 'g0' has no weight"),
        ([9, "heavy"], "line 3"),
        ([9, np.inf], "line 3"),
    ],
)
def test_bad_weights(smrf, objects, cells, message):
    objects.assign(w=[*cells, *objects.w[2:]]).to_csv("g.csv", index=False)
    write_spec("weight: w")
    assert message in smrf("cv", "s.yaml", status=2)


@pytest.mark.parametrize(("column", "message"), [("v", "there is no column 'v'"), ("label", "a column of its own")])
def test_bad_columns_of_weights(smrf, objects, column, message):
    write_spec(f"weight: {column}")
    assert message in smrf("cv", "s.yaml", status=2)


def test_read_graphs_carries_weights_through_a_split(objects):
    graphs, labels = read_graphs("g.csv", weight="w")
    assert list(graphs.objects) == ["size"]
    some, _, own_labels, _ = train_test_split(graphs, labels, test_size=4, stratify=labels, random_state=0)
    assert GraphBaselineClassifier().fit(some, own_labels).priors_[1] == pytest.approx(0.75)
    assert GraphBaselineClassifier().fit(graphs, labels, sample_weight=np.ones(12)).priors_[1] == 0.25
    with pytest.raises(InputError, match="needs 12 weights"):
        GraphBaselineClassifier().fit(graphs, labels, sample_weight=[1, 2])
    with pytest.raises(InputError, match="label '1' has a weight of zero"):
        GraphBaselineClassifier().fit(graphs, labels, sample_weight=1 - labels)


def test_learners_get_positive_weights_with_a_mean_of_one(objects):
    graphs, labels = read_graphs("g.csv")

    def prepared(weights):
        return GraphData.of_labels(graphs, labels, np.arange(2), positive=1, weights=weights).for_learning()

    data = prepared(np.arange(12.0) % 3 * 100)
    assert data.graphs.names.tolist() == [f"g{each}" for each in range(12) if each % 3]
    assert data.weights == pytest.approx([2 / 3, 4 / 3] * 4)
    assert prepared(np.full(12, 0.3)).weights is None


@pytest.mark.parametrize("heavy", [0, 1])
def test_the_forest_follows_the_heavy_graphs(heavy):
    """Half of the graphs are positive when large, and the others when small."""
    random = np.random.default_rng(0)
    sizes = random.random(120)
    half = np.arange(120) % 2
    graphs = [pd.DataFrame({"size": [size]}) for size in sizes]
    forest = SMRFForestClassifier(n_estimators=30, rules=30, max_objects=1, random_state=0)
    forest.fit(graphs, (sizes > 0.5) == half, sample_weight=np.where(half == heavy, 50, 1))
    large, small = forest.predict_proba([pd.DataFrame({"size": [size]}) for size in (0.8, 0.2)])[:, heavy]
    assert large > 0.8
    assert small < 0.2
    assert forest.describe()


def test_the_forest_is_calibrated_to_the_weights():
    random = np.random.default_rng(0)
    graphs = [pd.DataFrame({"size": random.random(2)}) for _ in range(120)]
    labels = np.arange(80) % 2
    forest = SMRFForestClassifier(n_estimators=30, rules=30, max_objects=1, random_state=0)
    forest.fit(graphs[:80], labels, sample_weight=1 + 3 * labels)
    assert forest.predict_proba(graphs[80:])[:, 1].mean() == pytest.approx(0.8, abs=0.06)


def test_metrics_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    truth = random.random(50) < 0.3
    scores = random.random(50).round(1)
    assert average_precision(truth, scores) == pytest.approx(average_precision_score(truth, scores))
    both = np.column_stack([1 - scores, scores])
    assert brier_score(truth.astype(int), both) == pytest.approx(brier_score_loss(truth, scores))
    assert brier_score(np.array([0, 2]), np.array([[1, 0, 0], [0.5, 0, 0.5]])) == 0.25
    assert np.isnan([average_precision(np.full(50, side), scores) for side in (True, False)]).all()
