"""Tables of species: their transforms, their metric, and what `init` writes for them."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

from smrf_cli import InputError, PCTRegressor, read_table
from smrf_cli.cli.main import main
from tests.helpers import headline, outside_data

SPECIES = [f"sp{number}" for number in range(12)]


@pytest.fixture
def survey(smrf):
    """Counts of species with their own optima along a slope. The first site is empty."""
    random = np.random.default_rng(0)
    sites = pd.DataFrame({"soil": random.choice(["clay", "sand"], 60), "height": random.uniform(0, 11, 60)})
    counts = pd.DataFrame(random.poisson(9 * np.exp(-((sites[["height"]].to_numpy() - range(12)) ** 2) / 4)))
    counts.columns = SPECIES
    counts.iloc[0] = 0
    for name, frame in {"sites": sites, "species": counts, "both": sites.join(counts)}.items():
        frame.to_csv(f"{name}.csv", index_label="site")
    return counts


def test_transforms(survey):
    _, targets = read_table("both.csv", targets="sp*", key="site", transform="hellinger")
    shares = survey.div(survey.sum(axis=1), axis=0).fillna(0)
    np.testing.assert_allclose(targets.numbers, np.sqrt(shares))
    features, targets = read_table("both.csv", targets="sp*", key="site", transform="log1p", clustering="height:sp1")
    np.testing.assert_allclose(targets.numbers, np.log(1 + survey))
    np.testing.assert_array_equal(features.clustered.numbers[:, 0], features.column("height"))
    np.testing.assert_array_equal(features.clustered.numbers[:, 1:], targets.numbers[:, :2])


def test_a_transform_takes_presences_as_amounts_and_keeps_gaps(smrf):
    Path("t.csv").write_text("x,a,b,c\n0.5,1,1,\n1.5,0,1,0\n")
    _, targets = read_table("t.csv", targets="a:c", transform="hellinger")
    np.testing.assert_allclose(targets.numbers, [[0.5**0.5, 0.5**0.5, np.nan], [0, 1, 0]])


@pytest.mark.parametrize(
    ("targets", "message"),
    [("kind", "there are none"), ("a", "is the only numeric one"), ("a:b", "t.csv, line 3, column 'b'.*this is -9")],
)
def test_what_a_transform_refuses(smrf, targets, message):
    Path("t.csv").write_text("x,a,b,kind\n0.5,1,2,u\n1.5,3,-9,v\n")
    with pytest.raises(InputError, match=message):
        read_table("t.csv", targets=targets, transform="hellinger")


@pytest.mark.parametrize(
    "files",
    ["sites.csv --target-file species.csv", "sites.csv --join species.csv", "species.csv --join sites.csv", "both.csv"],
)
def test_init_knows_species(smrf, survey, files):
    assert "targets: 12 numeric (sp0, " in smrf("init", *files.split(), "--out", "s.yaml")
    spec = yaml.safe_load(Path("s.yaml").read_text())
    assert [each["transform"] for each in spec["data"].values()] == ["hellinger"]
    assert spec["models"]["tree"] == {"kind": "pct", "scale_targets": False, "min_leaf": 5}


@pytest.mark.parametrize("change", [lambda counts: counts + 1, lambda counts: counts - 1, np.sign])
def test_init_leaves_other_targets_alone(smrf, survey, change):
    change(survey).to_csv("other.csv", index_label="site")
    written = smrf("init", "sites.csv", "--target-file", "other.csv")
    assert "transform" not in written
    assert "scale_targets" not in written


def test_species_are_scored_by_relative_error_on_the_transformed_scale(smrf, survey):
    data = {"path": "sites.csv", "target_file": "species.csv", "transform": "hellinger"}
    spec = {"data": {"slope": data}, "models": {"tree": {"kind": "pct", "scale_targets": False}}}
    Path("s.yaml").write_text(yaml.safe_dump(spec))
    assert "Relative error" in smrf("cv", "s.yaml")
    truth = np.sqrt(survey.div(survey.sum(axis=1), axis=0).fillna(0))
    predicted = pd.read_csv(next(Path("results/s/predictions").rglob("*.csv")))[SPECIES]
    expected = ((predicted - truth) ** 2).to_numpy().sum() / ((truth - truth.mean()) ** 2).to_numpy().sum()
    assert headline("results/s", "relative_error") == pytest.approx(expected, rel=1e-4)
    assert expected < 0.5
    smrf("train", "s.yaml")
    arguments = ["predict", "results/s/models/slope/tree.smrf", "sites.csv", "--out", "out.csv"]
    assert "on the scale of `transform: hellinger`" in CliRunner().invoke(main, arguments).stderr


@pytest.mark.parametrize(
    ("sites", "species"),
    [("DoubsEnv.csv", "DoubsSpe.csv"), ("mite_env.txt", "mite.txt"), ("vltava-env.csv", "vltava-spe.csv")],
)
def test_real_surveys_give_a_tree_that_beats_the_baseline(smrf, sites, species):
    paths = [outside_data(f"../field/ecology/{name}") for name in (sites, species)]
    smrf("init", paths[0], "--target-file", paths[1], "--out", "s.yaml")
    smrf("cv", "s.yaml", "--set", "models.rules=", "--set", "models.forest=")
    scores = pd.read_csv("results/s/scores.csv", dtype={"fold": str}).query("fold == 'all'")
    by_model = scores.pivot(index="model", columns="metric", values="value")[["relative_error", "rrmse"]]
    assert (by_model.loc["tree"] < by_model.loc["baseline"]).all()

    least = yaml.safe_load(Path("s.yaml").read_text())["models"]["tree"]["min_leaf"]
    with warnings.catch_warnings(action="ignore"):  # of an id that is left out
        X, y = read_table(paths[0], target_file=paths[1], transform="hellinger")
    for seed in range(10):
        model = PCTRegressor(scale_targets=False, min_samples_leaf=least, random_state=seed)
        assert model.fit(X, y).statistics()["nodes"] > 1


@pytest.mark.parametrize("extra", [["Total"], ["S"], ["Total", "S"]])
def test_totals_and_richness_are_no_species(smrf, survey, extra):
    summaries = pd.DataFrame({"Total": survey.sum(axis=1), "S": (survey > 0).sum(axis=1)})
    survey.join(summaries[extra]).to_csv("species.csv", index_label="site")
    assert "targets: 12 numeric" in smrf("init", "sites.csv", "--target-file", "species.csv")
    keys = yaml.safe_load(Path("sites.yaml").read_text())["data"]["sites"]
    assert (keys["ignore"], keys["transform"]) == (extra, "hellinger")


def test_init_asks_whether_empty_cells_are_absences(smrf, survey):
    assert "fill it with 0" not in smrf("init", "sites.csv", "--target-file", "species.csv", "--out", "zeros.yaml")
    survey.replace(0, np.nan).to_csv("species.csv", index_label="site")
    assert "fill it with 0" in smrf("init", "sites.csv", "--target-file", "species.csv")


def test_species_in_rows_are_told_to_be_transposed(smrf, survey):
    survey.T.to_csv("species.csv", index_label="species")
    assert "Transpose it" in smrf("init", "sites.csv", "--target-file", "species.csv")


def test_a_tree_for_each_target_says_that_its_values_are_transformed(folder):
    pd.DataFrame({"x": np.arange(20) % 2, "a": np.arange(20) % 5, "b": np.arange(20) % 7}).to_csv("t.csv", index=False)
    trees = PCTRegressor(per_target=True).fit(*read_table("t.csv", targets=["a", "b"], transform="log1p"))
    assert set(trees.leaf_tables_["leaves"]["transform"]) == {"log1p"}
    assert all(root.notes for root in trees.describe().values())
