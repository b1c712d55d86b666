"""The kinds of attribute, and where one lies in the engine's arrays."""

from typing import Literal, NamedTuple

AttributeKind = Literal[
    "vector",
    "category",
    "angle",
    "orientation",
    "pose",  # a vector, with the angle or orientation at `partner` that sets an object's own frame
    "links",  # whether two objects are linked
    "link_vector",
    "link_category",
    "track",  # a vector through time
    # Figures of a track, which fewer and fewer mappings suit:
    "place",
    "measure",
    "summary",
    "surroundings",  # how far away the nearest so many objects of some kind are
]
TURNING: tuple[AttributeKind, ...] = ("angle", "orientation")
# The columns that hold an angle (its cosine and sine) and an orientation (its rotation matrix).
ANGLE_WIDTH = 2
ORIENTATION_WIDTH = 9


class Attribute(NamedTuple):
    """A run of adjacent columns: of the objects' values, or for links and tracks of their own arrays."""

    name: str
    kind: AttributeKind
    column: int
    width: int
    partner: int = 0  # a column of the objects' values; for links and tracks, where their rows are listed
    is_position: bool = False  # it says where an object is, so geometry applies to it
    of_scene: bool = False  # all objects of a graph have the same value
    is_colour: bool = False  # red, green and blue
    in_world: bool = False  # its value changes if the scene is turned or shifted
    world_forbidden: bool = False  # so only the functions that cancel that are tried on it
    rank: int = 0  # of surroundings: how many objects they reach to

    @property
    def columns(self) -> slice:
        return slice(self.column, self.column + self.width)
