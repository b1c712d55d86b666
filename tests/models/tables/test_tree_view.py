"""The view of a fitted tree, against the rows that its conditions pick."""

import numpy as np
import pandas as pd
import pytest

from smrf_cli import AutoForestRegressor, InputError, PCTForestRegressor, PCTRegressor
from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.models import registry
from smrf_cli.models.kinds.pct import PCTSettings
from smrf_cli.models.tables.data import TableData


def sites(seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"ph": random.normal(size=300), "soil": random.choice(list("abcde"), 300), "wet": random.random(300) < 0.5}
    )
    y = np.column_stack([X.ph + 2 * X.soil.isin(["b", "d"]), X.wet + X.ph**2]) + random.normal(0, 0.1, (300, 2))
    return X.assign(ph=X.ph.mask(random.random(300) < 0.1), soil=X.soil.mask(random.random(300) < 0.1)), y


def holds(condition, X):
    cells = X[condition.feature]
    if condition.threshold is not None:
        known = cells <= condition.threshold
    else:
        known = cells.notna() if condition.levels is None else cells.astype(str).isin(condition.levels)
    return np.where(cells.isna(), condition.holds_if_missing, known)


@pytest.mark.parametrize("seed", range(5))
def test_paths_pick_the_rows_of_each_leaf(seed):
    X, y = sites(seed)
    model = PCTRegressor(f_test=1, min_samples_leaf=5).fit(X, y)
    (tree,), leaves = model.trees_, model.apply(X)[:, 0]
    paths = list(tree.paths())
    assert len(paths) == (len(tree) + 1) / 2 > 10
    for node, steps in paths:
        rows = np.all([holds(step.condition, X) == step.holds for step in steps], axis=0)
        np.testing.assert_array_equal(rows, leaves == tree.leaf_number(node))
        assert tree.cover(node) == rows.sum()
        np.testing.assert_allclose(tree.value(node), y[rows].mean(axis=0), atol=1e-5)
    np.testing.assert_array_equal(tree.apply(X.iloc[:, ::-1]), leaves)
    with pytest.raises(InputError, match="expecting 3 features"):
        tree.apply(np.zeros((5, 1)))
    assert tree.cover(0) == len(X)
    np.testing.assert_allclose(tree.value(0), y.mean(axis=0), atol=1e-5)


def test_a_forest_is_the_mean_of_its_leaves():
    X, y = sites(0)
    model = PCTForestRegressor(n_estimators=4, random_state=0).fit(X, y)
    votes = []
    for tree, leaves in zip(model.trees_, model.apply(X).T, strict=True):
        values = {tree.leaf_number(node): tree.value(node) for node, _ in tree.paths()}
        votes.append([values[leaf] for leaf in leaves])
    np.testing.assert_allclose(model.predict(X), np.mean(votes, axis=0), atol=1e-5)
    with pytest.raises(InputError, match="no trees on the features themselves"):
        AutoForestRegressor(n_estimators=12).fit(X, y).apply(X)


def test_one_set_of_columns_is_clustered_and_another_predicted():
    x = np.random.default_rng(0).random((200, 2))
    clustered = Targets.of_numbers(1.0 * (x[:, :1] > 0.5), ["side"])
    data = TableData(Table(x, ["a", "b"]), Targets.of_numbers(x[:, 1:], ["y"]), clustered)
    model = registry.learn(PCTSettings(f_test=0.01), data)
    assert [len(model.trees[0]), model.trees[0].condition(0).feature] == [3, "a"]
    means = pd.Series(x[:, 1]).groupby(x[:, 0] > 0.5).transform("mean")
    np.testing.assert_allclose(model.scores(x)[:, 0], means, atol=1e-6)
