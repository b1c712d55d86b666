"""Telling a column that names rows from one that describes them."""

import re

import numpy as np
import pandas as pd

from smrf_cli.data.table import Table

_SUFFIXED = re.compile(r"(?i:unnamed: \d+|.*[_ .-]id)|.*[a-z]I[Dd]")
_WORD = re.compile(r"(?i:id|index|idx|uuid|key|row|row[_ .]?(names?|number|no))")
LEAST_ROWS = 20  # below which distinct values prove nothing


def is_identifier(name: str, values: pd.Series) -> bool:
    """An id would let a tree memorise rows, or read labels off the file's order."""
    known = values.dropna()
    # A bag of words may well have a 0/1 column for "key".
    named = bool(_SUFFIXED.fullmatch(name) or (_WORD.fullmatch(name) and known.nunique() > 2))
    if values.dtype.kind not in "fiu":
        return named or (len(known) >= LEAST_ROWS and known.nunique() == len(known))
    numbers = known.to_numpy(float)
    if named:
        return bool((numbers % 1 == 0).all())
    return len(numbers) >= LEAST_ROWS and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def find_identifiers(table: Table) -> list[str]:
    head = table.take(np.arange(min(len(table), 3))).dense()
    counting = (np.diff(head, axis=0) == 1).all(axis=0)
    found = []
    for name, counts in zip(table.names, counting, strict=True):
        if (
            counts
            or len(table.levels.get(name, ())) >= LEAST_ROWS
            or _SUFFIXED.fullmatch(name)
            or _WORD.fullmatch(name)
        ):
            values = pd.Series(table.select([name]).dense()[:, 0])
            if is_identifier(name, values.astype("category") if name in table.levels else values):
                found.append(name)
    return found
