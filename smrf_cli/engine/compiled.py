"""How hot loops are compiled.

Kernels are serial and release the GIL, so that Python threads can run them side by side. Fast-math stays
off, because NaN means missing. Kernels live in a `kernels` folder, and call only kernels of that folder.
"""

import threading
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
# Casts for kernels. An unsigned index spares numba its check for negative ones, which blocks vectorising.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_SUBKERNEL_OPTIONS: dict[str, Any] = {**_OPTIONS, "_nrt": False, "no_cpython_wrapper": True}


@cache
def _fingerprint(folder: Path) -> str:
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in sorted(folder.glob('*.py')))):08x}"


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and cache the machine code.

    It may not allocate: without reference counting, passing and slicing arrays is free.
    """
    return _cached(function, _nrt=False)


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
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call. It may not allocate either."""
    return cast(Function, _by_types(numba.njit(**_SUBKERNEL_OPTIONS)(function)))


def inlined(function: Function) -> Function:
    """A subkernel that is called so often that copying its arguments would show."""
    return cast(Function, _by_types(numba.njit(forceinline=True, **_SUBKERNEL_OPTIONS)(function)))


def _by_types(compiled: Any) -> Any:
    """numba compiles a callee again for each constant that it is passed, though LLVM folds those in anyway."""
    if resolve := getattr(compiled, "get_call_template", None):
        compiled.get_call_template = lambda given, named: resolve(tuple(map(numba.types.unliteral, given)), named)
    return compiled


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
