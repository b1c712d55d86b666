"""Of the processes that share a cache, one compiles a kernel while any other that needs it waits, and then loads it.

numba's cache has no lock of its own: two processes that add to one kernel's index may choose the same file name.
"""

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from locket import LockError, lock_file
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

# Several times what any kernel takes. A process that is suspended keeps its lock; one that dies does not.
MOST_WAITED_SECONDS = 60


class _NotCached(Exception):
    pass


class _LoadingOnly(event.Listener):
    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"] is self._kernel:
            raise _NotCached

    def on_end(self, _: event.Event) -> None:
        pass


def take_turns(kernel: Any) -> None:
    """From now on, the kernel is compiled under a lock in its cache. What is there already is loaded without one."""
    load_or_compile = kernel.compile

    def in_turn(signature: Any) -> Any:
        # numba's lock comes first, so that a process's threads cannot hold the two in opposite orders.
        with global_compiler_lock:
            with suppress(_NotCached), event.install_listener("numba:compile", _LoadingOnly(kernel)):
                return load_or_compile(signature)
            with _turn(kernel), _without_collection():
                return load_or_compile(signature)

    kernel.compile = in_turn


@contextmanager
def _turn(kernel: Any) -> Iterator[None]:
    path = Path(kernel.stats.cache_path, f"{kernel.__qualname__}.lock")
    with ExitStack() as held:
        with suppress(LockError, OSError):  # some network disks have no locks
            held.enter_context(lock_file(path, timeout=MOST_WAITED_SECONDS))
        yield


@contextmanager
def _without_collection() -> Iterator[None]:
    """The compiler makes millions of objects and keeps most, so Python would search them for garbage in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
