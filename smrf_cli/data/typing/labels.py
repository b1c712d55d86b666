"""Class labels in any spelling."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.sheet import FALSE_WORDS, TRUE_WORDS

_POSITIVE_WORDS = (*TRUE_WORDS, "1.0", "+1", "+", "pos", "positive")
_NEGATIVE_WORDS = (*FALSE_WORDS, "0.0", "-1", "-1.0", "-", "neg", "negative")


def tidy_labels(words: pd.Series) -> np.ndarray:
    """Whole numbers if all are, and otherwise text, with one spelling for each (Yes, yes and 1)."""
    numbers = pd.to_numeric(words.str.replace(",", "."), errors="coerce")
    if (numbers % 1 == 0).all() and not words.str.match(r"0\d").any():
        return numbers.to_numpy(np.int64)
    folded = words.str.casefold()
    truths = folded.isin(TRUE_WORDS)
    return (
        words.groupby(truths if (truths | folded.isin(FALSE_WORDS)).all() else folded)
        .transform("first")
        .to_numpy(object)
    )


def obvious_positive(classes: Sequence[Any]) -> int | None:
    """Which of two classes is 1, true or yes, if the other is its opposite."""
    words = [str(each).casefold() for each in classes]
    for index, word in enumerate(words):
        if len(words) == 2 and word in _POSITIVE_WORDS and words[1 - index] in _NEGATIVE_WORDS:
            return index
    return None
