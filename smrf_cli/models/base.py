"""What the runner and model files need of every estimator."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from pydantic import ValidationError
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from smrf_cli.data.options import NewDataOptions
from smrf_cli.data.typing.keys import one_spelling
from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError
from smrf_cli.models.description import Node
from smrf_cli.models.settings import PARAMETER_NAMES, ModelSettings

Settings = TypeVar("Settings", bound=ModelSettings)
State = tuple[dict[str, Any], dict[str, np.ndarray]]  # JSON, and arrays by name


@dataclass(repr=False, eq=False, kw_only=True)
class Model(BaseEstimator, ABC):
    """Estimators are dataclasses, whose fields are their parameters."""

    settings_type: ClassVar[type[ModelSettings]]
    __metadata_request__fit = {"groups": True}  # noqa: RUF012 (scikit-learn routes them here, unasked)

    n_jobs: int | None = None
    random_state: Any = None

    @abstractmethod
    def fit(self, X: Any, y: Any) -> "Model": ...

    @abstractmethod
    def scores(self, X: Any, trees: int | None = None) -> np.ndarray:
        """Predictions as one matrix, (examples, outputs); of an ensemble, from its first `trees` if given."""

    @abstractmethod
    def statistics(self, trees: int | None = None) -> dict[str, float]:
        """Metrics of the fitted model itself, such as its size."""

    @abstractmethod
    def describe(self) -> dict[str, Node]:
        """The model's readable trees, by title."""

    def findings(self) -> dict[str, pd.DataFrame]:
        """Tables that fitting produced, such as a ranking of features, by name."""
        return {}

    @abstractmethod
    def predict_file(self, path: Path, edges: Path | None = None, given: NewDataOptions | None = None) -> pd.DataFrame:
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
        parts = [f"{title}\n{root}".strip() for title, root in self.describe().items()] or [repr(self)]
        for name, table in self.findings().items():
            if name != "ranking_by_target":
                shown = table.head(10).to_string(index=False, float_format="{:.3g}".format, max_cols=14)
                parts.append(
                    f"{name.capitalize().replace('_', ' ')}{' (the first 10)' if len(table) > 10 else ''}\n{shown}"
                )
        return "\n\n".join(parts)

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """A fit starts with nothing of the last one, and leaves the model unchanged if it fails."""
        before = dict(vars(self))
        for name in before:
            if name.endswith("_"):
                delattr(self, name)
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _settings(self, settings_type: type[Settings]) -> Settings:
        parameters = self.get_params(deep=False)
        names = {name: PARAMETER_NAMES.get(name, name) for name in settings_type.model_fields}
        try:
            return settings_type(**{name: parameters[own] for name, own in names.items() if own in parameters})
        except ValidationError as error:
            fault = error.errors()[0]
            name = names[str(fault["loc"][0])]
            raise InputError(
                f"{type(self).__name__}({name}={parameters[name]!r}): {fault['msg'].removeprefix('Value error, ')}."
            ) from None

    def _threads(self) -> Threads:
        return Threads(effective_n_jobs(self.n_jobs))

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        if isinstance(self.random_state, np.random.Generator):
            return int(self.random_state.integers(2**31))
        return int(check_random_state(self.random_state).randint(2**31))


def group_codes(groups: Any, count: int) -> np.ndarray | None:
    """Each example's group, numbered from 0."""
    if groups is None:
        return None
    keys = np.asarray(groups)
    if keys.shape not in ((count,), (count, 1)) or pd.isna(keys).any():
        raise InputError(f"groups needs one value for each of the {count} examples, and no gaps.")
    return pd.factorize(one_spelling(keys.ravel()))[0]


def require(condition: object, what: str) -> None:
    """A check on a model file's content."""
    if not condition:
        raise ValueError(what)
