"""The estimators among scikit-learn's tools, and the parameters that they obey or refuse."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    cross_val_predict,
    cross_val_score,
    cross_validate,
    train_test_split,
)

from smrf_cli import (
    PCT,
    Hierarchy,
    InputError,
    PCTClassifier,
    PCTForestClassifier,
    PCTForestRegressor,
    PCTRegressor,
    SMRFTreeClassifier,
    load_model,
    read_table,
    save_model,
)  # fmt: skip
from tests.helpers import scenes, table

RANDOM = np.random.default_rng(0)
X = RANDOM.random((120, 3))
LABELS = (X[:, :2] + 0.2 * RANDOM.normal(size=(120, 2)) > 0.5) * 1


@pytest.mark.parametrize(
    "y", [LABELS, LABELS[:, :1], np.array(["no", "yes"])[LABELS[:, :1]]], ids=["two", "one", "text"]
)
def test_ranking_scorers(y):
    model, folds = PCTForestClassifier(10, random_state=0), KFold(2)
    scores = cross_val_score(model, X, y, scoring="roc_auc", cv=folds, error_score="raise")
    probabilities = model.fit(X[60:], y[60:]).predict_proba(X[:60])
    assert scores[0] == pytest.approx(roc_auc_score(LABELS[:60, : y.shape[1]], probabilities[:, -y.shape[1] :]))
    assert model.n_outputs_ == y.shape[1]
    if y.dtype.kind == "i":
        assert cross_val_score(model, X, y, scoring="average_precision", error_score="raise").min() > 0.6


def test_score_leaves_out_gaps():
    gappy = np.where(RANDOM.random((120, 2)) < 0.2, np.nan, X[:, :2])
    model = PCTRegressor(max_depth=2).fit(X, gappy)
    known, predicted = ~np.isnan(gappy), model.predict(X)
    each = [r2_score(gappy[known[:, place], place], predicted[known[:, place], place]) for place in (0, 1)]
    assert model.score(X, gappy) == pytest.approx(np.mean(each))
    classes = pd.Series(np.where(LABELS[:, 0], "u", "v")).where(known[:, 0])
    model = PCTClassifier(max_depth=1).fit(X, classes)
    assert model.score(X, classes) == pytest.approx((model.predict(X) == classes)[known[:, 0]].mean())


@pytest.mark.parametrize(
    ("targets", "model"),
    [("a", PCTRegressor), ("k", PCTClassifier), (["k", "j"], PCTClassifier), ("l*", PCTClassifier), (["a", "k"], PCT)],
)
def test_a_table_that_was_read_can_be_split(folder, targets, model):
    frame = pd.DataFrame({"x": X[:, 0], "soil": np.where(X[:, 1] > 0.5, "u", "v"), "a": 2 * X[:, 0]})
    frame = frame.assign(
        k=frame.soil, j=np.where(X[:, 0] > 0.5, "p", "q"), l1=(X[:, 0] > 0.5) * 1, l2=(X[:, 1] > 0.5) * 1
    )
    frame.to_csv("t.csv", index=False)
    features, y = read_table("t.csv", targets=targets, features=["x", "soil"])
    train, test, train_y, test_y = train_test_split(features, y, random_state=0)
    assert model().fit(train, train_y).score(test, test_y) > 0.9
    assert cross_val_score(model(), features, y, error_score="raise").mean() > 0.9
    if targets == "k":
        assert cross_val_score(model(), features, y, scoring="roc_auc", error_score="raise").mean() == 1
        assert cross_val_predict(model(), features, y, method="predict_proba").shape == (120, 2)


def test_groups_are_routed_to_the_folds_and_to_the_fit():
    groups = np.arange(120) // 6
    with sklearn.config_context(enable_metadata_routing=True):
        model = PCTForestRegressor(5, random_state=0)
        found = cross_validate(
            model, X, X[:, 0], cv=GroupKFold(2), params={"groups": groups}, return_estimator=True, return_indices=True
        )
    rows = found["indices"]["train"][0]
    expected = model.fit(X[rows], X[rows, 0], groups=groups[rows]).predict(X)
    np.testing.assert_array_equal(found["estimator"][0].predict(X), expected)


def test_a_hierarchy_parameter_is_obeyed_or_refused_and_survives_saving(tmp_path):
    features, labels = table("multilabel", targets=2)
    hierarchy = Hierarchy.from_edges([("y1", "y2")])
    model = PCTClassifier(hierarchy=hierarchy).fit(features, labels)
    scores = model.predict_proba(features)
    assert (scores[:, 1] <= scores[:, 0]).all()
    save_model(model, tmp_path / "m.smrf")
    assert load_model(tmp_path / "m.smrf").hierarchy == hierarchy
    for y in (table("classification")[1], table("tree")[1]):
        with pytest.raises(InputError, match="`hierarchy` arranges a 0/1 matrix"):
            model.fit(features, y)


def test_series_take_no_target_weights():
    with pytest.raises(InputError, match="nothing to weigh"):
        PCT(target_weights={"t1": 2}).fit(*table("series"))


def test_a_leaf_size_below_one_is_a_share_of_the_rows():
    sizes = pd.Series(PCTRegressor(min_samples_leaf=0.1, f_test=1).fit(X, X[:, 0]).predict(X)).value_counts()
    assert 12 <= sizes.min() <= sizes.max() < 24


def test_a_fit_that_fails_changes_nothing():
    model = PCTForestClassifier(5).fit(X, np.where(LABELS[:, 0], "u", "v"))
    before = model.predict(X)
    with pytest.raises(InputError):
        model.fit(X[:, :1], ["x", "y"])
    assert model.predict(X).tolist() == before.tolist()
    graphs, labels = scenes(distractors=0, each=20)
    tree = SMRFTreeClassifier().fit(graphs, labels)
    with pytest.raises(InputError):
        tree.fit([graph[[]] for graph in graphs], labels + 5)
    assert set(tree.predict(graphs)) == {0, 1}


def test_booleans_and_dates_come_back_in_their_types():
    frame = pd.DataFrame({"flag": pd.array(X[:, 0] > 0.5, "boolean"), "z": X[:, 1]})
    frame.loc[3, "flag"] = None
    y = pd.DataFrame({"wet": frame.flag, "kind": np.where(X[:, 0] > 0.5, "u", "v")})
    assert PCTClassifier().fit(frame, y).predict(frame[:1]).tolist() == y[:1].to_numpy().tolist()
    y["sown"] = pd.to_datetime(np.where(X[:, 0] > 0.5, "2020-05-01", "2020-06-01"))
    model = PCT(f_test=1, min_samples_leaf=1).fit(frame, y)
    assert model.predict(frame[:3]).to_numpy().tolist() == y[:3].to_numpy().tolist()
    assert "sown = 2020-05-01" in str(model)
    assert model.predict(frame[:3].to_numpy(float)).equals(model.predict(frame[:3]))
