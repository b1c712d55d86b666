"""Leaves' errors against brute force."""

import numpy as np
from scipy import sparse

from smrf_cli.engine.pct.kernels.prototypes import add_errors
from smrf_cli.engine.pct.training import make_outputs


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
