"""The terms in which a shape describes its region."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from smrf_cli.errors import abridge

Spelling = Callable[[float, float], str]  # of a value, given the scale that matters


class Terms(NamedTuple):
    """A mapping's points, in the data's names and units."""

    subject: str  # such as "A's position minus B's"
    denial: str  # where the subject is a statement, its opposite
    axes: Sequence[str]
    categories: Sequence[str]
    spell: Spelling


class Wording(NamedTuple):
    statement: str
    extent: str = ""  # the size of the region, where the statement leaves it out


def spell_number(value: float, scale: float) -> str:
    """The value, to two significant digits of `scale`."""
    decimals = max(0, 1 - math.floor(math.log10(scale)))
    return f"{value:z.{decimals}f}" if decimals < 9 else f"{value:z.4g}"


def spell_vector(values: Iterable[float], scales: Iterable[float]) -> str:
    return f"({abridge(map(spell_number, values, scales), 12)})"
