"""What counts as a fit's time, and what is said while nothing seems to happen."""

import importlib.util
import sys
import threading
import time
from pathlib import Path

import numba
import pandas as pd
import pytest
from numba.core.compiler_lock import global_compiler_lock

from smrf_cli.engine.threads import Threads
from smrf_cli.experiment import fitting, runner

SPEC = """
data: {made: {generate: {task: regression, rows: 30, features: 3}}}
models: {mean: {kind: baseline}}
evaluation: {folds: 2}
"""


@pytest.fixture(autouse=True)
def spec(smrf):
    Path("spec.yaml").write_text(SPEC)


class Clocks:
    """Processor clocks that move only when a test says that a thread has worked."""

    def __init__(self):
        self.spells = []

    def work(self, seconds):
        self.spells.append((threading.current_thread(), seconds))

    def thread_time(self):
        return sum(seconds for thread, seconds in list(self.spells) if thread is threading.current_thread())

    def process_time(self):
        return sum(seconds for _, seconds in list(self.spells))


@pytest.mark.parametrize(("jobs", "folds"), [(1, 2), (2, 3), (2, 8)], ids=["alone", "on two threads", "side by side"])
def test_a_fit_is_charged_its_own_work_however_it_runs(smrf, monkeypatch, jobs, folds):
    clocks = Clocks()
    fit = fitting._fit
    put_outcome = runner.Store.put_outcome

    def work_and_compile(dataset, variant, split, threads):
        with Threads(threads) as pool:
            pool.map(clocks.work, [1, 2])
        with global_compiler_lock, global_compiler_lock:
            clocks.work(40)
        return fit(dataset, variant, split, threads)

    def store_laboriously(*arguments):
        put_outcome(*arguments)
        clocks.work(500)

    monkeypatch.setattr(time, "thread_time", clocks.thread_time)
    monkeypatch.setattr(time, "process_time", clocks.process_time)
    monkeypatch.setattr(fitting, "_fit", work_and_compile)
    monkeypatch.setattr(runner.Store, "put_outcome", store_laboriously)
    smrf("cv", "spec.yaml", "--jobs", jobs, "--set", f"evaluation.folds={folds}")
    seconds = pd.read_csv("results/spec/scores.csv").query("metric == 'fit_seconds'").value
    assert seconds.tolist() == pytest.approx([3] * (folds + 1))


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing compiles")
@pytest.mark.parametrize("command", ["cv", "train"])
def test_compiling_is_announced_once_and_loading_is_not(smrf, monkeypatch, command):
    source = Path("fresh.py").resolve()
    source.write_text("from smrf_cli.engine.compiled import kernel\n@kernel\ndef double(x):\n    return 2 * x\n")
    fit = fitting._fit

    def fit_with_a_new_kernel(*arguments):
        module_spec = importlib.util.spec_from_file_location("fresh", source)
        module = importlib.util.module_from_spec(module_spec)
        monkeypatch.setitem(sys.modules, "fresh", module)
        module_spec.loader.exec_module(module)
        module.double(1)
        module.double(1.5)
        return fit(*arguments)

    lines = []
    monkeypatch.setattr("smrf_cli.experiment.compiling.notify", lines.append)
    monkeypatch.setattr(fitting, "_fit", fit_with_a_new_kernel)
    for out in ("cold", "warm"):
        smrf(command, "spec.yaml", "--out", out, "--jobs", 1)
        assert [line.split()[0] for line in lines] == ["Compiling"]


def test_a_cluster_without_workers_is_named_and_waited_for(smrf, monkeypatch):
    distributed = pytest.importorskip("distributed")
    lines = []
    options = {"host": "127.0.0.1", "protocol": "tcp", "scheduler_port": 0, "dashboard_address": None}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, processes=False, **options) as cluster:

        def start_a_worker(line):
            lines.append(line)
            cluster.scale(1)

        monkeypatch.setattr("smrf_cli.experiment.cluster.notify", start_a_worker)
        smrf("cv", "spec.yaml", "--scheduler", cluster.scheduler_address)
        assert len(lines) == 1
        assert f"dask worker {cluster.scheduler_address}" in lines[0]
