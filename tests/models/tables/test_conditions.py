"""Thresholds and the wording of paths, against the rows that they pick."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from smrf_cli import BeamRegressor, PCTRegressor
from smrf_cli.data.containers.table import Table
from smrf_cli.models.tables.conditions import Condition, Turn, conjunction
from smrf_cli.models.tables.thresholds import shortest_threshold, threshold_text

FINITE = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    ("below", "above", "text"),
    [
        (5, 6, "5"),
        (0.5, 1.2, "1"),
        (385.2, 411.7, "400"),
        (10, 101, "60"),
        (0.1, 0.2, "0.1"),
        (-3.27, -3.21, "-3.24"),
        (-0.3, 7, "0"),
        (5612345.61, 5612345.78, "5612345.7"),
        (1.2e-9, 2.9e-9, "2e-09"),
    ],
)
def test_the_shortest_threshold(below, above, text):
    assert threshold_text(shortest_threshold(below, above)) == text


@given(FINITE, FINITE, st.booleans())
def test_the_printed_threshold_parts_any_two_numbers(first, second, adjacent):
    below, above = sorted([first, np.nextafter(first, 0) if adjacent else second])
    if below < above:
        threshold = shortest_threshold(below, above)
        assert below <= threshold == float(threshold_text(threshold)) < above


@pytest.mark.parametrize(
    ("step", "text"),
    [
        ("1D", "2024-03-10"),
        ("1h", "2024-03-01 09:00"),
        ("1s", "2024-03-01 00:00:09"),
        ("100ms", "2024-03-01 00:00:00.9"),
    ],
)
def test_a_date_is_as_fine_as_it_must_be(step, text):
    X = pd.DataFrame({"when": pd.date_range("2024-03-01", periods=20, freq=step)})
    model = PCTRegressor(f_test=1).fit(X, np.arange(20) >= 10)
    assert model.trees_[0].condition(0).text == f"when <= {text}"
    np.testing.assert_array_equal(model.apply(X)[:, 0] == 1, X.when <= text)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("model", [PCTRegressor(f_test=1, max_depth=4), BeamRegressor(width=2, max_nodes=9)])
def test_the_printed_conditions_pick_each_leaf_among_new_rows(model, container):
    random = np.random.default_rng(0)
    X, new = random.normal(size=(2, 300, 3))
    model.fit(container(X), X[:, 0] + X[:, 1] ** 2)
    for tree in model.trees_:
        frame = pd.DataFrame(new, columns=tree.features.names)
        for number, (node, steps) in enumerate(tree.paths(), 1):
            assert tree.leaf_number(node) == number
            assert np.count_nonzero(tree.apply(X) == number) == tree.cover(node)
            assert all(len(step.condition.text.split()[-1]) <= len("-0.1234") for step in steps)
            np.testing.assert_array_equal(frame.eval(tree.in_words(steps)), tree.apply(new) == number)
    assert "missing" not in str(model)


def test_only_a_test_that_met_gaps_speaks_of_them():
    X = pd.DataFrame({"a": np.repeat([0.0, 1], 20), "b": np.tile([1.0, 2, 3, 4], 10)})
    y = 10 * X.a + (X.b > 2)
    X.loc[0, "b"] = np.nan
    lines = str(PCTRegressor(f_test=1).fit(X, y)).splitlines()
    assert ["missing" in line for line in lines if "<=" in line] == [False, True, False]


def test_a_path_has_one_statement_a_feature():
    features = Table(np.empty((0, 2)), ["x", "soil"], {"soil": list("abcde")})

    def up_to(threshold, holds, met_missing=False):
        return Turn(Condition("x", "", threshold, None, True, met_missing), holds)

    def among(levels, holds):
        return Turn(Condition("soil", "", None, list(levels), False, False), holds)

    assert conjunction([up_to(5, True), among("a", False), up_to(2, False)], features) == "2 < x <= 5 and soil is not a"
    assert conjunction([among("abc", True), among("b", False)], features) == "soil is one of a, c"
    assert conjunction([up_to(5, True, True), among("ab", False)], features) == (
        "(x <= 5 or missing) and soil is none of a, b"
    )
    assert conjunction([Turn(Condition("x", "", None, None, False), False)], features) == "x is missing"
