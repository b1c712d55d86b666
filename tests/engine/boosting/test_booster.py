"""The kernels against slow references, through boosters that are told which trees to grow."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse

from smrf_cli.engine.boosting import bins, importance, learning
from smrf_cli.engine.boosting.booster import Booster
from smrf_cli.engine.boosting.kernels import leaves
from smrf_cli.engine.boosting.kernels.histograms import LEAST_GAIN
from smrf_cli.engine.boosting.kernels.layout import NONE, PENALTY, TERM, TREE_PLAN, TreeLimits
from smrf_cli.engine.boosting.outputs import ScaledOutputs
from smrf_cli.engine.boosting.schedule import Plan
from smrf_cli.engine.boosting.sums import Link, take_trees, value_matrix
from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.kernels.layout import LEAF
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.training import Training, make_outputs, weighted_variances
from smrf_cli.engine.threads import Threads

MIN_LEAF = 4.5  # which no sum of these tests' whole weights ties with


def training_of(X, Y, nominal=(), weights=None):
    weights = np.ones(len(Y)) if weights is None else weights
    ranks = rank_features(X, np.isin(range(X.shape[1]), nominal), Threads(), np.ones(len(Y)))
    outputs = make_outputs(Y.reshape(len(Y), -1))
    return Training(X, ranks, None, outputs, np.ones(outputs.dense.shape[1]), weights)


def grown(training, numeric_count=1, depth=1, leads=(0,), rate=1.0, row_share=1.0):
    """One tree for each lead, which is a place among the outputs. Rows without weight are held out."""
    rows = np.arange(len(training.weights))
    outputs = ScaledOutputs(training, Link(numeric_count, []), rows)
    binned = bins.bin_features(training.ranks, rows, 1, Threads())
    booster = Booster(binned, outputs, training.weights, TreeLimits(16, MIN_LEAF, row_share), seed=1)
    for lead in leads:
        terms = np.array([(lead, 0, 1.0)], TERM)
        booster.grow(Plan(terms, np.array([(0, 1, depth, rate)], TREE_PLAN), outputs.importances > 0))
    return booster.finish(np.full(len(outputs.columns), len(leads))), booster, outputs


def gain(y, weights, left):
    if min(weights[left].sum(), weights[~left].sum()) < MIN_LEAF:
        return 0
    residuals = (y - np.average(y, weights=weights)) / np.sqrt(np.cov(y, aweights=weights, ddof=0))
    excess = weights[left] @ residuals[left]
    return excess**2 * weights.sum() / (weights[left].sum() + PENALTY) / (weights[~left].sum() + PENALTY)


def goes_left(model, X):
    return model.trees.reach(X, range(1))[0] == 0


@pytest.mark.parametrize("seed", range(30))
def test_a_stump_finds_the_best_cut_with_ties_gaps_and_weights(seed):
    random = np.random.default_rng(seed)
    X = random.integers(-5, 20, (80, 3)) * (random.random((80, 3)) < [1, 1, 0.3]) / 4
    X[random.random(X.shape) < [0, 0.2, 0.05]] = np.nan
    y = random.normal(size=80) + np.nan_to_num(X[:, seed % 3], nan=random.normal()) / 2
    weights = random.integers(0, 4, 80).astype(float)
    cuts = [
        (column <= value) | (np.isnan(column) & gaps_left)
        for column in X.T
        for value, gaps_left in product(np.unique(column[~np.isnan(column)]), [False, True])
    ]
    best = max(gain(y, weights, left) for left in cuts)
    assert best > LEAST_GAIN
    model, _, _ = grown(training_of(X, y, weights=weights))
    assert gain(y, weights, goes_left(model, X)) == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize("seed", range(10))
def test_a_threshold_is_refined_to_between_two_values(seed):
    random = np.random.default_rng(seed)
    x = np.sort(random.lognormal(size=400))
    last = random.integers(60, 340)
    y = (np.arange(400) > last) * 1.0
    if seed % 2:
        x[random.choice(np.flatnonzero((y == seed % 4 // 2) & (abs(np.arange(400) - last) > 1)), 20)] = np.nan
    model, _, _ = grown(training_of(x[:, None], y))
    assert model.trees.structure.nodes[0]["threshold"] == pytest.approx(x[last : last + 2].mean())
    np.testing.assert_array_equal(goes_left(model, x[:, None]), y == 0)


@pytest.mark.parametrize("seed", range(10))
def test_categories_part_as_the_best_subset_does(seed):
    random = np.random.default_rng(seed)
    codes = np.arange(420) % 7
    y = random.permutation(7)[codes] + 0.3 * random.normal(size=420)
    X = np.where(codes == 6, np.nan, codes)[:, None]
    weights = np.ones(420)
    best = max(gain(y, weights, np.array(subset)[codes]) for subset in product([False, True], repeat=7))
    model, _, _ = grown(training_of(X, y, nominal=[0]))
    assert gain(y, weights, goes_left(model, X)) == pytest.approx(best, rel=1e-4)


def mixed(seed, rows=600):
    """Three numbers and two labels, with gaps everywhere. Columns 3 and 4 are categories."""
    random = np.random.default_rng(seed)
    X = np.column_stack(
        [
            random.normal(size=rows),
            random.integers(5, size=rows),
            random.normal(size=rows) * (random.random(rows) < 0.25),
            random.integers(4, size=rows),
            random.zipf(1.3, size=rows) % 70,
        ]
    )
    signal = np.sin(2 * X[:, 0]) + X[:, 1] * (X[:, 3] == 1) / 2 + X[:, 2] + X[:, 4] % 2
    Y = np.outer(signal, [1, 0.4, 0, 1, -0.5]) + random.normal(size=(rows, 5))
    Y[:, 3:] = Y[:, 3:] > 0.5
    X[random.random(X.shape) < 0.1] = np.nan
    Y[random.random(Y.shape) < 0.1] = np.nan
    return X, Y, random.integers(0, 4, rows) / 2


def slow_leaves(trees, reached, residuals, weights, is_class, is_lead):
    """Of one output in the first tree, at a rate of 1, by the equations of `kernels/leaves.py`."""
    nodes = trees.structure.nodes
    weights = weights * ~np.isnan(residuals)
    residuals = np.nan_to_num(residuals)
    curvatures = weights * (abs(residuals) * (1 - abs(residuals)) if is_class else 1)
    penalty = leaves.CLASS_PENALTY if is_class else PENALTY
    dispersion = weights @ residuals**2 / curvatures.sum()
    values = np.zeros(reached.max() + 1)
    statistics = []

    def rows_of(node):
        child = nodes[node]["child"]
        return reached == child if nodes[node]["feature"] == LEAF else rows_of(child) | rows_of(child + 1)

    def step(rows, prior, penalty):
        return (weights[rows] @ residuals[rows] - prior * curvatures[rows].sum()) / (curvatures[rows].sum() + penalty)

    def descend(node, value):
        child = nodes[node]["child"]
        if nodes[node]["feature"] == LEAF:
            values[child] = value
            return
        steps = {each: step(rows_of(each), step(rows_of(node), 0, 0), penalty) for each in (child, child + 1)}
        fall = sum(own**2 * (curvatures[rows_of(each)].sum() + penalty) for each, own in steps.items())
        statistic = fall / dispersion
        statistics.append(statistic)
        for each, own in steps.items():
            descend(each, value + own * (1 if is_lead else max(1 - leaves.CHARGE / statistic, 0)))

    descend(0, step(rows_of(0), 0, penalty))
    evidence = np.maximum(np.array(statistics) - leaves.CHARGE, 0).sum()
    return values * (is_lead or evidence > leaves.LEAST_EVIDENCE)


@pytest.mark.parametrize("seed", range(4))
def test_leaves_hold_shrunken_newton_steps(seed):
    X, Y, weights = mixed(seed)
    model, _, _ = grown(training_of(X, Y, [3, 4], weights), numeric_count=3, depth=3)
    reached = model.trees.reach(X, range(1))[0]
    residuals = Y - model.link.scores(model.base[None].copy())
    found = value_matrix(model.trees.leaves, 5).toarray()
    assert found[:, [0, 3]].all()
    assert not found[:, 2].any()  # noise takes nothing from another's tree
    for column in range(5):
        expected = slow_leaves(model.trees, reached, residuals[:, column], weights, column >= 3, column == 0)
        np.testing.assert_allclose(found[:, column], expected, atol=1e-4)
    np.testing.assert_allclose(model.trees.sizes, np.bincount(reached, weights))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("seed", range(4))
def test_stored_trees_leave_the_residuals_that_the_kernel_kept(seed, form, monkeypatch):
    monkeypatch.setattr(bins, "MOST_LEVELS", 40)
    X, Y, weights = mixed(seed, 2500)
    training = training_of(form(X), Y, [3, 4], weights)
    model, booster, outputs = grown(training, 3, depth=6, leads=[0, 8, 1, 9, 2] * 4, rate=0.3, row_share=0.6)
    assert set(model.trees.structure.nodes["feature"]) == {LEAF, *range(5)}
    kept = np.hstack(booster._residuals.cells)[:, outputs.columns != NONE]
    units = np.append(np.sqrt(weighted_variances(Y[:, :3], weights)), [1, 1])
    np.testing.assert_allclose(kept * units, Y - model.predict(form(X), Threads()), atol=1e-4)


def test_taken_trees_sum_to_the_whole():
    X, Y, weights = mixed(0)
    trees = grown(training_of(X, Y, [3, 4], weights), 3, depth=3, leads=[0, 8, 1, 9, 0])[0].trees
    parts = [take_trees(trees, np.array(some)) for some in ([3, 0], [1, 2, 4])]
    summed = sum(len(part) * part.predict(X, Threads()) for part in parts)
    np.testing.assert_allclose(summed, len(trees) * trees.predict(X, Threads()), atol=1e-12)


def test_permutation_importance_equals_predicting_again(monkeypatch):
    X, Y, weights = mixed(0)
    X[:, 0] = np.where(np.isnan(X[:, 0]), np.arange(len(X)), X[:, 0])  # which tells all rows apart
    training = training_of(X, Y, [3, 4], weights)
    tests = [(np.arange(len(X)) % 4 == fold) & (weights > 0) for fold in range(2)]
    folds = [Fold(~test & (weights > 0), test) for test in tests]
    learned = learning.boost(training, Link(3, []), folds, learning.BoostingOptions(most_turns=10), 0, Threads())
    seen = []
    moves = importance._moves

    def watched(model, leaves, values, shifts):
        seen.append((model, values, shifts))
        return moves(model, leaves, values, shifts)

    monkeypatch.setattr(importance, "_moves", watched)
    found = importance.permutation(learned, training, 0, Threads())
    row_of = {row.tobytes(): place for place, row in enumerate(X)}
    errors = np.zeros((6, 5))
    for model, values, shifts in seen:
        rows = [row_of[row.tobytes()] for row in values]
        for feature in range(6):
            permuted = values.copy()
            if feature < 5:
                permuted[:, feature] = np.roll(values[:, feature], -shifts[feature])
            errors[feature] += weights[rows] @ np.nan_to_num(model.predict(permuted, Threads()) - Y[rows]) ** 2
    np.testing.assert_allclose(found.errors, errors[5])
    np.testing.assert_allclose(found.rises, errors[:5] - errors[5], atol=1e-8)
    np.testing.assert_allclose(found.importance, (errors[:5] - errors[5]).sum(axis=1) / errors[5].sum())
