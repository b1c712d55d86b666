"""Values that name a row or a group, and must mean the same in every file."""

import re

import numpy as np
import pandas as pd

from smrf_cli.data.typing.categories import Matcher, fold_spelling

_PADDING = re.compile(r"^0+(?=\d+$)")


def fold_key(key: str) -> str:
    """A spreadsheet also drops the zeros before a number."""
    return _PADDING.sub("", fold_spelling(key))


def find_keys(keys: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Each key's place among distinct others; -1 where it has none. No two keys of other spellings share a place."""
    places = pd.Index(among, object).get_indexer(pd.Index(keys, object))  # else both are copied to Arrow and back
    if len(unmatched := np.flatnonzero(places < 0)):
        free = np.setdiff1d(np.arange(len(among)), places)
        found = Matcher(among[free].tolist(), fold_key).places(keys[unmatched].tolist())
        places[unmatched] = np.append(free, -1)[np.nan_to_num(found, nan=-1).astype(np.int64)]
    return places


def one_spelling(keys: np.ndarray) -> np.ndarray:
    """`7`, `07` and `7.0` are one group, as are `Site7` and `site7`. The first spelling stands for all."""
    codes, distinct = pd.factorize(keys)
    spellings: dict[str, str] = {}
    return np.array([spellings.setdefault(fold_key(str(key)), key) for key in distinct], object)[codes]
