"""Adding the columns of another file to rows, by their keys."""

import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.names import match_names
from smrf_cli.data.typing.categories import fold_spelling
from smrf_cli.data.typing.identifiers import is_named_key
from smrf_cli.data.typing.keys import find_keys
from smrf_cli.errors import Doubt, InputError, abridge

MOST_NAMED_KEYS = 20


def unique_keys(sheet: Sheet, key: str, remedy: str, other: Sheet | None = None) -> np.ndarray:
    """Refuses repeats. Where a column shared with `other` would do as the key, the refusal offers it."""
    keys = sheet.keys(key)
    if not (repeats := pd.Index(keys).duplicated()).any():
        return keys
    message = (
        f"{sheet.origin.at(int(repeats.argmax()), key)}: these keys are repeated: "
        f"{abridge(pd.unique(keys[repeats]), MOST_NAMED_KEYS)}. {remedy}"
    )
    shared = (name for name in sheet.names if other is not None and other.find(name))
    if better := next((name for name in shared if _could_be_key(sheet, name)), None):
        raise Doubt(f"{message} The column '{better}' would do, with `key: {better}`.", {"key": better})
    raise InputError(message)


def _could_be_key(sheet: Sheet, name: str) -> bool:
    words = pd.Series(sheet.text(name))
    return bool(words.notna().all() and words.is_unique and not words.str.fullmatch(r"-?\d*[.,]\d+").any())


def join_columns(
    parts: Sequence[Sheet], key: str, other: Sheet, ignored: Collection[str] = (), is_named: bool = True
) -> tuple[list[Sheet], list[str]]:
    """The sheets with the other's columns, and the names of the columns that are new.

    The other's key is its column of that name, if the spec named one and it has it, and else its first.
    """
    other_key = (other.find(key) if is_named else None) or other.names[0]
    known = unique_keys(other, other_key, "Keep one row for each.", parts[0])
    matches = [_matching_rows(part, key, other, other_key, known) for part in parts]
    _warn_of_unmatched(other, np.delete(known, [row for rows in matches for row in rows if row >= 0]), parts[0], "")

    names = [name for name in other.names if name != other_key]
    skipped = {name for pattern in ignored for name in match_names(pattern, names)}
    added = [name for name in names if not parts[0].find(name)]
    joined = []
    for part, rows in zip(parts, matches, strict=True):
        for name in (name for name in names if name not in skipped and part.find(name)):
            _require_agreement(part, other, name, rows)
        new = [name for name in added if not part.find(name)]
        joined.append(
            replace(
                part,
                names=part.names + new,
                loose=part.loose | {name: other.cells(name).take(rows) for name in new},
                declared=part.declared | {name: other.declared[name] for name in new if name in other.declared},
            )
        )
    return joined, added


def _matching_rows(sheet: Sheet, key: str, other: Sheet, other_key: str, known: np.ndarray) -> np.ndarray:
    """The other's row for each of the sheet's, or -1. A row of empty cells needs no key."""
    filled = np.flatnonzero(~sheet.is_empty)
    own = (sheet.take(filled) if len(filled) < len(sheet) else sheet).keys(key)
    rows = np.full(len(sheet), -1)
    rows[filled] = find_keys(own, known)
    if (rows < 0).all():
        if np.mean(find_keys(own, np.array(other.names, object)) >= 0) > 0.5:
            raise InputError(
                f"{other.path}: its columns ({abridge(other.names[1:], 3)}) are the rows of {sheet.path}. Transpose "
                "it, so that both have a row for each."
            )
        raise InputError(
            f"{other.path}: none of its keys in '{other_key}' ({abridge(known, 3)}) is among those in '{key}' of "
            f"{sheet.path} ({abridge(own, 3)}). Name a column that both have, with `key:`."
        )
    _warn_of_unmatched(sheet, pd.unique(own[rows[filled] < 0]), other, "Those rows have gaps in its columns.")
    return rows


def refuse_measurements_as_keys(sheet: Sheet, other: Sheet) -> None:
    """First columns of numbers, under different names that suggest no key, would match by accident."""
    own, theirs = sheet.names[0], other.names[0]
    if sheet.find(theirs) == own or is_named_key(own) or is_named_key(theirs):
        return
    if pd.to_numeric(pd.Series(other.text(theirs)).str.replace(",", "."), errors="coerce").notna().all():
        raise InputError(
            f"{other.path} and {sheet.path} seem to share no key: they start with the columns '{theirs}' and '{own}'. "
            f"Add a column that names the rows to both; or if these do, give `key: {own}`."
        )


def _warn_of_unmatched(sheet: Sheet, keys: np.ndarray, other: Sheet, consequence: str) -> None:
    if len(keys):
        message = f"{sheet.path}: {len(keys):,} keys match no row of {other.path}: {abridge(keys, MOST_NAMED_KEYS)}."
        warnings.warn(f"{message} {consequence}".strip(), stacklevel=2)


def _require_agreement(sheet: Sheet, other: Sheet, name: str, rows: np.ndarray) -> None:
    """A column that both files have, such as a coordinate, counts once."""
    own_name = sheet.require(name)
    matched = np.flatnonzero(rows >= 0)
    own = pd.Series(sheet.text(own_name)[matched])
    theirs = pd.Series(other.text(name)[rows[matched]])
    differs = own.fillna("").map(fold_spelling) != theirs.fillna("").map(fold_spelling)
    own_numbers, their_numbers = (pd.to_numeric(each, errors="coerce").astype(float) for each in (own, theirs))
    differs &= ~np.isclose(own_numbers, their_numbers, rtol=1e-7, atol=0)
    if differs.any():
        place = int(differs.argmax())
        where = sheet.origin.at(matched[place], own_name)
        finding = f"the cell holds '{own[place]}', but {other.path} has '{theirs[place]}' for this key"
        remedy = "Rename one, or list it under `ignore:`"
        raise Doubt(f"{where}: {finding}, in a column of the same name. {remedy}.", {"ignore": [own_name]})
