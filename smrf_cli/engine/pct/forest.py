"""Growing many trees, and predicting with them. A single tree is a forest of one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from smrf_cli.engine.pct.grower import Grower, Grown, join_outputs, join_structures
from smrf_cli.engine.pct.kernels import prototypes, routing
from smrf_cli.engine.pct.kernels.layout import Limits, Outputs
from smrf_cli.engine.pct.kernels.routing import Structure
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads

Part = TypeVar("Part")
BLOCK_CELLS = 2**19  # of features in a block of rows, which every tree passes over while it is in the cache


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
    def join(parts: Sequence["Forest"]) -> "Forest":
        structure, leaves = (
            join_structures([part.structure for part in parts]),
            join_outputs([part.leaves for part in parts]),
        )
        return Forest(structure, leaves, np.concatenate([part.sizes for part in parts]), parts[0].width)

    def __len__(self) -> int:
        return len(self.structure.starts) - 1

    def reach(self, values: Matrix, trees: range) -> np.ndarray:
        """Each row's leaf in each tree: (trees, rows)."""
        reached = np.empty((len(trees), values.shape[0]), np.int64)
        if isinstance(values, np.ndarray):
            walking = np.empty(len(values), np.int64)
            routing.route(self.structure, trees.start, dense_rows(values, slice(None)), walking, reached)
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


def _row_blocks(values: Matrix, at_least: int) -> Iterator[slice]:
    rows, features = values.shape[0], values.shape[1] if isinstance(values, np.ndarray) else 256
    size = min(max(BLOCK_CELLS // features, 16), 8192, max(-(-rows // at_least), 64))
    return (slice(first, first + size) for first in range(0, rows, size))


def dense_rows(values: Matrix, rows: slice | np.ndarray) -> np.ndarray:
    block = values[rows]
    return np.require(block if isinstance(block, np.ndarray) else block.toarray(), np.float64, ["C", "W"])


def tree_seeds(seed: int, count: int) -> list[int]:
    """A longer list starts with the shorter one, so a forest starts with every smaller forest."""
    return np.random.SeedSequence(seed).generate_state(count, np.uint64).tolist()


def grow_trees(
    training: Training,
    limits: Limits,
    seeds: Sequence[int],
    bootstrap: bool,
    finish: Callable[[Grown], Part],
    threads: Threads,
) -> list[Part]:
    """One tree a seed, each passed to `finish` at once, so that its rows need not be kept."""
    idle: list[Grower] = []

    def grow(some: Sequence[int]) -> list[Part]:
        try:
            grower = idle.pop()
        except IndexError:
            grower = Grower(training.ranks, training.channels, limits)
        parts = [
            finish(grower.grow(training.bag(seed) if bootstrap else training.weights, seed, training.allowed))
            for seed in some
        ]
        idle.append(grower)
        return parts

    # Small trees go in batches, since handing one to a thread costs a tenth of growing it.
    size = max(1, min(len(seeds) // (5 * threads.count), 20_000 // len(training.weights)))
    batches = [seeds[first : first + size] for first in range(0, len(seeds), size)]
    return [part for parts in threads.map(grow, batches) for part in parts]


def out_of_bag(training: Training, seeds: Sequence[int]) -> np.ndarray:
    """Whether each tree's sample left out each row: (trees, rows)."""
    return np.array([training.bag(seed) == 0 for seed in seeds])
