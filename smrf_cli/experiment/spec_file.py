"""Loading a spec, with errors that name the line and the remedy."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from smrf_cli.errors import InputError, suggest
from smrf_cli.experiment.spec import Spec
from smrf_cli.experiment.spec_text import Keys, SpecText
from smrf_cli.models.settings import KINDS

_EXPECTED = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "string": "a single word or phrase",
    "list": "a list, such as [a, b]",
    "dict": "keys and values, such as {key: value}",
    "model": "keys and values, such as {key: value}",
}


@dataclass(frozen=True)
class SpecFile:
    spec: Spec
    text: SpecText

    @property
    def path(self) -> Path:
        return self.text.path

    def locate(self, name: str) -> Path:
        return self.path.parent / Path(name).expanduser()

    def error(self, keys: Keys, message: str) -> InputError:
        return InputError(f"{self.text.place(keys)}: {message}")


def load_spec(path: Path, overrides: Iterable[str] = ()) -> SpecFile:
    text = SpecText.read(path, overrides)
    try:
        return SpecFile(Spec.model_validate(text.content), text)
    except ValidationError as error:
        fault = error.errors()[0]
        keys = _given_keys(text.content, fault["loc"])
        extra, message = _explain(fault)
        raise InputError(f"{text.place(keys + extra)}: {message}") from None


def _given_keys(content: Any, location: Keys) -> Keys:
    """pydantic's location, without the names of the union members that it tried."""
    keys: list[str | int] = []
    for key in location:
        if (isinstance(content, dict) and key in content) or (isinstance(content, list) and isinstance(key, int)):
            keys.append(key)
            content = content[key]  # type: ignore[index]
    return tuple(keys)


def _explain(fault: ErrorDetails) -> tuple[Keys, str]:
    kind, context, given = fault["type"], fault.get("ctx", {}), fault["input"]
    if kind == "unknown_key":
        return (context["key"],), fault["msg"]
    if kind == "missing":
        return (), f"the key '{fault['loc'][-1]}' is missing. Add it."
    if kind == "union_tag_not_found":
        return (), f"the key 'kind' is missing. Add one of: {', '.join(KINDS)}."
    if kind == "union_tag_invalid":
        return ("kind",), f"there is no kind '{context['tag']}'. {suggest(str(context['tag']), KINDS)}"
    if kind == "value_error":
        return (), f"{context['error']}."
    if kind == "too_short":
        return (), "this is empty. Fill it in."
    shown = repr(given) if len(repr(given)) < 60 else f"{repr(given)[:56]} ..."
    expected = _EXPECTED.get(kind.partition("_")[0]) or fault["msg"].removeprefix("Input should be ")
    return (), f"{shown} will not do. Give {expected}." if " should " not in expected else f"{expected}."
