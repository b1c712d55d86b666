"""CSV and its kin: a look at the first lines finds the layout, and Arrow parses the rest."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from smrf_cli.data.formats import grid
from smrf_cli.data.formats.grid import SAMPLE_ROWS, Row
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.formats.text import MOST_BYTES, Content, read_utf8
from smrf_cli.data.options import FileOptions
from smrf_cli.data.typing.cells import MISSING_WORDS, Origin, flags, is_string
from smrf_cli.errors import Doubt, InputError

SEPARATORS = "\t;,|"  # in order of preference
# These limits are judgements, with no tuning on record.
MOST_NOTES = 8  # short rows at the end that are taken for notes
TYPING_ROWS = 10  # that show which columns Arrow may convert at once
EXTRA_CELL_VOTE = 0.9  # for a separator, from a row with a cell too many, as row names give; an even row's is 1
SWALLOWED_SHARE = 0.75  # of a cell's lines that look like rows, above which its quote is taken for a stray
SEPARATOR_BYTES = 2**20  # at the start of a file, in which its separator is looked for
_PLAIN = re.compile(r"-?\d+(\.\d+)?([eE][+-]?\d+)?|NA|")
csv.field_size_limit(MOST_BYTES - 1)


def read_delimited(path: Path, options: FileOptions) -> Sheet:
    content = read_utf8(path, encoding=options.encoding)
    layout = Layout.of(path, content, options)
    sheet = layout.sheet(content)
    return sheet.without(grid.blank_columns(layout.header, [sheet]))


@dataclass(frozen=True)
class Layout:
    """What the first lines show of a file."""

    path: Path
    options: FileOptions
    separator: str
    header: Row
    below: list[Row]  # the first rows under the header

    @classmethod
    def of(cls, path: Path, content: Content, options: FileOptions) -> Self:
        separator, sample = first_rows(content, options)
        if not sample:
            raise grid.no_data(path)
        header = grid.find_header(path, sample, options.header_row)
        below = [row for row in sample if row.line > header.end]
        if _has_row_names(header, below, written_by_r=separator in " \t" or content[:1] == b'"'):
            header = header._replace(cells=["", *header.cells])
        return cls(path, options, separator, header, below)

    def sheet(
        self, content: Content, lines_before: int = 0, is_last: bool = True, texts: Collection[str] = ()
    ) -> Sheet:
        """Of the file, or of a run of its rows. The columns named in `texts` are not worth converting to numbers."""
        body = _Body(self, content, lines_before, is_last)
        origin = Origin(self.path, lambda row: f"line {body.lines[row]}")
        numeric = _numeric_places(self.below) if self.separator != ";" else set()
        numeric -= {place for place, name in enumerate(grid.column_names(self.header)) if name in texts}
        columns = body.columns(numeric)
        sheet = grid.grid_sheet(
            origin, self.header, columns, self.below, self.options, self.separator, lambda place: body.texts[place]
        )
        if is_last:
            sheet = grid.without_footer(sheet)
        if body.has_quotes:
            filled = sheet.without(grid.blank_columns(self.header, [sheet]))
            _refuse_open_quote(filled, content, self.separator, len(self.header.cells))
        return sheet


def first_rows(content: Content, options: FileOptions) -> tuple[str, list[Row]]:
    """The separator, and the rows that show the layout."""
    separator = options.separator or _find_separator(content, options.header_row)
    return separator, _sample(content, separator, options.header_row)


def _rows(content: Content, separator: str, lines_before: int = 0) -> Iterator[Row]:
    text = io.TextIOWrapper(pa.BufferReader(content), "utf-8", newline="")  # a cell keeps its line ends, as in Arrow
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    end = lines_before
    for cells in reader:
        start = end + 1
        end = lines_before + reader.line_num
        yield Row(start, end, cells)


def _sample(content: Content, separator: str, header_row: int | None) -> list[Row]:
    rows = (row.stripped() for row in _rows(content, separator) if row.line >= (header_row or 0) and not row.is_blank)
    return list(islice(rows, SAMPLE_ROWS))


def _find_separator(content: Content, header_row: int | None) -> str:
    """The one under which most rows are as wide as the header. A space is tried last, since any text holds some."""

    def agreement(separator: str) -> float:
        rows = _sample(content, separator, header_row) if separator.encode() in content[:SEPARATOR_BYTES] else []
        headers = grid.header_candidates(rows, header_row) if rows else []
        if not headers or (width := len(headers[-1].cells)) < 2:
            return -np.inf
        if separator == " " and len(rows[0].cells) == 1:  # one column, whose cells hold spaces
            return -np.inf
        votes = {width: 1, width + 1: EXTRA_CELL_VOTE}
        return sum(votes.get(len(row.cells), -1) for row in rows if row.line >= headers[-1].line)

    agreements = {separator: agreement(separator) for separator in SEPARATORS}
    best = max(agreements, key=lambda separator: agreements[separator])
    spaced = agreements[best] <= 0 and (agreement(" ") > 1 or re.match(rb'"[^"\n]*" "', content[:1000]))
    return " " if spaced else best


def _has_row_names(header: Row, below: list[Row], written_by_r: bool) -> bool:
    """R gives its row names no heading. In other files, a cell too many may as well stand anywhere in the row."""
    rows = below[: max(len(below) - MOST_NOTES, 2)]
    if not rows or any(len(row.cells) != len(header.cells) + 1 for row in rows):
        return False
    names = [row.cells[0] for row in rows]
    counted = names == [str(number) for number in range(1, len(rows) + 1)]
    ends_in_separator = 2 * sum(not row.cells[-1] for row in rows) > len(rows)
    return (written_by_r or counted) and len(set(names)) == len(names) and not ends_in_separator


def _numeric_places(rows: list[Row]) -> set[int]:
    """The columns that start with plain numbers, which Arrow may as well convert at once."""
    columns = zip(*(row.cells for row in rows[:TYPING_ROWS]), strict=False)
    return {place for place, cells in enumerate(columns) if any(cells) and all(map(_PLAIN.fullmatch, cells))}


class _Body:
    def __init__(self, layout: Layout, content: Content, lines_before: int, is_last: bool) -> None:
        self.path = layout.path
        self.separator = layout.separator
        self.header = layout.header
        self.footer_rows = layout.options.footer_rows if is_last else 0
        self.content = content
        self.lines_before = lines_before
        self.is_last = is_last

    @cached_property
    def has_quotes(self) -> bool:
        return self.content.find(b'"') >= 0

    def columns(self, numeric: set[int]) -> list[pa.ChunkedArray]:
        """As text, or at these places as numbers, if all their cells are."""
        with suppress(pa.ArrowInvalid):
            return self._parse(numeric) if numeric else self.texts
        return self.texts

    @cached_property
    def texts(self) -> list[pa.ChunkedArray]:
        with suppress(pa.ArrowInvalid):
            return self._parse(set())
        return grid.as_columns(self._evened(len(self.header.cells)), len(self.header.cells))

    def _parse(self, numeric: set[int]) -> list[pa.ChunkedArray]:
        """Arrow stops at a row of another width, as it does at runs of spaces between cells."""
        width = len(self.header.cells)
        types = {str(place): pa.float64() if place in numeric else pa.string() for place in range(width)}
        block_size = max(2**20, 2**12 * width)
        skipped = max(self.header.end - self.lines_before, 0)
        return arrow_csv.read_csv(
            pa.BufferReader(self.content),
            arrow_csv.ReadOptions(column_names=list(types), skip_rows=skipped, block_size=block_size),
            arrow_csv.ParseOptions(
                delimiter=self.separator, newlines_in_values=self.has_quotes, ignore_empty_lines=width > 1
            ),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=types, null_values=MISSING_WORDS),
        ).columns

    def _rows(self) -> Iterator[Row]:
        """A blank line is no row, unless the table has one column."""
        for row in _rows(self.content, self.separator, self.lines_before):
            if row.line > self.header.end and (len(row.cells) > 1 or not row.is_blank or len(self.header.cells) == 1):
                yield row

    @cached_property
    def lines(self) -> list[int]:
        return [row.line for row in self._rows()]

    def _evened(self, width: int) -> list[list[str]]:
        """The rows, where their widths differ only by empty cells at the end."""
        rows = list(self._rows())
        filled = [row for row in rows if not row.is_blank]
        unnamed_last = not self.header.cells[-1]
        for place, row in enumerate(filled[: max(len(filled) - self.footer_rows, 0)]):
            if len(row.cells) < width - unnamed_last or any(cell.strip() for cell in row.cells[width:]):
                message = (
                    f"{self.path}, line {row.line}: the row has {len(row.cells)} cells, but the header has {width}. "
                    "Give each column a name and one cell, quote cells that hold the separator, and close any quote."
                )
                rest = filled[place:]
                are_last = self.is_last and place and len(rest) <= MOST_NOTES
                if are_last and all(len(each.cells) < width for each in rest):
                    remedy = f"If notes start here, give `footer_rows: {len(rest)}`."
                    raise Doubt(f"{message} {remedy}", {"footer_rows": len(rest)})
                raise InputError(message)
        return [(row.cells + [""] * width)[:width] for row in rows]


def _refuse_open_quote(sheet: Sheet, content: Content, separator: str, width: int) -> None:
    """A cell may span lines. But where those lines look like the table's other rows, a stray quote swallowed them."""
    columns = list(sheet.loose.values())
    last_line = "".join(content[-(2**16) :].decode(errors="replace").strip().splitlines()[-1:])
    for place, column in enumerate(each.values for each in columns):
        if not is_string(column.type) or not any(b"\n" in chunk.buffers()[2].to_pybytes() for chunk in column.chunks):
            continue
        for row in np.flatnonzero(flags(pc.match_substring(column, "\n"))).tolist():
            cells = [str(each.values[row].as_py() if each.values[row].is_valid else "") for each in columns]
            lines = [line.split(separator) for line in separator.join(cells).splitlines() if line.strip()]
            numeric = [other for other in range(len(cells)) if other != place and cells[other][-1:].isdigit()]
            like_rows = [
                line
                for line in lines
                if len(columns) <= len(line) <= width and all(_could_be_number(line[other]) for other in numeric)
            ]
            never_closes = len(lines) > 1 and cells[place].strip().splitlines()[-1:] == [last_line]
            holds_rows = len(columns) > 1 and len(like_rows) >= 2 and len(like_rows) > SWALLOWED_SHARE * len(lines)
            if never_closes or holds_rows:
                raise InputError(
                    f"{sheet.path}, {sheet.origin.place(row)}: a quote opens here and swallows the next "
                    f"{len(lines) - 1} lines. Close it."
                )


def _could_be_number(cell: str) -> bool:
    return cell[-1:].isdigit() or cell in MISSING_WORDS
