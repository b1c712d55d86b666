"""Drawing a described tree, and beside it the errors that chose its size."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from smrf_cli.experiment.results import Run
from smrf_cli.models.description import FindingKind, Node
from smrf_cli.report import cards, tree_layout
from smrf_cli.report.canvas import Canvas, Paragraph
from smrf_cli.report.cards import Card, Range
from smrf_cli.report.figure import Picture, file_stem
from smrf_cli.report.size_picture import size_picture
from smrf_cli.report.subjects import Fit, fits_of
from smrf_cli.report.tree_layout import Box

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# In inches.
MARGIN = 0.1
PAGE_WIDTH = 7.5  # a tree that is wider from the top down is turned on its side
PAGE_HEIGHT = 10.0
LEAST_NOTE_WIDTH = 3.0

LEGIBLE_SCALE = 0.8  # at which letters have 6 points
MOST_LEAVES_DOWNWARDS = 20
MOST_LEAVES_SIDEWAYS = 128
TREES_SHOWN = {"baseline": 0, "smrf_tree": 12}  # of a model, where not just the first


def tree_pictures(runs: Sequence[Run]) -> Iterator[Picture]:
    for _, fit in fits_of(runs):
        yield from trees_of(fit)
        yield from size_pictures(fit)


def _stem(fit: Fit, name: str) -> str:
    return file_stem("trees" if fit.command == "train" else "fold_trees", fit.dataset, name)


def trees_of(fit: Fit) -> Iterator[Picture]:
    fitted_on = "all training data" if fit.fitted_on_all else "the first split"
    for title, root in islice(fit.record.trees.items(), TREES_SHOWN.get(fit.record.settings["kind"], 1)):
        note = "; ".join(filter(None, [f"Fitted on {fitted_on}", title])) + "."
        caption = f"The tree for {title}" if title.startswith("label") else "The tree"
        if not fit.is_readable:
            caption = "One tree that stands for it"
        stem = f"{fit.model} {title}" if title.startswith("label") else fit.model
        yield Picture(_stem(fit, stem), caption, partial(draw_tree, root), note)


def outline_pictures(fit: Fit) -> Iterator[Picture]:
    for root in islice(fit.record.trees.values(), 1):
        if root.outline:
            note = "Each end stands for all the leaves below it."
            yield Picture(_stem(fit, f"{fit.model}.outline"), "Its main splits", partial(draw_tree, root.outline), note)


def size_pictures(fit: Fit) -> Iterator[Picture]:
    if sizes := fit.record.findings.get(FindingKind.SIZES):
        yield size_picture(_stem(fit, f"{fit.model}.sizes"), fit.model, sizes.frame(), fit.color)


def example_pictures(fit: Fit) -> Iterator[Picture]:
    if fit.record.examples:
        from smrf_cli.report.scene_picture import draw_explanations  # it imports matplotlib

        draw = partial(draw_explanations, fit.record.examples)
        source = "test graphs of the first split" if fit.record.examples_are_tested else "training graphs"
        yield Picture(_stem(fit, f"{fit.model}.examples"), f"{fit.model}: some {source}, explained", draw)


def draw_tree(root: Node) -> Figure:
    shown = Range.of(root.descendants())
    notes = [*root.notes, root.legend]
    if any(node.series for node in root.descendants()):
        notes.append(f"The charts reach from {shown.low:.3g} to {shown.high:.3g}.")
    can_turn = all(len(node.children) in (0, 2) for node in root.descendants())
    if not can_turn or _leaf_count(root) <= MOST_LEAVES_DOWNWARDS:
        top = _box(_cut(root, MOST_LEAVES_DOWNWARDS), partial(_upright_card, shown=shown))
        tree_layout.arrange_downwards(top)
        if not can_turn or _width(top) <= PAGE_WIDTH:
            return _draw(top, tree_layout.draw_branches_downwards, notes)
    root = _cut(root, MOST_LEAVES_SIDEWAYS)
    top = max(_sideways_layouts(root, shown), key=_scale_on_a_page)
    if root.explained:
        notes.append("Each split's share of the variance is in brackets.")
    return _draw(top, tree_layout.draw_branches_sideways, notes)


def _sideways_layouts(root: Node, shown: Range) -> Iterator[Box]:
    """With each leaf's bars side by side, and then stacked, which suits long names."""
    leaves = [node for node in root.descendants() if not node.children]
    leaf_cards: list[Callable[[Node], Card]] = [partial(cards.Strip, columns=cards.Columns.of(leaves), shown=shown)]
    if all(leaf.bars for leaf in leaves):
        leaf_cards.append(partial(cards.StackedBars, stack=cards.Stack.of(leaves, cards.SIDEWAYS_NAME_WIDTH)))
    for leaf_card in leaf_cards:
        top = _box(root, partial(_sideways_card, leaf_card=leaf_card))
        tree_layout.arrange_sideways(top)
        yield top


def _scale_on_a_page(top: Box) -> float:
    return min(PAGE_WIDTH / _width(top), PAGE_HEIGHT / max(box.bottom for box in top.descendants()), LEGIBLE_SCALE)


def _draw(top: Box, draw_branches: Callable[[Canvas, Box], None], notes: list[str]) -> Figure:
    boxes = list(top.descendants())
    note = Paragraph.of(" ".join(filter(None, notes)), width=max(_width(top), LEAST_NOTE_WIDTH))
    width = max(_width(top), note.width)
    top.move(MARGIN + (width - _width(top)) / 2, MARGIN)
    bottom = max(box.bottom for box in boxes) + MARGIN
    canvas = Canvas(width + 2 * MARGIN, bottom + (note.height + MARGIN if note.lines else 0))
    for box in boxes:
        draw_branches(canvas, box)
        box.card.draw(canvas, box.left, box.top)
    canvas.write(note, MARGIN, bottom, color=cards.QUIET)
    return canvas.finish()


def _width(top: Box) -> float:
    return max(box.reach for box in top.descendants())


def _leaf_count(node: Node) -> int:
    return sum(not each.children for each in node.descendants())


def _cut(root: Node, most_leaves: int) -> Node:
    """Down to the last level that leaves no more ends than these."""
    level = [root]
    leaves_above = 0
    depth = 0
    while level:
        leaves_above += sum(not node.children for node in level)
        level = [child for node in level for child in node.children]
        if leaves_above + len(level) > most_leaves:
            break
        depth += 1
    return _down_to(root, depth)


def _down_to(node: Node, depth: int) -> Node:
    if depth == 0 and node.children:
        return node.model_copy(update={"children": [], "detail": "(continues)", "explained": ""})
    return node.model_copy(update={"children": [_down_to(child, depth - 1) for child in node.children]})


def _box(node: Node, card_of: Callable[[Node], Card], depth: int = 0) -> Box:
    return Box(card_of(node), node.answer, depth, [_box(child, card_of, depth + 1) for child in node.children])


def _upright_card(node: Node, shown: Range) -> Card:
    if node.bars:
        return cards.StackedBars(node, cards.Stack.of([node]))
    if node.series:
        return cards.StackedSeries(node, shown)
    if node.role != "leaf":
        return cards.Words(node, [node.text, node.details()], cards.QUESTION_WIDTH)
    name = f"Leaf {node.number}" if node.number else ""
    listed = node.text.replace(" and ", ", and ").split(", ")  # a target a line
    return cards.Words(node, [name, *listed, node.detail], cards.LEAF_WIDTH)


def _sideways_card(node: Node, leaf_card: Callable[[Node], Card]) -> Card:
    if not node.children:
        return leaf_card(node)
    details = node.details(briefly=True).replace(" ", "\N{NO-BREAK SPACE}")
    return cards.Words(node, [f"{node.text} {details}".strip()], cards.SIDEWAYS_QUESTION_WIDTH)
