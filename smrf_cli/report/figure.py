"""A picture of a report, and the style that all share."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, each with a line and a marker of its own for print in grey.
COLORS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
LINES = ["-", "--", "-.", ":"]
MARKERS = "osD^vPX*"

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a $ in a user's name is text
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
}


@contextmanager
def house_style() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def series_style(index: int) -> dict[str, Any]:
    return {"color": COLORS[index % len(COLORS)], "linestyle": LINES[index % len(LINES)]}


def panels(count: int, width: float = 3.3, height: float = 3.0, most_columns: int = 3) -> tuple[Figure, list[Axes]]:
    columns = min(count, most_columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(max(width * columns, 4.5), max(height * rows + 0.4, 3.8)), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def file_stem(*parts: str) -> str:
    """A relative path that stays inside its folder, whatever the names hold."""
    return "/".join(re.sub(r"[^\w,+=@() .-]|^\.", "_", part)[:120] for part in parts if part)


@dataclass
class Picture:
    name: str  # of its files
    title: str
    figure: Figure

    @cached_property
    def png(self) -> bytes:
        return self.render("png")

    def render(self, file_format: str) -> bytes:
        buffer = io.BytesIO()
        dpi = min(150, 6000 / max(self.figure.get_size_inches()))
        options: dict[str, Any] = {"metadata": {"CreationDate": None}} if file_format == "pdf" else {}
        self.figure.savefig(buffer, format=file_format, dpi=dpi, **options)
        return buffer.getvalue()
