"""Columns that sum up a graph's numbers, its links, or what all its objects share."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from smrf_cli.engine.patterns.population import Population
from smrf_cli.engine.patterns.rings import undirected
from smrf_cli.engine.smrf.kernels.codes import WIDE
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.models.graphs.schema import DEGREE, FROM_LINKS, RING, GraphSchema
from smrf_cli.models.patterns.traits import NUMBERS, Viewpoint, cells_of, is_plain_number, link_rows
from smrf_cli.models.storage.fields import Stored, require

STATISTICS = {"total": "sum", "mean": "mean", "least": "min", "greatest": "max"}  # in pandas' words
STRUCTURE = ["count of links", "count of rings", "count of separate parts"]
MOST_COLUMNS_BY_KIND = 1000  # a round figure


class Summary(Stored):
    """One column for each of the attribute's; for `shared` categories, one for each level."""

    attribute: str
    statistic: Literal["total", "mean", "least", "greatest", "shared", "structure"]
    among: int | None = None  # only the objects with this code of the first trait

    def names(self, schema: GraphSchema, viewpoint: Viewpoint) -> list[str]:
        attribute = schema[self.attribute]
        if self.statistic == "structure":
            return STRUCTURE
        if attribute.categories:
            return [f"{attribute.name} is {level}" for level in attribute.categories]
        # A total of the objects' "number of links" would be read as the graph's, which is half of it.
        parts = ["number of neighbours" if attribute.view == DEGREE else attribute.name]
        if attribute.width > 1:
            parts = [f"{attribute.name} ({column})" if attribute.view else column for column in attribute.columns]
        if self.statistic == "shared":
            return parts
        among = "" if self.among is None else f" of {viewpoint.traits[0].levels(schema)[self.among]}"
        link = (
            " of the " if attribute.view and attribute.view not in FROM_LINKS else " "
        )  # as in "mean of the top speed"
        return [f"{self.statistic}{link}{part}{among}" for part in parts]

    def values(self, schema: GraphSchema, scenes: Scenes, population: Population) -> np.ndarray:
        """NaN where a graph has no value, though its total is then 0."""
        attribute = schema[self.attribute]
        if self.statistic == "structure":
            return _structure(population, schema.directed)
        cells = cells_of(scenes, schema, self.attribute)
        owners = population.owners
        if attribute.kind == "link_vector":
            links, sources, targets = link_rows(scenes)
            repeats = _repeats(sources, targets, schema.directed)
            cells = cells[links].repeat(repeats, axis=0)
            owners = owners[sources].repeat(repeats)
        if attribute.categories:
            cells = np.where(np.isnan(cells), np.nan, cells == np.arange(len(attribute.categories)))
        if self.among is not None:
            chosen = population.traits[:, 0] == self.among
            cells = cells[chosen]
            owners = owners[chosen]
        by_graph = pd.DataFrame(cells).groupby(owners).agg(STATISTICS.get(self.statistic, "first"))
        values = by_graph.reindex(range(len(scenes)), fill_value=0 if self.statistic == "total" else np.nan).to_numpy()
        is_listed_twice = attribute.kind == "link_vector" and not schema.directed
        return values / 2 if self.statistic == "total" and is_listed_twice else values

    def check(self, schema: GraphSchema, viewpoint: Viewpoint) -> None:
        kinds = ("links",) if self.statistic == "structure" else (*NUMBERS, "category", "link_vector")
        require(schema[self.attribute].kind in kinds, "a summary does not suit its attribute")
        if self.among is not None:
            on_objects = schema[self.attribute].kind in NUMBERS
            require(on_objects and 0 <= self.among < len(viewpoint.traits[0].levels(schema)), "a code is out of range")


def list_summaries(schema: GraphSchema, viewpoint: Viewpoint, population: Population) -> Iterator[Summary]:
    numbers = []
    wholes = {trait.attribute for trait in viewpoint.traits if trait.form == "whole"}
    for each in schema.attributes:
        if each.kind == "links":
            yield Summary(attribute=each.name, statistic="structure")
        elif each.view == RING:
            yield Summary(attribute=each.name, statistic="greatest")
        elif each.name in wholes:  # patterns count each of its values
            yield Summary(attribute=each.name, statistic="total")
        elif each.of_scene and (each.kind == "category" or is_plain_number(each, schema)):
            yield Summary(attribute=each.name, statistic="shared")
        elif each.kind == "link_vector" or (is_plain_number(each, schema) and not each.is_colour):
            statistics = [name for name in STATISTICS if name != "total" or (each.width == 1 and not each.temporal)]
            statistics = ["mean"] if each.width > WIDE else statistics  # or they would outnumber all other columns
            yield from (Summary.model_validate({"attribute": each.name, "statistic": name}) for name in statistics)
            if each.kind in NUMBERS and each.view not in FROM_LINKS and not each.temporal:
                numbers.append(each)
    if not viewpoint.lenses(schema).categories:
        return
    codes = [code for code in np.unique(population.traits[:, 0]).tolist() if code >= 0]
    if len(codes) * sum(each.width for each in numbers) <= MOST_COLUMNS_BY_KIND:
        for each in numbers:
            yield from (Summary(attribute=each.name, statistic="mean", among=code) for code in codes)
            if each.width == 1:
                yield from (Summary(attribute=each.name, statistic="total", among=code) for code in codes)


def _repeats(sources: np.ndarray, targets: np.ndarray, directed: bool) -> np.ndarray:
    """Without directions, all links but loops are listed twice. These make up for that."""
    return np.where((sources == targets) & (not directed), 2, 1)


def _structure(population: Population, directed: bool) -> np.ndarray:
    """A graph has linked pairs - objects + parts independent rings."""
    repeats = _repeats(population.sources, population.targets, directed)
    listed = np.bincount(population.owners[population.sources], repeats, len(population))
    links = listed if directed else listed / 2
    linked = undirected(population.sources, population.targets, population.object_count)
    pairs = np.bincount(population.owners, np.diff(linked.indptr), len(population)) / 2
    _, firsts = np.unique(connected_components(linked, directed=False)[1], return_index=True)
    parts = np.bincount(population.owners[firsts], minlength=len(population))
    return np.column_stack([links, pairs - population.sizes + parts, parts])
