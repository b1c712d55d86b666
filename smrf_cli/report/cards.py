"""What stands for a node in a tree's picture: its words, or a leaf's small chart."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from smrf_cli.models.description import Bar, Node
from smrf_cli.report.canvas import LINE_HEIGHT, Canvas, Paragraph, text_width
from smrf_cli.report.figure import FALLING, RISING

# In inches.
PADDING = 0.05
GAP = 0.06
ROUNDING = 0.05
QUESTION_WIDTH = 2.3
SIDEWAYS_QUESTION_WIDTH = 2.7
LEAF_WIDTH = 1.9
NAME_WIDTH = 1.3
SIDEWAYS_NAME_WIDTH = 2.8
HANGING_INDENT = 0.07  # of a name's further lines
TRACK_WIDTH = 0.45
LEAST_CELL_WIDTH = 0.65
CELL_GAP = 0.12
BAR_HEIGHT = 0.065
TICK_OVERHANG = 0.017
SERIES_WIDTH = 1.1
SERIES_HEIGHT = 0.6
STRIP_SERIES_WIDTH = 2.0
STRIP_SERIES_HEIGHT = 0.42

SERIES_QUANTILES = [0.002, 0.998]  # bound the view, since one wild series would flatten all the others

# The lighter half of the colour map, on which black text can be read.
LIGHTEST_SHADE = 0.03
SHADE_RANGE = 0.5
FILLS = {"root": "#FFFFFF", "instantiation": "#FFF3D1", "question": "#EEEEEE", "leaf": "#DCEBF5"}
CHART_FILL = "#FFFFFF"
TRACK_COLOR = "#E4E4E4"
QUIET = "0.3"


class Card(ABC):
    width: float
    height: float

    @abstractmethod
    def draw(self, canvas: Canvas, left: float, top: float) -> None: ...


class Words(Card):
    def __init__(self, node: Node, texts: Sequence[str], width: float) -> None:
        self._node = node
        # A vector's numbers stay on one line, as do a threshold and its sign.
        unbroken = (re.sub(r"(?<=\d,) (?=-?\d)", "\N{NO-BREAK SPACE}", text) for text in texts)
        signed = (text.replace(" <= ", " ≤\N{NO-BREAK SPACE}") for text in unbroken)
        self._text = Paragraph.of(*signed, width=width)
        self.width = self._text.width + 2 * PADDING
        self.height = max(self._text.height, LINE_HEIGHT) + PADDING

    def draw(self, canvas: Canvas, left: float, top: float) -> None:
        from matplotlib import colormaps

        node = self._node
        fill: Any = FILLS.get(node.role, "white")
        if node.shade is not None:
            fill = colormaps["Blues"](LIGHTEST_SHADE + SHADE_RANGE * node.shade)
        canvas.box(left, top, self.width, self.height, fill, 0 if node.role == "leaf" else ROUNDING)
        canvas.write(self._text, left + self.width / 2, top + PADDING / 2, "center")


class Range(NamedTuple):
    """Of all leaves' series."""

    low: float
    high: float

    @classmethod
    def of(cls, nodes: Iterable[Node]) -> "Range":
        """All prototypes are inside it, and it is never empty."""
        by_leaf = [np.array(node.series, float) for node in nodes if node.series]
        if not by_leaf:
            return cls(0, 1)
        prototypes = [prototype for prototype, *_ in by_leaf]
        low, high = np.nanquantile(np.concatenate(by_leaf), SERIES_QUANTILES)
        shown = cls(min(low, np.nanmin(prototypes)), max(high, np.nanmax(prototypes)))
        return shown if shown.low < shown.high else cls(low - 1, high + 1)


def heading_of(leaf: Node) -> list[str]:
    """Its number and its size."""
    return [*([f"Leaf {leaf.number}"] if leaf.number else []), leaf.detail.strip("()")]


class Stack(NamedTuple):
    """The widths of the names and values of stacked bars."""

    wrap_at: float
    names: float
    values: float

    @classmethod
    def of(cls, leaves: Sequence[Node], wrap_at: float = NAME_WIDTH) -> "Stack":
        bars = [bar for leaf in leaves for bar in leaf.bars]
        names = [Paragraph.of(bar.name, width=wrap_at) for bar in bars]
        name_width = max(name.width + (HANGING_INDENT if name.lines[1:] else 0) for name in names)
        return cls(wrap_at, name_width, max(text_width(bar.value) for bar in bars))


class StackedBars(Card):
    """A heading, and under it a line for each bar."""

    def __init__(self, leaf: Node, stack: Stack) -> None:
        self._bars = leaf.bars
        self._heading = Paragraph.of(": ".join(heading_of(leaf)), leaf.remark, width=LEAF_WIDTH)
        self._names = [Paragraph.of(bar.name, width=stack.wrap_at) for bar in leaf.bars]
        self._name_width = stack.names
        chart_width = stack.names + TRACK_WIDTH + stack.values + 2 * GAP
        self.width = max(chart_width, self._heading.width) + 2 * PADDING
        self.height = self._heading.height + sum(name.height for name in self._names) + 2 * PADDING

    def draw(self, canvas: Canvas, left: float, top: float) -> None:
        y = _draw_headed_box(canvas, self, self._heading, left, top)
        right = left + self.width - PADDING
        track_left = left + PADDING + self._name_width + GAP
        for bar, name in zip(self._bars, self._names, strict=True):
            canvas.write(Paragraph(name.lines[:1]), left + PADDING, y)
            canvas.write(Paragraph(name.lines[1:]), left + PADDING + HANGING_INDENT, y + LINE_HEIGHT)
            _draw_bar(canvas, bar, track_left, TRACK_WIDTH, y + (LINE_HEIGHT - BAR_HEIGHT) / 2)
            canvas.write(Paragraph.of(bar.value), right, y, "right", QUIET)
            y += name.height


class StackedSeries(Card):
    def __init__(self, leaf: Node, shown: Range) -> None:
        self._leaf = leaf
        self._shown = shown
        self._heading = Paragraph.of(": ".join(heading_of(leaf)))
        self.width = max(SERIES_WIDTH, self._heading.width) + 2 * PADDING
        self.height = self._heading.height + SERIES_HEIGHT + 2 * PADDING

    def draw(self, canvas: Canvas, left: float, top: float) -> None:
        y = _draw_headed_box(canvas, self, self._heading, left, top)
        _draw_series(canvas, self._leaf, self._shown, left + PADDING, y, self.width - 2 * PADDING, SERIES_HEIGHT)


def _draw_headed_box(canvas: Canvas, card: Card, heading: Paragraph, left: float, top: float) -> float:
    """Returns where its content starts."""
    canvas.box(left, top, card.width, card.height, CHART_FILL)
    canvas.box(left, top, card.width, heading.height + PADDING, FILLS["leaf"])
    canvas.write(heading, left + card.width / 2, top + PADDING / 2, "center")
    return top + heading.height + 1.5 * PADDING


class Columns(NamedTuple):
    """The widths that all of a tree's strips share."""

    heading: float
    cell: float
    content: float

    @classmethod
    def of(cls, leaves: Sequence[Node]) -> "Columns":
        heading = max(_strip_heading(leaf).width for leaf in leaves) + 2 * PADDING
        labels = [
            min(text_width(bar.name), NAME_WIDTH) + GAP + text_width(bar.value) for leaf in leaves for bar in leaf.bars
        ]
        cell = max([LEAST_CELL_WIDTH, *labels])
        if any(leaf.series for leaf in leaves):
            return cls(heading, cell, STRIP_SERIES_WIDTH)
        if labels:
            return cls(heading, cell, max(len(leaf.bars) for leaf in leaves) * (cell + CELL_GAP) - CELL_GAP)
        return cls(heading, cell, min(max(text_width(leaf.text) for leaf in leaves), 2 * LEAF_WIDTH))


def _strip_heading(leaf: Node) -> Paragraph:
    return Paragraph.of(*heading_of(leaf), leaf.remark, width=NAME_WIDTH)


class Strip(Card):
    """A leaf as one row of a table: its heading, and beside it its bars, its series or its words."""

    def __init__(self, leaf: Node, columns: Columns, shown: Range) -> None:
        self._leaf = leaf
        self._columns = columns
        self._shown = shown
        self._heading = _strip_heading(leaf)
        self._names = [
            Paragraph.of(bar.name, width=columns.cell - text_width(bar.value) - GAP / 2) for bar in leaf.bars
        ]
        self._text = Paragraph.of(leaf.text, width=columns.content)
        if leaf.bars:
            self._content_height = max(name.height for name in self._names) + BAR_HEIGHT + 2 * TICK_OVERHANG
        else:
            self._content_height = STRIP_SERIES_HEIGHT if leaf.series else self._text.height
        self.width = columns.heading + columns.content + 2 * GAP
        self.height = max(self._heading.height, self._content_height + PADDING / 2) + PADDING / 2

    def draw(self, canvas: Canvas, left: float, top: float) -> None:
        columns = self._columns
        canvas.box(left, top, self.width, self.height, CHART_FILL)
        canvas.box(left, top, columns.heading, self.height, FILLS["leaf"])
        canvas.write(self._heading, left + PADDING, top + (self.height - self._heading.height) / 2)
        x = left + columns.heading + GAP
        y = top + (self.height - self._content_height) / 2
        if self._leaf.series:
            _draw_series(canvas, self._leaf, self._shown, x, y, columns.content, self._content_height)
        elif not self._leaf.bars:
            canvas.write(self._text, x, y)
        bar_top = y + self._content_height - BAR_HEIGHT - TICK_OVERHANG
        last_line = bar_top - TICK_OVERHANG - LINE_HEIGHT
        for bar, name in zip(self._leaf.bars, self._names, strict=True):
            canvas.write(name, x, last_line + LINE_HEIGHT - name.height)
            canvas.write(Paragraph.of(bar.value), x + columns.cell, last_line, "right", QUIET)
            _draw_bar(canvas, bar, x, columns.cell, bar_top)
            x += columns.cell + CELL_GAP


def _draw_bar(canvas: Canvas, bar: Bar, left: float, width: float, top: float) -> None:
    bottom = top + BAR_HEIGHT
    canvas.bar(left, left + width, top, bottom, TRACK_COLOR)
    canvas.bar(
        left + bar.start * width, left + bar.end * width, top, bottom, FALLING if bar.end < bar.start else RISING
    )
    mark = left + bar.mark * width
    canvas.line([(mark, top - TICK_OVERHANG), (mark, bottom + TICK_OVERHANG)], "black", 0.7)


def _draw_series(
    canvas: Canvas, leaf: Node, shown: Range, left: float, top: float, width: float, height: float
) -> None:
    series = np.array(leaf.series, float)
    xs = left + np.linspace(0, width, series.shape[1])
    prototype, *members = top + height * np.interp(series, shown, [1, 0])
    for ys in members:
        canvas.line(np.column_stack([xs, ys])[~np.isnan(ys)], "0.78", 0.4)
    canvas.line(np.column_stack([xs, prototype])[~np.isnan(prototype)], RISING, 1.3)
