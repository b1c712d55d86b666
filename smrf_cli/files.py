"""Writing files whole or not at all, and never over a file that is not ours."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import IO, TYPE_CHECKING
from uuid import uuid4

from smrf_cli.csv_output import write_csv
from smrf_cli.errors import InputError
from smrf_cli.notices import notify

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        with naming_failures(str(path)), path.open("wb") as file:
            yield file
        return
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        with naming_failures(str(path)):
            with draft.open("wb") as file:
                yield file
            draft.replace(path)
    finally:
        with suppress(OSError):  # a read-only disk refuses even to remove a draft that was never made
            draft.unlink()


@contextmanager
def naming_failures(name: str) -> Iterator[None]:
    """A failed write names no file, or only a draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, name) from error


def _stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # which knows both separators, and drives
    return not path.anchor and ".." not in path.parts


class OutputFolder:
    """A folder whose ledger lists the files that we wrote there. Only those are ever replaced or removed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._ledger = root / ".smrf-files"

    @contextmanager
    def turn(self, wait: bool = True) -> Iterator[bool]:
        """Keep other runs from changing the folder. Yields whether that was done, as it always is with `wait`.

        The system frees the lock of a run that dies. Turns do not nest.
        """
        from locket import LockError, lock_file

        self.root.mkdir(parents=True, exist_ok=True)
        path = self.root / ".smrf-lock"
        with ExitStack() as held:
            ours = True
            try:
                held.enter_context(lock_file(path, timeout=0))
            except LockError:
                if wait:
                    notify(f"Waiting for another run to finish writing in {self.root}.")
                    held.enter_context(lock_file(path))
                else:
                    ours = False
            except OSError:
                pass  # some network disks have no locks, and one run at a time must still work there
            yield ours

    def names(self, prefix: str = "") -> list[str]:
        """The files that we wrote. A ledger may have come from anywhere, so names that leave the folder are none."""
        return [name for name in self._listed() if name.startswith(prefix) and _stays_inside(name)]

    def _listed(self) -> list[str]:
        return self._ledger.read_text("utf-8").splitlines() if self._ledger.exists() else []

    def holds(self, name: str, content: bytes) -> bool:
        path = self.root / name
        return path.is_file() and path.read_bytes() == content

    def remove(self, names: Iterable[str]) -> None:
        """Delete those of these files that are ours, and folders that this empties. Their paths are then anyone's."""
        listed = self._listed()
        ours = set(filter(_stays_inside, set(names).intersection(listed)))
        if not ours:
            return
        for name in ours:
            if (self.root / name).is_file():
                (self.root / name).unlink()
            with suppress(OSError):  # at the first folder that holds something else
                for folder in Path(name).parents[:-1]:
                    (self.root / folder).rmdir()
        with atomic_write(self._ledger) as ledger:
            ledger.write("".join(f"{name}\n" for name in listed if name not in ours).encode())

    def move(self, name: str, new_name: str) -> None:
        """Give one of our files another name."""
        self._claim(new_name)
        (self.root / new_name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.root / name, self.root / new_name)
        self.remove([name])

    def check(self, name: str) -> bool:
        """Refuse a name that a foreign file holds; return whether the ledger has it."""
        # In this order, since another run may be writing here, and it lists a file before it makes it.
        taken = os.path.lexists(self.root / name)
        listed = name in self._listed()
        if taken and not listed:
            raise InputError(f"{self.root / name}: smrf did not write this file. Move it, or choose another --out.")
        return listed

    def _claim(self, name: str) -> None:
        if not self.check(name):
            self.root.mkdir(parents=True, exist_ok=True)
            with self._ledger.open("a", encoding="utf-8") as ledger:
                ledger.write(f"{name}\n")

    def open(self, name: str) -> AbstractContextManager[IO[bytes]]:
        self._claim(name)
        return atomic_write(self.root / name)

    def write(self, name: str, content: str | bytes) -> Path:
        with self.open(name) as file:
            file.write(content.encode() if isinstance(content, str) else content)
        return self.root / name

    def write_csv(self, name: str, frame: "pd.DataFrame") -> Path:
        with self.open(name) as file:
            write_csv(frame, file)
        return self.root / name
