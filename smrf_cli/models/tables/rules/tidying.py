"""Terms as a person would write them. It happens before the effects are fitted, so what is printed is what predicts."""

from dataclasses import replace

import numpy as np

from smrf_cli.data.containers.table import Table
from smrf_cli.engine.rules.terms import Clause, Columns, Linear, Rule, Term
from smrf_cli.models.tables.thresholds import shortest_threshold

KNOT_SLACK = 0.05  # of a linear term's deviation: how far its ends may move to be round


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
        rounded = _with_round_threshold(clause, columns, others.covers(columns), kind)
        clauses[place] = _with_usual_gaps(rounded, columns)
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


def _with_usual_gaps(clause: Clause, columns: Columns) -> Clause:
    """Where training had no gap to learn from, one fares as most rows do."""
    if np.isnan(columns[clause.feature]).any():
        return clause
    return replace(clause, holds_if_missing=bool(clause.holds(columns).mean() > 0.5))


def _with_round_ends(term: Linear, columns: Columns, kind: str) -> Linear:
    span = term.high - term.low
    slack = KNOT_SLACK * span * float((term.values(columns) / span).std())

    def rounded(value: float) -> float:
        return shortest_threshold(value - slack, value + slack, kind) if value - slack < value + slack else value

    return Linear(term.feature, rounded(term.low), rounded(term.high), rounded(term.if_missing))
