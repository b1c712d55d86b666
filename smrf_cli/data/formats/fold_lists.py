"""Folds as Clus keeps them: a line for each, with the numbers of its rows, from 0."""

import re
from pathlib import Path

import numpy as np

from smrf_cli.data.formats.text import read_text
from smrf_cli.errors import InputError

NO_FOLD = -1


def read_folds(path: Path, rows: int) -> np.ndarray:
    """Each row's fold, from 0."""
    folds = np.full(rows, NO_FOLD)
    lines = [(number, line) for number, line in enumerate(read_text(path).split("\n"), 1) if line.strip()]
    for fold, (number, line) in enumerate(lines):
        for word in line.replace(",", " ").split():
            if not re.fullmatch("[0-9]{1,12}", word) or int(word) >= rows:
                raise InputError(f"{path}, line {number}: '{word[:40]}' is no row. Give numbers from 0 to {rows - 1}.")
            if folds[int(word)] != NO_FOLD:
                raise InputError(f"{path}, line {number}: row {word} is listed twice. Put each row in one fold.")
            folds[int(word)] = fold
    if (folds == NO_FOLD).any():
        raise InputError(f"{path}: row {folds.argmin()} is in no fold. List each of the {rows:,} rows, from 0.")
    return folds
