import pickle
import weakref

import numpy as np
import pytest

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.models import registry
from smrf_cli.models.tables.calibration import Calibration
from smrf_cli.models.tables.data import TableData

KINDS = [
    {"kind": "baseline"},
    {"kind": "pct"},
    {"kind": "pct", "f_test": 1, "per_target": True},
    {"kind": "random_forest", "trees": 30},
    {"kind": "random_forest", "trees": 20, "top_features": 2},
    {"kind": "extra_trees", "trees": 20},
    {"kind": "auto_forest", "trees": 40},
    {"kind": "boosting", "trees": 40},
    {"kind": "rules", "max_rules": 3},
    {"kind": "beam", "width": 2},
    {"kind": "beam", "width": 2, "alpha": 0.002, "predict_with": "vote"},
]


def learn(settings, data):
    return registry.learn(registry.settings_type(settings["kind"])(**settings), data)


def held_out_of(model, monkeypatch):
    monkeypatch.setattr(Calibration, "of", lambda held_out, *_: held_out)
    return model.calibration.get()


def grouped_data():
    """The first target follows a feature. The second is noise, which only a row's own group gives away."""
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 4)
    values = random.normal(size=(40, 3))[groups]
    numbers = np.column_stack([np.sign(values[:, 0]), random.normal(size=40)[groups]])
    weights = (np.arange(len(groups)) > 0).astype(float)
    return TableData(Table(values, list("abc")), Targets.of_numbers(numbers, list("yz")), None, weights, groups)


@pytest.mark.parametrize("settings", KINDS, ids=str)
def test_scores_are_of_groups_that_were_not_seen(settings, monkeypatch):
    data = grouped_data()
    held_out = held_out_of(learn(settings, data), monkeypatch)
    assert len(held_out.scores) == len(data.features) - 1
    signal, noise = np.mean((held_out.scores - held_out.targets.numbers) ** 2, axis=0) / data.targets.numbers.var(0)
    assert noise > 0.85
    assert signal < 0.6 or settings["kind"] == "baseline"


@pytest.mark.parametrize("settings", [{"kind": "random_forest", "trees": 20}, {"kind": "pct", "shrinkage": 4}])
def test_changing_the_data_after_the_fit_changes_no_score(settings, monkeypatch):
    data = grouped_data()
    model = learn(settings, data)
    data.features.values[:] = 0
    data.targets.numbers[:] = 0
    expected = held_out_of(learn(settings, grouped_data()), monkeypatch)
    assert np.array_equal(held_out_of(model, monkeypatch).scores, expected.scores)


def test_a_calibrated_model_lets_go_of_the_data():
    data = grouped_data()
    values = weakref.ref(data.features.values)
    model = learn({"kind": "pct"}, data)
    del data
    model.calibration.get()
    assert values() is None


def test_a_pickle_holds_the_calibration():
    model = pickle.loads(pickle.dumps(learn({"kind": "pct"}, grouped_data())))
    assert model.calibration.get().rows == 159
