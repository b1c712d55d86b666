"""A picture of a report, and the style that all share.

matplotlib takes half a second to import, so it is imported only once there is something to draw.
"""

from __future__ import annotations

import io
import math
import re
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from smrf_cli.report.fonts import families_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, each with a line and a marker of its own for print in grey.
COLORS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
# Those are the models'. Bars and series that stand for something else have these.
RISING = "#5B7083"
FALLING = "#C2A383"
LINES = ["-", "--", "-.", ":"]
MARKERS = "osD^vPX*"

DPI = 150
MOST_PIXELS = 6000  # along a side, so that a very wide tree does not fill the memory
LONGEST_FILE_STEM = 120  # characters; most file systems allow 255 bytes
# In inches. Sizes and offsets here and in the other pictures were chosen by eye.
LEGEND_HEIGHT = 0.5
LEAST_WIDTH = 4.5
LEAST_HEIGHT = 3.2
LETTER_WIDTH = 0.065
# In letters.
NAME_WIDTH = 30
SENTENCE_WIDTH = 60

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a $ in a user's name is text
    "figure.autolayout": False,  # whatever the user's matplotlibrc says, each figure chooses its own layout
    "figure.constrained_layout.use": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
}


def series_style(index: int, marked: bool = False, **changes: Any) -> dict[str, Any]:
    style = {"color": COLORS[index % len(COLORS)], "linestyle": LINES[index % len(LINES)], "linewidth": 1.2}
    return {**style, "marker": MARKERS[index % len(MARKERS)] if marked else None, "markersize": 3.5, **changes}


def level_colors(count: int) -> list[str]:
    """For a target's levels, beside pictures in which `COLORS` are the models'. The yellow end is too faint."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    return [to_hex(color) for color in colormaps["viridis"](np.linspace(0, 0.9, count))]


def new_figure(width: float, height: float, layout: Literal["constrained"] | None = None) -> Figure:
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout=layout)


def panels(count: int, width: float = 3.3, height: float = 3.0, most_columns: int = 3) -> tuple[Figure, list[Axes]]:
    columns = min(count, most_columns)
    rows = math.ceil(count / columns)
    figure_width = max(width * columns, LEAST_WIDTH)
    figure_height = max(height * rows + LEGEND_HEIGHT, LEAST_HEIGHT)
    figure = new_figure(figure_width, figure_height, "constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def shortened(name: object, width: int = NAME_WIDTH, lines: int = 2) -> str:
    """A user's name on a few lines, with an ellipsis where it runs on."""
    wrapped = textwrap.wrap(str(name), width)
    if len(wrapped) > lines:
        wrapped[lines - 1] = " ".join(wrapped[lines - 1 :])[: width - 1] + "…"
    return "\n".join(wrapped[:lines])


def named_bars(values: pd.Series, colors: str | list[str], texts: list[str]) -> tuple[Figure, Axes]:
    """A bar for each value from the top down, with its text at its end."""
    names = [shortened(name, SENTENCE_WIDTH) for name in values.index]
    lines = max(name.count("\n") for name in names) + 1
    widest = max(len(line) for name in names for line in name.split("\n"))
    figure = new_figure(5 + LETTER_WIDTH * widest, 0.6 + (0.12 + 0.14 * lines) * len(names), "constrained")
    panel = figure.add_subplot()
    bars = panel.barh(range(len(names)), values, height=0.68, color=colors)
    panel.bar_label(bars, texts, padding=3, bbox={"facecolor": "white", "linewidth": 0, "pad": 0.5})
    panel.set_yticks(range(len(names)), names)
    panel.tick_params(axis="y", length=0)
    panel.margins(x=0.13)
    panel.set_ylim(len(names) - 0.4, -0.6)
    return figure, panel


def file_stem(*parts: str) -> str:
    """A relative path that stays inside its folder, whatever the names hold."""
    return "/".join(re.sub(r"[^\w,+=@() .-]|^\.", "_", part)[:LONGEST_FILE_STEM] for part in parts if part)


@dataclass
class Picture:
    name: str  # of its files
    title: str
    draw: Callable[[], Figure]
    note: str = ""
    points: pd.DataFrame | None = None  # what it shows, for CSV

    def render(self, *formats: str) -> list[bytes]:
        from matplotlib import rc_context, rcParams
        from matplotlib.text import Text

        with rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            figure = self.draw()
            if fallbacks := families_for(text.get_text() for text in figure.findobj(Text)):
                rcParams["font.family"] = [*rcParams["font.family"], *fallbacks]
                figure = self.draw()  # since text takes other room in them
            dpi = min(DPI, MOST_PIXELS / max(figure.get_size_inches()))
            files = []
            for file_format in formats:
                options: dict[str, Any] = {"metadata": {"CreationDate": None}} if file_format == "pdf" else {}
                buffer = io.BytesIO()
                figure.savefig(buffer, format=file_format, dpi=dpi, **options)
                figure.set_layout_engine(None)  # keeps the layout; "none" would still cost each file a trial drawing
                files.append(buffer.getvalue())
            return files
