"""`python -m benchmarks [WORD...]` runs the cases whose names hold any of the words, and prints a Markdown table."""

import sys

from tabulate import tabulate

from benchmarks import (
    commands,
    feature_commands,
    features,
    first_run,
    forests,
    graphs,
    growth,
    intervals,
    long_tables,
    model_files,
    patterns,
    reasons,
    searches,
    streaming,
)
from benchmarks.measure import measure

MODULES = [
    forests, intervals, reasons, searches, graphs, commands, growth, patterns, features, feature_commands, long_tables,
    first_run, streaming, model_files,
]  # fmt: skip
CASES = {name: case for module in MODULES for name, case in module.CASES.items()}


def main():
    words = sys.argv[1:]
    names = [name for name in CASES if not words or any(word in name for word in words)]
    rows = []
    try:
        for name in names:
            rows.append({"Case": name, **measure(CASES[name]())})
            print(*rows[-1].values(), sep=" | ", file=sys.stderr, flush=True)
    finally:  # a run that is stopped still shows what it has measured
        print(tabulate(rows, "keys", "pipe", disable_numparse=True))


if __name__ == "__main__":
    main()
