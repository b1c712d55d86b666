"""The attributes that questions may ask about: those in the data, and those derived from them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, model_validator

from smrf_cli.data.containers.graphs import TIME, Graphs
from smrf_cli.data.formats.chemistry import BOND, ELEMENT
from smrf_cli.data.formats.frames import frame_table
from smrf_cli.data.names import select_names
from smrf_cli.data.reading.attributes import ColumnGroup, angle_unit, group_columns, group_edge_columns
from smrf_cli.data.typing.dates import Temporal
from smrf_cli.engine.smrf.attributes import ANGLE_WIDTH, ORIENTATION_WIDTH, TURNING, Attribute, AttributeKind
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.errors import InputError
from smrf_cli.models.description import SHAPE_MARKERS
from smrf_cli.models.graphs.colours import SWATCHES
from smrf_cli.models.graphs.tracks import VIEWS, Course, Tracks

Unit = Literal["radians", "degrees"]
ON_LINKS = ("links", "link_vector", "link_category")
# The columns that follow an object's attributes: its run of links, its id, and its run of samples.
LINKS = slice(-5, -3)
ID = -3
SAMPLES = slice(-2, None)
POINTERS = 5
POSE_WIDTHS = {"angle": 2, "orientation": 3}  # the dimensions that each kind of frame turns
DEGREE = "degree"  # the view that counts an object's links
RING = "ring"  # the view that gives the size of its smallest ring, or 0
FROM_LINKS = (DEGREE, RING)
LONE_VIEWS = ("top_speed", "mean_speed", "moment", *FROM_LINKS)  # one number, however the scene is turned
MOST_RANK = 100  # a file that asks for more is damaged
_DIRECTION = re.compile(r"(?i)(.*[^a-z])?(v|vel|velocity|acceleration|dir|direction)([^a-z].*)?")
PLACE_VIEWS = ("", "start", "end", "mean")  # of a position, those that are positions too
_POSITION = re.compile(
    r"(?i)(.*[^a-z])?(pos|position|loc|location|place|coord\w*|cent(re|er|roid)|[xyz]{2,3})([^a-z].*)?|[xyz]"
)


class AttributeSchema(BaseModel):
    name: str
    kind: AttributeKind
    columns: list[str] = []  # of the objects' table, or of the edges'
    categories: list[str] = []
    unit: Unit = "radians"  # of an angle
    temporal: Temporal | None = None  # where the column holds dates, which count in days, or times, in hours
    view: str = ""  # the figure of a track that it is
    # Of a pose: its vector and its angle or orientation. Of surroundings: a position, and perhaps a category.
    parts: list[str] = Field(default=[], max_length=2)
    rank: int = Field(default=0, ge=0, le=MOST_RANK)  # of surroundings: how many objects they reach to
    of_scene: bool = False  # in training, all objects of a graph had the same value

    @property
    def is_colour(self) -> bool:
        return self.kind == "vector" and "".join(column[-1] for column in self.columns).lower() == "rgb"

    def holds_words(self, words: Collection[str]) -> bool:
        """Whether it is a category of objects, most of whose levels are among them."""
        return self.kind == "category" and 2 * sum(each.lower() in words for each in self.categories) > len(
            self.categories
        )

    @property
    def width(self) -> int:
        if self.kind in TURNING:
            return ANGLE_WIDTH if self.kind == "angle" else ORIENTATION_WIDTH
        return 1 if self.view in LONE_VIEWS or self.kind in ("links", "surroundings") else len(self.columns)


class GraphSchema(BaseModel):
    attributes: list[AttributeSchema] = Field(min_length=1)
    timed: bool = False
    directed: bool = False
    tells_unseen: bool = False  # a category that training lacked is one of its own, and not missing
    world_coordinates: bool = True  # questions may use them

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        """Kernels trust the layout, and a model file may say anything."""
        counts = {"category": 1, "link_category": 1, "angle": 1, "orientation": 4, "links": 0}
        for each in self.attributes:
            if each.kind == "pose":
                vector, frame = (self[part] for part in each.parts)
                fits = vector.kind == "vector" and vector.width >= each.width == POSE_WIDTHS[frame.kind]
            elif each.kind == "surroundings":
                place, *kinds = (self[part] for part in each.parts)
                fits = each.rank > 0 and place.kind in ("vector", "place") and len(kinds) == len(each.categories)
                fits &= all(kind.kind == "category" and each.categories[0] in kind.categories for kind in kinds)
            else:
                fits = each.width > 0 and len(each.columns) == counts.get(each.kind, len(each.columns))
                fits &= each.view in (("", "start", "end") if each.kind in counts else ("", *FROM_LINKS, *VIEWS))
            if not fits or self[each.name] is not each:
                raise ValueError(f"the attribute '{each.name}' is malformed or repeated")
        return self

    def __getitem__(self, name: str) -> AttributeSchema:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, AttributeSchema]:
        return {attribute.name: attribute for attribute in self.attributes}

    @cached_property
    def width(self) -> int:
        """Of the objects' attributes, without the pointers."""
        return sum(each.width for each in self.attributes if each.kind not in (*ON_LINKS, "track", "pose"))

    @cached_property
    def positions(self) -> set[str]:
        """The vectors that are named as positions. If there are none, all in two or three dimensions but colours."""
        vectors = [
            each
            for each in self.attributes
            if each.kind in ("vector", "place", "track") and each.view in PLACE_VIEWS and not each.temporal
        ]
        named = [each for each in vectors if each.width <= 3 and _POSITION.fullmatch(each.name)]
        if all(each.width == 1 for each in named):  # a lone number displaces no vector
            named += [each for each in vectors if each.width in (2, 3) and not each.is_colour]
        return {each.name for each in named}

    @cached_property
    def in_world(self) -> set[str]:
        """What changes if the scene is turned or shifted: places, their changes, velocities and headings."""
        spatial = {tuple(self[name].columns) for name in self.positions}
        frames = {each.parts[1] for each in self.attributes if each.kind == "pose"}
        for each in self.attributes:
            is_direction = each.kind in ("vector", "track") and each.width > 1 and _DIRECTION.fullmatch(each.name)
            if is_direction or each.name in frames or (each.kind in TURNING and self.timed and self.positions):
                spatial.add(tuple(each.columns))
        return {each.name for each in self.attributes if tuple(each.columns) in spatial and each.view not in LONE_VIEWS}

    @cached_property
    def is_molecular(self) -> bool:
        """Whether its columns are named as those of molecules, whose sentences get the words of chemists."""
        has_bonds = any(each.kind == "link_category" and each.columns == [BOND] for each in self.attributes)
        return has_bonds and any(each.kind == "category" and each.name == ELEMENT for each in self.attributes)

    @property
    def noun(self) -> str:
        return "atom" if self.is_molecular else "object"

    @cached_property
    def colours(self) -> list[AttributeSchema]:
        """In channels or in words."""
        return [each for each in self.attributes if each.is_colour or each.holds_words(SWATCHES)]

    @cached_property
    def shapes(self) -> list[AttributeSchema]:
        return [each for each in self.attributes if each.holds_words(SHAPE_MARKERS)]

    @cached_property
    def layout(self) -> dict[str, Attribute]:
        """Where the engine finds each attribute, by name and in order."""
        ends = {"values": 0, "links": 1, "samples": 1}  # a link starts with its target, and a sample with its time
        pointers_end = self.width + POINTERS
        partners = {"values": 0, "links": pointers_end + LINKS.start, "samples": pointers_end + SAMPLES.start}
        placed = {}
        for each in (attribute for attribute in self.attributes if attribute.kind != "pose"):
            array = "links" if each.kind in ON_LINKS else "samples" if each.kind == "track" else "values"
            placed[each.name] = Attribute(
                each.name,
                each.kind,
                ends[array],
                each.width,
                partners[array],
                each.name in self.positions,
                each.of_scene,
                each.is_colour,
                in_world=each.name in self.in_world,
                world_forbidden=not self.world_coordinates,
                rank=each.rank,
            )
            ends[array] += each.width
        for each in (attribute for attribute in self.attributes if attribute.kind == "pose"):
            vector, frame = (placed[part] for part in each.parts)
            placed[each.name] = Attribute(
                each.name, "pose", vector.column, each.width, frame.column, vector.is_position
            )
        return {each.name: placed[each.name] for each in self.attributes}

    def with_parts(self, names: Sequence[str]) -> list[AttributeSchema]:
        wanted = {part for name in names for part in (name, *self[name].parts)}
        return [each for each in self.attributes if each.name in wanted]


def infer_schema(
    graphs: Graphs,
    declared: Mapping[str, Sequence[str]] | None,
    angles: Mapping[str, Unit] | None,
    directed: bool,
    world_coordinates: bool = True,
) -> GraphSchema:
    groups = sorted(group_columns(graphs.objects, declared))  # whatever the columns' order
    timed = TIME in graphs.objects and not any(TIME in group.columns for group in groups)
    tracks = Tracks(graphs, timed)
    lone = [group.columns[0] for group in groups if group.kind == "vector" and len(group.columns) == 1]
    units = {
        name: unit
        for key, unit in (angles or {}).items()
        for name in select_names([key], lone, "angles", "a lone number")
    }
    attributes = [
        view for group in groups for base in _bases(graphs, group, units) for view in _views(graphs, base, tracks)
    ]
    attributes += _poses(attributes)
    if graphs.edges:
        attributes += _link_attributes(graphs.edges.objects)
    if not attributes:
        raise InputError("The objects have no attributes. Add columns that describe them.")
    seen: set[str] = set()
    for attribute in attributes:  # a derived name may be taken by a column
        while attribute.name in seen:
            attribute.name += "*"
        seen.add(attribute.name)
    return GraphSchema(
        attributes=attributes, timed=timed, directed=directed, tells_unseen=True, world_coordinates=world_coordinates
    )


def with_scene_attributes(schema: GraphSchema, scenes: Scenes) -> GraphSchema:
    """With those marked that vary only between graphs. Most graphs must have two values to show that."""

    def is_constant(attribute: AttributeSchema) -> bool:
        if attribute.kind in (*ON_LINKS, "track", "pose") or attribute.view in FROM_LINKS:
            return False
        cells = scenes.values[:, schema.layout[attribute.name].columns]
        known = ~np.isnan(cells).any(axis=1)
        owners = scenes.owners[known]
        differs = (np.diff(cells[known], axis=0) != 0).any(axis=1) & (np.diff(owners) == 0)
        return bool(np.median(np.bincount(owners, minlength=len(scenes))) >= 2 and not differs.any())

    attributes = [each.model_copy(update={"of_scene": is_constant(each)}) for each in schema.attributes]
    return GraphSchema(attributes=attributes, **schema.model_dump(exclude={"attributes"}))


def _link_attributes(edges: pd.DataFrame) -> Iterator[AttributeSchema]:
    yield AttributeSchema(name="links", kind="links", categories=["no", "yes"])
    yield AttributeSchema(name="number of links", kind="summary", view=DEGREE)
    yield AttributeSchema(name="ring size", kind="summary", view=RING)
    if edges.empty:  # so nothing says what their columns hold
        return
    for name, kind, columns in sorted(group_edge_columns(edges)):
        yield _attribute(f"link's {name}", "link_category" if kind == "category" else "link_vector", edges, columns)


def _attribute(name: str, kind: AttributeKind, rows: pd.DataFrame, columns: list[str]) -> AttributeSchema:
    first = frame_table(rows[columns[:1]])
    temporal = next((each for each in first.types.values() if each != "boolean"), None)
    categories = first.levels.get(columns[0], []) if "category" in kind else []
    return AttributeSchema(name=name, kind=kind, columns=columns, categories=categories, temporal=temporal)


def _bases(graphs: Graphs, group: ColumnGroup, units: Mapping[str, Unit]) -> Iterator[AttributeSchema]:
    """A column that only looks like an angle is offered both ways."""
    name, kind, columns = group
    cells = graphs.objects[columns[0]]
    if columns[0] in units and len(columns) == 1:
        yield AttributeSchema(name=name, kind="angle", columns=columns, unit=units[columns[0]])
        return
    base = _attribute(name, kind, graphs.objects, columns)
    yield base
    is_number = kind == "vector" and len(columns) == 1 and not base.temporal
    if is_number and (unit := angle_unit(name, cells.to_numpy(float, na_value=np.nan))):
        yield AttributeSchema(name=f"{name} (as an angle)", kind="angle", columns=columns, unit=unit)


def _views(graphs: Graphs, base: AttributeSchema, tracks: Tracks) -> Iterator[AttributeSchema]:
    if not tracks.timed:
        yield base
        return
    course = Course(tracks, frame_table(graphs.objects[base.columns]).dense())
    if not (course.highest() > course.lowest()).any():
        yield base
        return
    if base.kind == "vector":
        views = [view for view in VIEWS if base.width == 1 or view not in ("lowest", "highest")]
    else:
        views = ["start", "end"]
    if np.ptp(tracks.times[tracks.starts[1:] - 1] - tracks.times[tracks.starts[:-1]]) == 0 and "velocity" in views:
        views.remove("velocity")  # over equal durations it is the change again
    for view in views:
        title, kind, _ = VIEWS[view]
        yield base.model_copy(
            update={"name": title.format(base.name), "view": view, "kind": kind if base.kind == "vector" else base.kind}
        )
    if base.kind == "vector":
        yield base.model_copy(update={"kind": "track"})


def _poses(attributes: list[AttributeSchema]) -> list[AttributeSchema]:
    """Each position with each angle or orientation. A vector whose first column's name ends in r is a colour."""
    places = [
        each
        for each in attributes
        if each.kind == "vector" and each.width in (2, 3) and each.columns[0][-1] not in "rR"
    ]
    return [
        AttributeSchema(
            name=f"{place.name} by {frame.name}",
            kind="pose",
            columns=place.columns[:width],
            parts=[place.name, frame.name],
        )
        for frame in attributes
        if (width := POSE_WIDTHS.get(frame.kind))
        for place in places
        if place.width >= width
    ]
