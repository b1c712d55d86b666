"""The grower of long tables' forests, node by node against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist

from smrf_cli import PCTForestClassifier, PCTForestRegressor
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.histograms import grower
from smrf_cli.engine.pct.histograms.grower import LEAST_ROWS, HistogramGrower, histogram_records
from smrf_cli.engine.pct.histograms.kernels.layout import MOST_ORDERED
from smrf_cli.engine.pct.kernels.layout import LEAF, Limits
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.training import make_channels, make_outputs
from smrf_cli.engine.threads import Threads
from tests.engine.pct.helpers import training_of

ROWS = 900
ALL = 1000  # features or levels of a tree


@pytest.fixture(autouse=True)
def _guarded(guard_scratch):
    guard_scratch(grower)


def features_of(random, few_valued=False):
    """More than a group of eight, with gaps, ties, a constant and a column of gaps."""
    values = random.normal(size=(ROWS, 11))
    values[:, 1] = np.maximum(values[:, 1], 0.5)
    values[:, 2] = (20 * values[:, 2]).round()
    values[:, 3] = values[:, 3] > 0
    values[:, 4:6] = 1
    values = np.floor(np.clip(values, -6, 6)) if few_valued else values
    values[random.random(values.shape) < [0, 0, 0.1, 0, 0, 0.3, 1, 0.2, 0, 0, 0.6]] = np.nan
    return values


def as_stored(targets):
    return targets.astype(np.float32).astype(np.float64)


def grow(values, targets, weights, limits, allowed=None, nominal=()):
    ranks = rank_features(values, np.isin(np.arange(values.shape[1]), nominal), Threads())
    records = np.column_stack([np.zeros(len(values)), targets]).astype(np.float32)
    histograms = HistogramGrower(ranks, records, limits)
    histograms.grow(np.ones(len(values)))  # whatever this leaves in the scratch must not matter
    return histograms.grow(weights, 1, allowed)


def gains_of(sides, targets, weights, min_leaf):
    residuals = weights[:, None] * (targets - weights @ targets / weights.sum())
    left = sides @ weights
    right = ~sides @ weights
    allowed = np.minimum(left, right) >= min_leaf
    return ((sides[allowed] @ residuals) ** 2).sum(axis=1) * weights.sum() / (left * right)[allowed]


def all_sides(values):
    below = [column <= np.unique(column)[:, None] for column in values.T]
    return np.vstack(below + [sides | np.isnan(column) for sides, column in zip(below, values.T, strict=True)])


def assert_consistent(tree, values, targets, min_leaf):
    """Each gain and weight is that of the node's rows, and routing finds the leaves that growing did."""
    for index, node in enumerate(tree.nodes):
        rows = tree.rows_of(index)
        assert tree.extents["weight"][index] == pytest.approx(tree.weights[rows].sum())
        if node["feature"] != LEAF:
            left = np.isin(rows, tree.rows_of(node["child"]))
            gains = gains_of(left[None], targets[rows], tree.weights[rows], min_leaf)
            assert gains == pytest.approx([node["gain"]], abs=1e-4 * tree.extents["squares"][index])
    assert sorted(tree.rows_of(0)) == np.flatnonzero(tree.weights).tolist()
    leaves = Forest.of(tree, tree.average(make_outputs(targets), 0), targets.shape[1]).reach(values, range(1))[0]
    assert all((leaves[tree.rows_of(node)] == leaf).all() for leaf, node in enumerate(tree.leaf_nodes()))


@pytest.mark.parametrize(("channels", "min_leaf"), [(1, 1), (1, 7), (3, 2.5)])
@pytest.mark.parametrize("few_valued", [False, True])
def test_splits_are_the_best_in_small_nodes_and_on_few_values_and_otherwise_near_it(channels, min_leaf, few_valued):
    random = np.random.default_rng([channels, few_valued])
    values = features_of(random, few_valued)
    targets = np.nan_to_num(np.tanh(values), nan=1) @ random.normal(size=(11, channels))
    targets = as_stored(targets + random.normal(size=targets.shape))
    weights = random.choice([0, 0.5, 1, 1, 3.25], ROWS)
    tree = grow(values, targets, weights, Limits(ALL, min_leaf, ALL, 0.0, False))
    assert_consistent(tree, values, targets, min_leaf)
    shares = []
    for index, node in enumerate(tree.nodes):
        rows = tree.rows_of(index)
        best = gains_of(all_sides(values[rows]), targets[rows], weights[rows], min_leaf).max(initial=0)
        if few_valued or len(rows) <= MOST_ORDERED:
            assert node["gain"] == pytest.approx(best, rel=1e-4, abs=1e-9)
        else:
            shares.append(node["gain"] / best)
    assert few_valued or np.mean(shares) > 0.97


@pytest.mark.parametrize("min_leaf", [0.5, 4])
def test_categories_are_parted_into_their_best_subsets(min_leaf):
    random = np.random.default_rng(0)
    nominal = [0, 1, 9]
    values = np.floor(random.random((ROWS, 11)) * [3, 5, 2, 2, 2, 2, 2, 2, 4, 6, 9]) * 2
    values[random.random(values.shape) < [0, 0.2, *[0] * 7, 0.1, 0.1]] = np.nan
    targets = np.sin(np.nan_to_num(values, nan=1)[:, nominal] * 2).sum(axis=1, keepdims=True)
    targets = as_stored(targets + random.normal(size=targets.shape))
    weights = random.choice([0, 0.5, 1, 3.25], ROWS)
    tree = grow(values, targets, weights, Limits(ALL, min_leaf, ALL, 0.0, False), nominal=nominal)
    assert tree.nodes["nominal"].sum() > 20
    assert_consistent(tree, values, targets, min_leaf)
    if min_leaf > 0.5:  # the best subset that is heavy enough need not be a run of the order
        return
    codes = np.nan_to_num(values[:, nominal] / 2, nan=6).astype(int)
    subsets = np.vstack([np.arange(64)[:, None] >> column & 1 for column in codes.T]).astype(bool)
    sides = np.vstack([subsets, all_sides(np.delete(values, nominal, axis=1))])
    for index, node in enumerate(tree.nodes):
        rows = tree.rows_of(index)
        best = gains_of(sides[:, rows], targets[rows], weights[rows], min_leaf).max(initial=0)
        assert node["gain"] == pytest.approx(best, rel=1e-4, abs=1e-9)


def test_categories_may_outnumber_the_bins():
    random = np.random.default_rng(0)
    values = random.integers(0, 600, (ROWS, 1)).astype(float)
    targets = as_stored(1.03 ** random.permutation(600)[values.astype(int)])
    tree = grow(values, targets, np.ones(ROWS), Limits(ALL, 1.0, 6, 0.0, False), nominal=[0])
    assert_consistent(tree, values, targets, 1.0)


@pytest.mark.parametrize("effect", [0, 2])
def test_many_categories_are_tested_only_where_they_beat_chance(effect):
    random = np.random.default_rng(0)
    codes = random.integers(0, 200, ROWS)
    values = np.column_stack([codes, random.normal(size=(ROWS, 7))])
    targets = values[:, 1] + effect * random.normal(size=200)[codes] + 2 * random.normal(size=ROWS)
    weights = random.poisson(size=ROWS).astype(float)
    limits = Limits(3, 1.0, 1, 0.0, False)
    ranks = rank_features(values, np.arange(8) == 0, Threads())
    stumps = HistogramGrower(ranks, np.column_stack([np.zeros(ROWS), targets]).astype(np.float32), limits)
    roots = np.array([stumps.grow(weights, seed).nodes["feature"][0] for seed in range(50)])
    assert LEAF not in roots
    assert (roots == 0).mean() > 0.2 if effect else (roots == 0).mean() == 0


@pytest.mark.parametrize("step", [-2.9, 0.1234, 3.1])
def test_a_step_is_found_exactly_and_pure_nodes_are_leaves(step):
    values = np.random.default_rng(0).normal(size=(20_000, 3))
    targets = 0.1 + (values[:, 1:2] > step)
    tree = grow(values, targets, np.full(len(values), 0.7), Limits(ALL, 0.5, ALL, 0.0, False))
    assert len(tree.nodes) == 3
    assert ((values[:, 1] > tree.nodes["threshold"][0]) == (values[:, 1] > step)).all()


def test_rows_of_almost_no_weight_are_routed_as_they_were_split():
    random = np.random.default_rng(0)
    values = features_of(random, few_valued=True)
    targets = as_stored(random.normal(size=(ROWS, 1)))
    tree = grow(values, targets, random.choice([1e-30, 1], ROWS), Limits(3, 1.0, ALL, 0.0, False))
    assert_consistent(tree, values, targets, 1.0)


def test_only_allowed_features_are_tested_and_constants_are_not_counted():
    random = np.random.default_rng(0)
    values = np.column_stack([np.ones((ROWS, 20)), random.normal(size=(ROWS, 2))])
    tree = grow(values, values[:, 20:21], np.ones(ROWS), Limits(1, 1.0, 3, 0.0, False), np.arange(22) != 20)
    assert tree.nodes["feature"][tree.nodes["feature"] != LEAF].tolist() == [21] * (len(tree.nodes) // 2)
    assert 4 <= tree.leaf_count <= 8


def test_random_tests_are_consistent():
    random = np.random.default_rng(0)
    values = features_of(random)
    targets = as_stored(random.normal(size=(ROWS, 1)))
    tree = grow(values, targets, random.choice([0, 1.0, 2.0], ROWS), Limits(10, 1.0, ALL, 0.0, True))
    assert tree.leaf_count == np.count_nonzero(tree.weights)
    assert_consistent(tree, values, targets, 1.0)


def test_random_thresholds_are_uniform_in_the_values_and_gaps_go_either_way():
    values = np.append(np.linspace(0, 1, 200) ** 4, np.nan)[:, None]
    records = np.column_stack([values, np.arange(len(values))]).astype(np.float32)
    ranks = rank_features(values, np.zeros(1, bool), Threads())
    histograms = HistogramGrower(ranks, records, Limits(1, 1.0, 1, 0.0, True))
    roots = np.array([histograms.grow(np.ones(len(values)), seed).nodes[0] for seed in range(500)])
    assert np.quantile(roots["threshold"], [0.25, 0.5, 0.75]) == pytest.approx([0.25, 0.5, 0.75], abs=0.07)
    assert roots["missing_left"].mean() == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(("classes", "width"), [(2, 2), (4, 4), (16, 16), (17, None)])
def test_classes_take_one_channel_fewer_and_keep_their_distances(classes, width):
    random = np.random.default_rng(0)
    holds = np.eye(classes)[random.integers(0, classes, LEAST_ROWS)]
    label_weights = random.uniform(0.5, 2, classes)
    nothing = np.zeros((LEAST_ROWS, 0))
    channels = make_channels(nothing, make_outputs(nothing, sparse.csr_array(holds)), label_weights)
    training = replace(training_of(holds + 1, holds[:, 0]), channels=channels)
    records = histogram_records(training, Limits(ALL, 1.0, ALL, 0.0, False))
    if width is None:
        assert records is None
    else:
        assert records.shape == (LEAST_ROWS, width)
        assert pdist(records[:100]) == pytest.approx(pdist(holds[:100] * label_weights**0.5), abs=1e-6)


def test_short_tables_gaps_in_targets_and_categories_with_several_targets_keep_the_exact_grower():
    values = np.random.default_rng(0).integers(1, 4, (LEAST_ROWS, 2)).astype(float)
    limits = Limits(ALL, 1.0, ALL, 0.0, False)
    training = training_of(values, values[:, 0])
    is_first = np.arange(LEAST_ROWS) == 0
    with_categories = replace(training, ranks=rank_features(values, np.array([True, False]), Threads()))
    assert histogram_records(with_categories, limits) is not None
    assert histogram_records(with_categories, limits._replace(random_tests=True)) is None
    for other in (
        replace(training, weights=1.0 - is_first),
        replace(with_categories, channels=make_channels(values, training.outputs, np.zeros(0))),
        training_of(values, np.where(is_first, np.nan, values[:, 0])),
    ):
        assert histogram_records(other, limits) is None


@pytest.mark.parametrize("kind", [PCTForestRegressor, PCTForestClassifier])
def test_a_long_tables_forest_is_as_accurate_as_the_exact_one_on_any_threads(kind, monkeypatch):
    random = np.random.default_rng(0)
    X, test_X = random.normal(size=(2, LEAST_ROWS, 6))
    y, test_y = (each[:, 0] * each[:, 1] + (each[:, 2] > 1) for each in (X, test_X))
    if kind is PCTForestClassifier:
        y = y > 0
        test_y = test_y > 0
    forest = kind(20, max_features=3, n_jobs=2, random_state=0)
    scores = forest.fit(X, y).scores(test_X)
    accuracy = forest.score(test_X, test_y)
    assert np.array_equal(forest.set_params(n_jobs=1).fit(X, y).scores(test_X), scores)
    monkeypatch.setattr(grower, "LEAST_ROWS", LEAST_ROWS + 1)
    assert not np.array_equal(forest.fit(X, y).scores(test_X), scores)
    assert accuracy == pytest.approx(forest.score(test_X, test_y), abs=0.02)
