"""Telling a column that names rows from one that describes them."""

import re
import warnings

import numpy as np
import pandas as pd

from smrf_cli.data.containers.table import Table

_SUFFIXED = re.compile(r"(?i:unnamed: \d+|.*[_ .-]id)|.*[a-z]I[Dd]")
_WORD = re.compile(r"(?i:id|index|idx|uuid|key|row|row[_ .]?(names?|number|no))")
_SERIAL = re.compile(r"(?i)(.*[_ .-])?(no|nr|num|number|serial|sample|record|obs|#)\.?|.*id")
_MEASURE = re.compile(r"(?i)[a-z]\d*|(.*[_ .-])?(time|year|month|week|day|hour|step|age|depth|dose|size|rank)s?")
LEAST_ROWS = 20  # below which distinct values prove nothing


def is_identifier(name: str, values: pd.Series, leading: bool = False) -> bool:
    """An id would let a tree memorise rows, or read labels off the file's order. `leading` marks a first column."""
    known = values.dropna()
    if values.dtype.kind in "fiu" and (known % 1).any():
        return False
    distinct = known.nunique()
    # A bag of words may well have a 0/1 column for "key".
    if _SUFFIXED.fullmatch(name) or (_WORD.fullmatch(name) and distinct > 2):
        return True
    if distinct < LEAST_ROWS:
        return False
    if values.dtype.kind not in "fiu":
        return distinct >= 0.95 * len(known)
    if np.ptp(known) >= 1.1 * distinct or _MEASURE.fullmatch(name):
        return False
    if _SERIAL.fullmatch(name) and (distinct == len(known) or known.is_monotonic_increasing):
        return True
    if distinct == len(known) and not leading:
        message = f"'{name}' numbers the rows, as an id would, but it is used. If it is an id, list it under `ignore:`."
        warnings.warn(message, stacklevel=2)
    return distinct == len(known) and leading


def find_identifiers(table: Table, first_column: str) -> list[str]:
    head = table.take(np.arange(min(len(table), 5))).dense()
    counting = ((head % 1 == 0) & (np.diff(np.sort(head, axis=0), axis=0, prepend=np.nan) != 0)).all(axis=0)
    found = []
    for name, counts in zip(table.names, counting, strict=True):
        if (
            counts
            or len(table.levels.get(name, ())) >= LEAST_ROWS
            or any(each.fullmatch(name) for each in (_SUFFIXED, _WORD, _SERIAL))
        ):
            values = pd.Series(table.select([name]).dense()[:, 0])
            if is_identifier(name, values.astype("category") if name in table.levels else values, name == first_column):
                found.append(name)
    return found
