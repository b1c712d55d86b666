"""Files written in each released format keep opening. tests/stored/N holds format N, and is never rewritten."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.helpers import ROOT

STORED = ROOT / "tests/stored"
STORED_LEVEL = 0.9  # of the intervals in the stored predictions


def stored(pattern):
    return [pytest.param(path, id=str(path.relative_to(STORED))) for path in sorted(STORED.glob(pattern))]


@pytest.mark.parametrize("model", stored("*/*/models/*/*.smrf"))
def test_models_predict_as_they_did(smrf, model):
    expected = pd.read_csv(model.with_suffix(".csv"))
    options = ["--interval", STORED_LEVEL] if expected.columns.str.endswith("_low").any() else []
    smrf("predict", model, model.parents[3] / f"{model.parent.name}.csv", "--out", "out.csv", *options)
    pd.testing.assert_frame_equal(pd.read_csv("out.csv")[expected.columns], expected, atol=1e-6)


@pytest.mark.parametrize("results", stored("*/*/cv.json"))
def test_results_report_as_they_did(smrf, results):
    shutil.copytree(results.parent, "old")
    smrf("report", "old")
    scores = pd.read_csv("old/scores.csv", dtype={"fold": str}).query("fold == 'all' and metric == 'nodes'")
    tables = pd.concat(pd.read_csv(path) for path in sorted(Path("old/tables").glob("summary*.csv")))
    assert sorted(tables.nodes.dropna()) == pytest.approx(sorted(scores.value))
