"""Telling the user what a command waits for, or what it did besides its job."""

import sys


def notify(line: str) -> None:
    """Print a line on the error stream, above any progress bar."""
    from tqdm import tqdm  # `--help` has no use for it

    tqdm.write(line, sys.stderr)
