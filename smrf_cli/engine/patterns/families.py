"""Patterns that share a relation and a lens, and are therefore counted in one pass.

A lens is a few traits. It sorts all objects into kinds, so each tuple of related objects fits exactly one pattern.
Patterns are told apart by a 64-bit hash of their codes: among a million, a collision has a chance of 1 in 40 million.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import sparse

from smrf_cli.engine.patterns.population import UNKNOWN, Population
from smrf_cli.engine.patterns.relations import Relation, Tuples

# count: the objects that fit a pattern as its first. share: those, over all objects. portion: those, over the
# objects of the first one's kind. neighbours: the tuples that fit, over the objects of that kind.
Measure = Literal["count", "share", "portion", "neighbours"]
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio (Knuth's multiplicative hashing)
HALF_WORD = np.uint64(32)


@dataclass(frozen=True, eq=False)
class Family:
    relation: Relation
    lens: tuple[int, ...]
    measure: Measure
    kinds: np.ndarray  # int32 (patterns, objects in a tuple, traits in the lens)
    ties: np.ndarray  # int32 (patterns, ties of a tuple)

    def __len__(self) -> int:
        return len(self.kinds)

    @classmethod
    def found_in(
        cls, population: Population, relation: Relation, tuples: Tuples, lens: tuple[int, ...], measure: Measure
    ) -> "tuple[Family, np.ndarray]":
        """Every pattern that occurs, with the number of graphs that it occurs in."""
        traits = population.traits[:, lens]
        keys = _keys(_hashed(traits)[tuples.objects], tuples.ties)
        _, examples, patterns = np.unique(keys, return_index=True, return_inverse=True)
        occurrences = _tally(patterns, population.owners[tuples.objects[:, 0]], (len(examples), len(population)))
        family = cls(relation, lens, measure, traits[tuples.objects[examples]], tuples.ties[examples])
        known = (family.kinds != UNKNOWN).all(axis=(1, 2)) & (family.ties != UNKNOWN).all(axis=1)
        return family.take(known), np.diff(occurrences.indptr)[known]

    def take(self, patterns: np.ndarray) -> "Family":
        return replace(self, kinds=self.kinds[patterns], ties=self.ties[patterns])

    def kind_frequencies(self, population: Population) -> np.ndarray:
        """(patterns, objects in a tuple): how many objects are of each one's kind. Each kind must occur."""
        kinds, counts = np.unique(_hashed(population.traits[:, self.lens]), return_counts=True)
        return counts[np.searchsorted(kinds, _hashed(self.kinds))]

    @cached_property
    def _keys(self) -> np.ndarray:
        return _keys(_hashed(self.kinds), self.ties)

    def fitted_by(self, population: Population, tuples: Tuples) -> np.ndarray:
        """Each tuple's pattern, or -1."""
        return _places(_keys(_hashed(population.traits[:, self.lens])[tuples.objects], tuples.ties), self._keys)

    def values(self, population: Population, tuples: Tuples) -> sparse.csr_array:
        """(graphs, patterns). A graph without objects of the first kind has a portion, and neighbours, of 0."""
        patterns = self.fitted_by(population, tuples)
        fits = patterns >= 0
        by_object = _tally(tuples.objects[fits, 0], patterns[fits], (population.object_count, len(self)))
        if self.measure != "neighbours":
            by_object.data[:] = 1
        objects = np.arange(population.object_count)
        totals = _tally(population.owners, objects, (len(population), len(objects))) @ by_object
        graphs = np.repeat(np.arange(len(population)), np.diff(totals.indptr))
        if self.measure == "share":
            totals.data /= population.sizes[graphs]
        elif self.measure != "count":
            totals.data /= self._first_kind_counts(population)[graphs, totals.indices]
        return totals

    def _first_kind_counts(self, population: Population) -> np.ndarray:
        """(graphs, patterns)."""
        kinds, of_patterns = np.unique(_hashed(self.kinds[:, 0]), return_inverse=True)
        of_objects = _places(_hashed(population.traits[:, self.lens]), kinds)
        known = of_objects >= 0
        counts = _tally(population.owners[known], of_objects[known], (len(population), len(kinds)))
        return counts.toarray()[:, of_patterns]


def by_family(marks: np.ndarray, families: Sequence[Family]) -> Iterator[tuple[Family, np.ndarray]]:
    """Each with its own of the marks, which start with those of all their patterns."""
    return zip(families, np.split(marks, np.cumsum([len(family) for family in families], dtype=int)), strict=False)


def _hashed(codes: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    hashes = np.ones(codes.shape[:-1], np.uint64)
    for column in np.moveaxis(codes, -1, 0):
        _mix(hashes, column)
    return hashes


def _keys(kinds: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """Of tuples, from their objects' hashed kinds."""
    keys = _hashed(ties)
    for column in kinds.T:
        _mix(keys, column)
    return keys


def _mix(hashes: np.ndarray, column: np.ndarray) -> None:
    hashes *= MULTIPLIER
    hashes += column.astype(np.uint64, copy=False)
    hashes *= MULTIPLIER
    hashes ^= hashes >> HALF_WORD


def _places(keys: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Of each key among the known ones, or -1."""
    order = np.argsort(known)
    places = order[np.searchsorted(known[order], keys).clip(max=len(known) - 1)]
    return np.where(known[places] == keys, places, -1)


def _tally(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)
