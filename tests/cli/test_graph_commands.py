import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import roc_auc_score

from smrf_cli.cli.main import main
from tests.helpers import ROOT

SHIPPED = ROOT / "configs/red_above_green_2d.yaml"


@pytest.fixture
def objects(smrf):
    smrf("generate", SHIPPED)
    Path("own.yaml").write_text(
        "data: {own: {path: own.csv}}\nmodels: {tree: {kind: smrf_tree}}\nevaluation: {folds: 3}"
    )
    objects = pd.read_csv("datasets/red_above_green_2d.csv")
    objects.to_csv("own.csv", index=False)
    return objects


def test_train_then_predict(smrf, objects):
    objects.rename(columns={"graph": "scene"}).assign(label=objects.label.map({1: "YES", 0: "no"})).to_csv("own.csv")
    printed = smrf("train", "own.yaml", "--set", "data.own.graph=scene")
    assert "A's color is near" in printed
    assert "keeps one): Unnamed: 0" in printed
    assert Path("results/own/plots/trees/own/tree.png").exists()
    objects.drop(columns="label").rename(columns={"graph": "scene"}).iloc[::-1, ::-1].to_csv("new.csv", index=False)
    smrf("predict", "results/own/models/own/tree.smrf", "new.csv", "--out", "out.csv")
    predictions, labels = pd.read_csv("out.csv"), objects.groupby("graph").label.first()
    assert predictions.graph.tolist() == objects.graph.unique()[::-1].tolist()
    assert roc_auc_score(labels[predictions.graph], predictions.probability) > 0.99
    assert set(predictions.prediction) == {"YES", "no"}

    assert "input" in smrf("predict", "results/own/models/own/tree.smrf", "new.csv", "--out", "new.csv", status=2)
    objects.drop(columns="color_g").to_csv("new.csv")
    assert "no column" in smrf("predict", "results/own/models/own/tree.smrf", "new.csv", "--out", "out.csv", status=2)


def test_cv_is_the_same_for_any_jobs_and_its_scores_follow_from_its_predictions(smrf):
    for jobs in (1, 2):
        assert "(published)" in smrf("cv", SHIPPED, "--out", jobs, "--jobs", jobs, "--set", "evaluation.folds=3")
    one, two = (pd.read_csv(f"{jobs}/scores.csv").query("metric != 'fit_seconds'") for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    name = "predictions/red_above_green_2d/paper.csv"
    assert Path("1", name).read_text() == Path("2", name).read_text()
    by_fold = [roc_auc_score(fold.label, fold.probability) for _, fold in pd.read_csv(Path("1", name)).groupby("fold")]
    headline = one.query("model == 'paper' and fold == 'all' and metric == 'auc'")
    assert headline.value.item() == pytest.approx(sum(by_fold) / 3)

    smrf("report", 1, 2, "--out", "both")
    assert {"summary.csv", "summary.md", "summary.tex"} <= {path.name for path in Path("both/tables").iterdir()}
    assert pd.read_csv("both/tables/summary.csv").dataset.nunique() == 2
    assert "data:image/png" in Path("both/report.html").read_text()


def test_a_fixed_test_set(smrf, objects):
    objects.assign(label=1 - objects.label).to_csv("flipped.csv", index=False)
    smrf("cv", "own.yaml", "--set", "data.own.test=flipped.csv")
    assert pd.read_csv("results/own/scores.csv").query("fold == 'all' and metric == 'auc'").value.item() < 0.01


def test_bad_data(smrf, objects):
    assert "201 folds are more than the 200 graphs" in smrf("cv", "own.yaml", "--set", "evaluation.folds=201", status=2)
    assert "absent.csv: there is no such file" in smrf("cv", "own.yaml", "--set", "data.own.path=absent.csv", status=2)
    objects.assign(label=1).to_csv("own.csv", index=False)
    assert "only one class" in smrf("train", "own.yaml", status=2)
    assert not Path("results").exists()


def test_a_users_file_is_never_replaced(smrf, objects):
    Path("scores.csv").write_text("mine")
    assert "did not write this file" in smrf("cv", "own.yaml", "--out", ".", status=2)
    assert Path("scores.csv").read_text() == "mine"


def test_report_loads_no_numba(smrf, objects):
    smrf("train", "own.yaml")
    program = "import sys; from smrf_cli.cli.main import main; main(['report', 'results/own'], standalone_mode=False)"
    subprocess.run([sys.executable, "-c", f"{program}; assert 'numba' not in sys.modules"], check=True)
    assert Path("results/own/report.html").exists()


def test_explain_and_locate(smrf, objects):
    smrf("train", "own.yaml")
    model, positive = "results/own/models/own/tree.smrf", objects.query("label == 1").graph.iloc[0]
    assert "object B (" in smrf("explain", model, "own.csv", "--graph", positive)
    assert Path("results/explanation.png").read_bytes().startswith(b"\x89PNG")
    assert "Did you mean" in smrf("explain", model, "own.csv", "--graph", positive + "x", status=2)
    objects.groupby("graph").head(1).head(4).to_csv("lone.csv", index=False)
    assert "belongs" in smrf("explain", model, "lone.csv", "--locate", "--out", "where.svg")
    smrf("locate", model, "lone.csv", "--out", "where.csv")
    assert pd.read_csv("where.csv")[["missing", "position_x", "color_r"]].notna().all(axis=None)


def test_a_concept_is_said_in_cv_and_the_report_and_its_errors_are_explained(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recipe = "{concept: red_far_from_blues, graphs: 200, noise: 0.05}"
    Path("far.yaml").write_text(
        f"data: {{far: {{generate: {recipe}}}}}\nmodels: {{m: {{kind: smrf_tree}}}}\nevaluation: {{folds: 3}}"
    )

    def run(*arguments):
        result = CliRunner().invoke(main, arguments)
        assert result.exit_code == 0, result.output
        return result.output

    sentence = "Positive when a red object has no blue object within 0."
    assert "The same concept came back in 3 of 3 folds" in run("cv", "far.yaml")
    assert sentence in run("train", "far.yaml")
    run("report", "results/far")
    page = Path("results/far/report.html").read_text("utf-8")
    assert f"<strong>{sentence}" in page
    assert "The same concept came back in 3 of 3 folds" in page
    assert "background: #D62728" in page
    assert "some training graphs, explained" in page
    run("generate", "far.yaml")
    told = run("explain", "results/far/models/far/m.smrf", "datasets/far.csv", "--misclassified")
    titles = re.findall(r"predicted label (.).*true label (.)", told)
    assert len(titles) == 6
    assert all(predicted != true for predicted, true in titles)
    assert "the nearest miss, A, has a blue object within" in told
