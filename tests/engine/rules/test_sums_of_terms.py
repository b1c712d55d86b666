"""The search's updates and the held-out errors, against refitting from scratch."""

import numpy as np
import pytest
from scipy import sparse

from smrf_cli.engine.pct.training import Training, make_outputs
from smrf_cli.engine.rules.effects import Rows, Trial
from smrf_cli.engine.rules.scaling import Scaling
from smrf_cli.engine.rules.selection import Pool
from smrf_cli.engine.rules.terms import Clause, Columns, Linear, Rule, term_values
from smrf_cli.engine.rules.tuning import smallest_good_count

PENALTY = 3.0


def penalised_error(values, responses):
    design = np.vstack([values.T, np.sqrt(PENALTY) * np.eye(len(values))])
    padded = np.vstack([responses, np.zeros((len(values), responses.shape[1]))])
    return ((padded - design @ np.linalg.lstsq(design, padded)[0]) ** 2).sum()


@pytest.mark.parametrize("seed", range(3))
def test_each_pick_gains_most_and_each_drop_costs_least(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(40, 12)) + random.normal(size=(40, 1))
    responses = X @ random.normal(size=(12, 3)) + random.normal(size=(40, 3))
    pool = Pool(Columns(X), random.uniform(0.5, 2, 40), 1)
    pool.add([Linear(feature, -9, 9, 0) for feature in range(12)])

    def error(terms):
        return penalised_error(pool.values[terms].astype(float), responses)

    expected = []
    for _ in range(6):
        expected.append(min(set(range(12)) - set(expected), key=lambda term: error([*expected, term])))
    assert pool.pick(responses, PENALTY, 6) == expected
    ranked = pool.select(responses, PENALTY, 12)
    for count in range(2, 13):
        kept = ranked[:count]
        assert kept[-1] == min(kept, key=lambda term: error([other for other in kept if other != term]))
    assert error(pool.exchange(ranked[-4:], responses, PENALTY)) < error(ranked[-4:])


def test_held_out_errors_are_those_of_a_refit_for_each_size_and_output():
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 3))
    numbers = np.where(random.random((60, 2)) < [0.3, 0], np.nan, 5 + X[:, :2] + random.normal(size=(60, 2)))
    labels = X[:, 1:] > 0.3
    weights = random.uniform(0.5, 2, 60)
    training = Training(X, None, None, make_outputs(numbers, sparse.csr_array(labels)), np.ones(4), weights)
    terms = [Linear(0, -1, 1, 0), Rule((Clause(1, 0.2),)), Rule((Clause(1, 1.0), Clause(2, 0.0, negated=True)))]
    is_seen = np.arange(60) < 40
    trial = Trial.of(terms, Rows(training, np.flatnonzero(is_seen)), Rows(training, np.flatnonzero(~is_seen)))
    values = term_values(terms, Columns(X))
    design = np.vstack([np.ones(60), Scaling.of(terms, values[:, is_seen], weights[is_seen]).apply(values)])
    for truth, errors in zip(np.hstack([numbers, labels]).T, trial.errors(PENALTY, 4), strict=True):
        known = weights * ~np.isnan(truth)
        for count, error in enumerate(errors):
            part = design[: count + 1]
            weighted = part * known * is_seen
            penalties = np.diag([0, *[PENALTY] * (len(part) - 1)])
            predicted = np.linalg.solve(weighted @ part.T + penalties, weighted @ np.nan_to_num(truth)) @ part
            assert error == pytest.approx((known * ~is_seen) @ (predicted - np.nan_to_num(truth)) ** 2)


@pytest.mark.parametrize("test", [{}, {"threshold": 1.0}, {"levels": (0, 2)}])
def test_a_clause_and_its_opposite_part_the_rows(test):
    values = np.array([0, 1, 2, np.nan])
    for holds_if_missing in (False, True):
        clause = Clause(0, **test, holds_if_missing=holds_if_missing)
        assert clause.holds_for(values)[[0, -1]].tolist() == [True, holds_if_missing]
        assert (clause.holds_for(values) != clause.opposite().holds_for(values)).all()


def test_the_count_is_the_smallest_that_is_nearly_best_and_beats_chance():
    assert smallest_good_count(np.array([[10, 6, 5.01, 5], [10, 7, 5.01, 5]])) == 2
    assert smallest_good_count(np.array([[10, 7], [10, 12]])) == 0
