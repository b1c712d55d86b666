import locket
import pytest
from click.testing import CliRunner
from hypothesis import settings
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher

from smrf_cli.cli.main import main

settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def kernels_compile_once(request, tmp_path_factory):
    """Of xdist's workers, one compiles a kernel while any other that needs it waits, and then finds it in the cache."""
    if not hasattr(request.config, "workerinput"):
        yield
        return
    shared = tmp_path_factory.getbasetemp().parent
    compile_or_load = Dispatcher.compile

    def in_turn(kernel, signature):
        if kernel.stats.cache_path is None:
            return compile_or_load(kernel, signature)
        # numba's lock comes first, so that a process's threads cannot hold the two in opposite orders.
        with global_compiler_lock, locket.lock_file(shared / f"{kernel.py_func.__qualname__}.lock"):
            return compile_or_load(kernel, signature)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Dispatcher, "compile", in_turn)
        yield


@pytest.fixture
def smrf(tmp_path, monkeypatch):
    """Runs a command in an empty folder; returns its output, or its error message if `status` is not 0."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        if status == 2:
            assert result.stderr.count("Error:") == 1
        return result.stderr if status else result.stdout

    return run


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Makes an empty folder the current one; returns a function that writes a file there and gives its name back."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write
