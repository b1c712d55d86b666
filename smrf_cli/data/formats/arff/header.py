"""An ARFF file's declarations, and the splitting of its lines into values."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from smrf_cli.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_VALUE = re.compile(rf"""\s*+({_QUOTED}|\[[^\]]*+\]|(?!['"])[^,%]*+)\s*+(,|%.*|$)""")
_DECLARATION = re.compile(rf"""\s*({_QUOTED}|[^\s{{]+)\s*(.*)""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_KINDS = {
    **dict.fromkeys(["numeric", "real", "integer"], "numeric"),
    **dict.fromkeys(["string", "key"], "string"),
    **dict.fromkeys(["hierarchical", "classes"], "hierarchical"),
    **{kind: kind for kind in ("date", "timeseries", "relational")},
}


@dataclass
class Attribute:
    name: str
    kind: str  # nominal, or one of `_KINDS`' values
    line: int
    items: list[str] = field(default_factory=list)  # a nominal attribute's levels, or a hierarchy's declaration
    members: list["Attribute"] = field(default_factory=list)  # of a relational attribute


@dataclass
class Header:
    relation: str
    attributes: list[Attribute]
    lines: int  # up to and including @data


def unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return (
        re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1]) if "\\" in token else token[1:-1]
    )


def split_values(line: str) -> list[str]:
    """A line's comma-separated tokens, still quoted. Raises ValueError for an open quote."""
    if not re.search(r"""['"\[%]""", line):
        return [token.strip() for token in line.split(",")]
    tokens, at = [], 0
    while match := _VALUE.match(line, at):
        tokens.append(match[1].strip())
        if match[2] != ",":
            return tokens
        at = match.end()
    raise ValueError("a quote is not closed, or text follows it. Close it, and put a comma after it")


def parse_header(path: Path, lines: list[str]) -> Header:
    relation = ""
    scopes: list[list[Attribute]] = [[]]
    for number, line in enumerate(lines, 1):
        keyword, rest = [*line.split(None, 1), "", ""][:2]
        keyword = keyword.lower()
        try:
            if keyword == "@relation":
                relation = unquote(rest.strip())
            elif keyword == "@attribute":
                scopes[-1].append(attribute := _parse_attribute(rest, number))
                if attribute.kind == "relational":
                    scopes.append(attribute.members)
            elif keyword == "@end" and len(scopes) > 1:
                scopes.pop()
            elif keyword == "@data":
                if not scopes[0] or len(scopes) > 1:
                    raise ValueError("@data comes before the attributes are complete. Declare them above it")
                _refuse_repeats(path, scopes[0])
                return Header(relation, scopes[0], number)
            elif keyword and not keyword.startswith("%"):
                raise ValueError(
                    f"expected @relation, @attribute or @data, not '{line.strip()[:40]}'. Start a comment with %"
                )
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}.") from None
    raise InputError(f"{path}: there is no @data line. Check that the file is ARFF, and whole.")


def _parse_attribute(text: str, line: int) -> Attribute:
    match = _DECLARATION.match(text)
    if not match or not match[2]:
        raise ValueError("an attribute needs a name and a type. Write it like: @attribute depth numeric")
    name, declared = unquote(match[1]), match[2].strip()
    if declared.startswith("{"):
        inside = re.match(rf"\{{((?:{_QUOTED}|[^}}])*+)\}}", declared)
        if not inside:
            raise ValueError(f"the values of '{name}' have no closing brace. Add one")
        return Attribute(
            name, "nominal", line, list(dict.fromkeys(map(unquote, filter(None, split_values(inside[1])))))
        )
    word, rest = [*declared.split(None, 1), ""][:2]
    kind = word.lower().partition("%")[0]
    if kind == "binary":
        return Attribute(name, "nominal", line, ["0", "1"])
    if kind not in _KINDS:
        raise ValueError(
            f"'{name}' has the unsupported type '{word}'. Use numeric, {{a,b}} or string; quote a name with spaces"
        )
    items = list(map(unquote, filter(None, split_values(rest)))) if kind == "hierarchical" else []
    return Attribute(name, _KINDS[kind], line, items)


def _refuse_repeats(path: Path, attributes: list[Attribute]) -> None:
    counts = Counter(attribute.name for attribute in attributes)
    for attribute in reversed(attributes):
        if counts[attribute.name] > 1:
            raise InputError(f"{path}, line {attribute.line}: two attributes are named '{attribute.name}'. Rename one.")
