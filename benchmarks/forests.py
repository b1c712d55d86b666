"""Forests against scikit-learn's, on targets scaled so that both reduce the same impurity."""

import pickle
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.metrics import average_precision_score

from benchmarks.data import jittered, split
from benchmarks.measure import THREADS, Case
from smrf_cli import PCTForest, load_model
from smrf_cli.evaluation.tables import table_metrics
from smrf_cli.models.storage.model_file import write_model


def plain(X):
    values = X.values
    if sparse.issparse(values):  # scikit-learn takes only 32-bit indices
        return sparse.csr_array(
            (values.data, values.indices.astype(np.int32), values.indptr.astype(np.int32)), values.shape
        )
    return values


class Peer:
    """`min_weight_fraction_leaf` counts bootstrap copies, as `min_leaf` does."""

    def __init__(self, data, trees, features, min_leaf, extra=False):
        self.X, Y, hierarchy = plain(data.X), data.y.dense(), data.y.schema.hierarchy
        self.scale = (
            np.sqrt(hierarchy.weights(0.75, "mean")) if hierarchy else 1 / Y.std(axis=0) if data.y.numbers.size else 1
        )
        self.Y, self.kind = Y * self.scale, ExtraTreesRegressor if extra else RandomForestRegressor
        self.settings = {
            "n_estimators": trees,
            "max_features": features,
            "min_weight_fraction_leaf": (min_leaf - 1e-6) / len(Y),
        }

    def fit(self):
        return self.kind(**self.settings, n_jobs=THREADS, random_state=0).fit(self.X, self.Y)


def ours(data, trees, features, min_leaf, extra=False, **more):
    settings = {"splitter": "random", "bootstrap": False} if extra else {}
    forest = PCTForest(
        trees, max_features=features, min_samples_leaf=min_leaf, n_jobs=THREADS, random_state=0, **settings, **more
    )
    return forest.fit(data.X, data.y)


def fit(name, *settings, times=1):
    data = split(name, times)
    peer = Peer(data, *settings)

    def quality(model):
        if isinstance(model, PCTForest):
            return f"{data.quality(model.scores(data.test_X))}, {model.statistics()['nodes']:,} nodes"
        nodes = sum(tree.tree_.node_count for tree in model.estimators_)
        return f"{data.quality(model.predict(plain(data.test_X)) / peer.scale)}, {nodes:,} nodes"

    return Case("scikit-learn", lambda: ours(data, *settings), peer.fit, quality)


def predict(name, rows, *settings, distinct=True):
    data = split(name)
    forest, peer = ours(data, *settings), Peer(data, *settings).fit()
    X = data.test_X.take(np.arange(rows) % len(data.test_X))
    if distinct:  # exact repeats let the processor learn a tree's branches by heart
        X = jittered(X, np.random.default_rng(0))
    peer.n_jobs = THREADS if rows > 1 else 1  # its pool would only slow one row down
    return Case("scikit-learn", lambda: forest.scores(X), partial(peer.predict, plain(X)))


def save_and_load(name, *settings):
    data = split(name)
    forest, peer, folder = ours(data, *settings), Peer(data, *settings).fit(), tempfile.TemporaryDirectory()

    def round_trip(write, read):
        path = Path(folder.name, "model")
        with path.open("wb") as file:
            write(file)
        read(path)
        return path.stat().st_size

    return Case(
        "scikit-learn, pickle",
        lambda: round_trip(partial(write_model, forest), load_model),
        lambda: round_trip(partial(pickle.dump, peer), lambda path: pickle.loads(path.read_bytes())),
        lambda size: f"{size / 1e6:.1f} MB",
    )


def rank(name, *settings):
    data = split(name)
    peer = Peer(data, *settings)
    held = slice(round(0.37 * len(data.X)))  # as many rows as a tree has out of its bag
    return Case(
        "scikit-learn, 1 permutation",
        lambda: ours(data, *settings, ranking=True),
        lambda: permutation_importance(peer.fit(), peer.X[held], peer.Y[held], n_repeats=1),
    )


def score(name):
    data = split(name)
    scores, truth = ours(data, 20, 9, 5).scores(data.test_X), data.test_y.dense()
    return Case(
        "scikit-learn, pooled AP alone",
        lambda: table_metrics(data.test_y, scores).overall["pooled_ap"],
        lambda: average_precision_score(truth.ravel(), scores.ravel()),
        "AP {:.6f}".format,
    )


# Trees, features and leaf size.
FITS = {
    "cellcycle_go": (50, 9, 5),
    "cellcycle_fun": (50, 9, 5),
    "imclef07a": (50, 9, 5),
    "wq": (100, 5, 2),
    "oes10": (100, 298, 2),
    "tall": (20, 8, 2),
}
SHAPES = {"narrow": (20, 5, 2), "wide": (20, 45, 2), "gappy": (20, 7, 2), "pheno_fun": (20, 9, 5), "bibtex": (2, 43, 2)}
CASES = {
    **{f"fit forest, {name}": partial(fit, name, *settings) for name, settings in FITS.items()},
    **{
        f"fit forest, {name}{' x 10' * (times > 1)}": partial(fit, name, *settings, times=times)
        for name, settings in SHAPES.items()
        for times in (1, 10)
    },
    "fit extra trees, narrow": partial(fit, "narrow", 50, 5, 2, True),
    "predict 1 row, wq": partial(predict, "wq", 1, *FITS["wq"]),
    "predict 1,000,000 rows, narrow": partial(predict, "narrow", 10**6, *SHAPES["narrow"]),
    "predict 1,000 rows 1,000 times over, narrow": partial(predict, "narrow", 10**6, *SHAPES["narrow"], distinct=False),
    "predict 1,000,000 rows, gappy": partial(predict, "gappy", 10**6, *SHAPES["gappy"]),
    "predict 10,000 rows, pheno_fun": partial(predict, "pheno_fun", 10**4, *SHAPES["pheno_fun"]),
    "predict 10,000 rows, cellcycle_fun": partial(predict, "cellcycle_fun", 10**4, *FITS["cellcycle_fun"]),
    "predict 10,000 rows, bibtex": partial(predict, "bibtex", 10**4, 10, 43, 2),
    "save and load, cellcycle_fun": partial(save_and_load, "cellcycle_fun", *FITS["cellcycle_fun"]),
    "save and load, wq": partial(save_and_load, "wq", *FITS["wq"]),
    "fit and rank, wq": partial(rank, "wq", *FITS["wq"]),
    "all label metrics, cellcycle_go": partial(score, "cellcycle_go"),
}
