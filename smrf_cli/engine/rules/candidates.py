"""The terms that a search may choose from: the nodes of shallow trees, and stretches of single features."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations

import numpy as np

from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels.layout import LEAF
from smrf_cli.engine.pct.outliers import Fences, may_hold_outliers
from smrf_cli.engine.rules.terms import Clause, Linear, Rule, Term

BENDS = (0.25, 0.5, 0.75)  # the quantiles at which a linear term may start or end
TAIL_FROM = 0.9  # the quantile at which a feature's upper tail starts
STRAY_SHARE = 0.005  # of a feature's values, at each end
LEAST_ORDINARY_SPAN = 0.8  # of the range; where the other values span less, some terms leave the stray ones out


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


def variants(terms: Sequence[Term], most_clauses: int) -> Iterator[Rule]:
    """Each rule with a clause less, and with one more from a rule that shares a feature. So two can become one."""
    rules = [term for term in terms if isinstance(term, Rule)]
    for rule in rules:
        if len(rule.clauses) > 1:
            yield from map(Rule, combinations(rule.clauses, len(rule.clauses) - 1))
        if len(rule.clauses) == most_clauses:
            continue
        related = [other for other in rules if other is not rule and set(other.features) & set(rule.features)]
        for clause in chain.from_iterable(other.clauses for other in related):
            yield Rule((*rule.clauses, clause))
            yield Rule((*rule.clauses, clause.opposite()))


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
    for low, high in _stretches(ordered):
        up_to_low = ordered.searchsorted(low, "right")
        below_high = ordered.searchsorted(min(high, ordered[-1]), "left")
        if min(len(ordered) - up_to_low, below_high) < least_rows:
            continue
        if up_to_low == below_high:  # no value lies within, so this is a step
            yield Rule((Clause(feature, low),))
        else:
            yield Linear(feature, low, high, float(ordered.clip(low, high).mean()))


def _stretches(ordered: np.ndarray) -> list[tuple[float, float]]:
    def quantile(share: float) -> float:
        return float(ordered[round(share * (len(ordered) - 1))])

    bends = [quantile(share) for share in BENDS]
    # New values pass the greatest one, and the further the longer the tail is.
    ends = [(quantile(0), 2 * quantile(1) - quantile(TAIL_FROM))]
    # Among few rows, even one outlier is more than the stray share.
    trimmed = np.array([quantile(STRAY_SHARE), quantile(1 - STRAY_SHARE)])
    if may_hold_outliers(ordered):
        trimmed = Fences.around(ordered[:, None]).winsorise(trimmed)
    least, greatest = trimmed.tolist()
    if greatest - least < LEAST_ORDINARY_SPAN * (quantile(1) - quantile(0)):
        ends.append((least, greatest))
    stretches = set(ends)
    for start, end in ends:
        stretches.update((start, bend) for bend in bends)
        stretches.update((bend, end) for bend in bends)
    return sorted((low, high) for low, high in stretches if low < high)
