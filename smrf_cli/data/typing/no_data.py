"""Spotting a number that stands for "no data", which `smrf init` offers as `missing:`."""

import re
from typing import Any

import numpy as np

from smrf_cli.data.containers.table import Table
from smrf_cli.data.typing.categories import category_name

# Runs of nines, round negative numbers, and the ends of the types that rasters are stored in.
_CODE = re.compile(r"-9+(\.9+)?|9{3,}(\.9+)?|-[1-9]00+|-(777+|888+)|-?3276[78]|65535|-?214748364[78]|-?340\d{36}")
# Both are judgements, with no tuning on record.
LEAST_OTHERS = 5  # distinct values, to show a column's range
LEAST_GAP = 2  # between a code and the other values, in multiples of their range


def find_no_data_codes(tables: list[Table]) -> list[Any]:
    """Items for `missing:`: codes that lie far outside the rest of some column.

    A code that lies inside another column's range is given only for the columns where it stands out.
    """
    columns = {
        name: values[~np.isnan(values)]
        for table in tables
        if isinstance(table.values, np.ndarray)
        for name, values in zip(table.names, table.values.T, strict=True)
        if table.kind(name) == "numeric"
    }
    outlying: dict[float, list[str]] = {}
    for name, values in columns.items():
        for extreme in {values.min(), values.max()} if len(values) else ():
            if _CODE.fullmatch(category_name(extreme)) and _stands_out(extreme, values):
                outlying.setdefault(float(extreme), []).append(name)
    items: list[Any] = []
    for code, names in outlying.items():
        written = int(code) if code.is_integer() and abs(code) < 2**53 else code
        inside = any((values == code).any() and values.min() < code < values.max() for values in columns.values())
        items.append({name: [written] for name in names} if inside else written)
    return items


def _stands_out(code: float, values: np.ndarray) -> bool:
    others = np.unique(values[values != code])
    if len(others) < LEAST_OTHERS:
        return False
    gap = np.abs(others - code).min()
    only_negative = code < 0 <= others[0] and np.count_nonzero(values == code) > 1
    return bool(only_negative or gap > LEAST_GAP * np.ptp(others))
