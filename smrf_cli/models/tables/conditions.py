"""Statements about a row's features, and the words for one of them or for several that all hold."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from smrf_cli.data.containers.table import Table
from smrf_cli.errors import abridge
from smrf_cli.models.tables.thresholds import threshold_text

MOST_NAMED_LEVELS = 60  # in a question; `conjunction` names them all
CASE = "case where "  # before a statement whose matches are counted


class Condition(NamedTuple):
    """A statement about a row. With neither a threshold nor levels, it says that the feature is known."""

    feature: str
    text: str
    threshold: float | None  # it holds for values up to this
    levels: list[str] | None  # or for these categories
    holds_if_missing: bool
    met_missing: bool = True  # False where none of the training rows that it was put to lacked the feature

    @property
    def asks_if_known(self) -> bool:
        return self.threshold is None and self.levels is None


class Turn(NamedTuple):
    condition: Condition
    holds: bool


def one_of(name: str, levels: Sequence[str], most: int = MOST_NAMED_LEVELS) -> str:
    return f"{name} is {levels[0]}" if len(levels) == 1 else f"{name} is one of {abridge(levels, most)}"


def conjunction(turns: Iterable[Turn], features: Table) -> str:
    """One statement a feature, as in `2 < depth <= 5 and (soil is peat or missing)`. Turns go from the root down."""
    by_feature: dict[str, list[Turn]] = {}
    for turn in turns:
        by_feature.setdefault(turn.condition.feature, []).append(turn)
    statements = []
    for name, own in by_feature.items():
        statement = _of_known_values(name, own, features)
        takes_missing = all(turn.condition.holds_if_missing == turn.holds for turn in own)
        if statement is None:
            statement = f"{name} is missing"
        elif takes_missing and own[-1].condition.met_missing:
            statement = f"{statement} or missing" if len(by_feature) == 1 else f"({statement} or missing)"
        statements.append(statement)
    return " and ".join(statements)


def _of_known_values(name: str, turns: list[Turn], features: Table) -> str | None:
    """None where no known value takes all these turns."""
    if any(turn.condition.asks_if_known and not turn.holds for turn in turns):
        return None
    if all(turn.condition.asks_if_known for turn in turns):
        return f"{name} is known"
    if name in features.levels:
        return _of_levels(name, turns, features.levels[name])
    cuts = [(turn.condition.threshold, turn.holds) for turn in turns if turn.condition.threshold is not None]
    highest = min((threshold for threshold, holds in cuts if holds), default=None)
    lowest = max((threshold for threshold, holds in cuts if not holds), default=None)
    if name in features.counted:
        return _of_count(features.counted[name], lowest, highest)
    kind = features.kind(name)
    if highest is None:
        assert lowest is not None
        return f"{name} > {threshold_text(lowest, kind)}"
    upper_bound = f"{name} <= {threshold_text(highest, kind)}"
    return upper_bound if lowest is None else f"{threshold_text(lowest, kind)} < {upper_bound}"


def in_plural(counted: str) -> str:
    """Kinds stay as the data spells them, as in "2 OH"."""
    return f"cases where {counted.removeprefix(CASE)}" if counted.startswith(CASE) else counted


def _of_count(counted: str, lowest: float | None, highest: float | None) -> str:
    least = 0 if lowest is None else math.floor(lowest) + 1
    if highest is None:
        return f"some {counted}" if least == 1 else f"at least {least} {in_plural(counted)}"
    most = math.floor(highest)
    if most > 1:
        counted = in_plural(counted)
    if not least:
        return f"at most {most} {counted}" if most else f"no {counted}"
    return f"exactly {most} {counted}" if least == most else f"{least} to {most} {counted}"


def _of_levels(name: str, turns: list[Turn], levels: list[str]) -> str | None:
    allowed = set(levels)
    for condition, holds in turns:
        if condition.levels is not None:
            allowed = allowed.intersection(condition.levels) if holds else allowed.difference(condition.levels)
    kept = [level for level in levels if level in allowed]
    barred = [level for level in levels if level not in allowed]
    if not kept:
        return None
    if len(kept) <= len(barred):
        return one_of(name, kept, len(kept))
    if not barred:
        return f"{name} is known"
    return f"{name} is not {barred[0]}" if len(barred) == 1 else f"{name} is none of {', '.join(barred)}"
