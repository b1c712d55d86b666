"""The settings that kinds share, under the names that specs use. An estimator's parameters follow from its kind's."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    ValidationInfo,
    field_validator,
)

from smrf_cli.engine.smrf.mappings import FUNCTIONS
from smrf_cli.sections import AsList, Section

# Settings that scikit-learn's conventions name differently.
PARAMETER_NAMES = {
    "trees": "n_estimators",
    "features": "max_features",
    "min_leaf": "min_samples_leaf",
    "oob": "oob_score",
    "rate": "learning_rate",
}

if TYPE_CHECKING:
    MappingName = str
else:
    MappingName = Literal[tuple(FUNCTIONS)]


class Tuning(Section):
    """Choosing among a grid's settings by cross-validation inside each training set."""

    metric: str | None = Field(None, description="By default the data set's main metric.")
    folds: int = Field(3, ge=2, description="Inner folds.")


def _read_tuning(given: Any) -> Any:
    words: dict[str, Any] = {"true": {}, "yes": {}, "false": None, "no": None}
    return words.get(str(given).lower(), {"metric": given}) if isinstance(given, str | bool) else given


class ModelSettings(Section):
    reads: ClassVar[Literal["graphs", "tables"]]
    needs_classes: ClassVar[bool] = False  # of graphs: one for each, in place of any targets
    positional: ClassVar[str | None] = None  # the one parameter of the estimator that needs no keyword
    python_notes: ClassVar[str] = ""  # for the estimator's docstring

    kind: Any
    grid: dict[str, Annotated[list[Any], AsList, Field(min_length=1)]] = Field(
        {}, description="Setting to its values. Each combination becomes a model."
    )
    tune: Annotated[Tuning | None, BeforeValidator(_read_tuning)] = Field(
        None, description="`true`, a metric or `{metric, folds}`: keep one model, the grid's best on inner folds."
    )
    skip: dict[str, str] = Field({}, description="Data set to the reason for leaving this model out on it.")
    labelled_rows: PositiveFloat | None = Field(
        None,
        description="Tables, for learning curves: so many training rows keep their targets, or below 1 this share.",
    )

    @field_validator("labelled_rows")
    @classmethod
    def _suits_tables(cls, given: float | None) -> float | None:
        if given and cls.reads != "tables":
            raise ValueError("this setting is for tables. Remove it")
        return given

    @property
    def sizes(self) -> list[int | None]:
        """The numbers of trees at which an ensemble is scored."""
        return [None]

    @property
    def learner_name(self) -> str:
        """Settings that share it call much the same kernels, which `engine/compiler/usual.json` lists."""
        return str(self.kind)

    def for_training(self) -> Self:
        """With the defaults that suit a final model."""
        return self

    def growing_settings(self) -> str | None:
        """What determines its trees, if models that differ in their other settings can share them."""
        return None

    def parameters(self) -> dict[str, Any]:
        """The settings as arguments of the estimator."""
        return {
            PARAMETER_NAMES.get(name, name): value for name, value in self if name not in ModelSettings.model_fields
        }

    @classmethod
    def of_parameters(cls, parameters: Mapping[str, Any]) -> "ModelSettings":
        """The inverse of `parameters`. Those that are no settings, such as `n_jobs`, are passed over."""
        names = {name: PARAMETER_NAMES.get(name, name) for name in cls.model_fields}
        return cls(**{name: parameters[own] for name, own in names.items() if own in parameters})

    def in_words(self) -> str:
        changed = self.model_dump(exclude_defaults=True, exclude=set(ModelSettings.model_fields))
        return ", ".join([self.kind, *(f"{name}: {value}" for name, value in changed.items())])


class GraphSettings(ModelSettings):
    reads = "graphs"
    mappings: Annotated[list[MappingName], AsList, Field(min_length=1)] | None = Field(
        None, description="The mapping functions that questions may use; all, if not given."
    )

    @property
    def counts_neighbours(self) -> bool:
        """Whether questions may count the objects within a distance of one."""
        return getattr(self, "max_objects", 1) > 1 and "nearby" in (self.mappings or ["nearby"])


TreeCount = Annotated[int, Field(ge=1, le=100_000)]


class Weighting(NamedTuple):
    """What each target counts in the splits."""

    one_by_one: bool = False  # each has a member of its own, so all count alike
    targets: Mapping[str, float] | None = None
    w0: float = 1.0
    parents: str = "mean"
    entropy: bool = False
    scaled: bool = True  # each numeric column by its own variance, and not all by their mean one


class TableSettings(ModelSettings):
    reads = "tables"
    per_target: bool = Field(False, description="One model for each target or class, in place of one for all.")

    @property
    def heeds_features(self) -> bool:
        """Whether splits may make the features alike too, and so have a use for rows without targets."""
        return False

    def weighting(self, clustered: bool = False) -> Weighting:
        """Of the targets; or of other columns that are `clustered`, which patterns of targets do not name."""
        return Weighting(self.per_target and not clustered)


class WeightedSettings(TableSettings):
    target_weights: dict[str, NonNegativeFloat] | None = Field(None, description="Target or pattern to its weight.")
    scale_targets: bool = Field(
        True, description="Give numeric targets equal variance. `false` suits those in one unit, such as species."
    )
    w0: float = Field(0.75, gt=0, le=1, description="Hierarchies: a class's weight as a share of its parents'.")
    parent_weights: Literal["mean", "sum", "min", "max"] = Field(
        "mean", description="Hierarchies: how several parents' weights combine."
    )

    def weighting(self, clustered: bool = False) -> Weighting:
        targets = None if clustered else self.target_weights
        plain = super().weighting(clustered)
        return plain._replace(targets=targets, w0=self.w0, parents=self.parent_weights, scaled=self.scale_targets)


class OutOfBagSettings(WeightedSettings):
    python_notes = (
        "`oob_score=True` sets `oob_prediction_`, `oob_metrics_` and `oob_score_`.\n"
        "`ranking=True` sets `ranking_` and `ranking_by_target_`."
    )

    oob: bool | None = Field(None, description="Give out-of-bag scores. By default `train` does and `cv` does not.")
    ranking: bool | None = Field(None, description="Rank the features. By default `train` does and `cv` does not.")

    @property
    def is_flattered(self) -> bool:
        """Whether the rows that are out of bag have made a choice that much improves their own scores."""
        return False

    @property
    def scores_out_of_bag(self) -> bool:
        return bool(self.oob)

    def for_training(self) -> Self:
        oob = not self.is_flattered if self.oob is None else self.oob
        return self.model_copy(update={"oob": oob, "ranking": self.ranking is not False})

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"oob_score": self.scores_out_of_bag, "ranking": bool(self.ranking)}


class LimitedSettings(WeightedSettings):
    min_leaf: PositiveFloat = Field(
        2, description="The fewest rows in a leaf, or below 1 their share. Weights and bootstrap copies count."
    )
    max_depth: NonNegativeInt | None = Field(None, description="The most tests on a path.")


class GreedySettings(LimitedSettings):
    criterion: Literal["gini", "entropy"] = Field("gini", description="The impurity of nominal targets and labels.")

    def weighting(self, clustered: bool = False) -> Weighting:
        return super().weighting(clustered)._replace(entropy=self.criterion == "entropy")


class SemiSupervisedSettings(GreedySettings):
    supervision: Annotated[tuple[Annotated[float, Field(ge=0, le=1)], ...], AsList, Field(min_length=1)] = Field(
        (1.0,),
        description="The weight of the targets against the features in splits. Below 1, rows without targets count. "
        "A list, such as `[0.1, 0.5, 0.9, 1]`, is tuned on the labelled rows.",
    )

    @field_validator("supervision")
    @classmethod
    def _weighs_variances(cls, given: tuple[float, ...], others: ValidationInfo) -> tuple[float, ...]:
        if min(given) < 1 and others.data.get("criterion") == "entropy":
            raise ValueError("below 1 it weighs variances, which entropy is not. Leave `criterion` out")
        return given

    @property
    def heeds_features(self) -> bool:
        return min(self.supervision) < 1
