"""Loading a spec, with errors that name the line and the remedy."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from smrf_cli.data.options import NewDataOptions
from smrf_cli.errors import InputError, suggest
from smrf_cli.experiment.shipped import shipped_specs
from smrf_cli.experiment.spec import Source, Spec, can_name_file
from smrf_cli.experiment.spec_text import Keys, SpecText
from smrf_cli.models.settings import ModelSettings
from smrf_cli.sections import Section

Part = TypeVar("Part", bound=Section)
MOST_VARIANTS = 1000
_EXPECTED = {
    "tuple": "a list, such as [a, b]",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "string": "a single word or phrase",
    "list": "a list, such as [a, b]",
    "dict": "keys and values, such as {key: value}",
    "model": "keys and values, such as {key: value}",
}


class Variant(NamedTuple):
    chosen: dict[str, Any]  # from the grid
    settings: ModelSettings

    @property
    def label(self) -> str:
        return _label(self.chosen)


class GridPoint(NamedTuple):
    """Where a data set comes from, if a grid made it."""

    family: str  # the name in the spec
    chosen: dict[str, Any]


def _label(chosen: dict[str, Any]) -> str:
    text = ", ".join(f"{key}={value}" for key, value in chosen.items())
    return re.sub(r"[^\w .,+=@()\[\]-]", "", text)


@dataclass(frozen=True)
class SpecFile:
    spec: Spec
    text: SpecText
    grid_points: dict[str, GridPoint] = field(default_factory=dict)  # by data set

    @property
    def path(self) -> Path:
        return self.text.path

    def locate(self, name: str) -> Path:
        return self.path.parent / Path(name).expanduser()

    def variants(self, model: str) -> list[Variant]:
        """The settings that a model's `grid` expands into."""
        settings = self.spec.models[model]
        if settings.tune and not settings.grid:
            raise self.error(("models", model, "tune"), "there is nothing to choose from. Add a `grid:` of settings.")
        if settings.tune and "labelled_rows" in settings.grid:
            raise self.error(
                ("models", model, "grid", "labelled_rows"), "this cannot be tuned. Give it one value, outside the grid."
            )
        varied = self._vary(settings, settings.grid, ("models", model, "grid"), "models")
        return [Variant(chosen, each) for chosen, each in varied]

    def with_data_expanded(self) -> "SpecFile":
        """With a data set for each combination of a data set's `grid`."""
        data: dict[str, Source] = {}
        points: dict[str, GridPoint] = {}
        taken = {name.casefold() for name in self.spec.data}
        for family, source in self.spec.data.items():
            if not (source.grid and source.generate):
                data[family] = source
                continue
            keys = "data", family, "grid"
            for chosen, recipe in self._vary(source.generate, source.grid, keys, "data sets"):
                name = f"{family} ({_label(chosen)})"
                if name.casefold() in taken:
                    raise self.error(keys, f"two data sets would be named '{name}'. Remove the repeat.")
                if not can_name_file(name):
                    raise self.error(keys, f"'{name}' is too long to name a file. Shorten it, or vary fewer keys.")
                taken.add(name.casefold())
                data[name] = source.model_copy(update={"generate": recipe, "grid": {}})
                points[name] = GridPoint(family, chosen)
        return SpecFile(self.spec.model_copy(update={"data": data}), self.text, points)

    def _vary(
        self, section: Part, grid: dict[str, list[Any]], keys: Keys, what: str
    ) -> Iterator[tuple[dict[str, Any], Part]]:
        """Each combination of the grid's values, and the section with those in place."""
        if math.prod(map(len, grid.values())) > MOST_VARIANTS:
            raise self.error(keys, f"this is past the limit of {MOST_VARIANTS} {what}. List fewer values.")
        given = section.model_dump(exclude_unset=True, exclude={"grid", "tune", "skip"})
        for values in product(*grid.values()):
            chosen = dict(zip(grid, values, strict=True))
            try:
                yield chosen, type(section).model_validate(given | chosen)
            except ValidationError as error:
                extra, message = _explain(fault := error.errors()[0])
                raise self.error((*keys, *fault["loc"][:1], *extra), message) from None

    def error(self, keys: Keys, message: str) -> InputError:
        if len(keys) > 1 and keys[0] == "data" and (point := self.grid_points.get(str(keys[1]))):
            keys = ("data", point.family, *keys[2:])
        return InputError(f"{self.text.place(keys)}: {message}")


def load_spec(path: Path, overrides: Iterable[str] = ()) -> SpecFile:
    """A bare name that is no file may be one of the shipped specs."""
    if not path.is_file() and path.name == str(path) and not path.suffix:
        if path.name not in (shipped := shipped_specs()):
            raise InputError(
                f"{path}: there is no such file, and no shipped spec of this name. {suggest(path.name, shipped, 30)}"
            )
        path = shipped[path.name]
    text = SpecText.read(path, overrides)
    file = SpecFile(_validated(Spec, text), text).with_data_expanded()
    for model in file.spec.models:
        file.variants(model)  # raises on a bad grid
    return file


def new_data_options(overrides: Iterable[str]) -> NewDataOptions:
    """From the `--set` of a command that has no spec."""
    return _validated(NewDataOptions, SpecText(Path("--set"), {}).overridden(overrides))


def _validated(section: type[Part], text: SpecText) -> Part:
    try:
        return section.model_validate(text.content)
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
    if kind == "value_error":
        return (), f"{context['error']}."
    if kind == "too_short":
        return (), "this is empty. Fill it in."
    shown = repr(given) if len(repr(given)) < 60 else f"{repr(given)[:56]} ..."
    expected = _EXPECTED.get(kind.partition("_")[0]) or fault["msg"].removeprefix("Input should be ")
    return (), f"{shown} will not do. Give {expected}." if " should " not in expected else f"{expected}."
