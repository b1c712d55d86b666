"""The objects of many graphs, as patterns see them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from smrf_cli.runs import runs

UNKNOWN = np.iinfo(np.int32).min  # the code of a missing value, which fits no pattern
BLOCK_OBJECTS = 10_000  # whose relations are held at once; a bound on memory


@dataclass(frozen=True, eq=False)
class Population:
    """Graph g owns the objects `starts[g]:starts[g + 1]`."""

    starts: np.ndarray
    traits: np.ndarray  # int32 (objects, traits): categories, small whole numbers and ranges, as codes
    numbers: np.ndarray  # (objects, numbers); NaN is missing
    places: np.ndarray  # (objects, dimensions); there may be none
    sources: np.ndarray  # of links, ascending. A link without a direction is listed both ways.
    targets: np.ndarray
    link_traits: np.ndarray  # int32 (links, traits)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def object_count(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def owners(self) -> np.ndarray:
        """Each object's graph."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def link_starts(self) -> np.ndarray:
        """Object i is the source of the links `link_starts[i]:link_starts[i + 1]`."""
        return np.searchsorted(self.sources, np.arange(self.object_count + 1))

    def known_places(self, graph: int) -> np.ndarray:
        places = self.places[self.starts[graph] : self.starts[graph + 1]]
        return places[np.isfinite(places).all(axis=1)]

    def take(self, graphs: np.ndarray) -> "Population":
        objects = runs(self.starts[graphs], self.sizes[graphs])
        first_links = self.link_starts[self.starts]
        link_counts = np.diff(first_links)[graphs]
        links = runs(first_links[graphs], link_counts)
        starts = np.append(0, np.cumsum(self.sizes[graphs]))
        shifts = np.repeat(starts[:-1] - self.starts[graphs], link_counts)
        return Population(
            starts,
            self.traits[objects],
            self.numbers[objects],
            self.places[objects],
            self.sources[links] + shifts,
            self.targets[links] + shifts,
            self.link_traits[links],
        )

    def blocks(self) -> Iterator[np.ndarray]:
        """Runs of graphs with about `BLOCK_OBJECTS` objects."""
        ends = np.flatnonzero(np.diff(self.starts[:-1] // BLOCK_OBJECTS)) + 1
        return (np.arange(first, end) for first, end in pairwise([0, *ends, len(self)]))
