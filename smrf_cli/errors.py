"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy."""


def suggest(word: str, known: Iterable[str], most: int = 12) -> str:
    """A sentence that offers the known word closest to a mistaken one, or else lists them."""
    by_folded = {name.casefold(): name for name in known}
    if close := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    return f"Choose from: {abridge(by_folded.values(), most)}."


def abridge(names: Iterable[object], most: int = 6) -> str:
    """The first few names, and a count of the rest."""
    words = [str(name) for name in names]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest
