"""The ridge regressions against refitting, and the projections' inputs and credit."""

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from smrf_cli.engine.pct import projections, ridge
from smrf_cli.engine.pct.outliers import Fences
from tests.engine.pct.helpers import training_of

GROUPINGS = {
    "rows": None,
    "each its own": np.arange(60),
    "two": np.arange(60) % 2,
    "three": np.arange(60) % 3,
    "unequal": np.maximum(np.arange(60) - 50, 0),
}


def sample_of(groups):
    random = np.random.default_rng(0)
    inputs, weights = random.normal(size=(60, 4)), random.lognormal(size=60)
    targets = np.sin(inputs[:, :2]) + 0.3 * random.normal(size=(60, 2))
    centred = (each - np.average(each, axis=0, weights=weights) for each in (inputs, targets))
    return ridge.Sample(*centred, weights / weights.mean(), groups)


def refitted(model, sample):
    groups = np.arange(60) if sample.groups is None else sample.groups
    predicted = np.empty_like(sample.targets)
    for group in set(groups):
        held = groups == group
        model.fit(sample.inputs[~held], sample.targets[~held], sample.weights[~held])
        predicted[held] = model.predict(sample.inputs[held])
    return predicted


def error_of(predicted, sample):
    return sample.weights @ ((predicted - sample.targets) ** 2).sum(axis=1)


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_linear_ridge_equals_the_best_of_refitting_without_each_group(grouping):
    sample = sample_of(GROUPINGS[grouping])
    unit = 2 * np.average(sample.inputs**2, axis=0, weights=sample.weights).sum()
    options = [refitted(Ridge(penalty * unit), sample) for penalty in ridge.PENALTIES]
    best = min(options, key=lambda each: error_of(each, sample))
    np.testing.assert_allclose(ridge.linear_ridge(sample).left_out, best, atol=1e-6)


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_kernel_ridge_equals_the_best_of_refitting_without_each_group(grouping, monkeypatch):
    monkeypatch.setattr(ridge, "KERNELS", [(0.5, 1), (5, 1)])
    monkeypatch.setattr(ridge, "PENALTIES", np.array([0.01, 0.3, 10]))
    sample = sample_of(GROUPINGS[grouping])
    mean = 2 * sample.inputs.var(axis=0).sum()
    options = [
        refitted(KernelRidge(penalty, kernel="rbf", gamma=rate / mean), sample)
        for rate, _ in ridge.KERNELS
        for penalty in ridge.PENALTIES
    ]
    best = min(options, key=lambda each: error_of(each, sample))
    np.testing.assert_allclose(ridge.kernel_ridge(sample)[1].left_out, best, atol=1e-6)


@pytest.mark.parametrize("group_count", [3, 100])
def test_rows_beyond_the_sample_are_predicted_without_their_group(group_count, monkeypatch):
    """A group's rows are equal, so those outside the sample must get just what those within it get."""
    monkeypatch.setattr(projections, "MOST_ROWS", 150)
    random = np.random.default_rng(0)
    groups = np.arange(600) % group_count
    X, y = random.normal(size=(group_count, 30))[groups], random.normal(size=group_count)[groups]
    y += X[:, 0]
    training = training_of(X, y, random.uniform(0.5, 1.5, 600), groups)
    by_projection = projections.fit_projection(training, random)[1]
    by_kernel = projections.fit_kernel(X, y[:, None], groups, 150, random)[1]
    for features in (by_projection, by_kernel):
        np.testing.assert_allclose(features, features[groups], atol=1e-5)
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


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([*range(50), 99999, -9999, np.nan], [*range(50), 49, 0, np.nan]),
        ([*range(50), 9999, 99999], [*range(50), 49, 49]),
        ([0] * 97 + [1, 2, 99999], [0] * 97 + [1, 2, 2]),
        ([0] * 99 + [1], None),  # a rare flag
        ([0] * 99 + [0.001, 1, 2, 5], None),  # rare amounts
        ([*range(30), *range(9000, 9010)], None),  # too many to be outliers
        (2.0 ** np.arange(40), None),  # a long tail
        ([1, 2, 3, 900], None),  # too few to tell
        ([np.nan] * 20, None),
    ],
)
def test_only_values_beyond_a_gap_are_outliers(values, expected):
    column = np.array(values, float)[:, None]
    np.testing.assert_array_equal(Fences.around(column).winsorise(column)[:, 0], expected or values)
