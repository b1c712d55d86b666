"""Bags of groups, and the three roles of columns."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse

from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.beam.search import BeamSearcher
from smrf_cli.engine.pct.forest import Forest, grow_forest, tree_seeds
from smrf_cli.engine.pct.grower import Grower
from smrf_cli.engine.pct.kernels.layout import Limits
from smrf_cli.engine.pct.pruning import grow_pruned
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.training import Training, make_channels, make_outputs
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


LIMITS = Limits(4, 2.0, 2, 0.0, False)


def single_tree(training):
    folds = [Fold.testing(np.arange(200) % 3 == fold) for fold in range(3)]
    tree = grow_pruned(training, LIMITS, [0.001, 0.01], folds, Threads()).tree
    return Forest.of_means(training, tree)


def forest(training):
    return grow_forest(training, LIMITS, tree_seeds(0, 3), False, Threads(), partial(Forest.of_means, training))


def beam(training, similarity="take_one", beta=0.0):
    found = BeamSearcher(training, LIMITS, 3, 0.002, 7, similarity, beta).search()
    return Forest.of_means(training, found.trees[0])


def roles(clustered_labels):
    """The channels follow the first two features. The outputs, a number with gaps and 3 labels, follow the others."""
    random = np.random.default_rng(0)
    X = random.choice([-2.0, -1, 1, 2], (200, 4))
    sides = X[:, :2] > 0
    numbers = np.where(random.random(200) < 0.2, np.nan, X[:, 2])[:, None]
    labels = X[:, 3:] > [-2, 0, 1]
    if clustered_labels:
        channels = make_channels(np.zeros((200, 0)), make_outputs(numbers, sparse.csr_array(sides)), np.ones(2))
    else:
        channels = make_channels(sides, make_outputs(sides), np.zeros(0))
    ranks = rank_features(X, np.zeros(4, bool), Threads())
    training = Training(X, ranks, channels, make_outputs(numbers, sparse.csr_array(labels)), np.ones(4), np.ones(200))
    return training, sides @ [1, 2], np.hstack([numbers, labels])


@pytest.mark.parametrize("clustered_labels", [False, True])
@pytest.mark.parametrize("learn", [single_tree, forest, beam, partial(beam, similarity="take_two", beta=0.01)])
def test_channels_decide_the_splits_and_outputs_fill_the_leaves(learn, clustered_labels):
    training, clusters, truth = roles(clustered_labels)
    expected = np.array([np.nanmean(truth[clusters == cluster], axis=0) for cluster in clusters])
    np.testing.assert_allclose(learn(training).predict(training.values, Threads()), expected, atol=1e-6)


def test_a_sample_without_any_value_of_an_output_predicts_its_mean_though_the_channels_have_no_gaps():
    training, _, truth = roles(clustered_labels=False)
    tree = Grower(training.ranks, training.channels, LIMITS).grow(np.isnan(truth[:, 0]).astype(float))
    np.testing.assert_allclose(training.average(tree).dense, np.nanmean(truth[:, 0]))
