"""Predictive clustering trees in words."""

from collections.abc import Callable

import numpy as np

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.data.typing.dates import MICROSECONDS, moment_text
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.kernels.layout import LEAF
from smrf_cli.errors import abridge
from smrf_cli.models.description import Node

MOST_NODES, MOST_DEPTH = 401, 25  # shown of one tree; the levels below are counted
MOST_NAMED = 5  # targets or classes in a leaf


def describe_tree(forest: Forest, tree: int, features: Table, describe_leaf: Callable[[int], Node]) -> Node:
    first, end = forest.structure.starts[tree : tree + 2]
    nodes, subsets = forest.structure.nodes[first[0] : end[0]], forest.structure.subsets[first[1] : end[1]]
    last_depth = _depth_that_fits(nodes)

    def describe(index: int, depth: int) -> Node:
        test = nodes[index]
        if test["feature"] == LEAF:
            leaf = int(first[2] + test["child"])
            return describe_leaf(leaf).model_copy(update={"detail": f"({forest.sizes[leaf]:,.6g} rows)"})
        if depth == last_depth:
            return Node(role="leaf", text="more tests follow")
        text, left_answer = _describe_test(test, subsets, features)
        children = [describe(int(test["child"]) + side, depth + 1) for side in (0, 1)]
        children[0].answer, children[1].answer = ("yes", "no") if left_answer else ("no", "yes")
        gaps = "yes" if test["missing_left"] == left_answer else "no"
        detail = "" if text.endswith("is known") else f"(missing: {gaps})"
        return Node(role="question", text=text, detail=detail, children=children if left_answer else children[::-1])

    return describe(0, 0)


def _depth_that_fits(nodes: np.ndarray) -> int:
    level, shown = np.array([0]), 1
    for depth in range(MOST_DEPTH):
        left = nodes["child"][level[nodes["feature"][level] != LEAF]]
        level = np.concatenate([left, left + 1])
        if (shown := shown + len(level)) > MOST_NODES:
            return depth
    return MOST_DEPTH


def _describe_test(test: np.ndarray, subsets: np.ndarray, features: Table) -> tuple[str, bool]:
    """A statement, and whether it is true on the left."""
    name, threshold = features.names[test["feature"]], float(test["threshold"])
    levels = features.levels.get(name)
    if test["nominal"] and levels:
        codes = subsets[int(threshold) + 1 :][: subsets[int(threshold)]]
        listed = [level for code, level in enumerate(levels) if code in codes]
        text = f"{name} is {listed[0]}" if len(listed) == 1 else f"{name} is one of {abridge(listed, 8)}"
        return text if listed else f"{name} is known", not test["missing_left"]
    if np.isinf(threshold):
        return f"{name} is known", True
    if features.kind(name) in MICROSECONDS:
        return f"{name} <= {moment_text(threshold, features.kind(name))}", True
    if levels and levels[-1].casefold() in ("yes", "true"):
        return f"{name}?", False
    return (
        (f"{name} is {levels[-1]}", False)
        if levels
        else (f"{name} <= {threshold:.{7 if abs(threshold) < 1e4 else 14}g}", True)
    )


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
