"""A fitted sum of trees, and how it becomes scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.kernels.layout import Outputs
from smrf_cli.engine.pct.kernels.routing import FIRST_LEAF, FIRST_NODE, FIRST_SUBSET_CELL, Structure
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.pct.training import make_outputs, sparse_part
from smrf_cli.engine.threads import Threads
from smrf_cli.runs import runs

MOST_LOG_ODDS = 50.0  # keeps the exponential finite, and a nominal target's total above 0
DENSE_SHARE = 0.5  # of the leaves' cells that are filled, from which listing all takes no more room than listing those


def logistic(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)))


class Link(NamedTuple):
    """Numbers are the sums themselves. Each class's sum is its log odds against all else."""

    numeric_count: int  # the first columns; the others are classes
    nominal: Sequence[slice]  # the levels of each nominal target, whose probabilities are scaled to a total of 1

    def scores(self, sums: np.ndarray) -> np.ndarray:
        """It overwrites the sums."""
        sums[:, self.numeric_count :] = logistic(sums[:, self.numeric_count :])
        for levels in self.nominal:
            sums[:, levels] /= sums[:, levels].sum(axis=1, keepdims=True)
        return sums


@dataclass(eq=False)
class BoostedTrees:
    trees: Forest  # whose leaves' values have the rate in them
    base: np.ndarray
    link: Link

    @staticmethod
    def mean(parts: Sequence["BoostedTrees"]) -> "BoostedTrees":
        """Of their sums. Their leaves are sparse, and the result's are dense where that suits them."""
        trees = Forest.join((part.trees for part in parts), len(parts))
        leaves = trees.leaves._replace(values=trees.leaves.values / np.float32(len(parts)))
        if len(leaves.values) >= DENSE_SHARE * len(trees.sizes) * trees.width:
            leaves = make_outputs(sparse_part(leaves, trees.width).toarray())
        return BoostedTrees(
            replace(trees, leaves=leaves), np.mean([part.base for part in parts], axis=0), parts[0].link
        )

    def sums(self, values: Matrix, threads: Threads) -> np.ndarray:
        sums = self.trees.predict(values, threads)
        sums *= len(self.trees)
        sums += self.base
        return sums

    def predict(self, values: Matrix, threads: Threads) -> np.ndarray:
        return self.link.scores(self.sums(values, threads))


def sparse_leaves(values: sparse.csr_array) -> Outputs:
    values.sort_indices()
    return make_outputs(np.zeros((values.shape[0], 0)), values)._replace(values=values.data.astype(np.float32))


def value_matrix(values: Outputs, width: int) -> sparse.csr_array:
    """All columns of leaves or rows, the dense ones too."""
    return sparse.hstack([sparse.csr_array(values.dense), sparse_part(values, width)], "csr", np.float64)


def take_trees(forest: Forest, trees: np.ndarray) -> Forest:
    """Of a forest whose leaves are sparse."""
    nodes, subsets, starts = forest.structure
    extents = np.diff(starts, axis=0)[trees]

    def cells(kind: int) -> np.ndarray:
        return runs(starts[trees, kind], extents[:, kind])

    taken_starts = np.vstack([starts[:1], np.cumsum(extents, axis=0)])
    structure = Structure(nodes[cells(FIRST_NODE)], subsets[cells(FIRST_SUBSET_CELL)], taken_starts)
    leaves = cells(FIRST_LEAF)
    values = sparse_part(forest.leaves, forest.width)[leaves]
    return Forest(structure, sparse_leaves(values), forest.sizes[leaves], forest.width)
