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
SINGLE_RANGE = 1e25  # either side of 1: of a column's largest value, if single precision is to hold its small ones too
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
        """Of their sums. The result's leaves are dense where that suits them."""
        width = parts[0].trees.width
        values = sparse.vstack([value_matrix(part.trees.leaves, width) for part in parts], "csr") / len(parts)
        is_full = values.nnz >= DENSE_SHARE * values.shape[0] * width
        leaves = make_outputs(values.toarray()) if is_full else as_leaves(values)
        bare = (replace(part.trees, leaves=make_outputs(np.zeros((0, 0)))) for part in parts)
        trees = replace(Forest.join(bare, len(parts)), leaves=leaves)
        return BoostedTrees(trees, np.mean([part.base for part in parts], axis=0), parts[0].link)

    def scaled(self, factors: np.ndarray) -> "BoostedTrees":
        """With each column's sums so many times as large."""
        if (factors == 1).all():
            return self
        values = value_matrix(self.trees.leaves, self.trees.width)
        values.data = values.data * factors[values.indices]
        return BoostedTrees(replace(self.trees, leaves=as_leaves(values)), self.base * factors, self.link)

    def sums(self, values: Matrix, threads: Threads) -> np.ndarray:
        sums = self.trees.predict(values, threads)
        sums *= len(self.trees)
        sums += self.base
        return sums

    def predict(self, values: Matrix, threads: Threads) -> np.ndarray:
        return self.link.scores(self.sums(values, threads))


def as_leaves(values: sparse.csr_array) -> Outputs:
    """Sparse columns have single precision. So those up to the last whose unit is too large or small stay dense."""
    values.sort_indices()
    largest = np.zeros(values.shape[1])
    np.maximum.at(largest, values.indices, np.abs(values.data))
    is_extreme = (largest > SINGLE_RANGE) | ((largest < 1 / SINGLE_RANGE) & (largest > 0))
    dense_width = np.flatnonzero(is_extreme).max(initial=-1) + 1
    rest = values[:, dense_width:] if dense_width else values
    return make_outputs(values[:, :dense_width].toarray(), rest)._replace(values=rest.data.astype(np.float32))


def value_matrix(values: Outputs, width: int) -> sparse.csr_array:
    """All columns of leaves or rows, the dense ones too."""
    if not values.dense.shape[1]:
        return sparse_part(values, width).astype(np.float64)
    return sparse.hstack([sparse.csr_array(values.dense), sparse_part(values, width)], "csr", np.float64)


def take_trees(forest: Forest, trees: np.ndarray) -> Forest:
    nodes, subsets, starts = forest.structure
    extents = np.diff(starts, axis=0)[trees]

    def cells(kind: int) -> np.ndarray:
        return runs(starts[trees, kind], extents[:, kind])

    taken_starts = np.vstack([starts[:1], np.cumsum(extents, axis=0)])
    structure = Structure(nodes[cells(FIRST_NODE)], subsets[cells(FIRST_SUBSET_CELL)], taken_starts)
    leaves = cells(FIRST_LEAF)
    values = value_matrix(forest.leaves, forest.width)[leaves]
    return Forest(structure, as_leaves(values), forest.sizes[leaves], forest.width)
