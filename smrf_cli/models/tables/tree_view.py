"""One fitted tree, in the data's own terms."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from smrf_cli.data.containers.table import Table
from smrf_cli.data.typing.dates import MICROSECONDS, moment_text
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.kernels.layout import LEAF
from smrf_cli.errors import abridge
from smrf_cli.models.tables.data import feature_values

MOST_NAMED_LEVELS = 8


class Condition(NamedTuple):
    """A statement about a row. With neither a threshold nor levels, it says that the feature is known."""

    feature: str
    text: str
    threshold: float | None  # it holds for values up to this
    levels: list[str] | None  # or for these categories
    holds_if_missing: bool


class Turn(NamedTuple):
    condition: Condition
    holds: bool


@dataclass(frozen=True, eq=False)
class TreeView:
    """Nodes count from the root, 0, and children follow their parents. Leaves have numbers of their own, from 0."""

    forest: Forest
    tree: int
    features: Table
    series: np.ndarray | None = None  # where a leaf holds the number of one of these
    holds_rows: bool = False  # a leaf holds the number of a training row, and nothing says what that stands for

    @cached_property
    def _nodes(self) -> np.ndarray:
        first_nodes, _, _ = self.forest.structure.starts.T
        return self.forest.structure.nodes[first_nodes[self.tree] : first_nodes[self.tree + 1]]

    @cached_property
    def _first_leaf(self) -> int:
        _, _, first_leaf = self.forest.structure.starts[self.tree]
        return int(first_leaf)

    def __len__(self) -> int:
        return len(self._nodes)

    def is_leaf(self, node: int) -> bool:
        return bool(self._nodes["feature"][node] == LEAF)

    def leaf_number(self, node: int) -> int:
        if not self.is_leaf(node):
            raise ValueError(f"Node {node} is no leaf.")
        return int(self._nodes["child"][node])

    def children(self, node: int) -> tuple[int, ...]:
        """Where the node's condition holds, and then where it does not; none for a leaf."""
        if self.is_leaf(node):
            return ()
        left = int(self._nodes["child"][node])
        holds_left = self.condition(node).holds_if_missing == self._nodes["missing_left"][node]
        return (left, left + 1) if holds_left else (left + 1, left)

    def gain(self, node: int) -> float:
        """The fall in the weighted sum of squares at the node's test."""
        return float(self._nodes["gain"][node])

    def cover(self, node: int) -> float:
        """The weight of the training rows that reach the node."""
        return float(self.forest.sizes[self._leaves_below(node)].sum(dtype=np.float64))

    def value(self, node: int) -> np.ndarray:
        """A leaf's prediction. Above the leaves, their mean by cover."""
        if self.holds_rows and not self.is_leaf(node):
            raise ValueError("Under a distance function, only a leaf has a value: the number of its central row.")
        leaves = self._leaves_below(node)
        values = np.zeros((len(leaves), self.forest.width))
        self.forest.combine(leaves[None], values)
        if self.series is not None:
            values = self.series[values[:, 0].astype(int)]
        return values[0] if self.is_leaf(node) else np.average(values, axis=0, weights=self.forest.sizes[leaves])

    def _leaves_below(self, node: int) -> np.ndarray:
        """As places among the forest's."""
        leaves, level = [], self._nodes[[node]]
        while len(level):
            is_leaf = level["feature"] == LEAF
            leaves.append(level["child"][is_leaf])
            left = level["child"][~is_leaf]
            level = self._nodes[np.concatenate([left, left + 1])]
        return self._first_leaf + np.concatenate(leaves).astype(np.int64)

    def condition(self, node: int) -> Condition:
        if self.is_leaf(node):
            raise ValueError(f"Node {node} is a leaf, and has no condition.")
        test = self._nodes[node]
        name = self.features.names[test["feature"]]
        levels = self.features.levels.get(name)
        threshold, missing_left = float(test["threshold"]), bool(test["missing_left"])
        if test["nominal"] and levels:
            codes = self._categories(int(threshold))
            listed = [level for code, level in enumerate(levels) if code in codes]
            if not listed:
                return Condition(name, f"{name} is known", None, None, False)
            named = listed[0] if len(listed) == 1 else f"one of {abridge(listed, MOST_NAMED_LEVELS)}"
            return Condition(name, f"{name} is {named}", None, listed, False)
        if np.isinf(threshold):
            return Condition(name, f"{name} is known", None, None, missing_left)
        if levels:  # two of them, tested as 0 and 1
            text = f"{name}?" if levels[-1].casefold() in ("yes", "true") else f"{name} is {levels[-1]}"
            return Condition(name, text, None, levels[-1:], not missing_left)
        return Condition(name, f"{name} <= {self._spell(name, threshold)}", threshold, None, missing_left)

    def _categories(self, offset: int) -> set[int]:
        _, first_cell, _ = self.forest.structure.starts[self.tree]
        cells = self.forest.structure.subsets[first_cell + offset :]
        return set(cells[1 : 1 + cells[0]].tolist())

    def _spell(self, name: str, threshold: float) -> str:
        if self.features.kind(name) in MICROSECONDS:
            return moment_text(threshold, self.features.kind(name))
        digits = 7 if abs(threshold) < 1e4 else 14  # coordinates differ only in their last digits
        return f"{threshold:.{digits}g}"

    def paths(self) -> Iterator[tuple[int, list[Turn]]]:
        """Each leaf's node, and the steps that lead to it."""
        pending: list[tuple[int, list[Turn]]] = [(0, [])]
        while pending:
            node, steps = pending.pop()
            if self.is_leaf(node):
                yield node, steps
                continue
            condition, (holding, failing) = self.condition(node), self.children(node)
            pending.append((failing, [*steps, Turn(condition, False)]))
            pending.append((holding, [*steps, Turn(condition, True)]))

    def apply(self, X: Any) -> np.ndarray:
        """The number of each row's leaf."""
        values = feature_values(X, self.features)
        return self.forest.reach(values, range(self.tree, self.tree + 1))[0] - self._first_leaf
