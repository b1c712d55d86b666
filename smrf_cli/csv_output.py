"""Writing CSV in which text stays text."""

import csv
import re
from typing import IO, TYPE_CHECKING

from smrf_cli.data.names import number_repeats

if TYPE_CHECKING:
    import pandas as pd

# Text that already starts with apostrophes gets one more, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*[=@\t\r]|'+[+-]|[+-](?![\d.]*(?:[eE][+-]?\d+)?$)")
ESCAPED = r"^'('*[=@+-])"  # the group is what stays


def as_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_csv(frame: "pd.DataFrame", file: IO[bytes]) -> None:
    from pydantic_core import to_json

    kinds = "".join(dtype.kind for dtype in frame.dtypes)
    # pandas takes a microsecond a float, and a hierarchy has millions of scores. JSON spells them alike.
    split = len(kinds.rstrip("f")) if kinds.endswith("f" * 8) else len(kinds)
    leading, scores = frame.iloc[:, :split].copy(), frame.iloc[:, split:].to_numpy()
    for position in (position for position, kind in enumerate(kinds[:split]) if kind == "O"):
        leading.isetitem(position, leading.iloc[:, position].map(as_cell))
    lines = _Lines()
    csv.writer(lines, lineterminator="\n").writerow(map(as_cell, number_repeats(map(str, frame.columns))))
    file.write(lines.pop().encode())
    if split == len(kinds):
        leading.to_csv(file, index=False, header=False, lineterminator="\n")
        return
    csv.writer(lines, lineterminator="\n").writerows([*row, ""] for row in leading.astype(object).fillna("").to_numpy())
    for start, row in zip(lines, scores, strict=True):
        file.write((start[:-1].encode() if split else b"") + to_json(row.tolist())[1:-1].replace(b"NaN", b"") + b"\n")


class _Lines(list[str]):
    write = list.append
