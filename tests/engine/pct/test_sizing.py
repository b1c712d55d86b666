"""Subtrees, shrunken leaves and the errors by size, against slow and obvious counterparts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct import sizing
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.kernels.layout import LEAF, Limits
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.shrinking import shrunken_leaves
from smrf_cli.engine.pct.subtrees import NestedTrees, best_subtree
from smrf_cli.engine.pct.ties import break_ties
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads
from smrf_cli.models.settings import Weighting
from smrf_cli.models.tables.channels import encode

LIMITS = Limits(2**30, 1.0, 2**30, 0.0, False)
seeds = st.integers(0, 10**6)


def problem(seed, rows=24, features=3, as_sparse=False):
    """Weighted rows with two numbers, one of which has gaps, and two labels."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features))
    Y = X[:, :1] + random.normal(size=(rows, 4))
    Y[:, 2:] = Y[:, 2:] > 0
    Y[::3, 1] = np.nan
    targets = Targets.of(Table(Y, list("abcd"), {}), ["c", "d"])
    weights = random.integers(1, 4, rows).astype(float)
    values = sparse.csr_array(X * (X > 0)) if as_sparse else X
    ranks = rank_features(values, np.zeros(features, bool), Threads(), weights)
    return Training(values, ranks, *encode(targets, Weighting(), weights), weights), Y


def predictions(training, tree, shrinkage):
    forest = Forest.of(tree, shrunken_leaves(training, tree, shrinkage), training.width)
    return forest.predict(training.values, Threads())


def total_gain(tree):
    return tree.nodes["gain"][tree.nodes["feature"] != LEAF].sum(dtype=float)


def all_subtrees(nodes, index=0):
    """Each one's leaves and gain."""
    found = [(1, 0.0)]
    if nodes["feature"][index] != LEAF:
        left, right = (all_subtrees(nodes, nodes["child"][index] + side) for side in range(2))
        found += [(a + b, float(nodes["gain"][index]) + g + h) for a, g in left for b, h in right]
    return found


@given(seeds)
def test_subtrees_are_the_best_of_their_size_or_cost(seed):
    training, _ = problem(seed, rows=12)
    tree = training.grower(LIMITS).grow(training.weights)
    every = all_subtrees(tree.nodes)
    sizes = np.arange(1, tree.leaf_count + 1)
    best = np.array([max(gain for leaves, gain in every if leaves == size) for size in sizes])
    assert [total_gain(best_subtree(tree, size)) for size in sizes] == pytest.approx(best)
    nested = [NestedTrees.of(tree).up_to(size).tree for size in sizes]
    assert [each.leaf_count for each in nested] == sizes.tolist()
    gains = np.array([total_gain(each) for each in nested])
    for cost in np.geomspace(0.01, 100, 20):
        assert (gains - cost * sizes).max() == pytest.approx((best - cost * sizes).max())


@given(seeds, st.sampled_from([0.0, 0.5, 10.0]))
def test_each_child_borrows_from_its_sibling(seed, shrinkage):
    training, Y = problem(seed)
    tree = training.grower(LIMITS).grow(training.weights)

    def predict(row, y, index):
        def mean_and_weight(node):
            rows = [each for each in tree.rows_of(node) if not np.isnan(y[each])]
            weight = training.weights[rows].sum()
            return (training.weights[rows] @ y[rows] / weight if rows else np.nan), weight

        if tree.nodes["feature"][index] == LEAF:
            return mean_and_weight(index)[0]
        left = tree.nodes["child"][index]
        child, sibling = (left, left + 1) if row in tree.rows_of(left) else (left + 1, left)
        _, weight = mean_and_weight(child)
        sibling_mean, other = mean_and_weight(sibling)
        if not weight:
            return sibling_mean
        if not other:
            return predict(row, y, child)
        precision = weight * other / (weight + other)
        borrowed = shrinkage / (precision + shrinkage) * other / (weight + other)
        return (1 - borrowed) * predict(row, y, child) + borrowed * sibling_mean

    expected = [[predict(row, y, 0) for y in Y.T] for row in range(len(Y))]
    np.testing.assert_allclose(predictions(training, tree, shrinkage), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_the_curve_is_that_of_fitting_each_size_in_each_fold(seed):
    training, Y = problem(seed, rows=60)
    held_out = [np.arange(60) % 4 == fold for fold in range(4)]

    def error(weights, scored, leaves, shrinkage):
        tree = NestedTrees.of(training.grower(LIMITS).grow(weights)).up_to(leaves).tree
        return scored @ np.nan_to_num((predictions(training, tree, shrinkage) - Y) ** 2) @ training.error_weights

    sized = sizing.grow_sized(training, LIMITS, list(map(Fold.testing, held_out)), 8, [0.0, 2.0, 9.0], Threads())
    samples = [(training.weights * ~held, training.weights * held) for held in held_out]
    expected = np.array([sum(error(*each, leaves, sized.shrinkage) for each in samples) for leaves in range(1, 9)])
    np.testing.assert_allclose(sized.curve.held_out_error, expected / expected[0], rtol=1e-5)
    fitted = training.weights @ np.nan_to_num((predictions(training, sized.tree, 0) - Y) ** 2) @ training.error_weights
    of_stump = error(training.weights, training.weights, 1, 0)
    assert sized.curve.training_error[sized.tree.leaf_count - 1] == pytest.approx(fitted / of_stump, rel=1e-5)


@pytest.mark.parametrize("as_sparse", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_ties_go_to_the_best_feature_and_move_no_row(seed, as_sparse):
    training, _ = problem(seed, features=30, as_sparse=as_sparse)
    X = training.values.toarray() if as_sparse else training.values
    tree = training.grower(LIMITS).grow(training.weights)
    untied = break_ties(training, tree, LIMITS)
    np.testing.assert_allclose(predictions(training, untied, 1.0), predictions(training, tree, 1.0), atol=1e-6)
    assert sorted(untied.nodes["feature"]) != sorted(tree.nodes["feature"])
    gains = training.grower(LIMITS).root_gains(training.weights)
    for test in untied.nodes[untied.nodes["feature"] != LEAF]:
        left, right = (X[untied.rows_of(test["child"] + side)] for side in range(2))
        assert left[:, test["feature"]].max() <= test["threshold"] < right[:, test["feature"]].min()
        alike = [f for f in range(30) if max(left[:, f]) < min(right[:, f]) or max(right[:, f]) < min(left[:, f])]
        assert gains[test["feature"]] == gains[alike].max()
