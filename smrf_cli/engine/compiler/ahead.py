"""Compiling on the other cores, ahead of need.

numba compiles one function at a time in a process. So when a run first misses the cache, it starts processes that
fill it, from the last kernel that the run will need backwards, while the run goes on from the first. They are fresh
interpreters that run this module, and none of the user's program.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numba

from smrf_cli.engine.compiled import on_first_compilation
from smrf_cli.engine.compiler.usual import usual_calls

MOST_PROCESSES = 4  # with the run's own. More would end no sooner than the largest kernel does.
PULSE_SECONDS = 0.2
_NUMBA_CONFIG: Any = numba.config  # whose names are made at run time


@contextmanager
def compiling_ahead(learners: Sequence[str], jobs: int) -> Iterator[None]:
    """Nothing happens while the cache has every kernel that is called, and no process outlasts the context."""
    # numba counts the cores that this process may use, and joblib tells it of a worker's share.
    others = min(jobs, _NUMBA_CONFIG.NUMBA_NUM_THREADS, MOST_PROCESSES) - 1
    with ExitStack() as started:

        def start() -> None:
            if others > 0 and _can_share(learners):
                for share in range(others):
                    with suppress(OSError):  # the run then compiles that share itself
                        started.enter_context(_process([str(share), str(others), *learners]))

        with on_first_compilation(start):
            yield


def _can_share(learners: Sequence[str]) -> bool:
    """Not from a program that embeds Python, nor without a cache."""
    if not Path(sys.executable or "").name.lower().startswith("python"):
        return False
    with suppress(IndexError, ImportError, AttributeError):  # nothing is listed, or the list is out of date
        first = usual_calls(learners)[0]
        return resolve_name(first.kernel).stats.cache_path is not None
    return False


@contextmanager
def _process(arguments: list[str]) -> Iterator[None]:
    # It has to find this very package, and this cache, however they were chosen.
    inherited = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "NUMBA_CACHE_DIR": str(_NUMBA_CONFIG.CACHE_DIR)}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | inherited,
    ) as process:
        try:
            yield
        finally:
            process.kill()


def _end_with_the_run() -> None:
    """A run that is killed can stop no one. But its end of the pipe closes, and writing then fails."""
    with suppress(OSError):
        while True:
            os.write(sys.stdout.fileno(), b".")
            time.sleep(PULSE_SECONDS)
    os._exit(0)


def _compile_share(share: str, shares: str, *learners: str) -> None:
    threading.Thread(target=_end_with_the_run, daemon=True).start()
    for call in usual_calls(learners)[::-1][int(share) :: int(shares)]:
        with suppress(Exception):  # if the run needs this kernel, it will meet the same fault, and report it
            call.compile()


if __name__ == "__main__":
    _compile_share(*sys.argv[1:])
