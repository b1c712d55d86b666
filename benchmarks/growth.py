"""Each learner against itself on ten times the rows. Here the ratio is a cost: 10 is linear."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks import forests
from benchmarks.data import split
from benchmarks.graphs import TRAINING_SEED, scenes
from benchmarks.measure import THREADS, Case
from smrf_cli import PCT, AutoForest, Beam, PCTForestRegressor, SMRFForestClassifier, SMRFTreeClassifier
from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.experiment.generation import generate_objects
from smrf_cli.experiment.spec import SceneRecipe

TRACK_GRAPHS = 40
TRACK_SAMPLES = 20


def tenfold(fit, data_of, size):
    return Case("itself on 10 times as many", partial(fit, data_of(size)), partial(fit, data_of(10 * size)))


def forest(name, settings, times=1):
    return tenfold(lambda data: forests.fit_ours(data, settings), partial(split, name), times)


def on_table(kind, times=1):
    model = partial(kind, n_jobs=THREADS, random_state=0)
    return tenfold(lambda data: model().fit(data.X, data.y), partial(split, "narrow"), times)


def on_graphs(kind, graphs):
    model = partial(kind, n_jobs=THREADS, random_state=0)
    return tenfold(lambda data: model().fit(*data), lambda count: scenes(8, count // 2, TRAINING_SEED), graphs)


def on_patterns(concept, graphs, objects, noise=0.0):
    """On one thread, against 300 graphs of 8 objects."""

    def fit(graphs, objects):
        rows = generate_objects(
            SceneRecipe(concept=concept, graphs=graphs, objects=objects, noise=noise), TRAINING_SEED
        )
        groups = rows.groupby("graph", sort=False)
        scenes = Graphs.of([scene.drop(columns=["graph", "label"]) for _, scene in groups])
        return partial(SMRFTreeClassifier(n_jobs=1, random_state=0).fit, scenes, groups["label"].first().to_numpy())

    return Case(f"itself on {graphs:,} graphs of {objects}", fit(300, 8), fit(graphs, objects))


def walkers(tracks):
    """At one density. In a positive graph, two of them keep company."""
    random = np.random.default_rng(0)
    labels = np.arange(TRACK_GRAPHS) % 2
    track, time = np.indices((tracks, TRACK_SAMPLES)).reshape(2, -1)
    graphs = []
    for label in labels:
        steps = random.normal(0, 1, (tracks, 1, 2)) + random.normal(0, 0.3, (tracks, TRACK_SAMPLES, 2))
        places = random.uniform(0, 10 * np.sqrt(tracks), (tracks, 1, 2)) + steps.cumsum(axis=1)
        if label:
            places[1] = places[0] + random.normal(0.7, 0.2, (TRACK_SAMPLES, 2))
        graphs.append(pd.DataFrame(places.reshape(-1, 2), columns=["x", "y"]).assign(object=track, time=time))
    return graphs, labels


def among_tracks(tracks):
    return tenfold(lambda data: SMRFTreeClassifier(n_jobs=THREADS, random_state=0).fit(*data), walkers, tracks)


def with_unlabelled_rows(features):
    """Here it is the features that grow, and each node tries them all."""

    def data_of(count):
        X = np.random.default_rng(0).normal(size=(1000, count))
        return X, np.where(np.arange(len(X)) < 100, X[:, 0], np.nan)

    model = partial(PCTForestRegressor, max_features="all", supervision=0.5, n_jobs=THREADS, random_state=0)
    return tenfold(lambda data: model().fit(*data), data_of, features)


CASES = {
    **{f"growth of forest, {name}": partial(forest, name, settings) for name, settings in forests.SHAPES.items()},
    "growth of forest, a tenth of tall": partial(forest, "tall", forests.FITS["tall"], times=0.1),
    "growth of extra trees, narrow": partial(forest, "narrow", forests.EXTRA_TREES),
    "growth of pct, narrow": partial(on_table, PCT),
    "growth of beam, a tenth of narrow": partial(on_table, Beam, 0.1),
    "growth of auto_forest, a tenth of narrow": partial(on_table, AutoForest, 0.1),
    "growth of bagging with supervision, 50 features": partial(with_unlabelled_rows, 50),
    "growth of smrf_tree, 1,000 graphs": partial(on_graphs, SMRFTreeClassifier, 1000),
    **{
        f"growth of patterns, {concept}{', noisy' if noise else ''}, in {more}": partial(
            on_patterns, concept, *size, noise
        )
        for concept, noise in [
            ("largest_is_red", 0),
            ("red_far_from_blues", 0),
            ("twins", 0),
            ("red_far_from_blues", 0.1),
        ]
        for more, size in [("graphs", (3000, 8)), ("objects", (300, 80))]
    },
    "growth of smrf_tree, 30 tracks a graph": partial(among_tracks, 30),
    "growth of smrf_forest, 200 graphs": partial(on_graphs, SMRFForestClassifier, 200),
}
