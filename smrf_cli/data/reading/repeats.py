"""Molecules that stand in the data more than once, however each is written."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from smrf_cli.data.reading.graphs import GraphReader
from smrf_cli.data.reading.molecules import MoleculeReader


class Repeats(NamedTuple):
    readers: list[MoleculeReader]
    molecules: np.ndarray  # the canonical SMILES of all their rows

    @classmethod
    def among(cls, readers: Sequence[GraphReader]) -> Self:
        """Other graphs have none."""
        own = [reader for reader in readers if isinstance(reader, MoleculeReader)]
        return cls(own, np.array([smiles for reader in own for smiles in reader.molecules.canonical], object))

    @property
    def extra_rows(self) -> int:
        return int(pd.Index(self.molecules).duplicated().sum())

    def warn_of_parted(self, sides: np.ndarray, how: str) -> None:
        """`sides` has each row's fold, or whatever decides that."""
        if not self.extra_rows:
            return
        _, firsts, codes = np.unique(self.molecules, return_index=True, return_inverse=True)
        if len(parted := np.flatnonzero(sides != sides[firsts][codes])):
            row = parted[0]
            warnings.warn(
                f"{self._place(row)}: this molecule is also in {self._place(firsts[codes[row]])}, but {how}. That "
                f"holds for {len(np.unique(codes[parted])):,} in all, on which scores will be too good. Keep each "
                "molecule's rows together.",
                stacklevel=2,
            )

    def _place(self, row: int) -> str:
        for reader in self.readers:
            if row < len(reader.sheet):
                break
            row -= len(reader.sheet)
        return f"{reader.sheet.path}, {reader.sheet.origin.place(row)}"
