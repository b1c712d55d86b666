"""Terms as a person would write them. It happens before the effects are fitted, so what is printed is what predicts."""

import math
from dataclasses import replace

import numpy as np

from smrf_cli.data.containers.table import Table
from smrf_cli.engine.rules.terms import Clause, Columns, Linear, Rule, Term
from smrf_cli.models.tables.thresholds import shortest_threshold

KNOT_SLACK = 0.1  # of a linear term's deviation: how far its ends may move outwards to be round


def tidied(term: Term, columns: Columns, features: Table) -> Term:
    """`columns` are the training rows'. A rule parts them just as it did."""
    if isinstance(term, Linear):
        return _with_round_ends(term, columns, features.kind(features.names[term.feature]))
    clauses = _needed_clauses(term, columns)
    if len(clauses) == 1 and clauses[0].holds(columns).mean() > 0.5:  # the exception says more than the usual case
        clauses = [clauses[0].opposite()]
    for place, clause in enumerate(clauses):
        kind = features.kind(features.names[clause.feature])
        others = Rule((*clauses[:place], *clauses[place + 1 :]))
        asked = others.covers(columns)
        clauses[place] = _with_plain_gaps(_with_round_threshold(clause, columns, asked, kind), columns, asked)
    return Rule(tuple(clauses))


def _needed_clauses(rule: Rule, columns: Columns) -> list[Clause]:
    covered = rule.covers(columns)
    clauses = list(rule.clauses)
    for clause in rule.clauses:
        others = [each for each in clauses if each is not clause]
        if others and np.array_equal(Rule(tuple(others)).covers(columns), covered):
            clauses = others
    return clauses


def _with_round_threshold(clause: Clause, columns: Columns, asked: np.ndarray, kind: str) -> Clause:
    """Only the rows that meet the rule's other clauses are `asked`."""
    if clause.threshold is None:
        return clause
    for values in (columns[clause.feature][asked], columns[clause.feature]):
        below = values[values <= clause.threshold]
        above = values[values > clause.threshold]
        if len(below) and len(above):
            return replace(clause, threshold=shortest_threshold(below.max(), above.min(), kind))
    return clause


def _with_plain_gaps(clause: Clause, columns: Columns, asked: np.ndarray) -> Clause:
    """A clause speaks of gaps only where some met it. If the feature had none at all, one fares as most rows do."""
    gaps = np.isnan(columns[clause.feature])
    if gaps[asked].any():
        return clause
    return replace(clause, holds_if_missing=bool(not gaps.any() and clause.holds(columns).mean() > 0.5))


def _with_round_ends(term: Linear, columns: Columns, kind: str) -> Linear:
    span = term.high - term.low
    slack = KNOT_SLACK * span * float((term.values(columns) / span).std())

    def roundest(least: float, most: float) -> float:
        return shortest_threshold(least, math.nextafter(most, math.inf), kind)

    low = roundest(term.low - slack, term.low)
    high = roundest(term.high, term.high + slack)
    return Linear(term.feature, low, high, roundest(term.if_missing - slack / 2, term.if_missing + slack / 2))
