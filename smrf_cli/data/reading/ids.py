"""The columns that say which row is which. They pass from the data to its predictions."""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum

import pandas as pd
import pyarrow as pa

from smrf_cli.data.containers.table import Table
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.names import is_unnamed, unused_names
from smrf_cli.data.typing.cells import is_nested, is_string, matching

_PLAIN_INTEGER = r"0|-?[1-9]\d{0,17}"  # which fits 64 bits, and is written back as it was read


def can_name_rows(sheet: Sheet, name: str) -> bool:
    holds_structures = sheet.declared.get(name) in ("timeseries", "hierarchical", "relational")
    return not holds_structures and not is_nested(sheet.cells(name).values.type)


class IdKind(IntEnum):
    """A column is of the greatest kind that any of its cells is."""

    EMPTY = 0
    INTEGER = 1
    TEXT = 2


def note_id_kinds(kinds: dict[str, IdKind], sheet: Sheet, names: Iterable[str]) -> None:
    """Raise `kinds` to what this sheet's columns of these names show."""
    for name in names:
        if sheet.find(name) and kinds.get(name) != IdKind.TEXT:
            known = _as_text(sheet, name).drop_null()
            kind = IdKind.INTEGER if matching(known, _PLAIN_INTEGER).all() else IdKind.TEXT
            kinds[name] = kind if len(known) else kinds.get(name, IdKind.EMPTY)


def read_ids(sheets: Sequence[Sheet], names: Sequence[str]) -> pd.DataFrame:
    """Those of the columns that any sheet has, as they are written: integers if all are, and otherwise text."""
    kinds: dict[str, IdKind] = {}
    for sheet in sheets:
        note_id_kinds(kinds, sheet, names)
    return ids_of_kinds(sheets, {name: kinds[name] for name in names if name in kinds})


def ids_of_kinds(sheets: Sequence[Sheet], kinds: Mapping[str, IdKind]) -> pd.DataFrame:
    columns = {}
    for name, kind in kinds.items():
        cells = pa.concat_arrays([_as_text(sheet, name) for sheet in sheets])
        if kind == IdKind.INTEGER:
            columns[name] = cells.cast(pa.int64()).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
        else:
            columns[name] = cells.to_pandas()
    return pd.DataFrame(columns, pd.RangeIndex(sum(map(len, sheets))))


def with_places(ids: pd.DataFrame, coordinates: Table) -> pd.DataFrame:
    return ids.assign(**{name: coordinates.column(name) for name in coordinates.names})


def with_ids(frame: pd.DataFrame, ids: pd.DataFrame | None) -> pd.DataFrame:
    """With the rows' ids in front. The frame's columns keep their names, where an id has one too.

    Row names, as R and pandas save them, come without a heading.
    """
    if ids is None or ids.columns.empty:
        return frame
    headings = unused_names(("key" if is_unnamed(name) else name for name in ids.columns), frame.columns)
    return pd.concat([ids.set_axis(headings, axis=1).reset_index(drop=True), frame.reset_index(drop=True)], axis=1)


def _as_text(sheet: Sheet, name: str) -> pa.Array:
    own_name = sheet.find(name)
    if own_name is None or not can_name_rows(sheet, own_name):
        return pa.nulls(len(sheet), pa.string())
    cells = sheet.cells(own_name).as_written()
    # Keys hardly repeat, so a vocabulary would save nothing.
    if is_string(cells.values.type):
        return cells.tidy(cells.values.combine_chunks().cast(pa.string()))
    if pa.types.is_integer(cells.values.type):
        return cells.values.combine_chunks().cast(pa.string())
    codes = cells.vocabulary.codes
    return cells.tidy(cells.vocabulary.words).take(pa.array(codes, mask=codes < 0))
