"""Writing the rows that a command gives, in the format that the file's name asks for."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from smrf_cli.csv_output import csv_header, csv_rows, write_csv
from smrf_cli.data.names import number_repeats
from smrf_cli.errors import InputError
from smrf_cli.files import atomic_write, naming_failures

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")
# Of a Parquet file's row group, in memory. The writer keeps a record of each column of each group until it closes.
GROUP_BYTES = 2**26
MOST_GROUP_ROWS = 2**17
# Programs would fail to open CSV under these.
OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".arff", ".feather", ".html", ".png", ".pdf", ".svg")
COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")


def refuse_other_formats(path: Path) -> None:
    if path.suffix.lower() in OTHER_FORMATS + COMPRESSED:
        raise InputError(f"--out {path}: predictions are CSV or Parquet. Name a file that ends in .csv or .parquet.")


def is_stream(path: Path) -> bool:
    """Messages must then keep out of standard output."""
    return str(path) in STANDARD_OUTPUT or (path.exists() and not path.is_file())


def place_of(path: Path) -> str:
    return "standard output" if str(path) == "-" else str(path)


class CsvPart(NamedTuple):
    header: bytes
    rows: bytes
    length: int


def encoder_for(path: Path) -> Callable[["pd.DataFrame"], Any]:
    """It turns consecutive rows into a part for `write_parts`, on any thread or machine."""
    return _arrow_part if _is_parquet(path) else partial(_csv_part, _separator(path))


def write_rows(rows: "pd.DataFrame", path: Path) -> None:
    """As Parquet, or else as CSV."""
    if _is_parquet(path):
        write_parts([_arrow_part(rows)], path)
    else:
        with _opened(path) as file:
            write_csv(_with_times_of_day(rows), file, _separator(path))


def write_parts(parts: Iterable[Any], path: Path) -> int:
    """There is at least one, and nothing is opened until it has come. Returns the number of rows."""
    rest = iter(parts)
    first = next(rest)
    with _opened(path) as file:
        if _is_parquet(path):
            return _write_parquet(first.schema, chain([first], rest), file)
        file.write(first.header)
        count = 0
        for part in chain([first], rest):
            file.write(part.rows)
            count += part.length
        return count


def _is_parquet(path: Path) -> bool:
    from smrf_cli.data.formats import parquet

    return path.suffix.lower() in parquet.SUFFIXES


def _separator(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def _opened(path: Path) -> AbstractContextManager[IO[bytes]]:
    return _standard_output() if str(path) in STANDARD_OUTPUT else atomic_write(path)


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    with naming_failures("standard output"), _buffered(sys.stdout.buffer) as file:
        yield file
        file.flush()


def _buffered(stream: IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    """Under PYTHONUNBUFFERED the stream is raw, and writes what fits on the disk without an error for the rest."""
    if isinstance(stream, io.RawIOBase):
        return open(stream.fileno(), "wb", closefd=False)
    return nullcontext(stream)


def _csv_part(separator: str, rows: "pd.DataFrame") -> CsvPart:
    return CsvPart(csv_header(rows, separator), csv_rows(_with_times_of_day(rows), separator), len(rows))


def _with_times_of_day(rows: "pd.DataFrame") -> "pd.DataFrame":
    """Moments always have their time of day, which pandas would drop from a part in which all are at midnight."""
    spelt = rows.copy(deep=False)
    for position, dtype in enumerate(rows.dtypes):
        if dtype.kind in "mM":
            moments = rows.iloc[:, position]
            spelt.isetitem(position, moments.astype(object).map(str, na_action="ignore").mask(moments.isna(), ""))
    return spelt


def _arrow_part(rows: "pd.DataFrame") -> "pa.Table":
    """A column of text stays one in a part where it is empty."""
    import pyarrow as pa

    named = rows.set_axis(number_repeats(map(str, rows.columns)), axis=1)
    table = pa.Table.from_pandas(named, preserve_index=False, nthreads=1)
    for place, field in enumerate(table.schema):
        if pa.types.is_null(field.type):
            table = table.set_column(place, field.name, table.column(place).cast(pa.string()))
    return table


def _write_parquet(schema: "pa.Schema", parts: Iterable["pa.Table"], file: IO[bytes]) -> int:
    import pyarrow as pa
    from pyarrow import parquet

    count = 0
    group: list[pa.Table] = []
    group_bytes = 0
    with parquet.ParquetWriter(file, schema) as writer:
        for part in parts:
            group.append(part)
            group_bytes += part.get_total_buffer_size()
            count += len(part)
            if group_bytes >= GROUP_BYTES or sum(map(len, group)) >= MOST_GROUP_ROWS:
                writer.write_table(pa.concat_tables(group))
                group = []
                group_bytes = 0
        if group:
            writer.write_table(pa.concat_tables(group))
    return count
