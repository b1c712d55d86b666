"""Finished work, filed under a hash of everything that determines it."""

import hashlib
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

import smrf_cli
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.fitting import Outcome
from smrf_cli.experiment.plan import Split, Trial
from smrf_cli.files import atomic_write
from smrf_cli.models.storage.archive import read_archive, write_archive


@cache
def code_versions() -> dict[str, str]:
    """What computes the results: a hash of the package's source, and the numerical libraries."""
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "pandas", "scikit-learn")}
    return {"smrf": smrf_cli.__version__, "source": source_hash(Path(smrf_cli.__file__).parent), **libraries}


def source_hash(package: Path) -> str:
    """The same on every system, though git may check the files out with other line ends."""
    source = b"".join(path.read_bytes() for path in sorted(package.rglob("*.py"), key=Path.as_posix))
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:16]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def fit_key(dataset: Dataset, trial: Trial, split: Split) -> str:
    """Names play no part, so renaming a model or adding one repeats no work."""
    settings = [(variant.label if trial.tuning else "", variant.settings.model_dump()) for variant in trial.variants]
    rows = hashlib.sha256(split.train.tobytes() + b"|" + split.test.tobytes()).hexdigest()
    return digest(code_versions(), dataset.digest, settings, trial.tuning, rows, split.seed, split is trial.splits[0])


class Store:
    """Each entry is written whole or not at all. One that is damaged all the same counts as missing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def put(self, key: str, document: dict[str, Any], arrays: dict[str, np.ndarray] | None = None) -> None:
        with atomic_write(self.folder / f"{key}.zip") as file:
            write_archive(file, document, arrays or {})

    def get(self, key: str) -> tuple[dict[str, Any], dict[str, np.ndarray]] | None:
        with suppress(FileNotFoundError, ValueError):
            return read_archive(self.folder / f"{key}.zip")
        return None

    def put_outcome(self, key: str, outcome: Outcome) -> None:
        self.put(
            key, {**vars(outcome), "scores": None}, {str(index): each for index, each in enumerate(outcome.scores)}
        )

    def get_outcome(self, key: str) -> Outcome | None:
        entry = self.get(key)
        return entry and Outcome(**{**entry[0], "scores": list(entry[1].values())})
