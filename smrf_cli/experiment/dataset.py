"""What the runner needs of a data set, whichever family of models it suits."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from smrf_cli.data.containers.targets import Targets
from smrf_cli.evaluation.classes import decision_metrics, likeliest
from smrf_cli.evaluation.dependence import Dependence
from smrf_cli.models.base import Model
from smrf_cli.models.description import Explanation, FindingKind

BLOCK_ROWS = 2**14  # hashed at a time, so that a table in columns is never copied whole


class Assessment(NamedTuple):
    metrics: dict[str, float]
    by_target: pd.DataFrame | None = None
    curves: Mapping[str, dict[str, np.ndarray]] = {}  # name to its `x`, `y` and perhaps `sd`

    def with_more(self, metrics: dict[str, float], by_target: pd.DataFrame | None) -> "Assessment":
        joined = by_target if self.by_target is None else self.by_target.join(by_target)
        return self._replace(metrics=self.metrics | metrics, by_target=joined)


class Predicted(NamedTuple):
    """A model's `scores` for some of a data set's examples."""

    rows: np.ndarray
    scores: np.ndarray

    @staticmethod
    def pool(folds: Sequence["Predicted"]) -> "Predicted":
        return folds[0] if len(folds) == 1 else Predicted(*map(np.concatenate, zip(*folds, strict=True)))


@dataclass(kw_only=True)
class Dataset(ABC):
    holds: ClassVar[str]  # what a model kind `reads`
    examples: ClassVar[str]  # what to call them
    pools_folds: ClassVar[bool]  # headline figures pool all predictions, instead of averaging over folds
    needs_each_class: ClassVar[bool] = False  # in every training set

    training_size: int  # the examples after these are a fixed test set
    unscored: list[str] = field(default_factory=list)  # classes of a hierarchy
    validation_size: int = 0  # the last of the training examples, on which tuning chooses
    groups: np.ndarray | None = None
    given_folds: np.ndarray | None = None
    order: np.ndarray | None = None  # these two as `Dependence` takes them, for the test set too
    coordinates: np.ndarray | None = None
    blocked_by: dict[str, str] = field(default_factory=dict)  # what a summary says of those two

    @property
    def dependence(self) -> Dependence:
        """Of the training examples."""
        return Dependence(self.groups, self.order, self.coordinates).take(np.arange(self.training_size))

    def labelled(self) -> np.ndarray:
        """Which examples have something to predict."""
        return np.ones(len(self), bool)

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def targets(self) -> Targets: ...

    @abstractmethod
    def summary(self) -> str:
        """What the columns were taken for."""

    def size_in_words(self) -> str:
        tested = len(self) - self.training_size
        return f"{self.training_size:,} {self.examples}" + (
            f" for training and {tested:,} for testing" if tested else ""
        )

    @abstractmethod
    def strata(self) -> np.ndarray | sparse.csr_array:
        """What folds should balance."""

    @abstractmethod
    def training_data(self, rows: np.ndarray) -> Any:
        """What a kind's learner takes."""

    @abstractmethod
    def inputs(self, rows: np.ndarray) -> Any: ...

    @abstractmethod
    def assess(self, folds: Sequence[Predicted]) -> Assessment:
        """The folds' predictions, taken together."""

    def assess_decisions(self, rows: np.ndarray, decided: np.ndarray) -> Assessment:
        """`decided` marks the classes that pass a model's thresholds."""
        overall, by_target, _ = decision_metrics(self.targets.take(rows), decided, self.unscored)
        return Assessment(overall, by_target)

    def likeliest(self, scores: np.ndarray) -> np.ndarray:
        """Marks the classes that are predicted without thresholds."""
        return likeliest(self.targets.schema, scores)

    def unshown_metrics(self) -> list[str]:
        """Those that would mislead or crowd a summary of these targets."""
        return []

    @property
    @abstractmethod
    def main_metric(self) -> str: ...

    @abstractmethod
    def metric_names(self) -> list[str]:
        """Those that `assess` and `assess_decisions` give."""

    def require_suited(self, kind: str) -> None:  # noqa: B027
        """Raise InputError if that kind of model cannot predict these targets."""

    def places(self) -> pd.DataFrame | None:
        """The coordinates as they were read, for maps."""
        return None

    def check_names(self) -> list[str]:
        """Those that `check` may give."""
        return []

    def explained(self, model: Model, rows: np.ndarray) -> list[Explanation]:
        """A few of the rows, to show beside the model's tree."""
        return []

    def check(self, model: Model) -> dict[str, float]:
        """Metrics of a model against what is known of how the data was made."""
        return {}

    def responses(self, model: Model, rows: np.ndarray, jobs: int) -> dict[FindingKind, pd.DataFrame]:
        """How the predictions of a model that was fitted on these examples follow their features."""
        return {}

    def leaf_tables(self, model: Model, rows: np.ndarray) -> dict[FindingKind, pd.DataFrame]:
        """What only the data can tell of the leaves of a model that was fitted on these examples."""
        return {}

    @abstractmethod
    def predictions(self, predicted: Predicted, folds: np.ndarray) -> pd.DataFrame: ...

    @abstractmethod
    def _content(self) -> Any:
        """Everything that a fit may depend on, as nested tuples of arrays and plain values."""

    @cached_property
    def digest(self) -> str:
        splitting = [None if each is None else each.tolist() for each in (self.groups, self.given_folds)]
        blocking = self.order, self.coordinates
        return _digest((self._content(), self.training_size, self.validation_size, splitting, blocking))


def _digest(content: Any) -> str:
    """Of nested tuples of arrays, and of values whose repr is whole."""
    if isinstance(content, np.ndarray):
        hashed = hashlib.sha1(repr((content.shape, content.dtype.str)).encode())
        for first in range(0, len(content), BLOCK_ROWS):
            hashed.update(np.ascontiguousarray(content[first : first + BLOCK_ROWS]).data)
        return hashed.hexdigest()
    parts = list(map(_digest, content)) if isinstance(content, tuple) else content
    return hashlib.sha1(repr(parts).encode()).hexdigest()


def frame_content(frame: pd.DataFrame) -> tuple[str, np.ndarray]:
    hashes = pd.util.hash_pandas_object(frame, index=False, categorize=False)  # ids seldom repeat
    return repr(list(frame.dtypes.items())), hashes.to_numpy()
