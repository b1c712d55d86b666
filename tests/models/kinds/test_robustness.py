"""Outliers in `auto_forest`, its importances, and forests on categories."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from smrf_cli import (
    AutoForest,
    AutoForestRegressor,
    Baseline,
    PCTForest,
    PCTForestClassifier,
    PCTForestRegressor,
    load_model,
    save_model,
)
from smrf_cli.evaluation.tables import table_metrics
from tests.helpers import public

X, NEW = np.random.default_rng(0).random((2, 500, 4))
NOISE = 0.1 * np.random.default_rng(1).normal(size=(500, 2))


def truth(X):
    """A step and a slope, and a plane."""
    return np.column_stack([3 * (X[:, 0] > 0.5) + 2 * X[:, 1], 4 * X[:, 2] + X[:, 1]])


def auto(X, y):
    return AutoForestRegressor(n_estimators=120, random_state=0).fit(X, y)


@pytest.mark.parametrize("outliers", [[99999], [-9999, 300, 99999]])
@pytest.mark.parametrize("columns", [[0], [0, 1]])
def test_outlying_targets_spoil_no_more_than_in_a_plain_forest(columns, outliers, tmp_path):
    y = (truth(X) + NOISE)[:, columns]
    y[: len(outliers), 0] = outliers
    models = auto(X, y), PCTForestRegressor(random_state=0).fit(X, y)
    ours, plain = (np.abs(model.predict(NEW) - truth(NEW)[:, columns]) for model in models)
    assert (np.median(ours, axis=0) < 1.2 * np.median(plain, axis=0)).all()
    assert np.mean(ours > 1) < np.mean(plain > 1) + 0.03
    save_model(models[0], tmp_path / "model.smrf")
    np.testing.assert_array_equal(load_model(tmp_path / "model.smrf").predict(NEW), models[0].predict(NEW))


def test_an_outlier_beside_a_nominal_target():
    y = pd.DataFrame({"amount": truth(X)[:, 1], "side": np.where(X[:, 0] > 0.5, "right", "left")})
    y.loc[5, "amount"] = 99999
    predicted = AutoForest(n_estimators=60, random_state=0).fit(X, y).predict(NEW)
    assert np.median(np.abs(predicted.amount - truth(NEW)[:, 1])) < 0.15
    assert np.mean((predicted.side == "right") == (NEW[:, 0] > 0.5)) > 0.97


def test_rare_huge_targets_that_are_real_are_predicted_in_full():
    y = NOISE[:, 0] + 1000 * (X[:, 0] > 0.97)
    np.testing.assert_allclose(auto(X, y).predict([[0.995, 0.5, 0.5, 0.5], [0.5] * 4]), [1000, 0], atol=30)


@pytest.mark.parametrize("wild_in_training", [False, True])
def test_a_trend_extends_modestly_and_wild_features_do_not_move_it(wild_in_training):
    features = X.copy()
    if wild_in_training:
        features[7, 2] = -9999
    model = auto(features, (truth(X) + NOISE)[:, 1])
    assert np.median(np.abs(model.predict(NEW) - truth(NEW)[:, 1])) < 0.03
    beyond, *wild = model.predict([[0.5, 0.5, value, 0.5] for value in (1.5, -9999, 9999)])
    # Trees stop at 4.5 and the truth is 6.5. Only the trend's share of the blend, 0.75 to 1 by seed, goes on rising.
    assert 5.8 < beyond < 6.6
    np.testing.assert_allclose(wild, [0.5, 4.5], atol=0.3)


@pytest.mark.parametrize("shape", [np.positive, np.sin])
def test_importances_credit_projections_to_their_inputs(shape):
    features = np.random.default_rng(0).normal(size=(500, 6))
    y = shape(features[:, 1] + features[:, 4]) + NOISE[:, 0]
    model = auto(features, y)
    np.testing.assert_allclose(model.feature_importances_, [0, 0.5, 0, 0, 0.5, 0], atol=0.07)
    predictor = model.members_[0].predictor
    assert predictor.gains(6).sum() >= 0.9999 * predictor.blend.forest.structure.nodes["gain"].sum()


@pytest.mark.filterwarnings("ignore:.*training never saw")
@pytest.mark.parametrize("settings", [{}, {"splitter": "random", "bootstrap": False}])
@pytest.mark.parametrize("levels", [2, 4])
def test_forests_do_not_repeat_the_noise_of_rare_categories(levels, settings):
    random = np.random.default_rng(0)
    rare = (random.random((3600, 50)) < 0.005) * random.integers(1, levels, (3600, 50))
    codes = np.hstack([random.integers(0, levels, (3600, 6)), rare])
    odds = np.exp(random.normal(-2.5, 1, 30) + 0.4 * (codes[:, :3] == 1) @ random.normal(size=(3, 30)))
    Y = (random.random((3600, 30)) < odds / (1 + odds)).astype(int)
    features = pd.DataFrame(np.array(list("abcd"))[codes]).add_prefix("x").assign(amount=random.random(3600))
    scores = PCTForestClassifier(random_state=0, **settings).fit(features[:600], Y[:600]).predict_proba(features[600:])
    baseline = np.tile(Y[:600].mean(axis=0), (3000, 1))
    assert average_precision_score(Y[600:], scores, average="micro") > average_precision_score(
        Y[600:], baseline, average="micro"
    )


def test_an_interaction_of_categories_survives_pruning_and_an_outlier():
    flags = (X > 0.5) * 1.0
    expected = 2.0 * (flags[:, 0] != flags[:, 1])
    y = expected + NOISE[:, 0]
    y[5] = 99999
    assert np.median(np.abs(PCTForestRegressor(random_state=0).fit(flags, y).predict(flags) - expected)) < 0.1


def test_the_default_forest_beats_the_baseline_on_pheno_fun():
    features, y = public("pheno_fun")
    train, test = np.split(np.random.default_rng(0).permutation(len(y)), [700])
    ours, baseline = (
        table_metrics(y.take(test), model.fit(features.take(train), y.take(train)).scores(features.take(test))).overall
        for model in (PCTForest(random_state=0), Baseline())
    )
    assert ours["pooled_ap"] > baseline["pooled_ap"]


def test_an_outlier_does_not_mute_its_target_among_several():
    random = np.random.default_rng(0)
    X = random.random((1000, 4))
    truth = np.column_stack([3 * (X[:, 0] > 0.5) + 2 * X[:, 1], 2 * X[:, 2] + X[:, 3]])
    y = truth[:500] + 0.1 * random.normal(size=(500, 2))
    y[5, 0] = 99999
    errors = np.abs(PCTForestRegressor(random_state=0).fit(X[:500], y).predict(X[500:]) - truth[500:])
    assert np.median(errors, axis=0).max() < 0.25
