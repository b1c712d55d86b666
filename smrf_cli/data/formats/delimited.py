"""CSV files as people save them: any common separator, titles above the header, empty rows."""

import csv
import io
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from smrf_cli.data.formats.header_row import Row, choose_header, header_candidates
from smrf_cli.data.formats.text import read_text
from smrf_cli.data.sheet import MISSING_WORDS, Sheet
from smrf_cli.errors import InputError

SEPARATORS = "\t;,|"


class Layout(NamedTuple):
    fit: tuple[bool, float]  # the separator splits the header; the share of the rows that agree with it
    separator: str
    candidates: list[Row]  # for the header
    rows: list[Row]


def read_delimited(path: Path, may_be_empty: bool = False) -> Sheet:
    content = read_text(path).encode()
    _, separator, candidates, sample = _find_layout(path, content, may_be_empty)
    header = choose_header(path, candidates, sample)
    names = [name or f"Unnamed: {position}" for position, name in enumerate(header.cells)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path}, line {header.line}: two columns are named '{repeated[0]}'. Rename one.")
    body = content.split(b"\n", header.end)[-1] if sample[-1].line > header.line else b""

    def rows() -> Iterator[Row]:
        return _rows(path, body, separator, header.end)

    def parse(**options: object) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)
            return pd.read_csv(
                io.BytesIO(body), sep=separator, names=names, header=None, index_col=False, low_memory=False,
                skip_blank_lines=False, skipinitialspace=True, keep_default_na=False, **options,
            )  # fmt: skip

    try:
        frame = parse(na_values=MISSING_WORDS)
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        _check_widths(path, rows(), names, separator)
        raise InputError(f"{path}: {str(error).strip()}. Check the file's quotes and separators.") from error
    # pandas pads short rows, and reads a row of NAs like an empty one; both show as a gap in the last column.
    # Fewer rows than lines mean that a quote spans lines.
    if frame[names[-1]].isna().any() or (b'"' in body and body.count(b"\n") > len(frame)):
        frame = frame.iloc[_check_widths(path, rows(), names, separator)]
    positions = frame.index
    unused = [name for name, cell in zip(names, header.cells, strict=True) if not cell and frame[name].isna().all()]

    @cache
    def typed_columns(wanted: tuple[str, ...]) -> pd.DataFrame:
        return parse(usecols=wanted, dtype=str, na_filter=False).loc[positions].reset_index(drop=True)

    # Each reading costs a pass over the file, so the first columns (ids, labels) and the text share one.
    usual = tuple(name for position, name in enumerate(names) if position < 3 or frame[name].dtype.kind not in "fiu")
    sheet = Sheet(
        path,
        frame.drop(columns=unused).reset_index(drop=True),
        as_typed=lambda name: typed_columns(usual if name in usual else tuple(names))[name],
        locate=lambda row: f"line {next(islice(rows(), positions[row], None)).line}",
    )
    sheet.refuse_grouped_thousands(separator == ";")
    return sheet


def _rows(path: Path, content: bytes, separator: str, lines_before: int = 0) -> Iterator[Row]:
    reader = csv.reader(io.TextIOWrapper(io.BytesIO(content), "utf-8"), delimiter=separator, skipinitialspace=True)
    end = lines_before
    try:
        for cells in reader:
            start, end = end + 1, lines_before + reader.line_num
            yield Row(start, end, cells)
    except csv.Error as error:
        raise InputError(f"{path}, line {end + 1}: a cell runs on and on. Close its quote.") from error


def _is_blank(row: Row) -> bool:
    return not any(cell.strip() for cell in row.cells)


def _check_widths(path: Path, rows: Iterator[Row], names: list[str], separator: str) -> list[int]:
    """The positions of the rows that hold anything, each of which must be as wide as the header."""
    filled = []
    for position, row in enumerate(rows):
        if _is_blank(row) and not len(row.cells) == len(names) == 1:  # a lone "" is a row with a gap
            continue
        if row.end > row.line and any(
            cell.count(separator) >= len(names) - 1 > 0 for cell in row.cells if "\n" in cell
        ):
            raise InputError(
                f"{path}, line {row.line}: a quote opens here and swallows the rows up to line {row.end}. Close it."
            )
        if len(row.cells) < len(names) or any(row.cells[len(names) :]) or len(row.cells) > len(names) + 1:
            raise InputError(
                f"{path}, line {row.line}: the row has {len(row.cells)} cells, but the header has {len(names)}. "
                "Give each column one cell, quote cells that hold the separator, and remove notes below the table."
            )
        filled.append(position)
    return filled


def _find_layout(path: Path, content: bytes, may_be_empty: bool) -> Layout:
    layouts: list[Layout] = []
    for separator in SEPARATORS:
        try:
            rows = list(islice((row for row in _rows(path, content, separator) if not _is_blank(row)), 60))
        except InputError:
            if separator != "," or any(each.fit[0] for each in layouts):
                continue  # under the wrong separator, a long row is one endless cell
            raise
        if len(rows) < (1 if may_be_empty else 2):
            raise InputError(f"{path}: the file has no data. It needs a header and at least one row below it.")
        rows = [row._replace(cells=[cell.strip() for cell in row.cells]) for row in rows]
        layouts.append(_layout(separator, rows, may_be_empty))
    return max(layouts, key=lambda each: each.fit)


def _layout(separator: str, rows: list[Row], may_be_empty: bool) -> Layout:
    candidates = header_candidates(rows)
    width, below = len(candidates[-1].cells), [row for row in rows if row.line > candidates[-1].line]
    agreement = sum(len(row.cells) == width for row in below) / max(len(below), 1)
    return Layout((width > 1 and (may_be_empty or bool(below)), round(agreement * 2) / 2), separator, candidates, rows)
