"""Mapping functions (Section III): from the objects of a binding to a point in a metric space.

A new function is one entry of `FUNCTIONS`, and one branch of `kernels.mapping` under a code from `kernels.codes`.
This file imports no numba, so that specs can take the functions' names from it.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from smrf_cli.engine.smrf.attributes import TURNING, Attribute, AttributeKind
from smrf_cli.engine.smrf.kernels import codes

MOST_ARITY = 3


def _one_dimension(_: int) -> int:
    return 1


def _same_width(width: int) -> int:
    return width


@dataclass(frozen=True)
class MappingFunction:
    """All that is known of a mapping function outside its kernel."""

    code: int
    arity: int
    kinds: tuple[AttributeKind, ...]  # of the attributes that it suits
    subject: str  # what it measures; {0} is the attribute, and the variables follow
    _: KW_ONLY
    width: Callable[[int], int] = _one_dimension  # of the point, given the attribute's; 0 where there is no point
    # For the search:
    mirrored: bool = False  # swapping the last two objects only reflects the space
    thorough: bool = False  # left out of the quick search
    geometric: bool = False  # tried only on positions
    comparative: bool = False  # it has no region to fit, and only patterns use it
    counting: bool = False  # a bound on it counts an object's neighbours, and only patterns use it
    contextual: bool = False  # its point depends on the graph's other objects too, through their spacings
    suits_wide: bool = False  # tried on wide attributes too, where most relations cost much and overfit
    nearness: bool = False  # it says how near two values are, however the scene is turned
    lasting: bool = False  # it sums up all the time that two tracks share; such functions are priced as one group
    unfolds: bool = False  # a question on each object's value may say the same more plainly
    keeps_axes: bool = False  # its point is measured along the attribute's own axes
    # For the wording:
    verbatim: bool = False  # the point is the attribute's own value, so a date stays a date
    from_zero: bool = False  # the point is never negative
    denial: str = ""  # where the point is 1 if `subject` holds and 0 if not: the opposite statement
    axes: tuple[str, ...] = ()  # where the point is the first object's place in a frame: that frame's axes

    def suits(self, attribute: Attribute) -> bool:
        return attribute.kind in self.kinds and self.width(attribute.width) > 0

    def in_world_coordinates(self, attribute: Attribute) -> bool:
        """Whether turning or shifting the scene changes its point, as for a place, an offset or a velocity."""
        return self.keeps_axes and attribute.in_world

    def is_tried_on(self, attribute: Attribute) -> bool:
        if attribute.world_forbidden and self.in_world_coordinates(attribute):
            return False
        if attribute.of_scene and self.arity > 1:
            return False
        if self.geometric and not attribute.is_position:
            return False
        return self.suits(attribute) and (self.suits_wide or attribute.width <= codes.WIDE)


FUNCTIONS = {
    "value": MappingFunction(
        codes.VALUE, 1, ("vector", "category", *TURNING, "place", "measure", "summary"),
        "{1}'s {0}",
        width=_same_width, suits_wide=True, keeps_axes=True, verbatim=True,
    ),
    "difference": MappingFunction(
        codes.DIFFERENCE, 2, ("vector", "place", "measure"),
        "{1}'s {0} minus {2}'s",
        width=_same_width, mirrored=True, unfolds=True, keeps_axes=True,
    ),
    "distance": MappingFunction(
        codes.DISTANCE, 2, ("vector", "place"),
        "the distance in {0} between {1} and {2}",
        mirrored=True, suits_wide=True, nearness=True, unfolds=True, from_zero=True,
    ),
    "same": MappingFunction(
        codes.SAME, 2, ("category",),
        "{1} and {2} have the same {0}",
        mirrored=True, denial="{1} and {2} do not have the same {0}",
    ),
    "order": MappingFunction(
        codes.ORDER, 2, ("vector", "place", "measure", "summary"),
        "{2}'s {0} is {{}} {1}'s",
        width=_same_width, comparative=True, keeps_axes=True,
    ),
    "nearest": MappingFunction(
        codes.NEAREST, 2, ("vector", "place"),
        "{2} is the nearest object to {1}",
        geometric=True, comparative=True, contextual=True, denial="{2} is not the nearest object to {1}",
    ),
    "frame": MappingFunction(
        codes.FRAME, 3, ("vector",),
        "{1}'s {0} (along, across) the line from {2} towards {3}",
        width=lambda width: 2 if width > 1 else 0, thorough=True, geometric=True, axes=("along", "across"),
    ),
    "scaled_frame": MappingFunction(
        codes.SCALED_FRAME, 3, ("vector",),
        "{1}'s {0} (along, across) the line from {2} at 0 to {3} at 1",
        width=lambda width: min(width, 2), mirrored=True, geometric=True, axes=("along", "across"),
    ),
    "angle": MappingFunction(
        codes.ANGLE, 3, ("vector",),
        "the angle in degrees at {1}'s {0} between {2} and {3}",
        width=lambda width: 1 if width > 1 else 0, mirrored=True, thorough=True, geometric=True, from_zero=True,
    ),
    "turn": MappingFunction(
        codes.TURN, 2, TURNING,
        "{1}'s {0} as seen from {2}'s",
        width=_same_width, mirrored=True,
    ),
    "swing": MappingFunction(
        codes.SWING, 2, TURNING,
        "the angle in degrees between {1}'s {0} and {2}'s",
        mirrored=True, from_zero=True,
    ),
    "own_frame": MappingFunction(
        codes.OWN_FRAME, 2, ("pose",),
        "{1}'s {0} in {2}'s own frame",
        width=_same_width, geometric=True, axes=("ahead", "left", "up"),
    ),
    "linked": MappingFunction(
        codes.LINKED, 2, ("links",),
        "{1} is linked to {2}",
        denial="{1} is not linked to {2}",
    ),
    "link": MappingFunction(
        codes.LINK, 2, ("link_vector", "link_category"),
        "the {0} from {1} to {2}",
        width=_same_width, suits_wide=True, verbatim=True,
    ),
    "closest": MappingFunction(
        codes.CLOSEST, 2, ("track",),
        "the closest approach in {0} of {1} and {2}",
        mirrored=True, from_zero=True,
    ),
    "closest_time": MappingFunction(
        codes.CLOSEST_TIME, 2, ("track",),
        "the time at which {1} and {2} are closest in {0}",
        mirrored=True,
    ),
    "approach": MappingFunction(
        codes.APPROACH, 2, ("track",),
        "how far {1}'s {0} moves towards {2}'s until they are closest",
    ),
    "retreat": MappingFunction(
        codes.RETREAT, 2, ("track",),
        "how far {1}'s {0} moves away from {2}'s after they are closest",
    ),
    "mean_distance": MappingFunction(
        codes.MEAN_DISTANCE, 2, ("track",),
        "the mean distance in {0} between {1} and {2}",
        mirrored=True, nearness=True, lasting=True, from_zero=True,
    ),
    "greatest_distance": MappingFunction(
        codes.GREATEST_DISTANCE, 2, ("track",),
        "the greatest distance in {0} between {1} and {2}",
        mirrored=True, nearness=True, lasting=True, from_zero=True,
    ),
    "together": MappingFunction(
        codes.TOGETHER, 2, ("track",),
        "the agreement of {1}'s and {2}'s velocities in {0}",
        mirrored=True, lasting=True,
    ),
    "nearby": MappingFunction(
        codes.NEARBY, 1, ("surroundings",),
        "{1}'s {0}",
        counting=True, from_zero=True,
    ),
}  # fmt: skip


class Mapping(NamedTuple):
    """A function applied to an attribute of certain variables (0 is A, 1 is B...)."""

    function: str
    attribute: Attribute
    variables: tuple[int, ...]

    @property
    def descriptor(self) -> MappingFunction:
        return FUNCTIONS[self.function]

    @property
    def width(self) -> int:
        return FUNCTIONS[self.function].width(self.attribute.width)

    @property
    def in_world_coordinates(self) -> bool:
        return self.descriptor.in_world_coordinates(self.attribute)

    @property
    def categorical(self) -> bool:
        return self.attribute.kind in ("category", "link_category") or bool(self.descriptor.denial)

    @property
    def circular(self) -> bool:
        """Whether its points lie on a circle or among rotations, where a one-sided bound means nothing."""
        return self.attribute.kind in TURNING and self.width > 1

    @property
    def code(self) -> tuple[int, ...]:
        """The leading cells of a test. The kernel always reads three variables, so the last is repeated."""
        attribute = self.attribute
        padded = self.variables + self.variables[-1:] * (MOST_ARITY - len(self.variables))
        return self.descriptor.code, attribute.column, attribute.width, attribute.partner, self.width, *padded


@lru_cache(256)
def list_mappings(
    attributes: tuple[Attribute, ...], functions: tuple[str, ...], bound: int, new: int, of_patterns: bool = False
) -> tuple[Mapping, ...]:
    """The mappings on `bound + new` variables that use every new one, without mirror images."""
    new_variables = list(range(bound, bound + new))
    mappings = []
    for name, function in FUNCTIONS.items():
        if name not in functions or ((function.comparative or function.counting) and not of_patterns):
            continue
        for variables in permutations(range(bound + new), function.arity):
            if function.mirrored and variables[-2] > variables[-1]:
                continue
            # New variables are interchangeable, so one order of them is enough.
            if [variable for variable in variables if variable >= bound] != new_variables:
                continue
            for attribute in attributes:
                if function.is_tried_on(attribute):
                    mappings.append(Mapping(name, attribute, variables))
    return tuple(mappings)
