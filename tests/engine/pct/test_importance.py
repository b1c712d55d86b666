import pandas as pd

from smrf_cli import PCTForest
from smrf_cli.engine.pct import importance
from tests.helpers import table


def test_a_sample_of_the_out_of_bag_rows_ranks_as_all_do(monkeypatch):
    features, targets = table(rows=2000)

    def ranking():
        forest = PCTForest(n_estimators=40, ranking=True, random_state=0).fit(features, targets)
        return forest.ranking_.set_index("feature")["permutation"]

    whole = ranking()
    monkeypatch.setattr(importance, "ENOUGH_TREE_TESTS", 150)
    monkeypatch.setattr(importance, "ENOUGH_FOREST_TESTS", 0)
    sampled = ranking()
    assert not sampled.equals(whole)
    pd.testing.assert_series_equal(sampled, whole, check_like=True, rtol=0.15, atol=0.03)
