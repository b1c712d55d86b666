"""Mapping functions (Section III): from the objects of a binding to a point in a metric space.

A new function is one line of `FUNCTIONS`, one branch of `kernels.mapping`, and its wording in `models.smrf.words`.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from smrf_cli.engine.smrf.kernels import mapping as codes
from smrf_cli.engine.smrf.kernels.shapes import WIDE
from smrf_cli.engine.smrf.scenes import TURNING, Attribute, AttributeKind


class Function(NamedTuple):
    code: int
    arity: int
    kinds: tuple[AttributeKind, ...]
    width: Callable[[int], int] = lambda _: 1  # of the point, given the attribute's; 0 where the function is pointless
    mirrored: bool = False  # swapping the last two objects only reflects the space
    thorough: bool = False  # left out of the quick search


FUNCTIONS = {
    "value": Function(codes.VALUE, 1, ("vector", "category", *TURNING, "place", "measure", "summary"), int),
    "difference": Function(codes.DIFFERENCE, 2, ("vector", "place", "measure"), int, mirrored=True),
    "distance": Function(codes.DISTANCE, 2, ("vector", "place"), mirrored=True),
    "same": Function(codes.SAME, 2, ("category",), mirrored=True),
    "frame": Function(codes.FRAME, 3, ("vector",), lambda width: 2 * (width > 1), thorough=True),
    "scaled_frame": Function(codes.SCALED_FRAME, 3, ("vector",), lambda width: min(width, 2), mirrored=True),
    "angle": Function(codes.ANGLE, 3, ("vector",), lambda width: int(width > 1), mirrored=True, thorough=True),
    "turn": Function(codes.TURN, 2, TURNING, int, mirrored=True),
    "swing": Function(codes.SWING, 2, TURNING, mirrored=True),
    "own_frame": Function(codes.OWN_FRAME, 2, ("pose",), int),
    "linked": Function(codes.LINKED, 2, ("links",)),
    "link": Function(codes.LINK, 2, ("link_vector", "link_category"), int),
    "closest": Function(codes.CLOSEST, 2, ("track",), mirrored=True),
    "closest_time": Function(codes.CLOSEST_TIME, 2, ("track",), mirrored=True),
    "approach": Function(codes.APPROACH, 2, ("track",)),
    "retreat": Function(codes.RETREAT, 2, ("track",)),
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
        return self.attribute.kind in ("category", "links", "link_category")

    @property
    def circular(self) -> bool:
        """Whether its points lie on a circle or among rotations, where a one-sided bound means nothing."""
        return self.attribute.kind in TURNING and self.width > 1

    @property
    def code(self) -> tuple[int, ...]:
        """The leading cells of a test."""
        attribute, padded = self.attribute, (*self.variables, *self.variables[-1:] * 2)[:3]
        return FUNCTIONS[self.function].code, attribute.column, attribute.width, attribute.partner, self.width, *padded


@lru_cache(256)
def list_mappings(
    attributes: tuple[Attribute, ...], functions: tuple[str, ...], bound: int, new: int
) -> tuple[Mapping, ...]:
    """The mappings on `bound + new` variables that use every new one, without mirror images."""
    newcomers, mappings = list(range(bound, bound + new)), []
    for name, function in FUNCTIONS.items():
        for variables in permutations(range(bound + new), function.arity) if name in functions else ():
            if function.mirrored and variables[-2] > variables[-1]:
                continue
            # New variables are interchangeable, so one order of them is enough.
            if [variable for variable in variables if variable >= bound] != newcomers:
                continue
            for attribute in attributes:
                # On hundreds of dimensions, other relations cost much and overfit.
                affordable = attribute.width <= WIDE or name in ("value", "distance", "link")
                if attribute.kind in function.kinds and function.width(attribute.width) and affordable:
                    mappings.append(Mapping(name, attribute, variables))
    return tuple(mappings)
