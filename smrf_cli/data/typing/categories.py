"""Matching categories by name, so that a prediction never depends on the other rows of a file."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from smrf_cli.data.typing.booleans import are_boolean, truth_of
from smrf_cli.errors import abridge

_WHOLE = re.compile(r"([+-]?\d+)[.,]0*")


def category_name(value: object) -> str:
    """A gap turns a column of 1s into 1.0s, which are the same category."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def fold_spelling(name: str) -> str:
    """What is left of a name without letter case, surrounding spaces and the decimals of a whole number."""
    name = unicodedata.normalize("NFC", name).strip().casefold()
    return whole[1] if (whole := _WHOLE.fullmatch(name)) else name


class Matcher:
    """Finds the level that a name spells: as it stands, or else the only one that folds alike, or else by its truth."""

    def __init__(self, levels: Sequence[str], fold: Callable[[str], str] = fold_spelling) -> None:
        self._levels = levels
        self._fold = fold
        self._exact = {level: place for place, level in enumerate(levels)}

    @cached_property
    def _folded(self) -> dict[str, int | None]:
        places: dict[str, int | None] = {}
        for place, folded in enumerate(map(self._fold, self._levels)):
            places[folded] = None if folded in places else place
        return places

    def find(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        place = self._folded.get(self._fold(name))
        if place is None and len(self._levels) <= 2 and are_boolean([name, *self._levels]):
            alike = [place for place, level in enumerate(self._levels) if truth_of(level) == truth_of(name)]
            return alike[0] if len(alike) == 1 else None
        return place

    def places(self, names: Sequence[str]) -> np.ndarray:
        """NaN for a name that spells no level."""
        return np.array([self.find(name) for name in names], float)


def recode(codes: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each code's entry of `places`. A gap stays one."""
    return np.append(places, np.nan)[np.nan_to_num(codes, nan=-1).astype(np.int64)]


def warn_of_unseen(unseen: dict[str, int]) -> None:
    if unseen := {name: count for name, count in unseen.items() if count}:
        message = f"1 cell of {abridge(unseen)} holds a category that training never saw; it counts"
        if (cells := sum(unseen.values())) > 1:
            message = f"{cells} cells of {abridge(unseen)} hold categories that training never saw; they count"
        warnings.warn(f"{message} as missing.", UnseenCategoryWarning, stacklevel=2)


class UnseenCategoryWarning(UserWarning):
    pass
