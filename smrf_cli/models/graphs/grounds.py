"""Why a model gives one graph its prediction: what adds most to it, and the objects behind that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smrf_cli.models.tables.traits import number_text

MARK = "#"  # before the number of a ground
MOST_GROUNDS = 5
MOST_MARKED = 3  # of them, whose objects are marked
ROUNDING = 1e-8  # of the base or the largest effect; a smaller rest is not shown


class Ground(NamedTuple):
    effect: float
    text: str
    objects: Sequence[int] = ()  # by their places in the graph


class Grounds(NamedTuple):
    """The quantity is the base, plus the leading effects, plus the rest."""

    quantity: str
    base: float
    leading: list[Ground]
    rest: float
    rest_on_concept: bool = False  # the first is the learned trees' vote, and their concept says the same

    def lines(self) -> list[str]:
        total = self.base + sum(each.effect for each in self.leading) + self.rest
        sizes = [abs(each.effect) for each in self.leading]
        rest = self.rest if abs(self.rest) > ROUNDING * max([abs(self.base), *sizes]) else 0.0
        scale = max([abs(rest), *sizes])
        lines = [f"{self.quantity}: {number_text(total, scale)}, from a base of {number_text(self.base, scale)}"]
        lines += [f"{each.effect:+.2g}: {each.text}{f' [{mark}]' if mark else ''}" for mark, each in self.marked()]
        return lines + ([f"{self.rest:+.2g}: all else"] if rest else [])

    def in_brief(self) -> list[str]:
        """Beside a concept's own account."""
        first, *others = self.leading
        return self._replace(leading=[first], rest=self.rest + sum(each.effect for each in others)).lines()

    def marking_at_most(self, objects: int) -> "Grounds":
        """More objects get bare rings, which cannot show several marks at once. Then only one ground keeps its own."""
        marked = [each for mark, each in self.marked() if mark]
        if len({place for each in marked for place in each.objects}) <= objects:
            return self
        return self._replace(
            leading=[each if each is marked[0] else each._replace(objects=()) for each in self.leading]
        )

    def marked(self) -> list[tuple[str, Ground]]:
        """Each with the mark of its objects, or none."""
        marks = (f"{MARK}{number}" for number in range(1, MOST_MARKED + 1))
        return [(next(marks, "") if each.objects else "", each) for each in self.leading]


def strongest(effects: np.ndarray) -> np.ndarray:
    places = np.argsort(-np.abs(effects), kind="stable")[:MOST_GROUNDS]
    return places[effects[places] != 0]
