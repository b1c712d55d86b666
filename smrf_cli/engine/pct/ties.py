"""Choosing among tests that part a node's rows alike.

In a small node of a wide table many features do, most of them by luck. The training rows of the node cannot tell them
apart, but the other rows can: the feature that gains the most at the root is the likeliest to hold on new rows.
"""

import numpy as np

from smrf_cli.engine.pct.forest import dense_rows
from smrf_cli.engine.pct.grower import Grower, Grown, copy_records
from smrf_cli.engine.pct.kernels.layout import LEAF, Limits
from smrf_cli.engine.pct.training import Training

MOST_TIED_ROWS = 64  # features that part more rows alike are all but copies, and the choice hardly matters


def break_ties(training: Training, tree: Grown, limits: Limits) -> Grown:
    """The tree with the same leaves, in which a threshold on a better feature replaces any test that it can."""
    nodes = copy_records(tree.nodes)
    tree = tree._replace(nodes=nodes, extents=copy_records(tree.extents))
    sizes = tree.extents["end"] - tree.extents["start"]
    small = np.flatnonzero((nodes["feature"] != LEAF) & (sizes <= MOST_TIED_ROWS))
    if not len(small):
        return tree
    root_gains = Grower(training.ranks, training.channels, limits._replace(max_depth=1)).root_gains(tree.weights)
    ranked = np.argsort(-root_gains, kind="stable")
    ranked = ranked[~training.ranks.nominal[ranked]]
    # Children go first, since they change places where their parent's new feature runs the other way.
    for index in small[::-1]:
        rivals = ranked[root_gains[ranked] > root_gains[nodes["feature"][index]]]
        if len(rivals):
            _take_first_alike(training, tree, index, rivals)
    return tree


def _take_first_alike(training: Training, tree: Grown, index: int, rivals: np.ndarray) -> None:
    """A gap among the node's rows makes its feature's extremes NaN, which rules it out."""
    test = tree.nodes[index]
    children = test["child"] + np.arange(2)
    left_rows, right_rows = map(tree.rows_of, children)
    values = dense_rows(training.values, np.concatenate([left_rows, right_rows]))[:, rivals]
    left, right = np.split(values, [len(left_rows)])
    last_below = np.minimum(left.max(axis=0), right.max(axis=0))
    first_above = np.maximum(left.min(axis=0), right.min(axis=0))
    alike = np.flatnonzero(last_below < first_above)
    if not len(alike):
        return
    best = alike[0]
    if left[0, best] > right[0, best]:
        tree.nodes[children] = tree.nodes[children[::-1]]
        tree.extents[children] = tree.extents[children[::-1]]
    middle = last_below[best] / 2 + first_above[best] / 2
    left_weight, right_weight = tree.extents["weight"][children]
    test["feature"] = rivals[best]
    test["threshold"] = middle if middle < first_above[best] else last_below[best]
    test["nominal"] = False
    test["missing_left"] = left_weight >= right_weight
