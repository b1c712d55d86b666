"""What is said of a tree's leaves, against the rows that are in them."""

import numpy as np
import pandas as pd
import pytest

from smrf_cli import PCT, BeamRegressor, PCTClassifier, PCTRegressor, load_model, save_model
from smrf_cli.models.description import Node
from tests.helpers import ROOT


def river(seed=0, rows=90):
    """Three reaches with two species each, behind six that are nowhere, and one that is everywhere."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"km": np.arange(rows) / 2, "noise": random.random(rows)})
    reach = np.arange(rows) * 3 // rows
    y = pd.DataFrame(0.0, X.index, [f"absent{each}" for each in range(6)])
    for each, name in enumerate(["trout", "bullhead", "grayling", "dace", "bream", "eel"]):
        y[name] = (3 + random.poisson(1, rows)) * (reach == each // 2)
    return X, y.assign(minnow=10 + random.poisson(1, rows))


def leaves_of(model):
    root = next(iter(model.describe().values()))
    return [node for node in root.descendants() if not node.children]


def names(leaf):
    return [bar.name for bar in leaf.bars]


def squares(cells, weights):
    means = np.nansum(cells * weights[:, None], axis=0) / np.maximum(weights @ ~np.isnan(cells), 1e-300)
    return np.nansum((cells - means) ** 2 * weights[:, None], axis=0)


def test_a_leaf_names_its_indicators_and_then_what_is_abundant():
    leaves = leaves_of(PCTRegressor(f_test=1, max_leaves=3).fit(*river()))
    assert [leaf.number for leaf in leaves] == [1, 2, 3]
    assert [set(names(leaf)[:2]) for leaf in leaves] == [{"trout", "bullhead"}, {"grayling", "dace"}, {"bream", "eel"}]
    assert [names(leaf)[2:] for leaf in leaves] == [["minnow"]] * 3


def test_indicator_values_follow_their_definition():
    X, y = river()
    model = PCTRegressor(f_test=1, max_leaves=5).fit(X, y)
    leaves = model.apply(X)[:, 0]
    means = y.groupby(leaves).mean()
    expected = (means / means.sum() * (y > 0).groupby(leaves).mean()).stack()
    table = model.leaf_tables_["indicators"].set_index(["leaf", "target"])
    assert table.indicator_value.to_dict() == pytest.approx(expected[expected > 0].to_dict())
    assert set(table.index[table.is_best_leaf]) == set(expected[expected > 0].groupby(level=1).idxmax())


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("model", [PCTRegressor(f_test=1, max_leaves=6, shrinkage=20), BeamRegressor(width=2)])
def test_means_and_explained_variance_with_gaps_and_weights(model, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(150, 3))
    y = X @ random.normal(size=(3, 4)) * [1, 10, 100, 1] + random.normal(size=(150, 4)) + 1e4
    y[:, 1:][random.random((150, 3)) < 0.2] = np.nan
    weights = random.integers(1, 4, 150).astype(float)
    tables = model.fit(X, y, sample_weight=weights).leaf_tables_
    leaves = model.apply(X)[:, 0]

    for leaf, row in tables["leaves"].set_index("leaf").iterrows():
        own = np.ma.masked_invalid(y[leaves == leaf])
        assert row.rows == len(own)
        means = np.ma.average(own, axis=0, weights=weights[leaves == leaf]).filled(np.nan)
        np.testing.assert_allclose(row.iloc[-4:].astype(float), means)

    def squares_in(span):
        rows = (leaves >= int(span.split()[0])) & (leaves <= int(span.split()[-1]))
        return squares(y[rows], weights[rows])

    whole = squares(y, weights)
    scales = 1 / (whole / (weights @ ~np.isnan(y)))
    for split in tables["splits"].itertuples():
        both = f"{split.leaves_if_yes} {split.leaves_if_no}"
        fall = squares_in(both) - squares_in(split.leaves_if_yes) - squares_in(split.leaves_if_no)
        shares = fall * scales / (whole @ scales)
        np.testing.assert_allclose(tables["explained"][f"split_{split.split}"], shares, atol=1e-6)
        assert split.explained == pytest.approx(shares.sum(), abs=1e-6)
    within = sum(squares_in(str(leaf)) for leaf in set(leaves))
    np.testing.assert_allclose(tables["explained"].r2, 1 - within / whole, atol=1e-6)


def test_shrunken_predictions_are_told_from_means():
    X = np.arange(20.0)[:, None]
    y = 10.0 * (X[:, 0] >= 10)
    shrunk = PCTRegressor(f_test=1, shrinkage=5).fit(X, y)
    assert [(leaf.text, leaf.remark) for leaf in leaves_of(shrunk)] == [
        ("y = 0", "predicts 2.5"),
        ("y = 10", "predicts 7.5"),
    ]
    assert shrunk.leaf_tables_["leaf_predictions"].y.tolist() == shrunk.predict([[0], [19]]).tolist()
    assert "its predictions are shrunk" in str(shrunk)
    plain = PCTRegressor(f_test=1).fit(X, y)
    assert "leaf_predictions" not in plain.leaf_tables_
    assert "predict" not in str(plain)


def test_a_leaf_says_so_if_it_predicts_another_class_than_its_own():
    X = np.arange(20.0)[:, None]
    model = PCTClassifier(f_test=1, shrinkage=1000).fit(X, ["ok"] * 17 + ["broken"] * 3)
    assert [(leaf.text, leaf.remark) for leaf in leaves_of(model)] == [
        ("y = ok (100%)", ""),
        ("y = broken (100%)", "predicts y = ok"),
    ]


def test_a_rare_class_is_named_where_it_gathers():
    X = np.repeat([[0.0], [1]], [90, 10], axis=0)
    model = PCTClassifier(f_test=1).fit(X, ["ok"] * 97 + ["broken"] * 3)
    assert leaves_of(model)[1].text == "y = ok (70%), y = broken (30%)"


def test_of_many_numbers_those_that_differ_most_are_named():
    side = np.repeat([0.0, 1], 50)
    y = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 9)) * 1000, columns=list("abcdefghi"))
    _, second = leaves_of(PCTRegressor(f_test=1).fit(side[:, None], y.assign(h=side, i=y.i - 3000 * side)))
    assert second.text.startswith("h = 1 (high), i = -")
    assert second.bars[0].end > second.bars[0].start > second.bars[1].end


def test_constant_targets_do_not_fill_a_leaf():
    side = np.repeat([0.0, 1], 30)
    model = PCTRegressor(f_test=1).fit(side[:, None], np.column_stack([np.full((60, 6), -0.1), side]))
    assert [leaf.text for leaf in leaves_of(model)] == ["y6 = 0 (low)", "y6 = 1 (high)"]


def test_a_hierarchy_is_told_by_its_most_specific_enriched_classes():
    side = np.repeat([0, 1], 20)
    y = pd.DataFrame({"animal": 1, "fish": side, "eel": side, "bird": 0})
    edges = [("animal", "fish"), ("fish", "eel"), ("animal", "bird")]
    model = PCTClassifier(f_test=1, hierarchy=edges).fit(side[:, None], y)
    assert [leaf.text for leaf in leaves_of(model)] == ["animal (100%), eel (0%; low)", "eel (100%)"]


def test_columns_of_levels_dates_and_our_own_names():
    side = np.repeat([0, 1], 10)
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(side * 100 + np.arange(20) % 2, "D")
    y = pd.DataFrame({"soil": np.where(side, "peat", "sand"), "leaf": side * 2.0, "when": when})
    table = PCT(f_test=1).fit(side[:, None], y).leaf_tables_["leaves"]
    assert list(table) == ["leaf_", "rows", "conditions", "typical", "leaf", "when", "soil=peat", "soil=sand"]
    assert table.typical[0] == "leaf = 0, when = 2024-01-01, soil = sand (100%)"
    assert table.when[0] == pd.Timestamp("2024-01-01 12:00")


def test_a_tree_for_each_target_has_its_rows_in_each_table():
    X, y = river()
    tables = PCTRegressor(f_test=1, max_leaves=2, per_target=True).fit(X, y[["trout", "eel"]]).leaf_tables_
    assert tables["leaves"].target.tolist() == ["trout", "trout", "eel", "eel"]
    assert tables["leaves"].value.tolist() == pytest.approx([y.trout[:30].mean(), 0, 0, y.eel[60:].mean()])
    assert tables["splits"].condition.tolist() == ["km <= 14.8", "km <= 29.8"]


def test_a_split_of_series_explains_a_share_of_their_distances():
    side = np.repeat([0.0, 1], 10)
    model = PCTRegressor(f_test=1, distance="euclidean").fit(side[:, None], np.outer(side, [1, 2, 3]))
    assert model.leaf_tables_["splits"].explained.tolist() == pytest.approx([1])
    assert model.leaf_tables_["leaves"].iloc[1, -3:].tolist() == [1, 2, 3]


def test_a_model_file_keeps_the_leaves(tmp_path):
    model = PCTRegressor(random_state=0).fit(*river())
    save_model(model, tmp_path / "m.smrf")
    loaded = load_model(tmp_path / "m.smrf")
    assert loaded.describe() == model.describe()
    for kind, table in model.leaf_tables_.items():
        pd.testing.assert_frame_equal(loaded.leaf_tables_[kind], table)


def test_a_model_of_format_1_is_described_by_its_predictions():
    model = load_model(ROOT / "tests/stored/1/tables/models/mixed/beam.smrf")
    leaves = leaves_of(model)
    assert [leaf.number for leaf in leaves] == list(range(1, len(leaves) + 1))
    assert all(leaf.bars for leaf in leaves)
    assert "explain" not in str(model)
    assert model.leaf_tables_ == {}


def test_a_chain_of_sixty_leaves_is_described_whole_and_can_be_stored():
    X = np.arange(60.0)[:, None]
    (root,) = PCTRegressor(f_test=1, min_samples_leaf=1).fit(np.eye(60), X[:, 0]).describe().values()
    stored = Node.model_validate_json(root.model_dump_json())
    assert [node.number for node in stored.descendants() if not node.children] == list(range(1, 61))


def test_a_few_known_values_do_not_speak_for_a_leaf():
    X = pd.DataFrame({"km": np.arange(60)})
    noise = np.random.default_rng(0).normal(size=(60, 5))
    y = pd.DataFrame(noise + 3 * (X >= 30).to_numpy(), columns=list("abcde"))
    y["comment"] = pd.Series({0: "torn", **dict.fromkeys(range(40, 50), "wet")})
    assert all("comment" not in leaf.text for leaf in leaves_of(PCT(f_test=1, max_leaves=2).fit(X, y)))

    upstream, _ = leaves_of(PCT(f_test=1, max_leaves=2).fit(X, y[["a", "b", "comment"]]))
    assert upstream.text.endswith("comment = torn (100%; mostly missing)")
    assert names(upstream) == ["a", "b", "comment = torn (mostly missing)"]
