"""`smrf predict` as a stream: its blocks, batches, folders, outputs and workers."""

import errno
import os
import re
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import yaml
from click.testing import CliRunner
from pyarrow import parquet

from smrf_cli import PCTForestRegressor, notices, save_model
from smrf_cli.cli.main import main
from smrf_cli.data.formats import opening
from smrf_cli.data.formats.folders import would_be_data
from smrf_cli.experiment import predicting
from smrf_cli.models.storage.model_file import read_model
from smrf_cli.models.tables import prediction_files
from tests.experiment.clusters import local_cluster


def plots(count, seed):
    random = np.random.default_rng(seed)
    depth = random.random(count).round(4)
    soil = random.choice(["clay", "peat", "sand"], count)
    columns = {
        "plot": np.arange(count).astype(str),
        "depth": depth,
        "soil": soil,
        "cover": depth * 3 + (soil == "peat") + random.random(count),
        "zone": np.where(depth > 0.5, "low", "high"),
        "wet": (depth > 0.8) * 1,
    }
    return pd.DataFrame(columns)


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def warnings_of(result):
    """Without the notice of compiling, which only a first run gives."""
    return "\n".join(re.findall("Warning: .*", result.stderr))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    home = tmp_path_factory.mktemp("models")
    plots(100, 0).to_csv(home / "t.csv", index=False)
    data = {"path": "t.csv", "key": "plot", "targets": ["cover", "zone", "wet"], "types": {"wet": "label"}}
    kinds = {"forest": {"kind": "random_forest", "trees": 10}, "tree": {"kind": "pct", "f_test": 0.05}}
    (home / "s.yaml").write_text(yaml.safe_dump({"data": {"d": data}, "models": kinds}))
    run("train", home / "s.yaml", "--out", home / "out")
    return {name: home / f"out/models/d/{name}.smrf" for name in kinds}


@pytest.fixture
def rows(folder):
    """Only late rows show that the keys are text, a new category, and values outside the range."""
    rows = plots(700, 1)[["plot", "depth", "soil"]]
    rows.loc[650, "plot"] = "007"
    rows.loc[[400, 690], "soil"] = "loam"
    rows.loc[[300, 600], "depth"] = 9
    rows.to_csv("new.csv", index=False)
    return rows


def cut_small(monkeypatch):
    monkeypatch.setattr(opening, "BLOCK_BYTES", 1500)
    monkeypatch.setattr(prediction_files, "MOST_BATCH_ROWS", 64)


@pytest.mark.parametrize(("kind", "options"), [("forest", ["--interval", 0.8]), ("tree", ["--decide"])])
def test_output_and_warnings_do_not_depend_on_blocks_batches_or_threads(kind, options, models, rows, monkeypatch):
    def outputs(*more):
        printed = run("predict", models[kind], "new.csv", "--out", "-", *options, *more)
        run("predict", models[kind], "new.csv", "--out", "out.parquet", *options, *more)
        return printed.stdout, warnings_of(printed), pd.read_parquet("out.parquet")

    text, warnings, table = outputs("--jobs", 1)
    assert "2 cells of soil hold categories" in warnings
    assert text == table.to_csv(index=False, lineterminator="\n")
    assert table["plot"].tolist() == rows["plot"].tolist()
    cut_small(monkeypatch)
    cut_text, cut_warnings, cut_table = outputs("--jobs", 3)
    assert (cut_text, cut_warnings) == (text, warnings)
    pd.testing.assert_frame_equal(cut_table, table)


def test_explanations_do_not_depend_on_blocks(models, rows, monkeypatch):
    def explained():
        result = run("explain", models["forest"], "new.csv", "--rows", "601,2", "--key", "007", "--out", "why.csv")
        return warnings_of(result), Path("why.csv").read_text()

    whole = explained()
    assert pd.read_csv("why.csv").row.unique().tolist() == [601, 2, 651]
    cut_small(monkeypatch)
    assert explained() == whole


def test_a_folder_is_its_files_in_the_order_of_their_names(models, rows):
    Path("d").mkdir()
    rows[500:].to_csv("d/c.tsv.gz", sep="\t", index=False)
    rows[:200].to_csv("d/a.csv", index=False)
    rows[200:500][["soil", "plot", "depth"]].to_parquet("d/b.parquet", index=False)
    rows[:0].to_csv("d/none.csv", index=False)
    for name in ("README.txt", ".hidden.csv", "_SUCCESS"):
        Path("d", name).write_text("no table")
    run("predict", models["forest"], "new.csv", "--out", "whole.csv")
    warnings = run("predict", models["forest"], "d", "--out", "out.csv").stderr
    predicted = pd.read_csv("out.csv")
    assert predicted.drop(columns="file").equals(pd.read_csv("whole.csv"))
    assert predicted.file.tolist() == ["a.csv"] * 200 + ["b.parquet"] * 300 + ["c.tsv.gz"] * 200
    for words in ("and not README.txt.", "no rows in none.csv", "of 700 rows lie outside", " of a.csv, depth is"):
        assert warnings.count(words) == 1

    assert "is an input" in run("predict", models["forest"], "d", "--out", "d/a.csv", status=2).stderr
    assert "outside it" in run("predict", models["forest"], "d", "--out", "d/out.csv", status=2).stderr
    rows[["depth"]].to_csv("d/z.csv", index=False)
    refused = run("predict", models["forest"], "d", "--out", "-", status=2)
    assert f"{Path('d/z.csv')}: there is no column 'soil'" in refused.stderr
    assert not refused.stdout


@pytest.mark.parametrize("out", ["out.csv", "out.parquet"])
def test_a_run_that_fails_or_is_ended_leaves_the_earlier_output(out, models, rows, monkeypatch):
    cut_small(monkeypatch)
    Path(out).write_text("earlier")
    rows.assign(depth=rows.depth.mask(rows.index == 680, np.inf)).to_csv("bad.csv", index=False)
    assert "bad.csv, line 682" in run("predict", models["tree"], "bad.csv", "--out", out, status=2).stderr

    batches = prediction_files.NewTable.batches

    def ended_midway(table):
        for number, batch in enumerate(batches(table)):
            if number == 8:
                assert list(Path().glob(".*.draft"))
                signal.raise_signal(signal.SIGTERM)
            yield batch

    def leave(status):
        raise SystemExit(status)

    monkeypatch.setattr(prediction_files.NewTable, "batches", ended_midway)
    monkeypatch.setattr(os, "_exit", leave)
    run("predict", models["tree"], "new.csv", "--out", out, "--jobs", 2, status=130)
    assert Path(out).read_text() == "earlier"
    assert {each.name for each in Path().iterdir()} == {out, "new.csv", "bad.csv"}


def test_a_log_gets_the_progress_bar_of_a_long_run_and_each_warning_at_the_start_of_a_line(models, rows, monkeypatch):
    cut_small(monkeypatch)
    monkeypatch.setattr(notices, "BAR_DELAY", 1e-9)
    monkeypatch.setattr(notices, "LOG_INTERVAL", 0)
    log = run("predict", models["tree"], "new.csv", "--out", "out.csv").stderr
    assert "Checking: 700 rows" in log
    assert "Predicting: 100%" in log
    assert sum(line.startswith("Warning: ") for line in log.splitlines()) == log.count("Warning: ") == 2


def test_a_short_run_logs_no_progress_bar_even_after_a_warning(models, rows, monkeypatch):
    monkeypatch.setattr(notices, "LOG_INTERVAL", np.inf)
    log = run("predict", models["tree"], "new.csv", "--out", "out.csv").stderr
    assert "Warning: " in log
    assert "Predicting" not in log
    assert "\r" not in log


def test_a_read_only_disk_is_reported_under_the_name_of_the_output(models, rows, monkeypatch):
    def refusing_drafts(method):
        def refusing(path, *arguments, **options):
            if path.suffix == ".draft":
                raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(path))
            return method(path, *arguments, **options)

        return refusing

    monkeypatch.setattr(Path, "open", refusing_drafts(Path.open))
    monkeypatch.setattr(Path, "unlink", refusing_drafts(Path.unlink))
    assert "Error: out.csv: Read-only" in run("predict", models["tree"], "new.csv", "--out", "out.csv", status=2).stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
def test_a_full_device_is_named(models, rows):
    assert "/dev/full: No space" in run("predict", models["tree"], "new.csv", "--out", "/dev/full", status=2).stderr


@pytest.mark.skipif(os.name != "posix", reason="only POSIX limits the size of a file")
def test_unbuffered_standard_output_is_not_cut_short_in_silence(folder):
    script = """
import pathlib, resource
from smrf_cli.row_files import CsvPart, write_parts
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
write_parts([CsvPart(b"", bytes(100_000), 1)], pathlib.Path("-"))
"""
    with Path("out.csv").open("wb") as out:
        ended = subprocess.run([sys.executable, "-u", "-c", script], stdout=out, stderr=subprocess.PIPE, check=False)
    assert b"File too large: 'standard output'" in ended.stderr


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst"])
def test_plain_text_is_not_written_under_a_compressed_name(ending, models, rows):
    assert "ends in .csv" in run("predict", models["tree"], "new.csv", "--out", f"out.csv.{ending}", status=2).stderr


@pytest.mark.parametrize("in_blocks", [False, True])
def test_a_repeated_header_is_not_offered_as_missing_values(in_blocks, models, rows, monkeypatch):
    """Following that advice would add a row that nobody measured."""
    if in_blocks:
        cut_small(monkeypatch)
    Path("joined.csv").write_text(Path("new.csv").read_text() * 2)
    message = run("predict", models["tree"], "joined.csv", "--out", "out.csv", status=2).stderr
    assert "line 702, column 'depth': the header is repeated" in message
    assert "--set" not in message


def test_a_column_that_is_unreadable_throughout_gets_a_short_message(models, rows):
    rows.assign(depth=rows.depth.map("{} m".format)).to_csv("units.csv", index=False)
    message = run("predict", models["tree"], "units.csv", "--out", "out.csv", status=2).stderr
    assert "nor 670 more cells" in message
    assert "--set" not in message


def test_reading_waits_for_writing(models, rows, monkeypatch):
    cut_small(monkeypatch)
    batches = prediction_files.NewTable.batches
    read = []
    monkeypatch.setattr(
        prediction_files.NewTable, "batches", lambda table: (read.append(0) or each for each in batches(table))
    )
    monkeypatch.setattr("smrf_cli.cli.applying.write_parts", lambda parts, _: len([next(parts)]))
    run("predict", models["tree"], "new.csv", "--out", "out.csv", "--jobs", 64)
    assert len(read) == predicting.MOST_LOCAL_BATCHES + 1


def test_a_cluster_gives_the_same_file_even_if_a_worker_is_killed(models, rows, monkeypatch, tmp_path):
    arguments = ["predict", models["forest"], "new.csv", "--interval", 0.8, "--out"]
    expected = run(*arguments, "-")
    cut_small(monkeypatch)
    batches = prediction_files.NewTable.batches
    with local_cluster(tmp_path / "workers") as started:

        def with_a_death(table):
            for number, batch in enumerate(batches(table)):
                if number == 6:  # some are written, and each worker holds others
                    started.workers[0].kill()
                yield batch

        monkeypatch.setattr(prediction_files.NewTable, "batches", with_a_death)
        found = run(*arguments, "-", "--scheduler", started.address)
        assert started.workers[0].wait(10)
    assert (found.stdout, warnings_of(found)) == (expected.stdout, warnings_of(expected))


def test_parquet_with_a_repeated_name_is_refused(models, tmp_path):
    table = pa.Table.from_pandas(plots(5, 1))
    parquet.write_table(table.append_column("depth", table["depth"]), tmp_path / "new.parquet")
    result = run("predict", models["tree"], tmp_path / "new.parquet", "--out", tmp_path / "p.csv", status=2)
    assert "two columns are named 'depth'" in result.stderr


def test_predictions_may_stand_beside_a_set_of_graphs(tmp_path):
    assert would_be_data(tmp_path / "p.csv", tmp_path)
    (tmp_path / "MUTAG_graph_indicator.txt").touch()
    assert not would_be_data(tmp_path / "p.csv", tmp_path)


def test_opening_a_forest_takes_little_more_memory_than_it_keeps(folder):
    random = np.random.default_rng(0)
    forest = PCTForestRegressor(n_estimators=40, random_state=0).fit(random.random((1000, 3)), random.random((1000, 8)))
    save_model(forest, "forest.smrf")
    read_model(Path("forest.smrf"))  # its imports and kernels are no part of the model
    tracemalloc.start()
    try:
        opened = read_model(Path("forest.smrf"))
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert opened.model
    assert peak < 1.6 * kept
