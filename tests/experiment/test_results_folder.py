"""A folder shows only results of the data and settings of its latest run."""

import json
import os
import shutil
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

from smrf_cli import files
from smrf_cli.cli.main import main
from smrf_cli.errors import InputError
from smrf_cli.experiment import fitting, runner
from smrf_cli.experiment.results import read_runs
from smrf_cli.files import OutputFolder
from smrf_cli.report.build import write_report
from smrf_cli.report.figure import Picture
from tests.helpers import ROOT

OUT = Path("results/spec")
# One name starts with the other and a dot, as the names of that model's findings do.
TREE = "wood"
FOREST = "wood.big"
MODELS = {TREE: {"kind": "pct"}, FOREST: {"kind": "random_forest", "trees": 3, "ranking": True, "features": 1}}
EVERY = {(dataset, model) for dataset in ("one", "two") for model in MODELS}
OTHER = {"cv": "train", "train": "cv"}


def write_data(name, seed):
    rows = pd.DataFrame(np.random.default_rng(seed).random((30, 3)), columns=["a", "b", "y"])
    rows.to_csv(f"{name}.csv", index=False)


def write_spec(models=MODELS, data=("one", "two"), **more):
    sources = {name: {"path": f"{name}.csv", "targets": "y"} for name in data}
    Path("spec.yaml").write_text(
        yaml.safe_dump({"data": sources, "models": models, "evaluation": {"folds": 2}, **more})
    )


@pytest.fixture(autouse=True)
def project(smrf, monkeypatch):
    monkeypatch.setattr(Picture, "render", lambda _, *formats: [bytes(20)] * len(formats))  # drawing is slow
    write_data("one", 1)
    write_data("two", 2)
    write_spec()


def run(command, *overrides, status=0):
    """Returns all that the terminal shows."""
    arguments = (
        [str(OUT)] if command == "report" else ["spec.yaml", "--jobs=1", *(f"--set={each}" for each in overrides)]
    )
    result = CliRunner().invoke(main, [command, *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def recorded(command, folder=OUT):
    (record,) = (each.record for each in read_runs(folder) if each.command == command)
    return {(name, model) for name, dataset in record.datasets.items() for model in dataset.models}


def filed(folder, pattern="*"):
    paths = OUT.glob(f"{folder}/*/{pattern}")
    return {(path.parent.name, FOREST if FOREST in path.name else path.name.partition(".")[0]) for path in paths}


def rows_of(name):
    return set(pd.read_csv(OUT / name).set_index(["dataset", "model"]).index) if (OUT / name).exists() else set()


def assert_holds(command, expected):
    """In the record, and in every kind of file."""
    ranked = {each for each in expected if each[1] == FOREST}
    assert recorded(command) == expected
    if command == "cv":
        assert filed("predictions") == expected
        assert filed("plots/fold_trees") == expected - ranked
        assert rows_of("scores.csv") == rows_of("target_scores.csv") == expected
        assert filed("fold_findings") == expected
        assert filed("plots/fold_findings", "*.ranking.*") == ranked
    else:
        assert filed("models") == expected
        assert filed("plots/trees") == expected - ranked
        assert filed("findings") == expected
        assert filed("plots/findings", "*.ranking.*") == ranked
        assert ranked <= filed("plots/findings", "*.responses.*") <= expected


def without(name):
    return {each for each in EVERY if name not in each}


def with_forest(**settings):
    return MODELS | {FOREST: MODELS[FOREST] | settings}


CHANGES = {
    "the data has changed": (lambda: write_data("one", 3), without("one")),
    "the seed has changed": (lambda: write_spec(seed=1), set()),
    "settings have changed": (lambda: write_spec(with_forest(features=1.0)), without(FOREST)),
    "model is no longer": (lambda: write_spec({"renamed": MODELS[TREE], FOREST: MODELS[FOREST]}), without(TREE)),
    "data set is no longer": (lambda: write_spec(data=["one"]), without("two")),
    "now skips": (lambda: write_spec(with_forest(skip={"two": "slow"})), EVERY - {("two", FOREST)}),
}


@pytest.mark.parametrize("first", ["cv", "train"])
@pytest.mark.parametrize("reason", CHANGES)
def test_a_run_retires_what_it_outdates_and_no_more(first, reason):
    change, current = CHANGES[reason]
    run(first)
    run("report")
    change()
    terminal = run(OTHER[first])
    assert_holds(first, current)
    assert not (OUT / "report.html").exists()
    assert not (OUT / "tables").exists()
    for text in (terminal, run("report"), (OUT / "report.html").read_text("utf-8")):
        assert reason in text
        assert f"smrf {first}" in text
    assert rows_of("tables/outdated.csv") == EVERY - current
    if first == "cv":
        assert rows_of("tables/summary.csv") == current
    else:
        assert filed("outdated") == EVERY - current

    run(first)
    assert "Left out" not in run("report")
    assert_holds(first, recorded(OTHER[first]))


def test_other_folds_and_leaving_out_by_set_outdate_nothing_of_the_other_command():
    run("cv", "evaluation.folds=3")
    run("report")
    assert "Left out" not in run("train", f"models.{TREE}=", "data.two=")
    assert_holds("cv", EVERY)
    assert (OUT / "report.html").exists()

    write_data("one", 3)
    run("train", f"models.{TREE}=", "data.two=")
    assert_holds("cv", without("one"))


@pytest.mark.parametrize("tune", [False, True])
def test_a_grid_that_changes(tune):
    write_spec({"tree": {"kind": "pct", "grid": {"max_depth": [1, 2]}, "tune": tune}}, ["one"])
    run("cv")
    run("train")
    assert len(recorded("cv")) == (1 if tune else 2)
    run("train", "models.tree.grid.max_depth=[1, 3]")
    assert recorded("cv") == (set() if tune else {("one", "tree (max_depth=1)")})


@pytest.mark.parametrize("command", ["cv", "train"])
def test_a_removed_model_leaves_no_file_and_a_users_files_stay(command):
    run(command)
    run("report")
    fits = set(OUT.glob("fits/*"))
    mine = [OUT / "notes.txt", OUT / "tables/mine.csv", OUT / "plots/mine.png", OUT / "models/mine.smrf"]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    assert "Removed results/spec/report.html" in run(command, f"models.{TREE}=").replace("\\", "/")
    assert_holds(command, without(TREE))
    assert set(OUT.glob("fits/*")) == fits

    freed = OUT / ("predictions/one/wood.csv" if command == "cv" else "models/one/wood.smrf")
    freed.write_text("mine")
    run(command, f"models.{TREE}=", "seed=1")
    run("report")
    assert {path.read_text() for path in [*mine, freed]} == {"mine"}


def test_a_model_file_is_moved_aside_until_it_is_trained_again():
    run("train")
    content = (OUT / "models/one/wood.smrf").read_bytes()
    assert "were moved to" in run("cv", f"models.{TREE}.max_depth=1")
    assert (OUT / "outdated/one/wood.smrf").read_bytes() == content
    assert "were moved to" not in run("train", "seed=1")
    assert not (OUT / "outdated").exists()


def fail_on(monkeypatch, model, error):
    fit = fitting.train

    def train(dataset, trial, *rest):
        if (trial.dataset, trial.model) == ("two", model):
            raise error
        return fit(dataset, trial, *rest)

    monkeypatch.setattr(fitting, "train", train)


@pytest.mark.parametrize("command", ["cv", "train"])
def test_a_failed_model_leaves_no_file(command, monkeypatch):
    run(command)
    shutil.rmtree(OUT / "fits", ignore_errors=True)
    fail_on(monkeypatch, FOREST, InputError("a fault"))
    run(command, status=2)
    assert_holds(command, EVERY - {("two", FOREST)})
    assert "a fault" in str(read_runs(OUT)[0].record)
    run(OTHER[command], "seed=1", status=2)
    assert [each.command for each in read_runs(OUT) if "a fault" in str(each.record)] == [OTHER[command]]


def test_an_interrupted_training_leaves_no_old_record_of_new_files(monkeypatch):
    run("train")
    write_data("two", 3)
    with monkeypatch.context() as patch:
        fail_on(patch, FOREST, MemoryError())
        run("train", status=2)
    assert f"the data has changed: the train results of {FOREST} on two." in run("report")
    run("cv")
    assert_holds("train", EVERY - {("two", FOREST)})


def test_an_interrupted_cv_leaves_no_old_scores_beside_new_predictions(monkeypatch):
    def run_out_of_memory(*_):
        raise MemoryError

    run("cv")
    monkeypatch.setattr(runner.Runner, "_write_scores", run_out_of_memory)
    run("cv", "evaluation.folds=3", status=2)
    assert pd.read_csv(OUT / "predictions/one/wood.csv").fold.nunique() == 3
    assert recorded("cv") == rows_of("scores.csv") == set()


def test_of_two_runs_that_overlap_the_last_to_end_decides(monkeypatch):
    fit_missing = runner.Runner._fit_missing

    def let_others_run_meanwhile(*arguments):
        monkeypatch.setattr(runner.Runner, "_fit_missing", fit_missing)
        run("cv", "seed=1")
        run("train", "seed=1")
        return fit_missing(*arguments)

    run("cv", f"models.{TREE}=")
    expected = (OUT / f"predictions/one/{FOREST}.csv").read_text()
    monkeypatch.setattr(runner.Runner, "_fit_missing", let_others_run_meanwhile)
    run("cv", f"models.{TREE}=")
    assert_holds("cv", without(TREE))
    assert_holds("train", set())
    assert (OUT / f"predictions/one/{FOREST}.csv").read_text() == expected


def test_cv_fits_while_another_run_writes_and_then_waits(monkeypatch):
    waiting = threading.Event()
    monkeypatch.setattr(files, "notify", lambda _: waiting.set())
    second = threading.Thread(target=run, args=["cv"])
    with OutputFolder(OUT).turn():
        second.start()
        assert waiting.wait(200)
        # On each data set: two folds of either model and of the report's baseline, and the final tree.
        assert len(list(OUT.glob("fits/*"))) == 2 * (3 * 2 + 1)
        assert filed("predictions") == set()
    second.join()
    assert_holds("cv", EVERY)


def test_a_report_shows_what_is_current_when_its_turn_comes():
    run("cv")
    runs = read_runs(OUT)
    write_data("one", 3)
    run("train")
    write_report(runs, OutputFolder(OUT))
    assert rows_of("tables/summary.csv") == without("one")


def test_a_ledger_cannot_name_files_outside_its_folder():
    run("cv")
    with (OUT / ".smrf-files").open("a") as ledger:
        ledger.write("plots/../../../one.csv\n")
    run("report")
    assert Path("one.csv").exists()


@pytest.mark.parametrize("later", ["cv", "train"])
def test_records_of_the_first_release_that_disagree(later):
    shutil.copytree(ROOT / "tests/stored/1/tables", OUT)
    every = recorded("cv")
    assert len(every) == 5
    assert recorded("train") == every
    record = json.loads((OUT / f"{later}.json").read_bytes())
    record["datasets"]["mixed"]["digest"] = "other"
    (OUT / f"{later}.json").write_text(json.dumps(record))
    os.utime(OUT / f"{OTHER[later]}.json", (0, 0))
    assert recorded(later) == every
    assert recorded(OTHER[later]) == {("dag", "forest"), ("series", "forest")}


def test_cv_leaves_the_first_release_s_models_in_place():
    run("train")
    record = json.loads((OUT / "train.json").read_bytes())
    del record["reconciled"]
    for dataset in record["datasets"].values():
        dataset["digest"] = "of another form"
    OutputFolder(OUT).write("train.json", json.dumps(record))
    run("cv")
    assert filed("models") == EVERY
    assert "release 0.1.0 made them" in run("report")
