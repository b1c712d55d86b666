"""Rendering many pictures side by side. matplotlib holds the GIL and has global settings, so that takes processes."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor

from smrf_cli.report.figure import Picture

LEAST_PICTURES_PER_PROCESS = 2  # each process loads fonts of its own
MOST_PROCESSES = 8  # it bounds the memory

_inherited: Sequence[Picture] = ()  # set only in a forked process, since pictures cannot be pickled


def rendered(pictures: Sequence[Picture], formats: Sequence[str], jobs: int) -> Iterator[list[bytes]]:
    """Each picture's files, in order."""
    processes = min(jobs, len(pictures) // LEAST_PICTURES_PER_PROCESS, MOST_PROCESSES)
    if processes < 2 or not _can_fork():
        yield from (picture.render(*formats) for picture in pictures)
        return
    import matplotlib.figure  # noqa: F401  (once, for all processes)

    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start_process, (pictures,))
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)  # it counts libraries' sleeping pools too
            futures = [pool.submit(_render, place, formats) for place in range(len(pictures))]
        yield from (future.result() for future in futures)
    finally:
        pool.shutdown(cancel_futures=True)


def _can_fork() -> bool:
    """A lock that another thread held would stay locked in the copy. macOS's own libraries do not survive a fork."""
    return sys.platform == "linux" and threading.active_count() == 1 and not multiprocessing.current_process().daemon


def _start_process(pictures: Sequence[Picture]) -> None:
    global _inherited
    _inherited = pictures
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent says that it has stopped
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """An orphan would wait for work for ever, and keep the results folder locked."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _render(place: int, formats: Sequence[str]) -> list[bytes]:
    return _inherited[place].render(*formats)
