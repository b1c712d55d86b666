"""Finding columns by name."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from smrf_cli.errors import InputError, suggest


def find_name(name: str, names: Iterable[str]) -> str | None:
    """The name as given, or else the only one that differs from it in letter case alone."""
    matches = [each for each in names if each.casefold() == name.casefold()]
    return name if name in matches else matches[0] if len(matches) == 1 else None


def select_names(patterns: Iterable[str], names: list[str], place: object, key: str) -> list[str]:
    """The columns that names or patterns (`bod*`) stand for, in the patterns' order."""
    chosen: list[str] = []
    known = set(names)
    for pattern in patterns:
        exact = pattern if pattern in known else find_name(pattern, names)
        matches = [exact] if exact else [name for name in names if fnmatchcase(name.casefold(), pattern.casefold())]
        if not matches:
            raise InputError(f"{place}: no column matches '{pattern}' ({key}). {suggest(pattern, names)}")
        chosen += matches
    return list(dict.fromkeys(chosen))
