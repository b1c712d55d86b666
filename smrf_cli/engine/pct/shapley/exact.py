"""TreeSHAP for a sum of trees whose leaves hold vectors. `kernels/paths.py` has the equations."""

import numpy as np
from scipy import sparse

from smrf_cli.engine.aligned import aligned_zeros
from smrf_cli.engine.pct.forest import Forest, dense_rows
from smrf_cli.engine.pct.kernels.layout import LEAF
from smrf_cli.engine.pct.kernels.routing import FIRST_LEAF, FIRST_NODE
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.pct.shapley.kernels import paths
from smrf_cli.engine.pct.shapley.kernels.paths import ROWS, UNWANTED
from smrf_cli.engine.threads import Threads

MOST_SUMS = 2**23  # that a thread holds. Past these, the outputs take several passes.


class TreeShapley:
    """Of `scale` times the sum of a forest's first `count` trees: 1 / count for their mean, or a learning rate."""

    def __init__(self, forest: Forest, count: int, scale: float) -> None:
        self._width = forest.width
        self._scale = scale
        starts = forest.structure.starts[: count + 1]
        features = forest.structure.nodes["feature"][: starts[-1, FIRST_NODE]]
        is_tested = np.bincount(features[features != LEAF]) > 0
        self.features = np.flatnonzero(is_tested)  # any other contributes nothing

        leaf_counts = np.diff(starts[:, FIRST_LEAF])
        covers = np.empty(len(features))
        extremes = np.zeros(count, paths.EXTREMES)
        paths.survey(forest.structure, forest.sizes, np.zeros(leaf_counts.max(), paths.STEP), covers, extremes)
        self._depth = int(extremes["depth"].max())
        point_counts = (extremes["distinct"] + 1) // 2
        places = np.cumsum(is_tested) - 1
        self._trees = paths.Trees(
            forest.structure, forest.leaves, covers, point_counts, *_gauss_legendre(point_counts), places
        )
        leaf_shares = forest.sizes[: leaf_counts.sum()] / np.repeat(covers[starts[:-1, FIRST_NODE]], leaf_counts)
        self.base = scale * _weighted_sum(forest, leaf_shares)  # by output: what is expected if no feature is known

    def contributions(self, values: Matrix, outputs: np.ndarray, threads: Threads) -> np.ndarray:
        """(rows, `features`, outputs), for some distinct outputs."""
        out = np.zeros((values.shape[0], len(self.features), len(outputs)))
        if not out.size:
            return out
        per_pass = max(MOST_SUMS // (len(self.features) * ROWS), 1)

        def explain_block(rows: slice) -> None:
            block = dense_rows(values, rows)
            columns = np.zeros((len(self.features), ROWS))
            columns[:, : len(block)] = block[:, self.features].T
            for first in range(0, len(outputs), per_pass):
                some = slice(first, first + per_pass)
                sums = self._sums(columns, len(block), outputs[some])
                np.multiply(np.moveaxis(sums, -1, 0), self._scale, out=out[rows, :, some])

        threads.map(explain_block, (slice(first, first + ROWS) for first in range(0, len(out), ROWS)))
        return out

    def _sums(self, columns: np.ndarray, row_count: int, outputs: np.ndarray) -> np.ndarray:
        places = np.full(self._width, UNWANTED)
        places[outputs] = np.arange(len(outputs))
        sums = aligned_zeros((len(self.features), len(outputs), ROWS))
        paths.add_contributions(self._trees, columns, row_count, places, self._new_path(len(outputs)), sums)
        return sums[:, :, :row_count]

    def _new_path(self, outputs: int) -> paths.Path:
        length = self._depth + 1
        points = self._trees.points.shape[1]
        path = paths.Path(
            steps=np.zeros(length, paths.STEP),
            goes_right=aligned_zeros((length, ROWS)),
            passes=aligned_zeros((length, ROWS)),
            products=aligned_zeros((length, points, ROWS)),
            factors=np.zeros((length, points)),
            places=np.zeros(outputs, np.int64),
            values=np.zeros(outputs),
        )
        path.steps["share"][0] = path.passes[0] = path.products[0] = 1
        return path


def _gauss_legendre(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points and weights on 0 to 1. Row n has the rule of n points, if n is among the counts."""
    points, weights = np.zeros((2, counts.max() + 1, counts.max()))
    for count in np.unique(counts[counts > 0]):
        roots, root_weights = np.polynomial.legendre.leggauss(count)
        points[count, :count] = (roots + 1) / 2
        weights[count, :count] = root_weights / 2
    return points, weights


def _weighted_sum(forest: Forest, weights: np.ndarray) -> np.ndarray:
    """Of the first leaves' values."""
    leaves = forest.leaves
    shape = len(leaves.dense), forest.width - leaves.dense.shape[1]
    labels = sparse.csr_array((leaves.values, leaves.columns, leaves.starts), shape)
    count = len(weights)
    return np.concatenate([np.einsum("l,lo->o", weights, leaves.dense[:count]), weights @ labels[:count]])
