"""The base of every part of a spec."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator
from pydantic_core import PydanticCustomError

from smrf_cli.errors import suggest


def _as_list(value: Any) -> Any:
    if getattr(value, "ndim", 0):  # an array, from Python
        return value.tolist()
    return value if isinstance(value, list | tuple) else [value]


AsList = BeforeValidator(_as_list)
Names = Annotated[list[str], AsList]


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
