"""Finding columns by name, pattern or range."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from smrf_cli.errors import InputError, suggest

_RANGE_MARK = re.compile(r":|\.\.")


def find_name(name: str, names: Iterable[str]) -> str | None:
    """The name as given, or else the only one that differs from it in letter case alone."""
    matches = [each for each in names if each.casefold() == name.casefold()]
    if name in matches:
        return name
    return matches[0] if len(matches) == 1 else None


def select_names(patterns: Iterable[str], names: list[str], place: object, key: str) -> list[str]:
    """The columns that names, patterns (`bod*`) or ranges (`CHA:ANG`, `3:29`) stand for, in the patterns' order."""
    chosen: list[str] = []
    known = set(names)
    for pattern in patterns:
        matches = [pattern] if pattern in known else match_names(pattern, names)
        if not matches:
            raise InputError(f"{place}: no column matches '{pattern}' ({key}). {_advice(pattern, names)}")
        chosen += matches
    return list(dict.fromkeys(chosen))


def match_names(pattern: str, names: list[str]) -> list[str]:
    if (exact := find_name(pattern, names)) is not None:
        return [exact]
    for ends in _range_ends(pattern):
        first, last = (_position(end, names) for end in ends)
        if first is not None and last is not None:
            return names[min(first, last) : max(first, last) + 1]
    return [name for name in names if fnmatchcase(name.casefold(), pattern.casefold())]


def _range_ends(pattern: str) -> list[tuple[str, str]]:
    """Each way to read a pattern as a range, since names may hold a colon themselves."""
    if positions := re.fullmatch(r"(\d+)-(\d+)", pattern):
        return [(positions[1], positions[2])]
    return [(pattern[: mark.start()].strip(), pattern[mark.end() :].strip()) for mark in _RANGE_MARK.finditer(pattern)]


def _position(end: str, names: list[str]) -> int | None:
    if (name := find_name(end, names)) is not None:
        return names.index(name)
    return int(end) - 1 if re.fullmatch(r"[0-9]{1,9}", end) and 1 <= int(end) <= len(names) else None


def _advice(pattern: str, names: list[str]) -> str:
    for ends in _range_ends(pattern):
        for end in (each for each in ends if _position(each, names) is None):
            return (
                f"A range ends in names, or numbers from 1 to {len(names)}, but not in '{end}'. {suggest(end, names)}"
            )
    return suggest(pattern, names)


def is_unnamed(name: str) -> bool:
    """Whether it stands for an empty heading."""
    return name.startswith("Unnamed: ")


def number_repeats(names: Iterable[str]) -> list[str]:
    """The second `depth` becomes `depth (2)`."""
    listed = list(names)
    taken = set(listed)
    counts: Counter[str] = Counter()
    for place, name in enumerate(listed):
        counts[name] += 1
        if counts[name] > 1:
            listed[place] = unused_name(f"{name} ({counts[name]})", taken)
            taken.add(listed[place])
    return listed


def unused_name(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def unused_names(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    used = set(taken)
    unused = []
    for name in names:
        unused.append(unused_name(name, used))
        used.add(unused[-1])
    return unused
