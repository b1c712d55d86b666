"""`python -m benchmarks [WORD...]` runs the cases whose names hold any of the words, and prints a Markdown table."""

import sys

from benchmarks import commands, forests, graphs, growth, searches
from benchmarks.measure import measure

CASES = forests.CASES | searches.CASES | graphs.CASES | commands.CASES | growth.CASES


def main():
    names = [name for name in CASES if any(word in name for word in sys.argv[1:] or [""])]
    for index, name in enumerate(names):
        row = {"case": name, **measure(CASES[name]())}
        if index == 0:
            print("|", " | ".join(row), "|\n|" + ":--|" * len(row))
        print("|", " | ".join(row.values()), "|", flush=True)


if __name__ == "__main__":
    main()
