"""How hot loops are compiled.

Kernels are serial and release the GIL, so that Python threads can run them side by side. Fast-math stays
off, because NaN means missing. Kernels live in a `kernels` folder, and call only kernels of that folder,
unless they say otherwise with `kernel_calling`.
"""

import threading
import time
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from smrf_cli.engine.compiler.subkernels import SubkernelCompiler
from smrf_cli.engine.compiler.turns import take_turns

Function = TypeVar("Function", bound=Callable[..., Any])
# Casts for kernels. An unsigned index spares numba its check for negative ones, which blocks vectorising.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
# `_nrt` is private to numba, and is one reason why pyproject.toml caps its version. No public option turns reference
# counting off. With it, a call that passes a tuple of arrays makes atomic updates for each, in every node of a tree:
# the PCT grower's code has 2,040 of them with numba 0.68, and none without it.
_UNCOUNTED: dict[str, Any] = {"_nrt": False}
_SUBKERNEL_OPTIONS: dict[str, Any] = {
    **_OPTIONS,
    **_UNCOUNTED,
    "no_cpython_wrapper": True,
    "pipeline_class": SubkernelCompiler,
}


@cache
def _fingerprint(folder: Path) -> str:
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in sorted(folder.glob('*.py')))):08x}"


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and cache the machine code.

    It may not allocate: without reference counting, passing and slicing arrays is free.
    """
    return _cached(function, **_UNCOUNTED)


def kernel_calling(callee: Callable[..., Any]) -> Callable[[Function], Function]:
    """A `kernel` that also calls those of the callee's folder, and so is compiled again when that folder changes."""

    def decorate(function: Function) -> Function:
        function.__qualname__ += f"_{_fingerprint(Path(callee.__code__.co_filename).parent)}"
        return kernel(function)

    return decorate


def allocating_kernel(function: Function) -> Function:
    return _cached(function)


def _cached(function: Function, **options: Any) -> Function:
    # numba's cache misses edits to a callee in another file, but it files code under the function's name.
    function.__qualname__ += f"_{_fingerprint(Path(function.__code__.co_filename).parent)}"
    compiled = numba.njit(nogil=True, **_OPTIONS, **options)(function)
    # A read-only install has nowhere to cache, and compiles in each process. With NUMBA_DISABLE_JIT the
    # function comes back as it is.
    with suppress(RuntimeError, AttributeError):
        compiled.enable_caching()
        take_turns(compiled)
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call. It may not allocate either."""
    return cast(Function, _by_types(numba.njit(**_SUBKERNEL_OPTIONS)(function)))


def inlined(function: Function) -> Function:
    """A subkernel that is called so often that copying its arguments would show."""
    return cast(Function, _by_types(numba.njit(forceinline=True, **_SUBKERNEL_OPTIONS)(function)))


def _by_types(compiled: Any) -> Any:
    """numba compiles a callee again for each constant that it is passed, though LLVM folds those in anyway.

    No public option stops that, so this wraps an undocumented method, which pyproject.toml's cap on numba also covers.
    With numba 0.68 the PCT grower then compiles 67 functions in place of 97. If the method goes, only that is lost.
    """
    if resolve := getattr(compiled, "get_call_template", None):
        compiled.get_call_template = lambda given, named: resolve(tuple(map(numba.types.unliteral, given)), named)
    return compiled


class _ThreadAccount(threading.local):
    depth = 0  # the compiler's lock is taken again for each callee
    since = 0.0
    seconds = 0.0


class _CompilerClock(event.Listener):
    """Processor time spent on compiling kernels, or on loading them from the cache."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._thread = _ThreadAccount()
        self.process_seconds = 0.0

    @property
    def thread_seconds(self) -> float:
        return self._thread.seconds

    def on_start(self, _: event.Event) -> None:
        if self._thread.depth == 0:
            self._thread.since = time.thread_time()
        self._thread.depth += 1

    def on_end(self, _: event.Event) -> None:
        self._thread.depth -= 1
        if self._thread.depth == 0:
            spent = time.thread_time() - self._thread.since
            self._thread.seconds += spent
            with self._lock:
                self.process_seconds += spent


compiler_clock = _CompilerClock()
event.register("numba:compiler_lock", compiler_clock)


class _FirstCompilation(event.Listener):
    def __init__(self, notify: Callable[[], object]) -> None:
        self._notify = notify
        self._notified = False  # guarded by the compiler's lock

    def on_start(self, _: event.Event) -> None:
        if not self._notified:
            self._notified = True
            self._notify()

    def on_end(self, _: event.Event) -> None:
        pass


def on_first_compilation(notify: Callable[[], object]) -> AbstractContextManager[object]:
    """Within this context, call `notify` when any thread first needs a kernel that the cache lacks."""
    return event.install_listener("numba:compile", _FirstCompilation(notify))
