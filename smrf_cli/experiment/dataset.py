"""What the runner needs of a data set, whichever family of models it suits."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import joblib
import numpy as np
import pandas as pd

from smrf_cli.models.base import Model
from smrf_cli.models.settings import ModelSettings


class Predicted(NamedTuple):
    """A model's `scores` for some of a data set's examples."""

    rows: np.ndarray
    scores: np.ndarray


@dataclass(kw_only=True)
class Dataset(ABC):
    holds: ClassVar[str]  # what a model kind `reads`
    examples: ClassVar[str]  # what to call them
    pools_folds: ClassVar[bool]  # headline figures pool all predictions, instead of averaging over folds

    training_size: int  # the examples after these are a fixed test set

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def summary(self) -> str:
        """What the columns were taken for."""

    @abstractmethod
    def strata(self) -> np.ndarray:
        """What folds should balance."""

    @abstractmethod
    def estimator(self, settings: ModelSettings) -> Model: ...

    @abstractmethod
    def fit(self, model: Model, rows: np.ndarray) -> None: ...

    @abstractmethod
    def inputs(self, rows: np.ndarray) -> Any: ...

    @abstractmethod
    def metrics(self, predicted: Predicted) -> dict[str, float]: ...

    @abstractmethod
    def curves(self, folds: Sequence[Predicted]) -> dict[str, dict[str, np.ndarray]]:
        """Curve name to its `x`, `y` and perhaps `sd`."""

    @abstractmethod
    def predictions(self, predicted: Predicted) -> pd.DataFrame: ...

    @abstractmethod
    def _content(self) -> Any:
        """Everything that a fit may depend on, as arrays and plain values."""

    @cached_property
    def digest(self) -> str:
        return str(joblib.hash(self._content(), "sha1"))


def frame_content(frame: pd.DataFrame) -> tuple[str, np.ndarray]:
    return repr(list(frame.dtypes.items())), pd.util.hash_pandas_object(frame, index=False).to_numpy()
