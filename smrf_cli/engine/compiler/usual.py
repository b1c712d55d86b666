"""The kernels that each learner usually calls, in order, and with which types.

numba learns a kernel's types only when it is called. To compile one sooner, they are looked up in `usual.json`, which
`scripts/usual_kernels.py` records. An entry that is missing or out of date costs time, and changes no result.
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numba
from numba import types

FILE = Path(__file__).with_name("usual.json")
_ARRAY = re.compile(r"(?P<readonly>readonly )?(?P<cell>\S+) (?P<dimensions>\d)(?P<layout>[CFA])")


class Call(NamedTuple):
    kernel: str  # as module:name
    arguments: list[Any]  # as `parse_type` takes them

    def compile(self) -> None:
        resolve_name(self.kernel).compile(tuple(map(parse_type, self.arguments)))


def usual_calls(learners: Iterable[str]) -> list[Call]:
    recorded = json.loads(FILE.read_text("utf-8"))
    names = dict.fromkeys(name for learner in learners for name in recorded["learners"].get(learner, []))
    return [Call(*recorded["calls"][name]) for name in names]


def parse_type(written: Any) -> types.Type:
    """A tuple is a list, a named tuple {module:class: list}, a record module:dtype, and an array like `int32 2C`."""
    if isinstance(written, list):
        return types.Tuple([parse_type(each) for each in written])
    if isinstance(written, dict):
        ((name, fields),) = written.items()
        return types.BaseTuple.from_types([parse_type(each) for each in fields], resolve_name(name))
    if array := _ARRAY.fullmatch(written):
        layout: Any = array["layout"]
        return types.Array(parse_type(array["cell"]), int(array["dimensions"]), layout, bool(array["readonly"]))
    if ":" in written:
        return numba.from_dtype(resolve_name(written))
    return getattr(types, written)
