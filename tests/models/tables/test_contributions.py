from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from smrf_cli import PCT, AutoForest, Baseline, Beam, Boosting, PCTForest, PCTRegressor, Rule, load_model, save_model
from smrf_cli.engine.boosting import shapley
from smrf_cli.engine.pct.shapley import exact, sampled
from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError
from smrf_cli.models.tables.data import feature_values
from smrf_cli.models.tables.reasons.contributions import contributions
from tests.helpers import table


def shapley_by_subsets(worth, count):
    """(features, outputs), from the definition."""
    worths = {known: worth(known) for size in range(count + 1) for known in combinations(range(count), size)}
    values = np.zeros((count, len(worths[()])))
    for known, without in worths.items():
        for feature in set(range(count)) - set(known):
            values[feature] += (
                (worths[tuple(sorted({*known, feature}))] - without) / count / comb(count - 1, len(known))
            )
    return values, worths[()]


def expectation(view, row):
    """What a tree predicts from some of a row's features, where the others follow the training weight."""
    tests = [node for node in range(len(view)) if not view.is_leaf(node)]
    conditions = {node: view.condition(node) for node in tests}
    covers = [view.cover(node) for node in range(len(view))]
    leaves = view.leaf_values()

    def holds(condition):
        value = row[condition.feature]
        if pd.isna(value):
            return condition.holds_if_missing
        if condition.levels is not None:
            return value in condition.levels
        return condition.threshold is None or value <= condition.threshold

    def below(node, known):
        if node not in conditions:
            return leaves[view.leaf_place(node)]
        holding, failing = view.children(node)
        if view.features.positions[conditions[node].feature] in known:
            return below(holding if holds(conditions[node]) else failing, known)
        return sum(below(child, known) * covers[child] for child in (holding, failing)) / covers[node]

    return lambda known: below(0, known)


def gappy_rows(random, rows):
    X = pd.DataFrame(
        {
            "depth": random.normal(size=rows),
            "count": random.integers(4, size=rows).astype(float),
            "soil": random.choice(list("abcde"), rows),
            "slope": random.normal(size=rows),
            "side": random.choice(["north", "south"], rows),
        }
    )
    y = pd.DataFrame(
        {
            "mass": X.depth * X.soil.isin(["a", "d"]) + X["count"] + random.normal(size=rows),
            "form": np.where(X.slope * X.depth > 0, "tall", random.choice(["low", "flat"], rows)),
        }
    )
    return X.mask(random.random(X.shape) < 0.15), y


def assert_sums(model, X):
    found = contributions(model.model_, X)
    assert np.abs(found.values).max() > 0
    sums = found.base + found.values.sum(axis=1) + found.limits
    np.testing.assert_allclose(sums, model.scores(X), atol=1e-10, rtol=1e-10)
    return found


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from(["whole", "shrunken", "forest"]))
def test_contributions_equal_brute_force_with_gaps_categories_and_weights(seed, form):
    random = np.random.default_rng(seed)
    X, y = gappy_rows(random, 40)
    model = {
        "whole": PCT(f_test=1),
        "shrunken": PCT(f_test=1, shrinkage=5),
        "forest": PCTForest(2, random_state=seed),
    }[form].fit(X, y, sample_weight=random.uniform(0.2, 3, len(X)))
    new, _ = gappy_rows(random, 35)
    found = assert_sums(model, new)
    for row in (0, 34):  # of two blocks
        by_tree = [shapley_by_subsets(expectation(view, new.iloc[row]), X.shape[1]) for view in model.trees_]
        np.testing.assert_allclose(found.values[row], np.mean([values for values, _ in by_tree], axis=0), atol=1e-10)
        np.testing.assert_allclose(found.base, np.mean([base for _, base in by_tree], axis=0), atol=1e-10)


@pytest.mark.parametrize("task", ["regression", "dag"])
@pytest.mark.parametrize(
    "model",
    [
        PCTForest(5, random_state=0),
        PCTForest(3, per_target=True, random_state=0),
        PCTForest(5, vote="majority", random_state=0),
        Beam(width=3, alpha=0.001, max_nodes=7),
        Beam(width=3, alpha=0.001, max_nodes=7, predict_with="vote"),
        Rule(max_rules=4, random_state=0),
        Boosting(n_estimators=60, random_state=0),
    ],
    ids=repr,
)
def test_contributions_sum_to_the_scores(model, task):
    X, y = table(task, rows=100)
    found = assert_sums(model.fit(X, y), X)
    needs_limits = task == "dag" and (model.per_target or isinstance(model, Rule | Boosting))
    assert found.limits.any() == needs_limits


@pytest.mark.parametrize("per_target", [False, True])
def test_boosted_contributions_equal_brute_force_and_are_rescaled_for_classes(per_target, monkeypatch):
    X, y = gappy_rows(np.random.default_rng(0), 300)
    y = y.assign(side=X.side, deep=(X.depth > 0) * 1)
    model = Boosting(n_estimators=8, learning_rate=0.5, per_target=per_target, random_state=0).fit(X, y)
    found = assert_sums(model, X[:40])
    assert not found.limits.any()
    for target in ("form", "side"):  # what one level gains, the others lose
        np.testing.assert_allclose(found.values[:, :, model.targets_.columns[target]].sum(axis=2), 0, atol=1e-12)
    monkeypatch.setattr(shapley, "MOST_SUMS", 100)
    level = found.outputs.index("form=tall")
    some = contributions(model.model_, X[:40], [level, 0], jobs=2)
    np.testing.assert_allclose(some.values, found.values[:, :, [level, 0]], atol=1e-12)
    if not per_target:
        summed = sum(shapley_by_subsets(expectation(view, X.iloc[0]), X.shape[1])[0] for view in model.trees_)
        np.testing.assert_allclose(found.values[0, :, 0], summed[:, 0], atol=1e-7)
        label = found.outputs.index("deep")
        shares = found.values[0, :, label] / found.values[0, :, label].sum()
        np.testing.assert_allclose(shares, summed[:, label] / summed[:, label].sum(), atol=1e-6)


def test_chosen_outputs_threads_and_passes_change_nothing(monkeypatch):
    X, y = gappy_rows(np.random.default_rng(0), 100)
    model = PCTForest(3, per_target=True, random_state=0).fit(X, y).model_
    whole = contributions(model, X)
    monkeypatch.setattr(exact, "MOST_SUMS", 1)
    some = contributions(model, X[7:], [3, 0, 1], jobs=2)
    assert some.outputs == ["form=tall", "mass", "form=flat"]
    np.testing.assert_array_equal(some.values, whole.values[7:, :, [3, 0, 1]])


def test_a_deep_tree_on_sparse_features_stays_exact():
    X = sparse.eye_array(150, format="csr")
    model = PCTRegressor(f_test=1, min_samples_leaf=1).fit(X, 1.05 ** np.arange(150))
    assert len(model.trees_[0].lineage.tests_by_depth) > 100
    assert_sums(model, X[:8])


def test_a_model_without_tests_has_only_a_base():
    X, y = table(rows=20)
    found = contributions(Baseline().fit(X, y).model_, X)
    assert not found.values.any()
    np.testing.assert_allclose(found.base, y.numbers.mean(axis=0))


def test_auto_forest_is_sampled_against_rows_that_its_file_keeps(tmp_path):
    X, y = gappy_rows(np.random.default_rng(0), 80)
    model = AutoForest(n_estimators=16, random_state=0).fit(X, y)
    found = assert_sums(model, X[:4])
    assert not found.limits.any()
    save_model(model, tmp_path / "model.smrf")
    loaded = load_model(tmp_path / "model.smrf").model_
    np.testing.assert_allclose(contributions(loaded, X[3:4]).values, found.values[3:], atol=1e-12)
    loaded.background = None
    with pytest.raises(InputError, match="Train it again"):
        contributions(loaded, feature_values(X, loaded.features))


def test_a_walk_and_its_reverse_are_exact_where_features_act_in_pairs(monkeypatch):
    def predict(rows):
        return np.column_stack([rows[:, 0] * rows[:, 1] + rows[:, 2] ** 2, rows[:, 1] * rows[:, 3]])

    monkeypatch.setattr(sampled, "MOST_STEP_CELLS", 12)
    start = np.array([1.0, 2, 3, 4])
    row = np.array([5.0, -1, 3, 2])
    walks = sampled.SampledShapley(predict, np.array([start, start]), np.arange(4))
    expected, _ = shapley_by_subsets(lambda known: predict(np.where(np.isin(range(4), known), row, start)[None])[0], 4)
    np.testing.assert_allclose(walks.contributions(row[None], np.arange(2), Threads())[0], expected)
