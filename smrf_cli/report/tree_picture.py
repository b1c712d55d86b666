"""Drawing a described tree."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice
from typing import TYPE_CHECKING

import numpy as np

from smrf_cli.experiment.results import Run
from smrf_cli.models.description import Node
from smrf_cli.report.figure import Picture, file_stem, new_figure
from smrf_cli.report.verdicts import example_picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# In inches.
CHARACTER_WIDTH = 0.072
LINE_HEIGHT = 0.15
LEVEL_GAP = 0.5
BOX_PADDING = 0.13
MARGIN = 0.1
FORK_RISE = 0.07  # above the border between two levels
# In characters.
QUESTION_WIDTH = 34
LEAF_WIDTH = 26

MOST_DRAWN_LEAVES = 20
TREES_SHOWN = {"baseline": 0, "smrf_tree": 12}  # of a model, where not just the first
# The lighter half of the colour map, on which black text can be read.
LIGHTEST_SHADE = 0.03
SHADE_RANGE = 0.5
FILLS = {"root": "#FFFFFF", "instantiation": "#FFF3D1", "question": "#EEEEEE", "leaf": "#DCEBF5"}


@dataclass
class Box:
    node: Node
    lines: list[str]
    depth: int
    children: list[Box]
    x: float = 0.0

    @property
    def half_width(self) -> float:
        return CHARACTER_WIDTH * max(map(len, self.lines)) / 2 + BOX_PADDING

    def descendants(self) -> Iterator[Box]:
        yield self
        for child in self.children:
            yield from child.descendants()


def tree_pictures(runs: Sequence[Run], with_examples: bool) -> Iterator[Picture]:
    for run in runs:
        folder = "trees" if run.command == "train" else "fold_trees"
        fitted_on = "all training data" if run.command == "train" else "the first split"
        for name, model, record in run.models_to_show():
            shown = TREES_SHOWN.get(record.settings["kind"], 1)
            for title, root in islice(record.trees.items(), shown):
                caption = ", ".join(filter(None, [name, model, title, f"fitted on {fitted_on}"]))
                stem = f"{model} {title}" if title.startswith("label") else model
                yield Picture(file_stem(folder, name, stem), caption, partial(draw_tree, root))
            if with_examples and record.examples:
                yield example_picture(run, folder, name, model, record)


def draw_tree(root: Node) -> Figure:
    top = _box(root, 0, _depth_that_fits(root))
    _arrange(top)
    boxes = list(top.descendants())
    depths = range(max(box.depth for box in boxes) + 1)
    heights = [LINE_HEIGHT * max(len(box.lines) for box in boxes if box.depth == depth) + LEVEL_GAP for depth in depths]
    levels = [bottom - height / 2 for bottom, height in zip(accumulate(heights), heights, strict=True)]
    left = min(box.x - box.half_width for box in boxes)
    right = max(box.x + box.half_width for box in boxes)
    figure = new_figure(right - left + 2 * MARGIN, sum(heights))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left - MARGIN, right + MARGIN), ylim=(sum(heights), 0))
    axes.set_axis_off()
    branches = []
    for box in boxes:
        y = levels[box.depth]
        fork = y + heights[box.depth] / 2 - FORK_RISE
        for child in box.children:
            branches += [(box.x, y), (box.x, fork), (child.x, fork), (child.x, levels[child.depth]), (np.nan, np.nan)]
            # Not italic: each font that a PDF embeds is slow to subset.
            axes.text(child.x + 0.04, fork + 0.03, child.node.answer, size=7.5, va="top", color="0.3")
        _draw_box(axes, box, y)
    axes.plot(*np.reshape(branches, (-1, 2)).T, color="0.45", linewidth=0.8)
    return figure


def _depth_that_fits(root: Node) -> int:
    level = [root]
    leaves_above = 0
    depth = 0
    while level:
        leaves_above += sum(not node.children for node in level)
        level = [child for node in level for child in node.children]
        if leaves_above + len(level) > MOST_DRAWN_LEAVES:
            break
        depth += 1
    return depth


def _box(node: Node, depth: int, last_depth: int) -> Box:
    listed = node.text.replace(" and ", ", and ").split(", ") if node.role == "leaf" else [node.text]  # a target a line
    texts = [re.sub(r"(?<=\d,) (?=-?\d)", "\N{NO-BREAK SPACE}", text) for text in (*listed, node.detail)]
    width = QUESTION_WIDTH if node.children else LEAF_WIDTH
    lines = [line for text in texts for line in textwrap.wrap(text, width, max_lines=7, break_on_hyphens=False)] or [""]
    if depth == last_depth and node.children:
        return Box(node, [*lines, "(continues)"], depth, [])
    return Box(node, lines, depth, [_box(child, depth + 1, last_depth) for child in node.children])


def _arrange(box: Box) -> None:
    """Push sibling subtrees together until they touch at some depth, and centre the parent above them."""
    right_edges: dict[int, float] = {}
    for child in box.children:
        _arrange(child)
        subtree = list(child.descendants())
        shift = max(
            (right_edges[each.depth] - each.x + each.half_width for each in subtree if each.depth in right_edges),
            default=0,
        )
        for each in subtree:
            each.x += shift
        for each in subtree:
            right_edges[each.depth] = max(right_edges.get(each.depth, -np.inf), each.x + each.half_width)
    if box.children:
        box.x = (box.children[0].x + box.children[-1].x) / 2


def _draw_box(axes: Axes, box: Box, y: float) -> None:
    from matplotlib import colormaps

    node = box.node
    fill: str | tuple[float, ...] = FILLS.get(node.role, "white")
    if node.shade is not None:
        fill = colormaps["Blues"](LIGHTEST_SHADE + SHADE_RANGE * node.shade)
    frame = {
        "boxstyle": "square,pad=0.4" if node.role == "leaf" else "round,pad=0.4",
        "fc": fill,
        "ec": "0.3",
        "lw": 0.7,
    }
    axes.text(box.x, y, "\n".join(box.lines), size=8, ha="center", va="center", bbox=frame)
