"""`rules` finds planted terms, and what it prints is what it predicts."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from smrf_cli import InputError, Rule, RuleClassifier, RuleRegressor, load_model, save_model
from tests.helpers import headline, table
from tests.models.storage.test_model_file import edit

RANDOM = np.random.default_rng(0)
SITES = pd.DataFrame(
    {
        "depth": RANDOM.uniform(0, 10, 400).round(1),
        "soil": RANDOM.choice(["chalk", "clay", "loam", "peat", "sand"], 400),
        "light": RANDOM.normal(500, 100, 400),
        "grazed": RANDOM.random(400) < 0.3,
    }
)
BOG = (SITES.depth > 6) & SITES.soil.isin(["clay", "peat"])
COVER = pd.DataFrame({"moss": 5 + 20 * BOG, "grass": 0.1 * SITES.light - 8 * SITES.grazed})


def fitted(X, y, estimator=RuleRegressor, **settings):
    return estimator(random_state=0, **settings).fit(X, y)


def value_of(text, rows):
    """A term of the table, worked out from its words alone."""
    if linear := re.fullmatch(r"(\w+), per unit from (\S+) to (\S+)(?: \(missing: (\S+)\))?", text):
        name, low, high, stand_in = linear.groups()
        return rows[name].fillna(float(stand_in or "nan")).clip(float(low), float(high)) - float(low)
    return np.all([holds(statement.strip("()"), rows) for statement in text.split(" and ")], axis=0)


def holds(statement, rows):
    if statement == "base":
        return np.ones(len(rows), bool)
    plain = statement.removesuffix(" or missing")
    cells = rows[re.search("[a-z]{3,}", plain)[0]]
    if " is " not in plain:
        found = rows.eval(plain)
    elif plain.endswith(" is missing"):
        return cells.isna()
    else:
        form, levels = re.fullmatch(r"\w+ is (one of |none of |not |known|)(.*)", plain).groups()
        found = cells.astype(str).isin(levels.split(", ")) == (form in ("", "one of "))
    return found.where(cells.notna(), plain != statement).astype(bool)


def test_planted_terms_come_back_in_the_data_s_units():
    model = fitted(SITES, COVER)
    rules = model.rules_.set_index("term")
    assert model.statistics() == {"rules": 3}
    (bog,) = [text for text in rules.index if "soil" in text]
    assert set(bog.split(" and ")) == {"depth > 6", "soil is one of clay, peat"}
    assert rules.coverage[bog] == pytest.approx(BOG.mean())
    np.testing.assert_allclose(rules.loc[bog, ["moss", "grass"]].astype(float), [20, 0], atol=0.05)
    assert rules.grass["grazed is True"] == pytest.approx(-8, abs=0.05)
    assert rules.grass[rules.form == "linear"].item() == pytest.approx(0.1, abs=0.001)
    assert re.search(r"grazed is True +\d+% +grass -(8|7\.9\d), \.\.\.", str(model))


@pytest.mark.parametrize("seed", range(4))
def test_the_table_s_words_give_the_predictions(seed):
    random = np.random.default_rng(seed)
    X = SITES.mask(random.random(SITES.shape) < [0.15, 0.15, 0.15 * (seed % 2), 0])
    y = COVER + random.normal(size=COVER.shape)
    y["fern"] = 4 * X.depth.isna() + 3 * (X.soil.isna() & X.grazed) + np.sin(SITES.depth)
    model = fitted(X[:250], y[:250])
    sums = sum(np.outer(value_of(row.term, X), row[y.columns].astype(float)) for _, row in model.rules_.iterrows())
    np.testing.assert_allclose(model.predict(X), sums, atol=1e-9)
    assert "missing" in str(model)
    assert max(map(len, str(model).splitlines())) <= 120


def test_the_limits_hold():
    X, y = table()
    model = fitted(X, y, Rule, max_rules=4, linear_terms=False, max_depth=2, min_samples_leaf=0.2)
    rules = model.rules_[1:]
    assert 0 < len(rules) == model.statistics()["rules"] <= 4
    assert set(rules.form) == {"rule"}
    assert rules.term.str.count(" and ").max() <= 1
    assert rules.coverage.min() >= 0.2


def test_noise_seldom_gets_a_term():
    random = np.random.default_rng(0)
    models = [fitted(random.normal(size=(100, 5)), random.normal(size=100)) for _ in range(8)]
    empty = [model for model in models if not model.statistics()["rules"]]
    assert len(empty) >= 6
    assert "No term beat the base" in str(empty[0])


def test_a_target_is_fitted_where_it_is_known():
    y = COVER.assign(grass=COVER.grass.where(SITES.light > 480))
    y.loc[3, "moss"] = np.nan
    np.testing.assert_allclose(fitted(SITES, y).predict(SITES)[SITES.light > 480], COVER[SITES.light > 480], atol=1)
    lone_gap = COVER.mask(np.arange(800).reshape(400, 2) == 0)  # which only some inner folds hold
    np.testing.assert_allclose(fitted(SITES, lone_gap).predict(SITES), COVER, atol=0.5)


def test_heavy_rows_decide():
    heavy = np.arange(400) % 3 == 0
    y = np.where(heavy, 10 * BOG, 30 * SITES.grazed)
    model = RuleRegressor(random_state=0).fit(SITES, y, np.where(heavy, 1, 1e-5))
    np.testing.assert_allclose(model.predict(SITES[heavy]), y[heavy], atol=0.2)


def test_wild_and_missing_features_move_a_prediction_little():
    model = fitted(SITES, COVER)
    grass = model.predict(SITES[:3].assign(light=[-9999, 1e9, np.nan], grazed=False))[:, 1]
    assert 10 < grass[0] < 30
    assert 70 < grass[1] < 110
    assert grass[2] == pytest.approx(50, abs=2)


@pytest.mark.parametrize("wild", [[-9999], [1e30], [-9999] * 4])
def test_wild_targets_spare_the_other_rows(wild):
    y = COVER.copy()
    y.loc[: len(wild) - 1, "grass"] = wild
    model = fitted(SITES, y, target_weights={"moss": 2})
    assert np.abs(model.predict(SITES) - COVER.to_numpy()).mean() < 0.5
    assert str(model).endswith("nearest ordinary value, in grass.")


def test_outliers_that_a_rule_predicts_stay():
    deep = SITES.depth > 9.7
    model = fitted(SITES, COVER.grass + 5000 * deep)
    assert model.predict(SITES[deep]).mean() == pytest.approx(5050, rel=0.1)  # less what the penalty takes
    assert "Outliers" not in str(model)


@pytest.mark.parametrize("wild", [-9999, 1e30])
def test_a_wild_feature_among_few_rows_leaves_its_linear_term(wild):
    X = SITES[:60].copy()
    X.loc[0, "light"] = wild
    errors = fitted(X, COVER.grass[:60]).predict(SITES[60:]) - COVER.grass[60:]
    assert np.median(np.abs(errors)) < 0.6


def test_probabilities_are_the_sums_bent_into_their_range():
    kinds = np.select([BOG, SITES.light > 520], ["bog", "meadow"], "wood")
    shares = fitted(SITES, kinds, RuleClassifier).predict_proba(SITES)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    labels = np.column_stack([SITES.light / 100 + SITES.depth / 3 > 7, BOG])
    model = fitted(SITES, labels, RuleClassifier)
    scores = model.predict_proba(SITES)[:, 0]
    sums = sum(value_of(row.term, SITES) * row.iloc[4] for _, row in model.rules_.iterrows())
    assert sums.min() < 0 < scores.min() < scores.max() < 1 < sums.max()
    np.testing.assert_allclose(scores, sums.clip(0, 1), atol=0.0011)
    assert (np.diff(scores[np.argsort(sums)]) >= -1e-12).all()


def test_many_sparse_counts_and_many_labels():
    random = np.random.default_rng(0)
    counts = random.poisson(0.02, (400, 600)).astype(float)
    counts[:, :2] = random.poisson(1, (400, 2))
    concept = (counts[:, 0] > 1) & (counts[:, 1] == 0)
    labels = random.random((400, 50)) < np.where(concept, 0.9, 0.05)[:, None]
    model = fitted(sparse.csr_array(counts), labels, RuleClassifier)
    assert set(model.rules_.term[1].split(" and ")) == {"x0 > 1", "x1 <= 0"}
    assert model.feature_importances_[:2].sum() > 0.95
    np.testing.assert_array_equal(fitted(counts, labels, RuleClassifier).scores(counts), model.scores(counts))


def test_dates_are_spelt_as_dates():
    days = pd.DataFrame({"sown": pd.date_range("2020-01-01", periods=200)})
    model = fitted(days, np.arange(200) / 2 + 50 * (days.sown > "2020-05-01"))
    assert "sown, per day from 20" in str(model)
    assert "sown > 2020-05-01" in str(model)


@pytest.mark.parametrize("rows", [1, 2, 5])
def test_too_little_to_learn_gives_the_mean(rows):
    np.testing.assert_allclose(fitted(np.ones((rows, 2)), np.arange(rows)).predict([[1, 1]]), (rows - 1) / 2)
    np.testing.assert_allclose(fitted(SITES[: 10 * rows], np.full(10 * rows, 3)).predict(SITES[:1]), 3)


@pytest.mark.parametrize(
    "term",
    [
        {"clauses": []},
        {"clauses": [{"feature": 4}]},
        {"feature": -1, "low": 0, "high": 1, "if_missing": 0},
        {"feature": 0, "low": 2, "high": 1, "if_missing": 0},
        {"feature": 0, "low": -1e308, "high": 1e308, "if_missing": 0},
        {"low": 0},
    ],
)
def test_a_damaged_term_is_refused(term, tmp_path):
    save_model(fitted(SITES[:100], COVER[:100]), tmp_path / "m.smrf")
    edit(
        tmp_path / "m.smrf", lambda document: document["model"]["members"][0]["predictor"]["terms"].__setitem__(0, term)
    )
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "m.smrf")


def test_from_init_to_the_report(smrf):
    sites = pd.concat([SITES.rename(columns={"depth": "=depth<b>"}), COVER], axis=1)
    sites.to_csv("sites.csv", index=False)
    smrf("init", "sites.csv", "--targets", "moss", "--targets", "grass")
    spec = Path("sites.yaml").read_text()
    Path("sites.yaml").write_text(
        re.sub(r"(?m)^  (baseline|tree|forest):.*\n", "", spec).replace("folds: 10", "folds: 2")
    )
    assert "Rules" in smrf("cv", "sites.yaml")
    assert headline("results/sites", "rules") <= 5
    assert "=depth<b> > 6" in smrf("train", "sites.yaml")
    rules = pd.read_csv("results/sites/findings/sites/rules.rules.csv")
    assert list(rules.columns) == ["term", "form", "coverage", "importance", "moss", "grass"]
    assert not rules.term.str.startswith("=").any()
    smrf("predict", "results/sites/models/sites/rules.smrf", "sites.csv", "--out", "out.csv")
    np.testing.assert_allclose(pd.read_csv("out.csv"), COVER, atol=0.2)
    smrf("report", "results/sites")
    assert "=depth&lt;b&gt; &gt; 6" in Path("results/sites/report.html").read_text()


def test_the_base_is_exact_enough_for_small_effects():
    pressure = (1013.42 + 0.3 * SITES.grazed).rename("pressure")
    printed = str(fitted(SITES[["grazed"]], pressure))
    base, effect = map(float, re.findall(r"pressure (\S+)", printed))
    assert sorted([base, base + effect]) == pytest.approx([1013.42, 1013.72], abs=0.01)


def test_many_levels_are_wrapped_between_their_names():
    numbers = np.arange(400) % 30
    X = pd.DataFrame({"place": [f"Upper Long Meadow {number}" for number in numbers]})
    printed = str(fitted(X, numbers % 2 * 1.5, max_rules=1))
    assert max(map(len, printed.splitlines())) <= 120
    assert len(re.findall(r"Upper Long Meadow \d+", printed)) == 15


def test_printing_says_when_it_leaves_targets_out():
    y = pd.DataFrame({f"y{number}": SITES.grazed * 2.5 for number in range(21)})
    assert "first 20 of 21 targets" in str(fitted(SITES[["grazed"]], y, per_target=True, max_rules=1))
