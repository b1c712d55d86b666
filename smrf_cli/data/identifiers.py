"""Telling a column that names rows from one that describes them."""

import re

import numpy as np
import pandas as pd

_NAME = re.compile(r"(?i:id|index|idx|uuid|key|row|row[_ .]?(names?|number|no)|unnamed: \d+|.*[_ .-]id)|.*[a-z]I[Dd]")


def is_identifier(name: str, values: pd.Series) -> bool:
    """An id would let a tree memorise rows, or read labels off the file's order."""
    known = values.dropna()
    if values.dtype.kind not in "fiu":
        return bool(_NAME.fullmatch(name)) or (len(known) >= 20 and known.nunique() == len(known))
    numbers = known.to_numpy(float)
    if _NAME.fullmatch(name):
        return bool((numbers % 1 == 0).all())
    return len(numbers) >= 20 and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
