"""YAML as nested dicts and lists of text, with the place of each value.

Scalars stay text until the spec's schema converts them: YAML's own rules would read the gas `NO` as false
and the class `01.10` as 1.1.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from smrf_cli.data.formats.text import read_text
from smrf_cli.errors import InputError, suggest

MOST_BYTES = 2**20
MOST_VALUES = 100_000  # with aliases expanded
MOST_DEPTH = 20

Keys = tuple[str | int, ...]


@dataclass
class SpecText:
    path: Path
    content: Any = None
    _places: dict[Keys, str] = field(default_factory=dict)
    _values: int = 0

    @classmethod
    def read(cls, path: Path, overrides: Iterable[str] = ()) -> "SpecText":
        text = cls(path)
        text.content = text._parse(read_text(path, MOST_BYTES), (), None)
        if not isinstance(text.content, dict):
            raise InputError(f"{path}: this is not a spec. A spec is YAML with the keys `data:` and `models:`.")
        return text.overridden(overrides)

    def overridden(self, overrides: Iterable[str]) -> "SpecText":
        for override in overrides:
            self._override(override)
        return self

    def place(self, keys: Keys) -> str:
        """Where a value was given, or else the nearest section that holds it; then its keys."""
        known = next((keys[:size] for size in range(len(keys), 0, -1) if keys[:size] in self._places), ())
        return f"{self._places.get(known, self.path)}: {'.'.join(map(str, keys))}".removesuffix(": ")

    def _override(self, override: str) -> None:
        dotted, equals, value = override.partition("=")
        keys, place = tuple(dotted.strip().split(".")), f"--set {override}"
        if not equals or not all(keys):
            raise InputError(f"{place}: write it as key.path=value, such as evaluation.folds=5.")
        parsed, section = self._parse(value, keys, place), self.content
        if keys[0] == "models" and len(keys) > 1 and isinstance(models := section.get("models", {}), dict):
            adds_model = parsed is not None and keys[2:] in ((), ("kind",))
            if keys[1] not in models and not adds_model:
                raise InputError(
                    f"{place}: the spec has no model '{keys[1]}'. {suggest(keys[1], models) + ' ' if models else ''}"
                    f"To add it, first give --set models.{keys[1]}.kind=KIND."
                )
        for depth, key in enumerate(keys[:-1], 1):
            self._places.setdefault(keys[:depth], place)
            section = section.setdefault(key, {})
            if not isinstance(section, dict):
                raise InputError(f"{place}: '{key}' holds no keys. Set it whole.")
        self._places[keys] = place
        if parsed is None:
            section.pop(keys[-1], None)
        else:
            section[keys[-1]] = parsed

    def _parse(self, text: str, keys: Keys, place: str | None) -> Any:
        try:
            depth = 0
            for event in yaml.parse(text, yaml.BaseLoader):  # first, since composing recurses
                depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
                if depth > MOST_DEPTH:
                    raise InputError(f"{place or self.path}: values nest more than {MOST_DEPTH} deep. Flatten them.")
            root = yaml.compose(text, yaml.BaseLoader)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            where = place or (f"{self.path}, line {mark.line + 1}" if mark else self.path)
            problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
            raise InputError(
                f"{where}: this is not valid YAML ({problem}). Check the indentation and brackets, and quote "
                "text that holds *, : or #."
            ) from error
        return None if root is None else self._convert(root, keys, place)

    def _convert(self, node: yaml.Node, keys: Keys, place: str | None) -> Any:
        def at(marked: yaml.Node) -> str:
            return place or f"{self.path}, line {marked.start_mark.line + 1}"

        self._values += 1
        if self._values > MOST_VALUES or len(keys) > MOST_DEPTH:
            raise InputError(
                f"{at(node)}: with its aliases, the spec is past the limit of {MOST_VALUES:,} values nested "
                f"{MOST_DEPTH} deep. Use fewer aliases."
            )
        if isinstance(node, yaml.ScalarNode):
            return None if node.style is None and node.value in ("", "~", "null") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*keys, index), place) for index, item in enumerate(node.value)]
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{at(key)}: a key must be a plain name. Check the brackets.")
            if key.value in own:
                raise InputError(f"{at(key)}: the duplicate key '{key.value}' is given twice. Keep one.")
            if key.value != "<<":
                self._places[(*keys, key.value)] = at(key)
                own[key.value] = self._convert(value, (*keys, key.value), place)
                continue
            for parent in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                inherited = self._convert(parent, (*keys, "<<"), place)
                if not isinstance(inherited, dict):
                    raise InputError(f"{at(key)}: `<<` merges only keys. Point it at a section.")
                merged = inherited | merged
        return {key: value for key, value in (merged | own).items() if value is not None}


def relative_path(path: Path, start: Path | None) -> str:
    """With forward slashes, so that the spec works on any system. Windows has no way from one drive to another."""
    try:
        return Path(os.path.relpath(path, start)).as_posix() if start else str(path)
    except ValueError:
        return path.resolve().as_posix()


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)


def comment(text: str) -> str:
    return f"# {printable(text)}"
