"""Growing many trees, and predicting with them. A single tree is a forest of one."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

import numpy as np

from smrf_cli.engine.pct.bulk.kernels.votes import add_vote
from smrf_cli.engine.pct.bulk.routing import BulkRouter, block_rows
from smrf_cli.engine.pct.grower import AnyGrower, Grown
from smrf_cli.engine.pct.histograms.grower import HistogramGrower, histogram_records
from smrf_cli.engine.pct.kernels import cutting, prototypes, routing
from smrf_cli.engine.pct.kernels.layout import Limits, Outputs
from smrf_cli.engine.pct.kernels.routing import Structure
from smrf_cli.engine.pct.members.samples import Population, Sample, sample_worth_keeping
from smrf_cli.engine.pct.outliers import Fences
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads

# These only affect the cost. How their values were found is not recorded.
ROUTED_CELLS = 2**15  # of features in a block of rows, which every tree passes over while it is in the cache
LEAST_ROUTED_ROWS = 512  # in such a block, unless threads would go idle
MOST_ROUTED_ROWS = 2048
LEAST_THREAD_ROWS = 64  # that are worth handing to a thread
BATCH_ROWS = 20_000  # over all trees of a batch
BATCHES_PER_THREAD = 5  # at least, so that the threads finish together

# Mallows' 2. docs/pct-method.md has the cross-validation that bears it out.
TEST_CHARGE = 2.0


@dataclass(eq=False)
class Forest:
    averages: ClassVar[bool] = True  # `combine` takes the mean

    structure: Structure
    leaves: Outputs
    sizes: np.ndarray  # float32: each leaf's training weight
    width: int  # of a prediction
    # What the leaves are the means of, where that makes for a smaller model file. A loaded forest has neither.
    samples: list[Sample] = field(default_factory=list, kw_only=True)
    population: Population | None = field(default=None, kw_only=True)

    @staticmethod
    def of(tree: Grown, leaves: Outputs, width: int) -> "Forest":
        return Forest(tree.structure, leaves, tree.leaf_weights(), width)

    @staticmethod
    def of_means(training: Training, tree: Grown) -> "Forest":
        return Forest.of(tree, training.average(tree), training.width)

    @staticmethod
    def of_sampled_means(training: Training, tree: Grown) -> "Forest":
        forest = Forest.of_means(training, tree)
        forest.samples = sample_worth_keeping(tree, forest.leaves, training.inverse_weights)
        return forest

    @staticmethod
    def join(parts: Iterable["Forest"], count: int) -> "Forest":
        """Of `count` parts. Each is let go once copied, so a stream of trees never takes twice the forest's memory."""
        nodes, subsets, dense, leaf_starts, columns, values, sizes = (_Concatenation(count) for _ in range(7))
        starts = [np.zeros((1, 3), np.int64)]
        samples = []
        for index, part in enumerate(parts):
            samples += part.samples
            nodes.add(part.structure.nodes)
            subsets.add(part.structure.subsets)
            starts.append(starts[-1][-1] + part.structure.starts[1:])
            # A later part's first offset is the last of the part before it.
            offsets = part.leaves.starts[1:] if index else part.leaves.starts
            leaf_starts.add(offsets + columns.rows)
            dense.add(part.leaves.dense)
            columns.add(part.leaves.columns)
            values.add(part.leaves.values)
            sizes.add(part.sizes)
        structure = Structure(nodes.whole(), subsets.whole(), np.concatenate(starts))
        leaves = Outputs(dense.whole(), leaf_starts.whole(), columns.whole(), values.whole())
        return Forest(structure, leaves, sizes.whole(), part.width, samples=samples)

    def __len__(self) -> int:
        return len(self.structure.starts) - 1

    def reach(self, values: Matrix, trees: range) -> np.ndarray:
        """Each row's leaf in each tree: (trees, rows)."""
        return reach_leaves(self.structure, values, trees)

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

        def average_block(router: BulkRouter, rows: slice) -> None:
            self._average(
                router, dense_rows(values, rows), voting, None if voters is None else voters[:, rows], out[rows]
            )

        if self.averages and (size := block_rows(self.structure, voting, values, self.width, threads.count)):
            work = partial(average_block, BulkRouter(self.structure, voting, values.shape[1]))
        else:
            size = _block_rows(values, threads.count)
            work = partial(predict_block)
        threads.map(work, (slice(first, first + size) for first in range(0, len(out), size)))
        return out

    def _average(
        self, router: BulkRouter, values: np.ndarray, trees: range, voters: np.ndarray | None, out: np.ndarray
    ) -> None:
        """What `reach` and `combine` give, to the last bit."""
        for place, leaves in enumerate(router.reach(values)):
            reached = self.reach(values, trees[place : place + 1])[0] if leaves is None else leaves
            if voters is not None:
                reached[~voters[place]] = -1
            add_vote(reached, self.leaves, out)
        with np.errstate(invalid="ignore"):
            out /= len(trees) if voters is None else voters.sum(axis=0)[:, None]


def reach_leaves(structure: Structure, values: Matrix, trees: range) -> np.ndarray:
    reached = np.empty((len(trees), values.shape[0]), np.int64)
    if isinstance(values, np.ndarray):
        block = dense_rows(values, slice(None))
        plain = not (len(structure.subsets) or math.isnan(block.min(initial=0)))
        at, walking = np.empty((2, len(block)), np.uint32)
        routing.route(structure, trees.start, block, plain, at, walking, reached)
    else:
        cells = values.indptr.astype(np.int64), values.indices.astype(np.uint32), values.data
        routing.route_sparse(structure, trees.start, *cells, np.zeros(values.shape[1]), reached)
    return reached


class _Concatenation:
    """Joins `count` arrays as they come, into room guessed from those so far. Unused room is never touched."""

    def __init__(self, count: int) -> None:
        self.rows = 0
        self._count = count
        self._added = 0
        self._room = np.empty(0, np.uint8)
        self._used = 0  # bytes

    def add(self, array: np.ndarray) -> None:
        self.rows += len(array)
        self._added += 1
        self._like = array
        end = self._used + array.nbytes
        if end > len(self._room):
            expected = end * self._count // self._added
            room = np.empty(expected + expected // 2, np.uint8)
            room[: self._used] = self._room[: self._used]
            self._room = room
        if array.size:
            self._room[self._used : end] = array.reshape(-1).view(np.uint8)
            self._used = end

    def whole(self) -> np.ndarray:
        return self._room[: self._used].view(self._like.dtype).reshape(self.rows, *self._like.shape[1:])


def _block_rows(values: Matrix, threads: int) -> int:
    rows = values.shape[0]
    features = values.shape[1] if isinstance(values, np.ndarray) else 1
    for_cache = min(max(ROUTED_CELLS // features, LEAST_ROUTED_ROWS), MOST_ROUTED_ROWS)
    for_threads = max(math.ceil(rows / threads), LEAST_THREAD_ROWS)
    return min(for_cache, for_threads)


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
        charged = tree.node_sums(outlying.astype(float)) == 0
    return tree.cut_back(cutting.worthwhile(tree.nodes, tree.extents, charged, TEST_CHARGE))


def _outlying_rows(training: Training) -> np.ndarray:
    dense = training.channels.dense
    usable = training.weights > 0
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
    training = training.without_values()
    idle: list[AnyGrower] = []
    records = histogram_records(training, limits)
    pruning = _mostly_categorical(training)
    outlying = _outlying_rows(training) if pruning else np.zeros(0, bool)

    def grow_one(grower: AnyGrower, seed: int) -> Forest:
        tree = grower.grow(training.bag(seed) if bootstrap else training.weights, seed, training.allowed)
        return finish(_beating_chance(tree, outlying) if pruning else tree)

    def grow(some: Sequence[int]) -> list[Forest]:
        try:
            grower = idle.pop()
        except IndexError:
            grower = training.grower(limits) if records is None else HistogramGrower(training.ranks, records, limits)
        parts = [grow_one(grower, seed) for seed in some]
        idle.append(grower)
        return parts

    # Small trees go in batches, since handing one to a thread costs a tenth of growing it.
    size = max(1, min(len(seeds) // (BATCHES_PER_THREAD * threads.count), BATCH_ROWS // len(training.weights)))
    batches = [seeds[first : first + size] for first in range(0, len(seeds), size)]
    return Forest.join((part for parts in threads.spread(grow, batches) for part in parts), len(seeds))
