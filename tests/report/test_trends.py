from smrf_cli.report.trends import grid_curves, saturation_curves
from tests.report.helpers import dataset, lines, model, run, scores


def forest(at_10, at_20):
    return model(scores(10, rrmse=at_10, nodes=99) + scores(20, rrmse=at_20, nodes=99))


def panels_of(picture):
    return {panel.get_title(): lines(panel) for panel in picture.draw().axes}


def test_saturation_shows_each_data_set_and_their_mean():
    datasets = {
        "a": dataset({"forest": forest(1, 0.5), "one size": model(scores(5, rrmse=2))}),
        "b": dataset({"forest": forest(2, 1)}),
        "c": dataset({"forest": forest(6, 1.5)}),
    }
    (picture,) = saturation_curves([run(datasets)])
    assert picture.name == "saturation_rrmse"
    assert panels_of(picture) == {
        "mean of all": [[[10, 3], [20, 1]]],
        "a": [[[10, 1], [20, 0.5]]],
        "b": [[[10, 2], [20, 1]]],
        "c": [[[10, 6], [20, 1.5]]],
    }
    assert picture.points.query("dataset == 'c'").to_numpy().tolist() == [
        ["c", "forest", 10, 6],
        ["c", "forest", 20, 1.5],
    ]


def test_the_mean_leaves_out_a_data_set_that_lacks_a_model():
    complete = dataset({"one": forest(2, 1), "two": forest(4, 3)})
    datasets = {"a": complete, "b": complete, "c": complete, "d": dataset({"one": forest(90, 90)})}
    (picture,) = saturation_curves([run(datasets)])
    assert panels_of(picture)["mean of the 3 with every model"] == [[[10, 2], [20, 1]], [[10, 4], [20, 3]]]


def test_a_grid_is_drawn_along_its_numeric_setting_with_a_line_for_each_other_value():
    errors = {("10", "best"): 1, ("2", "best"): 2, ("10", "random"): 3, ("2", "random"): 4}
    models = {
        f"{depth} {splitter}": model(
            scores(1, rrmse=9) + scores(5, rrmse=error), "tree", grid={"depth": depth, "splitter": splitter}
        )
        for (depth, splitter), error in errors.items()
    }
    (picture,) = grid_curves([run({"d": dataset(models)})])
    assert picture.name == "rrmse_by_depth"
    assert panels_of(picture) == {"d": [[[2, 2], [10, 1]], [[2, 4], [10, 3]]]}
    assert picture.points["model"].unique().tolist() == ["tree, best", "tree, random"]
