"""Which columns of a table of objects form which attributes."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import pandas as pd

from smrf_cli.data.identifiers import is_identifier
from smrf_cli.data.names import select_names
from smrf_cli.errors import InputError, abridge

_COMPONENT = re.compile(r"(?:(.+)_)?([xyz]|[rgb]|\d+)", re.IGNORECASE)
_BOOKKEEPING = ("graph", "label", "object")  # left in a graph's frame, these would give the answer away


class ColumnGroup(NamedTuple):
    name: str
    kind: Literal["vector", "category"]
    columns: list[str]


def group_columns(objects: pd.DataFrame, declared: Mapping[str, Sequence[str]] | None = None) -> list[ColumnGroup]:
    """The declared attributes, then one for each other column or family of columns (`_x`, `_y`...).

    Ids are left out, unless they are declared.
    """
    names = list(objects.columns)
    groups = {name: select_names(columns, names, "attributes", name) for name, columns in (declared or {}).items()}
    taken = {column for columns in groups.values() for column in columns}
    families: dict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
    for name in names:
        if name in taken or name.casefold() in _BOOKKEEPING or is_identifier(name, objects[name]):
            continue
        family, place = _family(name) if _is_numeric(objects[name]) else ((name, ""), 0)
        families[family].append((place, name))
    for (stem, _), members in families.items():
        columns = [name for _, name in sorted(members)]
        name = stem if len(columns) > 1 else columns[0]
        while name in groups or (len(columns) > 1 and name in names):
            name = f"{name} ({abridge(columns, 3)})"
        groups[name] = columns
    for name, columns in groups.items():
        if len(columns) > 1 and (text := [column for column in columns if not _is_numeric(objects[column])]):
            raise InputError(f"attributes: '{name}' is a vector, but its column '{text[0]}' holds text. Take it out.")
    return [
        ColumnGroup(name, "vector" if _is_numeric(objects[columns[0]]) else "category", columns)
        for name, columns in groups.items()
    ]


def _is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "fiu" or bool(values.isna().all())


def _family(name: str) -> tuple[tuple[str, str], int]:
    """The vector that a column belongs to, and its place there."""
    if match := _COMPONENT.fullmatch(name):
        stem, suffix = match[1], match[2].lower()
        for letters, bare_name in (("xyz", "position"), ("rgb", "color")):
            if suffix in letters:
                return ((stem or bare_name).casefold(), letters + str(bool(stem))), letters.index(suffix)
        if stem:
            return (stem.casefold(), "digits"), int(suffix)
    return (name, ""), 0
