"""Each model kind's settings, under the names that specs use. Specs and estimators both validate here."""

from contextlib import suppress
from numbers import Integral
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from smrf_cli.sections import AsList, Section

# Settings that scikit-learn's conventions name differently.
PARAMETER_NAMES = {
    "trees": "n_estimators",
    "features": "max_features",
    "min_leaf": "min_samples_leaf",
    "oob": "oob_score",
}

MappingName = Literal[
    "value", "difference", "distance", "same", "frame", "scaled_frame", "angle", "turn", "swing", "own_frame", "linked",
    "link", "closest", "closest_time", "approach", "retreat",
]  # fmt: skip


class Tuning(Section):
    """Choosing among a grid's settings by cross-validation inside each training set."""

    metric: str | None = Field(None, description="By default the first in the table.")
    folds: int = Field(3, ge=2, description="Inner folds.")


def _read_tuning(given: Any) -> Any:
    words: dict[str, Any] = {"true": {}, "yes": {}, "false": None, "no": None}
    return words.get(str(given).lower(), {"metric": given}) if isinstance(given, str | bool) else given


class ModelSettings(Section):
    reads: ClassVar[Literal["graphs", "tables"]]
    kind: Any
    grid: dict[str, Annotated[list[Any], AsList, Field(min_length=1)]] = Field(
        {}, description="Setting to its values. Each combination becomes a model."
    )
    tune: Annotated[Tuning | None, BeforeValidator(_read_tuning)] = Field(
        None, description="`true`, a metric or `{metric, folds}`: keep one model, the grid's best on inner folds."
    )
    skip: dict[str, str] = Field({}, description="Data set to the reason for leaving this model out on it.")

    @property
    def sizes(self) -> list[int | None]:
        """The numbers of trees at which an ensemble is scored."""
        return [None]

    def for_training(self) -> Self:
        """With the defaults that suit a final model."""
        return self

    def parameters(self) -> dict[str, Any]:
        """The settings as arguments of the estimator."""
        return {
            PARAMETER_NAMES.get(name, name): value for name, value in self if name not in ModelSettings.model_fields
        }


class GraphSettings(ModelSettings):
    reads = "graphs"
    mappings: Annotated[list[MappingName], AsList, Field(min_length=1)] | None = Field(
        None, description="The mapping functions that questions may use; all, if not given."
    )


class SMRFForestSettings(GraphSettings):
    """An ensemble of SMRF trees, with calibrated probabilities."""

    kind: Literal["smrf_forest"] = "smrf_forest"
    trees: int = Field(500, ge=1, le=100_000, description="Bagged trees over the rules.")
    rules: int = Field(2000, ge=1, le=100_000, description="Random one-path SMRF trees.")
    max_objects: int = Field(3, ge=1, le=8, description="The most objects bound on one path.")


class SMRFTreeSettings(GraphSettings):
    """One SMRF tree."""

    kind: Literal["smrf_tree"] = "smrf_tree"
    learner: Literal["default", "paper"] = Field("default", description="`paper` is Section IV as published.")
    max_objects: int = Field(4, ge=1, le=8, description="The most objects bound on one path.")
    max_questions: int = Field(12, ge=0, le=100, description="The most questions in a tree.")
    beam_width: PositiveInt = Field(4, description="Default learner: partial chains kept at each step.")
    graded: bool = Field(True, description="Default learner: let probabilities fade across a region's boundary.")
    candidate_leaves: PositiveInt = Field(3, description="Paper's learner: m, the leaves tried in each round.")
    mapping_samples: PositiveInt = Field(12, description="Paper's learner: mappings sampled for each expansion.")
    restarts: PositiveInt = Field(10, description="Paper's learner: samples of the initial h for each mapping.")
    sigmas: PositiveFloat = Field(4.0, description="Paper's learner: a region's Mahalanobis radius.")
    alpha: float = Field(0.05, gt=0, lt=1, description="Paper's learner: the level of the likelihood-ratio test.")
    tolerance: PositiveFloat = Field(0.01, description="Paper's learner: the least rise in log L that continues a fit.")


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
Level = Annotated[float, Field(gt=0, le=1)]
TreeCount = Annotated[int, Field(ge=1, le=100_000)]
F_TEST_LEVELS = (0.001, 0.005, 0.01, 0.05, 0.1, 0.125)


class TableSettings(ModelSettings):
    reads = "tables"
    per_target: bool = Field(False, description="One model for each target or class, in place of one for all.")


class BaselineSettings(TableSettings):
    """Predicts the training data's prototype."""

    kind: Literal["baseline"] = "baseline"


class WeightedSettings(TableSettings):
    target_weights: dict[str, NonNegativeFloat] | None = Field(None, description="Target or pattern to its weight.")
    w0: float = Field(0.75, gt=0, le=1, description="Hierarchies: a class's weight as a share of its parents'.")
    parent_weights: Literal["mean", "sum", "min", "max"] = Field(
        "mean", description="Hierarchies: how several parents' weights combine."
    )


class LimitedSettings(WeightedSettings):
    min_leaf: PositiveFloat = Field(
        2, description="The fewest rows in a leaf, or below 1 their share. Weights and bootstrap copies count."
    )
    max_depth: NonNegativeInt | None = Field(None, description="The most tests on a path.")


class GreedySettings(LimitedSettings):
    criterion: Literal["gini", "entropy"] = Field("gini", description="The impurity of nominal targets and labels.")


class PCTSettings(GreedySettings):
    """One predictive clustering tree."""

    kind: Literal["pct"] = "pct"
    f_test: Annotated[tuple[Level, ...], AsList, Field(min_length=1)] = Field(
        F_TEST_LEVELS,
        description="The F-test's level, or several for 3-fold cross-validation to choose from; 1 turns it off.",
    )


class EnsembleSettings(GreedySettings):
    trees: Annotated[list[TreeCount], AsList, Field(min_length=1)] = Field(
        [100], description="The number of trees. A list scores each size from one fit."
    )
    vote: Literal["probability", "majority"] = Field(
        "probability", description="For nominal targets and flat labels; others are averaged."
    )
    bootstrap: bool = Field(True, description="Grow each tree on a bootstrap sample.")
    oob: bool | None = Field(None, description="Give out-of-bag scores. By default `train` does and `cv` does not.")
    ranking: bool | None = Field(None, description="Rank the features. By default `train` does and `cv` does not.")
    top_features: PositiveInt | None = Field(None, description="Rank the features, then grow again on only this many.")

    @property
    def sizes(self) -> list[int | None]:
        return [*sorted(set(self.trees))]

    def for_training(self) -> Self:
        oob = not self.top_features if self.oob is None else self.oob
        return self.model_copy(update={"oob": oob, "ranking": self.ranking is not False})

    def parameters(self) -> dict[str, Any]:
        own = {
            "n_estimators": max(self.trees),
            "oob_score": bool(self.oob) and self.bootstrap,
            "ranking": bool(self.ranking),
        }
        return super().parameters() | own


class BaggingSettings(EnsembleSettings):
    """Trees on bootstrap samples, each node trying every feature."""

    kind: Literal["bagging"] = "bagging"

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"max_features": "all"}


class SubsetSettings(EnsembleSettings):
    features: Features = Field(
        "sqrt", description="Tried in a node: log, sqrt (both rounded up), all, a count or a fraction."
    )


class RandomForestSettings(SubsetSettings):
    """Trees on bootstrap samples, each node trying a random subset of the features."""

    kind: Literal["random_forest"] = "random_forest"


class ExtraTreesSettings(SubsetSettings):
    """Trees whose nodes try one random test on each of a random subset of the features."""

    kind: Literal["extra_trees"] = "extra_trees"
    bootstrap: bool = Field(False, description="Grow each tree on a bootstrap sample; out-of-bag figures need it.")

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"splitter": "random"}


class AutoForestSettings(WeightedSettings):
    """A forest that chooses its own trees, projections and sharpening."""

    kind: Literal["auto_forest"] = "auto_forest"
    trees: TreeCount = Field(600, description="About how many trees to grow, over all styles.")


class BeamSettings(LimitedSettings):
    """The best few trees that a beam search finds."""

    kind: Literal["beam"] = "beam"
    width: int = Field(10, ge=1, le=10_000, description="k, the trees kept.")
    alpha: NonNegativeFloat = Field(0.002, description="The cost of a node, as a share of the targets' variance.")
    max_nodes: PositiveInt = Field(31, description="The most nodes in a tree, leaves included.")
    similarity: Literal["take_one", "take_two"] = Field(
        "take_one", description="Where similarity counts: in the trees' scores, or in choosing tests too."
    )
    beta: NonNegativeFloat = Field(0, description="The weight of similarity; 0 turns it off.")
    predict_with: Literal["best", "vote"] = Field("best", description="The best tree, or the mean of all.")


AnyModelSettings = (
    SMRFTreeSettings
    | SMRFForestSettings
    | PCTSettings
    | BaggingSettings
    | RandomForestSettings
    | ExtraTreesSettings
    | AutoForestSettings
    | BeamSettings
    | BaselineSettings
)
KINDS: dict[str, type[ModelSettings]] = {each.model_fields["kind"].default: each for each in get_args(AnyModelSettings)}
