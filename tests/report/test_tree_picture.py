from itertools import combinations

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import FancyBboxPatch

from smrf_cli.experiment.results import Finding
from smrf_cli.models.description import Bar, Node
from smrf_cli.report.tree_picture import LEGIBLE_SCALE, PAGE_WIDTH, draw_tree, tree_pictures
from tests.report.helpers import dataset, lines, model, run, texts

LONG_NAMES = ["Sphagnum magellanicum subsp. magellanicum Warnst.", "Ель европейская обыкновенная", "W" * 50]


def full_tree(depth, name="node ", answer="", answers=("yes", "no")):
    """Each node's name spells the way to it."""
    if depth == 0:
        return Node(role="leaf", text=name, answer=answer)
    children = [full_tree(depth - 1, name + each[0], each, answers) for each in answers]
    return Node(role="question", text=name, answer=answer, children=children)


def charted_tree(numbers, names, share_first, answer=""):
    """`share_first` of a node's leaves are on its first side."""
    if len(numbers) == 1:
        bars = [Bar(name=name, value="-0.123", end=0.7, mark=0.2) for name in names[: 1 + numbers[0] % len(names)]]
        return Node(role="leaf", text="", detail="(9 rows)", number=numbers[0], bars=bars, answer=answer)
    first = max(int(len(numbers) * share_first), 1)
    sides = {"yes": numbers[:first], "no": numbers[first:]}
    children = [charted_tree(side, names, share_first, each) for each, side in sides.items()]
    text = f"{names[first % len(names)]} <= 5"
    return Node(role="question", text=text, explained="3%", answer=answer, children=children)


def extents(figure):
    """Of its texts, and of its boxes."""
    FigureCanvasAgg(figure).draw()
    (axes,) = figure.axes
    boxes = [each for each in axes.get_children() if isinstance(each, FancyBboxPatch)]
    return [text.get_window_extent() for text in axes.texts], [box.get_window_extent() for box in boxes]


def test_parents_stand_centred_above_their_children():
    places = {text.get_text(): text.get_position() for text in draw_tree(full_tree(2)).axes[0].texts}
    (parent_x, parent_y), (left_x, left_y), (right_x, _) = (places[name] for name in ("node n", "node ny", "node nn"))
    assert left_x < parent_x == pytest.approx((left_x + right_x) / 2)
    assert parent_y < left_y


@pytest.mark.parametrize(
    ("leaves", "names", "share_first"),
    [(1, LONG_NAMES, 0.5), (3, LONG_NAMES, 0.5), (5, list("abcde"), 0.5), (9, LONG_NAMES, 0.3), (60, ["a"], 0)],
)
def test_nothing_is_cut_off_or_overlaps(leaves, names, share_first):
    root = charted_tree(range(1, leaves + 1), names, share_first)
    root.notes = ["A note. " * 30]
    figure = draw_tree(root)
    written = "".join(texts(figure.axes[0].texts))
    assert all(f"Leaf {number}" in written for number in range(1, leaves + 1))
    assert all(name.replace(" ", "") in written.replace(" ", "") for name in names[:2])
    words, boxes = extents(figure)
    assert all(figure.bbox.contains(*each.min) and figure.bbox.contains(*each.max) for each in words + boxes)
    assert not any(first.padded(-1).overlaps(second.padded(-1)) for first, second in combinations(words, 2))
    for word in (each.padded(-1) for each in words):
        assert all(box.contains(*word.min) and box.contains(*word.max) for box in boxes if box.overlaps(word))


def test_a_tree_too_wide_for_a_page_is_turned_on_its_side():
    width, height = draw_tree(charted_tree(range(1, 33), list("abc"), 0.5)).get_size_inches()
    assert width < PAGE_WIDTH < height


def test_long_names_are_stacked_to_fit_a_page():
    width, _ = draw_tree(charted_tree(range(1, 7), LONG_NAMES[:2] * 2 + ["a"], 0.5)).get_size_inches()
    assert width < PAGE_WIDTH / LEGIBLE_SCALE


def test_a_tree_of_three_answers_is_cut_at_the_last_level_of_at_most_twenty_boxes():
    figure = draw_tree(full_tree(4, answers=("yes", "no", "missing altogether")))
    words, _ = extents(figure)
    assert max(word.x1 for word in words) < figure.bbox.x1
    shown = texts(figure.axes[0].texts)
    assert sum(text.startswith("node") for text in shown) == 1 + 3 + 9
    assert shown.count("(continues)") == 9


def test_a_leaf_draws_its_series_on_the_scale_of_all():
    low = Node(role="leaf", text="", number=1, series=[[0, None, 1]])
    high = Node(role="leaf", text="", number=2, series=[[0, 2, 4]])
    figure = draw_tree(Node(role="question", text="x", children=[low, high]))
    *_, prototypes = figure.axes[0].collections
    first, second = (points[0, 1] - points[-1, 1] for points in prototypes.get_segments())
    assert second == pytest.approx(4 * first)
    assert first > 0


def test_the_errors_of_each_size_stand_beside_the_tree():
    columns = ["leaves", "training_error", "held_out_error", "standard_error", "chosen"]
    sizes = Finding(columns=columns, rows=[[1, 1, 1, 0, False], [2, 0.5, 0.6, 0.1, True], [3, 0.4, 0.7, 0.1, False]])
    models = {"m": model(trees={"": full_tree(1)}, findings={"sizes": sizes})}
    tree, errors = tree_pictures([run({"d": dataset(models)}, command="train")])
    assert [tree.name, errors.name] == ["trees/d/m", "trees/d/m.sizes"]
    held_out, training, chosen = lines(errors.draw().axes[0])
    assert held_out == [[1, 1], [2, 0.6], [3, 0.7]]
    assert training == [[1, 1], [2, 0.5], [3, 0.4]]
    assert [x for x, _ in chosen] == [2, 2]


def test_which_trees_are_drawn():
    trees = {"label a": full_tree(0), "label b": full_tree(0)}
    models = {kind: model(settings={"kind": kind}, trees=trees) for kind in ("baseline", "pct", "smrf_tree")}
    assert [picture.name for picture in tree_pictures([run({"d": dataset(models)})])] == [
        "fold_trees/d/pct label a",
        "fold_trees/d/smrf_tree label a",
        "fold_trees/d/smrf_tree label b",
    ]
