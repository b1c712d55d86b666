"""Bags of groups, and weights in ranks, votes, errors and the embedding."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from smrf_cli.engine.pct.grower import Grower
from smrf_cli.engine.pct.kernels.layout import Limits
from smrf_cli.engine.pct.kernels.neighbours import add_sharpened
from smrf_cli.engine.pct.kernels.prototypes import add_errors
from smrf_cli.engine.pct.medoids import embed
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.training import make_channels, make_outputs
from smrf_cli.engine.threads import Threads
from tests.engine.pct.helpers import training_of


def grouped(sizes):
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    return groups, training_of(np.zeros((len(groups), 1)), np.zeros(len(groups)), groups=groups)


@pytest.mark.parametrize("sizes", [[4] * 30, [500] + [1] * 9])
def test_bags_draw_whole_groups(sizes):
    groups, training = grouped(sizes)
    firsts = np.unique(groups, return_index=True)[1]
    for seed in range(20):
        bag = training.bag(seed)
        np.testing.assert_array_equal(bag, bag[firsts][groups])
        np.testing.assert_array_equal(training.out_of_bag(seed), bag == 0)
        assert bag[firsts].sum() == len(sizes)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_few_groups_give_varied_bags_and_are_left_out_whole(count):
    groups, training = grouped([20] * count)
    bags = np.array([training.bag(seed) for seed in range(400)])
    left_out = np.array([training.out_of_bag(seed) for seed in range(400)])
    assert len(np.unique(bags, axis=0)) == 400
    for bag, left in zip(bags, left_out, strict=True):
        np.testing.assert_array_equal(left, np.bincount(groups, bag)[groups] == 0)
    assert left_out.mean() == pytest.approx((1 - 1 / count) ** count, abs=0.04)


@pytest.mark.parametrize("density", [0.05, 0.8])
def test_ranks_without_weightless_rows_grow_the_tree_of_the_other_rows(density):
    random = np.random.default_rng(0)
    X = random.integers(1, 5, (300, 20)) * (random.random((300, 20)) < density) * 1.0
    y, usable = random.normal(size=(300, 1)), random.random(300) < 0.5
    X[~usable] = random.normal(size=X[~usable].shape)

    def nodes(X, y, weights):
        ranks = rank_features(X, np.zeros(20, bool), Threads(), weights)
        channels = make_channels(y, make_outputs(y), np.zeros(0))
        return Grower(ranks, channels, Limits(4, 1.0, 100, 0.0, False)).grow(weights, 1).nodes.tolist()

    assert nodes(X, y, usable * 1.0) == nodes(X[usable], y[usable], np.ones(usable.sum()))


def test_sharpening_treats_a_weight_as_repeated_rows():
    def vote(leaves, targets, weights):
        pulls = np.array(leaves) * weights
        pulls = sparse.csr_array(pulls / pulls.sum(axis=1, keepdims=True))
        listed = make_outputs(np.zeros((2, 0)), pulls)._replace(values=pulls.data.astype(np.float32))
        outputs, out = make_outputs(np.array(targets)[:, None]), np.zeros((1, 1))
        add_sharpened(np.array([[0], [1]]), listed, outputs, np.zeros(1), weights, 2.5, np.ones(1), out)
        return out[0, 0]

    repeated = vote([[1, 1, 1, 0], [0, 0, 1, 1]], [5, 5, 1, 2], np.ones(4))
    assert vote([[1, 1, 0], [0, 1, 1]], [5, 1, 2], np.array([2.0, 1, 1])) == pytest.approx(repeated)


def test_errors_equal_brute_force():
    random = np.random.default_rng(0)
    numbers, labels = random.normal(size=(30, 2)), random.random((30, 3)) < 0.4
    numbers[3, 1] = np.nan
    means, shares = random.normal(size=(4, 2)), sparse.csr_array(random.choice([0, 0.25, 1], (4, 3)))
    leaves = make_outputs(means, shares)._replace(values=shares.data.astype(np.float32))
    reached, rows, bins = random.integers(4, size=30), random.permutation(30), random.integers(2, size=30)
    weights, error_weights, errors = random.random(30), random.random(5), np.zeros((2, 5))
    outputs = make_outputs(numbers, sparse.csr_array(labels))
    losses = add_errors(leaves, outputs, reached, rows, bins, weights, error_weights, errors)
    differences = np.hstack([means, shares.toarray()])[reached] - np.hstack([numbers, labels])[rows]
    squares = weights[:, None] * np.nan_to_num(differences) ** 2
    np.testing.assert_allclose(losses, squares @ error_weights)
    np.testing.assert_allclose(errors, np.eye(2)[bins].T @ squares)


def test_the_embedding_keeps_the_directions_of_the_heavy_rows():
    points = np.random.default_rng(0).normal(size=(200, 150))
    distances, weights = cdist(points, points, "sqeuclidean"), np.where(np.arange(200) % 5, 1e-4, 5)
    heavy = embed(distances, weights)[0].dense[::5]
    expected = distances[::5, ::5] / distances.mean()
    np.testing.assert_allclose(cdist(heavy, heavy, "sqeuclidean"), expected, atol=0.01)
