"""Groups and weights reach every estimate, and row order reaches none."""

import numpy as np
import pytest
from sklearn.metrics import r2_score

from smrf_cli import (
    AutoForestRegressor,
    BaselineRegressor,
    BeamRegressor,
    BoostingRegressor,
    PCTForestRegressor,
    PCTRegressor,
    RuleRegressor,
)
from smrf_cli.engine.auto import trials
from smrf_cli.engine.pct import projections, ridge

MODELS = {
    "baseline": BaselineRegressor,
    "pct": PCTRegressor,
    "forest": lambda: PCTForestRegressor(20, oob_score=True, ranking=True),
    "extra_trees": lambda: PCTForestRegressor(10, splitter="random", bootstrap=False),
    "beam": lambda: BeamRegressor(width=2, max_nodes=7),
    "rules": RuleRegressor,
    "boosting": lambda: BoostingRegressor(n_estimators=24, oob_score=True, ranking=True),
    "auto": lambda: AutoForestRegressor(n_estimators=16),
}


def fitted(name, *data):
    return MODELS[name]().set_params(random_state=0).fit(*data)


def signal(rows=200):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 4))
    return X, X[:, 0] + (X[:, 1] > 0) + 0.3 * random.normal(size=rows), random.lognormal(size=rows)


def noise(sizes, seed):
    random, groups = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    X = random.normal(size=(len(sizes), 5))[groups] + 0.05 * random.normal(size=(len(groups), 5))
    return X, random.normal(size=len(sizes))[groups] + 0.05 * random.normal(size=len(groups)), None, groups


def assert_same(first, second, X):
    np.testing.assert_allclose(first.predict(X), second.predict(X), atol=1e-9)
    for name, table in first.findings().items():
        np.testing.assert_allclose(table.select_dtypes("number"), second.findings()[name].select_dtypes("number"))


@pytest.mark.parametrize("name", MODELS)
def test_every_row_its_own_group_is_no_groups(name):
    X, y, _ = signal()
    assert_same(fitted(name, X, y), fitted(name, X, y, None, np.arange(200)[::-1]), X)


@pytest.mark.parametrize("name", MODELS)
def test_the_scale_of_weights_changes_nothing(name):
    X, y, weights = signal()
    assert_same(fitted(name, X, y), fitted(name, X, y, np.full(200, 10)), X)
    assert_same(fitted(name, X, y, weights / 777), fitted(name, X, y, weights * 1000), X)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_rows_without_weight_might_as_well_be_absent(name, grouped):
    X, y, weights = signal()
    kept, groups = np.arange(200) % 3 > 0, np.arange(200) % 37 if grouped else None
    spoilt = fitted(name, np.where(kept[:, None], X, -9999), np.where(kept, y, 1e9), weights * kept, groups)
    assert_same(spoilt, fitted(name, X[kept], y[kept], weights[kept], groups[kept] if grouped else None), X)


@pytest.mark.parametrize("sizes", [[90], [45] * 2, [30] * 3, [80] + [1] * 10])
@pytest.mark.parametrize("name", MODELS)
def test_few_or_unequal_groups_still_learn(name, sizes):
    X, y, _ = signal(300)
    model = fitted(name, X[:90], y[:90], None, np.repeat(np.arange(len(sizes)), sizes))
    assert model.score(X[90:], y[90:]) > (-0.1 if name == "baseline" else 0.35)


def test_one_group_has_no_out_of_bag_figures():
    model = fitted("forest", *noise([50], 0))
    assert np.isnan(model.oob_score_)
    assert model.oob_metrics_["rows_left_out"] == 50
    assert "permutation" not in model.ranking_


@pytest.mark.parametrize("top_features", [None, 2])
@pytest.mark.parametrize("sizes", [[1] * 80, [8] * 30, [40] * 2, [30] * 3, [150] + [3] * 20])
def test_noise_seldom_ranks_two_standard_errors_above_zero(sizes, top_features):
    model = PCTForestRegressor(100, ranking=True, top_features=top_features, random_state=0)
    tables = [model.fit(*noise(sizes, seed)).ranking_ for seed in range(12)]
    assert np.mean([table.permutation > 2 * table.standard_error for table in tables]) <= 0.05


def test_signal_between_groups_ranks_as_significant():
    X, y, _, groups = noise([8] * 60, 0)
    best = fitted("forest", X, y + 2 * X[:, 3], None, groups).ranking_.iloc[0]
    assert best.feature == "x3"
    assert best.permutation > 2 * best.standard_error


def test_out_of_bag_scores_are_weighted():
    X, y, weights = signal()
    model = fitted("forest", X, y, weights)
    assert model.oob_score_ == pytest.approx(r2_score(y, model.oob_prediction_, sample_weight=weights), abs=5e-4)
    assert model.oob_score_ != pytest.approx(r2_score(y, model.oob_prediction_), abs=5e-3)


def test_rankings_and_blends_follow_the_heavy_rows():
    """Most rows follow x1 and weigh little; the others follow x0."""
    random = np.random.default_rng(0)
    X, heavy = random.normal(size=(600, 3)), np.arange(600) % 3 == 0
    data = X, np.where(heavy, X[:, 0], 3 * X[:, 1]), np.where(heavy, 1, 1e-4)
    ranking = fitted("forest", *data).ranking_.set_index("feature").permutation
    assert ranking["x0"] > 10 * ranking["x1"]
    model = fitted("auto", *data)
    assert np.abs(model.predict(X / 2) - X[:, 0] / 2).mean() < 0.02
    assert model.choices_.held_out_error.min() < 0.2


@pytest.mark.parametrize("spread", [1, 2, 3])
def test_unequal_weights_leave_noise_pruned(spread):
    random = np.random.default_rng(0)
    sizes = [
        fitted(
            "pct", random.normal(size=(500, 5)), random.normal(size=500), random.lognormal(0, spread, 500)
        ).statistics()["nodes"]
        for _ in range(10)
    ]
    assert np.mean(sizes) < 4


@pytest.mark.parametrize("order", ["sorted", "alternating"])
def test_samples_of_rows_are_drawn_at_random(order, monkeypatch):
    """With small limits, a sample of the first rows would miss half of the function."""
    monkeypatch.setattr(projections, "MOST_FITTED_ROWS", 200)
    monkeypatch.setattr(ridge, "TUNING_ROWS", 80)
    monkeypatch.setattr(trials, "MOST_HELD_OUT", 60)
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (1600, 3))
    y = np.sin(3 * X.sum(axis=1))
    rows = np.argsort(X[:600].sum(axis=1))
    rows = rows if order == "sorted" else rows.reshape(2, -1).T.ravel()
    errors = [1 - fitted("auto", X[each], y[each]).score(X[600:], y[600:]) for each in (np.arange(600), rows)]
    assert errors[1] < 2 * errors[0] < 0.1
