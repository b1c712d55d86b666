"""What files of predictions hold."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from smrf_cli import PCT, PCTRegressor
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
