"""Writing files whole or not at all, and never over a file that is not ours."""

import csv
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING
from uuid import uuid4

from smrf_cli.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]*(?:[eE][+-]?\d+)?$)")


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


def as_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_csv(frame: "pd.DataFrame", file: IO[bytes]) -> None:
    from pydantic_core import to_json

    kinds = "".join(dtype.kind for dtype in frame.dtypes)
    # pandas takes a microsecond a float, and a hierarchy has millions of scores. JSON spells them alike.
    split = len(kinds.rstrip("f")) if kinds.endswith("f" * 8) else len(kinds)
    leading, scores = frame.iloc[:, :split].copy(), frame.iloc[:, split:].to_numpy()
    for position in (position for position, kind in enumerate(kinds[:split]) if kind == "O"):
        leading.isetitem(position, leading.iloc[:, position].map(as_cell))
    lines = _Lines()
    csv.writer(lines, lineterminator="\n").writerow(map(as_cell, frame.columns))
    file.write(lines.pop().encode())
    if split == len(kinds):
        leading.to_csv(file, index=False, header=False, lineterminator="\n")
        return
    csv.writer(lines, lineterminator="\n").writerows([*row, ""] for row in leading.astype(object).fillna("").to_numpy())
    for start, row in zip(lines, scores, strict=True):
        file.write((start[:-1].encode() if split else b"") + to_json(row.tolist())[1:-1].replace(b"NaN", b"") + b"\n")


class _Lines(list[str]):
    write = list.append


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
