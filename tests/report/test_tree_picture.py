from itertools import combinations

from matplotlib.backends.backend_agg import FigureCanvasAgg

from smrf_cli.models.description import Node
from smrf_cli.report.tree_picture import draw_tree, tree_pictures
from tests.report.helpers import dataset, model, run, texts


def full_tree(depth, name="node ", answer=""):
    """Each node's name spells the way to it."""
    if depth == 0:
        return Node(role="leaf", text=name, answer=answer)
    children = [full_tree(depth - 1, name + "L", "yes"), full_tree(depth - 1, name + "R", "no")]
    return Node(role="question", text=name, answer=answer, children=children)


def boxes(figure):
    return [text for text in figure.axes[0].texts if text.get_bbox_patch()]


def test_parents_stand_centred_above_their_children_and_no_boxes_overlap():
    figure = draw_tree(full_tree(2))
    FigureCanvasAgg(figure).draw()
    frames = {box.get_text(): box.get_bbox_patch().get_window_extent() for box in boxes(figure)}
    assert len(frames) == 7
    assert not any(first.overlaps(second) for first, second in combinations(frames.values(), 2))
    parent, left, right = (frames[name] for name in ("node R", "node RL", "node RR"))
    assert left.x1 < parent.intervalx.mean() < right.x0
    assert parent.y0 > left.y1


def test_a_tree_is_cut_at_the_last_level_of_at_most_twenty_boxes():
    shown = texts(boxes(draw_tree(full_tree(5))))
    assert len(shown) == 1 + 2 + 4 + 8 + 16
    assert sum(text.endswith("(continues)") for text in shown) == 16


def test_which_trees_are_drawn():
    trees = {"label a": full_tree(0), "label b": full_tree(0)}
    models = {kind: model(settings={"kind": kind}, trees=trees) for kind in ("baseline", "pct", "smrf_tree")}
    assert [picture.name for picture in tree_pictures([run({"d": dataset(models)})])] == [
        "fold_trees/d/pct label a",
        "fold_trees/d/smrf_tree label a",
        "fold_trees/d/smrf_tree label b",
    ]
