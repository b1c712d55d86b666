"""The terms in which a shape describes its region."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from smrf_cli.errors import abridge

ROUND_DIGITS = 7  # the most in a round number
Spelling = Callable[[float, float], str]  # of a value, given the scale that matters


class Terms(NamedTuple):
    """A mapping's points, in the data's names and units."""

    subject: str  # such as "A's position minus B's"
    denial: str  # where the subject is a statement, its opposite
    axes: Sequence[str]
    categories: Sequence[str]
    spell: Spelling
    owner: str = ""  # such as "A's", where the axes are one object's own columns

    def of_axes(self, statement: str) -> str:
        """Given one about the axes."""
        return f"{self.owner} {statement}" if self.owner else f"in {self.subject}, {statement}"


class Wording(NamedTuple):
    statement: str
    extent: str = ""  # the size of the region, where the statement leaves it out


def spell_number(value: float, scale: float) -> str:
    """The value, to two significant digits of `scale`."""
    decimals = max(0, 1 - math.floor(math.log10(scale)))
    return f"{value:z.{decimals}f}" if decimals < 9 else f"{value:z.4g}"


def spell_vector(values: Iterable[float], scales: Iterable[float]) -> str:
    return f"({abridge(map(spell_number, values, scales), 12)})"


def spell_bound(value: float, scale: float) -> str:
    """A bound that was chosen to be round is given exactly, and any other like `spell_number`."""
    text = f"{value:z.{ROUND_DIGITS}g}"
    return text if "e" not in text and math.isclose(float(text), value, rel_tol=1e-12) else spell_number(value, scale)
