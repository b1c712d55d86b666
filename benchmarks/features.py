"""Features through Python, each against the usual way to the same end."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import f1_score, precision_recall_curve, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, scale
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.commands import FOLDER
from benchmarks.data import as_matrix, split
from benchmarks.fields import forest, morgan_counts
from benchmarks.measure import THREADS, Case
from smrf_cli import (
    PCT,
    PatternTransformer,
    PCTForestClassifier,
    PCTForestRegressor,
    PCTRegressor,
    RuleRegressor,
    SMRFForestRegressor,
    read_smiles,
    read_table,
)
from smrf_cli.data.generators.tables import generate_table

SHARED = {"n_jobs": THREADS, "random_state": 0}
LEAF_COUNTS = [2, 4, 8, 16, 32, 64, 128, 256, 512]
CLUSTERS = 8
LABELLED_ROWS = 100
# The parts of a generated molecule, and what each adds to its target.
FRAGMENTS = {"C": 0, "CC(C)": 0.2, "O": -0.3, "N": 0, "C(=O)N": -1, "c1ccc(cc1)": 0.8, "C(Cl)": 0.5, "C1CCN(CC1)": 0}
FRAGMENTS_PER_MOLECULE = 8
MOLECULE_NOISE = 0.3


def arrays(name):
    """The features and targets for training, the test features, and the test set's score."""
    data = split(name)
    return data.matrix, data.y.dense(), as_matrix(data.test_X), data.quality


def sized_tree(name):
    X, Y, test_X, quality = arrays(name)
    spread = Y.std(axis=0)
    search = GridSearchCV(DecisionTreeRegressor(random_state=0), {"max_leaf_nodes": LEAF_COUNTS}, n_jobs=THREADS)
    return Case(
        "scikit-learn, grid search",
        lambda: PCTRegressor(**SHARED).fit(X, Y).predict(test_X),
        lambda: search.fit(X, Y / spread).predict(test_X) * spread,
        quality,
    )


def clustering_tree(name):
    X = scale(split(name).matrix)

    def peer():
        clusters = KMeans(CLUSTERS, random_state=0).fit_predict(X)
        return DecisionTreeClassifier(max_leaf_nodes=CLUSTERS, random_state=0).fit(X, clusters).apply(X)

    def quality(leaves):
        means = pd.DataFrame(X).groupby(leaves).transform("mean")
        return f"{len(set(leaves))} leaves explain {r2_score(X, means):.3f}"

    tree = PCT(max_leaves=CLUSTERS, f_test=1, **SHARED)
    return Case("k-means, then a tree", lambda: tree.fit(X).apply(X).ravel(), peer, quality)


def semi_supervised(name):
    X, Y, test_X, quality = arrays(name)
    is_labelled = np.random.default_rng(0).permutation(len(X)) < LABELLED_ROWS
    ours = PCTForestClassifier(supervision=0.5, **SHARED)
    peer = RandomForestRegressor(max_features="sqrt", **SHARED)
    return Case(
        "scikit-learn, labelled rows alone",
        lambda: ours.fit(X, np.where(is_labelled[:, None], Y, np.nan)).predict_proba(test_X),
        lambda: peer.fit(X[is_labelled], Y[is_labelled]).predict(test_X),
        quality,
    )


def decisions(name):
    X, Y, test_X, _ = arrays(name)
    truth = split(name).test_y.dense()

    def best_threshold(labels, scores):
        precision, recall, thresholds = precision_recall_curve(labels, scores)
        return thresholds[np.argmax((precision * recall / np.maximum(precision + recall, 1e-12))[:-1])]

    def peer():
        fitted = RandomForestRegressor(max_features="sqrt", oob_score=True, **SHARED).fit(X, Y)
        return fitted.predict(test_X) >= list(map(best_threshold, Y.T, fitted.oob_prediction_.T))

    return Case(
        "scikit-learn, best F1 out of bag",
        lambda: PCTForestClassifier(**SHARED).fit(X, Y).decide(test_X),
        peer,
        lambda decided: f"macro F1 {f1_score(truth, np.asarray(decided, int), average='macro'):.3f}",
    )


def molecules(count, seed=0):
    """Chains of fragments, as SMILES, with a number each."""
    random = np.random.default_rng(seed)
    chosen = random.integers(len(FRAGMENTS), size=(count, FRAGMENTS_PER_MOLECULE))
    smiles = ["".join(parts) for parts in np.array(list(FRAGMENTS))[chosen]]
    return smiles, np.array(list(FRAGMENTS.values()))[chosen].sum(axis=1) + random.normal(0, MOLECULE_NOISE, count)


def read_molecules(count):
    from rdkit import Chem

    smiles, _ = molecules(count)
    return Case("RDKit, parsing alone", lambda: read_smiles(smiles), lambda: list(map(Chem.MolFromSmiles, smiles)))


def on_molecules(*steps):
    """Both sides start from the SMILES."""
    training = molecules(500)
    smiles, truth = molecules(500, seed=1)
    return Case(
        "Morgan counts, scikit-learn",
        partial(make_pipeline(FunctionTransformer(read_smiles), *steps).fit, *training),
        partial(make_pipeline(FunctionTransformer(morgan_counts), forest(is_numeric=True)).fit, *training),
        lambda model: f"R² {r2_score(truth, model.predict(smiles)):.3f}",
    )


def survey(rows):
    return generate_table("regression", rows, 10, 5, 4, 0.5, 0).rows


def workbook(rows):
    path = FOLDER / "table.xlsx"
    survey(rows).to_excel(path, index=False)
    return Case(
        "pandas, calamine", lambda: read_table(path, targets="y*"), lambda: pd.read_excel(path, engine="calamine")
    )


def join(rows):
    table = survey(rows).set_index(pd.Index([f"s{row}" for row in range(rows)], name="site"))
    sites = FOLDER / "sites_alone.csv"
    species = FOLDER / "species_alone.csv"
    table.filter(regex="^[^y]").to_csv(sites)
    table.filter(regex="^y").sample(frac=1, random_state=0).to_csv(species)
    return Case(
        "pandas",
        lambda: read_table(sites, key="site", target_file=species),
        lambda: pd.read_csv(sites).merge(pd.read_csv(species), on="site", validate="one_to_one"),
    )


def predict_rules(rows):
    X, Y, *_ = arrays("wq")
    many = np.random.default_rng(0).permuted(np.resize(X, (rows, X.shape[1])), axis=0)
    rules, trees = (kind(**SHARED).fit(X, Y) for kind in (RuleRegressor, PCTForestRegressor))
    return Case("our random forest", partial(rules.predict, many), partial(trees.predict, many))


CASES = {
    "predict 100,000 rows, rules": partial(predict_rules, 100_000),
    "fit a sized tree, wq": partial(sized_tree, "wq"),
    "fit a sized tree, narrow": partial(sized_tree, "narrow"),
    "fit a clustering tree, scene": partial(clustering_tree, "scene"),
    "fit a semi-supervised forest, scene": partial(semi_supervised, "scene"),
    "fit and decide, yeast": partial(decisions, "yeast"),
    "read 10,000 molecules": partial(read_molecules, 10_000),
    "fit smrf_forest, 500 molecules": partial(on_molecules, SMRFForestRegressor(**SHARED)),
    "fit rules on patterns, 500 molecules": partial(
        on_molecules, PatternTransformer(**SHARED), RuleRegressor(**SHARED)
    ),
    "read a workbook, 20,000 rows": partial(workbook, 20_000),
    "read and join, 200,000 rows": partial(join, 200_000),
}
