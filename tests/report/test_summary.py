from smrf_cli.report.summary import absences, disambiguate, summary_tables
from tests.report.helpers import dataset, model, run, scores


def test_cells_and_the_best_in_each_metrics_direction():
    models = {
        "tree": model(scores(rrmse=(0.81249, 0.05), correlation=0.7, nodes=(15, 2))),
        "forest": model(scores(10, rrmse=(0.6, 0.0126), correlation=0.5, nodes=(12345.6, 9))),
    }
    (table,) = summary_tables([run({"d": dataset(models, published={"rrmse": [0.1, 0.02]})})])
    assert table.header == ["Dataset", "Model", "Trees", "RRMSE", "Correlation", "Nodes"]
    assert table.rows == [
        ["d", "tree", "", "0.812 ± 0.050", "0.700", "15"],
        ["d", "forest", "10", "0.600 ± 0.013", "0.500", "12,346"],
        ["d", "(published)", "", "0.100 ± 0.020", "", ""],
    ]
    assert table.best == {(1, 3), (0, 4)}
    assert table.numbers["rrmse"].tolist() == [0.81249, 0.6, 0.1]
    assert "standard deviation" in table.note


def test_ties_are_both_best_and_a_lone_model_is_not():
    tied = dataset({"a": model(scores(rrmse=0.3)), "b": model(scores(rrmse=0.1 + 0.2))})
    (table,) = summary_tables([run({"tied": tied, "lone": dataset({"a": model(scores(rrmse=0.2))})})])
    assert table.best == {(0, 2), (1, 2)}
    assert "standard deviation" not in table.note


def test_data_sets_with_other_metrics_get_another_table():
    numeric = dataset({"a": model(scores(rrmse=0.5))})
    graphs = dataset({"a": model(scores(auc=0.9))}, "auc")
    tables = summary_tables([run({"one": numeric, "two": graphs, "three": numeric})])
    assert {table.name: table.rows for table in tables} == {
        "summary": [["one", "a", "0.500"], ["three", "a", "0.500"]],
        "summary_2": [["two", "a", "0.900"]],
    }


def test_a_long_table_shows_the_size_to_compare_at_or_else_the_largest():
    def forest(sizes):
        return model([score for trees in sizes for score in scores(trees, rrmse=1 / trees)])

    models = {"many": forest(range(1, 61)), "few": forest([2, 5])}
    (table,) = summary_tables([run({"d": dataset(models)}, compare_at=4)])
    assert table.rows == [["d", "many", "4", "0.250"], ["d", "few", "5", "0.200"]]


def test_absent_models_are_listed_with_their_reasons():
    (table,) = absences([run({"d": dataset({}, absent={"forest": "left out: slow"})})])
    assert table.rows == [["d", "forest", "left out: slow"]]


def test_only_names_that_runs_of_one_command_share_get_a_prefix():
    empty = dataset({})
    runs = [
        run({"d": empty, "e": empty}, "x"),
        run({"d": empty}, "y"),
        run({"d": empty}, "y"),
        run({"d": empty}, "x", "train"),
    ]
    assert [list(each.record.datasets) for each in disambiguate(runs)] == [["x: d", "e"], ["y 2: d"], ["y 3: d"], ["d"]]
