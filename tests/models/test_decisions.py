"""Thresholds: how they are learned, stored and used."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import f1_score

import smrf_cli
from smrf_cli import PCTForestClassifier, load_model, save_model
from smrf_cli.data.containers.hierarchy import Hierarchy
from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.models.decisions import Thresholds
from tests.helpers import ROOT


def labels(cells):
    names = [f"y{place}" for place in range(cells.shape[1])]
    return Targets.of(Table(cells.astype(float), names), names)


def calibrated(rows, seed):
    """Of a common, a rare and a very rare label."""
    random = np.random.default_rng(seed)
    scores = random.beta([2, 0.5, 0.3], [2, 6, 15], (rows, 3))
    return random.random(scores.shape) < scores, scores


def faults(rows, seed=0):
    """The label `rare` is never likelier than not."""
    random = np.random.default_rng(seed)
    features = pd.DataFrame(random.random((rows, 2)), columns=["a", "b"])
    rare = (features.a > 0.8) & (random.random(rows) < 0.3)
    return features, pd.DataFrame({"rare": rare, "common": features.b > 0.5}).astype(int)


def test_each_labels_f1_comes_near_the_best_that_any_threshold_gives():
    truth, scores = calibrated(5000, 0)
    thresholds = Thresholds.learn(labels(truth), scores, np.ones(len(truth)))
    truth, scores = calibrated(20_000, 1)

    def f1(chosen):
        return 2 * (chosen & truth).sum(axis=0) / (chosen.sum(axis=0) + truth.sum(axis=0))

    best = np.max([f1(scores > cut) for cut in np.geomspace(0.01, 0.9, 60)], axis=0)
    assert (f1(thresholds.decide(labels(truth).schema, scores)) > best - 0.02).all()


def test_gaps_and_rows_without_a_score_play_no_part_and_weights_do():
    truth, scores = calibrated(900, 0)
    ones = np.ones(900)
    expected = Thresholds.learn(labels(truth[:300]), scores[:300], ones[:300]).values
    with_gaps = np.where(np.arange(900)[:, None] // 300 == 1, np.nan, truth)
    unscored = np.where(np.arange(900)[:, None] // 300 == 2, np.nan, scores)
    assert Thresholds.learn(labels(with_gaps), unscored, ones).values == pytest.approx(expected)
    assert Thresholds.learn(labels(truth[:300]), scores[:300], np.where(truth[:300, 0], 5.0, 1)).values[0] < expected[0]
    assert Thresholds.learn(labels(truth[:9] * 0), scores[:9], ones[:9]).values.tolist() == [0.5] * 3


def test_a_decided_class_has_all_its_parents():
    hierarchy = Hierarchy.from_edges([("a", "c"), ("b", "c"), ("c", "d")])
    schema = TargetSchema(hierarchy.names, ["label"] * 4, {}, hierarchy)
    scores = np.random.default_rng(0).random((200, 4))
    hierarchy.cap(scores)
    decided = Thresholds.model_construct(values=np.array([0.6, 0.2, 0.4, 0.05])).frame(schema, scores)
    assert 0 < decided.d.sum() < len(decided)
    assert ((decided.d <= decided.c) & (decided.c <= decided.a) & (decided.c <= decided.b)).all()


@pytest.mark.parametrize("kind", ["PCT", "PCTForest", "Rule", "Boosting", "AutoForest"])
def test_a_rare_label_is_found_and_the_thresholds_are_stored(kind, tmp_path):
    small = {"n_estimators": 40} if "Forest" in kind else {}
    model = getattr(smrf_cli, f"{kind}Classifier")(random_state=0, **small).fit(*faults(800))
    features, truth = faults(1000, seed=1)
    decided = model.decide(features)
    assert (decided == (model.predict_proba(features) > model.thresholds_.to_numpy())).all()
    assert f1_score(truth.rare, decided[:, 0]) > max(0.3, f1_score(truth.rare, model.predict(features)[:, 0]))
    save_model(model, tmp_path / "m.smrf")
    assert (load_model(tmp_path / "m.smrf").decide(features) == decided).all()


def test_only_a_rare_one_of_two_levels_gets_a_threshold():
    features, truth = faults(600)
    words = truth.replace({0: "sound", 1: "broken"})
    model = PCTForestClassifier(30, random_state=0).fit(features, words)
    assert list(model.thresholds_.index) == ["rare=broken"]
    decided = model.decide(features)
    assert ((decided[:, 0] == "broken") == (model.predict_proba(features)[0][:, 0] > model.thresholds_.item())).all()
    assert (decided[:, 1] == model.predict(features)[:, 1]).all()


def test_the_commands_decide_and_report_it(smrf):
    features, truth = faults(400)
    features.join(truth).to_csv("t.csv", index=False)
    tuned = {"kind": "pct", "grid": {"max_leaves": [1, 4]}, "tune": {"metric": "macro_f1_decided", "folds": 2}}
    data = {"path": "t.csv", "targets": ["rare", "common"]}
    spec = {"data": {"d": data}, "models": {"m": tuned}, "evaluation": {"folds": 2}}
    Path("s.yaml").write_text(yaml.safe_dump(spec))

    printed = smrf("cv", "s.yaml")
    assert ("Macro F1" in printed, "Accuracy" in printed) == (True, False)
    scores = pd.read_csv("results/s/scores.csv").query("fold == 'all'").set_index("metric").value
    assert scores.macro_f1_decided > scores.macro_f1
    assert scores.never_predicted == 1
    cells = pd.read_csv("results/s/fold_findings/d/m.confusion.csv").query("target == 'rare'")
    counts = cells.set_index(["true", "predicted"]).count_decided
    by_target = pd.read_csv("results/s/target_scores.csv", index_col="target")
    assert counts[1, 1] / truth.rare.sum() == pytest.approx(by_target.recall_decided["rare"])

    smrf("train", "s.yaml")
    thresholds = pd.read_csv("results/s/findings/d/m.thresholds.csv", index_col="class").threshold
    smrf("predict", "results/s/models/d/m.smrf", "t.csv", "--out", "scores.csv")
    smrf("predict", "results/s/models/d/m.smrf", "t.csv", "--out", "decided.csv", "--decide")
    expected = (pd.read_csv("scores.csv")[thresholds.index] > thresholds).astype(np.int64)
    assert pd.read_csv("decided.csv")[thresholds.index].equals(expected)


@pytest.mark.parametrize("values", [["u", "v"], [0.5, 2.5]], ids=["common levels", "numbers"])
def test_without_a_threshold_there_is_no_table_of_them(smrf, values):
    pd.DataFrame({"x": np.arange(40) % 4, "y": values * 20}).to_csv("t.csv", index=False)
    Path("s.yaml").write_text("data: {d: {path: t.csv, targets: y}}\nmodels: {m: {kind: pct}}")
    smrf("train", "s.yaml")
    written = {path.name for path in Path("results/s/findings/d").iterdir()}
    assert "m.leaves.csv" in written
    assert "m.thresholds.csv" not in written


def test_a_model_of_format_1_decides_at_one_half_and_says_so():
    (path,) = (ROOT / "tests/stored/1").glob("*/models/dag/forest.smrf")
    model = load_model(path)
    features = pd.read_csv(path.parents[3] / "dag.csv")
    with pytest.warns(UserWarning, match="decides at 0.5"):
        decided = model.decide(features)
    assert (np.asarray(decided) == (model.scores(features) > 0.5)).all()


def test_numbers_have_no_decisions(smrf):
    features, _ = faults(50)
    save_model(smrf_cli.PCTRegressor().fit(features[["a"]], features.b), "m.smrf")
    features.to_csv("t.csv", index=False)
    assert "has none" in smrf("predict", "m.smrf", "t.csv", "--out", "out.csv", "--decide", status=2)
