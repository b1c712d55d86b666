"""Telling a column that names examples from one that describes them.

An id would let a tree memorise rows, or read labels off the file's order.
"""

import re
import warnings
from collections.abc import Collection
from functools import cache

import numpy as np
import pandas as pd

from smrf_cli.data.containers.table import Table
from smrf_cli.data.names import is_unnamed
from smrf_cli.data.typing.booleans import are_boolean
from smrf_cli.data.typing.columns import KEY_SHARE, LEAST_KEYS

_ID_WORDS = {"id", "uuid", "guid"}
_INDEX_WORDS = {"index", "idx", "key", "rowname", "rownames", "rowid"}
_NUMBER_WORDS = {"no", "nr", "num", "number", "#", "serial", "sample", "record", "obs", "accession", "barcode"}
# What gets an id, as against the kinds that things come in.
_SUBJECTS = {
    *("patient", "donor", "case", "subject", "participant", "individual", "person", "user", "animal", "specimen"),
    *("sample", "record", "serial", "row", "site", "plot", "station", "batch", "trial", "session", "accession"),
    *("object", "track", "node", "atom", "cell", "particle", "graph", "image", "id"),
    *("mouse", "rat", "cage", "litter", "plate", "volunteer", "speaker", "operator", "quadrat", "transect"),
}
_COUNTED = {"object", "node", "atom", "cell", "particle", "case", "individual", "animal", "person", "user"}
_KINDS = {"class", "category", "type", "kind", "species", "taxon", "label", "color", "colour", "shape", "treatment"}
_MEASURE = re.compile(
    r"(?i)[a-z]\d*|(.*[_ .-])?(time|year|month|week|day|hour|step|age|depth|dose|size|rank"
    r"|mass|weight|length|height|altitude|elevation|distance|price)s?"
)
# A counter's range over its count. Both are judgements, with no tuning on record.
MOST_SHUFFLED_SPREAD = 1.1  # out of order, it must lack hardly any number
MOST_ORDERED_SPREAD = 3  # in order, or named as a counter, it may have lost rows


@cache
def name_words(name: str) -> list[str]:
    """`cellID` and `cell_id` are both cell, id."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()) or [""]


def is_named_id(name: str) -> bool:
    """`cell_number` may be a count, but `sample_no` is not."""
    *others, last = words = name_words(name)
    numbered = last in _NUMBER_WORDS and bool(others) and others[-1] in _SUBJECTS - _COUNTED
    return last in _ID_WORDS or words[0] == "id" or numbered or (not others and last in _INDEX_WORDS)


def _is_named_serial(name: str) -> bool:
    """`plotid` and `FID` are, but `acid` is not."""
    last = name_words(name)[-1]
    is_compound = last.endswith("id") and (len(last) <= 3 or last[:-2] in _SUBJECTS or name.endswith("ID"))
    return last in _NUMBER_WORDS or is_compound or name.casefold() == "row"


def is_named_key(name: str) -> bool:
    """Whether a column of numbers by this name is more likely to name things than to measure them."""
    return is_named_id(name) or _is_named_serial(name) or name_words(name)[-1] in _SUBJECTS or is_unnamed(name)


def is_identifier(name: str, values: np.ndarray, nominal: bool = False, leading: bool = False) -> bool:
    """`values` are numbers or categories' codes, in the file's order. `leading` marks a first column."""
    if re.fullmatch(r"Unnamed: \d+", name):
        return True
    known = values[~np.isnan(values)]
    if (known != np.floor(known)).any():
        return False
    distinct = len(np.unique(known))
    if not nominal and len(known) > 2 and distinct <= 2 and np.isin(known, (0, 1)).all():
        return False  # in a bag of words, "id" is a word
    words = name_words(name)
    is_unique = distinct >= KEY_SHARE * len(known)
    if is_named_id(name):
        if _KINDS.intersection(words):
            return is_unique and distinct >= LEAST_KEYS
        return is_unique or distinct >= LEAST_KEYS or len(words) == 1 or bool(_SUBJECTS.intersection(words[:-1]))
    if words == ["row"]:  # of a grid, if it repeats
        return is_unique and distinct > 2
    if distinct < LEAST_KEYS or nominal:
        return distinct >= LEAST_KEYS and is_unique
    return not _MEASURE.fullmatch(name) and _is_counter(name, known, distinct, leading)


def _is_counter(name: str, known: np.ndarray, distinct: int, leading: bool) -> bool:
    steps = np.diff(known)
    spread = np.ptp(known) / distinct
    is_unique = distinct == len(known)
    in_order = (steps >= 0).all() or (steps <= 0).all()
    if _is_named_serial(name):
        return bool((steps >= 0).all() or (is_unique and spread < MOST_ORDERED_SPREAD))
    if not is_unique or spread >= (MOST_ORDERED_SPREAD if in_order else MOST_SHUFFLED_SPREAD):
        return False
    if not (leading or in_order):
        message = f"'{name}' numbers the rows, as an id would, but it is used. If it is an id, list it under `ignore:`."
        warnings.warn(message, stacklevel=2)
    return bool(leading or in_order)


def names_a_group(name: str, values: np.ndarray, nominal: bool, classes: np.ndarray) -> bool:
    """Whether a value that examples share, such as a donor's number, gives their class away without describing them.

    A real quantity may decide the class too, but then each class takes a stretch or two of its range.
    """
    if np.isnan(values).any() or (values % 1).any() or _MEASURE.fullmatch(name):
        return False
    distinct, first, codes = np.unique(values, return_index=True, return_inverse=True)
    class_count = len(np.unique(classes))
    if not class_count < len(distinct) < len(values) or (classes[first][codes] != classes).any():
        return False
    if _SUBJECTS.intersection(name_words(name)[-1:]) or _is_named_serial(name):
        return True
    if nominal:
        together = int(np.count_nonzero(np.diff(values))) < len(distinct)  # as a donor's examples stand in a file
        return together and len(distinct) > 2 * class_count
    stretches = 1 + int(np.count_nonzero(classes[first][1:] != classes[first][:-1]))
    return stretches > class_count + 1


def could_group(values: np.ndarray) -> bool:
    """Whether an id stands on every example, and some share it."""
    distinct = pd.Series(values).nunique()
    return bool(pd.notna(values).all() and 1 < distinct < KEY_SHARE * len(values))


def numbers_the_graphs(name: str, values: np.ndarray, nominal: bool) -> bool:
    """For a column with one value a graph. Whole numbers that only ever rise may leave any gaps."""
    rising = len(values) >= LEAST_KEYS and (np.diff(values) > 0).all() and not (values % 1).any()
    names_a_subject = (
        is_named_id(name) and _SUBJECTS.intersection(name_words(name)[:-1]) and not _KINDS & {*name_words(name)}
    )
    if names_a_subject or (rising and not _MEASURE.fullmatch(name)):
        return True
    return is_identifier(name, values, nominal, leading=True)


def names_the_objects(name: str, values: np.ndarray, nominal: bool, owners: np.ndarray) -> bool:
    """Such an id may start again in each graph."""
    if is_named_id(name) and not _KINDS.intersection(name_words(name)) and not (values % 1 > 0).any():
        return np.unique([owners, values], axis=1).shape[1] == len(values) or is_identifier(name, values, nominal)
    return is_identifier(name, values, nominal, leading=True)


def find_identifiers(table: Table, first_column: str, kept: Collection[str] = ()) -> list[str]:
    """The first rows clear most columns, which spares a wide table a look at each."""
    head = table.take(slice(5)).dense()
    counting = ((head % 1 == 0) & (np.diff(np.sort(head, axis=0), axis=0, prepend=np.nan) != 0)).all(axis=0)
    found = []
    for name, counts in zip(table.names, counting, strict=True):
        nominal = table.kind(name) == "nominal"
        is_flag = name in table.levels and are_boolean(table.levels[name])
        if name in kept or table.kind(name) not in ("nominal", "numeric") or is_flag:
            continue
        named = is_named_id(name) or _is_named_serial(name) or is_unnamed(name)
        suspect = named or (len(table.levels[name]) >= LEAST_KEYS if nominal else counts and _could_count(table, name))
        if suspect and is_identifier(name, table.column(name), nominal, leading=name == first_column):
            found.append(name)
    return found


def _could_count(table: Table, name: str) -> bool:
    """A counter spans at least as many numbers as it has cells."""
    values = table.column(name)
    return bool(np.nanmax(values) - np.nanmin(values) + 1 >= np.count_nonzero(~np.isnan(values)))


def warn_of_left_out(names: list[str], remedy: str) -> None:
    """For Python, where no summary is printed."""
    if names:
        warnings.warn(f"Left out as ids or text: {', '.join(names)}. {remedy}", LeftOutWarning, stacklevel=3)


class LeftOutWarning(UserWarning):
    pass
