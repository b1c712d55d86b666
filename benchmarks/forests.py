"""Forests against scikit-learn's, on targets scaled so that both reduce the same impurity."""

import pickle
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.metrics import average_precision_score

from benchmarks.clus import W0
from benchmarks.data import as_matrix, jittered, split
from benchmarks.measure import THREADS, Case
from smrf_cli import PCTForest, load_model, save_model
from smrf_cli.evaluation.tables import table_metrics

OUT_OF_BAG_SHARE = 0.37  # of the rows, for each tree: 1 / e


class Settings(NamedTuple):
    trees: int
    features: int
    min_leaf: int
    extra_trees: bool = False


class Peer:
    """`min_weight_fraction_leaf` counts bootstrap copies, as `min_leaf` does."""

    def __init__(self, data, settings):
        self.X = data.matrix
        self.scale = target_scale(data.y)
        self.Y = data.y.dense() * self.scale
        self.settings = settings

    def fit(self):
        kind = ExtraTreesRegressor if self.settings.extra_trees else RandomForestRegressor
        least_weight = self.settings.min_leaf - 1e-6  # or rounding might refuse a leaf of exactly that size
        forest = kind(
            self.settings.trees,
            max_features=self.settings.features,
            min_weight_fraction_leaf=least_weight / len(self.Y),
            n_jobs=THREADS,
            random_state=0,
        )
        return forest.fit(self.X, self.Y)


def target_scale(y):
    if y.schema.hierarchy:
        return np.sqrt(y.schema.hierarchy.weights(W0, "mean"))
    if y.numbers.size:
        return 1 / y.dense().std(axis=0)
    return 1


def our_forest(settings, **more):
    forest = PCTForest(
        settings.trees,
        max_features=settings.features,
        min_samples_leaf=settings.min_leaf,
        n_jobs=THREADS,
        random_state=0,
        **more,
    )
    if settings.extra_trees:
        forest.set_params(splitter="random", bootstrap=False)
    return forest


def fit_ours(data, settings, **more):
    """On the peer's array, unless there are categories, which an array cannot declare."""
    X = data.X if data.X.levels else data.matrix
    return our_forest(settings, **more).fit(X, data.y)


def fit(name, settings, times=1):
    data = split(name, times)
    peer = Peer(data, settings)
    test_matrix = as_matrix(data.test_X)

    def quality(model):
        if isinstance(model, PCTForest):
            scores = model.scores(data.test_X if data.X.levels else test_matrix)
            nodes = model.statistics()["nodes"]
        else:
            scores = model.predict(test_matrix) / peer.scale
            nodes = sum(tree.tree_.node_count for tree in model.estimators_)
        return f"{data.quality(scores)}, {nodes:,} nodes"

    return Case("scikit-learn", partial(fit_ours, data, settings), peer.fit, quality)


def predict(name, rows, settings, distinct=True):
    """Both sides are fitted on one array and predict another, so that both validate it."""
    data = split(name)
    forest = our_forest(settings).fit(data.matrix, data.y)
    peer = Peer(data, settings).fit()
    if rows == 1:
        peer.n_jobs = 1  # its pool would only slow one row down
    table = data.test_X.take(np.arange(rows) % len(data.test_X))
    if distinct:  # exact repeats let the processor learn a tree's branches by heart
        table = jittered(table, np.random.default_rng(0))
    X = as_matrix(table)
    return Case("scikit-learn", partial(forest.scores, X), partial(peer.predict, X))


def save_and_load(name, settings):
    data = split(name)
    forest = fit_ours(data, settings)
    peer = Peer(data, settings).fit()
    folder = tempfile.TemporaryDirectory()

    def as_model_file():
        path = Path(folder.name, "model.smrf")
        save_model(forest, path)
        load_model(path)
        return path.stat().st_size

    def as_pickle():
        path = Path(folder.name, "model.pickle")
        with path.open("wb") as file:
            pickle.dump(peer, file)
        with path.open("rb") as file:
            pickle.load(file)
        return path.stat().st_size

    return Case("scikit-learn, pickle", as_model_file, as_pickle, lambda size: f"{size / 1e6:.1f} MB")


def rank(name, settings):
    data = split(name)
    peer = Peer(data, settings)
    held = slice(round(OUT_OF_BAG_SHARE * len(data.X)))
    return Case(
        "scikit-learn, 1 permutation",
        lambda: fit_ours(data, settings, ranking=True),
        lambda: permutation_importance(peer.fit(), peer.X[held], peer.Y[held], n_repeats=1),
    )


def score(name, settings):
    data = split(name)
    scores = our_forest(settings).fit(data.X, data.y).scores(data.test_X)
    truth = data.test_y.dense()
    return Case(
        "scikit-learn, pooled AP alone",
        lambda: table_metrics(data.test_y, scores).overall["pooled_ap"],
        lambda: average_precision_score(truth.ravel(), scores.ravel()),
        "AP {:.6f}".format,
    )


FITS = {
    "cellcycle_go": Settings(trees=50, features=9, min_leaf=5),
    "cellcycle_fun": Settings(trees=50, features=9, min_leaf=5),
    "imclef07a": Settings(trees=50, features=9, min_leaf=5),
    "wq": Settings(trees=100, features=5, min_leaf=2),
    "oes10": Settings(trees=100, features=298, min_leaf=2),
    "tall": Settings(trees=20, features=8, min_leaf=2),
}
# These are also fitted on ten times the rows.
SHAPES = {
    "narrow": Settings(trees=20, features=5, min_leaf=2),
    "wide": Settings(trees=20, features=45, min_leaf=2),
    "gappy": Settings(trees=20, features=7, min_leaf=2),
    "pheno_fun": Settings(trees=20, features=9, min_leaf=5),
    "bibtex": Settings(trees=2, features=43, min_leaf=2),
}
EXTRA_TREES = Settings(trees=50, features=5, min_leaf=2, extra_trees=True)
CASES = {
    **{f"fit forest, {name}": partial(fit, name, settings) for name, settings in FITS.items()},
    **{
        f"fit forest, {name}{suffix}": partial(fit, name, settings, times)
        for name, settings in SHAPES.items()
        for suffix, times in {"": 1, " x 10": 10}.items()
    },
    "fit extra trees, narrow": partial(fit, "narrow", EXTRA_TREES),
    "predict 1 row, wq": partial(predict, "wq", 1, FITS["wq"]),
    "predict 1,000,000 rows, narrow": partial(predict, "narrow", 10**6, SHAPES["narrow"]),
    "predict 1,000 rows 1,000 times over, narrow": partial(predict, "narrow", 10**6, SHAPES["narrow"], distinct=False),
    "predict 1,000,000 rows, gappy": partial(predict, "gappy", 10**6, SHAPES["gappy"]),
    "predict 10,000 rows, pheno_fun": partial(predict, "pheno_fun", 10**4, SHAPES["pheno_fun"]),
    "predict 10,000 rows, cellcycle_fun": partial(predict, "cellcycle_fun", 10**4, FITS["cellcycle_fun"]),
    "predict 10,000 rows, bibtex": partial(predict, "bibtex", 10**4, SHAPES["bibtex"]._replace(trees=10)),
    "save and load, cellcycle_fun": partial(save_and_load, "cellcycle_fun", FITS["cellcycle_fun"]),
    "save and load, wq": partial(save_and_load, "wq", FITS["wq"]),
    "fit and rank, wq": partial(rank, "wq", FITS["wq"]),
    "all label metrics, cellcycle_go": partial(score, "cellcycle_go", FITS["cellcycle_go"]._replace(trees=20)),
}
