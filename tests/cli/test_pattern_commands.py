"""What a user reads and gets from models of patterns."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from smrf_cli import (
    InputError,
    PatternTransformer,
    PCTRegressor,
    SMRFForestRegressor,
    load_model,
    read_smiles,
    save_model,
)
from smrf_cli.cli.main import main
from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.data.typing.categories import UnseenCategoryWarning
from smrf_cli.models.base import _as_text
from smrf_cli.models.graphs.encoding import encode
from smrf_cli.models.graphs.grounds import Ground, Grounds
from smrf_cli.models.patterns.explanation import column_ground
from smrf_cli.models.tables.conditions import _of_count
from smrf_cli.models.tables.rules.words import printed
from tests.data.test_molecules import ROWS
from tests.models.patterns.test_patterns import SMALL, scenes

pytestmark = pytest.mark.filterwarnings("ignore:.*(molecules cannot be read|not in training)")


@pytest.fixture
def pipeline(folder):
    """Also saved as m.smrf."""
    fitted = make_pipeline(PatternTransformer(random_state=0), PCTRegressor(max_depth=2, random_state=0))
    fitted.fit(read_smiles(ROWS.SMILES), ROWS.activity)
    save_model(fitted, "m.smrf")
    Path("new.csv").write_text("smiles\nCCCO\nC1C\nClCCO\nBrCCO\n")
    return fitted


def test_a_pipeline_outlasts_saving(pipeline):
    new = read_smiles(["CCO", "ClCCC#N"])
    np.testing.assert_array_equal(load_model("m.smrf").predict(new), pipeline.predict(new), strict=True)
    with pytest.raises(InputError, match="Pickle"):
        save_model(make_pipeline(pipeline[0], Ridge()), "other.smrf")


def test_contributions_have_the_rows_of_the_predictions(smrf, pipeline):
    smrf("predict", "m.smrf", "new.csv", "--out", "out.csv")
    predicted = pd.read_csv("out.csv").set_index(["row", "smiles"]).iloc[:, 0].dropna()
    for options, rows in [((), [1, 3, 4]), (("--key", "4"), [4])]:
        smrf("explain", "m.smrf", "new.csv", "--out", "why.csv", *options)
        sums = pd.read_csv("why.csv").groupby(["row", "smiles"]).contribution.sum()
        pd.testing.assert_series_equal(sums, predicted.loc[rows], check_names=False, atol=1e-6)


def test_an_unseen_element_is_outside_the_range(smrf, pipeline):
    smrf("predict", "m.smrf", "new.csv", "--out", "out.csv", "--outside-range")
    assert pd.read_csv("out.csv").outside_range.fillna("").tolist() == ["", "", "", "some element is unseen"]


def test_molecules_may_have_bonds_though_training_had_none():
    model = SMRFForestRegressor(**SMALL).fit(read_smiles(["C", "O", "N", "S"]), [1, 2, 3, 4])
    assert 1 <= model.predict(read_smiles(["CCO"]))[0] <= 4


def test_a_chain_holds_or_fails():
    graphs, _ = scenes(40, seed=0)
    transformer = PatternTransformer(brief=False, rules=20, random_state=0)
    table = transformer.fit_transform(graphs)
    encoded, _ = encode(transformer.columns_.schema, Graphs.of(graphs))
    column = next(place for place, name in enumerate(table) if name.startswith("how clearly"))
    values = enumerate(table.iloc[:, column])
    grounds = [column_ground(transformer.columns_, encoded, graph, column, value, 1) for graph, value in values]
    assert {"holds: " in each.text for each in grounds} == {True, False}
    assert all(("holds: " in each.text) == bool(each.objects) for each in grounds)


def test_folds_do_not_warn_of_a_rare_element(smrf):
    ROWS.assign(SMILES=ROWS.SMILES.replace("CO", "CBr")).to_csv("m.csv", index=False)
    data = "data: {m: {path: m.csv, smiles: SMILES, targets: activity}}"
    Path("spec.yaml").write_text(data + "\nmodels: {t: {kind: pct}}\nevaluation: {folds: 2}")
    with warnings.catch_warnings(action="always", category=UnseenCategoryWarning):
        result = CliRunner().invoke(main, ["cv", "spec.yaml"])
    assert "RRMSE" in result.stdout
    assert "not in training" not in result.stderr


def test_grounds_name_no_mark_that_cannot_be_seen_and_no_rounding_error():
    grounds = Grounds("y", 0, [Ground(2, "a", range(20)), Ground(1, "b", range(5))], rest=1e-11)
    assert grounds.marking_at_most(20).lines()[1:] == ["+2: a [#1]", "+1: b [#2]"]
    assert grounds.marking_at_most(12).lines()[1:] == ["+2: a [#1]", "+1: b"]
    assert Grounds("y", 0.996, [], rest=1e-11).lines() == ["y: 0.996, from a base of 0.996"]


def test_a_long_name_does_not_widen_a_ranking():
    ranking = pd.DataFrame({"feature": ["count of Cl", "a long name " * 20], "evidence": [0.75, 0.25]})
    lines = _as_text(ranking).splitlines()
    assert max(map(len, lines)) <= 120
    assert lines[1].split() == ["count", "of", "Cl", "0.75"]


def test_counts_read_as_english():
    assert _of_count("case where x", None, 5.5) == "at most 5 cases where x"
    assert _of_count("case where x", None, 1.5) == "at most 1 case where x"
    term = "some aromatic N (charge 0, no H, 2 neighbours) and no pair that is between 1.74 and 3.34 apart"
    text = printed(pd.DataFrame({"term": [term], "coverage": ["1%"], "effects": ["y +1"]}))
    assert "(charge 0, no H, 2 neighbours)" in text
    assert "between 1.74 and 3.34" in text
