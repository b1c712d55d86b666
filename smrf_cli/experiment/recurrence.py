"""In how many folds of a cross-validation the same concept came back.

One concept has many wordings, and its bounds move a little from fold to fold. So two count as the same where they
hold for nearly the same graphs of the data set.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.models.description import Verdict

LEAST_OVERLAP = 0.9  # Jaccard's index, on the side that has fewer graphs; a round figure
MOST_COMPARED = 2000  # graphs


class FoldVerdict(NamedTuple):
    fold: str
    verdict: Verdict
    holds: np.ndarray  # bool, for each of the graphs that are compared


def compared_rows(count: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(count)[:MOST_COMPARED])


def _same(one: FoldVerdict, other: FoldVerdict) -> bool:
    if not one.verdict.found or not other.verdict.found:
        return one.verdict.found == other.verdict.found
    rarer = one.holds.mean() <= 0.5
    first = one.holds == rarer
    second = other.holds == rarer
    return bool((first & second).sum() >= LEAST_OVERLAP * (first | second).sum())


def alike(folds: Sequence[FoldVerdict]) -> list[list[FoldVerdict]]:
    """The largest group first. Each group opens with the member that most others agree with."""
    remaining = list(folds)
    groups = []
    while remaining:
        agreeing = [
            [one, *(other for other in remaining if other is not one and _same(one, other))] for one in remaining
        ]
        groups.append(max(agreeing, key=len))
        taken = {each.fold for each in groups[-1]}
        remaining = [each for each in remaining if each.fold not in taken]
    return groups


def commonest(groups: list[list[FoldVerdict]]) -> Verdict:
    leader = groups[0][0]
    total = sum(map(len, groups))
    if total == 1:
        return leader.verdict
    recurrence = _recurrence(leader.verdict, len(groups[0]), total)
    recurrence += f" The figures here are those of fold {leader.fold}."
    return leader.verdict.model_copy(update={"recurrence": recurrence})


def with_recurrence(final: FoldVerdict, folds: Sequence[FoldVerdict]) -> Verdict:
    """The verdict of a fit on all training data, with the number of folds that agree."""
    if len(folds) < 2:
        return final.verdict
    recurrence = _recurrence(final.verdict, sum(_same(final, each) for each in folds), len(folds))
    return final.verdict.model_copy(update={"recurrence": recurrence})


def _recurrence(verdict: Verdict, count: int, total: int) -> str:
    outcome = "The same concept came back" if verdict.found else "Nothing was found"
    return f"{outcome} in {count} of {total} folds."


def concept_table(groups: list[list[FoldVerdict]]) -> pd.DataFrame:
    return pd.DataFrame({"concept": [group[0].verdict.sentence for group in groups], "folds": list(map(len, groups))})
