"""A table of a report, in each of its formats."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import pandas as pd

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


@dataclass
class Table:
    name: str  # of its files
    title: str
    header: list[str]
    rows: list[list[str]]
    label_columns: int  # the leading ones, which hold names
    numbers: pd.DataFrame  # the same content unrounded, for CSV
    best: set[tuple[int, int]] = field(default_factory=set)  # row and column
    note: str = ""

    @classmethod
    def of(cls, name: str, title: str, numbers: pd.DataFrame, label_columns: int = 1, note: str = "") -> "Table":
        header = [str(column).replace("_", " ").capitalize() for column in numbers.columns]
        rows = [
            ["" if pd.isna(cell) else _number(cell) if isinstance(cell, float) else str(cell) for cell in row]
            for row in numbers.to_numpy(object)
        ]
        return cls(name, title, header, rows, label_columns, numbers, note=note)

    def text(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        aligns = ["<" if column < self.label_columns else ">" for column in range(len(widths))]
        layout = "  ".join(f"{{:{align}{width}}}" for align, width in zip(aligns, widths, strict=True))
        return "\n".join(layout.format(*line).rstrip() for line in lines)

    def markdown(self) -> str:
        lines = list(self._marked(_escape_markdown, "**{}**"))
        lines.insert(1, [":--" if column < self.label_columns else "--:" for column in range(len(self.header))])
        body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        return f"{body}\n{_escape_markdown(self.note)}\n" if self.note else body

    def latex(self) -> str:
        header, *rows = (f"{' & '.join(line)} \\\\" for line in self._marked(_escape_latex, "\\textbf{{{}}}"))
        columns = "l" * self.label_columns + "r" * (len(self.header) - self.label_columns)
        lines = [
            f"\\begin{{tabular}}{{{columns}}}",
            r"\hline",
            header,
            r"\hline",
            *rows,
            r"\hline",
            r"\end{tabular}",
        ]
        return "\n".join(lines) + "\n"

    def _marked(self, escape: Callable[[str], str], bold: str) -> Iterator[list[str]]:
        for row, cells in enumerate([self.header, *self.rows], -1):
            yield [
                (bold if (row, column) in self.best else "{}").format(escape(cell)) for column, cell in enumerate(cells)
            ]


def _number(value: float) -> str:
    return f"{value:.3g}" if abs(value) < 999 else f"{value:,.0f}"


def _escape_latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def _escape_markdown(text: str) -> str:
    # An underscore inside a word is plain already.
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text.replace("\n", " "))
