"""The charge on categorical tests, against a slow counterpart."""

import numpy as np
import pytest

from smrf_cli.engine.pct.kernels import cutting
from smrf_cli.engine.pct.kernels.layout import LEAF
from tests.engine.pct.helpers import grown


@pytest.mark.parametrize("seed", range(10))
def test_cutting_keeps_the_most_profitable_subtree(seed):
    random = np.random.default_rng(seed)
    X = random.integers(0, 2, (120, 6)).astype(float)
    y = 2 * (X[:, 0] != X[:, 1]) + random.normal(size=120)
    tree, charged = grown(X, y, np.ones(120)), np.arange(6) < 5 + seed % 2

    def best(index):
        """The subtree's profit, and the rows of each of its leaves."""
        node, rows = tree.nodes[index], tree.rows_of(index)
        if node["feature"] == LEAF:
            return 0, [sorted(rows)]
        (left, left_leaves), (right, right_leaves) = best(node["child"]), best(node["child"] + 1)
        means = [y[rows][X[rows, node["feature"]] == side].mean() for side in (0, 1)]
        gain = len(rows) * np.var(np.where(X[rows, node["feature"]], *means))
        profit = gain / y[rows].var(ddof=1) - 2.1 + left + right if charged[node["feature"]] else np.inf
        return (profit, left_leaves + right_leaves) if profit > 0 else (0, [sorted(rows)])

    cut = tree.cut_back(cutting.worthwhile(tree.nodes, tree.extents, charged[tree.nodes["feature"]], 2.1))
    leaves = [sorted(cut.rows_of(node)) for node in cut.leaf_nodes()]
    assert sorted(leaves) == sorted(best(0)[1])
    assert 1 < cut.leaf_count < tree.leaf_count
