"""Which files of a folder are its data."""

import warnings
from collections.abc import Collection
from pathlib import Path

from smrf_cli.data.formats import parquet, tu
from smrf_cli.data.formats.text import format_suffix
from smrf_cli.errors import InputError, abridge

SUFFIXES = (".csv", ".tsv", *parquet.SUFFIXES)


def holds_separate_files(path: Path) -> bool:
    """A folder of Parquet partitions, which are named like `year=2020`, is one table instead."""
    if not path.is_dir():
        return False
    return not any("=" in each.name and parquet.is_parquet_folder(each) for each in path.iterdir())


def data_files(folder: Path, others: Collection[Path] = ()) -> list[Path]:
    """In the order of their names. `others` are files that the command reads for another purpose."""
    taken = {each.resolve() for each in others}
    entries = sorted(each for each in folder.iterdir() if not _is_hidden(each) and each.resolve() not in taken)
    files = [each for each in entries if format_suffix(each) in SUFFIXES and not each.is_dir()]
    if not files:
        raise InputError(f"{folder}: the folder holds no CSV, TSV or Parquet file. Name a file, or a folder of them.")
    if rest := sorted(each.name for each in set(entries) - set(files)):
        warnings.warn(f"{folder}: only CSV, TSV and Parquet files are read, and not {abridge(rest)}.", stacklevel=2)
    return files


def would_be_data(path: Path, folder: Path) -> bool:
    """Whether a file there would be read as part of the folder."""
    if not folder.is_dir() or _is_hidden(path) or tu.sets_in(folder):
        return False
    home = path.parent.resolve()
    if holds_separate_files(folder):
        return home == folder.resolve() and format_suffix(path) in SUFFIXES
    return home.is_relative_to(folder.resolve())


def _is_hidden(path: Path) -> bool:
    """As Arrow and Spark have it, whose folders hold such files as `_SUCCESS`."""
    return path.name.startswith((".", "_"))
