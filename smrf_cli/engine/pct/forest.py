"""Growing many trees, and predicting with them. A single tree is a forest of one."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from smrf_cli.engine.pct.grower import Grower, Grown
from smrf_cli.engine.pct.kernels import cutting, prototypes, routing
from smrf_cli.engine.pct.kernels.layout import Limits, Outputs
from smrf_cli.engine.pct.kernels.routing import Structure
from smrf_cli.engine.pct.outliers import Fences
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads

BLOCK_CELLS = 2**15  # of features in a block of rows, which every tree passes over while it is in the cache
# Mallows' 2. docs/pct-method.md has the cross-validation that bears it out.
TEST_CHARGE = 2.0


@dataclass(eq=False)
class Forest:
    structure: Structure
    leaves: Outputs
    sizes: np.ndarray  # float32: each leaf's training weight
    width: int  # of a prediction

    @staticmethod
    def of(tree: Grown, leaves: Outputs, width: int) -> "Forest":
        return Forest(tree.structure, leaves, tree.leaf_weights(), width)

    @staticmethod
    def of_means(training: Training, tree: Grown) -> "Forest":
        return Forest.of(tree, training.average(tree), training.width)

    @staticmethod
    def join(parts: Iterable["Forest"], count: int) -> "Forest":
        """Of `count` parts. Each is let go once copied, so a stream of trees never takes twice the forest's memory."""
        piles, starts, cells = [_Pile(count) for _ in range(7)], [np.zeros((1, 3), np.int64)], 0
        for part in parts:
            (nodes, subsets, own_starts), (dense, leaf_starts, columns, values) = part.structure, part.leaves
            arrays = nodes, subsets, dense, leaf_starts[len(starts) > 1 :] + cells, columns, values, part.sizes
            for pile, array in zip(piles, arrays, strict=True):
                pile.add(array)
            starts.append(starts[-1][-1] + own_starts[1:])
            cells += len(columns)
        nodes, subsets, dense, leaf_starts, columns, values, sizes = (pile.whole() for pile in piles)
        structure = Structure(nodes, subsets, np.concatenate(starts))
        return Forest(structure, Outputs(dense, leaf_starts, columns, values), sizes, part.width)

    def __len__(self) -> int:
        return len(self.structure.starts) - 1

    def reach(self, values: Matrix, trees: range) -> np.ndarray:
        """Each row's leaf in each tree: (trees, rows)."""
        reached = np.empty((len(trees), values.shape[0]), np.int64)
        if isinstance(values, np.ndarray):
            block = dense_rows(values, slice(None))
            plain = not (len(self.structure.subsets) or math.isnan(block.min(initial=0)))
            routing.route(self.structure, trees.start, block, plain, np.empty((2, len(block)), np.uint32), reached)
        else:
            cells = values.indptr.astype(np.int64), values.indices.astype(np.uint32), values.data
            routing.route_sparse(self.structure, trees.start, *cells, np.zeros(values.shape[1]), reached)
        return reached

    def combine(self, reached: np.ndarray, out: np.ndarray) -> None:
        """Write to zeroed rows the vote of the leaves reached, where -1 abstains. NaN where all do."""
        prototypes.average_prototypes(reached, self.leaves, out)

    def predict(
        self, values: Matrix, threads: Threads, trees: range | None = None, voters: np.ndarray | None = None
    ) -> np.ndarray:
        """The vote of some trees; given `voters` (trees, rows), only of those marked for each row."""
        voting = range(len(self)) if trees is None else trees
        out = np.zeros((values.shape[0], self.width))

        def predict_block(rows: slice) -> None:
            reached = self.reach(values[rows], voting)
            if voters is not None:
                reached[~voters[:, rows]] = -1
            self.combine(reached, out[rows])

        threads.map(predict_block, _row_blocks(values, threads.count))
        return out


class _Pile:
    """Concatenates `count` arrays as they come, into room guessed from those so far. Unused room is never touched."""

    def __init__(self, count: int) -> None:
        self._count, self._added, self._rows, self._used, self._room = count, 0, 0, 0, np.empty(0, np.uint8)

    def add(self, array: np.ndarray) -> None:
        self._added, self._rows, self._like, end = (
            self._added + 1,
            self._rows + len(array),
            array,
            self._used + array.nbytes,
        )
        if end > len(self._room):
            room = np.empty(3 * end * self._count // (2 * self._added), np.uint8)
            room[: self._used], self._room = self._room[: self._used], room
        if array.size:
            self._room[self._used : end], self._used = array.reshape(-1).view(np.uint8), end

    def whole(self) -> np.ndarray:
        return self._room[: self._used].view(self._like.dtype).reshape(self._rows, *self._like.shape[1:])


def _row_blocks(values: Matrix, at_least: int) -> Iterator[slice]:
    rows, features = values.shape[0], values.shape[1] if isinstance(values, np.ndarray) else 1
    size = min(max(BLOCK_CELLS // features, 512), 2048, max(-(-rows // at_least), 64))
    return (slice(first, first + size) for first in range(0, rows, size))


def dense_rows(values: Matrix, rows: slice | np.ndarray) -> np.ndarray:
    block = values[rows]
    return np.require(block if isinstance(block, np.ndarray) else block.toarray(), np.float64, ["C", "W"])


def tree_seeds(seed: int, count: int) -> list[int]:
    """A longer list starts with the shorter one, so a forest starts with every smaller forest."""
    return np.random.SeedSequence(seed).generate_state(count, np.uint64).tolist()


def _mostly_categorical(training: Training) -> bool:
    """Whether most features that a tree could test are nominal or two-valued."""
    counts = training.ranks.value_counts
    testable = counts > 1 if training.allowed is None else (counts > 1) & training.allowed
    categorical = testable & (training.ranks.nominal | (counts == 2))
    return bool(2 * categorical.sum() > testable.sum())


def _beating_chance(tree: Grown, outlying: np.ndarray) -> Grown:
    charged = np.ones(len(tree.nodes), bool)
    if outlying.any():  # an outlier hides any gain in its nodes, and merging them would spread it
        charged = tree.node_sums(outlying * 1.0) == 0
    return tree.cut_back(cutting.worthwhile(tree.nodes, tree.extents, charged, TEST_CHARGE))


def _outlying_rows(training: Training) -> np.ndarray:
    dense, usable = training.channels.dense, training.weights > 0
    return np.asarray(Fences.around(dense[usable]).exclude(dense).any(axis=1))


def grow_forest(
    training: Training,
    limits: Limits,
    seeds: Sequence[int],
    bootstrap: bool,
    threads: Threads,
    finish: Callable[[Grown], Forest],
) -> Forest:
    """One tree a seed, each passed to `finish` at once, so that its rows need not be kept.

    Thresholds differ from tree to tree, so averaging smooths deep numeric tests. Categories part the rows into the same
    cells in every tree, and the forest would repeat each cell's noise. So where they prevail, tests must beat chance.
    """
    idle: list[Grower] = []
    pruning = _mostly_categorical(training)
    outlying = _outlying_rows(training) if pruning else np.zeros(0, bool)

    def grow_one(grower: Grower, seed: int) -> Forest:
        tree = grower.grow(training.bag(seed) if bootstrap else training.weights, seed, training.allowed)
        return finish(_beating_chance(tree, outlying) if pruning else tree)

    def grow(some: Sequence[int]) -> list[Forest]:
        try:
            grower = idle.pop()
        except IndexError:
            grower = Grower(training.ranks, training.channels, limits)
        parts = [grow_one(grower, seed) for seed in some]
        idle.append(grower)
        return parts

    # Small trees go in batches, since handing one to a thread costs a tenth of growing it.
    size = max(1, min(len(seeds) // (5 * threads.count), 20_000 // len(training.weights)))
    batches = [seeds[first : first + size] for first in range(0, len(seeds), size)]
    return Forest.join((part for parts in threads.stream(grow, batches) for part in parts), len(seeds))
