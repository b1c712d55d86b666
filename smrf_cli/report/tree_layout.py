"""Where the cards of a tree's picture go: from the top down, or sideways with a row for each leaf."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from smrf_cli.report.canvas import LINE_HEIGHT, Canvas, Paragraph
from smrf_cli.report.cards import QUIET, Card

# In inches.
LEVEL_GAP = 0.32
SIBLING_GAP = 0.1
FORK_DROP = 0.1  # below a level's tallest card
ANSWER_OFFSET = 0.035
INDENT = 0.37  # of a level, with room for an answer
STEM = 0.06  # from a question's left edge to the line that leads to its children
ROW_GAP = 0.035


@dataclass
class Box:
    card: Card
    answer: str
    depth: int
    children: list[Box]
    left: float = 0.0
    top: float = 0.0

    @property
    def right(self) -> float:
        return self.left + self.card.width

    @property
    def reach(self) -> float:
        """To the right, where the answer above a narrow card may stand out."""
        return max(self.right, self.centre + ANSWER_OFFSET + Paragraph.of(self.answer).width)

    @property
    def bottom(self) -> float:
        return self.top + self.card.height

    @property
    def centre(self) -> float:
        return self.left + self.card.width / 2

    @property
    def middle(self) -> float:
        return self.top + self.card.height / 2

    def descendants(self) -> Iterator[Box]:
        yield self
        for child in self.children:
            yield from child.descendants()

    def move(self, right: float, down: float = 0.0) -> None:
        """With its descendants."""
        for box in self.descendants():
            box.left += right
            box.top += down


def arrange_downwards(root: Box) -> None:
    _pack(root)
    boxes = list(root.descendants())
    depths = range(max(box.depth for box in boxes) + 1)
    heights = [max(box.card.height for box in boxes if box.depth == depth) + LEVEL_GAP for depth in depths]
    tops = [0.0, *accumulate(heights)]
    for box in boxes:
        box.top = tops[box.depth]
    root.move(-min(box.left for box in boxes))


def _pack(box: Box) -> None:
    """Push sibling subtrees together until they touch at some depth, and centre the parent above them."""
    right_edges: dict[int, float] = {}
    for child in box.children:
        _pack(child)
        subtree = list(child.descendants())
        child.move(
            max((right_edges[each.depth] - each.left for each in subtree if each.depth in right_edges), default=0)
        )
        for each in subtree:
            right_edges[each.depth] = max(
                right_edges.get(each.depth, -np.inf), max(each.right + SIBLING_GAP, each.reach)
            )
    if box.children:
        box.left = (box.children[0].centre + box.children[-1].centre - box.card.width) / 2


def draw_branches_downwards(canvas: Canvas, box: Box) -> None:
    for child in box.children:
        fork = child.top - LEVEL_GAP + FORK_DROP
        canvas.branch((box.centre, box.bottom), (box.centre, fork), (child.centre, fork), (child.centre, child.top))
        canvas.write(Paragraph.of(child.answer), child.centre + ANSWER_OFFSET, fork + ANSWER_OFFSET, color=QUIET)


def arrange_sideways(root: Box) -> None:
    """Of a tree whose questions have two answers.

    One question parts each two neighbouring leaves, and stands on the border of their rows. No line below it in the
    tree crosses that border, so it may be as wide as it likes, and a level needs only an indent.
    """
    boxes = list(_in_order(root))
    leaves = [box for box in boxes if not box.children]
    for box in boxes:
        box.left = box.depth * INDENT
    leaf_left = max(box.right + SIBLING_GAP if box.children else box.left for box in boxes)
    # Two running edges: of the leaves, and of what lies to their left, which is questions and the leaves' branches.
    below_leaves = 0.0
    below_branches = 0.0
    for box in boxes:
        if box.children:
            box.top = max(below_branches, below_leaves - (box.card.height + ROW_GAP) / 2)
            below_branches = box.bottom + ROW_GAP / 4
        else:
            box.top = max(below_leaves, below_branches + (LINE_HEIGHT - box.card.height) / 2)
            below_leaves = box.bottom + ROW_GAP
            below_branches = box.middle + LINE_HEIGHT / 2
    for leaf in leaves:
        leaf.left = leaf_left


def _in_order(box: Box) -> Iterator[Box]:
    if not box.children:
        yield box
        return
    first, second = box.children
    yield from _in_order(first)
    yield box
    yield from _in_order(second)


def draw_branches_sideways(canvas: Canvas, box: Box) -> None:
    x = box.left + STEM
    for child in box.children:
        answer = Paragraph.of(child.answer)
        start = x + 2 * ANSWER_OFFSET  # the answer interrupts its branch
        canvas.branch((x, box.middle), (x, child.middle), (x + ANSWER_OFFSET, child.middle))
        canvas.write(answer, start, child.middle - LINE_HEIGHT / 2, color=QUIET)
        canvas.branch((start + answer.width + ANSWER_OFFSET / 2, child.middle), (child.left, child.middle))
