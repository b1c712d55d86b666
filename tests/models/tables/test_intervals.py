import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from smrf_cli import (
    PCT,
    BaselineRegressor,
    PCTClassifier,
    PCTForestRegressor,
    PCTRegressor,
    RuleRegressor,
    load_model,
    save_model,
)
from smrf_cli.data.containers.targets import Targets
from smrf_cli.engine.pct.ranks import rank_features, ranked_values
from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError
from smrf_cli.evaluation.coverage import interval_metrics
from smrf_cli.models.tables.intervals import TooFewRowsWarning


def uneven(rows, seed):
    """The third feature sets the noise, and nothing else."""
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (rows, 5))
    return X, 2 * X[:, 0] + random.normal(size=rows) * np.where(X[:, 2] > 0, 2, 0.4)


def covered(model, X, y, level=0.9):
    low, high = model.predict_interval(X, level)
    return (low <= y) & (y <= high)


@pytest.mark.parametrize(
    "model",
    [
        PCTForestRegressor(),
        PCTForestRegressor(30, splitter="random", bootstrap=False),
        PCTRegressor(),
        RuleRegressor(max_rules=3),
    ],
    ids=["forest", "extra trees", "pct", "rules"],
)
def test_quiet_and_noisy_rows_are_covered_alike(model):
    model.set_params(random_state=0).fit(*uneven(1500, 0))
    X, y = uneven(4000, 1)
    is_noisy = X[:, 2] > 0
    hits = covered(model, X, y)
    assert 0.87 < hits.mean() < 0.93
    assert 0.85 < hits[is_noisy].mean() < 0.95 and 0.85 < hits[~is_noisy].mean() < 0.95
    assert 0.46 < covered(model, X, y, 0.5).mean() < 0.55
    low, high = model.predict_interval(X)
    assert (high - low)[is_noisy].mean() > 3 * (high - low)[~is_noisy].mean()
    wider_low, wider_high = model.predict_interval(X, 0.99)
    assert (np.diff([wider_low, low, model.predict(X), high, wider_high], axis=0) >= 0).all()


def grouped(count, seed):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(count), 8)
    X = random.normal(size=(count, 4))[groups] + random.normal(0, 0.05, (len(groups), 4))
    return X, X[:, 0] + random.normal(size=count)[groups] + random.normal(0, 0.2, len(groups)), groups


def test_new_groups_are_covered_only_if_training_knows_the_groups():
    X, y, groups = grouped(200, 0)
    new_X, new_y, _ = grouped(1000, 1)
    forest = PCTForestRegressor(50, random_state=0)
    assert 0.86 < covered(forest.fit(X, y, groups=groups), new_X, new_y).mean() < 0.94
    assert covered(forest.fit(X, y), new_X, new_y).mean() < 0.6


def test_a_few_groups_of_alike_rows_are_worth_few_rows():
    X, y, groups = grouped(6, 0)
    with pytest.warns(TooFewRowsWarning):
        BaselineRegressor().fit(X, y, groups=groups).predict_interval(X, 0.95)


def test_coverage_is_of_the_weight():
    random = np.random.default_rng(0)
    is_heavy = np.arange(2000) % 2 == 0
    y = random.normal(size=2000) * np.where(is_heavy, 1, 10)
    X = np.zeros((2000, 1))
    weights = np.where(is_heavy, 1000, 1)
    assert 0.88 < covered(BaselineRegressor().fit(X, y, weights), X, y)[is_heavy].mean() < 0.92


def test_few_rows_cover_the_level_on_average():
    random = np.random.default_rng(0)
    X = np.zeros((500, 1))
    shares = [
        covered(BaselineRegressor(random_state=0).fit(X[:14], y[:14]), X, y)[14:].mean()
        for y in random.normal(size=(100, 500))
    ]
    assert 0.87 < np.mean(shares) < 0.93


def test_too_few_rows_give_every_possible_value():
    X = np.arange(9.0)[:, None]
    model = PCTRegressor(random_state=0).fit(X, np.column_stack([X + 1, X - 3]))
    with warnings.catch_warnings(action="error"):
        assert np.isfinite(model.predict_interval(X, 0.9)).all()
    with pytest.warns(TooFewRowsWarning, match="needs 19 .* worth of 9"):
        low, high = model.predict_interval(X, 0.95)
    assert (low == [0, -np.inf]).all() and (high == np.inf).all()


def test_counts_and_shares_stay_within_their_limits_and_skew_shows():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 3))
    columns = [random.poisson(np.exp(X[:, 0])), random.beta(0.5, 0.5, 3000), random.exponential(size=3000) - 9]
    y = np.column_stack(columns).astype(float)
    y[::7, 1] = np.nan
    model = PCTRegressor(random_state=0, per_target=True).fit(X[:1000], y[:1000])
    low, high = model.predict_interval(X)
    assert low[:, :2].min() == 0 and high[:, 1].max() == 1
    predicted = model.predict(X)
    assert (high - predicted)[:, 2].mean() > 1.5 * (predicted - low)[:, 2].mean()
    assert 0.84 < covered(model, X[1000:], y[1000:])[:, 0].mean() < 0.95  # a tree's varies by 2 points with the seed


def test_mixed_targets_keep_their_types_and_survive_a_file(tmp_path):
    X, y = uneven(100, 0)
    days = pd.Timestamp("2020-06-01") + pd.to_timedelta((10 * y).round(), "D")
    targets = pd.DataFrame({"kind": np.where(y > 0, "a", "b"), "size": y, "day": days})
    model = PCT(random_state=0).fit(X, targets)
    low, high = model.predict_interval(X)
    assert list(low) == ["size", "day"]
    assert ((low.day <= days) & (days <= high.day)).mean() > 0.8
    save_model(model, tmp_path / "m.smrf")
    pd.testing.assert_frame_equal(load_model(tmp_path / "m.smrf").predict_interval(X)[1], high)


def test_series_have_an_interval_at_each_point():
    X, y = uneven(200, 0)
    series = y[:, None] + np.arange(3)
    model = PCTForestRegressor(30, distance="euclidean", random_state=0).fit(X[:100], series[:100])
    assert 0.8 < covered(model, X[100:], series[100:]).mean() < 0.99


def test_what_has_no_interval_says_why():
    X, y = uneven(40, 0)
    assert not hasattr(PCTClassifier(), "predict_interval")
    with pytest.raises(InputError, match="numeric targets"):
        PCT().fit(X, np.where(y > 0, "a", "b")).predict_interval(X)
    with pytest.raises(InputError, match="between 0 and 1"):
        PCTRegressor().fit(X, y).predict_interval(X, 90)


def test_metrics_leave_out_gaps():
    truth = Targets.of_numbers(np.array([[0.0], [4.0], [np.nan]]), ["y"])
    metrics = interval_metrics(truth, np.zeros((3, 1)), np.array([[1.0], [3.0], [50.0]]), 0.8).loc["y"]
    expected = {"interval_coverage": 0.5, "interval_width": 2, "relative_width": 1, "relative_interval_score": 3.5}
    assert metrics.to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("density", [0.05, 0.8])
def test_ranks_give_the_features_back(density):
    random = np.random.default_rng(0)
    values = random.choice([-2.5, 1, 3, np.nan], (60, 9)) * 1.0
    values[random.random(values.shape) > density] = 0
    weights = random.integers(0, 3, 60)
    rows = np.flatnonzero(weights)
    restored = ranked_values(rank_features(values, np.zeros(9, bool), Threads(), weights), rows)
    np.testing.assert_array_equal(restored.toarray() if sparse.issparse(restored) else restored, values[rows])


def test_limits_are_those_of_all_training_rows():
    """Only the later half is held out, and it has no frost."""
    days = np.arange(200.0)
    warmth = np.where(days < 100, days % 20 - 10, days % 20 + 1)
    degrees = warmth + np.random.default_rng(0).uniform(-1, 1, len(days))
    model = PCTRegressor(random_state=0).fit(warmth[:, None], degrees, order=days)
    low, high = model.predict_interval([[-8.0]])
    assert low < -8 < high < 0


def test_inner_folds_go_on_until_they_hold_enough_groups():
    """A single fold has enough rows, but of three groups."""
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(15), 700)
    X = random.normal(size=(len(groups), 1))
    model = BaselineRegressor(random_state=0).fit(X, X[:, 0], groups=groups)
    assert np.isfinite(model.predict_interval(X[:1])).all()


def test_structures_have_no_intervals():
    model = PCT(distance=lambda a, b: abs(a - b), f_test=1).fit([[0], [1], [2], [3]], [0, 1, 2, 3])
    with pytest.raises(InputError, match="predicts structures"):
        model.predict_interval([[0]])
