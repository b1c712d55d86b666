"""The settings of bagging, random forests and extra trees."""

import math
from collections.abc import Mapping
from contextlib import suppress
from numbers import Integral
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from smrf_cli.errors import InputError
from smrf_cli.models.settings import (
    ModelSettings,
    OutOfBagSettings,
    SemiSupervisedSettings,
    TreeCount,
)
from smrf_cli.sections import AsList

DISHONEST_OUT_OF_BAG = "Honest out-of-bag scores need bootstrap samples and no `top_features`. Change one of them."


def _read_features(given: Any) -> Any:
    if given is None or given in ("log", "log2", "sqrt", "all"):
        return {None: "all", "log2": "log"}.get(given, given)
    with suppress(ValueError, TypeError):
        if (isinstance(given, Integral) or (isinstance(given, str) and given.isdigit())) and int(given) > 0:
            return int(given)
        if 0 < float(given) <= 1:
            return float(given)
    raise ValueError(f"{given!r} will not do. Give log, sqrt, all, a count, or a fraction up to 1.0")


Features = Annotated[Literal["log", "sqrt", "all"] | int | float, BeforeValidator(_read_features)]


class EnsembleSettings(OutOfBagSettings, SemiSupervisedSettings):
    positional = "n_estimators"
    random_tests: ClassVar[bool] = False

    trees: Annotated[list[TreeCount], AsList, Field(min_length=1)] = Field(
        [100], description="The number of trees. A list scores each size from one fit."
    )
    vote: Literal["probability", "majority"] = Field(
        "probability", description="For nominal targets and flat labels; others are averaged."
    )
    bootstrap: bool = Field(True, description="Grow each tree on a bootstrap sample.")
    top_features: PositiveInt | None = Field(None, description="Rank the features, then grow again on only this many.")

    @property
    def sizes(self) -> list[int | None]:
        return [*sorted(set(self.trees))]

    @property
    def is_flattered(self) -> bool:
        return bool(self.top_features) or len(set(self.supervision)) > 1

    def growing_settings(self) -> str:
        return self.model_dump_json(exclude={"vote", "grid", "skip"})

    @property
    def scores_out_of_bag(self) -> bool:
        return bool(self.oob) and self.bootstrap

    @property
    def subset(self) -> str | float:
        """The features that a node tries."""
        return "all"

    def subset_size(self, features: int) -> int:
        if isinstance(self.subset, str):
            return max(math.ceil({"log": math.log2, "sqrt": math.sqrt, "all": float}[self.subset](features)), 1)
        if isinstance(self.subset, int):
            return min(self.subset, features)
        return max(math.ceil(self.subset * features - 1e-9), 1)  # 0.3 of 10 is 3, however the product rounds

    def parameters(self) -> dict[str, Any]:
        """One estimator serves the three kinds: `max_features="all"` is bagging, and `splitter` picks extra trees."""
        return super().parameters() | {
            "n_estimators": max(self.trees),
            "max_features": self.subset,
            "splitter": "random" if self.random_tests else "best",
        }


class BaggingSettings(EnsembleSettings):
    """Trees on bootstrap samples, each node trying every feature."""

    kind: Literal["bagging"] = "bagging"


class SubsetSettings(EnsembleSettings):
    features: Features = Field(
        "sqrt", description="Tried in a node: log, sqrt (both rounded up), all, a count or a fraction."
    )

    @property
    def subset(self) -> str | float:
        return self.features


class RandomForestSettings(SubsetSettings):
    """Trees on bootstrap samples, each node trying a random subset of the features."""

    python_notes = (
        '`max_features="all"` gives bagging, and `splitter="random"` with `bootstrap=False` extra trees.\n'
        + OutOfBagSettings.python_notes
    )

    kind: Literal["random_forest"] = "random_forest"

    @classmethod
    def of_parameters(cls, parameters: Mapping[str, Any]) -> ModelSettings:
        splitter = parameters.get("splitter", "best")
        if splitter not in ("best", "random"):
            raise InputError(f"splitter={splitter!r}: give 'best' or 'random'.")
        if parameters.get("oob_score") and not parameters.get("bootstrap", True):
            raise InputError(DISHONEST_OUT_OF_BAG)
        return (
            ExtraTreesSettings.of_parameters(parameters) if splitter == "random" else super().of_parameters(parameters)
        )


class ExtraTreesSettings(SubsetSettings):
    """Trees whose nodes try one random test on each of a random subset of the features."""

    random_tests = True

    kind: Literal["extra_trees"] = "extra_trees"
    bootstrap: bool = Field(False, description="Grow each tree on a bootstrap sample; out-of-bag figures need it.")
