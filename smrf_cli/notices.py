"""Telling the user what a command waits for, or what it did besides its job."""

import sys
from typing import Any

# Seconds between updates of the progress bar. In a log each one stays.
TERMINAL_INTERVAL = 0.2
LOG_INTERVAL = 10


def notify(line: str) -> None:
    """Print a line on the error stream, above any progress bar."""
    from tqdm import tqdm  # `--help` has no use for it

    tqdm.write(line, sys.stderr)


def progress_bar(items: Any = None, total: int | None = None, *, unit: str, **style: Any) -> Any:
    """It appears after a second. `style` is for tqdm."""
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its thread only lowers `miniters`, and would keep pictures from being drawn in forks
    interval = TERMINAL_INTERVAL if sys.stderr.isatty() else LOG_INTERVAL
    return tqdm(items, total=total, unit=unit, leave=False, delay=1, mininterval=interval, miniters=0, **style)
