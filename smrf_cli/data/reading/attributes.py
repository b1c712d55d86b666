"""Which columns of a table of objects form which attributes."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import OBJECT, SOURCE, TARGET, TIME
from smrf_cli.data.names import select_names
from smrf_cli.errors import InputError, abridge

# Both are judgements, with no tuning on record.
MOST_SCALARS = 24  # more lone numbers than this form one vector, `features`
UNIT_TOLERANCE = 0.02  # by which a quaternion's length may miss 1, as rounded components do
_COMPONENT = re.compile(r"(?:(.+)_)?(q?[wxyz]|[rgb]|\d+)", re.IGNORECASE)
_SUFFIXES = {"orientation": ["qw", "qx", "qy", "qz"], "position": list("wxyz"), "color": list("rgb")}
_ANGLE = re.compile(
    r"(?i)(.*[_ ])?(angle|heading|bearing|azimuth|yaw|theta|phi|psi|rotation|orientation|direction)([_ ](deg|rad)\w*)?"
)
GroupKind = Literal["vector", "category", "orientation"]
BOOKKEEPING = ("graph", "label", OBJECT, TIME)  # left in a frame, a label would give the answer away


class ColumnGroup(NamedTuple):
    name: str
    kind: GroupKind
    columns: list[str]  # an orientation's are a quaternion's w, x, y, z


def group_columns(objects: pd.DataFrame, declared: Mapping[str, Sequence[str]] | None = None) -> list[ColumnGroup]:
    """The declared attributes, then one for each other column or family of columns (`_x`, `_y`...)."""
    names = list(objects.columns)
    groups = {name: select_names(columns, names, "attributes", name) for name, columns in (declared or {}).items()}
    taken = {column for columns in groups.values() for column in columns}
    numeric = {name: _is_numeric(objects[name]) for name in names}
    plain = {name: numeric[name] and objects[name].dtype.kind not in "Mm" for name in names}
    families: dict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
    for name in names:
        if name not in taken and name.casefold() not in BOOKKEEPING:
            family, place = _family(name) if plain[name] else ((name, ""), 0)
            families[family].append((place, name))
    scalars = [family for family, members in families.items() if len(members) == 1 and plain[members[0][1]]]
    if len(scalars) > MOST_SCALARS:
        families["features", "all"] = [(0, families.pop(family)[0][1]) for family in scalars]
    for (stem, _), members in families.items():
        columns = [name for _, name in sorted(members)]
        name = stem if len(columns) > 1 else columns[0]
        while name in groups or (len(columns) > 1 and name in names):
            name = f"{name} ({abridge(columns, 3)})"
        groups[name] = columns
    for name, columns in groups.items():
        if len(columns) > 1 and (text := [column for column in columns if not numeric[column]]):
            raise InputError(f"attributes: '{name}' is a vector, but its column '{text[0]}' holds text. Take it out.")
    return [ColumnGroup(name, _kind(objects, columns), columns) for name, columns in groups.items()]


def group_edge_columns(edges: pd.DataFrame) -> list[ColumnGroup]:
    return group_columns(edges.drop(columns=[SOURCE, TARGET], errors="ignore"))


def angle_unit(name: str, values: np.ndarray) -> Literal["radians", "degrees"] | None:
    """For a column that is named like an angle and stays within one turn."""
    reach = np.nanmax(np.abs(values), initial=0)
    if not _ANGLE.fullmatch(name) or reach > 360:
        return None
    return "degrees" if reach > 2 * np.pi + 0.01 or "deg" in name.lower() else "radians"


def _is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "fiuMm" or bool(values.isna().all())


def _kind(objects: pd.DataFrame, columns: list[str]) -> GroupKind:
    if not _is_numeric(objects[columns[0]]):
        return "category"
    if [column[-1].lower() for column in columns] != list("wxyz"):
        return "vector"
    lengths = np.linalg.norm(objects[columns].to_numpy(float, na_value=np.nan), axis=1)
    return "vector" if (np.abs(lengths - 1) > UNIT_TOLERANCE).any() else "orientation"


def _family(name: str) -> tuple[tuple[str, str], int]:
    """The vector that a column belongs to, and its place there."""
    if match := _COMPONENT.fullmatch(name):
        stem, suffix = match[1], match[2].lower()
        for bare_name, letters in _SUFFIXES.items():
            if suffix in letters and (stem or suffix != "w"):
                return ((stem or bare_name).casefold(), f"{letters[0]} {bool(stem)}"), letters.index(suffix)
        if stem:
            return (stem.casefold(), "digits"), int(suffix)
    return (name, ""), 0
