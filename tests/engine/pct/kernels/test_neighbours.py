"""Sharpened votes against their formula."""

import numpy as np
import pytest
from scipy import sparse

from smrf_cli.engine.pct.kernels.neighbours import add_sharpened
from smrf_cli.engine.pct.training import make_outputs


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


@pytest.mark.parametrize("power", [1.0, 1.5, 2.5])
def test_a_sharpened_vote_is_the_mean_weighted_by_closeness_to_the_power(power):
    random = np.random.default_rng(0)
    weights = random.uniform(0.5, 3, 40)
    numbers = random.normal(size=(40, 3))
    numbers[::3, 1] = np.nan
    numbers[:, 2] = np.nan
    labels = random.random((40, 4)) < 0.3
    # Three trees of five leaves each.
    members = np.vstack([np.arange(5)[:, None] == random.permutation(40) % 5 for _ in range(3)])
    in_leaves = members * weights / (members @ weights)[:, None]
    reached = random.integers(5, size=(3, 20)) + 5 * np.arange(3)[:, None]
    means = np.array([0, 0, 7.0])
    shares = np.array([0.2, 0.5, 1, 0.7, 0.7, 0.7, 0.7])

    pulls = weights * (in_leaves[reached].sum(axis=0) / weights) ** power
    truth = np.ma.masked_invalid(np.hstack([numbers, labels]))
    expected = np.array([np.ma.average(truth, axis=0, weights=each).filled(7.0) for each in pulls])

    listed = sparse.csr_array(in_leaves)
    leaves = make_outputs(np.zeros((15, 0)), listed)._replace(values=listed.data.astype(np.float32))
    sums = np.ones((20, 7))
    add_sharpened(reached, leaves, make_outputs(numbers, sparse.csr_array(labels)), means, weights, power, shares, sums)
    np.testing.assert_allclose(sums, 1 + shares * expected, atol=1e-6)
