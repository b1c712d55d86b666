"""Rows' classes from a file of their own: a table of key and class, or GAF."""

import re
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from smrf_cli.data.formats import gaf
from smrf_cli.data.formats.opening import open_sheet
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.options import FileOptions
from smrf_cli.data.reading.hierarchies import split_labels
from smrf_cli.data.reading.joins import MOST_NAMED_KEYS
from smrf_cli.data.typing.cells import is_nested
from smrf_cli.data.typing.keys import find_keys
from smrf_cli.errors import InputError, abridge

_RELATION = "enables|involved|located|part|contributes|acts|is.active|colocalizes"  # GAF's
_DENIAL = rf"(?:^|\|)\s*(?:NOT[ _]|(?i:not\s*(?:\||$)|not[ _](?:{_RELATION})))"
_QUALIFIERS = ("qualifier", "qualifiers", "relation", "negation")
_TERM = re.compile(r"[A-Za-z]+:\d+.*")


def read_annotations(path: Path, options: FileOptions, keys: np.ndarray, separator: str) -> list[list[str]]:
    """Each key's classes. An annotation that a further column qualifies with NOT denies its class, and is none."""
    places, distinct = pd.factorize(keys)
    if gaf.is_gaf(path):
        sheet = gaf.read_gaf(path, options.encoding)
        class_column = gaf.TERM
        key_column = max((gaf.ID, gaf.SYMBOL), key=lambda name: pd.Series(sheet.text(name)).isin(distinct).sum())
    else:
        sheet = _open_table(path, options, distinct)
        key_column, *others = sheet.names
        class_column = next((name for name in others if name.casefold() not in _QUALIFIERS), others[0])
    annotated = sheet.keys(key_column)
    owners = find_keys(annotated, distinct)
    if (owners < 0).all():
        raise InputError(
            f"{path}: none of its keys ({abridge(pd.unique(annotated), 3)}) matches a row ({abridge(distinct, 3)}). "
            "Use the same names in both; a table of annotations has the key first, and then the class."
        )
    if len(strangers := pd.unique(annotated[owners < 0])):
        message = f"{path}: {len(strangers):,} keys match no row: {abridge(strangers, MOST_NAMED_KEYS)}."
        warnings.warn(message, stacklevel=2)
    denied = np.zeros(len(sheet), bool)
    for name in sheet.names:
        if name not in (key_column, class_column) and not is_nested(sheet.cells(name).values.type):
            denied |= pd.Series(sheet.text(name), dtype="string").str.contains(_DENIAL, na=False).to_numpy(bool)
    labels: list[list[str]] = [[] for _ in distinct]
    for owner, is_denied, classes in zip(owners, denied, split_labels(sheet, class_column, separator), strict=True):
        if owner >= 0 and not is_denied:
            labels[owner] += classes
    return [labels[place] if place >= 0 else [] for place in places]


def _open_table(path: Path, options: FileOptions, keys: np.ndarray) -> Sheet:
    """Such tables often have no header. Then the first row starts with a key, or its class is a term or recurs."""
    with suppress(InputError):
        bare = open_sheet(path, options.model_copy(update={"header_row": 0}))
        if len(bare.names) > 1:
            first, *others = split_labels(bare, bare.names[1])
            is_class = first and (_TERM.fullmatch(first[0]) or any(first[0] in each for each in others))
            if is_class or bare.text(bare.names[0])[0] in keys:
                return bare
    sheet = open_sheet(path, options)
    if len(sheet.names) < 2:
        raise InputError(f"{path}: annotations need two columns, the row's key and then its class.")
    return sheet
