"""What `train` writes of a tree's leaves."""

from pathlib import Path

import pandas as pd
import yaml

from tests.models.tables.test_leaves import river

FINDINGS = "results/s/findings/d/m"


def train(smrf, **settings):
    X, y = river()
    pd.concat([X, y], axis=1).assign(site=[f"s{row}" for row in X.index]).to_csv("t.csv", index=False)
    data = {"path": "t.csv", "targets": list(y), "key": "site"}
    Path("s.yaml").write_text(yaml.safe_dump({"data": {"d": data}, "models": {"m": {"kind": "pct", **settings}}}))
    return smrf("train", "s.yaml")


def test_members_are_the_rows_that_predict_puts_in_each_leaf(smrf):
    assert "m.leaves.csv" in train(smrf, shrinkage=5)
    smrf("predict", "results/s/models/d/m.smrf", "t.csv", "--out", "out.csv")
    predicted = pd.read_csv("out.csv")
    members = pd.read_csv(f"{FINDINGS}.members.csv")
    pd.testing.assert_frame_equal(members[["site", "leaf"]], predicted[["site", "leaf"]])
    leaves = pd.read_csv(f"{FINDINGS}.leaves.csv", index_col="leaf")
    rows = pd.read_csv("t.csv")
    for leaf, conditions in leaves.conditions.items():
        assert rows.query(conditions).site.tolist() == members.site[members.leaf == leaf].tolist()
    pd.testing.assert_series_equal(leaves.eel, rows.eel.groupby(members.leaf).mean())
    stated = pd.read_csv(f"{FINDINGS}.leaf_predictions.csv", index_col="leaf")
    pd.testing.assert_series_equal(stated.eel, predicted.groupby("leaf").eel.first())

    smrf("report", "results/s")
    assert list(pd.read_csv("results/s/tables/findings/d/m.leaves.csv")) == ["leaf", "rows", "conditions", "typical"]
    assert {"m.pdf", "m.sizes.pdf"} <= {path.name for path in Path("results/s/plots/trees/d").iterdir()}

    train(smrf, f_test=1, max_leaves=1)
    assert sorted(path.name for path in Path(FINDINGS).parent.iterdir()) == ["m.leaves.csv", "m.members.csv"]
