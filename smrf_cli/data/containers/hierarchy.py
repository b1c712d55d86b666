"""Classes arranged in a tree or a directed acyclic graph."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from statistics import fmean

import numpy as np
from scipy import sparse

from smrf_cli.errors import InputError

ROOT = "root"  # stands above the top classes, and is not one of them
_COMBINATIONS = {"mean": fmean, "sum": sum, "min": min, "max": max}


@dataclass(frozen=True)
class Hierarchy:
    """Class names, and each one's parents by position. Top classes have none."""

    names: list[str]
    parents: list[list[int]]

    @classmethod
    def from_paths(cls, paths: Iterable[str], separator: str = "/") -> "Hierarchy":
        """A tree, where a class is its whole path: `a/x` and `b/x` are two classes."""
        listed = list(paths)
        implied = (
            separator.join(path.split(separator)[:depth])
            for path in listed
            for depth in range(1, path.count(separator) + 1)
        )
        places = {name: place for place, name in enumerate(dict.fromkeys(chain(listed, implied)))}
        parents = [[places[name.rpartition(separator)[0]]] if separator in name else [] for name in places]
        return cls(list(places), parents)

    @classmethod
    def from_edges(cls, edges: Iterable[tuple[str, str]], names: Sequence[str] = ()) -> "Hierarchy":
        """A graph of (parent, child) pairs, where a class is its name. `names` come first, in their order."""
        listed = list(dict.fromkeys(edges))
        every = dict.fromkeys(chain(names, (name for edge in listed for name in edge if name != ROOT)))
        places = {name: place for place, name in enumerate(every)}
        parents: list[list[int]] = [[] for _ in places]
        for parent, child in listed:
            if parent in places and child in places:
                parents[places[child]].append(places[parent])
        hierarchy = cls(list(places), parents)
        hierarchy.top_down  # noqa: B018 (raises on a cycle)
        return hierarchy

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    @cached_property
    def top_down(self) -> list[int]:
        """The classes, each after all its parents."""
        try:
            return list(TopologicalSorter(dict(enumerate(self.parents))).static_order())
        except CycleError as error:
            cycle = " -> ".join(self.names[place] for place in error.args[1])
            raise InputError(f"the hierarchy has a cycle: {cycle}. Remove one of these edges.") from None

    @property
    def is_tree(self) -> bool:
        return all(len(parents) < 2 for parents in self.parents)

    @cached_property
    def depths(self) -> np.ndarray:
        """By the shortest way down; top classes are at 1."""
        depths = [1] * len(self.names)
        for place in self.top_down:
            depths[place] += min((depths[parent] for parent in self.parents[place]), default=0)
        return np.array(depths)

    @cached_property
    def _lineages(self) -> sparse.csr_array:
        lineages: list[set[int]] = [set() for _ in self.names]
        for place in self.top_down:
            lineages[place] = {place}.union(*(lineages[parent] for parent in self.parents[place]))
        return indicator_matrix(lineages, len(self.names))

    def close(self, labels: sparse.csr_array) -> sparse.csr_array:
        """The labels with all their ancestors."""
        closed = sparse.csr_array(labels.astype(bool) @ self._lineages)
        closed.sort_indices()
        return closed

    def weights(self, w0: float, combination: str) -> np.ndarray:
        """Top classes weigh 1, and any other w0 times a combination of its parents' weights."""
        weights = [1.0] * len(self.names)
        for place in self.top_down:
            if self.parents[place]:
                weights[place] = w0 * _COMBINATIONS[combination](weights[parent] for parent in self.parents[place])  # type: ignore[operator]
        return np.array(weights)

    def cap(self, scores: np.ndarray) -> None:
        """Lower each class's scores to its parents', in place."""
        for place in self.top_down:
            for parent in self.parents[place]:
                np.minimum(scores[:, place], scores[:, parent], out=scores[:, place])


def indicator_matrix(rows: Sequence[Iterable[int]], width: int) -> sparse.csr_array:
    listed = [sorted(set(row)) for row in rows]
    columns = np.fromiter(chain.from_iterable(listed), np.int32)
    starts = np.cumsum([0, *map(len, listed)])
    return sparse.csr_array((np.ones(len(columns), bool), columns, starts), shape=(len(rows), width))
