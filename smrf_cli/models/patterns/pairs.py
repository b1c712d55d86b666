"""Columns for graphs of a few tracks: the least and the greatest value of a relation, over all pairs."""

from collections.abc import Collection, Iterator
from typing import Literal

import numpy as np
import pandas as pd

from smrf_cli.engine.patterns.population import Population
from smrf_cli.engine.patterns.relations import all_pairs
from smrf_cli.engine.smrf.bindings import images_of
from smrf_cli.engine.smrf.mappings import FUNCTIONS, Mapping
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.models.graphs.schema import GraphSchema
from smrf_cli.models.patterns.traits import LARGEST, NUMBERS, Viewpoint
from smrf_cli.models.storage.fields import Stored, require

MOST_TRACKS = 20  # in a graph; among more, the extreme pair says little. A round figure.


class PairSummary(Stored):
    attribute: str
    function: str
    extreme: Literal["least", "greatest"]

    def names(self, schema: GraphSchema, viewpoint: Viewpoint) -> list[str]:
        return [f"{FUNCTIONS[self.function].subject.format(self.attribute, 'A', 'B')} ({self.extreme} of all pairs)"]

    def _by_pair(self, schema: GraphSchema, scenes: Scenes, population: Population) -> tuple[np.ndarray, pd.Series]:
        pairs = all_pairs(population).astype(np.int32)
        (images,) = images_of(scenes, Mapping(self.function, schema.layout[self.attribute], (0, 1)), pairs)
        return pairs, pd.Series(images).where(np.abs(images) <= LARGEST)

    def values(self, schema: GraphSchema, scenes: Scenes, population: Population) -> np.ndarray:
        """NaN where a graph has no pair that shares some time."""
        pairs, images = self._by_pair(schema, scenes, population)
        by_graph = images.groupby(population.owners[pairs[:, 0]]).agg("min" if self.extreme == "least" else "max")
        return by_graph.reindex(range(len(scenes))).to_numpy()[:, None]

    def extreme_pair(self, schema: GraphSchema, scenes: Scenes, population: Population) -> list[int]:
        """Of one graph. A lone pair needs no pointing out."""
        pairs, images = self._by_pair(schema, scenes, population)
        if images.isna().all() or population.object_count == 2:
            return []
        return pairs[images.idxmin() if self.extreme == "least" else images.idxmax()].tolist()

    def check(self, schema: GraphSchema, viewpoint: Viewpoint) -> None:
        require(self.function in _functions(schema, self.attribute), "a relation does not suit its attribute")


def _functions(schema: GraphSchema, name: str) -> list[str]:
    """The relations that give one number, however the scene is turned. Two velocities have a distance too."""
    attribute = schema.layout[name]
    if attribute.kind in NUMBERS:
        return ["distance"] if attribute.in_world else []
    suited = [Mapping(each, attribute, (0, 1)) for each, function in FUNCTIONS.items() if function.arity == 2]
    suited = [each for each in suited if attribute.kind == "track" and each.descriptor.suits(attribute)]
    return [each.function for each in suited if each.width == 1 and not each.in_world_coordinates]


def list_pair_summaries(schema: GraphSchema, scenes: Scenes, allowed: Collection[str]) -> Iterator[PairSummary]:
    if not schema.timed or not 1 < scenes.largest <= MOST_TRACKS:
        return
    for name in schema.layout:
        for function in (each for each in _functions(schema, name) if each in allowed):
            yield PairSummary(attribute=name, function=function, extreme="least")
            if scenes.largest > 2 or not FUNCTIONS[function].mirrored:
                yield PairSummary(attribute=name, function=function, extreme="greatest")
