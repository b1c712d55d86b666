"""The beam's kernels against whole-array arithmetic."""

import numpy as np
import pytest
from scipy import sparse

from smrf_cli.engine.pct.beam.kernels import clusters

ROWS = np.array([1, 4, 5, 8, 11], np.uint32)
WEIGHTS = np.linspace(0.5, 2, 12)


def test_a_prototype_is_the_mean_of_the_known_values_or_else_stays():
    random = np.random.default_rng(0)
    dense = random.normal(size=(12, 3))
    dense[4, 0] = dense[ROWS, 2] = np.nan
    labels = sparse.csr_array(random.random((12, 2)) < 0.5)
    scales = np.array([0.5, 3])
    prototype = np.full(5, 7.0)
    points = clusters.Points(WEIGHTS, dense, labels.indptr.astype(np.int64), labels.indices.astype(np.uint32), scales)
    weight, explained = clusters.average(ROWS, points, *np.empty((2, 5)), prototype)

    values = np.ma.masked_invalid(np.hstack([dense, labels.toarray() * scales])[ROWS])
    means = np.ma.average(values, axis=0, weights=WEIGHTS[ROWS])
    np.testing.assert_allclose(prototype, means.filled(7))
    assert weight == pytest.approx(WEIGHTS[ROWS].sum())
    assert explained == pytest.approx((WEIGHTS[ROWS, None] * values * means).sum())


def test_distances_are_summed_over_the_rows_for_each_tree():
    random = np.random.default_rng(0)
    owners = np.array([0, 0, 1, 1, 1])
    leaves = np.column_stack([random.integers(0, 2, 12), random.integers(2, 5, 12)]).astype(np.uint32)
    prototypes = random.normal(size=(5, 3))
    prototype = random.normal(size=3)
    found = np.zeros(2)
    stacked = clusters.StackedLeaves(leaves, owners, prototypes, np.ones(5))
    clusters.add_squared_distances(ROWS, WEIGHTS, prototype, stacked, found)
    np.testing.assert_allclose(found, WEIGHTS[ROWS] @ ((prototypes[leaves[ROWS]] - prototype) ** 2).sum(axis=2))
