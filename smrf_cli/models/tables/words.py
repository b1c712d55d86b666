"""Predictive clustering trees in words."""

from collections.abc import Callable

import numpy as np

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.data.typing.dates import moment_text
from smrf_cli.errors import abridge
from smrf_cli.models.description import Node
from smrf_cli.models.tables.tree_view import TreeView

# Of one tree: about what a reader would scroll through.
MOST_SHOWN_NODES = 401
MOST_SHOWN_LEVELS = 25
MOST_NAMED = 5  # targets or classes in a leaf


def describe_tree(view: TreeView, describe_leaf: Callable[[int], Node]) -> Node:
    last_depth = _depth_that_fits(view)

    def describe(node: int, depth: int) -> Node:
        if view.is_leaf(node):
            return describe_leaf(node).model_copy(
                update={"detail": f"({view.cover(node):,.6g} rows)", "number": view.leaf_number(node)}
            )
        if depth == last_depth:
            return Node(role="leaf", text="more tests follow")
        condition = view.condition(node)
        children = [describe(child, depth + 1) for child in view.children(node)]
        for child, answer in zip(children, ("yes", "no"), strict=True):
            child.answer = answer
        detail = ""
        if condition.met_missing and not condition.asks_if_known:
            detail = f"(missing: {'yes' if condition.holds_if_missing else 'no'})"
        return Node(role="question", text=condition.text, detail=detail, children=children)

    return describe(0, 0)


def _depth_that_fits(view: TreeView) -> int:
    level = [0]
    shown = 1
    for depth in range(MOST_SHOWN_LEVELS):
        level = [child for node in level for child in view.children(node)]
        shown += len(level)
        if shown > MOST_SHOWN_NODES:
            return depth
    return MOST_SHOWN_LEVELS


def describe_prototype(scores: np.ndarray, schema: TargetSchema) -> Node:
    parts = []
    for name in schema.of_kind("numeric"):
        mean = scores[schema.columns[name].start]
        parts.append(f"{name} = {moment_text(mean, schema.types[name]) if name in schema.types else f'{mean:.4g}'}")
    for name, levels in schema.levels.items():
        shares = scores[schema.columns[name]]
        parts.append(f"{name} = {levels[shares.argmax()]} ({shares.max():.0%})")
    if labels := schema.of_kind("label"):
        shares = scores[[schema.columns[name].start for name in labels]]
        likely = set(np.flatnonzero(shares >= min(0.5, shares.max()) if shares.max() else []).tolist())
        if schema.hierarchy:  # a class says all that its ancestors would
            likely -= {parent for place in likely for parent in schema.hierarchy.parents[place]}
        parts += [
            f"{labels[place]} ({shares[place]:.0%})" for place in sorted(likely, key=lambda each: (-shares[each], each))
        ]
    return Node(role="leaf", text=abridge(parts, MOST_NAMED) or "no label")
