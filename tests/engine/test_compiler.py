"""A first run compiles on several cores, each kernel once, and leaves no process behind."""

import gc
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import locket
import numba
import psutil
import pytest

from scripts import usual_kernels
from smrf_cli.engine.compiler import ahead, turns, usual
from tests.helpers import ROOT

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing compiles")

KERNELS = """
from smrf_cli.engine.compiled import inlined, kernel, subkernel

@inlined
def add(a, b):
    return a + b

@subkernel
def twice(a):
    return add(a, a)

@kernel
def double(a):
    return twice(a)
"""
# It has no `__main__` guard, and finds the package through `sys.path` alone.
PROGRAM = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
import numba
from smrf_cli.engine.compiler.ahead import compiling_ahead
from smrf_cli.engine.compiler.usual import usual_calls
from smrf_cli.engine.pct.kernels.prototypes import average_prototypes

with open("starts", "a") as starts:
    starts.write("started")
with compiling_ahead([sys.argv[1]], jobs=2):
    numba.njit(lambda: 0)()
    print("compiling", flush=True)
    input()
for call in usual_calls([sys.argv[1]]):
    if call.kernel.endswith(":average_prototypes"):
        call.compile()
print(len(average_prototypes.stats.cache_hits), len(average_prototypes.stats.cache_misses))
"""
PATIENCE_SECONDS = 300


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Each call imports one kernel anew, as another process would."""
    source = tmp_path / "fresh.py"
    source.write_text(KERNELS)

    def load():
        module_spec = importlib.util.spec_from_file_location("fresh", source)
        module = importlib.util.module_from_spec(module_spec)
        monkeypatch.setitem(sys.modules, "fresh", module)
        module_spec.loader.exec_module(module)
        return module.double

    return load


@pytest.fixture
def started(monkeypatch):
    """The commands of the processes that would have been started, on a machine of eight cores."""
    commands = []

    def refuse(command, **_):
        commands.append(command)
        raise OSError

    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 8)
    monkeypatch.setattr(ahead.subprocess, "Popen", refuse)
    return commands


@pytest.fixture
def program(tmp_path):
    """Starts `PROGRAM` with an empty cache; returns it, and the process that compiles for it."""
    (tmp_path / "program.py").write_text(PROGRAM)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_NUM_THREADS": "2", "PYTHONPATH": ""}
    running = []

    def start(learner):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        run = subprocess.Popen([sys.executable, "program.py", learner], cwd=tmp_path, env=environment, **pipes)
        running.append(run)
        assert run.stdout.readline() == "compiling\n"
        (other,) = psutil.Process(run.pid).children()
        return run, other

    yield start
    for run in running:
        run.kill()
        run.communicate()


def wait_for_end(process):
    """A zombie has ended, though it may have no parent to collect it."""
    for _ in range(PATIENCE_SECONDS * 10):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return
            process.wait(0.1)
        except psutil.NoSuchProcess:
            return
        except psutil.TimeoutExpired:
            continue
    pytest.fail("the process is still running")


def lock_of(kernel, **options):
    return locket.lock_file(Path(kernel.stats.cache_path, f"{kernel.__qualname__}.lock"), **options)


def test_another_process_fills_the_cache_and_runs_none_of_the_program(program, tmp_path):
    run, other = program("baseline")
    wait_for_end(other)
    hits, misses = map(int, run.communicate("\n")[0].split())
    assert hits > 0
    assert misses == 0
    assert (tmp_path / "starts").read_text() == "started"


@pytest.mark.parametrize("ending", ["killed", "error"])
def test_no_process_outlasts_the_run(program, tmp_path, ending):
    run, other = program("random_forest")
    if ending == "killed":
        run.kill()
    else:
        run.stdin.close()  # `input` raises
        run.stdin = None
    wait_for_end(other)
    assert not list(tmp_path.rglob("growing.grow*.nbc"))


@pytest.mark.parametrize(("jobs", "processes"), [(1, 0), (2, 1), (64, ahead.MOST_PROCESSES - 1)])
def test_processes_start_only_on_a_miss_and_within_the_jobs(fresh_kernel, started, jobs, processes):
    for _ in ("cold", "warm"):
        with ahead.compiling_ahead(["pct"], jobs):
            assert fresh_kernel()(2) == 4
        assert len(started) == processes


def test_without_a_cache_no_process_starts(fresh_kernel, started, monkeypatch):
    def refuse(_):
        raise RuntimeError("no locator available")

    monkeypatch.setattr(numba.core.dispatcher.Dispatcher, "enable_caching", refuse)
    monkeypatch.setattr(ahead, "usual_calls", lambda _: [usual.Call("fresh:double", ["int64"])])
    with ahead.compiling_ahead(["pct"], 2):
        assert fresh_kernel()(2) == 4
    assert not started


def test_a_kernel_that_another_is_compiling_is_waited_for_and_loaded(fresh_kernel, monkeypatch):
    ours = fresh_kernel()
    theirs = fresh_kernel()

    def let_them_finish_first(*arguments, **options):
        numba.core.dispatcher.Dispatcher.compile(theirs, (numba.int64,))
        return locket.lock_file(*arguments, **options)

    monkeypatch.setattr(turns, "lock_file", let_them_finish_first)
    assert ours(2) == 4
    assert ours.stats.cache_hits


def test_a_lock_that_is_never_freed_only_delays_and_loading_needs_none(fresh_kernel, monkeypatch):
    monkeypatch.setattr(turns, "MOST_WAITED_SECONDS", 0)
    with lock_of(fresh_kernel()):
        assert fresh_kernel()(2) == 4
    monkeypatch.setattr(turns, "lock_file", None)
    assert fresh_kernel()(2) == 4


def test_a_failure_frees_the_lock_and_the_collector(fresh_kernel):
    kernel = fresh_kernel()
    with pytest.raises(numba.TypingError):
        kernel(None)
    with lock_of(kernel, timeout=0):
        assert gc.isenabled()


def test_auto_forest_has_boosting_compiled_ahead():
    assert any(".boosting." in call.kernel for call in usual.usual_calls(["auto_forest"]))


def test_the_usual_kernels_are_current():
    listed = json.loads(usual.FILE.read_text("utf-8"))["learners"]
    learners = [usual_kernels.settings_of(model).learner_name for model in usual_kernels.MODELS]
    assert list(listed) == learners, "run `make generated`"
    for call in usual.usual_calls(learners):
        call.compile()
    (calls,) = usual_kernels.record([{"kind": "pct"}]).values()
    assert [list(call) for call in usual.usual_calls(["pct"])] == calls, "run `make generated`"
