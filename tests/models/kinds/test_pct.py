import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

import smrf_cli
from smrf_cli import (
    PCT,
    InputError,
    PCTClassifier,
    PCTForest,
    PCTForestClassifier,
    PCTForestRegressor,
    PCTRegressor,
    load_model,
    save_model,
)  # fmt: skip
from smrf_cli.data.catalogue import catalogue
from smrf_cli.engine.pct.forest import tree_seeds
from smrf_cli.evaluation.tables import table_metrics
from tests.helpers import public, table

TASKS = ["regression", "classification", "multilabel", "mixed", "tree", "dag", "series"]
SMALL = {
    "PCT": {},
    "PCTForest": {"n_estimators": 10},
    "Beam": {"width": 3},
    "AutoForest": {"n_estimators": 12},
    "Boosting": {"n_estimators": 40},
    "Rule": {"max_rules": 10},
}


def expected_failures(estimator):
    weights = "a weight of 2 is not quite a repeated row: samples and folds draw rows, and rounding breaks ties"
    failures = {f"check_sample_weight_equivalence_on_{form}_data": weights for form in ("dense", "sparse")}
    if type(estimator).__name__ == "PCTForestClassifier":
        failures["check_classifiers_multilabel_output_format_predict_proba"] = "pure leaves score exactly 0 and 1"
    return failures


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        getattr(smrf_cli, name + role)(**settings)
        for name, settings in SMALL.items()
        for role in ("Regressor", "Classifier")
    ],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("per_target", [False, True])
@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("task", TASKS)
def test_every_model_learns_every_target_and_survives_saving(task, name, per_target, tmp_path):
    X, y = table(task, 500, targets=20 if task == "series" else 7)
    model = getattr(smrf_cli, name)(**SMALL[name], per_target=per_target, random_state=0)
    if task == "series" and (per_target or name in ("Beam", "AutoForest", "Boosting", "Rule")):
        with pytest.raises(InputError, match="Series suit"):
            model.fit(X, y)
        return
    train, test = np.arange(350), np.arange(350, 500)
    scores = model.fit(X[:350], y.take(train)).scores(X[350:])
    ours, baseline = (
        table_metrics(y.take(test), each).overall
        for each in (scores, smrf_cli.Baseline().fit(X[:350], y.take(train)).scores(X[350:]))
    )
    metric = next(each for each in ("distance", "rrmse", "pooled_ap", "accuracy") if each in ours)
    assert (
        ours[metric] < 0.9 * baseline[metric]
        if metric in ("distance", "rrmse")
        else ours[metric] > baseline[metric] + 0.1
    )
    for child, parents in enumerate(y.schema.hierarchy.parents if y.schema.hierarchy else []):
        assert (scores[:, [child]] <= scores[:, parents]).all()
    save_model(model, tmp_path / "model.smrf")
    loaded = load_model(tmp_path / "model.smrf")
    np.testing.assert_array_equal(loaded.scores(X[350:]), scores)
    assert str(loaded).splitlines()[1:] == str(model).splitlines()[1:]
    with threadpool_limits(2):  # a command in an earlier test leaves BLAS with one thread
        model.set_params(n_jobs=2).fit(X[:350], y.take(train))
    np.testing.assert_array_equal(model.scores(X[350:]), scores)


def test_a_targets_units_change_no_split_and_its_weight_does():
    X, y = table()
    scale = np.array([1024, 1, 1, 1])
    plain = PCTForestRegressor(5, random_state=0).fit(X, y.numbers).predict(X)
    np.testing.assert_array_equal(
        PCTForestRegressor(5, random_state=0).fit(X, y.numbers * scale).predict(X), plain * scale
    )
    only_first = PCTRegressor(f_test=1, max_depth=3, target_weights={"y[123]": 0}).fit(X, y.numbers).predict(X)
    np.testing.assert_allclose(only_first[:, 0], PCTRegressor(f_test=1, max_depth=3).fit(X, y.numbers[:, 0]).predict(X))


def test_a_leaf_without_a_target_inherits_from_its_nearest_ancestor():
    X = np.arange(8.0)[:, None]
    Y = np.array([[0, 0, 1, 1, 50, 50, 51, 51], [np.nan, np.nan, 3, 3, 9, 9, 9, 9]]).T
    np.testing.assert_allclose(PCTRegressor(f_test=1).fit(X, Y).predict(X)[:, 1], [3] * 4 + [9] * 4)


def test_constant_features_do_not_count():
    X = np.column_stack([np.arange(50.0), np.ones((50, 40))])
    model = PCTForestRegressor(5, max_features=1, min_samples_leaf=1, bootstrap=False).fit(X, X[:, 0])
    np.testing.assert_array_equal(model.predict(X), X[:, 0])


@pytest.mark.parametrize("level", [0.001, 0.05, 0.125])
def test_f_test_is_that_of_the_analysis_of_variance(level):
    outcomes = set()
    for seed in range(40):
        x = np.arange(20) % 2
        y = np.random.default_rng(seed).normal(size=20) + 1.3 * x
        split = PCTRegressor(f_test=level).fit(x[:, None], y).statistics()["nodes"] > 1
        assert split == (stats.f_oneway(y[x == 0], y[x == 1]).pvalue < level)
        outcomes.add(split)
    assert outcomes == {True, False}


def test_the_first_trees_are_the_smaller_forest():
    X, y = table()
    small, large = (PCTForest(size, random_state=3).fit(X, y) for size in (4, 12))
    np.testing.assert_array_equal(large.scores(X, 4), small.scores(X))
    assert large.statistics(4) == small.statistics()
    assert not set(tree_seeds(1, 50)) & set(tree_seeds(2, 50))


@pytest.mark.parametrize("task", ["classification", "multilabel"])
def test_majority_votes_count_trees(task):
    X, y = table(task)
    shares = PCTForest(1, min_samples_leaf=20, random_state=0).fit(X, y)
    votes = PCTForest(1, min_samples_leaf=20, vote="majority", random_state=0).fit(X, y)
    assert set(votes.scores(X).ravel()) == {0, 1}
    expected = shares.predict(X) if task == "classification" else (shares.predict(X) > 0.5) * 1.0
    pd.testing.assert_frame_equal(votes.predict(X), expected)


def test_out_of_bag_scores_see_no_training_row():
    random = np.random.default_rng(0)
    model = PCTForestRegressor(4, min_samples_leaf=1, oob_score=True, random_state=0)
    model.fit(random.normal(size=(2000, 3)), random.normal(size=2000))
    assert abs(model.oob_metrics_["correlation"]) < 0.08
    assert (
        model.oob_metrics_["rows_left_out"]
        == np.isnan(model.oob_prediction_).sum()
        == pytest.approx(2000 * 0.632**4, rel=0.2)
    )


@pytest.mark.parametrize("task", TASKS)
def test_rankings_find_the_planted_features(task):
    X, y = table(task, 500, features=12, targets=15)
    model = PCTForest(30, ranking=True, random_state=0).fit(X, y)
    planted = {"signal_1"} if task == "series" else {"signal_1", "signal_2", "signal_3"}
    for measure in ("permutation", "variance_reduction"):
        assert set(model.ranking_.nlargest(len(planted), measure).feature) == planted


def test_permutation_importance_has_its_expected_size_and_belongs_to_a_target():
    random = np.random.default_rng(0)
    X = random.integers(0, 2, (4000, 3)).astype(float)
    Y = 2 * X[:, :2] + random.normal(size=(4000, 2))
    model = PCTForestRegressor(20, max_features="all", ranking=True, random_state=0).fit(X, Y)
    # Permuting flips half the rows, each by 2, beside a noise variance of 1.
    np.testing.assert_allclose(model.ranking_by_target_, [[2, 0], [0, 2], [0, 0]], atol=0.15)


def test_prediction_matches_columns_and_categories_by_name():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "soil": random.choice(["clay", "loam", "sand", "peat"], 200),
            "wet": random.choice(["a", "b"], 200),
            "pH": random.random(200),
        }
    )
    model = PCTForestRegressor(10, random_state=0).fit(
        X, X.soil.map({"clay": 0, "loam": 5, "sand": 1, "peat": 6}) + X.pH + (X.wet == "a")
    )
    batch = model.predict(X)
    np.testing.assert_array_equal([model.predict(X.iloc[[row], ::-1])[0] for row in range(20)], batch[:20])
    with pytest.warns(UserWarning, match="200 cells of soil"):
        np.testing.assert_array_equal(model.predict(X.assign(soil="chalk")), model.predict(X.assign(soil=None)))
    with pytest.raises(InputError, match="lacks columns.*pH"):
        model.predict(X.drop(columns="pH"))


def test_sparse_and_dense_input_grow_the_same_forest():
    X = sparse.random(300, 80, 0.05, "csr", random_state=0)
    Y = sparse.csr_array(X[:, :5] > 0)
    from_sparse = PCTForestClassifier(5, random_state=0).fit(X, Y).predict_proba(X)
    np.testing.assert_array_equal(
        PCTForestClassifier(5, random_state=0).fit(X.toarray(), Y.toarray()).predict_proba(X.toarray()), from_sparse
    )
    assert from_sparse.shape == (300, 5)


def test_shapes_of_probabilities_in_cross_validation():
    X, y = table("multilabel")
    labels = np.column_stack([y.dense(), np.arange(300) == 0]).astype(int)
    assert cross_val_predict(PCTForestClassifier(3), X, labels, method="predict_proba").shape == (300, 5)
    nominal = labels[:, :2] + labels[:, 2:4]
    assert [each.shape for each in cross_val_predict(PCTForestClassifier(3), X, nominal, method="predict_proba")] == [
        (300, 3)
    ] * 2


def test_pipeline_and_parallel_grid_search():
    X, y = table()
    pipeline = make_pipeline(StandardScaler(), PCTForestRegressor(10, n_jobs=2))
    search = GridSearchCV(pipeline, {"pctforestregressor__max_depth": [1, 6]}, cv=2, n_jobs=2).fit(X, y.numbers)
    assert search.best_params_ == {"pctforestregressor__max_depth": 6}


def test_a_hierarchy_from_python_closes_the_labels():
    Y = pd.DataFrame({"animal": [0, 0, 0, 0], "cat": [1, 1, 0, 0], "plant": [0, 0, 1, 1]})
    model = PCTClassifier(f_test=1, hierarchy=[("animal", "cat")]).fit([[0], [0], [1], [1]], Y)
    assert model.predict([[0]]).tolist() == [[1, 1, 0]]
    assert "cat (100%)" in str(model)
    assert "animal" not in str(model)


def test_shifted_series_are_grouped_under_dtw():
    X, y = table("series", 400, targets=40)
    model = PCTRegressor(distance="dtw", f_test=0.001).fit(
        X, [series[: 36 + row % 5] for row, series in enumerate(y.numbers)]
    )
    leaves = model.apply(X)[:, 0]
    purity = pd.crosstab(leaves, np.digitize(X.signal_1, [-0.67, 0, 0.67])).max(axis=1).sum() / 400
    assert purity > 0.98
    assert len(set(leaves)) <= 6


def test_any_structure_with_a_distance():
    X, sets = (
        np.arange(30.0)[:, None],
        [frozenset({"a", "b", row % 2} if row < 12 else {"x", row % 3}) for row in range(30)],
    )
    model = PCTForest(9, distance=lambda a, b: len(a ^ b) / len(a | b), ranking=True, random_state=0).fit(X, sets)
    assert ["a" in each for each in model.predict([[2.0], [25.0]])] == [True, False]


@pytest.mark.parametrize("name", [name for name, entry in catalogue().items() if entry.task != "graphs"])
def test_every_public_table_loads_and_trains(name):
    X, y = public(name)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert np.isfinite(PCT(f_test=1, max_depth=3).fit(X, y).scores(X)).all()


def test_out_of_bag_scores_do_not_hide_a_rare_class_behind_accuracy():
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = np.where(np.arange(200) < 4, "rare", "common")
    model = PCTForestClassifier(20, min_samples_leaf=20, oob_score=True, random_state=0).fit(X, y)
    headings, figures = (line.split() for line in str(model).splitlines()[-2:])
    assert (headings[0], figures[0]) == ("balanced_accuracy", "0.5")
    assert model.oob_metrics_["never_predicted"] == 1
    assert model.oob_score_ == pytest.approx(0.98)
