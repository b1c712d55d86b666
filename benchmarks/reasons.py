"""TreeSHAP against shap's, on scikit-learn's forest of the same settings. shap has one thread, so we take one too."""

from functools import partial

import numpy as np

from benchmarks.data import split
from benchmarks.forests import FITS, SHAPES, Peer, our_forest
from benchmarks.measure import Case
from smrf_cli.models.tables.reasons.contributions import contributions


def explain(name, rows, settings):
    """Either side's time includes preparing its trees. The result is how far the sums lie from the predictions."""
    import shap

    data = split(name)
    X = data.matrix[:rows]
    forest = our_forest(settings).fit(data.matrix, data.y)
    peer = Peer(data, settings).fit()

    def ours():
        found = contributions(forest.model_, X, jobs=1)
        return forest, found.base + found.values.sum(axis=1)

    def theirs():
        explainer = shap.TreeExplainer(peer, feature_perturbation="tree_path_dependent")
        return peer, explainer.expected_value + explainer.shap_values(X, check_additivity=False).sum(axis=1)

    def quality(result):
        model, sums = result
        if model is forest:
            return f"{forest.statistics()['nodes']:,} nodes, off by {np.abs(sums - forest.scores(X)).max():.0e}"
        nodes = sum(tree.tree_.node_count for tree in peer.estimators_)
        return f"{nodes:,} nodes, off by {np.abs(sums - peer.predict(X)).max():.0e}"

    return Case("shap", ours, theirs, quality)


CASES = {
    "explain 200 rows, wq": partial(explain, "wq", 200, FITS["wq"]),
    "explain 1 row, wq": partial(explain, "wq", 1, FITS["wq"]),
    "explain 100 rows, narrow": partial(explain, "narrow", 100, SHAPES["narrow"]),
    "explain 32 rows, cellcycle_fun": partial(explain, "cellcycle_fun", 32, FITS["cellcycle_fun"]._replace(trees=10)),
}
