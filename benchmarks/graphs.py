"""SMRF trees against a forest that sees every ordered pair of objects."""

from functools import partial

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score

from benchmarks.measure import THREADS, Case
from smrf_cli import SMRFForestClassifier, SMRFTreeClassifier
from smrf_cli.data.generators.scenes import COLUMNS, CONCEPTS, generate_scenes

TRAINING_SEED = 101
TEST_SEED = 102
TRAINING_EACH = 90  # graphs of each label: one fold's training part in the paper's Table I


class PairForest:
    """Each pair is labelled as its graph, and a graph scores as its best pair."""

    def __init__(self, threads, trees=100):
        self.forest = ExtraTreesClassifier(trees, min_samples_leaf=3, n_jobs=threads, random_state=0)

    @staticmethod
    def pairs(graphs):
        objects = np.stack([graph.to_numpy() for graph in graphs])
        first, second = (objects[:, side] for side in np.nonzero(1 - np.eye(objects.shape[1])))
        differences = first - second
        distances = [np.linalg.norm(part, axis=2, keepdims=True) for part in np.split(differences, [2], axis=2)]
        return np.concatenate([first, second, differences, *distances], axis=2)

    def fit(self, graphs, labels):
        pairs = self.pairs(graphs)
        self.forest.fit(np.concatenate(pairs), np.repeat(labels, pairs.shape[1]))
        return self

    def predict_proba(self, graphs):
        best = self.forest.predict_proba(np.concatenate(self.pairs(graphs)))[:, 1].reshape(len(graphs), -1).max(axis=1)
        return np.column_stack([1 - best, best])


def scenes(distractors, each, seed):
    groups = generate_scenes(CONCEPTS["red_above_green"], distractors, each, each, seed).groupby("graph", sort=False)
    return [graph[COLUMNS] for _, graph in groups], groups["label"].first().to_numpy()


def fit_tree(distractors, threads=THREADS):
    training = scenes(distractors, TRAINING_EACH, TRAINING_SEED)
    graphs, labels = scenes(distractors, 200, TEST_SEED)
    return Case(
        "pair forest",
        lambda: SMRFTreeClassifier(n_jobs=threads, random_state=0).fit(*training),
        lambda: PairForest(threads).fit(*training),
        lambda model: f"AUC {roc_auc_score(labels, model.predict_proba(graphs)[:, 1]):.3f}",
    )


def predict_tree(distractors):
    training = scenes(distractors, TRAINING_EACH, TRAINING_SEED)
    graphs, _ = scenes(distractors, 1000, TEST_SEED)
    tree = SMRFTreeClassifier(n_jobs=THREADS, random_state=0).fit(*training)
    peer = PairForest(THREADS).fit(*training)
    return Case("pair forest", lambda: tree.predict_proba(graphs), lambda: peer.predict_proba(graphs))


def fit_forest(distractors):
    case = fit_tree(distractors)
    training = scenes(distractors, TRAINING_EACH, TRAINING_SEED)
    case.ours = lambda: SMRFForestClassifier(n_jobs=THREADS, random_state=0).fit(*training)
    case.peer_name = "pair forest of 500 trees"
    case.peer = lambda: PairForest(THREADS, 500).fit(*training)
    return case


CASES = {
    "fit smrf_tree, 5 distractors": partial(fit_tree, 5),
    "fit smrf_tree, 5 distractors, 1 thread": partial(fit_tree, 5, 1),
    "fit smrf_tree, 20 distractors": partial(fit_tree, 20),
    "fit smrf_forest, 5 distractors": partial(fit_forest, 5),
    "predict 2,000 graphs, smrf_tree": partial(predict_tree, 5),
}
