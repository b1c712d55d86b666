from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from smrf_cli.experiment.results import DatasetRecord, ModelRecord, Record, Run, Score
from smrf_cli.report.comparison import comparisons


def rank_tests_of(accuracies):
    """The diagram, the table of ranks and that of pairs."""

    def model(name, value):
        return ModelRecord(family=name, settings={}, scores=[Score(trees=None, metric="accuracy", value=value, sd=0)])

    datasets = {
        str(index): DatasetRecord(
            summary="", digest="", metric="accuracy", models={name: model(name, value) for name, value in row.items()}
        )
        for index, row in accuracies.iterrows()
    }
    return list(comparisons([Run("run", "cv", Record(spec_name="", spec={}, versions={}, datasets=datasets))]))


def bars(diagram):
    return [line.get_xdata() for line in diagram.draw().axes[0].lines if line.get_linewidth() == 3]


def test_two_models_on_four_data_sets_stay_joined():
    diagram, ranks, pairs = rank_tests_of(pd.DataFrame({"a": [0.9, 0.8, 0.7, 0.6], "b": 0.5}))
    ((left, right),) = bars(diagram)
    assert left <= 1 < 2 <= right
    assert "p = 0.125 (exact)" in diagram.note
    assert "too few data sets" in diagram.note
    assert ranks.numbers.friedman_p[0] == pairs.numbers.nemenyi_p[0] == 0.125


@pytest.mark.parametrize(("datasets", "models"), [(6, 2), (6, 3), (7, 4), (10, 7)])
def test_bars_join_just_the_pairs_that_the_table_does_not_tell_apart(datasets, models):
    values = np.random.default_rng(0).normal(size=(datasets, models)) / 3 + np.arange(models)
    diagram, ranks, pairs = rank_tests_of(pd.DataFrame(values, columns=list("abcdefg")[:models]))
    drawn = bars(diagram)
    joined = [
        any(left <= better and worse <= right for left, right in drawn)
        for better, worse in combinations(ranks.numbers.mean_rank, 2)
    ]
    assert not all(joined)
    assert joined == (pairs.numbers.nemenyi_p > 0.05).tolist()
    assert joined == (pairs.numbers.rank_difference <= ranks.numbers.critical_difference[0]).tolist()


def test_mean_ranks_and_what_is_left_out_as_incomplete():
    accuracies = pd.DataFrame(
        {
            "a": [0.9, 0.9, 0.9, 0.1, 0.9],
            "b": [0.5, 0.5, 0.1, 0.9, np.nan],
            "c": [0.1, 0.1, 0.5, 0.1, 0.5],
            "rare": [1, np.nan, np.nan, np.nan, np.nan],
        }
    )
    _, ranks, _ = rank_tests_of(accuracies)
    assert ranks.numbers[["model", "mean_rank"]].to_numpy().tolist() == [["a", 5.5 / 4], ["b", 8 / 4], ["c", 10.5 / 4]]
    assert ranks.note.endswith("Left out as incomplete: 4, rare.")
