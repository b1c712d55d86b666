"""Writing the rows that a command gives, in the format that the file's name asks for."""

from pathlib import Path
from typing import TYPE_CHECKING

from smrf_cli.csv_output import write_csv
from smrf_cli.data.names import number_repeats
from smrf_cli.errors import InputError
from smrf_cli.files import atomic_write

if TYPE_CHECKING:
    import pandas as pd

# Programs would fail to open CSV under these.
OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".arff", ".feather", ".html", ".png", ".pdf", ".svg", ".gz", ".zip")


def refuse_other_formats(path: Path) -> None:
    if path.suffix.lower() in OTHER_FORMATS:
        raise InputError(f"--out {path}: predictions are CSV or Parquet. Name a file that ends in .csv or .parquet.")


def write_rows(rows: "pd.DataFrame", path: Path) -> None:
    """As Parquet, or else as CSV."""
    from smrf_cli.data.formats import parquet

    with atomic_write(path) as file:
        if path.suffix.lower() in parquet.SUFFIXES:
            named = rows.set_axis(number_repeats(map(str, rows.columns)), axis=1)
            named.to_parquet(file, index=False)
        else:
            write_csv(rows, file)
