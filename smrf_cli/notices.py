"""Telling the user what a command waits for, or what it did besides its job."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any
from weakref import WeakSet

# Seconds between updates of the progress bar. In a log each one stays.
TERMINAL_INTERVAL = 0.2
LOG_INTERVAL = 10
BAR_DELAY = 1  # seconds, before which no bar appears

_bars: WeakSet[Any] = WeakSet()


def notify(line: str) -> None:
    """Print a line on the error stream, above any progress bar."""
    with above_progress_bar():
        print(line, file=sys.stderr)


def above_progress_bar() -> AbstractContextManager[None]:
    """Left to itself, tqdm would then draw a bar that has yet to appear, and never clear it."""
    from tqdm import tqdm  # `--help` has no use for it

    with tqdm.get_lock():
        is_shown = any(not bar.disable and bar.last_print_t > bar.start_t for bar in _bars)
    return tqdm.external_write_mode(sys.stderr) if is_shown else nullcontext()


def progress_bar(items: Any = None, total: int | None = None, *, unit: str, **style: Any) -> Any:
    """It appears after a second, or in a log after an interval, so short runs stay quiet. `style` is for tqdm."""
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its thread only lowers `miniters`, and would keep pictures from being drawn in forks
    interval = TERMINAL_INTERVAL if sys.stderr.isatty() else LOG_INTERVAL
    bar = tqdm(items, total=total, unit=unit, leave=False, delay=BAR_DELAY, mininterval=interval, miniters=0, **style)
    with tqdm.get_lock():
        _bars.add(bar)
    return bar
