"""The leaves that `kernels/routing.py` finds, sooner where the rows repay rewriting each tree first."""

import math
from collections.abc import Iterator

import numpy as np

from smrf_cli.engine.pct.bulk.kernels import walking
from smrf_cli.engine.pct.kernels.routing import FIRST_NODE, Structure
from smrf_cli.engine.pct.ranks import Matrix

# These only affect the cost.
LEAST_ROWS = 4096  # in a block
MOST_ROWS = 2**15
MOST_KEYS = 2**21
MOST_SUMS = 2**18  # every tree passes over them
LEAST_TREES = 16  # fewer would not repay the keys
# Each tree reads all of a row's keys. Few keys always pay, and more do as the forest outgrows the cache, which slows
# the other way. Both are where the two ways tied, on 10 to 320 features and 3,000 to 2 million nodes.
FEW_KEYS = 48
NODES_PER_KEY = 7000
TILE_ROWS = 128  # 64 to 256 did alike, on 10 and on 33 features


def block_rows(structure: Structure, trees: range, values: Matrix, outputs: int, threads: int) -> int:
    """How many rows to send at once; 0 if this way does not pay."""
    if not isinstance(values, np.ndarray) or len(trees) < LEAST_TREES:
        return 0
    rows, features = values.shape
    most = min(MOST_ROWS, MOST_KEYS // features, MOST_SUMS // max(outputs, 1))
    if min(most, rows // threads) < LEAST_ROWS:
        return 0
    nodes = structure.starts[trees.stop, FIRST_NODE] - structure.starts[trees.start, FIRST_NODE]
    has_gaps = np.isnan(values[:LEAST_ROWS].min(axis=0))
    keys = features + has_gaps.sum()  # one for each way that a gap may go
    if keys > max(FEW_KEYS, nodes / NODES_PER_KEY):
        return 0
    rounds = math.ceil(rows / (most * threads))
    return math.ceil(rows / (rounds * threads))


class BulkRouter:
    def __init__(self, structure: Structure, trees: range, features: int) -> None:
        self._structure = structure
        self._trees = trees
        bounds = structure.starts[trees.start : trees.stop + 1, FIRST_NODE]
        self._most_nodes = np.diff(bounds).max()
        is_used = np.zeros((features + 1, len(walking.WAYS)), bool)
        walking.mark_ways(structure.nodes[bounds[0] : bounds[-1]], is_used)
        self._is_used = is_used[1:]

    def reach(self, values: np.ndarray) -> Iterator[np.ndarray | None]:
        """For each tree in turn, each row's leaf; or None, if it tests a feature with too many categories."""
        keys, columns = self._keys(values)
        at, rows = np.empty((2, TILE_ROWS), np.uint32)
        steps = np.empty(self._most_nodes, walking.STEP)
        nodes, subsets, starts = self._structure
        for tree in self._trees:
            first_node, first_cell, first_leaf = starts[tree]
            own = nodes[first_node : starts[tree + 1, FIRST_NODE]]
            if walking.write_steps(own, subsets[first_cell:], first_leaf, columns, steps):
                leaves = np.empty(len(values), np.int64)
                walking.walk(steps, keys, at, rows, leaves)
                yield leaves
            else:
                yield None

    def _keys(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With their column for each feature and way. Without gaps, one serves both ways of testing a number."""
        is_whole = ~np.isnan(values.min(axis=0))
        is_used = self._is_used.copy()
        is_used[is_whole, walking.GAPS_LEFT] |= is_used[is_whole, walking.GAPS_RIGHT]
        is_used[is_whole, walking.GAPS_RIGHT] = False
        features, ways = np.array(np.nonzero(is_used))
        columns = np.zeros(is_used.shape, np.uint32)
        columns[features, ways] = np.arange(len(features))
        columns[is_whole, walking.GAPS_RIGHT] = columns[is_whole, walking.GAPS_LEFT]
        keys = np.zeros((len(values), max(len(features), 1)), np.int64)  # a leaf reads the first column
        walking.write_keys(values, features.copy(), ways.copy(), keys)
        return keys, columns
