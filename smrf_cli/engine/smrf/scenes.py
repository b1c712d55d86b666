"""Graphs as the engine sees them."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from smrf_cli.engine.smrf.attributes import Attribute
from smrf_cli.engine.smrf.kernels.codes import TRACK_FUNCTIONS
from smrf_cli.engine.smrf.kernels.mapping import RUN_END, RUN_START, SceneArrays, find_spacings
from smrf_cli.runs import runs

SORTED_COLUMNS = 8  # not tuned: any number gives an order that is independent of the one given
# The size of the shuffled scenes. Round figures whose tuning is not recorded.
SHUFFLED_OBJECTS = 1000
SHUFFLED_GRAPH_SIZE = 4
MOST_PAIRED_OBJECTS = 400  # in a graph; among more, no search tries every pair
MANY_TRACKS = 50  # in the average track's graph; a round figure
MOST_REMEMBERED = 30_000_000  # relations of tracks: 240 MB


@dataclass(frozen=True)
class Scenes:
    """The objects of all graphs. Graph g owns the rows `starts[g]:starts[g + 1]`."""

    values: np.ndarray
    starts: np.ndarray  # int64 (graphs + 1,)
    attributes: tuple[Attribute, ...]
    links: np.ndarray = field(default_factory=lambda: np.empty((0, 1)))
    samples: np.ndarray = field(default_factory=lambda: np.empty((0, 1)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def arrays(self) -> SceneArrays:
        pairs = int(np.square(self.sizes).sum())
        shape = (self.samples.shape[1] - 1) * TRACK_FUNCTIONS, pairs
        if not 0 < pairs * self.track_relations <= MOST_REMEMBERED:
            shape = 0, 0
        sizes = self.sizes[self.owners]
        pair_starts = np.cumsum(sizes) - sizes - self.starts[self.owners]
        return SceneArrays(self.values, self.links, self.samples, np.empty((0, 0)), np.zeros(shape), pair_starts)

    @property
    def track_relations(self) -> int:
        """Of one pair. Only the rows of an attribute's first column are ever written, so only they take memory."""
        return TRACK_FUNCTIONS * sum(each.kind == "track" for each in self.attributes)

    @cached_property
    def _spaced_arrays(self) -> dict[frozenset[Attribute], SceneArrays]:
        return {}

    def arrays_with_spacings(self, positions: frozenset[Attribute]) -> SceneArrays:
        """Each position's are in the row of its first column."""
        if positions not in self._spaced_arrays:
            spacings = np.empty((max(each.column for each in positions) + 1, len(self.values)))
            for each in positions:
                find_spacings(self.values, self.starts, each.column, each.width, spacings[each.column])
            self._spaced_arrays[positions] = self.arrays._replace(spacings=spacings)
        return self._spaced_arrays[positions]

    @cached_property
    def owners(self) -> np.ndarray:
        """Each object's graph."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def largest(self) -> int:
        return int(self.sizes.max(initial=0))

    @cached_property
    def is_crowded(self) -> bool:
        """Whether the average object is in a graph too large for its pairs to be tried."""
        return bool(np.square(self.sizes).sum() > MOST_PAIRED_OBJECTS * self.sizes.sum())

    @cached_property
    def has_moving_objects(self) -> bool:
        """Whether graphs have several tracks through space, which can be described by each other."""
        return self.largest > 1 and any(each.kind == "track" and each.is_position for each in self.attributes)

    @cached_property
    def has_many_tracks(self) -> bool:
        return self.has_moving_objects and bool(np.square(self.sizes).sum() > MANY_TRACKS * self.sizes.sum())

    @property
    def has_surroundings(self) -> bool:
        return any(each.kind == "surroundings" for each in self.attributes)

    @property
    def doubts_world_coordinates(self) -> bool:
        """Among tracks and in crowds, the axes usually say no more than where the camera stood."""
        return self.has_moving_objects or self.is_crowded

    @cached_property
    def memo(self) -> dict[Hashable, Any]:
        """For what is worked out without the labels, and so serves the search for every class."""
        return {}

    @cached_property
    def degrees(self) -> np.ndarray:
        """How many links each object has."""
        links = next((each for each in self.attributes if each.kind == "links"), None)
        if links is None:
            return np.zeros(len(self.values))
        return self.values[:, links.partner + RUN_END] - self.values[:, links.partner + RUN_START]

    @cached_property
    def incomplete(self) -> frozenset[Attribute]:
        """The attributes that some object lacks."""
        gaps = np.isnan(self.values).any(axis=0)
        return frozenset(each for each in self.attributes if gaps[each.columns].any())

    @cached_property
    def shuffled(self) -> "Scenes":
        """Small graphs of objects drawn from anywhere, to show what coincidence alone produces."""
        objects = np.random.default_rng(0).integers(len(self.values), size=SHUFFLED_OBJECTS)
        return replace(self, values=self.values[objects], starts=np.arange(0, len(objects) + 1, SHUFFLED_GRAPH_SIZE))

    def objects_of(self, graphs: np.ndarray) -> np.ndarray:
        """In the order of the graphs."""
        return runs(self.starts[graphs], self.sizes[graphs])

    def sorted_within(self, values: np.ndarray, objects: np.ndarray) -> np.ndarray:
        """A value for each of some objects, which are in ascending order, sorted graph by graph."""
        if not self.is_crowded:
            return values[np.lexsort((values, self.owners[objects]))]
        by_graph = np.split(values, np.searchsorted(objects, self.starts[1:-1]))
        return np.concatenate([np.sort(each) for each in by_graph])

    def take(self, graphs: np.ndarray) -> "Scenes":
        """Some graphs, given in ascending order."""
        taken = np.zeros(len(self), bool)
        taken[graphs] = True
        return replace(
            self, values=self.values[np.repeat(taken, self.sizes)], starts=np.cumsum([0, *self.sizes[graphs]])
        )

    def in_canonical_order(self) -> "Scenes":
        """The same graphs with their objects sorted, so that learning cannot depend on the order given."""
        # Sorting by each of hundreds of columns would be slow, so ties after the leading ones go by the row's bytes.
        rows = np.ascontiguousarray(self.values).view(f"V{self.values.shape[1] * self.values.itemsize}").ravel()
        order = np.argsort(rows)
        leading = self.values[order, :SORTED_COLUMNS]
        order = order[np.lexsort((*leading.T[::-1], self.owners[order]))]
        return replace(self, values=self.values[order])
