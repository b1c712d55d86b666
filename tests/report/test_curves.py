from smrf_cli.experiment.results import Curve
from smrf_cli.report.curves import curve_pictures
from tests.report.helpers import dataset, lines, model, run


def picture_of(**curves):
    (picture,) = curve_pictures([run({"d": dataset({"m": model(curves=curves)})})])
    return picture


def test_an_roc_curve_starts_at_the_origin_and_its_band_stays_within_bounds():
    picture = picture_of(roc=Curve(x=[0, 1], y=[0.5, 1], sd=[0.25, 0.25]))
    (panel,) = picture.draw().axes
    assert lines(panel) == [[[0, 0], [0, 0.5], [1, 1]], [[0, 0], [1, 1]]]
    (band,) = panel.collections[0].get_paths()
    assert set(map(tuple, band.vertices)) == {(0, 0.25), (0, 0.75), (1, 0.75), (1, 1)}
    assert picture.points.to_numpy().tolist() == [["d", "m", 0, 0.5, 0.25], ["d", "m", 1, 1, 0.25]]


def test_a_precision_recall_curve_is_drawn_as_it_is():
    (panel,) = picture_of(pr=Curve(x=[0.5, 1], y=[1, 0.25])).draw().axes
    assert lines(panel) == [[[0.5, 1], [1, 0.25]]]
    assert (panel.get_xlabel(), panel.get_ylabel()) == ("Recall", "Precision")
