"""The Gene Ontology's annotation files (GAF 2)."""

import csv
from pathlib import Path

import numpy as np

from smrf_cli.data.formats import grid
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.formats.text import format_suffix, read_text
from smrf_cli.data.typing.cells import Notation, Origin
from smrf_cli.errors import InputError

ID, SYMBOL, QUALIFIER, TERM = COLUMNS = "id", "symbol", "qualifier", "term"  # the second to the fifth


def is_gaf(path: Path) -> bool:
    if format_suffix(path) == ".gaf" or not path.is_file():
        return path.is_file()
    with path.open("rb") as file:
        return file.read(12) == b"!gaf-version"


def read_gaf(path: Path, encoding: str) -> Sheet:
    lines = enumerate(read_text(path, encoding=encoding).split("\n"), 1)
    kept = {number: line for number, line in lines if line.strip() and not line.startswith("!")}
    rows = [cells[1:5] for cells in csv.reader(kept.values(), delimiter="\t", quoting=csv.QUOTE_NONE)]
    numbers = list(kept)
    if short := np.flatnonzero([len(row) < len(COLUMNS) for row in rows]).tolist():
        raise InputError(f"{path}, line {numbers[short[0]]}: a GAF row has 17 cells between tabs. Correct it.")
    columns = dict(zip(COLUMNS, grid.as_columns(rows, len(COLUMNS)), strict=True))
    return Sheet.of_arrays(Origin(path, lambda row: f"line {numbers[row]}"), Notation(), columns, COLUMNS)
