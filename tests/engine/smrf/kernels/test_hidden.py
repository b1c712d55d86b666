import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.special import logit

from smrf_cli.engine.smrf.kernels import hidden


@given(st.integers(0, 10**6))
def test_h_step_solves_the_linear_programme(seed):
    random = np.random.default_rng(seed)
    counts = random.integers(0, 3, (5, 4))
    counts[:, 0] += counts.sum(axis=1) == 0
    probabilities = random.choice([0.1, 0.3, 0.3, 0.8], 4)
    h = np.empty(counts.shape)
    hidden.assign_h(counts.astype(float), probabilities, h)

    graph, leaf = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), 4)
    slopes = logit(probabilities[leaf])
    optimum = linprog(-slopes, A_eq=graph == np.arange(5)[:, None], b_eq=np.ones(5), bounds=(0, 1))
    assert slopes @ h[graph, leaf] == pytest.approx(-optimum.fun)
    assert np.bincount(graph, h[graph, leaf]) == pytest.approx(1)
    assert all(len(set(row[row > 0])) == 1 for row in h)
