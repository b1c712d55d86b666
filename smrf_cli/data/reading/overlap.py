"""Refusing files that share examples or groups, which would stand on both sides of a split."""

import math
import warnings
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from smrf_cli.data.typing.cells import Origin
from smrf_cli.data.typing.keys import one_spelling
from smrf_cli.errors import InputError, abridge

# These limits are judgements, with no tuning on record.
FALSE_REFUSAL_CHANCE = 1e-4  # of refusing two independent files
VARIETY_ROWS = 2000  # that show how varied a column is
VARIETY_COLUMNS = 100  # that are looked at
MOST_VARIED_COLUMNS = 6  # whose chances are multiplied
VARIED_CHANCE = 0.1  # of two cells being equal, below which a column is varied
MOST_ROWS_EQUAL_BY_CHANCE = 20  # longer files that agree row for row are copies, however coarse the data
HASHED_CELLS = 2**15  # at a time, within the cache,
LEAST_HASHED_ROWS = 64  # unless that is fewer rows than this


class SharedExamples(InputError):
    """The same examples stand in two files."""


class Examples(NamedTuple):
    """One file's."""

    origin: Origin
    fingerprints: np.ndarray  # equal for equal examples


def fingerprint(*matrices: np.ndarray | sparse.csr_array) -> np.ndarray:
    """A hash of each row, in which a zero counts for nothing. Single precision is all that some copies keep."""
    total = np.zeros(matrices[0].shape[0], np.uint64)
    offset = 0
    for matrix in matrices:
        step = max(HASHED_CELLS // max(matrix.shape[1], 1), LEAST_HASHED_ROWS)
        for first in range(0, len(total), step):
            block = matrix[first : first + step]
            if isinstance(block, np.ndarray):
                total[first : first + step] += _cell_hashes(block, offset + np.arange(block.shape[1])).sum(axis=1)
            else:
                cells = sparse.coo_array(block)
                np.add.at(total, first + cells.row, _cell_hashes(cells.data, offset + cells.col))
        offset += matrix.shape[1]
    return total


def _cell_hashes(cells: np.ndarray, columns: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        values = np.nan_to_num(cells.astype(np.float32), nan=np.inf)
    return pd.util.hash_array(pd.util.hash_array(values) + columns.astype(np.uint64)) * (values != 0)


def chance_of_twins(values: np.ndarray | sparse.csr_array) -> float:
    """That two rows are equal in their most varied columns, were those independent. Related ones would inflate it."""
    if not isinstance(values, np.ndarray):
        return 1.0
    sample = values[:: math.ceil(len(values) / VARIETY_ROWS), :VARIETY_COLUMNS]
    chances = sorted(((np.unique(column, return_counts=True)[1] / len(column)) ** 2).sum() for column in sample.T)
    return float(np.prod([chance for chance in chances[:MOST_VARIED_COLUMNS] if chance < VARIED_CHANCE]))


def refuse_shared_examples(files: Sequence[Examples], chance: float) -> None:
    """Coarse data repeats rows by itself, so files must share more than their own repeats make likely.

    A new row is among n others about as often as one of those has a twin (Good, 1953). Where none has, it is at
    most once in n, and no more often than `chance`, that of two rows being equal, allows.
    """
    for first, second in combinations(files, 2):
        shared = pd.Index(second.fingerprints).isin(first.fingerprints)
        if not shared.any():
            continue
        from scipy.special import bdtrc  # slow to import

        count = len(first.fingerprints)
        twins = pd.Index(first.fingerprints).duplicated(keep=False).sum()
        expected = min(twins / count + min(1 / count, count * chance) + 2 * np.sqrt(twins) / count, 1)
        distinct = len(np.unique(second.fingerprints[shared]))
        is_copy = count > MOST_ROWS_EQUAL_BY_CHANCE and np.array_equal(first.fingerprints, second.fingerprints)
        row = int(shared.argmax())
        twin = int((first.fingerprints == second.fingerprints[row]).argmax())
        finding = (
            f"{second.origin.path}, {second.origin.place(row)}: this example is also in {first.origin.path}, "
            f"{first.origin.place(twin)}; the files share {shared.sum():,}."
        )
        if is_copy or bdtrc(distinct - 1, len(shared), expected) < FALSE_REFUSAL_CHANCE:
            harm = "A model would be tested on examples that it was trained on."
            raise SharedExamples(f"{finding} {harm} Keep each in one file.")
        if not twins:
            warnings.warn(f"{finding} That may be chance; if it is a copy, keep it in one file.", stacklevel=2)


def training_keys(files: Sequence[tuple[object, np.ndarray]], training_files: int, role: str, name: str) -> np.ndarray:
    """The values of `group` or `key` in the training files, each in one spelling. No later file may share one."""
    ends = np.cumsum([len(keys) for _, keys in files])
    spelt = np.split(one_spelling(np.concatenate([keys for _, keys in files])), ends[:-1])
    training = np.concatenate(spelt[:training_files])
    for (path, _), keys in zip(files[training_files:], spelt[training_files:], strict=True):
        if len(shared := pd.unique(keys[pd.Index(keys).isin(training)])):
            raise InputError(
                f"{path}: {len(shared):,} values of the {role} '{name}' are in the training data too: "
                f"{abridge(shared)}. Keep each on one side of the split; or if they are others by the same names, "
                "rename them."
            )
    return training
