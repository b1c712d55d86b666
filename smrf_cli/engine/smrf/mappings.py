"""Mapping functions (Section III): from the objects of a binding to a point in a metric space.

A new function is one line of `FUNCTIONS`, one branch of `routing._map_binding`, and its wording in
`models.smrf.words`.
"""

from collections.abc import Callable, Collection, Iterator
from itertools import permutations
from typing import NamedTuple

from smrf_cli.engine.smrf import routing
from smrf_cli.engine.smrf.scenes import Attribute, AttributeKind


class Function(NamedTuple):
    code: int
    arity: int
    kinds: tuple[AttributeKind, ...]
    width: Callable[[int], int]  # of the point, given the attribute's; 0 where the function is pointless
    mirrored: bool = False  # swapping the last two objects only reflects the space
    thorough: bool = False  # left out of the quick search


FUNCTIONS = {
    "value": Function(routing.VALUE, 1, ("vector", "category"), lambda width: width),
    "difference": Function(routing.DIFFERENCE, 2, ("vector",), lambda width: width, mirrored=True),
    "distance": Function(routing.DISTANCE, 2, ("vector",), lambda width: 1, mirrored=True),
    "frame": Function(routing.FRAME, 3, ("vector",), lambda width: 2 * (width > 1), thorough=True),
    "scaled_frame": Function(routing.SCALED_FRAME, 3, ("vector",), lambda width: min(width, 2), mirrored=True),
}


class Mapping(NamedTuple):
    """A function applied to an attribute of certain variables (0 is A, 1 is B...)."""

    function: str
    attribute: Attribute
    variables: tuple[int, ...]

    @property
    def width(self) -> int:
        return FUNCTIONS[self.function].width(self.attribute.width)

    @property
    def categorical(self) -> bool:
        return self.attribute.kind == "category"

    @property
    def code(self) -> tuple[int, ...]:
        """The leading cells of a row of `routing`'s table of tests."""
        padded = (*self.variables, *self.variables[-1:] * 2)[:3]
        return FUNCTIONS[self.function].code, self.attribute.column, self.attribute.width, self.width, *padded


def list_mappings(
    attributes: tuple[Attribute, ...], functions: Collection[str], bound: int, new: int
) -> Iterator[Mapping]:
    """The mappings on `bound + new` variables that use every new one, without mirror images."""
    newcomers = list(range(bound, bound + new))
    for name, function in FUNCTIONS.items():
        if name not in functions:
            continue
        for variables in permutations(range(bound + new), function.arity):
            if function.mirrored and variables[-2] > variables[-1]:
                continue
            # New variables are interchangeable, so one order of them is enough.
            if [variable for variable in variables if variable >= bound] != newcomers:
                continue
            for attribute in attributes:
                if attribute.kind in function.kinds and function.width(attribute.width):
                    yield Mapping(name, attribute, variables)
