"""One fitted tree, in the data's own terms."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from smrf_cli.data.containers.table import Table
from smrf_cli.data.typing.dates import MICROSECONDS
from smrf_cli.engine.decimals import roundest_between_each
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.kernels.layout import LEAF
from smrf_cli.engine.pct.lineage import Lineage
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.models.tables.conditions import Condition, Turn, conjunction, one_of
from smrf_cli.models.tables.data import feature_values
from smrf_cli.models.tables.thresholds import rough_text, shortest_threshold, threshold_text


@dataclass(frozen=True, eq=False)
class TreeView:
    """Nodes count from the root, 0, and children follow their parents. Leaves count from 1, as they are printed."""

    forest: Forest
    tree: int
    features: Table
    series: np.ndarray | None = None  # where a leaf holds the number of one of these
    holds_rows: bool = False  # a leaf holds the number of a training row, and nothing says what that stands for
    met_missing: np.ndarray | None = None  # by node of the forest, from `shorten_thresholds`

    @cached_property
    def _nodes(self) -> np.ndarray:
        first_nodes, _, _ = self.forest.structure.starts.T
        return self.forest.structure.nodes[first_nodes[self.tree] : first_nodes[self.tree + 1]]

    @cached_property
    def _first_node(self) -> int:
        first_node, _, _ = self.forest.structure.starts[self.tree]
        return int(first_node)

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self._nodes)

    @cached_property
    def _holds_left(self) -> np.ndarray:
        """By node. A test on categories names those that go the other way from a gap, or else the second of two."""
        nodes = self._nodes
        is_categorical = np.array([name in self.features.levels for name in self.features.names])
        asks_for_second = is_categorical[nodes["feature"]] & np.isfinite(nodes["threshold"])
        return np.where(nodes["nominal"], ~nodes["missing_left"], ~asks_for_second)

    @cached_property
    def first_numbers(self) -> np.ndarray:
        """For each node, the number of its first leaf. Its other leaves have the next ones."""
        return 1 + self.lineage.leaves_before(self._holds_left)

    @cached_property
    def _first_leaf(self) -> int:
        _, _, first_leaf = self.forest.structure.starts[self.tree]
        return int(first_leaf)

    def __len__(self) -> int:
        return len(self._nodes)

    @property
    def leaf_count(self) -> int:
        return (len(self) + 1) // 2

    def is_leaf(self, node: int) -> bool:
        return bool(self._nodes["feature"][node] == LEAF)

    def leaf_number(self, node: int) -> int:
        if not self.is_leaf(node):
            raise ValueError(f"Node {node} is no leaf.")
        return int(self.first_numbers[node])

    def leaves_in_words(self, node: int) -> str:
        """The numbers of the leaves below a node."""
        first = self.first_numbers[node]
        return str(first) if self.is_leaf(node) else f"{first} to {first + self.lineage.leaf_counts[node] - 1}"

    def leaf_place(self, node: int) -> int:
        """Where the tree stores a leaf's value, from 0."""
        return int(self._nodes["child"][node])

    def children(self, node: int) -> tuple[int, ...]:
        """Where the node's condition holds, and then where it does not; none for a leaf."""
        if self.is_leaf(node):
            return ()
        left = int(self._nodes["child"][node])
        return (left, left + 1) if self._holds_left[node] else (left + 1, left)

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
        values = self._values_of(leaves)
        return values[0] if self.is_leaf(node) else np.average(values, axis=0, weights=self.forest.sizes[leaves])

    def leaf_values(self) -> np.ndarray:
        """By place."""
        return self._values_of(self._first_leaf + np.arange(self.leaf_count))

    def leaf_covers(self) -> np.ndarray:
        """By place."""
        return self.forest.sizes[self._first_leaf : self._first_leaf + self.leaf_count].astype(np.float64)

    def _values_of(self, leaves: np.ndarray) -> np.ndarray:
        values = np.zeros((len(leaves), self.forest.width))
        self.forest.combine(leaves[None], values)
        return values if self.series is None else self.series[values[:, 0].astype(int)]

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
        met_missing = self.met_missing is None or bool(self.met_missing[self._first_node + node])
        return self._statement(node)._replace(met_missing=met_missing)

    def _statement(self, node: int) -> Condition:
        test = self._nodes[node]
        name = self.features.names[test["feature"]]
        levels = self.features.levels.get(name)
        threshold, missing_left = float(test["threshold"]), bool(test["missing_left"])
        if test["nominal"] and levels:
            codes = self._categories(int(threshold))
            listed = [level for code, level in enumerate(levels) if code in codes]
            if not listed:
                return Condition(name, f"{name} is known", None, None, False)
            return Condition(name, one_of(name, listed), None, listed, False)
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
        spell = rough_text if self.met_missing is None else threshold_text
        return spell(threshold, self.features.kind(name))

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

    def in_words(self, steps: list[Turn]) -> str:
        """What the rows that take these steps have in common."""
        return conjunction(steps, self.features)

    def apply(self, X: Any) -> np.ndarray:
        """The number of each row's leaf."""
        return self.first_numbers[self.lineage.leaf_nodes][self.reach(feature_values(X, self.features))]

    def reach(self, values: Matrix) -> np.ndarray:
        """The place of each row's leaf."""
        return self.forest.reach(values, range(self.tree, self.tree + 1))[0] - self._first_leaf

    def shorten_thresholds(self, values: Matrix, rows: np.ndarray) -> np.ndarray:
        """Give each test, in place, the shortest threshold that parts these rows as before.

        Returns for each node whether its test met a missing value among them.
        """
        nodes = self._nodes
        margins = self.lineage.margins(values, rows, self.reach(values)[rows])
        is_between = np.isfinite(margins.below) & np.isfinite(margins.above) & ~nodes["nominal"]
        tested = np.unique(nodes["feature"][is_between]).tolist()
        kinds = {feature: self.features.kind(self.features.names[feature]) for feature in tested}
        is_moment = is_between & np.isin(nodes["feature"], [each for each in tested if kinds[each] in MICROSECONDS])
        for node in np.flatnonzero(is_moment):
            kind = kinds[nodes["feature"][node]]
            nodes["threshold"][node] = shortest_threshold(margins.below[node], margins.above[node], kind)
        is_number = is_between & ~is_moment
        nodes["threshold"][is_number] = roundest_between_each(margins.below[is_number], margins.above[is_number])
        return margins.met_missing
