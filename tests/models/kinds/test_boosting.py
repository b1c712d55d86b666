"""`boosting` on awkward data, and what it reports. Tests of all kinds cover its targets, groups and weights."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import log_loss, r2_score

from smrf_cli import Boosting, BoostingClassifier, BoostingRegressor, InputError, load_model, save_model
from smrf_cli.engine.boosting import learning, sharpening
from smrf_cli.engine.boosting.schedule import Schedule

X, NEW = np.random.default_rng(0).random((2, 500, 4))
ROWS = np.arange(500)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def truth(X):
    return 3 * (X[:, 0] > 0.5) + 2 * X[:, 1]


Y = truth(X) + 0.1 * np.random.default_rng(1).normal(size=500)


def boosted(X, y, estimator=BoostingRegressor, settings=None, **data):
    """Fitted with all that `train` adds, and checked for what holds of any model."""
    model = estimator(ranking=True, oob_score=True, random_state=0, **settings or {}).fit(X, y, **data)
    found = model.contributions(X[:5])
    assert np.isfinite(model.scores(X)).all()
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), model.scores(X[:5]), rtol=1e-8)
    assert np.isfinite(model.ranking_.drop(columns="feature")).all(axis=None)
    return model


def error(predicted):
    return np.median(np.abs(predicted - truth(NEW)))


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_too_few_rows_give_their_mean(rows):
    np.testing.assert_allclose(boosted(X[:rows], Y[:rows]).predict(NEW), Y[:rows].mean(), rtol=1e-6)
    np.testing.assert_allclose(boosted(X[:rows], list("abc"[:rows]), BoostingClassifier).scores(NEW), 1 / rows)


@pytest.mark.parametrize("value", [0, 1, np.nan])
def test_features_that_never_vary_are_passed_over(value):
    idle = np.full((500, 1), float(value))
    assert np.ptp(boosted(idle, Y).predict(idle)) == 0
    assert error(boosted(np.hstack([X, idle]), Y).predict(np.hstack([NEW, idle]))) < 0.05


def test_targets_without_signal_get_no_trees():
    y = pd.DataFrame({"real": Y, "constant": 0.1, "lone": np.where(ROWS == 0, 7, np.nan)})
    model = boosted(X, y, groups=ROWS % 5)
    assert error(model.predict(NEW)[:, 0]) < 0.05
    np.testing.assert_allclose(model.predict(NEW)[:, 1:3], [[0.1, 7]] * 500)
    assert model.trees_by_target_.trees.tolist() == [len(model.trees_), 0, 0]
    np.testing.assert_allclose(boosted(X, y.constant).predict(NEW), 0.1)


def test_a_constant_model_ranks_no_feature(monkeypatch):
    monkeypatch.setattr(Schedule, "kept_rounds", np.zeros(8, int))  # as when no round helps
    model = boosted(X, Y)
    assert np.ptp(model.predict(NEW)) == 0
    assert not model.ranking_.variance_reduction.any()


def test_a_class_of_one_row():
    classes = np.where(X[:, 0] > 0.5, "high", "low")
    classes[3] = "odd"
    model = boosted(X, classes, BoostingClassifier, {"n_estimators": 60})
    assert model.score(NEW, np.where(NEW[:, 0] > 0.5, "high", "low")) > 0.98
    np.testing.assert_allclose(model.predict_proba(NEW).sum(axis=1), 1)


def test_a_pattern_on_a_map_gets_deep_trees():
    random = np.random.default_rng(0)
    places, new = random.random((2, 4000, 2))
    waves = 25 * random.normal(size=(2, 30))
    errors = {}
    for depth in (None, 5):
        model = BoostingRegressor(max_depth=depth, n_estimators=100, random_state=0)
        model.fit(places, np.cos(places @ waves).sum(axis=1))
        errors[depth] = np.std(model.predict(new) - np.cos(new @ waves).sum(axis=1))
        deepest = max(len(steps) for tree in model.trees_ for _, steps in tree.paths())
        assert deepest == 5 if depth else deepest > max(learning.DEPTHS)
    assert errors[None] < 0.8 * errors[5]


@pytest.mark.parametrize("data", [{}, {"order": np.arange(3000)}], ids=list)
def test_classes_that_are_well_apart_get_sharper_probabilities(data, monkeypatch):
    features, new = np.random.default_rng(0).random((2, 3000, 4))
    grades, new_grades = (np.digitize(each.sum(axis=1), [1.5, 1.9, 2.2, 2.6]) for each in (features, new))
    sharp = boosted(features, grades, BoostingClassifier, {"n_estimators": 60}, **data).predict_proba(new)
    monkeypatch.setattr(sharpening, "LEAST_GAIN", np.inf)
    plain = BoostingClassifier(n_estimators=60, random_state=0).fit(features, grades, **data).predict_proba(new)
    np.testing.assert_array_equal(sharp.argmax(axis=1), plain.argmax(axis=1))
    assert log_loss(new_grades, sharp) < 0.9 * log_loss(new_grades, plain)


def test_thousands_of_categories():
    random = np.random.default_rng(0)
    codes = random.permutation(20_000) % 2000
    effects = random.normal(size=2000)[codes]
    features = pd.DataFrame({"strain": pd.Categorical(codes)})
    model = boosted(features, effects + 0.3 * random.normal(size=len(codes)))
    assert r2_score(effects, model.predict(features)) > 0.9


@pytest.mark.parametrize("unit", [2.0**-200, 2.0**200])
def test_units_change_nothing(unit, tmp_path):
    y = np.column_stack([X[:, 2], Y, X[:, 3]])
    settings = {"n_estimators": 20}
    save_model(boosted(X * unit, y * [1, unit, 1], settings=settings), tmp_path / "model.smrf")
    predicted = load_model(tmp_path / "model.smrf").predict(NEW * unit) / [1, unit, 1]
    np.testing.assert_allclose(predicted, boosted(X, y, settings=settings).predict(NEW), rtol=1e-5)


@pytest.mark.parametrize("outliers", [[300], [1e30], [-9999, 300, 99999]])
def test_wild_targets_do_not_spoil_the_other_rows(outliers):
    assert error(boosted(X, np.append(outliers, Y[len(outliers) :])).predict(NEW)) < 0.05


def test_rare_huge_targets_that_are_real_are_predicted_in_full():
    model = boosted(X, Y + 1000 * (X[:, 2] > 0.97))
    np.testing.assert_allclose(model.predict([[0, 0, 0.995, 0.5], [0, 0, 0.5, 0.5]]), [1000, 0], atol=30)


@pytest.mark.parametrize("weight", [0, 1e50])
def test_a_target_is_predicted_whatever_its_weight(weight):
    model = boosted(X, pd.DataFrame({"a": Y, "b": X[:, 2]}), settings={"target_weights": {"a": weight}})
    assert error(model.predict(NEW)[:, 0]) < 0.05
    assert model.ranking_.feature[0] == model.features_.names[0 if weight else 2]


@pytest.mark.parametrize("weights", [np.where(ROWS % 5, 1, 1e-60), np.where(ROWS, 1, 1000)], ids=["tiny", "huge"])
def test_extreme_weights(weights):
    assert error(boosted(X, Y, sample_weight=weights).predict(NEW)) < 0.15


def test_infinities_and_too_many_cells_are_refused(monkeypatch):
    with pytest.raises(ValueError, match="infinity"):
        BoostingRegressor().fit(X, np.append(np.inf, Y[1:]))
    monkeypatch.setattr(learning, "MOST_CELLS", 499)
    with pytest.raises(InputError, match="Use random_forest"):
        BoostingRegressor().fit(X, Y)


@pytest.mark.parametrize("data", [{"order": ROWS}, {"coordinates": X[:, 2:]}, {"groups": ROWS % 2}], ids=list)
def test_dependent_rows(data):
    assert error(boosted(X, Y, **data).predict(NEW)) < 0.05


@pytest.mark.parametrize(
    ("is_measured", "data"),
    [(ROWS < 240, {"order": ROWS}), (ROWS >= 450, {"order": ROWS}), (ROWS % 5 == 0, {"groups": ROWS % 5})],
    ids=["at first", "of late", "at one site"],
)
def test_a_target_that_no_fold_can_test_is_still_learned(is_measured, data):
    other = X[:, 2] + 0.1 * np.random.default_rng(2).normal(size=500)
    model = boosted(X, np.column_stack([other, np.where(is_measured, Y, np.nan)]), **data)
    assert r2_score(truth(NEW), model.predict(NEW)[:, 1]) > 0.8


def test_sparse_features_and_threads_change_nothing():
    features = (X - 0.2) * (np.random.default_rng(2).random(X.shape) < [1, 0.5, 0.2, 0.1])
    y = pd.DataFrame({"amount": features.sum(axis=1) + Y / 9, "side": np.where(features[:, 1] > 0.1, "up", "down")})
    plain = boosted(features, y, Boosting, {"n_estimators": 30})
    threaded = boosted(features, y, Boosting, {"n_estimators": 30, "n_jobs": 3})
    np.testing.assert_array_equal(threaded.scores(NEW), plain.scores(NEW))
    pd.testing.assert_frame_equal(threaded.ranking_, plain.ranking_, check_exact=True)
    from_sparse = boosted(sparse.csr_array(features), y, Boosting, {"n_estimators": 30})
    np.testing.assert_allclose(from_sparse.scores(NEW), plain.scores(NEW), atol=1e-5)


@pytest.mark.parametrize("per_target", [False, True])
def test_the_ranking_finds_each_targets_features(per_target):
    y = pd.DataFrame({"amount": Y, "side": np.where(X[:, 2] + Y / 99 > 0.5, "up", "down")})
    model = boosted(pd.DataFrame(X, columns=list("abcd")), y, Boosting, {"per_target": per_target, "n_estimators": 60})
    ranking = model.ranking_.set_index("feature")
    assert (ranking.permutation > 3 * ranking.standard_error).to_dict() == {"a": True, "b": True, "c": True, "d": False}
    assert model.ranking_by_target_.idxmax().to_dict() == {"amount": "a", "side": "c"}
    assert model.oob_score_ == pytest.approx(r2_score(Y, model.oob_prediction_[:, 0]))


def test_the_commands(smrf):
    frame = pd.DataFrame(X, columns=list("abcd")).assign(amount=Y, flat=1.5, tall=(X[:, 2] > 0.8) * 1)
    frame.to_csv("t.csv", index=False)
    data = "data: {t: {path: t.csv, targets: [amount, flat, tall]}}\n"
    Path("spec.yaml").write_text(data + "models: {boost: {kind: boosting, trees: 30}}\n")
    smrf("train", "spec.yaml", "--out", "out")
    assert pd.read_csv("out/findings/t/boost.ranking.csv").feature.tolist()[-1] == "d"
    assert pd.read_csv("out/findings/t/boost.out_of_bag_scores.csv").rows_left_out.item() == 0
    smrf("predict", "out/models/t/boost.smrf", "t.csv", "--out", "p.csv", "--interval", 0.9, "--decide")
    predicted = pd.read_csv("p.csv")
    assert frame.amount.between(predicted.amount_low, predicted.amount_high).mean() > 0.88
    assert (predicted.tall == frame.tall).mean() > 0.98
    assert "log odds" in smrf("explain", "out/models/t/boost.smrf", "t.csv", "--rows", 1, "--out", "why.csv")
    smrf("report", "out")
    assert "No tree helped with flat." in Path("out/report.html").read_text()
