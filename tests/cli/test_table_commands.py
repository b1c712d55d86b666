from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from smrf_cli import load_model
from smrf_cli.data.generators.tables import generate_table
from tests.helpers import outside_data


def write_spec(data, models, **more):
    Path("spec.yaml").write_text(
        yaml.safe_dump({"data": data, "models": models, "evaluation": {"folds": 3}, **more}, sort_keys=False)
    )


def headline(folder="results/spec"):
    return pd.read_csv(f"{folder}/scores.csv", dtype={"fold": str}).query("fold == 'all'")


@pytest.mark.parametrize("task", ["regression", "classification", "multilabel", "mixed", "tree", "dag", "series"])
def test_all_five_commands(smrf, task):
    models = {"tree": {"kind": "pct"}, "forest": {"kind": "random_forest", "trees": [2, 6]}}
    if task in ("mixed", "dag"):
        models |= {"beam": {"kind": "beam", "width": 3, "max_nodes": 5}, "auto": {"kind": "auto_forest", "trees": 16}}
    write_spec({"made": {"generate": {"task": task, "rows": 150, "features": 5, "targets": 9}}}, models)
    smrf("generate", "spec.yaml")
    write_spec({"own": {"path": "datasets/made.csv", **generate_table(task, 9, 1, 1, 1, 0, 0).options}}, models)
    assert "Ranking" in smrf("train", "spec.yaml")
    assert Path("results/spec/plots/findings/own/forest.ranking.png").exists()
    smrf("cv", "spec.yaml")
    assert set(headline().query("model == 'forest'").trees) == {2, 6}
    if task in ("dag", "series"):
        smrf("report", "results/spec")

    model = load_model("results/spec/models/own/forest.smrf")
    features = pd.read_csv("datasets/made.csv")[model.feature_names_in_]
    features.iloc[::-1, ::-1].to_csv("new.csv", index=False)
    smrf("predict", "results/spec/models/own/forest.smrf", "new.csv", "--out", "out.csv")
    expected = model.targets_.frame(model.scores(features))[::-1].reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv("out.csv")[expected.columns], expected, check_dtype=False)


def test_headline_figures_pool_the_folds(smrf):
    rows = generate_table("regression", 90, 3, 2, 2, 0.5, 0).rows.assign(site=np.arange(90) // 9)
    rows.to_csv("own.csv", index=False)
    write_spec({"own": {"path": "own.csv", "targets": "y*", "group": "site"}}, {"mean": {"kind": "baseline"}})
    assert "features: 3 numeric" in smrf("cv", "spec.yaml")
    predicted = pd.read_csv("results/spec/predictions/own/mean.csv")
    assert predicted.groupby(rows.site).fold.nunique().max() == 1
    assert predicted.y1[0] == pytest.approx(rows.y1[predicted.fold != predicted.fold[0]].mean())
    rrmse = np.mean([((predicted[y] - rows[y]) ** 2).mean() ** 0.5 / rows[y].std(ddof=0) for y in ("y1", "y2")])
    assert headline().query("metric == 'rrmse'").value.item() == pytest.approx(rrmse)

    smrf("cv", "spec.yaml", "--set", "data.own.fold=site")
    assert pd.read_csv("results/spec/predictions/own/mean.csv").fold.tolist() == rows.site.tolist()
    smrf("cv", "spec.yaml", "--set", "evaluation.repeats=2")
    assert pd.read_csv("results/spec/predictions/own/mean.csv").fold.nunique() == 6


def test_grids_expand_and_tuning_chooses(smrf):
    grid = {"kind": "pct", "f_test": 1, "grid": {"max_depth": [0, 4]}}
    write_spec(
        {"made": {"generate": {"task": "regression", "rows": 300, "features": 5}}},
        {"each": grid, "best": grid | {"tune": True}},
    )
    smrf("cv", "spec.yaml")
    rrmse = headline().query("metric == 'rrmse'").set_index("model").value
    assert rrmse["best"] == rrmse["each (max_depth=4)"] < rrmse["each (max_depth=0)"]
    assert "grid.max_depth: 'deep' will not do" in smrf(
        "cv", "spec.yaml", "--set", "models.each.grid.max_depth=[deep]", status=2
    )


def test_a_model_of_the_wrong_family(smrf):
    write_spec({"made": {"generate": {"task": "regression"}}}, {"tree": {"kind": "smrf_tree"}})
    assert "learns from graphs" in smrf("cv", "spec.yaml", status=2)


def test_a_public_hierarchy_brings_its_split_and_predicts_by_class_name(smrf):
    test_file = outside_data("eisen_GO.test.arff")
    write_spec({"go": {"public": "eisen_go"}}, {"mean": {"kind": "baseline"}})
    assert "not scored: GO0003674" in smrf("cv", "spec.yaml")
    assert headline().query("metric == 'pooled_ap'").value.item() == pytest.approx(0.363, abs=0.004)
    smrf("train", "spec.yaml")
    smrf("predict", "results/spec/models/go/mean.smrf", test_file, "--out", "out.csv")
    assert "GO0003774" in pd.read_csv("out.csv", nrows=2)
    assert "eisen_go" in smrf("datasets")


@pytest.mark.parametrize("settings", [{"kind": "pct"}, {"kind": "auto_forest", "trees": 16}])
def test_a_column_that_was_empty_in_training_may_hold_text_later(smrf, settings):
    rows = pd.DataFrame({"a": np.arange(30) / 7, "notes": np.nan, "y": np.arange(30) // 15 * 2.5})
    rows.to_csv("own.csv", index=False)
    noted = rows.assign(notes=["wet", "Wet", "3", "4", "5"] * 6)
    noted.to_csv("new.csv", index=False)
    write_spec({"own": {"path": "own.csv", "targets": "y"}}, {"tree": settings})
    smrf("train", "spec.yaml")
    model = "results/spec/models/own/tree.smrf"
    smrf("predict", model, "new.csv", "--out", "out.csv")
    expected = load_model(model).predict(rows).ravel()
    np.testing.assert_allclose(pd.read_csv("out.csv").y, expected)
    np.testing.assert_array_equal(load_model(model).predict(noted).ravel(), expected)
    noted.assign(a="high").to_csv("new.csv", index=False)
    assert "'high' is not a number" in smrf("predict", model, "new.csv", "--out", "out.csv", status=2)
    with pytest.raises(ValueError, match="column 'a': 'high' is not a number"):
        load_model(model).predict(noted.assign(a="high"))


@pytest.mark.parametrize(
    ("task", "override"),
    [
        ("regression", "evaluation.metric=auc"),
        ("classification", "evaluation.metric=rrmse"),
        ("multilabel", "models.tree.tune=rmse"),
        ("dag", "evaluation.metric=ranking_loss"),
        ("series", "data.made.published.accuracy=0.9"),
    ],
)
def test_a_metric_that_does_not_suit_the_data_is_refused(smrf, task, override):
    write_spec({"made": {"generate": {"task": task, "rows": 50}}}, {"tree": {"kind": "pct", "grid": {"max_depth": 2}}})
    message = smrf("cv", "spec.yaml", "--set", override, status=2)
    assert f"--set {override}" in message
    assert "'made' has no metric" in message


def test_a_rerun_after_a_report_draws_nothing(smrf):
    data = {"made": {"generate": {"task": "regression", "rows": 60, "features": 3, "targets": 2}}}
    write_spec(data, {"forest": {"kind": "random_forest", "trees": [2, 4]}})
    smrf("cv", "spec.yaml")
    smrf("report", "results/spec")
    plot = Path("results/spec/plots/saturation_rrmse.png")
    drawn = plot.stat().st_mtime_ns
    smrf("cv", "spec.yaml")
    assert plot.stat().st_mtime_ns == drawn
