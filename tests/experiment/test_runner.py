import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from smrf_cli.experiment import fitting, store, workers
from smrf_cli.models.kinds import forest
from smrf_cli.report import build
from tests.experiment.clusters import local_cluster

SPEC = """
data:
  made: {generate: {task: regression, rows: 400, features: 10}}
  labels: {generate: {task: multilabel, rows: 300, features: 10}}
models:
  forest: {kind: random_forest, trees: [20, 150]}
  mean: {kind: baseline}
evaluation: {folds: 5}
"""


def scores(folder):
    return pd.read_csv(f"{folder}/scores.csv").query("metric != 'fit_seconds'")


@pytest.fixture
def expected(smrf):
    Path("spec.yaml").write_text(SPEC)
    smrf("cv", "spec.yaml", "--out", "calm", "--jobs", 1)
    return scores("calm")


def start(*arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "smrf_cli", "cv", "spec.yaml", *arguments], stdout=subprocess.DEVNULL
    )


def wait_for_fits(folder, count):
    deadline = time.monotonic() + 200
    while len(list(Path(folder, "fits").glob("*.zip"))) < count:
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_rerun_does_only_what_is_missing_or_stale(smrf, expected, monkeypatch):
    fits = []
    monkeypatch.setattr(workers, "evaluate", lambda *job: fits.append(job[1].model) or fitting.evaluate(*job))

    def refitted(*overrides):
        fits.clear()
        smrf("cv", "spec.yaml", "--out", "calm", *(f"--set={each}" for each in overrides))
        return sorted(set(fits))

    assert refitted() == []
    assert refitted("models.tree.kind=pct") == ["tree"]
    pd.testing.assert_frame_equal(
        *(each.query("model != 'tree'").reset_index(drop=True) for each in (scores("calm"), expected))
    )
    assert refitted("models.forest.trees=3") == ["forest"]
    assert refitted("models.forest.trees=3", "data.made.generate.noise=0.6") == ["forest", "mean"]
    assert refitted() == []
    pd.testing.assert_frame_equal(scores("calm"), expected)
    for path in Path("calm/fits").iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert refitted("models.forest.trees=3") == ["forest", "mean"]
    monkeypatch.setitem(store.code_versions(), "source", "edited")
    assert refitted("models.forest.trees=3") == ["forest", "mean"]


def test_one_failure_stops_nothing_else(smrf, expected, monkeypatch):
    def evaluate(dataset, trial, split, jobs):
        if (trial.dataset, trial.model, split.name) == ("made", "mean", "2"):
            raise RuntimeError("a fault")
        return fitting.evaluate(dataset, trial, split, jobs)

    with monkeypatch.context() as patch:
        patch.setattr(workers, "evaluate", evaluate)
        assert "made, mean: RuntimeError: a fault" in smrf("cv", "spec.yaml", "--out", "out", status=1)
    assert len(scores("out").groupby(["dataset", "model"])) == 3
    smrf("cv", "spec.yaml", "--out", "out", "--jobs", 2)
    pd.testing.assert_frame_equal(scores("out"), expected)


def test_killed_interrupted_and_simultaneous_runs(smrf, expected):
    for count, stop in ((1, signal.SIGKILL), (4, signal.SIGINT), (21, signal.SIGKILL)):
        with start("--out", "out") as process:
            wait_for_fits("out", count)
            process.send_signal(stop)
        assert stop == signal.SIGKILL or process.returncode == 130
    smrf("cv", "spec.yaml", "--out", "out")
    pd.testing.assert_frame_equal(scores("out"), expected)

    assert [process.wait() for process in [start("--out", "both"), start("--out", "both")]] == [0, 0]
    pd.testing.assert_frame_equal(scores("both"), expected)
    smrf("report", "both")


def test_dask_gives_the_same_scores_even_if_a_worker_is_killed(expected, tmp_path):
    with local_cluster(tmp_path / "cluster") as cluster:
        run = start("--out", "out", "--scheduler", cluster.address)
        try:
            wait_for_fits("out", 2)
            cluster.workers[0].kill()
            assert run.wait(200) == 0
        finally:
            run.kill()
            run.wait()
    pd.testing.assert_frame_equal(scores("out"), expected)
    assert not any((tmp_path / "cluster").iterdir())


@pytest.mark.parametrize("more", ["", ", per_target: true", ", top_features: 3"])
def test_forests_that_only_vote_differently_share_their_trees_and_score_as_they_do_apart(smrf, monkeypatch, more):
    grown = []
    grow = forest.grow_forest
    monkeypatch.setattr(forest, "grow_forest", lambda *given: grown.append(1) or grow(*given))
    monkeypatch.setattr(build, "write_plots", lambda *_: None)

    def run(*votes):
        grown.clear()
        models = ", ".join(f"{vote}: {{kind: bagging, trees: 5, vote: {vote}{more}}}" for vote in votes)
        data = "{generate: {task: multilabel, rows: 80, features: 6, targets: 2}}"
        Path("spec.yaml").write_text(f"data: {{d: {data}}}\nmodels: {{{models}}}\nevaluation: {{folds: 2}}")
        smrf("cv", "spec.yaml", "--out", len(votes))
        return scores(len(votes)).query("model == 'majority'").reset_index(drop=True), len(grown)

    apart, forests_of_one = run("majority")
    together, forests_of_both = run("probability", "majority")
    pd.testing.assert_frame_equal(together, apart)
    assert forests_of_both == forests_of_one
