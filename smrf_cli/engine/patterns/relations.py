"""How a pattern's first object stands to its others. Each relation lists all tuples of objects that are so related."""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from scipy import sparse

from smrf_cli.engine.patterns.population import Population
from smrf_cli.errors import InputError
from smrf_cli.runs import runs

MOST_TUPLES = 3 * 10**7  # at once, which take about 2 GB
MOST_LINKS = 3  # along which a pattern nests
LONGEST_PATH = 16


class TooManyTuplesError(InputError):
    """Fewer graphs at a time may still be within the limit."""


class Tuples(NamedTuple):
    objects: np.ndarray  # (tuples, the relation's `size`)
    ties: np.ndarray  # (tuples, any number): codes of what joins them, such as the links' categories

    @classmethod
    def plain(cls, *objects: np.ndarray) -> "Tuples":
        return cls(np.column_stack(objects), np.empty((len(objects[0]), 0), np.int32))


@dataclass(frozen=True)
class Alone:
    size: ClassVar[int] = 1
    name: Literal["alone"] = "alone"

    def tie_count(self, link_traits: int) -> int:
        return 0

    def tuples(self, population: Population) -> Tuples:
        return Tuples.plain(np.arange(population.object_count))


@dataclass(frozen=True)
class Along:
    """Each object is linked to the next, and none comes twice."""

    links: int
    typed: bool = True  # the links' traits are the ties
    name: Literal["along"] = "along"

    @property
    def size(self) -> int:
        return self.links + 1

    def tie_count(self, link_traits: int) -> int:
        return self.links * link_traits if self.typed else 0

    def tuples(self, population: Population) -> Tuples:
        link_traits = population.link_traits if self.typed else population.link_traits[:, :0]
        degrees = np.diff(population.link_starts)
        objects, ties = Alone().tuples(population)
        for _ in range(self.links):
            ends = objects[:, -1]
            _refuse_too_many(degrees[ends].sum(), population, "chains of links")
            extended = np.repeat(np.arange(len(objects)), degrees[ends])
            links = runs(population.link_starts[ends], degrees[ends])
            is_new = (objects[extended] != population.targets[links, None]).all(axis=1)
            extended = extended[is_new]
            links = links[is_new]
            objects = np.column_stack([objects[extended], population.targets[links]])
            ties = np.column_stack([ties[extended], link_traits[links]])
        return Tuples(objects, ties)


@dataclass(frozen=True)
class Apart:
    """The shortest path between two objects has from 2 to `longest` links. Its length is the tie."""

    size: ClassVar[int] = 2
    longest: int
    name: Literal["apart"] = "apart"

    def tie_count(self, link_traits: int) -> int:
        return 1

    def tuples(self, population: Population) -> Tuples:
        search = PathSearch(population)
        _, *layers = (search.step().nonzero() for _ in range(self.longest))
        lengths = np.repeat(np.arange(2, self.longest + 1, dtype=np.int32), [len(firsts) for firsts, _ in layers])
        return Tuples(np.concatenate([np.column_stack(layer) for layer in layers]).astype(np.int64), lengths[:, None])


class PathSearch:
    """Breadth first, from all objects at once."""

    def __init__(self, population: Population) -> None:
        count = population.object_count
        self._population = population
        self._degrees = np.diff(population.link_starts)
        marks = np.ones(len(population.targets), bool)
        self._linked = sparse.csr_array((marks, population.targets, population.link_starts), (count, count))
        self._frontier = sparse.csr_array(sparse.identity(count, bool))
        self._reached = self._frontier

    @property
    def effort(self) -> int:
        """At least as many as the pairs that are reached after the next step."""
        return int(self._reached.nnz + self._degrees[self._frontier.indices].sum())

    def step(self) -> sparse.csr_array:
        """The pairs that are one link further apart than the last."""
        _refuse_too_many(self.effort, self._population, "paths")
        self._frontier = (self._frontier @ self._linked) > self._reached
        self._reached = self._reached + self._frontier
        return self._frontier


@dataclass(frozen=True)
class Within:
    """Two objects lie at most `radius` apart. A k-d tree finds them, so the cost is linear in objects and pairs."""

    size: ClassVar[int] = 2
    radius: float
    name: Literal["within"] = "within"

    def tie_count(self, link_traits: int) -> int:
        return 0

    def tuples(self, population: Population) -> Tuples:
        from scipy.spatial import KDTree  # slow to import

        placed = np.flatnonzero(np.isfinite(population.places).all(axis=1))
        # One more axis keeps the graphs out of each other's reach.
        index = KDTree(np.column_stack([population.places[placed], 2 * self.radius * population.owners[placed]]))
        if (population.sizes.astype(float) ** 2).sum() > MOST_TUPLES:
            _refuse_too_many(index.count_neighbors(index, self.radius), population, "pairs of near objects")
        one, other = placed[index.query_pairs(self.radius, output_type="ndarray")].T
        return Tuples.plain(np.concatenate([one, other]), np.concatenate([other, one]))


@dataclass(frozen=True)
class Below:
    """The first object has less of a number than the second, which may lie anywhere in its graph."""

    size: ClassVar[int] = 2
    number: int  # its place among the population's
    name: Literal["below"] = "below"

    def tie_count(self, link_traits: int) -> int:
        return 0

    def tuples(self, population: Population) -> Tuples:
        firsts, seconds = all_pairs(population).T
        values = population.numbers[:, self.number]
        holds = values[firsts] < values[seconds]
        return Tuples.plain(firsts[holds], seconds[holds])


Relation = Alone | Along | Apart | Within | Below


def all_pairs(population: Population) -> np.ndarray:
    """Of two objects of one graph, both ways round."""
    partners = population.sizes[population.owners]
    _refuse_too_many(partners.sum(), population, "pairs of objects")
    firsts = np.repeat(np.arange(population.object_count), partners)
    seconds = runs(population.starts[population.owners], partners)
    return np.column_stack([firsts, seconds])[firsts != seconds]


def _refuse_too_many(count: int, population: Population, what: str) -> None:
    if count > MOST_TUPLES:
        raise TooManyTuplesError(
            f"A graph of {population.sizes.max():,} objects would need about {count:.0e} {what}, past the limit of "
            f"{MOST_TUPLES:.0e}. Split it, or train on graphs as large and as dense as it is."
        )
