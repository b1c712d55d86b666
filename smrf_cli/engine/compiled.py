"""How hot loops are compiled.

Kernels are serial and release the GIL, so that Python threads can run them side by side. Fast-math stays
off, because NaN means missing. numba's cache misses edits to a callee in another file, so kernels that
call each other share a file.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and cache the machine code."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    # A read-only install has nowhere to cache, and compiles in each process. With NUMBA_DISABLE_JIT the
    # function comes back as it is.
    with suppress(RuntimeError, AttributeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call, and that neither allocates nor returns an array.

    Without reference counting, passing arrays to it is free; without wrappers, it compiles sooner.
    """
    options: dict[str, Any] = {**_OPTIONS, "_nrt": False, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


class _CompilerClock(event.Listener):
    """Runs while any thread is compiling a kernel, loading one from the cache, or waiting to."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting, self._since, self._total = 0, 0.0, 0.0

    def on_start(self, _: event.Event) -> None:
        self._advance(1)

    def on_end(self, _: event.Event) -> None:
        self._advance(-1)

    def seconds(self) -> float:
        return self._advance(0)

    def _advance(self, change: int) -> float:
        with self._lock:
            now = time.perf_counter()
            self._total += now - self._since if self._waiting else 0.0
            self._waiting, self._since = self._waiting + change, now
            return self._total


compiler_clock = _CompilerClock()
event.register("numba:compiler_lock", compiler_clock)
