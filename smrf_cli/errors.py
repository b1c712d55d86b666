"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy."""


class Doubt(InputError):
    """Input that could be read in several ways. `keys` of a data set choose the likeliest; `smrf init` writes them."""

    def __init__(self, message: str, keys: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.keys = keys or {}

    @classmethod
    def of_all(cls, doubts: list["Doubt"]) -> "Doubt":
        keys: dict[str, Any] = {}
        for doubt in doubts:
            keys = merge_keys(keys, doubt.keys)
        return cls("\n".join(map(str, doubts)), keys)


def merge_keys(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """Lists are chained and mappings merged. Of other values, the second's stand."""
    merged = first | second
    for key in first.keys() & second.keys():
        if isinstance(first[key], dict) and isinstance(second[key], dict):
            merged[key] = merge_keys(first[key], second[key])
        elif isinstance(first[key], list):
            merged[key] = first[key] + [each for each in second[key] if each not in first[key]]
    return merged


def suggest(word: str, known: Iterable[str], most: int = 12) -> str:
    """A sentence that offers the known word closest to a mistaken one, or else lists them."""
    by_folded = {name.casefold(): name for name in known}
    if close := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    return f"Choose from: {abridge(by_folded.values(), most)}." if by_folded else ""


def abridge(names: Iterable[object], most: int = 6) -> str:
    """The first few names, and a count of the rest."""
    words = [str(name) for name in names]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest
