"""Every node of whole trees against brute force, at sizes that reach each search: pairs, sorting and bins."""

import numpy as np
import pytest
from scipy import sparse

from smrf_cli.engine.pct import scratch
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.grower import Grower
from smrf_cli.engine.pct.kernels.layout import LEAF, Limits
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.training import make_channels, make_outputs
from smrf_cli.engine.threads import Threads

ROWS = 700
NOMINAL = 0  # the feature


def features_of(random, layout):
    def sometimes(values, share, other=0.0):
        return np.where(random.random(ROWS) < share, values, other)

    normal = random.normal(size=(6, ROWS))
    columns = [
        sometimes(random.integers(0, 4, ROWS), 0.5),
        *normal[:2],
        sometimes(normal[2], 0.8, np.nan),
        sometimes(np.exp(normal[3]), 0.6),
        sometimes(normal[4], 0.3),
        sometimes(random.integers(0, 6, ROWS), 0.9, np.nan),
        sometimes(1.0, 0.3),
        (4 * normal[5]).round(),
        sometimes(1.0, 0.7, np.nan),
    ]
    return np.column_stack(columns + [np.zeros(ROWS)] * (90 if layout == "sparse" else 0))


def best_gain(values, targets, weights, min_leaf):
    residuals = weights[:, None] * (targets - weights @ targets / weights.sum())
    sides = [np.isin(values[:, NOMINAL], np.flatnonzero(bits >> np.arange(4) & 1))[None] for bits in range(8)]
    for column in values.T[1:10]:
        below = column <= np.unique(column)[:, None]
        sides += [below, below | np.isnan(column)]
    sides = np.vstack(sides)
    left = sides @ weights
    allowed = np.minimum(left, ~sides @ weights) >= min_leaf
    squares = ((sides[allowed] @ residuals) ** 2).sum(axis=1)
    return (squares * weights.sum() / (left * (weights.sum() - left))[allowed]).max(initial=0)


@pytest.mark.parametrize("layout", ["dense", "sparse"])
@pytest.mark.parametrize(("numbers", "labels"), [(1, 0), (8, 0), (13, 0), (30, 0), (0, 12), (3, 60)])
@pytest.mark.parametrize("signal", [0, 1])
def test_every_node_takes_the_best_split(layout, numbers, labels, signal, guard_scratch):
    guard_scratch(scratch)
    random = np.random.default_rng([numbers, labels, signal, len(layout)])
    values, min_leaf = features_of(random, layout), [1, 2.5, 7][(numbers + signal) % 3]
    drive = np.nan_to_num(values[:, :10], nan=2) @ random.normal(size=(10, numbers + labels)) * signal / 5
    drive += random.normal(size=drive.shape)
    dense, holds = drive[:, :numbers], drive[:, numbers:] > np.linspace(0, 3, labels)
    label_weights, weights = random.uniform(0.5, 2, labels), random.choice([0, 0.5, 1, 1, 3.25], ROWS)
    outputs, targets = make_outputs(dense, sparse.csr_array(holds)), np.hstack([dense, holds * label_weights**0.5])
    ranks = rank_features(values, np.arange(values.shape[1]) == NOMINAL, Threads())
    assert bool(len(ranks.row_starts)) == (layout == "sparse")
    grower = Grower(ranks, make_channels(dense, outputs, label_weights), Limits(1000, min_leaf, 1000, 0.0, False))
    grower.grow(np.ones(ROWS))  # whatever this leaves in the scratch must not matter
    tree = grower.grow(weights)

    def squares(rows):
        return weights[rows] @ ((targets[rows] - weights[rows] @ targets[rows] / weights[rows].sum()) ** 2).sum(axis=1)

    for index, node in enumerate(tree.nodes):
        rows = tree.rows_of(index)
        children = [rows] if node["feature"] == LEAF else [tree.rows_of(node["child"] + side) for side in (0, 1)]
        gain, best = (
            squares(rows) - sum(map(squares, children)),
            best_gain(values[rows], targets[rows], weights[rows], min_leaf),
        )
        assert gain == pytest.approx(best, abs=2e-5 * squares(rows) + 1e-12)
    forest = Forest.of(tree, tree.average(outputs, labels), numbers + labels)
    for form in (values, sparse.csr_array(values)):
        leaves = forest.reach(form, range(1))[0]
        assert all((leaves[tree.rows_of(node)] == leaf).all() for leaf, node in enumerate(tree.leaf_nodes()))
