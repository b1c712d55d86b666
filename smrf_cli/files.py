"""Writing files whole or not at all, and never over a file that is not ours."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING
from uuid import uuid4

from smrf_cli.csv_output import write_csv
from smrf_cli.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        with path.open("wb") as file:
            yield file
        return
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


class OutputFolder:
    """A folder whose ledger lists the files that we wrote there. Only those are ever replaced."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._ledger = root / ".smrf-files"

    def check(self, name: str) -> bool:
        """Refuse a name that a foreign file holds; return whether the ledger has it."""
        # In this order, since another run may be writing here, and it lists a file before it makes it.
        taken = os.path.lexists(self.root / name)
        listed = self._ledger.exists() and name in self._ledger.read_text("utf-8").splitlines()
        if taken and not listed:
            raise InputError(f"{self.root / name}: smrf did not write this file. Move it, or choose another --out.")
        return listed

    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        if not self.check(name):
            self.root.mkdir(parents=True, exist_ok=True)
            with self._ledger.open("a", encoding="utf-8") as ledger:
                ledger.write(f"{name}\n")
        return atomic_write(self.root / name)

    def write(self, name: str, content: str | bytes) -> Path:
        with self.open(name) as file:
            file.write(content.encode() if isinstance(content, str) else content)
        return self.root / name

    def write_csv(self, name: str, frame: "pd.DataFrame") -> Path:
        with self.open(name) as file:
            write_csv(frame, file)
        return self.root / name
