"""A part of a model that is worked out when it is first used or stored."""

from collections.abc import Callable
from threading import Lock
from typing import Any, Generic, TypeVar

from pydantic import GetPydanticSchema

from smrf_cli.models.storage.fields import Stored, stored_by

Value = TypeVar("Value")


class Deferred(Generic[Value]):
    """Fits that only predict, as in a search over settings, never pay for it."""

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make = make
        self._lock = Lock()  # threads that ask at once would each do the work

    @staticmethod
    def of(value: Value) -> "Deferred[Value]":
        return Deferred(lambda: value)

    def get(self) -> Value:
        with self._lock:
            value = self._make()
            self._make = lambda: value  # which lets go of what it was made from
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return Deferred.of, (self.get(),)


def stored_when_made(form: type[Stored]) -> GetPydanticSchema:
    """For `Annotated`: a `Deferred` of this form."""
    return stored_by(lambda part: part.get().model_dump(), lambda data, _: Deferred.of(form.model_validate(data)))
