import numpy as np
import pytest
from scipy import sparse

from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.kernels.layout import LEAF, Limits
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.supervision.columns import FEATURE_DIRECTIONS, feature_columns
from smrf_cli.engine.pct.supervision.growing import FOR_FOREST, AllRows, Mixture
from smrf_cli.engine.pct.training import Training, make_channels, make_outputs
from smrf_cli.engine.threads import Threads

NOMINAL = np.array([False, False, False, True])


def mixture(seed, gaps=False, groups=None):
    random = np.random.default_rng(seed)
    values = np.column_stack([random.normal(size=(90, 3)), random.integers(4, size=90)])
    values[:, 1] += values[:, 0]
    targets = values[:, 2:] + random.normal(size=(90, 2))
    if gaps:
        values[random.random(values.shape) < 0.1] = np.nan
        targets[random.random(90) < 0.2, 1] = np.nan
    all_weights = random.uniform(0.5, 1.5, 90)
    weights = all_weights * (np.arange(90) % 3 == 0)
    outputs = make_outputs(targets)
    ranks = rank_features(values, NOMINAL, Threads(), weights)
    channels = make_channels(targets, outputs, np.zeros(0))
    training = Training(values, ranks, channels, outputs, np.ones(2), weights, groups=groups)
    return Mixture(training, AllRows.of(values, NOMINAL, all_weights, Threads()))


def squares(columns, weights):
    total = 0.0
    for column in columns.T:
        known = ~np.isnan(column) & (weights > 0)
        if known.any():
            total += weights[known] @ (column[known] - np.average(column[known], weights=weights[known])) ** 2
    return total


@pytest.mark.parametrize("supervision", [0, 0.3, 0.8])
@pytest.mark.parametrize("seed", range(4))
def test_the_root_has_the_least_mixed_impurity_of_all_thresholds(seed, supervision):
    mixed = mixture(seed)
    training = mixed.training
    values = training.values
    weights = mixed.all_rows.weights
    blocks = [values[:, :1], values[:, 1:2], values[:, 2:3], np.eye(4)[values[:, 3].astype(int)]]

    def share_left(columns, own, goes_left):
        return (squares(columns, own * goes_left) + squares(columns, own * ~goes_left)) / squares(columns, own)

    def impurity(goes_left):
        of_features = np.mean([share_left(block, weights, goes_left) for block in blocks])
        of_targets = share_left(training.outputs.dense, training.weights, goes_left)
        return supervision * of_targets + (1 - supervision) * of_features

    grower = mixed.at(supervision, FOR_FOREST).grower(Limits(4, 0.1, 1, 0.0, False))
    root = grower.grow(training.weights, allowed=~NOMINAL).nodes[0]
    best = min(impurity(column <= value) for column in values[:, :3].T for value in column)
    assert impurity(values[:, root["feature"]] <= root["threshold"]) == pytest.approx(best, rel=1e-5)


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_the_tree_is_one_on_the_labelled_rows_with_their_gains(seed, gaps):
    mixed = mixture(seed, gaps)
    training = mixed.training
    weights = training.bag(seed)
    tree = mixed.at(0.3, FOR_FOREST).grower(Limits(2, 2.0, 99, 0.0, False)).grow(weights, seed)
    reached = Forest.of_means(training, tree).reach(training.values, range(1))[0]
    assert tree.leaf_count > 3
    for leaf, node in enumerate(tree.leaf_nodes()):
        assert set(tree.rows_of(node)) == set(np.flatnonzero((reached == leaf) & (weights > 0)))
    for index, (node, extent) in enumerate(zip(tree.nodes, tree.extents, strict=True)):
        rows = tree.rows_of(index)
        assert extent["weight"] == pytest.approx(weights[rows].sum())
        assert extent["weight"] >= (1 if node["feature"] == LEAF else 4) - 1e-5
        assert extent["squares"] == pytest.approx(squares(training.outputs.dense[rows], weights[rows]), abs=1e-9)
        if node["feature"] != LEAF:
            below = tree.extents["squares"][node["child"] : node["child"] + 2].sum()
            assert node["gain"] == pytest.approx(extent["squares"] - below, rel=1e-5, abs=1e-9)


def test_a_group_that_is_left_out_gives_no_unlabelled_rows_either():
    groups = np.arange(90) // 30
    mixed = mixture(0, groups=groups)
    training = mixed.training
    grower = mixed.at(0.2, FOR_FOREST).grower(Limits(4, 1.0, 99, 0.0, False))
    tests = grower.grow(training.weights * (groups > 0)).nodes
    numeric = tests[(tests["feature"] != LEAF) & ~tests["nominal"]]
    assert len(numeric) > 3
    for test in numeric:
        seen = training.values[groups > 0, test["feature"]]
        assert np.isclose((seen + seen[:, None]) / 2, test["threshold"], rtol=0, atol=1e-12).any()


def test_wide_features_become_their_leading_components_whether_dense_or_sparse():
    random = np.random.default_rng(0)
    values = np.repeat(random.random((200, 5)) < 0.2, 20, axis=1) * random.uniform(1, 2, (200, 100))
    scaled = (values - values.mean(axis=0)) / values.std(axis=0)
    exact = np.linalg.svd(scaled, compute_uv=False)
    for given in (values, sparse.csr_array(values)):
        columns = feature_columns(given, np.zeros(100, bool), np.ones(200))
        assert columns.values.shape == (200, FEATURE_DIRECTIONS)
        assert columns.variance == pytest.approx(100)
        assert np.linalg.norm(columns.values, axis=0)[:5] == pytest.approx(exact[:5])


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_constant_and_empty_features_count_nothing(container):
    values = np.column_stack([np.full(20, 0.1), np.full(20, np.nan), np.arange(20.0), np.zeros(20)])
    values[3, 2] = np.nan
    columns = feature_columns(container(values), np.array([False, False, False, True]), np.ones(20))
    assert columns.variance == pytest.approx(1)
    assert columns.values.var(axis=0).sum() == pytest.approx(1)
