"""An ARFF file's declarations, and the splitting of its lines into values."""

import re
import warnings
from dataclasses import dataclass, field
from pathlib import Path

from smrf_cli.data.names import number_repeats
from smrf_cli.errors import InputError, abridge

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,]*+)\s*+(,|$)""")
_VALUE_OR_SERIES = re.compile(rf"""\s*+({_QUOTED}|\[[^\]]*+\]|(?!['"])[^,]*+)\s*+(,|$)""")
_WORD = re.compile(rf"""{_QUOTED}|[^\s,]+""")
# A quote opens only at the start of a value: 5' is no quote.
_BEFORE_COMMENT = re.compile(rf"""(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*+""")
_DECLARATION = re.compile(rf"""\s*({_QUOTED}|[^\s{{]+)\s*(.*)""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_KINDS = {
    **dict.fromkeys(["numeric", "real", "integer"], "numeric"),
    **dict.fromkeys(["string", "key"], "string"),
    **dict.fromkeys(["hierarchical", "classes"], "hierarchical"),
    **{kind: kind for kind in ("date", "timeseries", "relational")},
}


@dataclass
class ArffAttribute:
    name: str
    kind: str  # nominal, or one of `_KINDS`' values
    line: int
    items: list[str] = field(default_factory=list)  # a nominal attribute's levels, or a hierarchy's declaration
    members: list["ArffAttribute"] = field(default_factory=list)  # of a relational attribute
    date_format: str = ""  # Java's
    is_key: bool = False  # of Clus's type `key`, which is text


@dataclass
class Header:
    relation: str
    attributes: list[ArffAttribute]
    lines: int  # up to and including @data
    first_row: str  # what follows @data on its line


def unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    inside = token[1:-1]
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), inside) if "\\" in inside else inside


def strip_comment(line: str) -> str:
    code = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (code[0] if code else line).strip()


def split_at_commas(line: str, has_series: bool = False) -> list[str] | None:
    """A line's tokens, still quoted, which may hold spaces; None if a quote is open or text follows one."""
    if not re.search(r"""['"\[]""", line):
        return [token.strip() for token in line.split(",")]
    tokens, at = [], 0
    while match := (_VALUE_OR_SERIES if has_series else _VALUE).match(line, at):
        tokens.append(match[1].strip())
        if match[2] != ",":
            return tokens
        at = match.end()
    return None


def split_as_weka(line: str) -> list[str]:
    """At commas and white space alike. Raises ValueError for an open quote."""
    tokens = _WORD.findall(line)
    if any(token[0] in "'\"" and unquote(token) == token for token in tokens):
        raise ValueError("a quote is not closed. Close it")
    return tokens


def parse_header(path: Path, lines: list[str]) -> Header:
    relation = ""
    scopes: list[list[ArffAttribute]] = [[]]
    for number, line in enumerate(lines, 1):
        keyword, rest = [*strip_comment(line).split(None, 1), "", ""][:2]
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
                _number_repeats(path, scopes[0])
                return Header(relation, scopes[0], number, rest)
            elif keyword:
                raise ValueError(
                    f"expected @relation, @attribute or @data, not '{line.strip()[:40]}'. Start a comment with %"
                )
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}.") from None
    raise InputError(f"{path}: there is no @data line. Check that the file is ARFF, and whole.")


def _parse_attribute(text: str, line: int) -> ArffAttribute:
    match = _DECLARATION.match(text)
    if not match or not match[2]:
        raise ValueError("an attribute needs a name and a type. Write it like: @attribute depth numeric")
    name, declared = unquote(match[1]), match[2].strip()
    if declared.startswith("{"):
        inside = re.match(rf"\{{((?:{_QUOTED}|[^}}])*+)\}}", declared)
        if not inside:
            raise ValueError(f"the values of '{name}' have no closing brace. Add one")
        return ArffAttribute(name, "nominal", line, _levels(inside[1]))
    word, rest = [*declared.split(None, 1), ""][:2]
    kind = word.lower()
    if kind == "binary":
        return ArffAttribute(name, "nominal", line, ["0", "1"])
    if kind not in _KINDS:
        raise ValueError(
            f"'{name}' has the unsupported type '{word}'. Use numeric, {{a,b}} or string; quote a name with spaces"
        )
    if kind == "date":
        return ArffAttribute(name, kind, line, date_format=unquote(rest))
    items = split_at_commas(rest) or split_as_weka(rest) if _KINDS[kind] == "hierarchical" else []
    return ArffAttribute(name, _KINDS[kind], line, list(map(unquote, filter(None, items))), is_key=kind == "key")


def _levels(listed: str) -> list[str]:
    """Weka reads `a b` as two levels, and other tools as one. Rows may use either, and unused levels are dropped."""
    between_commas = split_at_commas(listed) or []
    try:
        words = split_as_weka(listed)
    except ValueError:
        if not between_commas:
            raise
        words = []
    tokens = between_commas + words if len(between_commas) > 1 else words + between_commas
    return list(dict.fromkeys(map(unquote, filter(None, tokens))))


def _number_repeats(path: Path, attributes: list[ArffAttribute]) -> None:
    renamed = []
    for attribute, name in zip(attributes, number_repeats(each.name for each in attributes), strict=True):
        if name != attribute.name:
            renamed.append(f"'{name}' (line {attribute.line})")
            attribute.name = name
        _number_repeats(path, attribute.members)
    if renamed:
        warnings.warn(f"{path}: attributes that repeat a name are numbered: {abridge(renamed)}.", stacklevel=2)
