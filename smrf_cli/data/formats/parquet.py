"""Parquet, as one file or a folder of them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from smrf_cli.data.formats.frames import series_cells
from smrf_cli.data.formats.sheet import Sheet, block_bytes
from smrf_cli.data.formats.text import require_file
from smrf_cli.data.names import number_repeats
from smrf_cli.data.options import FileOptions
from smrf_cli.data.typing.cells import Notation, Origin, is_nested, is_string
from smrf_cli.errors import InputError

SUFFIXES = (".parquet", ".pq")
_BUFFER_BYTES = 2**16  # for each column, so that a row group is not read at once
_CELL_BYTES = 8  # once a number is unpacked


def is_parquet_folder(path: Path) -> bool:
    return path.is_dir() and any(each.suffix.lower() in SUFFIXES for each in _first_files(path))


def _first_files(folder: Path) -> list[Path]:
    """Those in the folder, and in the first of its partitions, which are named like `year=2020`."""
    entries = sorted(folder.iterdir())
    partition = next((each for each in entries if each.is_dir() and "=" in each.name), None)
    return entries + (_first_files(partition) if partition else [])


def read_parquet(path: Path, options: FileOptions) -> Sheet:
    from pyarrow import parquet  # slow to import

    with _reading(path):
        table = parquet.read_table(path)
        return _sheet(table, Origin(path), options, 0, len(table))


class ParquetBlocks:
    """The rows of `read_parquet`, in sheets of about `size` bytes. Each pass reads the files again."""

    def __init__(self, path: Path, options: FileOptions, size: int) -> None:
        from pyarrow import parquet

        self._path = path
        self._options = options
        self._size = size
        with _reading(path):
            dataset = parquet.ParquetDataset(path)
            self._schema = dataset.schema
            if repeated := [name for name, count in Counter(self._schema.names).items() if count > 1]:
                raise InputError(f"{path}: two columns are named '{repeated[0]}'. Rename one.")
            self._files = dataset.fragments
            self._row_count = sum(parquet.read_metadata(file.path).num_rows for file in self._files)

    def __iter__(self) -> Iterator[Sheet]:
        first = 0
        with _reading(self._path):
            for file in self._files:
                for table in self._tables(file):
                    origin = Origin(self._path, partial(_place, first))
                    yield _sheet(table, origin, self._options, first, self._row_count)
                    first += len(table)

    def _tables(self, file: Any) -> Iterator[pa.Table]:
        """Arrow's own scanner of folders reads ahead by whole row groups, however large they are."""
        from pyarrow import dataset, parquet

        partition = dataset.get_partition_keys(file.partition_expression)
        with parquet.ParquetFile(file.path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as opened:
            metadata = opened.metadata
            stored = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
            row_bytes = max(stored // max(metadata.num_rows, 1), _CELL_BYTES * metadata.num_columns, 1)
            rows = max(block_bytes(self._size, metadata.num_columns) // row_bytes, 1)
            for batch in opened.iter_batches(rows, use_threads=False):
                columns = [_column(batch, field, partition) for field in self._schema]
                yield pa.Table.from_arrays(columns, schema=self._schema)


def _place(first: int, row: int) -> str:
    return f"row {first + row + 1}"


def _column(batch: pa.RecordBatch, field: pa.Field, partition: dict[str, Any]) -> pa.Array:
    """A file lacks the columns that its folders' names give, and may lack others."""
    if field.name in batch.schema.names:
        return batch[field.name].cast(field.type)
    return pa.array([partition.get(field.name)], field.type).take(np.zeros(len(batch), np.int32))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.is_dir():
        require_file(path)
    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, ValueError, OSError) as error:
        raise InputError(f"{path}: this is no Parquet file, or it is damaged. Write it again.") from error


def _sheet(table: pa.Table, origin: Origin, options: FileOptions, first: int, row_count: int) -> Sheet:
    """The table holds the rows from `first` on, of so many in all."""
    written = table.schema.pandas_metadata or {}
    columns = dict(zip(number_repeats(table.column_names), map(_plain, table.columns), strict=True))
    for column in written.get("columns", []):
        if (name := column["field_name"]) in columns:
            columns[name] = _as_in_pandas(columns[name], column["pandas_type"], column["numpy_type"])
    leading: dict[str, pa.ChunkedArray] = {}
    for level in written.get("index_columns", []):
        if isinstance(level, dict) and level["name"] not in (None, *columns):  # pandas stores only a range's ends
            numbers = range(level["start"], level["stop"], level["step"])
            if len(numbers) == row_count:
                own = numbers[first : first + len(table)]
                leading[str(level["name"])] = pa.chunked_array([np.arange(own.start, own.stop, own.step)])
        elif isinstance(level, str) and level in columns:
            values = columns.pop(level)
            if not level.startswith("__index_level_"):
                leading[level] = values
            elif is_string(values.type):
                leading[f"Unnamed: {len(leading)}"] = values
    return Sheet.of_arrays(origin, Notation(options), leading | columns)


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
