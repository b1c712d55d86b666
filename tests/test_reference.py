from scripts.reference import departures, read_scores
from tests.helpers import ROOT


def test_the_regression_check_notices_moved_and_missing_figures():
    reference = read_scores(ROOT / "results/reference/red_above_green.csv")
    assert departures(reference, reference).empty
    assert set(departures(reference.assign(value=reference.value - 0.02), reference).metric) == {"auc"}
    assert len(departures(reference[1:], reference)) == 1
