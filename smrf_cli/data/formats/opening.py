"""Opening a file by its name's ending. A new format is one reader and one line of `_READERS`."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from smrf_cli.data.columns import Columns
from smrf_cli.data.formats.arff.file import Arff
from smrf_cli.data.formats.delimited import read_delimited
from smrf_cli.data.formats.text import format_suffix, require_file
from smrf_cli.data.sheet import Sheet
from smrf_cli.errors import InputError


def _read_parquet(path: Path) -> Sheet:
    require_file(path)
    try:
        frame = pd.read_parquet(path)
    except ImportError as error:
        raise InputError(f"{path}: reading Parquet needs pyarrow. Run: pip install pyarrow") from error
    except (ValueError, OSError) as error:
        raise InputError(f"{path}: this is no Parquet file, or it is damaged. Write it again.") from error
    return Sheet.of(frame.reset_index(drop=not any(frame.index.names)).rename(columns=str), path)


def _refuse_workbook(path: Path) -> Sheet:
    raise InputError(f"{path}: workbooks are not read. Save the sheet as CSV UTF-8.")


_READERS: dict[str, Callable[[Path], Sheet]] = {
    **dict.fromkeys([".parquet", ".pq"], _read_parquet),
    **dict.fromkeys([".xlsx", ".xls", ".ods"], _refuse_workbook),
}


def read_sheet(path: Path, may_be_empty: bool = False) -> Sheet:
    reader = _READERS.get(format_suffix(path))
    return reader(path) if reader else read_delimited(path, may_be_empty)


def read_columns(path: Path, sparse_index: int = 0) -> Columns:
    return Arff(path, sparse_index) if format_suffix(path) == ".arff" else read_sheet(path)
