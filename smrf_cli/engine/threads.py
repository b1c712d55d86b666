"""Running kernels side by side."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, Self, TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

# Maps a function over items on other machines, in order. It may stop early, and leave the rest to this one.
Spreader = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]
_spreader: ContextVar[Spreader | None] = ContextVar("spreader", default=None)


@contextmanager
def spreading(spreader: Spreader) -> Iterator[None]:
    """Within this context, and in the pools made in it, `Threads.spread` hands its work to the spreader."""
    token = _spreader.set(spreader)
    try:
        yield
    finally:
        _spreader.reset(token)


class Threads:
    """A pool whose results keep the order of their inputs, so that its size never changes an answer."""

    def __init__(self, count: int = 1) -> None:
        self.count = count
        self._pool = None
        if count > 1:
            self._pool = ThreadPoolExecutor(count, initializer=_spreader.set, initargs=(_spreader.get(),))

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return list(self.stream(function, items))

    def stream(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """`map`, but each result is handed over when its turn comes, and not kept."""
        listed = list(items)
        return map(function, listed) if self._pool is None or len(listed) < 2 else self._pool.map(function, listed)

    def spread(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """`stream`, for work that other machines may do. They get copies of all that the function refers to."""
        listed = list(items)
        done = 0
        if spreader := _spreader.get():
            for result in spreader(function, listed):
                done += 1
                yield result
        yield from self.stream(function, listed[done:])

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy on another machine has only the thread that runs it."""
        return Threads, ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=error_type is None, cancel_futures=True)


_algebra_lock = threading.Lock()
_algebra_limits: list[ExitStack] = []


@contextmanager
def serial_algebra() -> Iterator[None]:
    """Keep BLAS to one thread: ours are the whole budget, and its rounding then never depends on the cores.

    The limit is the process's, so the first to enter sets it and the last to leave lifts it. Enter before
    starting threads: threadpoolctl may heed only the thread that spoke first.
    """
    # The limit reaches only the libraries already loaded, and scipy brings a BLAS of its own.
    import scipy.linalg  # noqa: F401

    with _algebra_lock:
        _algebra_limits.append(ExitStack())
        if len(_algebra_limits) == 1:
            _algebra_limits[0].enter_context(threadpool_limits(1, "blas"))
    try:
        yield
    finally:
        with _algebra_lock:
            _algebra_limits.pop().close()
