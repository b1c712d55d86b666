"""`--scheduler` changes no result, whatever becomes of the cluster."""

import json
import socket
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from smrf_cli.experiment import cluster as cluster_module
from smrf_cli.experiment.cluster import Cluster
from tests.experiment.clusters import LOCAL, local_cluster

distributed = pytest.importorskip("distributed")

SPEC = """
data:
  numbers: {generate: {task: regression, rows: 600, features: 10, targets: 2}}
  labels: {generate: {task: multilabel, rows: 200, features: 10, targets: 3}}
models:
  forest: {kind: random_forest, trees: 12, ranking: true}
  each: {kind: extra_trees, trees: 4, per_target: true}
  auto: {kind: auto_forest, trees: 8, skip: {labels: to save time}}
  tree: {kind: pct, max_leaves: 4}
"""
SMALL_SPEC = """
data: {numbers: {generate: {task: regression, rows: 600, features: 10, targets: 2}}}
models:
  forest: {kind: random_forest, trees: 12}
  bagged: {kind: bagging, trees: 6}
  mean: {kind: baseline}
"""


def assert_same_results(ours, theirs):
    """Model files hold the trees, intervals, thresholds and rankings."""
    names = [path.relative_to(ours) for path in Path(ours).rglob("*") if path.suffix in (".smrf", ".csv")]
    assert names
    for name in names:
        assert Path(ours, name).read_bytes() == Path(theirs, name).read_bytes(), name
    records = [json.loads(Path(folder, "train.json").read_text())["datasets"] for folder in (ours, theirs)]
    assert json.dumps(records[0]) == json.dumps(records[1])


def after_results(monkeypatch, count, action):
    """Returns the list of the results that are fetched."""
    fetched = []
    fetch = Cluster.result

    def result(self, future):
        fetched.append(fetch(self, future))
        if len(fetched) == count:
            action()
        return fetched[-1]

    monkeypatch.setattr(Cluster, "result", result)
    return fetched


@pytest.fixture
def threaded():
    """Its workers are threads of this process, which start at once."""
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **LOCAL) as cluster:
        yield cluster


def test_training_gives_the_same_files_even_if_a_worker_is_killed(smrf, tmp_path, monkeypatch):
    Path("spec.yaml").write_text(SPEC)
    smrf("train", "spec.yaml", "--out", "alone", "--jobs", 1)
    with local_cluster(tmp_path / "cluster") as cluster:
        fetched = after_results(monkeypatch, 3, cluster.workers[0].kill)
        smrf("train", "spec.yaml", "--out", "spread", "--jobs", 1, "--scheduler", cluster.address)
    assert len(fetched) > 30
    assert_same_results("alone", "spread")


def test_each_array_is_sent_once_and_all_workers_take_part(threaded, monkeypatch):
    sent = Counter()
    hold = Cluster.hold
    monkeypatch.setattr(Cluster, "hold", lambda self, value: sent.update([type(value)]) or hold(self, value))
    table = np.arange(50_000.0)
    with cluster_module.connect(threaded.scheduler_address) as cluster:
        assert list(cluster.stream(lambda row: table[row], range(6))) == [0, 1, 2, 3, 4, 5]
        same = table.copy()
        places = set(cluster.stream(lambda row: (same.flags.writeable, distributed.get_worker().name), range(6)))
    assert sent[np.ndarray] == 1
    assert places == {(True, 0), (True, 1)}


def test_training_ends_here_if_the_scheduler_is_lost(smrf, threaded, monkeypatch):
    Path("spec.yaml").write_text(SMALL_SPEC)
    smrf("train", "spec.yaml", "--out", "alone", "--jobs", 1)
    lines = []
    monkeypatch.setattr("smrf_cli.experiment.training.notify", lines.append)
    after_results(monkeypatch, 2, threaded.close)
    smrf("train", "spec.yaml", "--out", "spread", "--jobs", 1, "--scheduler", threaded.scheduler_address)
    assert len(lines) == 1
    assert "was lost" in lines[0]
    assert_same_results("alone", "spread")


def test_cv_stops_and_keeps_its_fits_if_the_scheduler_is_lost(smrf, threaded, monkeypatch):
    Path("spec.yaml").write_text(SMALL_SPEC)
    after_results(monkeypatch, 2, threaded.close)
    message = smrf("cv", "spec.yaml", "--out", "out", "--scheduler", threaded.scheduler_address, status=2)
    assert "the scheduler was lost" in message
    assert len(list(Path("out/fits").glob("*.zip"))) == 2


@pytest.mark.parametrize("command", ["train", "cv"])
def test_a_scheduler_that_cannot_be_reached_gets_one_message(smrf, command, monkeypatch):
    Path("spec.yaml").write_text(SMALL_SPEC)
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert "no scheduler answers" in smrf(command, "spec.yaml", "--scheduler", address, status=2)
