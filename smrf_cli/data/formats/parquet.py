"""Parquet, as one file or a folder of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from smrf_cli.data.formats.frames import series_cells
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.formats.text import require_file
from smrf_cli.data.names import number_repeats
from smrf_cli.data.options import FileOptions
from smrf_cli.data.typing.cells import Notation, Origin, is_nested, is_string
from smrf_cli.errors import InputError

SUFFIXES = (".parquet", ".pq")


def is_parquet_folder(path: Path) -> bool:
    return path.is_dir() and any(each.suffix.lower() in SUFFIXES for each in _first_files(path))


def _first_files(folder: Path) -> list[Path]:
    """Those in the folder, and in the first of its partitions, which are named like `year=2020`."""
    entries = sorted(folder.iterdir())
    partition = next((each for each in entries if each.is_dir() and "=" in each.name), None)
    return entries + (_first_files(partition) if partition else [])


def read_parquet(path: Path, options: FileOptions) -> Sheet:
    from pyarrow import parquet  # slow to import

    if not path.is_dir():
        require_file(path)
    try:
        table = parquet.read_table(path)
        written = table.schema.pandas_metadata or {}
    except (pa.ArrowException, ValueError, OSError) as error:
        raise InputError(f"{path}: this is no Parquet file, or it is damaged. Write it again.") from error
    columns = dict(zip(number_repeats(table.column_names), map(_plain, table.columns), strict=True))
    for column in written.get("columns", []):
        if (name := column["field_name"]) in columns:
            columns[name] = _as_in_pandas(columns[name], column["pandas_type"], column["numpy_type"])
    leading: dict[str, pa.ChunkedArray] = {}
    for level in written.get("index_columns", []):
        if isinstance(level, dict) and level["name"] not in (None, *columns):  # pandas stores only a range's ends
            numbers = np.arange(level["start"], level["stop"], level["step"])
            leading |= {str(level["name"]): pa.chunked_array([numbers])} if len(numbers) == len(table) else {}
        elif isinstance(level, str) and level in columns:
            values = columns.pop(level)
            if not level.startswith("__index_level_"):
                leading[level] = values
            elif is_string(values.type):
                leading[f"Unnamed: {len(leading)}"] = values
    return Sheet.of_arrays(Origin(path), Notation(options), leading | columns)


def _plain(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """A partition's numbers come as a dictionary, though they are no categories."""
    if pa.types.is_dictionary(values.type) and not is_string(values.type.value_type):
        return values.cast(values.type.value_type)
    return values.cast(pa.large_string()) if str(values.type) == "string_view" else values


def _as_in_pandas(values: pa.ChunkedArray, pandas_type: str, numpy_type: str) -> pa.ChunkedArray:
    """Parquet has no periods, and no categories but those of text. pandas notes them beside the table."""
    if str(numpy_type).startswith("period["):
        ordinals = pa.chunked_array([getattr(chunk, "storage", chunk) for chunk in values.chunks], pa.int64())
        series = pd.Series(pd.arrays.PeriodArray(ordinals.fill_null(pd.NaT.value).to_numpy(), dtype=numpy_type))
    elif pandas_type == "categorical" and not (pa.types.is_dictionary(values.type) or is_nested(values.type)):
        series = values.to_pandas().astype("category")
    else:
        return values
    return series_cells("", series, Origin(""), Notation()).values
