"""Telling a spreadsheet's closing row of totals or means from data."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.typing.cells import is_nested, is_string
from smrf_cli.errors import Doubt

# Both are judgements, with no tuning on record.
MOST_SUMMARIES = 8  # rows under one table
SUMMARY_TOLERANCE = 1e-4  # relative, beyond the rounding of a summary's last digit
_TITLE = re.compile(
    r"(?i)\b((sub)?totals?|sums?|means?|averages?|avg|medians?|overall|all"
    r"|summe|gesamt\w*|mittelwert|durchschnitt|somme|moyenne|suma|promedio|media|totale|totaal)\b"
)


def refuse_summary_row(sheet: Sheet) -> None:
    """A title such as "Total" proves nothing alone: no row above may share it, and the numbers must bear it out."""
    first = max(len(sheet) - MOST_SUMMARIES, 2)
    for row, name, sign in _suspects(sheet, first):
        if (end := _end_of_data(sheet, row, first)) is not None:
            footer = len(sheet) - end + sheet.notation.options.footer_rows
            raise Doubt(
                f"{sheet.origin.at(row, name)}: {sign} marks a summary of the rows above. Delete this row and any "
                f"other summaries, or give `footer_rows: {footer}`; if it is an example, rename it.",
                {"footer_rows": footer},
            )


def _suspects(sheet: Sheet, first: int) -> Iterator[tuple[int, str, str]]:
    """Late rows with a title of their own, or that alone lack their first cell. Each comes with its column and sign."""
    for name, cells in sheet.loose.items():
        if not is_string(cells.values.type):
            continue
        for row, cell in enumerate(cells.values[first:].to_pylist(), first):
            if cell and _TITLE.search(cell) and cells.values.index(cell).as_py() == row:
                yield row, name, f"'{cell.strip()}'"
    if len(sheet) > 2 and (leading := sheet.loose.get(sheet.names[0])):
        last = len(sheet) - 1
        ends_empty = leading.is_empty(np.arange(len(sheet)) == last).any()
        if ends_empty and leading.is_empty(np.ones(len(sheet), bool)).sum() == 1:
            yield last, leading.name, "the empty cell"


def _end_of_data(sheet: Sheet, row: int, first: int) -> int | None:
    """Where the rows end of which most of this row's numbers are the sums, means or medians, as far as written out.

    Other summaries may stand between the data and the row, so the data may end anywhere from `first` on.
    """
    verdicts = []
    for name in (name for name, cells in sheet.loose.items() if not is_nested(cells.values.type)):
        written = pd.Series(sheet.text(name)[: row + 1], dtype="string").str.replace(",", ".")
        numbers = pd.to_numeric(written, errors="coerce").astype(float)
        if np.isfinite(value := numbers.iloc[row]) and numbers.nunique() > 2:  # a flag equals its median by chance
            rounding = 0.5 * 10.0 ** -len(written.iloc[row].partition(".")[2])
            summaries = [numbers.iloc[:end].agg(["sum", "mean", "median"]) for end in range(first, row + 1)]
            verdicts.append(np.isclose(summaries, value, rtol=SUMMARY_TOLERANCE, atol=rounding).any(axis=1))
    shares = np.mean(verdicts, axis=0) if verdicts else np.zeros(1)
    return first + int(shares.argmax()) if shares.max() > 0.5 else None
