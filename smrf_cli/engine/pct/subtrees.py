"""The smaller trees within a grown one."""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels import subtrees


class NestedTrees(NamedTuple):
    """A tree of every size: the one of k leaves has the first k - 1 splits of `order`."""

    tree: Grown
    order: np.ndarray

    @staticmethod
    def of(tree: Grown) -> "NestedTrees":
        return NestedTrees(tree, subtrees.order_splits(tree.nodes))

    def tests(self, leaves: int) -> np.ndarray:
        """The inner nodes of the tree of so many leaves."""
        return self.tree.nodes[self.order[: leaves - 1]]

    def up_to(self, leaves: int) -> "NestedTrees":
        if leaves >= self.tree.leaf_count:
            return self
        order = self.order[: leaves - 1]
        splits = np.zeros(len(self.tree.nodes), bool)
        splits[order] = True
        left = self.tree.nodes["child"][order]
        kept = np.sort(np.concatenate([[0], left, left + 1]))
        return NestedTrees(self.tree.cut_back(splits), np.searchsorted(kept, order))

    def sum_over_leaves(self, by_node: np.ndarray, most_leaves: int) -> np.ndarray:
        """From (..., nodes) to (..., sizes), for 1 to `most_leaves` leaves. The whole tree stands for larger ones."""
        left = self.tree.nodes["child"][self.order]
        changes = np.zeros((*by_node.shape[:-1], most_leaves))
        changes[..., 0] = by_node[..., 0]
        changes[..., 1 : len(left) + 1] = by_node[..., left] + by_node[..., left + 1] - by_node[..., self.order]
        return changes.cumsum(axis=-1)


def best_subtree(tree: Grown, leaves: int) -> Grown:
    """Of so many leaves, the one that fits the training rows best."""
    return tree if leaves >= tree.leaf_count else tree.cut_back(subtrees.best_splits(tree.nodes, leaves - 1))
