"""What patterns know of an object: its attributes as codes, its place and its links."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from smrf_cli.data.typing.booleans import BOOLEAN_LEVELS
from smrf_cli.engine.decimals import roundest_between
from smrf_cli.engine.patterns.discovery import Lenses
from smrf_cli.engine.patterns.population import UNKNOWN, Population
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.models.graphs.colours import COLOUR_NAMES, colour_name, full_scale
from smrf_cli.models.graphs.schema import FROM_LINKS, ID, LINKS, ON_LINKS, AttributeSchema, GraphSchema
from smrf_cli.models.storage.fields import Stored, require
from smrf_cli.runs import runs

NUMBERS = ("vector", "place", "measure", "summary")  # the kinds of attribute that hold plain numbers
# Round figures.
MOST_WHOLE_VALUES = 12  # of a number whose every value is a kind of its own
LARGEST = 1e100
LARGEST_WHOLE = 10**6
RANGES = 4  # into which other numbers are cut
CUT_SLACK = 0.1  # of a range, by which a cut may leave its quantile to be round
MOST_TRAITS = 40
MOST_COMPARED = 4  # numbers by which objects are put in order
USUAL_SHARE = 0.98  # of the objects of a category; a value that so many have goes unsaid


class Trait(Stored):
    attribute: str
    form: Literal["category", "colour", "whole", "range"]
    # Of a range: code k stands for the values above cut k - 1, up to cut k.
    cuts: list[float] = Field(default_factory=list)
    full_scale: int = 1  # of a colour's channels
    # Codes of the first trait, each with the code that nearly all such objects have.
    usual: list[tuple[int, int]] = Field(default_factory=list)

    def codes(self, cells: np.ndarray) -> np.ndarray:
        """From the attribute's columns."""
        known = np.isfinite(cells).all(axis=1)
        values = cells[known, 0]
        codes = np.full(len(cells), UNKNOWN, np.int32)
        if self.form == "colour":
            colours, places = np.unique(cells[known] / self.full_scale, axis=0, return_inverse=True)
            codes[known] = np.array([COLOUR_NAMES.index(colour_name(each)) for each in colours], int)[places]
        elif self.form == "range":
            codes[known] = np.searchsorted(self.cuts, values)
        else:
            codes[known] = np.where(_are_whole(values), values, UNKNOWN)
        return codes

    def levels(self, schema: GraphSchema) -> list[str]:
        return COLOUR_NAMES if self.form == "colour" else schema[self.attribute].categories


class Viewpoint(Stored):
    """The attributes that patterns are made of. The first trait is the category that best names an object, if any."""

    traits: list[Trait]
    link_traits: list[Trait]
    compared: list[tuple[str, int]]  # attributes, each with one of its columns
    position: str | None

    @classmethod
    def of(cls, schema: GraphSchema, scenes: Scenes) -> Self:
        found = [_trait(each, cells_of(scenes, schema, each.name)) for each in schema.attributes]
        traits = sorted(filter(None, found), key=lambda trait: _precedence(trait, schema))[:MOST_TRAITS]
        on_links = [each.name for each in schema.attributes if each.kind == "link_category"]
        places = [each for each in schema.attributes if each.name in schema.positions and each.kind == "vector"]
        viewpoint = cls(
            traits=traits,
            link_traits=[Trait(attribute=name, form="category") for name in on_links],
            compared=list(_comparable(schema))[:MOST_COMPARED],
            position=max(places, key=lambda each: each.width).name if places else None,
        )
        viewpoint._note_usual_values(viewpoint.population(schema, scenes).traits)
        return viewpoint

    def _note_usual_values(self, codes: np.ndarray) -> None:
        for trait, own in zip(self.traits[1:], codes.T[1:], strict=True):
            shares = pd.Series(own).groupby(codes[:, 0]).value_counts(normalize=True)
            trait.usual = [(int(first), int(code)) for first, code in shares.index[shares >= USUAL_SHARE]]

    def lenses(self, schema: GraphSchema) -> Lenses:
        def having(*forms: str, from_links: bool = False) -> tuple[int, ...]:
            return tuple(
                place
                for place, trait in enumerate(self.traits)
                if trait.form in forms and (schema[trait.attribute].view in FROM_LINKS) == from_links
            )

        from_links = having("whole", "range", from_links=True)
        return Lenses(having("category", "colour"), having("whole"), having("range"), from_links)

    def sees_everything(self, schema: GraphSchema, scenes: Scenes) -> bool:
        """Whether codes lose nothing of any attribute, so that chains with regions would add nothing."""
        exact = {trait.attribute for trait in self.traits + self.link_traits if trait.form in ("category", "whole")}
        others = [
            each
            for each in schema.attributes
            if not (each.name in exact or each.kind == "links" or each.view in FROM_LINKS or each.of_scene)
        ]
        return all(
            each.kind in ("category", *NUMBERS) and _is_constant(cells_of(scenes, schema, each.name)) for each in others
        )

    def population(self, schema: GraphSchema, scenes: Scenes) -> Population:
        """An attribute that was not read is missing throughout."""
        count = len(scenes.values)
        links, sources, targets = link_rows(scenes)
        traits = [trait.codes(cells_of(scenes, schema, trait.attribute)) for trait in self.traits]
        on_links = [trait.codes(cells_of(scenes, schema, trait.attribute)[links]) for trait in self.link_traits]
        numbers = [cells_of(scenes, schema, name)[:, part] for name, part in self.compared]
        return Population(
            starts=scenes.starts,
            traits=np.array(traits, np.int32).reshape(len(traits), count).T,
            numbers=np.array(numbers).reshape(len(numbers), count).T,
            places=np.empty((count, 0)) if self.position is None else cells_of(scenes, schema, self.position),
            sources=sources,
            targets=targets,
            link_traits=np.array(on_links, np.int32).reshape(len(on_links), len(links)).T,
        )

    def check(self, schema: GraphSchema) -> None:
        for trait in self.traits:
            attribute = schema[trait.attribute]
            suits = attribute.is_colour if trait.form == "colour" else attribute.kind in ("category", *NUMBERS)
            require(suits and trait.full_scale > 0, "a trait does not suit its attribute")
            require(all(lower < upper for lower, upper in pairwise(trait.cuts)), "cuts are out of order")
        require(all(schema[each.attribute].kind == "link_category" for each in self.link_traits), "wrong link traits")
        for name, part in [*self.compared, *([(self.position, 0)] if self.position else [])]:
            require(schema[name].kind in NUMBERS and 0 <= part < schema[name].width, "a number is out of range")


def link_rows(scenes: Scenes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows of `scenes.links` that its objects own, with the rows of their sources and targets."""
    firsts, ends = scenes.values[:, LINKS].astype(np.int64).T
    links = runs(firsts, ends - firsts)
    ids = scenes.values[:, ID]
    by_id = np.argsort(ids)
    targets = by_id[np.searchsorted(ids[by_id], scenes.links[links, 0])]
    return links, np.repeat(np.arange(len(ids)), ends - firsts), targets


def cells_of(scenes: Scenes, schema: GraphSchema, name: str) -> np.ndarray:
    """An attribute's columns, of objects or of links. A value too large to square counts as missing."""
    rows = scenes.links if schema[name].kind in ON_LINKS else scenes.values
    cells = rows[:, schema.layout[name].columns]
    return np.where(np.abs(cells) <= LARGEST, cells, np.nan)


def _is_constant(cells: np.ndarray) -> bool:
    return bool((cells == cells[:1]).all())


def _are_whole(values: np.ndarray) -> np.ndarray:
    return (values == values.round()) & (np.abs(values) <= LARGEST_WHOLE)


def is_plain_number(attribute: AttributeSchema, schema: GraphSchema) -> bool:
    """Whether it holds numbers that say what an object is like, and not where it is or which way it goes."""
    is_placed = attribute.name in schema.positions or attribute.name in schema.in_world
    return attribute.kind in NUMBERS and not is_placed


def _trait(attribute: AttributeSchema, cells: np.ndarray) -> Trait | None:
    if attribute.of_scene or attribute.temporal:
        return None
    if attribute.is_colour:
        return Trait(attribute=attribute.name, form="colour", full_scale=full_scale(cells))
    if attribute.kind != "category" and (attribute.kind not in ("vector", "summary") or attribute.width > 1):
        return None
    known = np.sort(cells[np.isfinite(cells)])
    distinct = np.unique(known)
    if len(distinct) < 2:
        return None
    if attribute.kind == "category":
        return Trait(attribute=attribute.name, form="category")
    if len(distinct) <= MOST_WHOLE_VALUES and _are_whole(distinct).all():
        return Trait(attribute=attribute.name, form="whole")
    return Trait(attribute=attribute.name, form="range", cuts=_round_cuts(known))


def _round_cuts(ordered: np.ndarray) -> list[float]:
    shares = np.arange(1, RANGES)[:, None] / RANGES + np.array([-CUT_SLACK, CUT_SLACK]) / RANGES
    cuts = [roundest_between(below, above) for below, above in np.quantile(ordered, shares, method="lower")]
    return [cut for earlier, cut in pairwise([-np.inf, *cuts]) if cut > earlier]


def _precedence(trait: Trait, schema: GraphSchema) -> tuple[int, bool, int]:
    """Categories with most levels come first, and yes or no after all of them."""
    attribute = schema[trait.attribute]
    rank = 0 if trait.form in ("category", "colour") else 1 if attribute.view in FROM_LINKS else 2
    return rank, attribute.categories == BOOLEAN_LEVELS, -len(trait.levels(schema))


def _comparable(schema: GraphSchema) -> Iterator[tuple[str, int]]:
    """Linked objects have a structure of their own, which is a better guess than any order."""
    if any(each.kind == "links" for each in schema.attributes):
        return
    for each in schema.attributes:
        is_number = each.width == 1 or each.name in schema.positions
        is_forbidden = each.name in schema.in_world and not schema.world_coordinates
        if each.kind == "vector" and is_number and not each.of_scene and not is_forbidden:
            yield from ((each.name, part) for part in range(each.width))
