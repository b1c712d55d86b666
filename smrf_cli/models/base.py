"""What the runner and model files need of every estimator."""

from abc import ABC, abstractmethod
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from pydantic import ValidationError
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError
from smrf_cli.models.description import Node
from smrf_cli.models.settings import PARAMETER_NAMES, ModelSettings

Settings = TypeVar("Settings", bound=ModelSettings)
State = tuple[dict[str, Any], dict[str, np.ndarray]]  # JSON, and arrays by name


class Model(BaseEstimator, ABC):
    settings_type: ClassVar[type[ModelSettings]]
    n_jobs: int | None
    random_state: Any

    @abstractmethod
    def fit(self, X: Any, y: Any) -> "Model": ...

    @abstractmethod
    def scores(self, X: Any) -> np.ndarray:
        """Predictions as one matrix of numbers, (examples, outputs), from which all other forms derive."""

    @abstractmethod
    def statistics(self) -> dict[str, float]:
        """Metrics of the fitted model itself, such as its size."""

    @abstractmethod
    def describe(self) -> dict[str, Node]:
        """The model's readable trees, by title."""

    @abstractmethod
    def predict_file(self, path: Path) -> pd.DataFrame:
        """What `smrf predict` writes for a data file."""

    @abstractmethod
    def _export(self) -> State:
        """All that fitting found."""

    @abstractmethod
    def _restore(self, facts: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        """The inverse of `_export`. Kernels check no bounds, so whatever they will index is checked here."""

    def __str__(self) -> str:
        if not any(name.endswith("_") for name in vars(self)):
            return repr(self)
        trees = [f"{title}\n{root}".strip() for title, root in self.describe().items()]
        return "\n\n".join(trees) or repr(self)

    def _settings(self, settings_type: type[Settings]) -> Settings:
        parameters = self.get_params(deep=False)
        names = {name: PARAMETER_NAMES.get(name, name) for name in settings_type.model_fields}
        try:
            return settings_type(**{name: parameters[own] for name, own in names.items() if own in parameters})
        except ValidationError as error:
            fault = error.errors()[0]
            name = names[str(fault["loc"][0])]
            raise InputError(f"{type(self).__name__}({name}={parameters[name]!r}): {fault['msg']}.") from None

    def _threads(self) -> Threads:
        return Threads(effective_n_jobs(self.n_jobs))

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        if isinstance(self.random_state, np.random.Generator):
            return int(self.random_state.integers(2**31))
        return int(check_random_state(self.random_state).randint(2**31))


def require(condition: object, what: str) -> None:
    """A check on a model file's content."""
    if not condition:
        raise ValueError(what)
