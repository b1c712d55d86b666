"""The schema of a spec."""

import re
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    NonNegativeInt,
    PositiveInt,
    SerializeAsAny,
    Tag,
    model_validator,
)
from pydantic_core import PydanticCustomError

from smrf_cli.data.options import ColumnOptions, GraphOptions
from smrf_cli.errors import suggest
from smrf_cli.models import registry
from smrf_cli.models.settings import ModelSettings
from smrf_cli.sections import AsList, Names, Section

Value = TypeVar("Value")
_FILE_NAME = re.compile(r"\w[\w .,+=@()\[\]-]{0,99}")
_DEVICE_NAME = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\..*)?")


def can_name_file(name: str) -> bool:
    return bool(_FILE_NAME.fullmatch(name)) and name[-1] not in ". " and not _DEVICE_NAME.fullmatch(name)


def _check_names(named: dict[str, Value]) -> dict[str, Value]:
    """Names become file names, on systems that ignore letter case too."""
    for name in named:
        if not can_name_file(name):
            raise ValueError(
                f"{name!r} cannot name a file on every system. Use up to 100 letters, digits, spaces, - and _, "
                "and none of Windows' device names, such as CON"
            )
    if len({name.casefold() for name in named}) < len(named):
        raise ValueError("two names differ only in letter case. Rename one")
    return named


PlantedConcept = Literal[
    "red_above_green",
    "red_near_green",
    "light_on_right",
    "red_approaches_green_flees",
    "red_moves_before_green",
    "red_faces_green",
    "red_aligned_with_green",
]
PatternConcept = Literal[
    "no_red_square",
    "all_reds_round",
    "red_but_no_blue",
    "exactly_two_red",
    "at_least_three_red",
    "more_red_than_blue",
    "largest_is_red",
    "nearest_is_green",
    "red_beside_green",
    "red_alone",
    "red_far_from_blues",
    "twins",
    "red_square_at_night",
    "three_alternatives",
]
USUAL_OBJECTS = [5, 8]
ObjectCount = Annotated[int, Field(ge=3, le=96)]


def halves(graphs: int) -> tuple[int, int]:
    return graphs // 2, graphs - graphs // 2


class SceneRecipe(Section):
    """Generated scenes of coloured objects."""

    concept: Literal[PlantedConcept, PatternConcept] = Field(description="The rule for labels.")
    distractors: int = Field(
        0, ge=0, le=10_000, description="Concepts about a pair: random objects added to each scene."
    )
    objects: Annotated[list[ObjectCount], AsList, Field(min_length=1, max_length=2)] | None = Field(
        None,
        description=f"Concepts that count and deny: objects in a scene, or a range; {USUAL_OBJECTS}, if not given.",
    )
    positives: PositiveInt = Field(100, le=10**6, description="Graphs that hold the concept.")
    negatives: PositiveInt = Field(100, le=10**6, description="Graphs that do not.")
    graphs: int | None = Field(
        None, ge=2, le=10**6, description="In place of those two: so many, half of them positive."
    )
    noise: float = Field(0, ge=0, le=0.5, description="The share of each class's labels that are flipped.")
    test_graphs: int = Field(
        0, ge=0, le=10**6, description="Further graphs to score on, half of them positive, and without noise."
    )
    seed: NonNegativeInt | None = Field(None, description="The spec's seed, if not given.")

    @model_validator(mode="after")
    def _has_keys_that_agree(self) -> Self:
        is_pattern = self.concept in get_args(PatternConcept)
        if is_pattern and self.distractors:
            raise ValueError(f"{self.concept} has no distractors. Give the number of `objects`")
        if self.objects and not is_pattern:
            raise ValueError(f"{self.concept} is about two objects. Give `distractors` in place of `objects`")
        if self.graphs and {"positives", "negatives"} & self.model_fields_set:
            raise ValueError("give either `graphs`, or `positives` and `negatives`")
        return self

    @property
    def class_sizes(self) -> tuple[int, int]:
        """The numbers of positives and of negatives."""
        return halves(self.graphs) if self.graphs else (self.positives, self.negatives)


class TableRecipe(Section):
    """A generated table."""

    task: Literal["regression", "classification", "multilabel", "mixed", "tree", "dag", "series"] = Field(
        description="The kind of target."
    )
    rows: int = Field(1000, ge=2, le=10**7, description="Rows.")
    features: int = Field(20, ge=1, le=10**5, description="Numeric features.")
    informative: PositiveInt = Field(5, description="How many of them the targets depend on.")
    targets: int = Field(8, ge=1, le=10**5, description="Targets, classes of a hierarchy, or points of a series.")
    noise: float = Field(0.5, ge=0, description="Its standard deviation, as a share of the signal's.")
    seed: NonNegativeInt | None = Field(None, description="The spec's seed, if not given.")


class SurveyRecipe(Section):
    """A generated survey of four trees on an island."""

    sites: int = Field(ge=2, le=10**5, description="Sites, in clusters of about ten.")
    cell: float = Field(0.5, ge=0.04, le=10, description="In km: the spacing of the grid that `smrf generate` writes.")
    seed: NonNegativeInt | None = Field(None, description="The spec's seed, if not given.")


def _recipe_type(given: Any) -> str:
    if isinstance(given, SurveyRecipe) or (isinstance(given, dict) and "sites" in given):
        return "a survey"
    return "a table" if isinstance(given, TableRecipe) or (isinstance(given, dict) and "task" in given) else "graphs"


Recipe = Annotated[
    Annotated[SceneRecipe, Tag("graphs")]
    | Annotated[TableRecipe, Tag("a table")]
    | Annotated[SurveyRecipe, Tag("a survey")],
    Discriminator(_recipe_type),
]


class Source(ColumnOptions, GraphOptions):
    """One data set."""

    path: Names = Field([], description="A file, or several to join; relative to the spec.")
    public: str | None = Field(None, description="A set that `smrf datasets` lists, in place of `path`.")
    generate: Recipe | None = Field(None, description="Synthetic data, in place of `path`.")
    grid: dict[str, Annotated[list[Any], AsList, Field(min_length=1)]] = Field(
        {}, description="A key of `generate` to its values. Each combination becomes a data set."
    )
    test: Names = Field([], description="Files to score on, in place of cross-validation.")
    validation: Names = Field(
        [], description="Tables: training files on which `tune` chooses, in place of inner folds."
    )
    unlabelled: Names = Field(
        [], description="Tables: files of more training rows, for `supervision`. Any targets in them are not read."
    )
    ties_predicted: bool = Field(
        False, description="Tables: in scoring, a label at exactly 0.5 counts as predicted, as it does in Clus."
    )
    allow_overlap: bool = Field(
        False, description="Let files share examples and keys, though test scores are then too good."
    )
    fold_file: str | None = Field(
        None, description="Tables: a text file with a line for each fold, which lists its rows' numbers, from 0."
    )
    planted: Names = Field([], description="Tables: the features known to matter, to check a ranking against.")
    published: dict[str, Annotated[list[float], AsList, Field(min_length=1, max_length=2)]] = Field(
        {}, description="Figures to show beside ours: metric to value, or to `[mean, sd]`."
    )

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if bool(self.path) + bool(self.public) + bool(self.generate) != 1:
            raise ValueError("give exactly one of `path`, `public` and `generate`")
        if self.grid and not self.generate:
            raise ValueError("a data set's `grid` varies the keys of `generate`. Move a grid of settings to its model")
        if self.series and self.targets:
            raise ValueError("a series is the only target. Give `series` or `targets`, not both")
        if self.fold and self.fold_file:
            raise ValueError("give `fold` or `fold_file`, not both")
        if self.order and (self.fold or self.fold_file):
            raise ValueError("given folds train on later examples too, which `order` forbids. Give only one of them")
        return self

    @property
    def blocked_by(self) -> dict[str, str]:
        """For a summary."""
        said = {"folds test later periods of": self.order, "folds are regions of": ", ".join(self.coordinates)}
        if self.test or self.fold or self.fold_file:
            said = {f"inner {name}": columns for name, columns in said.items()}
        return {name: columns for name, columns in said.items() if columns}


# The keys that suit only one kind of data.
_TABLE_SOURCE_KEYS = {"validation", "unlabelled", "ties_predicted", "fold_file", "planted"}
KEYS_OF = {
    "tables": ColumnOptions.model_fields.keys() - GraphOptions.model_fields.keys() | _TABLE_SOURCE_KEYS,
    "graphs": GraphOptions.model_fields.keys() - ColumnOptions.model_fields.keys(),
}


class Evaluation(Section):
    """How `smrf cv` splits data that has no `test`."""

    folds: int = Field(10, ge=2, description="Folds of cross-validation, shared by all models.")
    test_share: float | None = Field(
        None, gt=0, lt=1, description="Test once on this share of the examples, in place of `folds`."
    )
    repeats: int = Field(1, ge=1, le=1000, description="How often to cross-validate, with new folds each time.")
    stratify: bool = Field(True, description="Balance classes and labels over the folds.")
    metric: str | None = Field(
        None, description="What rank tests and curves compare; by default the data set's main metric."
    )
    compare_at: PositiveInt | None = Field(
        None, description="The number of trees in rank tests; by default the largest."
    )
    interval: float = Field(
        0.9, ge=0, lt=1, description="The level of the prediction intervals that are tested. 0 saves their time."
    )


def _settings_of_kind(given: Any) -> Any:
    """Only the kinds that a spec uses are loaded."""
    if not isinstance(given, dict):
        return given
    if "kind" not in given:
        raise ValueError(f"the key 'kind' is missing. Add one of: {', '.join(registry.KINDS)}")
    if (kind := str(given["kind"])) not in registry.KINDS:
        context = {"key": "kind", "kind": kind, "advice": suggest(kind, registry.KINDS)}
        raise PydanticCustomError("unknown_key", "there is no kind '{kind}'. {advice}", context)
    return registry.settings_type(kind).model_validate(given)


AnyModelSettings = Annotated[SerializeAsAny[ModelSettings], BeforeValidator(_settings_of_kind)]


class Spec(Section):
    """An experiment: every model on every data set."""

    note: str = Field("", description="Shown at the top of the report.")
    seed: int = Field(0, ge=0, lt=2**32, description="Decides generated data, folds and fits.")
    data: Annotated[dict[str, Source], AfterValidator(_check_names)] = Field(
        min_length=1, description="Name to data set."
    )
    models: Annotated[dict[str, AnyModelSettings], AfterValidator(_check_names)] = Field(
        {}, description="Name to model."
    )
    evaluation: Evaluation = Field(
        default_factory=lambda: Evaluation.model_validate({}), description="How `smrf cv` splits the data."
    )
