"""What a cross-validation does for the report's sake."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.experiment import diagnostics
from smrf_cli.experiment.plan import plan_evaluation
from smrf_cli.experiment.results import read_runs
from smrf_cli.experiment.sources import load_datasets
from smrf_cli.experiment.spec_file import load_spec
from smrf_cli.report.figure import Picture

SPEC = """
data: {d: {generate: {task: regression, rows: 80, features: 4, targets: 2}}}
models: {tree: {kind: pct}, forest: {kind: random_forest, trees: 3}}
evaluation: {folds: 2, interval: null}
"""


def test_the_final_tree_is_the_trained_one_and_the_unnamed_baseline_a_named_one(smrf, folder, monkeypatch):
    monkeypatch.setattr(Picture, "render", lambda *_: [b""])
    smrf("cv", folder("s.yaml", SPEC))
    smrf("train", "s.yaml")
    tested, trained = (run.record.datasets["d"] for run in read_runs(Path("results/s")))
    assert tested.models["tree"].trees == trained.models["tree"].trees
    assert [each.fitted_on_all for each in tested.models.values()] == [True, False]
    scores = pd.read_csv("results/s/scores.csv")
    assert set(scores.model) == {"tree", "forest"}
    assert set(scores.fold) == {"0", "1", "all"}
    assert len(pd.read_csv("results/s/predictions/d/tree.csv")) == 80

    smrf("cv", "s.yaml", "--set=models.mean.kind=baseline")
    named = read_runs(Path("results/s"))[0].record.datasets["d"]
    assert named.baseline is None
    assert named.models["mean"].fold_scores == tested.baseline.fold_scores


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("evaluation.folds=5", ["tree"]),
        ("evaluation.folds=10", ["tree", "forest"]),
        ("models.tree.grid={min_leaf: [2, 5]}", ["tree (min_leaf=2)"]),
    ],
)
def test_which_models_get_a_final_fit(folder, override, expected):
    file = load_spec(Path(folder("s.yaml", SPEC)), [override])
    assert [trial.model for trial in plan_evaluation(file, load_datasets(file)) if trial.final] == expected


def test_only_the_model_that_stands_for_a_grid_gets_response_curves(smrf, folder, monkeypatch):
    monkeypatch.setattr(Picture, "render", lambda *_: [b""])
    smrf("cv", folder("s.yaml", SPEC), "--set=models.tree.grid={min_leaf: [2, 5]}")
    models = read_runs(Path("results/s"))[0].record.datasets["d"].models
    assert [name for name, each in models.items() if "responses" in each.findings] == ["tree (min_leaf=2)", "forest"]


def test_scatters_run_from_the_best_target_to_the_worst_and_keep_their_pairs():
    numbers = 1e9 + np.random.default_rng(0).normal(size=(900, 100))
    numbers[::2, 0] = np.nan
    names = [f"y{place}" for place in range(100)]
    found = diagnostics.scatters(Targets.of_numbers(numbers, names), numbers + 1, pd.Series(range(100), names))
    assert [each.target for each in found] == names[::-9]
    for each in found:
        assert np.subtract(each.predicted, each.observed) == pytest.approx(np.ones(400), abs=1e-5)


def test_calibration_counts_what_came_true_and_passes_over_gaps():
    truth = Targets.of(Table(np.array([[0.0], [1], [1], [1], [np.nan]]), ["a"], {}), ["a"])
    (found,) = diagnostics.calibrations(truth, np.array([[0.21], [0.29], [0.9], [1], [0.5]]), ["a"]).values()
    assert found.predicted == pytest.approx([0.25, 0.95])
    assert found.observed == [0.5, 1]
    assert found.counts == [2, 2]


def test_a_class_may_be_predicted_and_never_found():
    schema = TargetSchema(["a", "b", "soil"], ["label", "label", "nominal"], {"soil": ["clay", "peat", "sand"]})
    rows = [("a", "1", "0", 2), ("b", "1", "0", 3), ("b", "0", "1", 1), ("soil", "clay", "clay", 5)]
    cells = pd.DataFrame([*rows, ("soil", "peat", "clay", 4)], columns=["target", "true", "predicted", "count"])
    assert diagnostics.never_chosen(cells, "count", schema) == ["soil=peat", "a"]
    assert diagnostics.never_chosen(cells, "count", schema, rightly=True) == ["soil=peat", "b", "a"]


def test_a_map_has_each_place_once_with_its_error_in_standard_deviations():
    truth = Targets.of_numbers(np.array([[0.0], [2], [4], [0], [9]]), ["y"])
    places = pd.DataFrame({"x": [1, 2, 3, 1, np.nan], "y": 0.0})
    found = diagnostics.error_map(truth, np.ones((5, 1)), places, np.array([1, 1, 2, 3, 3]))
    assert sorted(zip(found.places["x"], found.splits, found.errors, strict=True)) == [
        (1, 1, 0.5),
        (2, 1, 0.5),
        (3, 2, 1.5),
    ]
