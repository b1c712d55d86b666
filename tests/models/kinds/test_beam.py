from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeRegressor

from smrf_cli import Beam, BeamRegressor
from smrf_cli.engine.pct.beam.search import BeamSearcher
from tests.helpers import public, table


def error(model, X, Y):
    return ((model.predict(X) - Y) ** 2).sum()


@given(st.integers(0, 10**6))
def test_a_wide_beam_finds_the_best_reachable_tree(seed):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(12, 2)), random.normal(size=12)

    def squares(rows):
        return y[list(rows)].var() * len(rows)

    @cache
    def best(rows, splits):
        options = [squares(rows)]
        for feature in range(2 if splits and len(rows) > 1 else 0):
            ordered = tuple(sorted(rows, key=lambda row: X[row, feature]))
            cut = min(range(1, len(rows)), key=lambda at: squares(ordered[:at]) + squares(ordered[at:]))
            options += [best(ordered[:cut], left) + best(ordered[cut:], splits - 1 - left) for left in range(splits)]
        return min(options)

    model = BeamRegressor(width=500, alpha=0, max_nodes=7, min_samples_leaf=1).fit(X, y)
    assert error(model, X, y) == pytest.approx(best(tuple(range(12)), 3))


@pytest.mark.parametrize("width", [1, 2, 10])
@pytest.mark.parametrize("seed", range(4))
def test_never_behind_a_best_first_tree(seed, width):
    X, y = table(seed=seed)
    Y = y.numbers / y.numbers.std(axis=0)
    greedy = DecisionTreeRegressor(max_leaf_nodes=4, min_samples_leaf=2).fit(X, Y)
    assert error(BeamRegressor(width=width, alpha=0, max_nodes=7).fit(X, Y), X, Y) <= error(greedy, X, Y) + 1e-6


@pytest.mark.parametrize("similarity", ["take_one", "take_two"])
@pytest.mark.parametrize("task", ["regression", "classification", "dag"])
def test_limits_hold_and_diversity_rises(task, similarity):
    X, y = table(task, targets=8)
    models = [Beam(width=5, max_nodes=8, max_depth=2, similarity=similarity, beta=beta).fit(X, y) for beta in (0, 1)]
    assert models[0].diversity_ < models[1].diversity_
    for model in models:
        assert max(map(len, model.trees_)) <= 7
        assert not any(
            node.children for root in model.describe().values() for child in root.children for node in child.children
        )
        assert model.members_[0].heuristics == sorted(model.members_[0].heuristics)


@pytest.mark.parametrize("similarity", ["take_one", "take_two"])
def test_diversity_rises_on_real_data(similarity):
    X, y = public("wq")
    # With `alpha`, since otherwise a beam without beta searches fewer features than one with it.
    diversities = [
        Beam(max_nodes=7, alpha=0.002, similarity=similarity, beta=beta).fit(X, y).diversity_ for beta in (0, 0.2, 1)
    ]
    assert diversities == sorted(set(diversities))


@pytest.mark.parametrize("task", ["regression", "tree"])
def test_take_two_chooses_tests_by_the_slides_formula(task, monkeypatch):
    X, y = table(task, rows=60, features=3, targets=9)
    calls, original = [], BeamSearcher._contrary_channels
    monkeypatch.setattr(
        BeamSearcher, "_contrary_channels", lambda self, beam: calls.append((self, list(beam))) or original(self, beam)
    )
    Beam(width=3, max_nodes=5, similarity="take_two", beta=0.4, min_samples_leaf=1).fit(X, y)
    searcher, beam = calls[-1]
    truth = np.hstack([searcher.training.channels.dense, searcher._labels.toarray()])
    votes = np.array([tree.prototypes[tree.assignment] for tree in beam])

    def score(rows):
        mean = truth[rows].mean(axis=0)
        return ((truth[rows] - mean) ** 2).sum() - 0.4 / len(beam) * ((votes[:, rows] - mean) ** 2).sum()

    whole = score(np.ones(60, bool))
    gains = [max(0, *(whole - score(x <= cut) - score(x > cut) for cut in np.sort(x)[:-1])) for x in X.to_numpy().T]
    assert searcher._grower.root_gains(np.ones(60)) == pytest.approx(gains, rel=1e-4)


def test_no_two_trees_have_the_same_leaves():
    X, y = table()
    X = np.column_stack([X, -X])
    by_tree = Beam(width=6, max_nodes=7).fit(X, y).apply(X).T
    assert len({tuple(pd.factorize(leaves)[0]) for leaves in by_tree}) == 6


def test_the_vote_is_the_mean_of_the_trees():
    X, y = table()
    model = Beam(width=3, max_nodes=5, shrinkage=0, predict_with="vote").fit(X, y)
    by_tree = [pd.DataFrame(y.numbers).groupby(leaves).transform("mean") for leaves in model.apply(X).T]
    assert len(by_tree) == 3
    np.testing.assert_allclose(model.scores(X), np.mean(by_tree, axis=0), atol=1e-6)
    np.testing.assert_allclose(model.set_params(predict_with="best").fit(X, y).scores(X), by_tree[0], atol=1e-6)
