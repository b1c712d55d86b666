"""Drawing in inches from the top left, with text whose size is known before it is drawn."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from smrf_cli.report.figure import new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

POINTS = 72  # in an inch
FONT_SIZE = 7.5
LINE_HEIGHT = 0.135
BASELINE = 0.102  # below a line's top
HINTING = 1.03  # how much wider text may come out on a grid of pixels
# Laying text out is slow. Letters before this one, and these signs, keep their shape whatever stands beside them.
FIRST_JOINING = "\N{COMBINING GRAVE ACCENT}"
SIGNS = "≤≥…\N{MINUS SIGN}"

Point = tuple[float, float]


def text_width(text: str) -> float:
    from matplotlib import rcParams

    families = tuple(rcParams["font.family"])
    if all(letter < FIRST_JOINING or letter in SIGNS for letter in text):
        return sum(_advance_in(families, letter) for letter in text)  # kerning would only take a little off
    return _width_in(families, text)


@cache
def _advance_in(families: tuple[str, ...], letter: str) -> float:
    """Between two bars, since a width leaves out the white space at its ends."""
    return _width_in(families, f"|{letter}|") - _width_in(families, "||")


@lru_cache(2**14)
def _width_in(families: tuple[str, ...], text: str) -> float:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(family=list(families), size=FONT_SIZE)
    width, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    return HINTING * width / POINTS


@dataclass(frozen=True)
class Paragraph:
    lines: list[str]

    @classmethod
    def of(cls, *texts: str, width: float = np.inf) -> Paragraph:
        """Each text starts a line. Nothing is left out: a word that is wider than a line is broken."""
        return cls([line for text in texts if text for line in _wrapped(re.sub(r"[ \t\r\n]+", " ", text), width)])

    @property
    def width(self) -> float:
        return max(map(text_width, self.lines), default=0.0)

    @property
    def height(self) -> float:
        return LINE_HEIGHT * len(self.lines)


def _wrapped(text: str, width: float) -> list[str]:
    if text_width(text) <= width:
        return [text]
    words = re.split(r"(?<=[ _/])", text)
    pieces = [piece for word in words for piece in (word if text_width(word.rstrip()) > width else [word])]
    lines = [""]
    for piece in pieces:
        if lines[-1] and text_width((lines[-1] + piece).rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]


class Canvas:
    """Lines lie under boxes, boxes under marks, and text on top. Like shapes are drawn together, which is quicker."""

    def __init__(self, width: float, height: float) -> None:
        self._figure = new_figure(width, height)
        self._axes = self._figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
        self._axes.set_axis_off()
        self._lines: dict[tuple[str, float, int], list[Any]] = {}
        self._bars: dict[str, list[list[Point]]] = {}

    def write(
        self,
        text: Paragraph,
        x: float,
        top: float,
        align: Literal["left", "center", "right"] = "left",
        color: str = "k",
    ) -> None:
        for place, line in enumerate(text.lines):
            y = top + place * LINE_HEIGHT + BASELINE
            self._axes.text(x, y, line, size=FONT_SIZE, ha=align, color=color, zorder=6)

    def box(self, left: float, top: float, width: float, height: float, fill: Any, rounding: float = 0.0) -> None:
        from matplotlib.patches import FancyBboxPatch

        style = f"round,pad=0,rounding_size={rounding}" if rounding else "square,pad=0"
        self._axes.add_artist(FancyBboxPatch((left, top), width, height, style, fc=fill, ec="0.4", lw=0.6, zorder=2))

    def bar(self, left: float, right: float, top: float, bottom: float, color: str) -> None:
        self._bars.setdefault(color, []).append([(left, top), (right, top), (right, bottom), (left, bottom)])

    def branch(self, *points: Point) -> None:
        self._lines.setdefault(("0.4", 0.8, 1), []).append(points)

    def line(self, points: Any, color: str, thickness: float) -> None:
        self._lines.setdefault((color, thickness, 4), []).append(points)

    def finish(self) -> Figure:
        from matplotlib.collections import LineCollection, PolyCollection

        for color, corners in self._bars.items():
            self._axes.add_collection(PolyCollection(corners, facecolors=color, linewidths=0, zorder=3), autolim=False)
        for (color, thickness, layer), lines in self._lines.items():
            collection = LineCollection(lines, colors=color, linewidths=thickness, zorder=layer)
            self._axes.add_collection(collection, autolim=False)
        return self._figure
