"""The size that a tree or a beam chooses."""

import numpy as np
import pytest

from smrf_cli import PCT, BeamRegressor, InputError, PCTRegressor
from smrf_cli.models.description import FindingKind
from tests.helpers import table

both = pytest.mark.parametrize("kind", [PCTRegressor, BeamRegressor])


def leaves(model):
    return (model.statistics()["nodes"] + 1) // 2


def steps(count, rows, noise, seed=0):
    random = np.random.default_rng(seed)
    X = random.uniform(size=(rows, 4))
    X[:, 0] = random.integers(count, size=rows)
    return X, X[:, :1] + noise * random.normal(size=(rows, 3))


@both
def test_the_planted_size_is_found_and_recorded(kind):
    model = kind(random_state=0).fit(*steps(5, 400, 0.3))
    sizes = model.findings()[FindingKind.SIZES]
    assert leaves(model) == sizes.leaves[sizes.chosen].item() == 5
    assert sizes.training_error.is_monotonic_decreasing
    assert sizes.training_error[0] == sizes.held_out_error[0] == 1


def test_a_tree_may_have_more_leaves_than_are_first_scored():
    assert leaves(PCTRegressor(random_state=0).fit(*steps(150, 1500, 0))) > 100


@pytest.mark.parametrize("most", [1, 2, 6])
@pytest.mark.parametrize("f_test", [None, 0.05, 1])
def test_max_leaves(most, f_test):
    assert leaves(PCTRegressor(max_leaves=most, f_test=f_test).fit(*steps(12, 300, 0.1))) == most


@both
def test_noise_within_groups_is_not_taken_for_signal(kind):
    def size(seed, grouped):
        random = np.random.default_rng(seed)
        groups = np.repeat(np.arange(40), 5)
        X, y = random.normal(size=(40, 4))[groups], random.normal(size=40)[groups]
        return leaves(kind(random_state=0).fit(X, y, None, groups if grouped else None))

    assert np.median([size(seed, grouped=True) for seed in range(5)]) == 1
    assert size(0, grouped=False) > 10


def test_a_signal_with_many_noisy_copies_is_kept():
    """No one copy is tested by many of the folds' trees."""
    random = np.random.default_rng(0)
    signals = random.normal(size=(400, 2))
    X = np.column_stack([signals[:, 0], signals[:, 1:] + 0.05 * random.normal(size=(400, 300))])
    y = 2.0 * (signals[:, 0] > 0) + (signals[:, 1] > 0) + 0.3 * random.normal(size=400)
    assert PCTRegressor(random_state=0).fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.85


def test_shrunken_shares_are_shares():
    X, y = table("classification", targets=2)
    scores = PCT(f_test=1, shrinkage=3).fit(X, y).scores(X)
    assert 0 < scores.min() < scores.max() < 1
    for span in y.schema.columns.values():
        np.testing.assert_allclose(scores[:, span].sum(axis=1), 1, atol=1e-6)


def test_a_series_is_not_shrunk():
    with pytest.raises(InputError, match="cannot be shrunk"):
        PCT(shrinkage=1).fit(*table("series", 40, targets=8))


@pytest.mark.parametrize("scaled", [True, False])
def test_without_scaling_the_widest_target_decides(scaled):
    X = np.random.default_rng(0).integers(2, size=(200, 2)).astype(float)
    Y = np.column_stack([100 * X[:, 0], X[:, 1], X[:, 1]])
    model = PCTRegressor(max_leaves=2, scale_targets=scaled).fit(X, Y)
    assert model.feature_importances_.argmax() == (1 if scaled else 0)


@pytest.mark.parametrize(("per_target", "choices"), [(False, 1), (True, 3)])
def test_the_printed_sizes_include_the_chosen(per_target, choices):
    printed = str(PCTRegressor(per_target=per_target, random_state=0).fit(*steps(14, 600, 0.1)))
    assert sum(line.endswith(" True") for line in printed.splitlines()) == choices
