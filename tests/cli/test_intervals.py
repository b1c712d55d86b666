"""Intervals and the flag for rows outside the training range, on the command line."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

from smrf_cli.cli.main import main

STORED = Path(__file__).parents[1] / "stored/1"
MODEL = "results/s/models/d/m.smrf"


def write_spec(evaluation=None, **data):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"depth": random.uniform(0, 3, 300), "bed": random.choice(["mud", "sand"], 300)})
    rows["eels"] = random.poisson(np.exp(rows.depth))
    rows["zone"] = np.where(rows.depth > 1, "deep", "shallow")
    rows["heat"] = 5 * (rows.bed == "mud") + random.normal(size=300)
    rows.to_csv("t.csv", index=False)
    spec = {
        "data": {"d": {"path": "t.csv", "targets": ["eels", "zone", "heat"], **data}},
        "models": {"m": {"kind": "random_forest", "trees": [5, 30]}},
        "evaluation": {"folds": 3, **(evaluation or {})},
    }
    Path("s.yaml").write_text(yaml.safe_dump(spec))
    return rows


def test_predict_adds_the_ends_and_the_flag_after_its_usual_columns(smrf):
    write_spec()
    smrf("train", "s.yaml")
    Path("new.csv").write_text("depth,bed\n0.2,mud\n2.8,sand\n9,rock\n")
    smrf("predict", MODEL, "new.csv", "--out", "plain.csv")
    smrf("predict", MODEL, "new.csv", "--out", "out.csv", "--interval", 0.9)
    plain = pd.read_csv("plain.csv")
    out = pd.read_csv("out.csv")
    assert list(out) == [*plain, "eels_low", "eels_high", "heat_low", "heat_high", "outside_range"]
    widths = out.eels_high - out.eels_low
    assert out.eels_low[0] == 0 and widths[1] > 2 * widths[0]
    assert out.outside_range[:2].isna().all()
    assert out.outside_range[2].startswith("bed is unseen: rock; depth is above 2.99")
    assert "between 0 and 1" in smrf("predict", MODEL, "new.csv", "--out", "out.csv", "--interval", 90, status=2)


def test_cv_scores_the_ends_that_it_writes(smrf):
    rows = write_spec({"interval": 0.8})
    assert "Covered" in smrf("cv", "s.yaml")
    held_out = pd.read_csv(next(Path("results/s/predictions").rglob("*.csv")))
    shares = [rows[name].between(held_out[f"{name}_low"], held_out[f"{name}_high"]).mean() for name in ("eels", "heat")]
    scores = pd.read_csv("results/s/scores.csv").query("fold == 'all' and metric == 'interval_coverage'")
    assert scores.trees.tolist() == [30]
    assert scores.value.item() == pytest.approx(np.mean(shares))
    assert 0.75 < np.mean(shares) < 0.89
    write_spec({"interval": 0})
    assert "Covered" not in smrf("cv", "s.yaml")


def test_a_model_of_format_1_asks_to_be_trained_again(smrf):
    model = min((STORED / "tables/models/mixed").glob("*.smrf"))
    arguments = "predict", model, STORED / "mixed.csv", "--out", "out.csv"
    assert "Train it again" in smrf(*arguments, "--interval", 0.9, status=2)


@pytest.mark.parametrize(("group", "said"), [("site", "have no finite width"), ("null", "intervals held")])
def test_the_report_does_not_praise_unbounded_intervals(smrf, group, said):
    pd.DataFrame({"site": list("abcd") * 10, "depth": range(40), "y": range(40)}).to_csv("few.csv", index=False)
    data = f"data: {{few: {{path: few.csv, targets: [y], group: {group}}}}}"
    Path("few.yaml").write_text(f"{data}\nmodels: {{tree: {{kind: pct}}}}\nevaluation: {{folds: 2}}\n")
    with warnings.catch_warnings(action="ignore"):
        smrf("cv", "few.yaml")
    smrf("report", "results/few")
    assert said in Path("results/few/report.html").read_text()


def test_cv_says_when_its_intervals_are_unbounded(folder):
    rows = pd.DataFrame({"site": list("abcd") * 10, "depth": range(40), "y": range(-20, 20)})
    rows.to_csv("few.csv", index=False)
    data = "data: {few: {path: few.csv, targets: [y], group: site}}"
    Path("few.yaml").write_text(f"{data}\nmodels: {{mean: {{kind: baseline}}}}\nevaluation: {{folds: 4}}\n")
    warned = CliRunner().invoke(main, ["cv", "few.yaml"]).stderr
    assert "4 of 4 splits train on too few" in warned
    assert warned.count("Warning:") == 1
