"""Rows of text, as text files and workbooks hold them: telling the header from titles and data, and naming columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from smrf_cli.csv_output import ESCAPED
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.options import FileOptions
from smrf_cli.data.typing.cells import MISSING_WORDS, Notation, Origin, is_string
from smrf_cli.data.typing.numbers import marks_shown
from smrf_cli.errors import Doubt, InputError

# These sizes are judgements, with no tuning on record.
SAMPLE_ROWS = 60  # that show a file's layout
SAMPLE_COLUMNS = 100  # likewise
SAMPLE_CELLS = 10_000  # that show its decimal mark
_NUMBER = re.compile(r"[<>]?[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?")


class Row(NamedTuple):
    line: int  # where it starts, from 1
    end: int  # its last line
    cells: list[str]

    @property
    def filled(self) -> int:
        """Of a row that is stripped. Above row names, a header's first cell is the only empty one, and counts."""
        empty = self.cells.count("")
        return len(self.cells) - (0 if empty == 1 and not self.cells[0] else empty)

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    def stripped(self) -> "Row":
        return self._replace(cells=list(map(str.strip, self.cells)))


def header_candidates(rows: list[Row], header_row: int | None) -> list[Row]:
    """The rows that could be the header: those above the first row of data that fill about half the table's width.

    A row is data if it has numbers where the later rows do, or only gaps there below a row that has names. If the
    first row is data, it must name columns by number.
    """
    if header_row == 0:
        return [Row(0, 0, [f"column {place + 1}" for place in range(len(rows[0].cells))])]
    if header_row:
        return [row for row in rows if row.line == header_row]
    later = rows[len(rows) // 2 :]
    usual = median(row.filled for row in later)
    wide = [row for row in rows if row.filled >= min(usual, max(usual / 2, 2))]
    columns = range(min(max(len(row.cells) for row in later), SAMPLE_COLUMNS))
    numeric = [column for column in columns if _mostly_numbers([_cell(row, column) for row in later])]
    if not numeric:
        return [next(row for row in wide if row.filled >= usual - 1)]
    named = False
    for place, row in enumerate(wide):
        cells = [_cell(row, column) for column in numeric]
        only_gaps = set(cells) <= {*MISSING_WORDS}
        if _mostly_numbers(cells) or (named and only_gaps):
            return wide[:place] or [row]
        named |= not only_gaps
    return wide[:1]


def find_header(path: Path, rows: list[Row], header_row: int | None) -> Row:
    """Among a file's first rows that hold anything."""

    def likeness(row: Row) -> tuple[bool, int, bool, bool]:
        as_wide = len(row.cells) == len(rows[len(rows) // 2].cells)
        numbered = [cell for cell in row.cells if cell[:1].isdigit()]
        return as_wide, row.filled, all(any(map(str.isalpha, cell)) for cell in numbered), not numbered

    if not (candidates := header_candidates(rows, header_row)):
        raise InputError(f"{path}: line {header_row} holds nothing. Correct `header_row`, which counts from 1.")
    header, *others = sorted(candidates, key=likeness, reverse=True)
    # Names that start with a digit are too weak a sign to pass over a row.
    signs = 3 if others and others[0].line < header.line else 4
    if others and likeness(others[0])[:signs] == likeness(header)[:signs]:
        raise Doubt(
            f"{path}, lines {header.line} and {others[0].line}: either could be the header. Say which, as in "
            f"`header_row: {header.line}`, or remove the title or the row of units.",
            {"header_row": header.line},
        )
    if header_row is None and _looks_like_data(header, [row for row in rows if row.line > header.line]):
        raise Doubt(
            f"{path}, line {header.line}: this looks like data, not a header. Add a row of names above it, or give "
            f"`header_row: 0`; if these are names, give `header_row: {header.line}`.",
            {"header_row": 0},
        )
    return header


def _looks_like_data(header: Row, below: list[Row]) -> bool:
    words = [(column, cell) for column, cell in enumerate(header.cells) if not _NUMBER.fullmatch(cell)]
    recurring = all(any(_cell(row, column) == cell for row in below) for column, cell in words)
    return recurring and len(words) < len(header.cells) and bool(words or not all(map(str.isdigit, header.cells)))


def _cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _mostly_numbers(cells: list[str]) -> bool:
    known = [cell for cell in cells if cell not in MISSING_WORDS]
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in known) > len(known)


class NoDataError(InputError):
    pass


def no_data(path: Path) -> InputError:
    return NoDataError(f"{path}: the file has no data. It needs a header and at least one row below it.")


def column_names(header: Row) -> list[str]:
    return [re.sub(ESCAPED, r"\1", name) or f"Unnamed: {place}" for place, name in enumerate(header.cells)]


def grid_sheet(
    origin: Origin,
    header: Row,
    columns: Sequence[pa.ChunkedArray],
    sample: list[Row],
    options: FileOptions,
    separator: str = "",
    text_at: Callable[[int], pa.ChunkedArray] | None = None,
) -> Sheet:
    """A column that is numbers already gets its text from `text_at`, should that be needed."""
    names = column_names(header)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{origin.path}, line {header.line}: two columns are named '{repeated[0]}'. Rename one.")
    first_cells = [cell for row in sample[: max(SAMPLE_CELLS // len(names), 2)] for cell in row.cells]
    notation = Notation(options, separator, *marks_shown(pa.array(first_cells, pa.string())))
    sheet = Sheet.of_arrays(origin, notation, dict(zip(names, columns, strict=True)), texts=names)
    for place, name in enumerate(names):
        if text_at and not is_string(columns[place].type):
            sheet.loose[name] = replace(sheet.loose[name], written=partial(text_at, place))
    return sheet


def without_footer(sheet: Sheet) -> Sheet:
    """The rows down to the last that holds anything and is no footer."""
    footer_rows = sheet.notation.options.footer_rows
    if not (footer_rows or sheet.is_empty[-1:].any()):
        return sheet
    filled = np.flatnonzero(~sheet.is_empty)
    filled = filled[: max(len(filled) - footer_rows, 0)]
    return sheet.take(np.arange(filled.max(initial=-1) + 1))


def blank_columns(header: Row, sheets: Iterable[Sheet]) -> set[str]:
    """Those with neither a name nor a value in any of a file's sheets."""
    blank = {name for name, written in zip(column_names(header), header.cells, strict=True) if not written}
    for sheet in sheets if blank else ():
        blank = {name for name in blank if sheet.loose[name].is_empty(np.ones(len(sheet), bool)).all()}
        if not blank:
            break
    return blank


def as_columns(rows: Sequence[Sequence[str]], width: int) -> list[pa.ChunkedArray]:
    columns = zip(*rows, strict=True) if rows else [()] * width
    return [pa.chunked_array([pa.array(cells, pa.string())]) for cells in columns]
