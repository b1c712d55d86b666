from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from smrf_cli import (
    PCT,
    PCTClassifier,
    PCTForest,
    PCTForestClassifier,
    PCTForestRegressor,
    PCTRegressor,
    load_model,
    save_model,
)
from smrf_cli.errors import InputError
from smrf_cli.models import registry
from tests.helpers import headline, table

TUNED = np.array([0.1, 0.5, 1])


def clusters(rows, seed):
    """Four clusters, of which each feature is weak evidence, and a class for each."""
    random = np.random.default_rng(seed)
    centres = np.random.default_rng(0).normal(size=(4, 20))
    classes = np.arange(rows) % 4
    return centres[classes] + 0.8 * random.normal(size=(rows, 20)), classes


def first_only(y, labelled):
    return np.where(np.arange(len(y)) < labelled, y, np.nan)


def test_unlabelled_rows_help_a_tree_where_classes_are_clusters():
    new, truth = clusters(400, 99)
    gains = []
    for seed in range(5):
        X, y = clusters(400, seed + 1)
        trees = [PCTClassifier(supervision=each, random_state=0) for each in (1, 0.2)]
        plain, helped = (tree.fit(X, first_only(y, 16)).score(new, truth) for tree in trees)
        gains.append(helped - plain)
    assert np.mean(gains) > 0.05


@pytest.mark.parametrize("estimator", [PCTRegressor, PCTForestRegressor])
def test_tuning_keeps_to_the_targets_where_the_features_mislead(estimator):
    X, _ = clusters(400, 1)
    X = np.column_stack([X, np.random.default_rng(5).normal(size=400)])
    y = first_only(np.sign(X[:, -1]), 100)
    tuned = estimator(supervision=[0, 1], random_state=0).fit(X, y)
    assert tuned.statistics()["supervision"] == 1
    tried = tuned.findings()["supervision"].set_index("supervision")
    assert tried.chosen.to_dict() == {1: True, 0: False}
    assert tried.held_out_error[0] > 2 * tried.held_out_error[1]
    assert np.allclose(tuned.predict(X[:100]), estimator(random_state=0).fit(X, y).predict(X[:100]))


def test_tuning_takes_up_the_features_where_they_help_and_the_model_file_keeps_the_choice(tmp_path):
    X, y = clusters(400, 1)
    forest = PCTForestClassifier(supervision=TUNED, random_state=0).fit(X, first_only(y, 24))
    save_model(forest, tmp_path / "m.smrf")
    loaded = load_model(tmp_path / "m.smrf")
    assert loaded.statistics()["supervision"] < 1
    assert loaded.findings()["supervision"].equals(forest.findings()["supervision"])
    assert np.array_equal(loaded.predict_proba(X), forest.predict_proba(X))


def test_a_leaf_says_how_few_of_its_rows_are_labelled():
    X, y = clusters(200, 1)
    tree = PCTClassifier(supervision=0.2, random_state=0).fit(X, first_only(y, 16))
    reached = tree.apply(X)[:, 0] - 1
    leaves = tree.leaf_tables_["leaves"]
    assert leaves.rows.tolist() == np.bincount(reached).tolist()
    assert leaves.labelled.tolist() == np.bincount(reached[:16]).tolist()
    assert f"({leaves.labelled[0]} labelled of {leaves.rows[0]})" in str(tree)


def test_a_forest_at_full_supervision_is_that_of_the_labelled_rows():
    X, y = clusters(200, 1)
    alone = PCTForestRegressor(10, random_state=0).fit(X[:40], y[:40]).predict(X)
    assert np.array_equal(PCTForestRegressor(10, random_state=0).fit(X, first_only(y, 40)).predict(X), alone)
    helped = PCTForestRegressor(10, supervision=0.5, random_state=0)
    assert not np.allclose(helped.fit(X, first_only(y, 40)).predict(X), helped.fit(X[:40], y[:40]).predict(X))


@pytest.mark.parametrize("task", ["regression", "classification", "multilabel", "mixed", "dag", "series"])
@pytest.mark.parametrize(
    "estimator",
    [
        PCT(),
        PCT(f_test=[0.1, 0.5]),
        PCTForest(8, ranking=True, oob_score=True),
        PCTForest(8, splitter="random", bootstrap=False, top_features=3),
    ],
    ids=["sized", "f_test", "forest", "extra"],
)
def test_any_targets_give_one_model_on_any_number_of_threads(task, estimator):
    X, y = table(task, rows=120, targets=40 if task == "dag" else 4)
    y = y.without(np.arange(120) >= 40)
    estimator.set_params(supervision=[0.5, 0.9], random_state=0, distance="dtw" if task == "series" else None)
    one, two = (estimator.set_params(n_jobs=jobs).fit(X, y).scores(X) for jobs in (1, 2))
    assert np.isfinite(one).all()
    assert np.array_equal(one, two)


def test_sparse_features_per_target_with_one_labelled_row_or_rows_without_weight():
    X = sparse.csr_array(sparse.random(80, 60, 0.05, random_state=0))
    y = np.column_stack([first_only(np.arange(80.0), 1), first_only(np.arange(80.0), 30)])
    for estimator in (PCTRegressor, PCTForestRegressor):
        model = estimator(supervision=TUNED, per_target=True, random_state=0)
        predicted = model.fit(X, y, sample_weight=np.arange(80) < 60).predict(X)
        assert (predicted[:, 0] == 0).all()
        assert np.allclose(predicted, model.fit(X[:60], y[:60]).predict(X))


@pytest.mark.parametrize("settings", [{"supervision": 1.5}, {"supervision": 0.5, "criterion": "entropy"}])
def test_bad_supervision_is_refused(settings):
    with pytest.raises(InputError, match="supervision"):
        PCTForestClassifier(**settings).fit(*clusters(20, 0))


@pytest.fixture
def fits(monkeypatch):
    """The data of each fit, other than those of the baseline that `cv` adds."""
    seen = []
    learn = registry.learn

    def recording(settings, data, seed, jobs):
        if settings.kind != "baseline":
            seen.append(data)
        return learn(settings, data, seed, jobs)

    monkeypatch.setattr(registry, "learn", recording)
    return seen


def write_spec(labelled, model):
    X, y = clusters(90, 1)
    frame = pd.DataFrame(X[:, :4]).add_prefix("x").assign(y=first_only(y, labelled))
    frame.to_csv("rows.csv", index=False)
    Path("s.yaml").write_text(
        f"data: {{d: {{path: rows.csv, targets: y}}}}\nmodels: {{m: {model}}}\nevaluation: {{folds: 3}}"
    )
    return frame


def test_a_fold_learns_from_its_unlabelled_rows_and_is_scored_on_its_labelled_ones(smrf, fits):
    frame = write_spec(12, "{kind: pct, supervision: 0.5}")
    smrf("cv", "s.yaml", "--jobs", 1)
    predicted = pd.read_csv("results/s/predictions/d/m.csv")
    tested = [set(frame.x0[predicted.fold == fold].round(6)) for fold in range(3)]
    *of_folds, shown = fits  # the report shows a tree of all the rows, which is never scored
    assert (len(shown.targets), shown.targets.informative.sum()) == (90, 12)
    assert len(of_folds) == 3
    for data in of_folds:
        assert data.targets.informative.sum() == 8
        assert set(frame.x0.round(6)) - set(data.features.column("x0").round(6)) in tested
    assert headline("results/s", "rmse") == pytest.approx(np.sqrt(((predicted.y - frame.y)[:12] ** 2).mean()))


@pytest.mark.parametrize(("kept", "in_fold", "in_all"), [(12, 12, 12), (0.3, 18, 27), (500, 60, 90)])
def test_labelled_rows_hides_training_targets_from_tuning_too(smrf, fits, kept, in_fold, in_all):
    write_spec(90, f"{{kind: pct, labelled_rows: {kept}, grid: {{max_depth: [1, 2]}}, tune: true}}")
    smrf("cv", "s.yaml", "--jobs", 1)
    sizes = [(len(data.targets), data.targets.informative.sum()) for data in fits]
    tries = 2 * 3  # depths by inner folds
    of_fold = [(40, in_fold * 2 // 3)] * tries + [(60, in_fold)]
    for_report = [(60, in_all * 2 // 3)] * tries + [(90, in_all)]
    assert sizes == 3 * of_fold + for_report
    assert set(pd.read_csv("results/s/target_scores.csv").n) == {90}


def test_the_number_of_labels_cannot_be_tuned(smrf):
    write_spec(90, "{kind: pct, grid: {labelled_rows: [10, 20]}, tune: true}")
    assert "cannot be tuned" in smrf("cv", "s.yaml", status=2)


def test_the_leaves_tables_know_only_the_rows_that_kept_their_targets(smrf):
    pd.DataFrame({"x": np.arange(100) % 3, "y": 2.0 ** np.arange(100)}).to_csv("rows.csv", index=False)
    Path("s.yaml").write_text(
        "data: {d: {path: rows.csv, targets: y, transform: log1p}}\n"
        "models: {one: {kind: pct, labelled_rows: 1}, share: {kind: pct, labelled_rows: 0.07, max_leaves: 1}}"
    )
    smrf("train", "s.yaml")
    leaves = pd.read_csv("results/s/findings/d/one.leaves.csv")
    as_read = pd.read_csv("results/s/findings/d/one.untransformed_means.csv")
    assert np.log1p(as_read.y[0]) == pytest.approx(leaves.y[0])
    assert pd.read_csv("results/s/findings/d/share.leaves.csv").rows[0] == 7
