"""A results folder's finished work: fits, scores and plots."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from smrf_cli.files import atomic_write
from smrf_cli.models.storage.archive import read_archive, write_archive


class Entry(NamedTuple):
    document: dict[str, Any]
    arrays: dict[str, np.ndarray]


class Cache:
    """Each entry is written whole or not at all. One that is damaged all the same counts as missing.

    So does one whose work wrote files in the results folder, once any of them is changed or gone.
    """

    def __init__(self, results_folder: Path) -> None:
        self._root = results_folder

    def put(
        self, key: str, document: dict[str, Any], arrays: dict[str, np.ndarray] | None = None, files: Iterable[str] = ()
    ) -> None:
        content = {"document": document, "stamps": self._stamps(files)}
        with atomic_write(self._path(key)) as file:
            write_archive(file, content, arrays or {})

    def get(self, key: str) -> Entry | None:
        try:
            content, arrays = read_archive(self._path(key))
            if content["stamps"] == self._stamps(content["stamps"]):
                return Entry(content["document"], arrays)
        except (FileNotFoundError, KeyError, ValueError):
            pass
        return None

    def _path(self, key: str) -> Path:
        return self._root / "fits" / f"{key}.zip"

    def _stamps(self, files: Iterable[str]) -> dict[str, list[int]]:
        """Size and time, since hashing a large file of predictions would cost much of what the cache saves."""
        statuses = {name: (self._root / name).stat() for name in files}
        return {name: [status.st_size, status.st_mtime_ns] for name, status in statuses.items()}
