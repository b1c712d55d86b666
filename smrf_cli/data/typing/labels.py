"""Class labels in any spelling."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.typing.booleans import BOOLEAN_LEVELS, are_boolean, boolean_levels, truth_of

_SIGNS = {"+1": True, "+": True, "pos": True, "positive": True, "+ve": True}
_SIGNS |= {"-1": False, "-1.0": False, "-": False, "neg": False, "negative": False, "-ve": False}


def tidy_labels(words: np.ndarray) -> np.ndarray:
    """Whole numbers or Booleans if all are, and otherwise text, with one spelling for each (Yes, yes and 1)."""
    codes, distinct = pd.factorize(words)
    spelt = pd.Series(distinct, dtype=object)
    numbers = pd.to_numeric(spelt.str.replace(",", "."), errors="coerce")
    if (numbers % 1 == 0).all() and (numbers.abs() < 2**53).all() and not spelt.str.match(r"0\d").any():
        return numbers.to_numpy(np.int64)[codes]
    if not are_boolean(spelt):
        return spelt.groupby(spelt.str.casefold()).transform("first").to_numpy(object)[codes]
    levels = boolean_levels(spelt.tolist())
    if list(levels.values()) == BOOLEAN_LEVELS:
        return spelt.map(truth_of).to_numpy(bool)[codes]
    return spelt.map(truth_of).map(levels).to_numpy(object)[codes]


def obvious_positive(classes: Sequence[Any]) -> int | None:
    """Which of two classes is 1, true or yes, if the other is its opposite."""
    truths = [_SIGNS.get(str(each).casefold(), truth_of(str(each))) for each in classes]
    return truths.index(True) if len(truths) == 2 and set(truths) == {False, True} else None
