"""How auto_forest chooses between boosting and forests."""

import numpy as np
import pandas as pd
import pytest

from smrf_cli import AutoForestClassifier, AutoForestRegressor, BoostingRegressor, load_model, save_model
from smrf_cli.engine.auto import learning, racing, styles


def stairs(rows, seed=0):
    """A sum of steps, which boosting fits far better than any forest."""
    random = np.random.default_rng(seed)
    X = random.random((rows, 8))
    return X, np.floor(3 * X[:, :6]) @ [1, -1, 1, -1, 1, -1] + 0.1 * random.normal(size=rows)


def plane(rows):
    """Which the linear projection fits far better than boosting."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 12))
    return X, X.sum(axis=1) + 0.1 * random.normal(size=rows)


def boosting_share(model):
    choices = model.model_.choices
    return choices.loc[choices["style"] == "boosting", "share"].sum()


@pytest.fixture
def raced(monkeypatch):
    """Tables of 1,000 rows count as large. It lists the rows on which each forest is grown."""
    monkeypatch.setattr(learning, "RACED_FROM_ROWS", 1000)
    monkeypatch.setattr(racing, "FIRST_ROWS", 300)
    grown = []
    grow = styles.grow_style

    def noting(training, *rest):
        grown.append(np.count_nonzero(training.weights))
        return grow(training, *rest)

    monkeypatch.setattr(styles, "grow_style", noting)
    return grown


def test_forests_that_lose_on_a_sample_are_never_grown_on_all_rows(raced):
    X, y = stairs(6000)
    model = AutoForestRegressor(n_estimators=40, random_state=0).fit(X, y)
    assert boosting_share(model) == 1
    assert max(raced) <= 1200
    assert np.array_equal(model.predict(X), BoostingRegressor(random_state=0).fit(X, y).predict(X))


def test_forests_that_win_a_race_stay_and_the_other_styles_go(raced):
    X, y = plane(2100)
    model = AutoForestRegressor(n_estimators=40, random_state=0).fit(X[:1600], y[:1600])
    assert boosting_share(model) < 0.5
    assert model.score(X[1600:], y[1600:]) > 0.99
    assert raced.count(300) == len(styles.STYLES) > raced.count(1280) / 3 > 0


def test_an_outlier_beside_boosting_alone_is_saved_and_stays_local(raced, tmp_path):
    X, y = stairs(2400)
    y[0] = 1e6
    model = AutoForestRegressor(n_estimators=40, random_state=0).fit(X, y)
    new, truth = stairs(500, seed=1)
    assert boosting_share(model) == 1
    assert np.median(np.abs(model.predict(new) - truth)) < 0.2
    assert model.feature_importances_.sum() == pytest.approx(1)
    save_model(model, tmp_path / "model.smrf")
    assert np.array_equal(load_model(tmp_path / "model.smrf").predict(new), model.predict(new))


def test_a_mix_gives_probabilities_whatever_the_threads_and_survives_saving(tmp_path):
    X, y = stairs(600)
    classes = pd.qcut(y + 3 * X[:, 6:].sum(axis=1), 3, labels=["low", "middle", "high"]).astype(str)
    one, two = (AutoForestClassifier(n_estimators=40, random_state=0, n_jobs=jobs).fit(X, classes) for jobs in (1, 2))
    assert 0 < boosting_share(one) < 1
    assert np.allclose(one.predict_proba(X).sum(axis=1), 1)
    assert np.array_equal(one.predict_proba(X), two.predict_proba(X))
    save_model(one, tmp_path / "model.smrf")
    assert np.array_equal(load_model(tmp_path / "model.smrf").predict_proba(X), one.predict_proba(X))


def test_the_large_leaves_of_a_rare_class_list_a_sample_that_keeps_their_weight(monkeypatch):
    monkeypatch.setattr(learning, "CLASSES_BOOSTED_FROM_ROWS", 10**6)
    X, _ = stairs(1500)
    model = AutoForestClassifier(n_estimators=16, random_state=0).fit(X, X[:, 0] > 0.95)
    forest = model.members_[0].predictor.blend.forest
    assert forest.sizes.max() > 2 * styles.MOST_LISTED
    assert np.diff(forest.leaves.starts).max() == styles.MOST_LISTED
    assert np.allclose(np.add.reduceat(forest.leaves.values, forest.leaves.starts[:-1]), 1, atol=1e-5)
    new, _ = stairs(500, seed=1)
    assert model.score(new, new[:, 0] > 0.95) > 0.99
