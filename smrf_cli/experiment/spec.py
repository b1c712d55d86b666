"""The schema of a spec."""

import re
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator

from smrf_cli.models.settings import AnyModelSettings, AsList, Section

Value = TypeVar("Value")
Names = Annotated[list[str], AsList]
_FILE_NAME = re.compile(r"\w[\w .,+=@()\[\]-]{0,99}")


def _check_names(named: dict[str, Value]) -> dict[str, Value]:
    """Names become file names, on systems that ignore letter case too."""
    for name in named:
        if not _FILE_NAME.fullmatch(name) or name[-1] in ". ":
            raise ValueError(f"{name!r} cannot name a file. Use up to 100 letters, digits, spaces, - and _")
    if len({name.casefold() for name in named}) < len(named):
        raise ValueError("two names differ only in letter case. Rename one")
    return named


class SceneRecipe(Section):
    """Generated scenes of coloured dots."""

    concept: Literal["red_above_green", "red_near_green", "light_on_right"] = Field(description="The rule for labels.")
    distractors: int = Field(0, ge=0, le=10_000, description="Random objects added to each scene.")
    positives: PositiveInt = Field(100, le=10**6, description="Graphs that hold the concept.")
    negatives: PositiveInt = Field(100, le=10**6, description="Graphs that do not.")
    seed: NonNegativeInt | None = Field(None, description="The spec's seed, if not given.")


class Source(Section):
    """One data set."""

    path: Names = Field([], description="A file, or several to join; relative to the spec.")
    generate: SceneRecipe | None = Field(None, description="Synthetic data, in place of `path`.")
    test: Names = Field([], description="Files to score on, in place of cross-validation.")
    ignore: Names = Field([], description="Columns to leave out; `*` matches any text.")
    types: dict[str, Literal["numeric", "nominal"]] = Field({}, description="Column to type, where the guess is wrong.")
    graph: str = Field("graph", description="Graphs: the column that names each object's graph.")
    label: str = Field("label", description="Graphs: the column of labels.")
    positive: str | None = Field(None, description="Graphs: the label of the concept, unless it is 1, true or yes.")
    attributes: dict[str, Annotated[Names, Field(min_length=1)]] = Field(
        {}, description="Graphs: attribute name to its columns, where their names do not show it."
    )
    published: dict[str, Annotated[list[float], AsList, Field(min_length=1, max_length=2)]] = Field(
        {}, description="Figures to show beside ours: metric to value, or to `[mean, sd]`."
    )

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if bool(self.path) + bool(self.generate) != 1:
            raise ValueError("give exactly one of `path` and `generate`")
        return self


class Evaluation(Section):
    """How `smrf cv` splits data that has no `test`."""

    folds: int = Field(10, ge=2, description="Folds of cross-validation, shared by all models.")


class Spec(Section):
    """An experiment: every model on every data set."""

    seed: int = Field(0, ge=0, lt=2**32, description="Decides generated data, folds and fits.")
    data: Annotated[dict[str, Source], AfterValidator(_check_names)] = Field(
        min_length=1, description="Name to data set."
    )
    models: Annotated[
        dict[str, Annotated[AnyModelSettings, Field(discriminator="kind")]], AfterValidator(_check_names)
    ] = Field({}, description="Name to model.")
    evaluation: Evaluation = Field(default_factory=lambda: Evaluation.model_validate({}), description="See below.")
