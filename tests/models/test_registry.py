"""A new kind is one module and one line of the registry. This module is such a one, as in docs/architecture.md."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pytest

import smrf_cli
from smrf_cli.models import registry
from smrf_cli.models.settings import TableSettings
from smrf_cli.models.storage import fields
from smrf_cli.models.tables.model import Member, TableModel
from smrf_cli.models.tables.predictors import Predictor
from tests.helpers import headline


class QuantileSettings(TableSettings):
    kind: Literal["quantile"] = "quantile"
    level: float = 0.5


class Constant(Predictor):
    value: fields.Floats

    def predict(self, values, threads, trees=None):
        return np.tile(self.value, (values.shape[0], 1))

    def check(self, features, schema):
        fields.require(len(self.value) == len(schema.owners), "sizes disagree")


class Quantile(Member):
    predictor: Constant


class QuantileModel(TableModel):
    settings: QuantileSettings
    members: list[Quantile]

    @classmethod
    def learn_member(cls, settings, problem):
        value = np.nanquantile(problem.targets.dense(), settings.level, axis=0)
        return Quantile.model_construct(predictor=Constant.model_construct(value=value))


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setitem(registry.KINDS, "quantile", registry.Kind(f"{__name__}:QuantileModel", "Quantile"))


def test_a_new_kind_runs_through_the_commands(registered, smrf):
    pd.DataFrame({"x": np.arange(40) / 7, "y": [1.5, 1.5, 1.5, 9.5] * 10}).to_csv("t.csv", index=False)
    spec = "data: {t: {path: t.csv, targets: y}}\nmodels: {top: {kind: quantile, level: 1}}\n"
    Path("spec.yaml").write_text(spec)
    smrf("cv", "spec.yaml")
    assert headline("results/spec", "rmse") == pytest.approx(np.sqrt(0.75 * 8**2))
    smrf("train", "spec.yaml")
    smrf("predict", "results/spec/models/t/top.smrf", "t.csv", "--out", "out.csv")
    assert pd.read_csv("out.csv").y.tolist() == [9.5] * 40
    assert repr(smrf_cli.load_model("results/spec/models/t/top.smrf")).startswith("QuantileRegressor(level=1")
    assert "Did you mean 'level'" in smrf("cv", "spec.yaml", "--set", "models.top.levle=1", status=2)


def test_a_new_kind_has_estimators(registered):
    assert smrf_cli.QuantileRegressor(level=0.25).fit(np.eye(5), np.arange(5.0)).predict(np.eye(5))[0] == 1
    labels = smrf_cli.QuantileClassifier().fit(np.eye(5), list("abbbb")).predict(np.eye(5))
    assert labels.tolist() == ["b"] * 5


def test_a_file_of_an_unknown_kind(registered, monkeypatch, tmp_path):
    smrf_cli.save_model(smrf_cli.QuantileRegressor().fit(np.eye(5), np.arange(5.0)), tmp_path / "m.smrf")
    monkeypatch.delitem(registry.KINDS, "quantile")
    with pytest.raises(smrf_cli.InputError, match="the kind 'quantile', which this smrf does not know"):
        smrf_cli.load_model(tmp_path / "m.smrf")
