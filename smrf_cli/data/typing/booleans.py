"""Words for true and false."""

from collections.abc import Iterable

BOOLEAN_LEVELS = ["False", "True"]
_PAIRS = (
    {"false": False, "true": True, "f": False, "t": True},
    {"no": False, "yes": True, "n": False, "y": True},
)
_DIGITS = {"0": False, "1": True, "0.0": False, "1.0": True}
TRUTHS = _PAIRS[0] | _PAIRS[1] | _DIGITS


def truth_of(word: str) -> bool | None:
    return TRUTHS.get(word.casefold())


def are_boolean(words: Iterable[str]) -> bool:
    """Whole words and digits mix freely. A letter stays within its pair, so `T`, `F` and `N` are three categories."""
    spelt = set()
    for word in words:
        if truth_of(word) is None:
            return False
        spelt.add(word.casefold())
    spelt -= _DIGITS.keys()
    return all(len(word) > 1 for word in spelt) or any(spelt <= pair.keys() for pair in _PAIRS)


def boolean_levels(words: list[str]) -> dict[bool, str]:
    """One spelling for each truth that the words hold, false first: that of the earliest word."""
    if words and {word.casefold() for word in words} <= {"false", "true"}:
        return dict(zip((False, True), BOOLEAN_LEVELS, strict=True))
    return dict(sorted({bool(truth_of(word)): word for word in reversed(words)}.items()))
