"""Predictive clustering trees in words."""

from collections.abc import Callable

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.models.description import Node
from smrf_cli.models.tables.outline import outline
from smrf_cli.models.tables.profiles import Clusters, Profile
from smrf_cli.models.tables.traits import Traits, share_text
from smrf_cli.models.tables.tree_view import TreeView

MOST_SHOWN_NODES = 401  # of one tree: about what a reader would scroll through
MOST_SHOWN_LEVELS = 64  # stored results nest twice as deep, and their parser stops at 200
MOST_WITHOUT_OUTLINE = 16  # leaves, which about fill a screen
OUTLINE_ENDS = 8
UNITS = {
    "hellinger": "Amounts are Hellinger-transformed: each is the square root of its share of the row's total.",
    "log1p": "Amounts are transformed, to log(1 + x).",
}


def describe_tree(
    view: TreeView, schema: TargetSchema, describe_leaf: Callable[[int], Node], clusters: Clusters | None
) -> Node:
    last_depth = _depth_that_fits(view)

    def describe(node: int, depth: int) -> Node:
        if view.is_leaf(node):
            rows = f"{clusters.rows[view.leaf_place(node)]:,}" if clusters else f"{view.cover(node):,.6g}"
            leaf = describe_leaf(node)
            leaf.detail = "(1 row)" if rows == "1" else f"({rows} rows)"
            if clusters and clusters.labelled is not None:
                leaf.detail = f"({clusters.labelled[view.leaf_place(node)]:,} labelled of {rows})"
            leaf.number = view.leaf_number(node)
            return leaf
        if depth == last_depth:
            return Node(role="leaf", text=f"more tests follow, to leaves {view.leaves_in_words(node)}")
        condition = view.condition(node)
        children = [describe(child, depth + 1) for child in view.children(node)]
        for child, answer in zip(children, ("yes", "no"), strict=True):
            child.answer = answer
        question = Node(role="question", text=condition.text, children=children)
        if clusters:
            question.explained = share_text(clusters.explained[node])
        if condition.met_missing and not condition.asks_if_known:
            question.detail = f"(missing: {'yes' if condition.holds_if_missing else 'no'})"
        return question

    root = describe(0, 0)
    if clusters and root.children:
        whose = "clustered columns'" if schema.stand_ins else "target's" if len(schema.names) == 1 else "targets'"
        root.notes = [
            f"In training, the splits explain {share_text(clusters.explained.sum())} of the {whose} variance."
        ]
    if schema.transform:
        root.notes.append(UNITS[schema.transform])
    return root


def _depth_that_fits(view: TreeView) -> int:
    level = [0]
    shown = 1
    for depth in range(MOST_SHOWN_LEVELS):
        level = [child for node in level for child in view.children(node)]
        shown += len(level)
        if shown > MOST_SHOWN_NODES:
            return depth
    return MOST_SHOWN_LEVELS


def describe_means(view: TreeView, schema: TargetSchema, clusters: Clusters | None) -> Node:
    """A tree whose leaves hold a value for each column of scores."""
    traits = Traits(clusters.profile if clusters else Profile.of_predictions(view), schema)
    predictions = view.leaf_values()

    def describe_leaf(node: int) -> Node:
        place = view.leaf_place(node)
        return traits.describe(place, predictions[place])

    root = describe_tree(view, schema, describe_leaf, clusters)
    if selection := traits.selection_in_words():
        root.notes.append(selection)
    if not traits.profile.equals(predictions):
        root.notes.append("Values are those of each leaf's own rows; its predictions are shrunk towards the root.")
    root.legend = traits.bars_in_words("SD" if clusters else "SD of the leaves")
    if clusters and root.children:
        root.first_split = outline(view, schema, clusters, 2)
        if view.leaf_count > MOST_WITHOUT_OUTLINE:
            root.outline = outline(view, schema, clusters, OUTLINE_ENDS)
    return root
