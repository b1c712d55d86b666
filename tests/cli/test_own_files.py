"""From a user's files to predictions that line up with them."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from smrf_cli import PCTRegressor, SMRFTreeClassifier, load_model, read_table, save_model
from tests.helpers import headline, outside_data

MODEL = "results/s/models/d/m.smrf"


def spec(kind="pct", **keys):
    Path("s.yaml").write_text(
        yaml.safe_dump({"data": {"d": keys}, "models": {"m": {"kind": kind}}, "evaluation": {"folds": 3}})
    )
    return "s.yaml"


def steps(rows=60, seed=0):
    a = np.random.default_rng(seed).random(rows)
    return pd.DataFrame(
        {"site": [f"s{seed}-{row}" for row in range(rows)], "a": a, "y": np.where(a > 0.5, "+ve", "-ve")}
    )


def test_one_prediction_for_each_row_with_its_key_first(smrf):
    steps().to_csv("t.csv", index=False)
    smrf("train", spec(path="t.csv", targets="y", key="site"))
    Path("new.csv").write_text("a,site\n0.1,007\n,\n0.9,=x\n0.1,d\n,\n")
    smrf("predict", MODEL, "new.csv", "--out", "out.csv")
    lines = Path("out.csv").read_text().splitlines()
    assert (lines[0], len(lines)) == ("site,y,y=+ve,y=-ve,leaf", 5)
    assert [line.split(",")[:2] for line in (lines[1], *lines[3:])] == [["007", "'-ve"], ["'=x", "'+ve"], ["d", "'-ve"]]
    assert read_table("out.csv", targets="y", types={"site": "nominal"})[1].schema.levels == {"y": ["+ve", "-ve"]}


def test_held_out_predictions_have_unique_headers_and_the_files_row_numbers(smrf):
    rows = steps(9).assign(row=1.5, fold=2.5).drop(columns="y")
    rows.reindex([0, -1, *range(1, 9)]).to_csv("t.csv", index=False)
    smrf("cv", spec(path="t.csv", targets=["row", "fold"], key="site"))
    predicted = pd.read_csv("results/s/predictions/d/m.csv")
    assert list(predicted)[:7] == ["site", "fold_", "row_", "row", "fold", "row_true", "fold_true"]
    assert predicted.row_.tolist() == [1, *range(3, 11)]


def test_new_data_is_read_as_the_training_data_was(smrf):
    days = pd.date_range("2021-01-01", periods=60)
    rows = pd.DataFrame({"Tag": days.strftime("%d/%m/%Y"), "Höhe": ["1.000,5", "-200"] * 30})
    rows.assign(y=(days >= "2021-02-01") * 10 + np.arange(60) % 2).to_csv(
        "t.csv", sep=";", index=False, encoding="cp1252"
    )
    written = spec(path="t.csv", targets="y", encoding="cp1252", missing=[-200])
    printed = smrf("train", written, "--set", "models.m.shrinkage=0")
    assert "Tag <= 2021-01-31" in printed
    assert "12:00" not in printed
    new = "Tag;Höhe\n02/01/2021;-200\n01/02/2021;1.000\n"
    for content in (new.encode("cp1252"), "Tag,Höhe\n2021-01-02,\n2021-02-01,1000\n".encode()):
        Path("new.csv").write_bytes(content)
        smrf("predict", MODEL, "new.csv", "--out", "out.csv")
        assert pd.read_csv("out.csv").y.tolist() == [1, 10]
    frame = pd.DataFrame({"Tag": pd.to_datetime(["2021-01-02", "2030-01-01"]), "Höhe": [-200, 5]})
    assert load_model(MODEL).predict(frame).ravel().tolist() == [1, 10]
    Path("new.csv").write_bytes(new.encode("utf-16"))
    assert """--set 'encoding="utf-16"'""" in smrf("predict", MODEL, "new.csv", "--out", "out.csv", status=2)
    smrf("predict", MODEL, "new.csv", "--out", "out.csv", "--set", "encoding=utf-16")


def test_a_model_from_python_remembers_how_its_table_was_read(smrf):
    Path("t.csv").write_text("a,y\n" + "1,1\n2,1\n-9,5\n" * 9)
    save_model(PCTRegressor(f_test=1).fit(*read_table("t.csv", targets="y", missing=[-9])), "m.smrf")
    smrf("predict", "m.smrf", "t.csv", "--out", "out.csv")
    assert pd.read_csv("out.csv").y.tolist() == [1, 1, 5] * 9


def test_joined_features_at_prediction(smrf):
    rows = steps()
    rows[["site", "y"]].to_csv("t.csv", index=False)
    rows[["site", "a"]][::-1].to_csv("more.csv", index=False)
    smrf("train", spec(path="t.csv", join="more.csv", targets="y"))
    assert "--set join=FILE" in smrf("predict", MODEL, "t.csv", "--out", "out.csv", status=2)
    smrf("predict", MODEL, "t.csv", "--out", "out.csv", "--set", "join=more.csv")
    assert pd.read_csv("out.csv").y.str[1:].tolist() == rows.y.tolist()


def test_a_test_file_may_spell_the_classes_otherwise_and_both_sizes_are_given(smrf):
    steps().replace({"+ve": "yes", "-ve": "no"}).to_csv("t.csv", index=False)
    steps(25, 1).replace({"+ve": "1", "-ve": "0"}).to_csv("u.csv", index=False)
    assert "60 rows for training and 25 for testing" in smrf("cv", spec(path="t.csv", test="u.csv", targets="y"))
    assert headline("results/s", "accuracy") > 0.9


def test_a_constant_predictor_has_no_correlation(smrf):
    steps().assign(y=np.arange(60.0)).to_csv("t.csv", index=False)
    for folds in (3, 60):
        smrf("cv", spec("baseline", path="t.csv", targets="y"), "--set", f"evaluation.folds={folds}")
        assert np.isnan(headline("results/s", "correlation"))
        assert pd.read_csv("results/s/target_scores.csv").correlation.isna().all()


@pytest.fixture
def sites(smrf):
    """60 sites of 8 near-copies, with random labels, half of each site's rows in a.csv and half in b.csv."""
    random, site = np.random.default_rng(0), np.arange(60).repeat(8)
    rows = pd.DataFrame(random.normal(size=(60, 4))[site] + 0.05 * random.normal(size=(480, 4))).add_prefix("f")
    rows = rows.assign(site=site, y=random.choice(["u", "v"], 60)[site])
    rows[::2].to_csv("a.csv", index=False)
    rows[1::2].to_csv("b.csv", index=False)
    return rows


@pytest.mark.parametrize("spellings", [("{}", "{}.0"), ("Site{}", "site{}"), ("{}", "{:03}")])
def test_a_group_has_one_spelling(smrf, sites, spellings):
    sites.assign(site=[spellings[row % 2].format(site) for row, site in enumerate(sites.site)]).to_csv("t.csv")
    smrf("cv", spec("baseline", path="t.csv", targets="y", group="site"))
    assert pd.read_csv("results/s/predictions/d/m.csv").groupby(sites.site).fold.nunique().max() == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"path": "a.csv", "test": "b.csv", "group": "site"}, "b.csv: 60 values of the group 'site' are in the train"),
        ({"path": ["a.csv", "a.csv"]}, "a.csv is listed twice"),
        ({"path": "a.csv", "test": "copy.parquet"}, "copy.parquet, row 1: this example is also in a.csv, line 241"),
        ({"path": ["a.csv", "copy.parquet"]}, "the files share 240"),
        ({"path": "a.csv", "test": "mixed.csv"}, "the files share 2."),
    ],
)
def test_nothing_stands_on_both_sides(smrf, sites, keys, message):
    sites[::2][::-1].to_parquet("copy.parquet")
    pd.concat([sites[1::2], sites[:4:2]]).to_csv("mixed.csv", index=False)
    assert message in smrf("cv", spec(**keys, targets="y"), status=2)


@pytest.mark.parametrize("levels", [2, 5, 12, 40])
def test_coarse_files_may_share_rows_by_chance(smrf, levels):
    for name, seed in (("a.csv", 0), ("b.csv", 1)):
        cells = np.random.default_rng(seed).integers(levels, size=(400, 3))
        pd.DataFrame(cells, columns=["a", "b", "y"]).to_csv(name, index=False)
    smrf("cv", spec("baseline", path="a.csv", test="b.csv", targets="y"))


def scenes(seed=0):
    """120 graphs without any signal, sorted by their class."""
    random, graph = np.random.default_rng(seed), np.arange(480) // 4
    names = [f"g{seed}-{each}" for each in graph]
    return pd.DataFrame({"graph": names, "label": graph // 60, "x": random.random(480), "y": random.random(480)}), graph


@pytest.mark.parametrize(
    ("name", "values", "group"),
    [
        ("scene", lambda graph: 10 * graph, False),
        ("case", lambda graph: 6100 + graph // 10, True),
        ("herd", lambda graph: np.array([6362, 6089, 6418, 6126, 6228, 6386])[graph // 20], True),
    ],
)
def test_what_numbers_graphs_or_donors_is_no_attribute(smrf, name, values, group):
    objects, graph = scenes()
    objects.assign(**{name: values(graph)}).to_csv("g.csv", index=False)
    assert f"keeps one): {name}" in smrf("cv", spec("smrf_tree", path="g.csv"))
    assert headline("results/s", "auc") == 0.5
    assert (f'group: "{name}"' in smrf("init", "g.csv")) == group
    frames = [frame for _, frame in pd.read_csv("g.csv").groupby(graph)]
    with pytest.warns(UserWarning, match=f"Left out as ids or text: {name}"):
        assert not SMRFTreeClassifier().fit(frames, np.arange(120) // 60).statistics()["questions"]


def test_what_describes_a_scene_is_an_attribute_and_its_dates_print_as_dates(smrf):
    objects, graph = scenes()
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(graph * 3, "D")
    objects.assign(sown=days, class_id=np.arange(480) % 4).to_csv("g.csv", index=False)
    printed = smrf("train", spec("smrf_tree", path="g.csv"))
    assert "sown (date), class_id (number)" in printed
    assert " 2020-06-2" in printed
    objects[:8].assign(sown=["3 Jan 2020"] * 4 + ["3 Oct 2020"] * 4).to_csv("new.csv", index=False)
    smrf("predict", MODEL, "new.csv", "--out", "out.csv")
    assert pd.read_csv("out.csv").prediction.tolist() == [0, 1]


def test_graph_files_share_neither_graphs_nor_groups_and_have_the_same_columns(smrf):
    (first, graph), (second, _) = scenes(), scenes(1)
    first.assign(donor=graph % 7).to_csv("a.csv", index=False)
    second.assign(donor=graph % 7 + 6.0, mass=1.5).to_csv("b.csv", index=False)
    first.assign(donor=graph % 7, graph=graph)[::-1].to_csv("copy.csv", index=False)
    assert "b.csv: it has columns that a.csv lacks: mass" in smrf("cv", spec(path=["a.csv", "b.csv"]), status=2)
    assert "1 values of the group" in smrf("cv", spec(path="a.csv", test="b.csv", group="donor"), status=2)
    assert "also in a.csv, graph 'g0-119'" in smrf("cv", spec(path="a.csv", test="copy.csv"), status=2)


def test_init_settles_every_doubt_at_once(smrf):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"day": [f"{1 + row % 12:02}/03/2020" for row in range(40)], "Höhe": random.random(40)})
    rows = rows.assign(no2=random.random(40) + 5, soil=["Sand", "sand", "clay", "s"] * 10, y=random.random(40))
    rows = rows.astype(object)
    rows.loc[[3, 7], "Höhe"], rows.loc[[5, 8, 9], "no2"] = ["n.d.", "s"], ["<0.1", -999, -999]
    Path("t.csv").write_bytes((rows.to_csv(index=False) + "Source: us\n").encode("cp1252"))
    printed = smrf("init", "t.csv")
    assert all(f"'{stray}'" in printed for stray in ("n.d.", "s", "<0.1"))
    keys = yaml.safe_load(Path("t.yaml").read_text("utf-8"))["data"]["t"]
    assert keys == {
        "path": "t.csv", "encoding": "cp1252", "footer_rows": 1, "targets": ["y"], "date_order": "dmy",
        "missing": [{"Höhe": ["n.d.", "s"]}, {"no2": ["<0.1"]}, -999], "types": {"soil": "nominal"},
        "order": "day",
    }  # fmt: skip
    printed = smrf("cv", "t.yaml", "--set", "models.forest=")
    assert "features: 2 numeric (Höhe, no2), 1 nominal (soil)" in printed
    assert "folds test later periods of: day" in printed
    unordered = smrf("cv", "t.yaml", "--set", "models.forest=", "--set", "data.t.order=")
    assert "1 date (day), 2 numeric (Höhe, no2), 1 nominal (soil)" in unordered


def test_init_writes_a_spec_even_where_the_file_needs_mending(smrf):
    Path("g.csv").write_text("graph,label,x\na,1,1\na,0,2\nb,0,3\n")
    assert "# TO MEND: g.csv, line 3, column 'label': graph 'a' has two labels" in smrf("init", "g.csv")
    assert "two labels" in smrf("cv", "g.yaml", status=2)


def test_init_guesses_no_name_as_the_target(smrf):
    steps(15_000)[["a", "y", "site"]].to_csv("t.csv", index=False)
    printed = smrf("init", "t.csv")
    assert ('targets: ["y"]' in printed, 'key: "site"' in printed) == (True, True)
    assert "15,000 classes in 15,000 rows" in smrf("cv", spec(path="t.csv", targets="site"), status=2)


@pytest.mark.parametrize(
    ("arguments", "summary"),
    [
        ("ecology/DoubsEnv.csv ecology/DoubsSpe.csv", "targets: 27 numeric"),
        ("ecology/mite_env.txt ecology/mite.txt", "targets: 35 numeric"),
        ("ecology/vltava-env.csv ecology/vltava-spe.csv", "targets: 274 numeric"),
        ("ecology/AWTtest_env_bird.csv ecology/AWTtest_pa_bird.csv", "targets: 20 label"),
        ("ecology/AWTtrain_bg.csv.xz", "10,000 rows"),
        ("tables/AirQualityUCI.xlsx", "rows without a target: 366"),
        ("tables/ai4i2020.csv", "keeps one): UDI, Product ID"),
        ("tables/penguins_raw.csv", "folds test later periods of: Date Egg"),
    ],
)
def test_field_files(smrf, arguments, summary):
    paths = [outside_data(f"../field/{name}") for name in arguments.split()]
    runs = [[path] for path in paths] + ([[paths[0], "--target-file", paths[1]]] if paths[1:] else [])
    for number, run in enumerate(runs):
        smrf("init", *run, "--out", f"{number}.yaml")
        printed = smrf("cv", f"{number}.yaml", "--set", "models.forest=", "--set", "models.auto=")
    assert summary in printed


def test_windows(smrf, monkeypatch):
    steps().to_csv("con.csv", index=False)

    def other_drive(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", other_drive)
        assert Path("con.csv").resolve().as_posix() in smrf("init", "con.csv")
    assert "device names" in smrf("cv", "con_data.yaml", "--set", "models.CON.kind=pct", status=2)
    Path("yes.txt").touch()
    program = (
        "import click.core, types, sys; from smrf_cli.cli.main import run; import os; "
        "click.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'}); run()"
    )
    for arguments in (["init", "con.csv", "--targets", "y*", "--out", "s.yaml"], ["train", "s.yaml"]):
        done = subprocess.run(
            [sys.executable, "-c", program, *arguments],
            capture_output=True,
            env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        )
        assert done.returncode == 0, done.stderr
    assert "├─" in done.stdout.decode()
