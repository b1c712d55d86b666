"""What files of predictions hold."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

from smrf_cli import PCT, PCTRegressor
from smrf_cli.cli.main import main
from smrf_cli.experiment.diagnostics import calibrations
from smrf_cli.experiment.results import Calibration
from smrf_cli.models.storage.model_file import read_model
from smrf_cli.models.tables.prediction_files import prediction_frame

MODEL = "results/s/models/d/m.smrf"


def plots(count=60):
    depth = np.random.default_rng(0).random(count)
    columns = {
        "plot_id": np.arange(count) + 100,
        "note": [f"visit {row}" for row in range(count)],
        "depth": depth,
        "cover": depth * 3,
        "soil": np.where(depth > 0.5, "peat", "sand"),
        "wet": (depth > 0.8) * 1,
    }
    return pd.DataFrame(columns)


def spec(rows):
    rows.to_csv("t.csv", index=False)
    data = {"path": "t.csv", "targets": ["cover", "soil", "wet"], "types": {"wet": "label"}}
    models = {"m": {"kind": "random_forest", "trees": 10}}
    Path("s.yaml").write_text(yaml.safe_dump({"data": {"d": data}, "models": models, "evaluation": {"folds": 3}}))
    return "s.yaml"


def test_predictions_hold_ids_and_probabilities_in_either_format_and_in_parts(smrf):
    rows = plots()
    smrf("train", spec(rows))
    smrf("predict", MODEL, "t.csv", "--out", "out.csv")
    smrf("predict", MODEL, "t.csv", "--out", "out.parquet")
    predicted = pd.read_csv("out.csv")
    assert list(predicted)[:7] == ["plot_id", "note", "cover", "soil", "wet", "soil=peat", "soil=sand"]
    assert predicted[["plot_id", "note"]].equals(rows[["plot_id", "note"]])
    assert (predicted["soil=peat"] + predicted["soil=sand"]).to_numpy() == pytest.approx(1)
    assert ((predicted["soil=peat"] >= 0.5) == (predicted.soil == "peat")).all()
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), predicted, check_dtype=False)

    model = read_model(Path(MODEL)).model
    parts = [prediction_frame(model, part) for part in np.split(rows[["depth"]].to_numpy(), [1, 20])]
    pd.testing.assert_frame_equal(pd.concat(parts, ignore_index=True), predicted.iloc[:, 2:], check_dtype=False)

    rows[["depth"]].to_csv("bare.csv", index=False)
    smrf("predict", MODEL, "bare.csv", "--out", "out.csv")
    assert pd.read_csv("out.csv").equals(predicted.iloc[:, 2:])


def test_held_out_predictions_hold_the_truth_and_its_gaps(smrf):
    rows = plots()
    for place, name in enumerate(["cover", "soil", "wet"]):
        rows[name] = rows[name].mask(rows.index == place)
    smrf("cv", spec(rows))
    predicted = pd.read_csv("results/s/predictions/d/m.csv")
    assert list(predicted)[:4] == ["plot_id", "note", "fold", "row"]
    for name in ("cover", "soil", "wet"):
        pd.testing.assert_series_equal(predicted[f"{name}_true"], rows[name], check_names=False)


def test_mixed_estimators_give_probabilities_where_there_are_classes():
    rows = plots()
    features = rows[["depth"]]
    probabilities = PCT().fit(features, rows[["cover", "soil"]]).predict_proba(features)
    assert list(probabilities) == ["soil=peat", "soil=sand"]
    assert ((probabilities["soil=peat"] > 0.5) == (rows.soil == "peat")).all()
    assert not hasattr(PCT().fit(features, rows[["cover"]]), "predict_proba")
    assert not hasattr(PCTRegressor(), "predict_proba")


def test_a_frame_of_targets_has_the_labels_that_a_spec_would_give_it():
    rows = plots()
    model = PCT().fit(rows[["depth"]], rows[["cover", "soil", "wet"]])
    assert "wet" in model.thresholds_
    assert list(model.predict_proba(rows)) == ["wet", "soil=peat", "soil=sand"]
    assert set(model.decide(rows).wet) == {0, 1}
    assert list(model.predict_interval(rows)[0]) == ["cover"]
    species = rows[["wet"]].assign(**{f"species_{number}": rows.cover + number for number in range(10)})
    assert set(PCT(max_depth=1).fit(rows[["depth"]], species).model_.targets.kinds) == {"numeric"}


def warned(*arguments):
    return CliRunner().invoke(main, [*arguments, "--out", "out.csv"], catch_exceptions=False).stderr


@pytest.mark.parametrize("command", ["predict", "explain"])
def test_a_tsv_file_has_tabs(smrf, command):
    smrf("train", spec(plots()))
    for name in ("out.csv", "out.TSV"):
        smrf(command, MODEL, "t.csv", "--out", name)
    pd.testing.assert_frame_equal(pd.read_csv("out.TSV", sep="\t"), pd.read_csv("out.csv"))


def test_slips_in_applying_a_model_are_named(smrf):
    rows = plots()
    smrf("train", spec(rows))
    assert "ends in .csv or .parquet" in smrf("predict", MODEL, "t.csv", "--out", "out.xlsx", status=2)
    assert not Path("out.xlsx").exists()
    assert "Name a .smrf file" in smrf("predict", "t.csv", MODEL, "--out", "out.csv", status=2)
    rows.assign(depth=np.nan).to_csv("dead.csv", index=False)
    assert "No row has a value of depth" in warned("predict", MODEL, "dead.csv")
    assert "No row has" not in warned("predict", MODEL, "t.csv")
    rows.assign(depth=rows.depth + 5).to_csv("deep.csv", index=False)
    assert "In row 7, depth is above" in warned("explain", MODEL, "deep.csv", "--rows", "7-8")


def test_curves_and_calibration_show_the_rare_one_of_two_levels(smrf):
    rows = plots()
    smrf("train", spec(rows.assign(soil=np.where(rows.depth > 0.88, "peat", "sand"))))
    curves = pd.read_csv("results/s/findings/d/m.responses.csv")
    assert set(curves.level[curves.target == "soil"]) == {"peat"}
    truth = PCT().read_targets(pd.DataFrame({"status": ["alarm"] + ["ok"] * 9}))
    found = calibrations(truth, np.tile([0.25, 0.75], (10, 1)), ["status"])
    assert found == {"status=alarm": Calibration(predicted=[0.25], observed=[0.1], counts=[10])}
