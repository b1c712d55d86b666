"""Forests on long tables against oneDAL's, which takes its default histogram method, and against themselves.

oneDAL comes with scikit-learn-intelex. Where that is absent, so are its cases.
"""

from functools import lru_cache, partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from benchmarks.measure import THREADS, Case
from smrf_cli import PCTForestClassifier, PCTForestRegressor

FEATURES = 40
TEST_ROWS = 20_000
NOISE = 2.0  # its standard deviation; that of the signal is about 3
TREES = {10_000: 100, 200_000: 50, 1_000_000: 20}  # by rows
GROWTH_TREES = 10
GROWTH_ROWS = 500_000
SETTINGS = {"max_features": 7, "min_samples_leaf": 5, "n_jobs": THREADS, "random_state": 0}
TASKS = {"regression": False, "two classes": True}


class Rows(NamedTuple):
    X: np.ndarray
    y: np.ndarray


@lru_cache(2)
def table(kind, rows, classify, seed=0):
    """Ten features matter, some through curves and a product. Few-valued ones are whole numbers from -4 to 4."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, FEATURES))
    if kind == "few-valued":
        X = np.clip(X.round(), -4, 4)
    y = 2 * np.sin(X[:, 0] * X[:, 1]) + X[:, 2] ** 2 - 1 + 2 * X[:, 3] + X[:, 4] + X[:, 5:10].sum(axis=1) / 2
    if kind != "clean":
        y += random.normal(scale=NOISE, size=rows)
    return Rows(X, (y > 0).astype(int) if classify else y)


def fit_ours(training, trees, classify):
    return (PCTForestClassifier if classify else PCTForestRegressor)(trees, **SETTINGS).fit(*training)


def fit_peer(training, trees, classify):
    from sklearnex.ensemble import RandomForestClassifier, RandomForestRegressor

    return (RandomForestClassifier if classify else RandomForestRegressor)(trees, **SETTINGS).fit(*training)


def quality(kind, classify, model):
    test = table(kind, TEST_ROWS, classify, seed=1)
    predicted = model.predict(test.X)
    if classify:
        return f"accuracy {np.mean(predicted == test.y):.3f}"
    return f"RRMSE {np.sqrt(np.mean((predicted - test.y) ** 2)) / test.y.std():.3f}"


def against_onedal(kind, rows, classify):
    job = table(kind, rows, classify), TREES[rows], classify
    return Case("oneDAL", partial(fit_ours, *job), partial(fit_peer, *job), partial(quality, kind, classify))


def growth(classify):
    large = table("noisy", 10 * GROWTH_ROWS, classify)
    small = Rows(large.X[:GROWTH_ROWS], large.y[:GROWTH_ROWS])
    jobs = (partial(fit_ours, training, GROWTH_TREES, classify) for training in (small, large))
    return Case("itself on 10 times as many", *jobs, partial(quality, "noisy", classify))


PEER_CASES = {
    f"fit long forest, {rows:,} {kind} rows, {task}": partial(against_onedal, kind, rows, classify)
    for kind, sizes in {"noisy": TREES, "clean": [200_000], "few-valued": TREES}.items()
    for rows in sizes
    for task, classify in TASKS.items()
}
CASES = (PEER_CASES if find_spec("sklearnex") else {}) | {
    f"growth of forest, {GROWTH_ROWS:,} rows, {task}": partial(growth, classify) for task, classify in TASKS.items()
}
