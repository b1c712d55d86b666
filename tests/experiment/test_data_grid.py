from pathlib import Path

import pandas as pd
import pytest

from smrf_cli.experiment.spec_file import load_spec
from tests.helpers import ROOT

SPEC = """\
data:
  d:
    generate: {concept: twins, graphs: 20, test_graphs: 10}
    grid: {concept: [twins, red_alone], noise: [0, 0.2], seed: [1, 2]}
models: {baseline: {kind: baseline}}
evaluation: {metric: brier}
"""


def test_a_grid_of_data_is_scored_on_its_test_graphs(smrf):
    Path("s.yaml").write_text(SPEC)
    assert "20 graphs for training and 10 for testing" in smrf("cv", "s.yaml")
    smrf("report", "results/s")
    predicted = pd.read_csv("results/s/predictions/d (concept=twins, noise=0.2, seed=2)/baseline.csv")
    assert predicted.graph.tolist() == [f"test_g{index}" for index in range(10)]
    points = pd.read_csv("results/s/plots/grids/d/brier_by_noise.csv")
    expected = [[concept, "baseline", noise, 0.25] for concept in ("twins", "red_alone") for noise in (0, 0.2)]
    assert points.to_numpy().tolist() == expected
    assert pd.read_csv("results/s/plots/roc.csv").dataset.nunique() == 2


def test_curves_average_over_seeds(smrf):
    source = "{generate: {task: regression, features: 5, targets: 2}, grid: {rows: [20, 400], seed: [1, 2]}}"
    Path("s.yaml").write_text(f"data: {{d: {source}}}\nmodels: {{m: {{kind: baseline}}}}\nevaluation: {{folds: 2}}")
    smrf("cv", "s.yaml")
    smrf("report", "results/s")
    scores = pd.read_csv("results/s/scores.csv").query("fold == 'all' and metric == 'rrmse'").value.to_numpy()
    assert len(set(scores)) == 4
    points = pd.read_csv("results/s/plots/grids/d/rrmse_by_rows.csv")
    assert points.x.tolist() == [20, 400]
    assert points.y.tolist() == pytest.approx(scores.reshape(2, 2).mean(axis=1))


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ("{noise: [0.9]}", "line 4: data.d.grid.noise: '0.9' will not do"),
        ("{nosie: [0.1]}", "Did you mean 'noise'"),
        ("{noise: [0.1, 0.1]}", "Remove the repeat"),
    ],
)
def test_bad_grids(smrf, grid, message):
    Path("s.yaml").write_text(SPEC.replace("{concept: [twins, red_alone], noise: [0, 0.2], seed: [1, 2]}", grid))
    assert message in smrf("cv", "s.yaml", status=2)


def test_only_generated_data_has_a_grid(smrf):
    Path("s.yaml").write_text("data: {d: {path: d.csv, grid: {noise: [0]}}}")
    assert "varies the keys of `generate`" in smrf("cv", "s.yaml", status=2)


def test_the_study_tests_on_graphs_without_noise():
    recipes = [source.generate for source in load_spec(ROOT / "configs/concept_learning.yaml").spec.data.values()]
    assert len(recipes) == 196
    assert all(recipe.test_graphs for recipe in recipes)
