"""Matching categories by name, so that a prediction never depends on the other rows of a file."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from smrf_cli.data.names import find_name
from smrf_cli.errors import abridge


def category_name(value: object) -> str:
    """A gap turns a column of 1s into 1.0s, which are the same category."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def list_categories(values: pd.Series) -> list[str]:
    return sorted({category_name(value) for value in values.dropna().unique()})


def match_category(name: str, categories: Sequence[str]) -> str | None:
    """The category that a name spells in another letter case, or as 1.0 for 1."""
    return find_name(name, categories) or next(
        (each for each in (name.removesuffix(".0"), f"{name}.0") if each in categories), None
    )


def category_codes(values: pd.Series, categories: Sequence[str], unseen: dict[str, int]) -> np.ndarray:
    """Each value's place among the categories; NaN for gaps and for new values, which `unseen` counts."""
    codes, distinct = pd.factorize(values)
    places = {name: place for place, name in enumerate(categories)}
    table = np.full(len(distinct) + 1, np.nan)
    for code, name in enumerate(map(category_name, distinct)):
        known = name if name in places else match_category(name, categories)
        if known is not None:
            table[code] = places[known]
    if count := int(np.isnan(table[codes[codes >= 0]]).sum()):
        unseen[str(values.name)] = count
    return table[codes]


def warn_of_unseen(unseen: dict[str, int]) -> None:
    if unseen:
        message = f"{sum(unseen.values())} cells of {abridge(unseen)} hold categories that training never saw"
        warnings.warn(f"{message}; they count as missing.", UnseenCategoryWarning, stacklevel=2)


class UnseenCategoryWarning(UserWarning):
    pass
