"""The columns that say which row is which. They pass from the data to its predictions."""

from collections.abc import Iterable, Sequence

import pandas as pd
import pyarrow as pa

from smrf_cli.data.containers.table import Table
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.typing.cells import is_nested, matching

_PLAIN_INTEGER = r"0|-?[1-9]\d{0,17}"  # which fits 64 bits, and is written back as it was read


def can_name_rows(sheet: Sheet, name: str) -> bool:
    holds_structures = sheet.declared.get(name) in ("timeseries", "hierarchical", "relational")
    return not holds_structures and not is_nested(sheet.cells(name).values.type)


def read_ids(sheets: Sequence[Sheet], names: Iterable[str]) -> pd.DataFrame:
    """Those of the columns that any sheet has, as they are written: integers if all are, and otherwise text."""
    columns = {}
    for name in names:
        if any(sheet.find(name) for sheet in sheets):
            cells = pa.concat_arrays([_as_text(sheet, name) for sheet in sheets])
            known = cells.drop_null()
            if len(known) and matching(known, _PLAIN_INTEGER).all():
                columns[name] = cells.cast(pa.int64()).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
            else:
                columns[name] = cells.to_pandas()
    return pd.DataFrame(columns, pd.RangeIndex(sum(map(len, sheets))))


def with_places(ids: pd.DataFrame, coordinates: Table) -> pd.DataFrame:
    return ids.assign(**{name: coordinates.column(name) for name in coordinates.names})


def _as_text(sheet: Sheet, name: str) -> pa.Array:
    own_name = sheet.find(name)
    if own_name is None or not can_name_rows(sheet, own_name):
        return pa.nulls(len(sheet), pa.string())
    cells = sheet.cells(own_name)
    codes = cells.vocabulary.codes
    return cells.tidy(cells.vocabulary.words).take(pa.array(codes, mask=codes < 0))
