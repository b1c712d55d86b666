import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from smrf_cli import PCT, Baseline, Rule, read_table
from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.experiment.results import Finding
from smrf_cli.models.description import FindingKind
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.reasons.background import sample_rows
from smrf_cli.models.tables.reasons.responses import response_findings
from smrf_cli.report.figure import Picture
from smrf_cli.report.responses import draw_responses, draw_sensitivity


def findings_of(estimator, features, targets):
    return response_findings(estimator.fit(features, targets).model_, TableData(features, targets))


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "depth": random.uniform(0, 1, 600),
            "soil": random.choice(["clay", "$and$", "loam"], 600, p=[0.5, 0.25, 0.25]),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(300, size=600), "D"),
            "noise": random.normal(size=600),
        }
    )
    rows.loc[:59, "depth"] = np.nan
    rows["mass"] = np.where(rows.depth.isna(), 9, 4 * (rows.depth > 0.5))
    rows["height"] = 10.0 * (rows.soil == "clay")
    rows["season"] = pd.cut(rows.day.dt.day_of_year, 3, labels=["early", "middle", "late"])
    path = tmp_path_factory.mktemp("responses") / "rows.csv"
    rows.to_csv(path, index=False)
    read = read_table(path, targets=["mass", "height", "season"])
    return findings_of(PCT(f_test=0.001, per_target=True), *read)


def test_each_target_is_sensitive_to_its_own_feature_in_its_own_units(found):
    table = found[FindingKind.SENSITIVITY].set_index("target")
    assert table.feature.to_dict() == {"mass": "depth", "height": "soil", "season": "day"}
    assert table.sensitivity["height"] == pytest.approx(10 * 0.5, rel=0.1)  # half of all pairs have one clay
    assert table.sensitivity["season"] == pytest.approx(2 / 3, rel=0.1)


def test_curves_follow_numbers_gaps_and_categories_with_the_rows_shares(found):
    curves = found[FindingKind.RESPONSES]
    mass = curves[curves.target == "mass"]
    np.testing.assert_allclose(mass.prediction, np.where(mass.value.isna(), 9, 4 * (mass.value > 0.5)), atol=1e-9)
    assert mass.share[mass.label == "(missing)"].item() == pytest.approx(0.1)
    assert mass.share.sum() == pytest.approx(1)
    height = curves[curves.target == "height"].set_index("label")
    assert height.prediction.to_dict() == pytest.approx({"clay": 10, "$and$": 0, "loam": 0})
    season = curves[curves.target == "season"]
    np.testing.assert_allclose(season.groupby("label").prediction.sum(), 1, atol=1e-6)


def test_both_are_drawn_from_their_stored_form(found):
    for kind, draw in [(FindingKind.RESPONSES, draw_responses), (FindingKind.SENSITIVITY, draw_sensitivity)]:
        figure = draw(Finding.model_validate_json(Finding.of(found[kind]).model_dump_json()).frame())
        assert len(figure.axes) == 3
        assert Picture("", "", lambda figure=figure: figure).render("png")[0]


def test_a_rare_flag_among_sparse_features_is_found():
    values = sparse.random_array((1000, 50), density=0.01, format="csr", random_state=0).ceil()
    targets = Targets.of_numbers(values[:, [7]].toarray(), ["y"])
    found = findings_of(Rule(max_rules=2), Table(values, [f"word{place}" for place in range(50)]), targets)
    first = found[FindingKind.SENSITIVITY].iloc[0]
    assert first.feature == "word7"
    assert first.sensitivity == pytest.approx(2 * targets.numbers.mean(), rel=0.15)


def test_a_model_that_reads_no_feature_has_neither():
    values = np.arange(20.0)[:, None]
    assert findings_of(Baseline(), Table(values, ["x"]), Targets.of_numbers(values, ["y"])) == {}


def test_rows_are_sampled_by_their_weights():
    rows = sample_rows(np.array([0, 1, 3, 0.0]), 40, np.random.default_rng(0))
    assert np.bincount(rows, minlength=4).tolist() == [0, 10, 30, 0]
