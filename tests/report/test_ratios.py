from smrf_cli.report.ratios import ratios
from tests.report.helpers import dataset, lines, model, run, scores, texts


def pair(nodes, seconds):
    """One model for all targets takes 10 nodes and 2 seconds at its largest size."""
    small = scores(1, nodes=1, fit_seconds=1)
    return dataset(
        {
            "joint": model(small + scores(5, nodes=10, fit_seconds=2), settings={"depth": 3, "per_target": False}),
            "unlike": model(small, settings={"depth": 4, "per_target": False}),
            "each": model(
                small + scores(5, nodes=nodes, fit_seconds=seconds), settings={"depth": 3, "per_target": True}
            ),
        }
    )


def test_ratios_of_like_models_and_their_geometric_means():
    table, picture = ratios([run({"a": pair(20, 2), "b": pair(80, 18)})])
    assert table.rows == [["a", "joint", "2", "1"], ["b", "joint", "8", "9"], ["geometric mean", "joint", "4", "3"]]
    size, time = picture.draw().axes
    assert lines(size)[0] == [[2, 0], [8, 1]]
    assert lines(time)[0] == [[1, 0], [9, 1]]
    assert texts(size.get_yticklabels()) == ["a", "b"]


def test_a_time_of_zero_gives_no_ratio():
    table, _ = ratios([run({"a": pair(20, 0)})])
    assert table.rows[0] == ["a", "joint", "2", ""]
