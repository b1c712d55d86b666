"""Drawing a described tree."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from smrf_cli.experiment.results import Run
from smrf_cli.models.description import Node
from smrf_cli.report.figure import Picture, file_stem, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

CHARACTER, LINE, GAP = 0.072, 0.15, 0.5  # inches
MOST_LEAVES = 20
SHOWN = {"baseline": 0, "smrf_tree": 12}  # trees of a model, where not just the first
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
        return CHARACTER * max(map(len, self.lines)) / 2 + 0.13

    def descendants(self) -> Iterator[Box]:
        yield self
        for child in self.children:
            yield from child.descendants()


def tree_pictures(runs: Sequence[Run]) -> Iterator[Picture]:
    for run in runs:
        folder, fitted_on = (
            ("trees", "all training data") if run.command == "train" else ("fold_trees", "the first split")
        )
        for name, model, record in run.models_to_show():
            for title, root in list(record.trees.items())[: SHOWN.get(record.settings["kind"], 1)]:
                caption = ", ".join(filter(None, [name, model, title, f"fitted on {fitted_on}"]))
                yield Picture(
                    file_stem(folder, name, f"{model} {title}" if title.startswith("label") else model),
                    caption,
                    partial(draw_tree, root),
                )


def draw_tree(root: Node) -> Figure:
    top = _box(root, 0, _depth_that_fits(root))
    _arrange(top)
    boxes = list(top.descendants())
    depths = range(max(box.depth for box in boxes) + 1)
    heights = [LINE * max(len(box.lines) for box in boxes if box.depth == depth) + GAP for depth in depths]
    levels = [bottom - height / 2 for bottom, height in zip(accumulate(heights), heights, strict=True)]
    left, right = min(box.x - box.half_width for box in boxes), max(box.x + box.half_width for box in boxes)
    figure = new_figure(right - left + 0.2, sum(heights))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left - 0.1, right + 0.1), ylim=(sum(heights), 0))
    axes.set_axis_off()
    branches = []
    for box in boxes:
        y = levels[box.depth]
        fork = y + heights[box.depth] / 2 - 0.07
        for child in box.children:
            branches += [(box.x, y), (box.x, fork), (child.x, fork), (child.x, levels[child.depth]), (np.nan, np.nan)]
            # Not italic: each font that a PDF embeds is slow to subset.
            axes.text(child.x + 0.04, fork + 0.03, child.node.answer, size=7.5, va="top", color="0.3")
        _draw_box(axes, box, y)
    axes.plot(*np.reshape(branches, (-1, 2)).T, color="0.45", linewidth=0.8)
    return figure


def _depth_that_fits(root: Node) -> int:
    level, finished, depth = [root], 0, 0
    while level:
        finished += sum(not node.children for node in level)
        level = [child for node in level for child in node.children]
        if finished + len(level) > MOST_LEAVES:
            break
        depth += 1
    return depth


def _box(node: Node, depth: int, last_depth: int) -> Box:
    listed = node.text.replace(" and ", ", and ").split(", ") if node.role == "leaf" else [node.text]  # a target a line
    texts = [re.sub(r"(?<=\d,) (?=-?\d)", "\N{NO-BREAK SPACE}", text) for text in (*listed, node.detail)]
    width = 34 if node.children else 26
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
            right_edges[each.depth] = max(right_edges.get(each.depth, -1e9), each.x + each.half_width)
    if box.children:
        box.x = (box.children[0].x + box.children[-1].x) / 2


def _draw_box(axes: Axes, box: Box, y: float) -> None:
    from matplotlib import colormaps

    node = box.node
    fill = FILLS.get(node.role, "white") if node.shade is None else colormaps["Blues"](0.03 + 0.5 * node.shade)
    frame = {
        "boxstyle": "square,pad=0.4" if node.role == "leaf" else "round,pad=0.4",
        "fc": fill,
        "ec": "0.3",
        "lw": 0.7,
    }
    axes.text(box.x, y, "\n".join(box.lines), size=8, ha="center", va="center", bbox=frame)
