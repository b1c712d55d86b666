"""Fits, cached under a hash of everything that determines it."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

import smrf_cli
from smrf_cli.experiment.cache import Cache
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.fitting import Outcome
from smrf_cli.experiment.plan import Split, Trial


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
    keeps_trees = split is trial.described
    extras = [keeps_trees, keeps_trees and trial.has_responses, trial.interval]
    return digest(code_versions(), dataset.digest, settings, trial.tuning, rows, split.seed, extras)


class Store(Cache):
    """The cache, able to hold a fit's outcome. It is apart because reports must not import what fits."""

    def put_outcome(self, key: str, outcome: Outcome) -> None:
        document = {name: value for name, value in vars(outcome).items() if name not in ("scores", "bounds")}
        arrays = {str(index): scores for index, scores in enumerate(outcome.scores)}
        if outcome.bounds is not None:
            arrays["bounds"] = outcome.bounds
        self.put(key, document, arrays)

    def get_outcome(self, key: str) -> Outcome | None:
        entry = self.get(key)
        if entry is None:
            return None
        arrays = dict(entry.arrays)
        bounds = arrays.pop("bounds", None)
        return Outcome(scores=list(arrays.values()), bounds=bounds, **entry.document)
