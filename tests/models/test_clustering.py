from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from smrf_cli import PCT, AutoForest, Beam, PCTForest, PCTRegressor, read_table
from smrf_cli.errors import InputError
from tests.helpers import headline


def blobs(count, seed=0, rows=240):
    """Clusters at the corners of a cube in a, b and c."""
    random = np.random.default_rng(seed)
    members = np.arange(rows) % count
    corners = (members[:, None] >> np.arange(3)) % 2
    corners[:, 2] = corners[:, 2] if count > 4 else corners[:, 0]
    frame = pd.DataFrame(10 * corners + random.normal(size=(rows, 3)), columns=list("abc"))
    return frame, members


def sides():
    """The column `side` follows a, and the target y follows b."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((200, 2)), columns=list("ab"))
    return frame.assign(side=np.where(frame.a > 0.5, "east", "west"), y=10 * frame.b + frame.a)


def write_spec(frame, keys, model="{kind: pct}"):
    frame.to_csv("rows.csv", index=False)
    Path("s.yaml").write_text(
        f"data: {{d: {{path: rows.csv, {keys}}}}}\nmodels: {{m: {model}}}\nevaluation: {{folds: 3}}"
    )


@pytest.mark.parametrize("count", [3, 4, 6, 8])
@pytest.mark.parametrize("seed", range(3))
def test_without_targets_a_tree_finds_the_clusters_and_their_number(count, seed):
    X, members = blobs(count, seed)
    X["empty"] = np.nan
    tree = PCT(random_state=seed).fit(X)
    assert adjusted_rand_score(members, tree.apply(X)[:, 0]) == 1
    assert tree.score(X) > 0.9


def test_without_targets_a_beam_finds_the_number_of_clusters_too():
    X, members = blobs(4)
    assert adjusted_rand_score(members, Beam(random_state=0).fit(X).apply(X)[:, 0]) == 1


def test_columns_that_the_trees_get_right_without_fail_are_ranked_in_finite_numbers():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"soil": random.choice(list("wxyz"), 200), "noise": random.choice(list("mn"), 200)})
    X["wet"] = X.soil.isin(list("wx"))
    forest = PCTForest(20, ranking=True, random_state=0).fit(X)
    assert forest.ranking_.feature[0] == "soil"
    assert forest.ranking_[["permutation", "standard_error"]].to_numpy().max() < 1e4
    by_target = forest.ranking_by_target_
    assert by_target.loc["soil", "wet"] > 100 > abs(by_target.loc["noise", "wet"])


def test_transformed_clusters_are_scored_on_their_scale(folder):
    np.exp(blobs(4)[0] / 2).to_csv("rows.csv", index=False)
    X, y = read_table("rows.csv", targets=[], transform="log1p")
    tree = PCT(random_state=0).fit(X, y)
    assert tree.score(X) == tree.score(X, y) > 0.9


@pytest.mark.parametrize("key", ["test", "unlabelled"])
def test_files_that_no_cluster_is_made_of_need_no_clustered_column(smrf, key):
    frame = sides()
    frame[150:].drop(columns="side").to_csv("more.csv", index=False)
    write_spec(frame[:150], f"targets: y, features: [a, b], clustering: side, {key}: more.csv")
    smrf("cv", "s.yaml")
    smrf("train", "s.yaml")
    assert pd.read_csv("results/s/findings/d/m.splits.csv").condition[0].startswith("a <= 0.")


def test_a_clustered_column_that_a_fold_lacks_is_not_called_a_target(smrf):
    write_spec(sides().assign(rare=pd.Series([1.5])), "targets: []")
    assert "column 'rare' has no value" in smrf("cv", "s.yaml", status=2)


def test_max_leaves_overrules_the_number_of_clusters():
    X, _ = blobs(3)
    few, many = (PCT(max_leaves=most, random_state=0).fit(X).apply(X).max() for most in (2, 12))
    assert few == 2
    assert 3 < many <= 12


def test_without_targets_a_forest_ranks_first_the_features_that_go_with_others():
    X, _ = blobs(2)
    X = X.assign(b=X.b + X.a, **{f"noise{each}": np.random.default_rng(each + 1).normal(size=240) for each in range(5)})
    ranking = PCTForest(ranking=True, random_state=0).fit(X).ranking_
    assert set(ranking.feature[:3]) == set("abc")
    assert set(ranking.nlargest(3, "variance_reduction").feature) == set("abc")


@pytest.mark.parametrize("keys", ["key: name, targets: []", "key: name, clustering: '*'", "key: name"])
def test_a_table_without_targets_trains_predicts_and_is_scored(smrf, keys):
    X, members = blobs(4)
    write_spec(X.assign(name=[f"site {row}" for row in X.index], kind=np.where(X.a > 5, "wet", "dry")), keys)
    assert "targets: none; clustered by: 3 numeric (a, b, c), 1 nominal (kind)" in smrf("train", "s.yaml")
    smrf("predict", "results/s/models/d/m.smrf", "rows.csv", "--out", "out.csv")
    predicted = pd.read_csv("out.csv")
    assert adjusted_rand_score(members, predicted.leaf) == 1
    assert np.allclose(predicted.a, X.a.groupby(predicted.leaf).transform("mean"))
    smrf("cv", "s.yaml")
    assert headline("results/s", "rrmse") == pytest.approx(0.2, abs=0.03)


def test_targets_that_may_have_been_forgotten_get_a_warning(folder):
    blobs(2)[0].to_csv("rows.csv", index=False)
    with pytest.warns(UserWarning, match="so the rows are clustered"):
        read_table("rows.csv")


@pytest.mark.parametrize("model", ["{kind: pct}", "{kind: pct, f_test: 0.01}", "{kind: beam}", "{kind: bagging}"])
def test_splits_make_the_clustered_columns_alike_and_leaves_predict_the_targets(smrf, model):
    frame = sides()
    write_spec(frame, "targets: y, features: [a, b], clustering: side", model)
    smrf("train", "s.yaml")
    frame[["a", "b"]].to_csv("new.csv", index=False)
    smrf("predict", "results/s/models/d/m.smrf", "new.csv", "--out", "out.csv")
    means = frame.y.groupby(frame.side).transform("mean")
    assert np.allclose(pd.read_csv("out.csv").y, means, atol=0.3)


@pytest.mark.parametrize("is_feature", [True, False])
def test_the_clustered_columns_decide_the_size_though_the_target_is_noise(is_feature):
    X, members = blobs(4)
    y = np.random.default_rng(1).normal(size=len(X))
    tree = PCTRegressor(random_state=0).fit(X, y, clustering=X if is_feature else members.astype(str))
    assert adjusted_rand_score(members, tree.apply(X)[:, 0]) == 1
    assert np.allclose(tree.predict(X), pd.Series(y).groupby(members).transform("mean"))


def test_leaves_are_listed_without_targets(smrf):
    X, members = blobs(4)
    write_spec(X, "targets: []")
    smrf("train", "s.yaml")
    leaves = pd.read_csv("results/s/findings/d/m.members.csv").leaf
    assert adjusted_rand_score(members, leaves) == 1
    assert np.allclose(pd.read_csv("results/s/findings/d/m.leaves.csv").a, X.a.groupby(leaves).mean())


def test_a_change_of_clustering_is_not_answered_from_the_cache(smrf):
    errors = []
    for clustering in ("side", "y"):
        write_spec(sides(), f"targets: y, features: [a, b], clustering: {clustering}")
        smrf("cv", "s.yaml")
        errors.append(headline("results/s", "rrmse"))
    assert errors[0] > 0.9 > 0.3 > errors[1]


def test_rows_without_a_clustered_value_form_no_cluster():
    frame = sides()
    known = frame[["side"]].where(frame.b < 0.5)
    tree = PCTRegressor(f_test=1).fit(frame[["a", "b"]], frame.y, clustering=known)
    assert [len(tree.trees_[0]), tree.trees_[0].condition(0).feature] == [3, "a"]


def test_read_table_hands_the_clustered_columns_to_a_fit_on_some_rows(folder):
    sides().to_csv("rows.csv", index=False)
    X, y = read_table("rows.csv", targets="y", clustering="a")
    assert X.names == ["a", "b", "side"]
    assert PCT(f_test=1, max_depth=2).fit(X[:100], y[:100]).feature_importances_[1] == 0


@pytest.mark.parametrize(
    ("keys", "model", "message"),
    [
        ("targets: y, clustering: sied", "{kind: pct}", "side"),
        ("targets: y, clustering: side, ignore: side", "{kind: pct}", "also ignored"),
        ("targets: y, clustering: side", "{kind: auto_forest}", "cannot cluster"),
        ("targets: []", "{kind: pct, per_target: true}", "no targets"),
    ],
)
def test_refusals(smrf, keys, model, message):
    write_spec(sides(), keys, model)
    assert message in smrf("train", "s.yaml", status=2)


def test_estimators_that_need_targets_say_so():
    X, members = blobs(2)
    for estimator in (AutoForest(), PCTRegressor()):
        with pytest.raises(ValueError, match="requires y"):
            estimator.fit(X)
    with pytest.raises(InputError, match="a row for each"):
        PCT().fit(X, members, clustering=["a"])
