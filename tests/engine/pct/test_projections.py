"""The projections' held-out features, components and credit."""

import numpy as np
import pytest
from scipy import sparse

from smrf_cli.engine.pct import projections
from smrf_cli.engine.pct.components import principal_scores
from smrf_cli.engine.pct.outliers import Fences
from tests.engine.pct.helpers import training_of


@pytest.mark.parametrize("group_count", [3, 100])
def test_rows_beyond_the_sample_are_predicted_without_their_group(group_count, monkeypatch):
    """A group's rows are equal, so those outside the sample must get just what those within it get."""
    monkeypatch.setattr(projections, "MOST_FITTED_ROWS", 150)
    random = np.random.default_rng(0)
    groups = np.arange(600) % group_count
    X, y = random.normal(size=(group_count, 30))[groups], random.normal(size=group_count)[groups]
    y += X[:, 0]
    training = training_of(X, y, random.uniform(0.5, 1.5, 600), groups)
    by_projection = projections.fit_projection(training, random)[1]
    np.testing.assert_allclose(by_projection, by_projection[groups], atol=1e-5)
    assert np.corrcoef(by_projection[:, 0], y)[0, 1] < 0.75


@pytest.mark.parametrize("exponent", [1, 0.5])
def test_credit_follows_the_slopes_that_differences_measure(exponent):
    random = np.random.default_rng(0)
    centres = random.uniform(-1, 1, (40, 3)) * [1, 2, 3]
    projection = projections.Projection(
        columns=np.array([0, 1, 3]),
        scaling=np.repeat([[np.nan], [0], [1]], 3, axis=1),
        fences=np.array(Fences.none(3)),
        linear=random.normal(size=(3, 1)),
        centres=centres,
        kernel=np.array([0.3, exponent]),
        dual=random.normal(size=(40, 2)),
    )
    points, gains = np.insert(centres, 2, 0, axis=1), np.array([1.0, 2, 4])
    changes = np.array([projection.apply(points + step) - projection.apply(points - step) for step in 1e-3 * np.eye(4)])
    effects = (changes**2).mean(axis=1) * points.var(axis=0)[:, None]
    np.testing.assert_allclose(projection.credit(gains, 4), effects / effects.sum(axis=0) @ gains, rtol=1e-3)


@pytest.mark.parametrize("rows", [30, 400])
def test_the_randomised_components_hold_nearly_all_that_the_exact_ones_do(rows):
    labels = (np.random.default_rng(0).random((rows, 300)) < 0.5 / np.arange(1, 301) ** 0.8).astype(float)
    scores = principal_scores(sparse.csc_array(labels), projections.COMPONENTS)
    left, sizes, _ = np.linalg.svd(labels, full_matrices=False)
    np.testing.assert_allclose(np.abs(scores[:, :5]), np.abs(left * sizes)[:, :5], atol=0.03)
    assert (scores**2).sum() == pytest.approx((sizes[: projections.COMPONENTS] ** 2).sum(), rel=0.02)
