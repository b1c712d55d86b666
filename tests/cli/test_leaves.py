"""What `train` writes of a tree's leaves."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from smrf_cli import load_model, read_table
from smrf_cli.report.tree_picture import draw_tree
from tests.helpers import outside_data
from tests.models.tables.test_leaves import leaves_of, names, river
from tests.report.helpers import texts

FINDINGS = "results/s/findings/d/m"


def train(smrf, transform=None, **settings):
    X, y = river()
    pd.concat([X, y], axis=1).assign(site=[f"s{row}" for row in X.index]).to_csv("t.csv", index=False)
    data = {"path": "t.csv", "targets": list(y), "key": "site", "transform": transform}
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
    written = sorted(path.name for path in Path(FINDINGS).parent.iterdir())
    assert written == ["m.leaves.csv", "m.members.csv", "m.thresholds.csv"]  # the absent species count as labels


def test_transformed_means_say_so_and_have_those_of_the_file_beside_them(smrf):
    assert "log(1 + x)" in train(smrf, "log1p", f_test=1, max_leaves=3)
    _, y = river()
    members = pd.read_csv(f"{FINDINGS}.members.csv")
    leaves = pd.read_csv(f"{FINDINGS}.leaves.csv", index_col="leaf")
    assert set(leaves["transform"]) == {"log1p"}
    np.testing.assert_allclose(leaves[y.columns], np.log1p(y).groupby(members.leaf).mean())
    as_read = pd.read_csv(f"{FINDINGS}.untransformed_means.csv", index_col="leaf")
    np.testing.assert_allclose(as_read[y.columns], y.groupby(members.leaf).mean())


@pytest.mark.parametrize(
    "files",
    [("DoubsEnv.csv", "DoubsSpe.csv"), ("mite_env.txt", "mite.txt"), ("vltava-env.csv", "vltava-spe.csv")],
    ids=str,
)
def test_the_picture_names_the_typical_species_of_field_data(smrf, files):
    sites, species = (outside_data(f"../field/ecology/{name}").resolve() for name in files)
    smrf("init", sites, "--target-file", species, "--out", "s.yaml")
    smrf("train", "s.yaml", "--set", "models.forest=", "--set", "models.rules=")
    (path,) = Path("results/s/models").glob("*/tree.smrf")
    (members,) = map(pd.read_csv, Path("results/s/findings").glob("*/tree.members.csv"))
    _, targets = read_table(sites, target_file=str(species), transform="hellinger")
    amounts = pd.DataFrame(targets.numbers, columns=targets.schema.names)
    means = amounts.groupby(members.leaf).mean()
    fidelity = (amounts > 0).groupby(members.leaf).mean()
    indicator_values = (means / means.sum() * fidelity).where((means > amounts.mean()) & (fidelity >= 0.25))

    model = load_model(path)
    (root,) = model.describe().values()
    written = texts(draw_tree(root).axes[0].texts)
    leaves = leaves_of(model)
    assert len(leaves) > 1
    for leaf in leaves:
        assert set(names(leaf)) <= set(written)
        assert indicator_values.loc[leaf.number, names(leaf)[0]] == pytest.approx(
            indicator_values.loc[leaf.number].max()
        )
        assert means.loc[leaf.number, names(leaf)].max() == means.loc[leaf.number].max()


def test_row_names_without_a_heading_are_headed_key(smrf):
    X, y = river()
    X.join(y).rename("s{}".format).to_csv("t.csv")
    smrf("init", "t.csv", "--targets", "trout")
    smrf("train", "t.yaml", "--set", "models.forest=", "--set", "models.rules=")
    smrf("predict", "results/t/models/t/tree.smrf", "t.csv", "--out", "out.csv")
    for path in ("out.csv", "results/t/findings/t/tree.members.csv"):
        assert pd.read_csv(path).key[:2].tolist() == ["s0", "s1"]


def test_rules_name_their_scale_and_their_full_table(smrf):
    printed = train(smrf, "log1p", kind="rules", max_rules=2)
    assert "log(1 + x)" in printed
    assert "m.rules.csv" in printed
    assert Path(f"{FINDINGS}.rules.csv").exists()
