"""Each model kind's settings, under the names that specs use. Specs and estimators both validate here."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)
from pydantic_core import PydanticCustomError

from smrf_cli.errors import suggest

# Settings that scikit-learn's conventions name differently.
PARAMETER_NAMES: dict[str, str] = {}

AsList = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
MappingName = Literal["value", "difference", "distance", "frame", "scaled_frame"]


class Section(BaseModel):
    """A part of a spec. An unknown key is an error that offers the nearest known one."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                advice = suggest(str(key), cls.model_fields, most=40)
                raise PydanticCustomError("unknown_key", "unknown key. {advice}", {"key": key, "advice": advice})
        return given


class ModelSettings(Section):
    reads: ClassVar[Literal["graphs", "tables"]]
    kind: Any

    def parameters(self) -> dict[str, Any]:
        """The settings as arguments of the estimator."""
        return {PARAMETER_NAMES.get(name, name): value for name, value in self if name != "kind"}


class SMRFTreeSettings(ModelSettings):
    """One SMRF tree."""

    reads = "graphs"
    kind: Literal["smrf_tree"] = "smrf_tree"
    learner: Literal["default", "paper"] = Field("default", description="`paper` is Section IV as published.")
    mappings: Annotated[list[MappingName], AsList, Field(min_length=1)] | None = Field(
        None, description="The mapping functions that questions may use; all, if not given."
    )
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


AnyModelSettings = SMRFTreeSettings
KINDS: dict[str, type[ModelSettings]] = {"smrf_tree": SMRFTreeSettings}
