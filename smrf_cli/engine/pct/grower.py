"""The exact tree grower, with the scratch memory that it reuses from tree to tree."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from smrf_cli.engine.pct.kernels import cutting, growing, layout, prototypes
from smrf_cli.engine.pct.kernels.layout import LEAF, Channels, Limits, Outputs, Ranks
from smrf_cli.engine.pct.kernels.routing import Structure
from smrf_cli.engine.pct.lineage import Lineage
from smrf_cli.engine.pct.scratch import make_scratch

# Lets weights that sum to `min_leaf` pass it in spite of their rounding to single precision.
LEAF_SLACK = 1e-6


class Grown(NamedTuple):
    """A tree's tests, and where its training rows went."""

    nodes: np.ndarray
    subsets: np.ndarray
    extents: np.ndarray
    rows: np.ndarray
    weights: np.ndarray  # of all rows; 0 out of the bag

    @staticmethod
    def stump(weights: np.ndarray) -> "Grown":
        rows = np.flatnonzero(weights).astype(np.uint32)
        nodes = np.zeros(1, layout.NODE)
        nodes["feature"] = LEAF
        extents = np.array([(0, len(rows), weights.sum(), 0)], layout.EXTENT)
        return Grown(nodes, np.zeros(0, np.int32), extents, rows, weights)

    @property
    def leaf_count(self) -> int:
        return (len(self.nodes) + 1) // 2

    @property
    def structure(self) -> Structure:
        ends = [len(self.nodes), len(self.subsets), self.leaf_count]
        return Structure(self.nodes, self.subsets, np.array([[0, 0, 0], ends]))

    def leaf_nodes(self) -> np.ndarray:
        """The leaves' places among the nodes, in the order of their numbers."""
        return Lineage(self.nodes).leaf_nodes

    def leaf_weights(self) -> np.ndarray:
        weights = np.empty(self.leaf_count, np.float32)
        prototypes.weigh_leaves(self.nodes, self.extents, weights)
        return weights

    def rows_of(self, node: int) -> np.ndarray:
        return self.rows[self.extents["start"][node] : self.extents["end"][node]].copy()

    def node_sums(self, by_row: np.ndarray) -> np.ndarray:
        """Each is added up afresh: differences of a running total would lose light rows that follow heavy ones."""
        ordered = np.append(by_row[self.rows[: self.extents["end"][0]]], 0)
        bounds = np.column_stack([self.extents["start"], self.extents["end"]])
        return np.add.reduceat(ordered, bounds.ravel())[::2]

    def kept(self) -> "Grown":
        """A copy that outlasts its grower's next tree."""
        return self._replace(rows=self.rows.copy(), extents=copy_records(self.extents))

    def cut_back(self, splits: np.ndarray) -> "Grown":
        """The tree with a leaf in place of each node whose split is not marked, and nothing below it."""
        nodes = copy_records(self.nodes)
        extents = copy_records(self.extents)
        count = cutting.cut_back(nodes, extents, splits)
        return self._replace(nodes=nodes[:count], extents=extents[:count])

    def average(self, outputs: Outputs, sparse_width: int) -> Outputs:
        """Each leaf's mean output."""
        room = len(outputs.columns) + 1
        dense = np.empty((self.leaf_count, outputs.dense.shape[1]))
        starts = np.empty(self.leaf_count + 1, np.int64)
        leaves = Outputs(dense, starts, np.empty(room, np.uint32), np.empty(room, np.float32))
        tree = self.nodes, self.extents, self.rows, self.weights
        if prototypes.average_leaves(*tree, outputs, leaves, np.zeros(sparse_width + 1)):
            prototypes.inherit_means(*tree, outputs.dense, dense)
        return Outputs(dense, starts, leaves.columns[: starts[-1]].copy(), leaves.values[: starts[-1]].copy())


def copy_records(records: np.ndarray) -> np.ndarray:
    """numpy copies padded records field by field, which takes several times as long as copying bytes."""
    return records.view(np.uint8).copy().view(records.dtype)


def make_buffers(rows: int) -> layout.TreeBuffers:
    return layout.TreeBuffers(
        rows=np.empty(rows + 1, np.uint32),
        spare_rows=np.empty(rows + 1, np.uint32),
        nodes=np.zeros(2 * rows + 1, layout.NODE),
        extents=np.empty(2 * rows + 1, layout.EXTENT),
        pending=np.empty(rows + 1, layout.PENDING),
        root_gains=np.empty(0),
        random=np.empty(1, np.uint64),
    )


def with_slack(limits: Limits) -> Limits:
    return limits._replace(min_leaf=limits.min_leaf * (1 - LEAF_SLACK))


class SubsetRoom:
    """For the levels that a tree's nominal tests list. Their number is known only once it is grown."""

    def __init__(self, ranks: Ranks) -> None:
        self._cells = np.empty(4 * ranks.rows + 4 if ranks.nominal.any() else 0, np.int32)

    def fill(self, grow: Callable[[np.ndarray], tuple[int, int]]) -> tuple[int, np.ndarray]:
        """The tree's number of nodes, and its subsets. Where `grow` runs out of cells, it is given twice as many."""
        while True:
            node_count, used = grow(self._cells)
            if used >= 0:
                return node_count, self._cells[:used].copy()
            self._cells = np.empty(2 * len(self._cells), np.int32)


class AnyGrower(Protocol):
    def grow(self, weights: np.ndarray, seed: int = 0, allowed: np.ndarray | None = None) -> Grown: ...


class Grower:
    """For one thread."""

    def __init__(self, ranks: Ranks, channels: Channels, limits: Limits) -> None:
        self.ranks = ranks
        self.channels = channels
        self.limits = with_slack(limits)
        rows = len(channels.dense)
        self._everything = np.ones(len(ranks.nominal), bool)
        self._scratch = make_scratch(ranks, channels)
        self._subsets = SubsetRoom(ranks)
        self._tree = make_buffers(rows)

    def grow(self, weights: np.ndarray, seed: int = 0, allowed: np.ndarray | None = None) -> Grown:
        """The tree's rows and extents last only until the next is grown."""
        tree = self._tree
        node_count, subsets = self._run(tree, weights, seed, self._everything if allowed is None else allowed)
        nodes = copy_records(tree.nodes[:node_count])
        return Grown(nodes, subsets, tree.extents[:node_count], tree.rows, weights)

    def root_gains(self, weights: np.ndarray) -> np.ndarray:
        """The gain of each feature's best test on these rows; 0 where it has none."""
        gains = np.zeros(len(self._everything))
        self._run(self._tree._replace(root_gains=gains), weights, 0, self._everything)
        return gains

    def _run(
        self, tree: layout.TreeBuffers, weights: np.ndarray, seed: int, allowed: np.ndarray
    ) -> tuple[int, np.ndarray]:
        def attempt(subsets: np.ndarray) -> tuple[int, int]:
            tree.random[0] = seed
            return growing.grow(self.ranks, self.channels, weights, self.limits, allowed, tree, self._scratch, subsets)

        return self._subsets.fill(attempt)
