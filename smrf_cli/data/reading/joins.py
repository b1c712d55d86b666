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
    if not (repeats := pd.Index(keys, object).duplicated()).any():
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
    join = Join(parts[0], key, other, ignored, is_named)
    matches = [join.match(part, filled_keys(part, key)) for part in parts]
    join.warn_of_unused(parts[0], np.concatenate(matches))
    return [join.widen(part, rows) for part, rows in zip(parts, matches, strict=True)], join.added


def filled_keys(sheet: Sheet, key: str) -> np.ndarray:
    """A row of empty cells needs no key, and gives none."""
    return (sheet.take(np.flatnonzero(~sheet.is_empty)) if sheet.is_empty.any() else sheet).keys(key)


class Join:
    """Of the sheet `other` to sheets like `first`."""

    def __init__(
        self, first: Sheet, key: str, other: Sheet, ignored: Collection[str] = (), is_named: bool = True
    ) -> None:
        self._key = key
        self._other = other
        self._other_key = (other.find(key) if is_named else None) or other.names[0]
        self._known = unique_keys(other, self._other_key, "Keep one row for each.", first)
        names = [name for name in other.names if name != self._other_key]
        skipped = {name for pattern in ignored for name in match_names(pattern, names)}
        self._compared = [name for name in names if name not in skipped]
        self.added = [name for name in names if not first.find(name)]

    def match(self, sheet: Sheet, keys: np.ndarray) -> np.ndarray:
        """The other's row for each of the keys of the sheet's file, or -1."""
        return _matching_rows(sheet, self._key, keys, self._other, self._other_key, self._known)

    def warn_of_unused(self, sheet: Sheet, matched: np.ndarray) -> None:
        _warn_of_unmatched(self._other, np.delete(self._known, matched[matched >= 0]), sheet, "")

    def widen(self, sheet: Sheet, matched: np.ndarray) -> Sheet:
        """`matched` has the other's row for each of `filled_keys`."""
        other = self._other
        rows = np.full(len(sheet), -1)
        rows[~sheet.is_empty] = matched
        for name in filter(sheet.find, self._compared):
            _require_agreement(sheet, other, name, rows)
        new = [name for name in self.added if not sheet.find(name)]
        return replace(
            sheet,
            names=sheet.names + new,
            loose=sheet.loose | {name: other.cells(name).take(rows) for name in new},
            declared=sheet.declared | {name: other.declared[name] for name in new if name in other.declared},
        )


def _matching_rows(
    sheet: Sheet, key: str, own: np.ndarray, other: Sheet, other_key: str, known: np.ndarray
) -> np.ndarray:
    rows = find_keys(own, known)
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
    _warn_of_unmatched(sheet, pd.unique(own[rows < 0]), other, "Those rows have gaps in its columns.")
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
