"""The terms that a search may choose from: the nodes of shallow trees, and stretches of single features."""

from collections.abc import Iterator

import numpy as np

from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels.layout import LEAF
from smrf_cli.engine.rules.terms import Clause, Linear, Rule, Term

TAIL = 0.005  # of a feature's values, at each end, beyond which no linear term goes
BENDS = (0.25, 0.5, 0.75)  # the quantiles at which a linear term may also start or end


def tree_rules(tree: Grown) -> Iterator[Rule]:
    """Each node's path, and each test by itself."""
    pending: list[tuple[int, tuple[Clause, ...]]] = [(0, ())]
    while pending:
        place, path = pending.pop()
        node = tree.nodes[place]
        if node["feature"] == LEAF:
            continue
        left = _left_clause(node, tree.subsets)
        yield Rule((left,))
        for child, clause in enumerate((left, left.opposite()), int(node["child"])):
            pending.append((child, (*path, clause)))
            if path:
                yield Rule((*path, clause))


def _left_clause(node: np.void, subsets: np.ndarray) -> Clause:
    feature = int(node["feature"])
    threshold = float(node["threshold"])
    missing_left = bool(node["missing_left"])
    if not node["nominal"]:
        return Clause(feature, None if np.isinf(threshold) else threshold, holds_if_missing=missing_left)
    first = int(threshold) + 1
    levels = tuple(subsets[first : first + subsets[first - 1]].tolist())
    listed = Clause(feature, levels=levels)
    return listed.opposite() if missing_left else listed


def feature_terms(feature: int, values: np.ndarray, least_rows: float) -> Iterator[Term]:
    """Linear terms over a numeric feature's whole range, and over the parts below and above each bend."""
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return
    places = np.round(np.array([TAIL, *BENDS, 1 - TAIL]) * (len(ordered) - 1)).astype(int)
    knots = np.unique(ordered[places]).tolist()
    lowest, highest = knots[0], knots[-1]
    stretches = [(lowest, knot) for knot in knots[1:]] + [(knot, highest) for knot in knots[1:-1]]
    for low, high in stretches:
        up_to_low = np.searchsorted(ordered, low, "right")
        below_high = np.searchsorted(ordered, high, "left")
        if min(len(ordered) - up_to_low, below_high) < least_rows:
            continue
        if up_to_low == below_high:  # no value lies within, so this is a step
            yield Rule((Clause(feature, low),))
        else:
            yield Linear(feature, low, high, float(ordered.clip(low, high).mean()))
