"""Files written in each released format keep opening. tests/stored/N holds format N, and is never rewritten."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.helpers import ROOT

STORED = ROOT / "tests/stored"


@pytest.mark.parametrize(
    "model", sorted(STORED.glob("*/*/models/*/*.smrf")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_models_predict_as_they_did(smrf, model):
    smrf("predict", model, model.parents[3] / f"{model.parent.name}.csv", "--out", "out.csv")
    expected = pd.read_csv(model.with_suffix(".csv"))
    pd.testing.assert_frame_equal(pd.read_csv("out.csv")[expected.columns], expected, atol=1e-6)


@pytest.mark.parametrize(
    "folder", sorted(path.parent for path in STORED.glob("*/*/cv.json")), ids=lambda path: path.name
)
def test_results_report_as_they_did(smrf, folder):
    shutil.copytree(folder, "old")
    smrf("report", "old")
    scores = pd.read_csv("old/scores.csv", dtype={"fold": str}).query("fold == 'all' and metric == 'nodes'")
    tables = pd.concat(pd.read_csv(path) for path in sorted(Path("old/tables").glob("summary*.csv")))
    assert sorted(tables.nodes) == pytest.approx(sorted(scores.value))
