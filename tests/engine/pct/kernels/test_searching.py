"""The best split against brute force. Several splits may tie, so the tests compare the impurity reached."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

from smrf_cli import PCT, Hierarchy, PCTForestRegressor, PCTRegressor
from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.engine.pct.distances import pairwise
from smrf_cli.engine.pct.forest import dense_rows

KINDS = ["numeric", "nominal", "labels", "mixed", "tree", "dag", "series"]


def random_features(random, rows, mostly_zero):
    values = np.column_stack([random.integers(0, size, rows) for size in (2, 5, 4, 6, 10 * rows)]).astype(float)
    values[:, 1] -= random.integers(3)
    values[random.random(values.shape) < 0.15 * random.integers(2)] = np.nan
    if mostly_zero:
        values = np.hstack([values * (random.random(values.shape) < 0.5), np.zeros((rows, 60))])
    names = [f"x{index}" for index in range(values.shape[1])]
    return Table(values, names, {"x2": list("abcd"), "x3": list("abcdef")})


def random_targets(random, rows, kind):
    if kind == "series":
        return Targets.of_numbers(random.normal(size=(rows, 5)), list("abcde"), series=True)
    if kind in ("tree", "dag"):
        parents = [
            sorted(set(random.integers(place, size=1 + (kind == "dag")))) if place > 2 else [] for place in range(40)
        ]
        hierarchy = Hierarchy([f"c{place}" for place in range(40)], parents)
        closed = hierarchy.close(sparse.csr_array(random.random((rows, 40)) < 0.04))
        return Targets.of_hierarchy(hierarchy, closed, random.random(rows) < 0.1)
    columns, levels = {}, {}
    for index in range(3):
        if kind in ("numeric", "mixed"):
            columns[f"n{index}"] = random.integers(0, 7, rows) * 100.0**index
        if kind in ("nominal", "mixed"):
            columns[f"c{index}"], levels[f"c{index}"] = (
                random.integers(0, 2 + 3 * index, rows),
                list("abcdefgh")[: 2 + 3 * index],
            )
        if kind in ("labels", "mixed"):
            columns[f"l{index}"] = random.random(rows) < 0.5 / (1 + 3 * index)
    values = np.column_stack(list(columns.values())).astype(float)
    values[1:][random.random(values[1:].shape) < 0.2 * random.integers(2)] = np.nan
    return Targets.of(Table(values, list(columns), levels), {name for name in columns if name[0] == "l"})


def impurity_function(targets, weights, criterion):
    schema, truth = targets.schema, targets.dense()
    if schema.series:
        distances = pairwise("dtw", truth)
        return lambda rows: (own := weights * rows) @ distances @ own / 2 / own.sum()

    def impurity_of(name, rows):
        """A target's impurity times its known weight, and that weight."""
        values = truth[:, schema.columns[name]]
        own = weights * rows * ~np.isnan(values[:, 0])
        if not own.any():
            return 0.0, 0.0
        values = np.nan_to_num(values)
        mean = own @ values / own.sum()
        if name[0] == "n":
            return own @ (values[:, 0] - mean) ** 2, own.sum()
        shares = mean if name in schema.levels else np.array([mean[0], 1 - mean[0]])
        shares = shares[shares > 1e-12]
        return own.sum() * (-shares @ np.log2(shares) if criterion == "entropy" else 1 - shares @ shares), own.sum()

    factors = schema.hierarchy.weights(0.75, "mean") if schema.hierarchy else np.ones(len(schema.names))
    if schema.numeric_count:
        factors = [
            weight / total if total > 1e-9 else 0
            for total, weight in (impurity_of(name, True) for name in schema.names)
        ]
    return lambda rows: sum(
        factor * impurity_of(name, rows)[0] for factor, name in zip(factors, schema.names, strict=True)
    )


def every_split(features):
    for name, column in zip(features.names[:5], features.values.T, strict=False):
        values, gaps = np.unique(column[~np.isnan(column)]), np.isnan(column)
        if name in features.levels:
            sides = [np.isin(column, some) for size in range(len(values) + 1) for some in combinations(values, size)]
        else:
            sides = [column <= value for value in values]
        yield from {each.tobytes(): each for side in sides for each in (side, side | gaps)}.values()


@pytest.mark.parametrize("kind", KINDS)
@given(st.integers(0, 10**6))
def test_best_split_equals_brute_force(kind, seed):
    random = np.random.default_rng(seed)
    rows, min_leaf = int(random.choice([6, 14, 30])), int(random.integers(1, 4))
    features, targets = random_features(random, rows, random.random() < 0.4), random_targets(random, rows, kind)
    weights = random.choice([0, 1, 1, 2.5], rows) * targets.informative
    weights[0] = 1
    criterion = "entropy" if kind in ("nominal", "labels", "mixed") and random.random() < 0.4 else "gini"
    if not (weights * targets.informative).any():
        return
    weights *= targets.informative
    weights /= weights[weights > 0].mean()
    model = PCT(max_depth=1, f_test=1, min_samples_leaf=min_leaf, criterion=criterion).fit(features, targets, weights)

    impurity = impurity_function(targets, weights, criterion)
    whole = impurity(np.ones(rows, bool))
    allowed = [side for side in every_split(features) if min(weights @ side, weights @ ~side) >= min_leaf - 1e-6]
    best = min([whole, *(impurity(side) + impurity(~side) for side in allowed)])
    leaves = model.members_[0].predictor.trees.reach(features.values, range(1))[0]
    assert sum(impurity(leaves == leaf) for leaf in set(leaves)) == pytest.approx(best, rel=1e-5, abs=1e-9)


@pytest.mark.parametrize("rows", [200, 5000])
def test_whole_trees_match_scikit_learn(rows):
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=(rows, 3)).astype(np.float32), random.integers(0, 40, rows)])
    Y = X @ random.normal(size=(4, 20)) + 9 * random.normal(size=(rows, 20))
    Y /= Y.std(axis=0)
    ours = PCTRegressor(f_test=1, min_samples_leaf=5).fit(X, Y).predict(X)
    theirs = DecisionTreeRegressor(min_samples_leaf=5).fit(X, Y).predict(X)
    assert ((ours - Y) ** 2).sum() == pytest.approx(((theirs - Y) ** 2).sum(), rel=1e-4)


def test_many_levels_are_split_exactly_for_one_target():
    random = np.random.default_rng(0)
    codes, effects = random.integers(0, 300, 3000), random.normal(size=300)
    y = effects[codes] + random.normal(size=3000)
    X = pd.DataFrame({"site": codes.astype(str)})
    ordered = pd.Series(y).groupby(codes).transform("mean").to_frame()
    expected = DecisionTreeRegressor(max_depth=1).fit(ordered, y).predict(ordered)
    np.testing.assert_allclose(PCTRegressor(max_depth=1, f_test=1).fit(X, y).predict(X), expected)


@pytest.mark.parametrize("splitter", ["best", "random"])
@given(st.integers(0, 10**6))
def test_rows_are_routed_as_they_were_partitioned(splitter, seed):
    random = np.random.default_rng(seed)
    features, y = random_features(random, 150, seed % 2), random.normal(size=150)
    model = PCTForestRegressor(1, splitter=splitter, bootstrap=False, min_samples_leaf=3, random_state=seed)
    forest = model.fit(features, y).members_[0].predictor.trees
    leaves = forest.reach(dense_rows(features.values, slice(None)), range(1))[0]
    np.testing.assert_array_equal(np.bincount(leaves), forest.sizes)
    np.testing.assert_allclose(np.bincount(leaves, y) / forest.sizes, forest.leaves.dense[:, 0])
    assert forest.sizes.min() >= 3
    if splitter == "random":  # every random test at the root may leave too few rows on one side
        assume(len(forest.sizes) > 1)
    assert len(forest.sizes) > 1
