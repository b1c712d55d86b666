"""Features as ranks."""

import numpy as np
import pytest

from smrf_cli.engine.pct.grower import Grower
from smrf_cli.engine.pct.kernels.layout import Limits
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.training import make_channels, make_outputs
from smrf_cli.engine.threads import Threads


@pytest.mark.parametrize("density", [0.05, 0.8])
def test_ranks_without_weightless_rows_grow_the_tree_of_the_other_rows(density):
    random = np.random.default_rng(0)
    X = random.integers(1, 5, (300, 20)) * (random.random((300, 20)) < density) * 1.0
    y, usable = random.normal(size=(300, 1)), random.random(300) < 0.5
    X[~usable] = random.normal(size=X[~usable].shape)

    def nodes(X, y, weights):
        ranks = rank_features(X, np.zeros(20, bool), Threads(), weights)
        channels = make_channels(y, make_outputs(y), np.zeros(0))
        return Grower(ranks, channels, Limits(4, 1.0, 100, 0.0, False)).grow(weights, 1).nodes.tolist()

    assert nodes(X, y, usable * 1.0) == nodes(X[usable], y[usable], np.ones(usable.sum()))


@pytest.mark.parametrize("zeros", [0, 200])
def test_ranks_tell_apart_values_that_differ_in_their_last_bit(zeros):
    random = np.random.default_rng(0)
    steps = random.integers(-40, 40, 300)
    extremes = [0.0, -0.0, 5e-324, -5e-324, 1e308, -1e308, np.nan, -np.nan]
    columns = [1 + steps * 2.0**-52, -1.7e18 + 256.0 * steps, random.choice(extremes, 300), random.normal(size=300)]
    columns.append(np.repeat(random.normal(size=100), 3) * (1 + steps * 2.0**-52))  # few enough to mend by insertion
    values = np.column_stack(columns + [np.zeros(300)] * zeros)
    ranks = rank_features(values, np.zeros(values.shape[1], bool), Threads())
    for feature, column in enumerate(columns):
        distinct = np.unique(np.append(column[~np.isnan(column)], [0.0] * bool(zeros)))
        np.testing.assert_array_equal(
            ranks.values[ranks.value_starts[feature] :][: ranks.value_counts[feature]], distinct
        )
        if zeros:
            np.testing.assert_array_equal(
                ranks.sparse[ranks.columns == feature], distinct.searchsorted(column[column != 0])
            )
        else:
            np.testing.assert_array_equal(ranks.by_row.reshape(values.shape)[:, feature], distinct.searchsorted(column))
