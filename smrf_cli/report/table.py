"""A table of a report, in each of its formats."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from textwrap import fill
from typing import Any, Self

import pandas as pd
from tabulate import tabulate

# tabulate's own LaTeX escapes leave out | [ ] * and ±, and would also escape the command for bold.
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # would be read as options of the line break
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "\n": " ",
}
_MOST_OPACITY = 120  # of 255, under which black text stays legible
_FAINTEST = 0.02
_EXPONENT_FROM = 999  # about where three significant digits turn into 1e+03

HEADING_WIDTH = 14  # in a terminal, beyond which a heading takes more lines


@dataclass
class ReportTable:
    name: str  # of its files
    title: str
    header: list[str]
    rows: list[list[str]]
    label_columns: int  # the leading ones, which hold names
    numbers: pd.DataFrame  # the same content unrounded, for CSV
    best: set[tuple[int, int]] = field(default_factory=set)  # row and column
    note: str = ""
    # Only on the page:
    shades: dict[tuple[int, int], str] = field(default_factory=dict)  # by row and column, a hex code with its opacity
    model_columns: Sequence[int] = ()  # those that a model's name heads
    keeps_order: bool = False

    @property
    def is_sortable(self) -> bool:
        return len(self.rows) > 1 and not self.keeps_order

    def shade(self, row: int, column: int, color: str, strength: float) -> None:
        """`strength` runs from 0 to 1."""
        if strength >= _FAINTEST:
            self.shades[row, column] = f"{color}{round(_MOST_OPACITY * min(strength, 1)):02X}"

    @classmethod
    def of(cls, name: str, title: str, numbers: pd.DataFrame, label_columns: int = 1, note: str = "") -> Self:
        header = [str(column).replace("_", " ").capitalize() for column in numbers.columns]
        rows = [[cell_text(value) for value in row] for row in numbers.to_numpy(object)]
        return cls(name, title, header, rows, label_columns, numbers, note=note)

    def text(self) -> str:
        header = [fill(name, HEADING_WIDTH, break_long_words=False) for name in self.header]
        return replace(self, header=header)._tabulate("simple", escape=str, bold="{}")

    def markdown(self) -> str:
        body = self._tabulate("pipe", _escape_markdown, bold="**{}**") + "\n"
        return f"{body}\n{_escape_markdown(self.note)}\n" if self.note else body

    def latex(self) -> str:
        return self._tabulate("latex_raw", _escape_latex, bold=r"\textbf{{{}}}") + "\n"

    def _tabulate(self, table_format: str, escape: Callable[[str], str], bold: str) -> str:
        header = [escape(name) for name in self.header]
        rows = [[escape(cell) for cell in row] for row in self.rows]
        for row, column in self.best:
            rows[row][column] = bold.format(rows[row][column])
        if not rows:  # tabulate would find no columns to align, and declare none to LaTeX
            rows = [[""] * len(header)]
        alignments = ["left" if column < self.label_columns else "right" for column in range(len(header))]
        # Cells are formatted already, and a name such as 007 or 1e3 is no number.
        return tabulate(rows, header, table_format, colalign=alignments, disable_numparse=True)


def cell_text(value: Any) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.3g}" if abs(value) < _EXPONENT_FROM else f"{value:,.0f}"


def _escape_latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def _escape_markdown(text: str) -> str:
    # An underscore inside a word is plain already.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text.replace("\n", " "))
