"""What every reader of tabular files offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from smrf_cli.data.containers.table import Table
from smrf_cli.data.names import find_name, select_names
from smrf_cli.errors import InputError, suggest


class Columns(ABC):
    path: Path
    names: list[str]

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def place(self, row: int) -> str:
        """Where a row stands in the file, such as "line 7"."""

    @abstractmethod
    def text(self, name: str) -> pd.Series:
        """Cells without surrounding spaces; only empty ones are missing."""

    @abstractmethod
    def _table(self, kinds: Mapping[str, str | None]) -> Table: ...

    def table(self, kinds: Mapping[str, str | None]) -> Table:
        """Some columns under the names asked for, each "numeric", "nominal", or None for what the file shows.

        A column of the kind "any" is never refused: it is nominal unless it holds only plain numbers.
        """
        found = {self.require(name): name for name in kinds}
        table = self._table({own: kinds[name] for own, name in found.items()})
        return Table(table.values, list(found.values()), {found[own]: each for own, each in table.levels.items()})

    def keys(self, name: str) -> np.ndarray:
        """A column that says what each row belongs to."""
        cells = self.text(own := self.require(name, "The spec names it."))
        if cells.isna().any():
            raise self.error(int(cells.isna().argmax()), own, "the cell is empty. Fill it in on every row.")
        return cells.to_numpy(object)

    @cached_property
    def _known(self) -> set[str]:
        return set(self.names)

    def require(self, name: str, remedy: str = "The training data has it, so add it here.") -> str:
        found = name if name in self._known else find_name(name, self.names)
        if found is None:
            raise InputError(f"{self.path}: there is no column '{name}'. {suggest(name, self.names)} {remedy}".strip())
        return found

    def declared(self, types: Mapping[str, str]) -> dict[str, str]:
        """`types:` with its patterns resolved."""
        return {
            name: kind for key, kind in types.items() for name in select_names([key], self.names, self.path, "types")
        }

    def error(self, row: int, name: str, message: str) -> InputError:
        return InputError(f"{self.path}, {self.place(row)}, column '{name}': {message}")
