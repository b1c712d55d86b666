"""`python -m benchmarks.boosting [WORD...] [--air FILE]`: boosting and auto_forest against other boosters.

Each model is fitted once, after a fit to a few rows, and scored on rows that it has not seen. FILE is the UCI air
quality workbook (De Vito et al., 2008), which is left out unless it is given.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from tabulate import tabulate

import smrf_cli
from benchmarks.measure import THREADS

TEST_ROWS = 20_000
WARM_UP_ROWS = 600
PEER_TREES = 500
PEER_RATE = 0.06
HASTY_TREES = 150  # with the same product of trees and rate
HASTY_RATE = 0.2
SEED = 17  # not one of those on which the defaults were chosen
AIR_ROWS = 5000
AIR_TARGETS = ["CO(GT)", "C6H6(GT)", "NOx(GT)", "NO2(GT)"]


class Data(NamedTuple):
    X: pd.DataFrame
    Y: np.ndarray  # of floats; or of bools, for one target of two classes
    test_rows: int = TEST_ROWS  # the last


def steps(rows, targets):
    """Each target has a wave, a bowl, a switch and a staircase, on features that overlap its neighbours'."""
    random = np.random.default_rng(SEED)
    x = random.random((30, rows + TEST_ROWS))
    Y = [
        10 * np.sin(np.pi * x[i] * x[i + 1])
        + 20 * (x[i + 2] - 0.5) ** 2
        + 10 * x[i + 3] * (x[20] > 0.5)
        + 5 * np.floor(3 * x[i + 4])
        for i in range(targets)
    ]
    return Data(pd.DataFrame(x.T).add_prefix("x"), np.transpose(Y) + random.normal(size=(x.shape[1], targets)))


def patches(rows, targets):
    """Unrelated targets, each a sum of 40 boxes on up to four features and of two categories' effects. With gaps."""
    random = np.random.default_rng(SEED)
    count = rows + TEST_ROWS
    numbers = random.normal(size=(count, 23))
    numbers[:, :10] += random.normal(size=(count, 1))
    site = random.integers(60, size=count)
    soil = random.integers(8, size=count)
    Y = np.zeros((count, targets))
    for target, y in enumerate(Y.T):
        y += 0.7 * random.normal(size=60)[site] + 0.4 * random.normal(size=8)[soil] * numbers[:, target % 10]
        for _ in range(40):
            tested = random.choice(23, random.integers(1, 5), replace=False)
            signed = numbers[:, tested] * random.choice([-1, 1], len(tested))
            y += random.normal() * (signed > random.normal(-0.3, 0.7, len(tested))).all(axis=1)
    numbers[:, 3:8][random.random((count, 5)) < 0.1] = np.nan
    X = pd.DataFrame(numbers).add_prefix("x").assign(site=pd.Categorical(site), soil=pd.Categorical(soil))
    return Data(X, Y / Y.std(axis=0) + random.normal(0, 0.3, Y.shape))


def factors(rows, targets):
    """Related targets: mixtures of 12 hidden factors, each a smooth function of about five features."""
    random = np.random.default_rng(SEED)
    X = random.normal(size=(rows + TEST_ROWS, 20))
    loadings = random.normal(0, 0.7, (20, 12)) * (random.random((20, 12)) < 0.25)
    Y = np.tanh(X @ loadings + random.normal(size=12)) @ random.normal(size=(12, targets))
    return Data(pd.DataFrame(X).add_prefix("x"), Y / Y.std(axis=0) + random.normal(0, 0.2, Y.shape))


def two_classes(rows):
    X, Y, _ = patches(rows, 1)
    return Data(X, np.quantile(Y, 0.8) < Y)


def air_quality(path):
    """The rows that have all four targets, in random order. The fifth gas is mostly missing, and no feature."""
    table = pd.read_excel(path, engine="calamine")
    day, hour, *_ = table.columns
    table[hour] = [moment.hour for moment in table[hour]]
    table[day] = (table[day] - table[day].min()).dt.days
    table = table.apply(pd.to_numeric, errors="coerce").replace(-200, np.nan)
    table = table.dropna(subset=AIR_TARGETS).sample(frac=1, random_state=0)
    X = table.drop(columns=[*AIR_TARGETS, "NMHC(GT)"])
    return Data(X, table[AIR_TARGETS].to_numpy(), len(table) - AIR_ROWS)


TABLES = {
    "steps, 50,000 rows, 4 targets": partial(steps, 50_000, 4),
    "steps, 50,000 rows, 8 targets": partial(steps, 50_000, 8),
    "patches, 100,000 rows, 8 targets": partial(patches, 100_000, 8),
    "patches, 500,000 rows, two classes": partial(two_classes, 500_000),
    "factors, 50,000 rows, 8 targets": partial(factors, 50_000, 8),
    "factors, 10,000 rows, 100 targets": partial(factors, 10_000, 100),
}
Predict = Callable[[pd.DataFrame], np.ndarray]


def _scorer(model, Y) -> Predict:
    return (lambda X: model.predict_proba(X)[:, 1]) if Y.dtype == bool else model.predict


def _fitted(regressor, classifier, X, Y, **settings) -> Predict:
    is_classes = Y.dtype == bool
    model = (classifier if is_classes else regressor)(**settings).fit(X, Y[:, 0] if is_classes else Y)
    return _scorer(model, Y)


def ours(name, X, Y) -> Predict:
    kinds = getattr(smrf_cli, f"{name}Regressor"), getattr(smrf_cli, f"{name}Classifier")
    return _fitted(*kinds, X, Y, n_jobs=THREADS, random_state=0)


def lightgbm(trees, rate, X, Y) -> Predict:
    """One model a target, all on the same binned table."""
    import lightgbm

    objective = "binary" if Y.dtype == bool else "l2"
    settings = {"objective": objective, "learning_rate": rate, "num_threads": THREADS, "verbose": -1}
    table = lightgbm.Dataset(X, Y[:, 0], params=settings).construct()
    models = [lightgbm.train(settings, table.set_label(y.astype(float)), trees) for y in Y.T]
    return lambda new: np.column_stack([model.predict(new) for model in models])


def catboost(X, Y) -> Predict:
    from catboost import CatBoostClassifier, CatBoostRegressor

    loss = "Logloss" if Y.dtype == bool else "MultiRMSE"
    categories = X.select_dtypes("category").columns.tolist()
    settings = {"loss_function": loss, "cat_features": categories, "verbose": False, "allow_writing_files": False}
    return _fitted(
        CatBoostRegressor, CatBoostClassifier, X, Y, iterations=PEER_TREES, learning_rate=HASTY_RATE,
        thread_count=THREADS, **settings,
    )  # fmt: skip


def xgboost(X, Y) -> Predict:
    """Its trees with vector leaves take no categories, and get a column for each."""
    from xgboost import XGBClassifier, XGBRegressor

    settings = {"n_estimators": PEER_TREES, "learning_rate": HASTY_RATE, "n_jobs": THREADS}
    if Y.shape[1] == 1:
        return _fitted(XGBRegressor, XGBClassifier, X, Y, enable_categorical=True, **settings)
    predict = XGBRegressor(multi_strategy="multi_output_tree", **settings).fit(pd.get_dummies(X), Y).predict
    return lambda new: predict(pd.get_dummies(new))


def scaled(learn, X, Y) -> Predict:
    """A peer whose leaves hold vectors gets targets of equal variance, as ours makes them."""
    if Y.dtype == bool:
        return learn(X, Y)
    predict = learn(X, Y / Y.std(axis=0))
    return lambda new: predict(new) * Y.std(axis=0)


MODELS = {
    "boosting": partial(ours, "Boosting"),
    "auto_forest": partial(ours, "AutoForest"),
    "LightGBM": partial(lightgbm, PEER_TREES, PEER_RATE),
    "LightGBM, hasty": partial(lightgbm, HASTY_TREES, HASTY_RATE),
    "CatBoost": partial(scaled, catboost),
    "XGBoost": partial(scaled, xgboost),
}


def measure(learn, data):
    """Mean RRMSE; for classes, that of the probability."""
    X, Y, test_rows = data
    learn(X[:WARM_UP_ROWS], Y[:WARM_UP_ROWS, :2])
    started = time.perf_counter()
    predict = learn(X[:-test_rows], Y[:-test_rows])
    seconds = time.perf_counter() - started
    truth = Y[-test_rows:].astype(float)
    scores = np.reshape(predict(X[-test_rows:]), truth.shape)
    error = np.sqrt(((scores - truth) ** 2).mean(axis=0) / truth.var(axis=0)).mean()
    return f"{error:.4f} in {seconds:.3g} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="of the tables' names")
    parser.add_argument("--air")
    parser.add_argument("--models", nargs="+", default=list(MODELS), choices=list(MODELS))
    given = parser.parse_args()
    tables = {"air quality, 5,000 rows, 4 targets": partial(air_quality, given.air)} if given.air else {}
    rows = []
    for name, make in (tables | TABLES).items():
        if not given.words or any(word in name for word in given.words):
            data = make()
            rows.append({"Table": name} | {model: measure(MODELS[model], data) for model in given.models})
            print(rows[-1], file=sys.stderr, flush=True)
    print(tabulate(rows, "keys", "pipe"))


if __name__ == "__main__":
    main()
