"""Writing CSV in which text stays text."""

import csv
import re
from collections.abc import Iterable
from types import SimpleNamespace
from typing import IO, TYPE_CHECKING

from smrf_cli.data.names import number_repeats

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

# Text that already starts with apostrophes gets one more, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*[=@\t\r]|'+[+-]|[+-](?![\d.]*(?:[eE][+-]?\d+)?$)")
ESCAPED = r"^'('*[=@+-])"  # the group is what stays

# pandas takes a microsecond a float, and a hierarchy has millions of scores. JSON spells them alike, and faster.
# A table that ends in this many columns of floats is written that way.
_LEAST_FLOATS_FOR_JSON = 8


def as_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_csv(frame: "pd.DataFrame", file: IO[bytes]) -> None:
    names = number_repeats(map(str, frame.columns))
    (header,) = _csv_lines([map(as_cell, names)])
    file.write(header.encode())

    kinds = "".join(dtype.kind for dtype in frame.dtypes)
    first_integer = len(kinds.rstrip("i"))  # such as the leaf after a tree's scores
    first_float = len(kinds[:first_integer].rstrip("f"))
    if first_integer - first_float < _LEAST_FLOATS_FOR_JSON:
        _with_text_escaped(frame).to_csv(file, index=False, header=False, lineterminator="\n")
    else:
        leading = _with_text_escaped(frame.iloc[:, :first_float])
        floats = frame.iloc[:, first_float:first_integer].to_numpy()
        _write_with_floats(leading, floats, frame.iloc[:, first_integer:].to_numpy(), file)


def _with_text_escaped(frame: "pd.DataFrame") -> "pd.DataFrame":
    escaped = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            escaped.isetitem(position, frame.iloc[:, position].map(as_cell))
    return escaped


def _write_with_floats(leading: "pd.DataFrame", floats: "np.ndarray", integers: "np.ndarray", file: IO[bytes]) -> None:
    from pydantic_core import to_json

    if leading.columns.empty:
        starts = [""] * len(floats)
    else:
        # An empty last cell gives the comma before the floats.
        lines = _csv_lines([*row, ""] for row in leading.astype(object).fillna("").to_numpy())
        starts = [line.removesuffix("\n") for line in lines]
    for start, row, ending in zip(starts, floats, integers, strict=True):
        cells = to_json(row.tolist() + ending.tolist()).strip(b"[]").replace(b"NaN", b"")
        file.write(start.encode() + cells + b"\n")


def _csv_lines(rows: Iterable[Iterable[object]]) -> list[str]:
    """One for each row, even where a cell holds a line break."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\n").writerows(rows)
    return lines
