"""Telling a CSV's header from the titles above it and the data below."""

import re
from pathlib import Path
from statistics import median
from typing import NamedTuple

from smrf_cli.data.sheet import MISSING_WORDS
from smrf_cli.errors import InputError

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


class Row(NamedTuple):
    line: int  # where it starts, from 1
    end: int  # its last line
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def header_candidates(rows: list[Row]) -> list[Row]:
    """The rows that could be the header: those above the first row of data that fill about half the table's width.

    A row is data if it has numbers where the later rows do. If the first row is, it must name columns by number.
    """
    later = rows[len(rows) // 2 :]
    usual = median(row.filled for row in later)
    wide = [row for row in rows if row.filled >= min(usual, max(usual / 2, 2))]
    columns = range(max(len(row.cells) for row in later))
    numeric = [
        column for column in columns if _mostly_numbers([row.cells[column] for row in later if column < len(row.cells)])
    ]
    for place, row in enumerate(wide):
        if _mostly_numbers([row.cells[column] for column in numeric if column < len(row.cells)]):
            return wide[:place] or [row]
    return [next(row for row in wide if row.filled >= usual - 1)] if not numeric else wide[:1]


def choose_header(path: Path, candidates: list[Row], rows: list[Row]) -> Row:
    def likeness(row: Row) -> tuple[bool, int, bool]:
        return len(row.cells) == len(rows[-1].cells), row.filled, not any(cell[:1].isdigit() for cell in row.cells)

    header, *others = sorted(candidates, key=likeness, reverse=True)
    if others and likeness(others[0]) == likeness(header):
        raise InputError(
            f"{path}, lines {header.line} and {others[0].line}: either could be the header. Remove the title or the "
            "row of units; if the second is data, correct its words."
        )
    below = [row.cells for row in rows if row.line > header.line]
    words = [(column, cell) for column, cell in enumerate(header.cells) if not _NUMBER.fullmatch(cell)]
    recurring = all(any(cells[column : column + 1] == [cell] for cells in below) for column, cell in words)
    if recurring and len(words) < len(header.cells) and (words or not all(cell.isdigit() for cell in header.cells)):
        raise InputError(
            f"{path}, line {header.line}: this looks like data, not a header. Add a row of names above it."
        )
    return header


def _mostly_numbers(cells: list[str]) -> bool:
    known = [cell for cell in cells if cell not in MISSING_WORDS]
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in known) > len(known)
