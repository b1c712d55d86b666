"""The types of the fields that a model file stores."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, GetPydanticSchema, ValidationInfo
from pydantic_core import core_schema

from smrf_cli.models.storage.archive import Blob


class Stored(BaseModel):
    """A part of a fitted model. Learners make one with `model_construct`; only loading validates."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    __eq__ = object.__eq__  # pydantic's would compare arrays
    __hash__ = object.__hash__


def require(condition: object, what: str) -> None:
    """A check on a model file's content."""
    if not condition:
        raise ValueError(what)


def require_finite(*arrays: Any) -> None:
    require(all(np.isfinite(each).all() for each in arrays), "a number is not finite")


def require_columns(columns: np.ndarray, features: int) -> None:
    """numpy would count a negative one from the end."""
    require(((columns >= 0) & (columns < features)).all(), "a column is out of range")


def stored_by(export: Callable[[Any], Any], restore: Callable[[Any, ValidationInfo], Any]) -> GetPydanticSchema:
    """For `Annotated`: how a value of the engine's becomes plain data, and comes back."""
    serialization = core_schema.plain_serializer_function_ser_schema(export)
    return GetPydanticSchema(
        lambda *_: core_schema.with_info_plain_validator_function(restore, serialization=serialization)
    )


def stored_as(form: Any) -> GetPydanticSchema:
    """For a value with a `Stored` form, which has the methods `of(value)` and `restore()`."""
    return stored_by(lambda value: form.of(value).model_dump(), lambda data, _: form.model_validate(data).restore())


def _array(dtype: type, dimensions: int) -> Any:
    def restore(given: Any, info: ValidationInfo) -> np.ndarray:
        fits = isinstance(given, np.ndarray) and given.ndim == dimensions and np.can_cast(given.dtype, dtype, "equiv")
        require(fits, f"{info.field_name} has the wrong type")
        return np.require(given, dtype, ["C", "W"])

    return Annotated[np.ndarray, stored_by(lambda array: Blob(np.asarray(array, dtype)), restore)]


if TYPE_CHECKING:
    Flags: TypeAlias = np.ndarray
    Bytes: TypeAlias = np.ndarray
    Indices: TypeAlias = np.ndarray
    ShortIndices: TypeAlias = np.ndarray
    Columns: TypeAlias = np.ndarray
    Floats: TypeAlias = np.ndarray
    ShortFloats: TypeAlias = np.ndarray
    FloatMatrix: TypeAlias = np.ndarray
    ShortFloatMatrix: TypeAlias = np.ndarray
else:
    Flags = _array(np.bool_, 1)
    Bytes = _array(np.uint8, 1)
    Indices = _array(np.int64, 1)
    ShortIndices = _array(np.int32, 1)
    Columns = _array(np.uint32, 1)
    Floats = _array(np.float64, 1)
    ShortFloats = _array(np.float32, 1)
    FloatMatrix = _array(np.float64, 2)
    ShortFloatMatrix = _array(np.float32, 2)
