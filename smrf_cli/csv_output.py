"""Writing CSV in which text stays text."""

import csv
import io
import re
from typing import IO, TYPE_CHECKING

from smrf_cli.data.names import number_repeats

if TYPE_CHECKING:
    import pandas as pd

# Text that already starts with apostrophes gets one more, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*[=@\t\r]|'+[+-]|[+-](?![\d.]*(?:[eE][+-]?\d+)?$)")
ESCAPED = r"^'('*[=@+-])"  # the group is what stays
BLOCK_CELLS = 2**19  # that are spelt at once, since their text takes several times their memory
LEAST_BLOCK_ROWS = 2000  # since each column of a block has a fixed cost


def as_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_csv(frame: "pd.DataFrame", file: IO[bytes], separator: str = ",") -> None:
    file.write(csv_header(frame, separator))
    frame = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "M":  # pandas drops the time of day where all are at midnight, so it must see all rows
            moments = frame.iloc[:, position]
            frame.isetitem(position, moments.astype(str).mask(moments.isna(), ""))
    step = max(BLOCK_CELLS // max(frame.shape[1], 1), LEAST_BLOCK_ROWS)
    for first in range(0, len(frame), step):
        file.write(csv_rows(frame.iloc[first : first + step], separator))


def csv_header(frame: "pd.DataFrame", separator: str) -> bytes:
    text = io.StringIO()
    names = number_repeats(map(str, frame.columns))
    csv.writer(text, delimiter=separator, lineterminator="\n").writerow(map(as_cell, names))
    return text.getvalue().encode()


def csv_rows(frame: "pd.DataFrame", separator: str) -> bytes:
    from smrf_cli.csv_cells import can_spell, spell_rows  # `--help` has no use for Arrow

    if can_spell(frame):
        return spell_rows(frame, as_cell, separator)
    escaped = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            escaped.isetitem(position, frame.iloc[:, position].map(as_cell))
    return str(escaped.to_csv(sep=separator, index=False, header=False, lineterminator="\n")).encode()
