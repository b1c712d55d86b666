"""The sentences and tables of the page's sections."""

import numpy as np
import pandas as pd
import pytest

from smrf_cli import PCTRegressor
from smrf_cli.experiment.results import Calibration, Confusion, Finding
from smrf_cli.report.held_out_pictures import calibration_pictures
from smrf_cli.report.importance import what_matters
from smrf_cli.report.items import Group, Statement, with_files
from smrf_cli.report.learned import what_was_learned
from smrf_cli.report.palette import BASELINE, Palette
from smrf_cli.report.quality import how_good
from smrf_cli.report.subjects import subjects_of
from smrf_cli.report.summary import absences
from smrf_cli.report.targets import which_targets
from tests.report.helpers import dataset, lines, model, run, scores

MEAN = model(scores(rrmse=1.0), settings={"kind": "baseline"}, fold_scores=[1, 1, 1, 1])


def said(items):
    words = []
    for item in items:
        if isinstance(item, Statement):
            words += [item.sentence, *item.details]
        elif isinstance(item, Group):
            words.append(said(item.items))
    return " ".join(words)


def by_target(**r2):
    return Finding(columns=["target", "n", "rmse", "r2"], rows=[[name, 9, 1.0, fit] for name, fit in r2.items()])


@pytest.mark.parametrize(
    ("error", "by_fold", "expected"),
    [
        (0.6, [0.5, 0.5, 0.4, 1.1], "The best model, b, beats the baseline: its RRMSE on held-out data is 0.600"),
        (0.6, [0.1, 0.1, 1.1, 1.1], "No model clearly beats the baseline. The best is b"),
        (0.99, [0.99] * 4, "No model clearly beats the baseline"),
        (1.1, [1.1] * 4, "No model beats the baseline"),
    ],
)
def test_a_lead_over_the_baseline_must_be_large_and_steady(error, by_fold, expected):
    models = {"a": model(scores(rrmse=2)), "b": model(scores(rrmse=error), fold_scores=by_fold)}
    runs = [run({"d": dataset(models, baseline=MEAN)})]
    assert said(how_good(runs, subjects_of(runs))).startswith(expected)
    assert ("may be chance" in said(what_matters(subjects_of(runs)))) == expected.startswith("No model")


def test_a_large_study_has_a_sentence_and_a_bounded_number_of_pictures_and_rows():
    targets = by_target(**{f"y{place}": place / 400 for place in range(400)})
    calibrations = {"": Calibration(predicted=[0.5], observed=[0.5], counts=[9])}
    models = {"a": model(scores(rrmse=0.5), by_target=targets, calibrations=calibrations), "mean": MEAN}
    runs = [run({f"d{place}": dataset(models) for place in range(25)})]
    subjects = subjects_of(runs)
    assert "clearly beats the baseline on 25 of 25" in said(how_good(runs, subjects))
    items = list(with_files(which_targets(subjects)))
    tables = [item for item in items if item.name.startswith("targets/")]
    assert len(items) - len(tables) == 10
    assert sum(len(table.rows) for table in tables) == 5000
    assert [tables[0].rows[place][0] for place in (0, 99, 100, -1)] == ["y399", "y300", "y99", "y0"]
    assert len(tables[0].numbers) == 400


def test_targets_are_told_from_best_to_worst_with_their_leading_features():
    rows = [["u", "rain", 3, 0.75], ["u", "heat", 1, 0.25], ["v", "heat", 1, 1.0], ["w", "rain", 1, 1.0]]
    findings = {"sensitivity": Finding(columns=["target", "feature", "sensitivity", "share"], rows=rows)}
    record = model(scores(rrmse=0.5), by_target=by_target(u=0.2, v=0.9, w=-0.1, x=None), findings=findings)
    subjects = subjects_of([run({"d": dataset({"m": record})})])
    assert said(which_targets(subjects)).startswith("Best predicted: v (0.90). Worst: w (-0.10).")
    assert "leaves out 1 numeric target" in said(which_targets(subjects))
    statement, table, *_ = what_matters(subjects)
    assert statement.sentence == "What matters most is rain for u; heat for v."
    assert "leaves out 1 target with a held-out R² or gain below 0.1" in statement.details[0]
    assert table.rows[:2] == [["v", "heat (100%)", "", "0.900"], ["u", "rain (75%)", "heat (25%)", "0.200"]]


def test_a_label_is_judged_against_its_frequency():
    rows = [["common", 100, 90, 0.91], ["rare", 100, 10, 0.55], ["once", 100, 1, 1.0]]
    record = model(by_target=Finding(columns=["target", "n", "positives", "auprc"], rows=rows))
    statement, table = which_targets(subjects_of([run({"d": dataset({"m": record})})]))
    assert statement.sentence == "Best predicted: rare (0.50). Worst: common (0.10)."
    assert [row[0] for row in table.rows] == ["rare", "common", "once"]


def test_confusions_name_the_hardest_class_and_those_never_predicted():
    confusion = Confusion(levels=["a", "b", "c"], counts=[[8, 2, 0], [1, 3, 0], [1, 4, 0]])
    record = model(fold_scores=[1], confusions={"soil": confusion}, never_predicted=["soil=c"], never_found=[])
    never, hardest, matrix = which_targets(subjects_of([run({"d": dataset({"m": record})})]))
    assert never.sentence == "The model m never predicts a class that occurs: soil=c."
    assert never.details[-1].endswith("it finds some of every class.")
    assert said([hardest]).startswith(
        "The hardest class of soil is c: 0% of its examples are recognised. It is most often mistaken for b"
    )
    assert matrix.rows[2] == ["c", "1", "4", "0"]


def test_thin_bins_of_a_calibration_are_merged():
    bins = Calibration(predicted=[0, 0.4, 0.6, 0.9], observed=[0, 0.2, 0.6, 1], counts=[50, 10, 10, 5])
    (subject,) = subjects_of([run({"d": dataset({"m": model(calibrations={"a": bins})})})])
    (picture,) = calibration_pictures(subject)
    _, curve = lines(picture.draw().axes[0])
    assert curve == [[0, 0], pytest.approx([0.58, 0.52])]


def test_a_colour_follows_its_model_and_a_skipped_one_is_listed_once():
    both = dataset({"mean": MEAN, "a": model(), "b": model()}, absent={"c": "left out: slow"})
    runs = [run({"d": dataset({"b": model()}, absent=both.absent)}, command="train"), run({"d": both})]
    assert Palette(runs).colors == Palette(runs[1:]).colors
    assert Palette(runs).color("mean") == BASELINE
    (table,) = absences(runs)
    assert table.rows == [["d", "c", "left out: slow"]]


@pytest.mark.parametrize(("rows", "expected"), [(8, "into 8 groups"), (1024, "into over ")])
def test_a_tree_that_is_described_in_part_has_more_groups_than_ends(rows, expected):
    features = pd.DataFrame({"x": np.arange(float(rows))})
    trees = PCTRegressor(f_test=1, min_samples_leaf=1).fit(features, features.x.rename("y")).model_.describe()
    record = model(settings={"kind": "pct"}, trees=trees)
    assert expected in said(what_was_learned(subjects_of([run({"d": dataset({"m": record})})])))


def test_a_large_trees_outline_has_the_means_of_its_ends():
    features = pd.DataFrame({"x": np.arange(64.0)})
    (root,) = PCTRegressor(f_test=1).fit(features, features.x.rename("y")).model_.describe().values()
    assert [(side.detail, float(side.bars[0].value)) for side in root.first_split.children] == [
        ("(32 rows)", 15.5),
        ("(32 rows)", 47.5),
    ]
    ends = [node for node in root.outline.descendants() if not node.children]
    assert [float(end.bars[0].value) for end in ends] == list(np.arange(3.5, 64, 8))


def test_out_of_bag_scores_leave_out_what_the_summary_does():
    finding = Finding(columns=["rrmse", "rmse", "mae", "rows_left_out"], rows=[[0.3, 77.2, 58.4, 0]])
    data = dataset({"m": model(findings={"out_of_bag_scores": finding})}).model_copy(update={"unshown": ["rmse"]})
    runs = [run({"d": data}, command="train")]
    (table,) = (item for item in with_files(how_good(runs, subjects_of(runs))) if "out_of_bag" in item.name)
    assert table.header == ["RRMSE", "Rows left out"]
    assert "seen later rows" in table.note
    assert list(table.numbers) == finding.columns
