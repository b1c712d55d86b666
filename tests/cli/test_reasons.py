from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from smrf_cli import PCTRegressor, load_model, save_model
from smrf_cli.cli import reasons
from smrf_cli.cli.main import main
from smrf_cli.report.figure import Picture

SPEC = """
data:
  plots: {path: plots.csv, key: site, targets: [mass, form]}
models:
  forest: {kind: random_forest, trees: 5}
  rules: {kind: rules, max_rules: 4}
  auto: {kind: auto_forest, trees: 16}
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reasons")
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"site": [f"s{number}" for number in range(60)], "depth": random.normal(size=60).round(2)})
    rows["=soil"] = random.choice(["clay", "loam", "@sand"], 60)
    rows["same"] = 1.5
    rows["mass"] = rows.depth + 3 * (rows["=soil"] == "clay")
    rows["form"] = np.where(rows.depth > 0.3, "tall", np.where(rows["=soil"] == "loam", "low", "flat"))
    rows.loc[1, "depth"] = np.nan
    rows.to_csv(folder / "plots.csv", index=False)
    (folder / "spec.yaml").write_text(SPEC)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Picture, "render", lambda *_: [b"picture"])  # drawing is slow
        arguments = ["train", str(folder / "spec.yaml"), "--out", str(folder / "out"), "--jobs", "1"]
        assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0
    return folder


@pytest.fixture
def explain(smrf, trained):
    def run(model, *options, command="explain", status=0):
        return smrf(command, trained / f"out/models/plots/{model}.smrf", trained / "plots.csv", *options, status=status)

    return run


def test_training_files_and_draws_response_curves(trained):
    for model in ("forest", "rules", "auto"):
        assert (trained / f"out/plots/findings/plots/{model}.responses.png").exists()
        leading = pd.read_csv(trained / f"out/findings/plots/{model}.sensitivity.csv")
        assert set(leading.feature) == {"depth", "'=soil"}


@pytest.mark.parametrize(("model", "method"), [("forest", "exact"), ("rules", "rules that hold"), ("auto", "estimate")])
@pytest.mark.parametrize("options", [(), ("--top", 1)])
def test_lines_sum_to_what_predict_writes(explain, model, method, options):
    assert method in explain(model, "--out", "lines.csv", "--rows", "1-12", *options)
    explain(model, "--out", "scores.csv", command="predict")
    lines = pd.read_csv("lines.csv")
    assert list(lines.columns) == ["site", "row", "target", "feature", "contribution", "value"]
    sums = lines.groupby(["site", "target"]).contribution.sum().unstack()
    assert sums.shape == (12, 4)
    np.testing.assert_allclose(
        sums, pd.read_csv("scores.csv", index_col="site").loc[sums.index, sums.columns], atol=1e-9
    )
    assert (lines.feature == "(limits)").any() == (model == "rules")
    assert (lines.feature == "(others)").any() == bool(options)


def test_rows_and_targets_are_chosen_and_python_gives_the_same(explain, trained):
    explain("forest", "--out", "lines.parquet", "--rows", "2", "--key", "s0", "--target", "form=low", "--target", "ma*")
    lines = pd.read_parquet("lines.parquet").astype({"target": str, "feature": str})
    assert lines.row.unique().tolist() == [2, 1]
    assert lines.target.unique().tolist() == ["form=low", "mass"]
    assert lines.feature[:4].tolist() == ["(base)", "depth", "=soil", "same"]
    rows = pd.read_csv(trained / "plots.csv")
    assert lines["value"][1:3].tolist() == ["(missing)", rows["=soil"][1]]
    model = load_model(trained / "out/models/plots/forest.smrf")
    np.testing.assert_array_equal(
        model.explain(rows.iloc[[1, 0]], ["form=low", "mass"]).contribution, lines.contribution
    )
    assert model.contributions(rows, "form").values.shape == (60, 3, 3)


def test_only_the_rules_that_hold_are_listed(explain, trained):
    explain("rules", "--out", "lines.csv", "--target", "mass")
    lines = pd.read_csv("lines.csv")
    rules = pd.read_csv(trained / "out/findings/plots/rules.rules.csv").query("form == 'rule' and mass != 0")
    assert len(rules)
    for rule in rules.itertuples():
        fired = lines.contribution[lines.feature == rule.term]
        assert len(fired) == round(60 * rule.coverage)
        np.testing.assert_allclose(fired, rule.mass)


def test_a_picture_shows_each_chosen_row(explain):
    explain("rules", "--key", "s7", "--out", "why.svg")
    picture = Path("why.svg").read_text()
    assert picture.count("Row 8: site s7") == picture.count("(base)") == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "a.csv"], "--rows or --target"),
        (["--out", "a.xlsx"], "ends in .csv"),
        (["--rows", "1-13"], "too many for a picture"),
        (["--rows", "0"], "from 1 to 60"),
        (["--rows", "5-61"], "from 1 to 60"),
        (["--key", "s77"], "Did you mean 's7'"),
        (["--target", "mas"], "Did you mean 'mass'"),
        (["--graph", "g1"], "are for scenes"),
    ],
)
def test_bad_requests_get_a_remedy_and_no_file(explain, monkeypatch, options, message):
    monkeypatch.setattr(reasons, "MOST_LINES", 500)
    assert message in explain("forest", *options, status=2)
    assert not list(Path().iterdir())


def test_series_are_refused_plainly(smrf):
    X = pd.DataFrame({"x": np.arange(12.0)})
    save_model(PCTRegressor(distance="dtw", f_test=1).fit(X, np.outer(X.x, [1, 2, 3])), "series.smrf")
    X.to_csv("x.csv", index=False)
    assert "no sum of contributions" in smrf("explain", "series.smrf", "x.csv", "--out", "a.csv", status=2)
