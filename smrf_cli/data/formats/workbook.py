"""Excel and OpenDocument workbooks."""

import io
import unicodedata
from dataclasses import replace
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from smrf_cli.data.formats import grid
from smrf_cli.data.formats.grid import SAMPLE_ROWS, Row
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.formats.text import read_bytes
from smrf_cli.data.names import find_name
from smrf_cli.data.options import FileOptions
from smrf_cli.data.typing.categories import category_name
from smrf_cli.data.typing.cells import MISSING_WORDS, Cells, Origin, matching
from smrf_cli.data.typing.numbers import mostly_numbers
from smrf_cli.errors import Doubt, InputError, abridge, suggest


def read_workbook(path: Path, options: FileOptions) -> Sheet:
    """Each cell of a workbook has its own type, so cells are spelt out, and read as those of a text file are."""
    values = _read_sheet(path, options.sheet)
    rows = (Row(line, line, list(map(_spell, cells))) for line, cells in enumerate(values, 1))
    first_rows = (row.stripped() for row in rows if row.line >= (options.header_row or 0) and not row.is_blank)
    if not (sample := list(islice(first_rows, SAMPLE_ROWS))):
        raise grid.no_data(path)
    header = grid.find_header(path, sample, options.header_row)
    origin = Origin(path, lambda row: f"row {header.end + 1 + row}")
    body = list(zip(*values[header.end :], strict=True)) or [()] * len(header.cells)
    columns = list(map(_spell_column, body))
    sheet = grid.without_footer(grid.grid_sheet(origin, header, columns, sample, options))
    sheet = sheet.without(grid.blank_columns(header, [sheet]))
    names = grid.column_names(header)
    _restore_types(sheet, {name: cells[: len(sheet)] for name, cells in zip(names, body, strict=False) if len(sheet)})
    return sheet


def _restore_types(sheet: Sheet, body: dict[str, tuple[Any, ...]]) -> None:
    """A column of numbers has no decimal mark to doubt, and one of words keeps `NA` and `01`."""
    words = {name: {cell.strip() for cell in cells if isinstance(cell, str)} - {""} for name, cells in body.items()}
    types = {name: set(map(type, cells)) - {str} for name, cells in body.items()}
    # R writes NA into empty cells. Where it stands among numbers, it is a gap among words too.
    gaps_are_words = any(types[name] and not words[name].isdisjoint(MISSING_WORDS) for name in body)
    for name in body.keys() & sheet.loose.keys():
        cells = sheet.loose[name]
        gaps = {*MISSING_WORDS, *sheet.notation.missing_in(name)}
        if types[name] and types[name] <= {int, float} and words[name] <= gaps:
            sheet.loose[name] = replace(cells, values=cells.known(cells.values).cast(pa.float64()), is_text=False)
        elif float in types[name] and sheet.notation.options.decimal == ",":  # beside numbers that are stored as text
            spelt = [_spell(cell).replace(".", ",") if type(cell) is float else _spell(cell) for cell in body[name]]
            sheet.loose[name] = replace(cells, values=pa.chunked_array([spelt], pa.string()))
        elif not types[name] and not gaps_are_words and not _are_numbers_as_text(cells):
            sheet.loose[name] = replace(cells, is_text=False)


def _are_numbers_as_text(cells: Cells) -> bool:
    """A spreadsheet keeps pasted numbers as text. A code such as 01 is text on purpose."""
    words = cells.known(cells.vocabulary.words)
    return mostly_numbers(words, cells.vocabulary.counts) and not matching(words, r"0\d+").any()


def _spell_column(cells: tuple[Any, ...]) -> pa.ChunkedArray:
    """Arrow is quicker, and its digits give the same floats back."""
    if set(map(type, cells)) == {float}:
        return pa.chunked_array([cells], pa.float64()).cast(pa.string())
    return pa.chunked_array([list(map(_spell, cells))], pa.string())


def _spell(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{value.days} days {timedelta(seconds=value.seconds, microseconds=value.microseconds)}"
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else category_name(value)


def _read_sheet(path: Path, wanted: str | None) -> list[list[Any]]:
    content = read_bytes(path)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names if wanted is None else [_find_sheet(path, wanted, book.sheet_names)]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        tables = {name: sheet for name, sheet in sheets.items() if sheet.width > 1 and sheet.height > 1}
        largest = max(tables or sheets, key=lambda name: sheets[name].width * sheets[name].height)
        if len(tables) > 1:
            raise Doubt(
                f"{path}: the sheets {abridge(tables)} all hold tables. Name one, as in `sheet: {largest}`.",
                {"sheet": largest},
            )
        return sheets[largest].to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"{path}: this is no workbook, or it is damaged or locked ({error}). Save it anew.") from error


def _find_sheet(path: Path, wanted: str, names: list[str]) -> str:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    if (found := find_name(wanted, names) or numbered.get(wanted)) is None:
        raise InputError(f"{path}: there is no sheet '{wanted}'. {suggest(wanted, names)}")
    return found
