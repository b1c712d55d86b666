"""What all estimators share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import cache
from inspect import getattr_static
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from pydantic import ValidationError
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from smrf_cli.engine.compiler.ahead import compiling_ahead
from smrf_cli.errors import InputError
from smrf_cli.models import registry
from smrf_cli.models.base import Model
from smrf_cli.models.description import FindingKind, Node
from smrf_cli.models.settings import PARAMETER_NAMES, ModelSettings
from smrf_cli.models.storage.model_file import SavedEstimator


class Estimator(BaseEstimator):
    """`model_` is the fitted model, and `name_` is its field or property `name`."""

    kind: ClassVar[str]  # whose settings are its parameters
    form: ClassVar[str] = "tables"  # of its models
    data_parameters: ClassVar[dict[str, Any]]  # the others, which a spec gives to the data set, and their defaults
    # scikit-learn routes these here, unasked.
    __metadata_request__fit = {"groups": True, "order": True, "coordinates": True}  # noqa: RUF012

    n_jobs: int | None
    random_state: Any
    model_: Model

    def __getattr__(self, name: str) -> Any:
        if isinstance(own := getattr(type(self), name, None), property):
            return own.__get__(self)  # which has just failed, and says why
        is_fitted_name = name.endswith("_") and not name.startswith("_")
        if is_fitted_name and "model_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call `fit` first.")
        if not is_fitted_name or name not in _fitted_names(type(self.model_)):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.model_, name.removesuffix("_"))

    def __dir__(self) -> list[str]:
        fitted = _fitted_names(type(self.model_)) if "model_" in vars(self) else ()
        return sorted({*super().__dir__(), *fitted})

    def __str__(self) -> str:
        return self.model_.in_words(repr(self)) if "model_" in vars(self) else repr(self)

    @classmethod
    def _public_class(cls) -> Any:
        """The estimator that a user's subclass extends."""
        return next(each for each in cls.__mro__ if each.__module__ == "smrf_cli")

    def _parameters(self) -> dict[str, Any]:
        """Unlike `get_params`, also those that a subclass fixes, and none that it adds."""
        return {each.name: getattr(self, each.name) for each in fields(self._public_class())}

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        """Metrics of the fitted model itself, such as its size."""
        return self.model_.statistics(trees)

    def describe(self) -> dict[str, Node]:
        return self.model_.describe()

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        return self.model_.findings()

    def saved(self) -> SavedEstimator:
        parameters = self._parameters()
        if not isinstance(self.random_state, int):
            parameters["random_state"] = None
        return SavedEstimator.model_construct(name=self._public_class().__name__, parameters=parameters)

    def adopt(self, model: Any, saved: SavedEstimator) -> None:
        """Become fitted with a model that was loaded."""
        self._settings()
        self._jobs()
        self.model_ = model

    @classmethod
    def data_parameters_of(cls, model: Any) -> dict[str, Any]:
        raise NotImplementedError

    @contextmanager
    def _fitting(self) -> Iterator[ModelSettings]:
        """A fit starts with nothing of the last one, and leaves the estimator unchanged if it fails."""
        before = dict(vars(self))
        for name in before:
            if name.endswith("_"):
                delattr(self, name)
        try:
            yield self._settings()
        except BaseException:
            self.__dict__ = before
            raise

    def _learn(self, settings: ModelSettings, data: Any) -> None:
        with compiling_ahead([settings.learner_name], self._jobs()):
            self.model_ = registry.learn(settings, data, self._seed(), self._jobs())

    def _settings(self) -> ModelSettings:
        parameters = self._parameters()
        try:
            return registry.settings_type(self.kind, self.form).of_parameters(parameters)
        except ValidationError as error:
            raise bad_parameter(self, error) from None

    def _jobs(self) -> int:
        return int(effective_n_jobs(self.n_jobs))

    def _seed(self) -> int:
        return seed_of(self.random_state)


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31))


def bad_parameter(estimator: BaseEstimator, error: ValidationError) -> InputError:
    fault = error.errors()[0]
    name = PARAMETER_NAMES.get(str(fault["loc"][0]), str(fault["loc"][0]))
    reason = fault["msg"].removeprefix("Value error, ")
    return InputError(f"{type(estimator).__name__}({name}={getattr(estimator, name)!r}): {reason}.")


@cache
def _fitted_names(model: type[Model]) -> set[str]:
    properties = {name for name in dir(model) if isinstance(getattr_static(model, name), property)}
    return {f"{name}_" for name in {*model.model_fields, *properties} if not name.startswith(("_", "model_"))}
