import numpy as np
import pandas as pd
import pytest

from smrf_cli import PCTForest
from smrf_cli.engine.pct.bulk.routing import LEAST_ROWS, LEAST_TREES, BulkRouter, block_rows
from smrf_cli.engine.threads import Threads


def forest_and_rows(levels, **settings):
    """The rows hold every awkward value, and each threshold with its neighbours."""
    random = np.random.default_rng(levels)
    numbers = random.normal(size=(400, 3)).round(1)
    codes = np.arange(400) % levels
    target = numbers.sum(axis=1) + np.sin(codes)
    targets = pd.DataFrame({"amount": target, "sign": np.where(target > 0, "up", "down")})
    numbers[random.random(400) < 0.2, 0] = np.nan
    table = pd.DataFrame(numbers, columns=[*"abc"]).assign(kind=pd.Categorical(codes.astype(str)))
    model = PCTForest(n_estimators=LEAST_TREES, random_state=0, **settings).fit(table, targets)
    forest = model.model_.members[0].predictor.trees
    cuts = forest.structure.nodes["threshold"]
    pool = np.concatenate(
        [cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf), [0.0, -0.0, np.inf, -np.inf] * 50]
    )
    rows = random.choice(pool, (2 * LEAST_ROWS + 3, 4))
    rows[:, 3] = random.choice([*range(-1, 70), 0.5, 1e30, np.inf], len(rows))
    rows[::5, [0, 1, 3]] = np.nan
    return forest, rows


@pytest.mark.parametrize("levels", [5, 62])
def test_rows_reach_the_leaves_that_they_reach_one_by_one(levels):
    forest, rows = forest_and_rows(levels)
    assert forest.structure.nodes["nominal"].any()
    trees = range(2, 9)
    reached = list(BulkRouter(forest.structure, trees, 4).reach(rows))
    np.testing.assert_array_equal(reached, forest.reach(rows, trees))


@pytest.mark.parametrize(("levels", "settings"), [(70, {}), (5, {"min_samples_leaf": 400})], ids=["levels", "roots"])
def test_many_rows_are_predicted_as_few_are(levels, settings):
    forest, rows = forest_and_rows(levels, **settings)
    assert block_rows(forest.structure, range(len(forest)), rows, forest.width, 2)
    voters = np.random.default_rng(0).random((len(forest), len(rows))) < 0.3
    parts = np.array_split(np.arange(len(rows)), 5)
    for heard in (None, voters):
        few = [
            forest.predict(rows[part], Threads(), voters=heard if heard is None else heard[:, part]) for part in parts
        ]
        with Threads(2) as threads:
            np.testing.assert_array_equal(forest.predict(rows, threads, voters=heard), np.vstack(few))
