"""Telling a spreadsheet's closing row of totals or means from data."""

import re

import numpy as np
import pandas as pd

from smrf_cli.data.sheet import Sheet

MOST_ROWS = 8  # of summaries under one table
_TITLE = re.compile(
    r"(?i)\b((sub)?totals?|sums?|means?|averages?|avg|medians?|overall|all"
    r"|summe|gesamt\w*|mittelwert|durchschnitt|somme|moyenne|suma|promedio|media|totale|totaal)\b"
)


def refuse_summary_row(sheet: Sheet) -> None:
    """A title such as "Total" proves nothing alone: no row above may share it, and the numbers must bear it out."""
    first = max(len(sheet) - MOST_ROWS, 2)
    for name, cells in sheet.frame.iloc[first:].select_dtypes(exclude="number").items():
        for row, cell in enumerate(cells, first):
            if (
                _TITLE.search(str(cell))
                and cell not in set(sheet.frame[name].iloc[:row])
                and _sums_up(sheet, row, first)
            ):
                raise sheet.error(
                    row, name,
                    f"'{cell.strip()}' marks a summary of the rows above. "
                    "Delete this row and any other summaries; if it is an example, rename it.",
                )  # fmt: skip


def _sums_up(sheet: Sheet, row: int, first: int) -> bool:
    """Whether most of the row's numbers are their columns' sums, means or medians, as far as they are written out.

    Other summaries may stand between the data and the row, so the data may end anywhere from `first` on.
    """
    verdicts = []
    for name in sheet.names:
        written = sheet.text(name).iloc[: row + 1].str.replace(",", ".")
        numbers = pd.to_numeric(written, errors="coerce").astype(float)
        if np.isfinite(value := numbers.iloc[row]) and numbers.nunique() > 2:  # a flag equals its median by chance
            rounding = 0.5 * 10.0 ** -len(written.iloc[row].partition(".")[2])
            summaries = [numbers.iloc[:end].agg(["sum", "mean", "median"]) for end in range(first, row + 1)]
            verdicts.append(np.isclose(summaries, value, 1e-4, rounding).any(axis=1))
    return bool(verdicts) and bool(np.mean(verdicts, axis=0).max() > 0.5)
