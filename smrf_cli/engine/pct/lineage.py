"""A tree's nodes by depth, for sums that run up or down it a level at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.kernels.layout import LEAF
from smrf_cli.engine.pct.ranks import Matrix


class Margins(NamedTuple):
    """By node: what a test's rows hold of its feature. A side without a known value has an infinite bound."""

    below: np.ndarray  # the greatest value that goes left
    above: np.ndarray  # the least that goes right
    met_missing: np.ndarray


@dataclass(frozen=True, eq=False)
class Lineage:
    nodes: np.ndarray  # NODE, of one tree

    @cached_property
    def tests_by_depth(self) -> list[np.ndarray]:
        levels = []
        level = np.zeros(1, np.int64)
        while len(tests := level[self.nodes["feature"][level] != LEAF]):
            levels.append(tests)
            left = self.nodes["child"][tests]
            level = np.concatenate([left, left + 1])
        return levels

    @cached_property
    def leaf_nodes(self) -> np.ndarray:
        """In the order in which the forest stores their values."""
        places = np.flatnonzero(self.nodes["feature"] == LEAF)
        return places[np.argsort(self.nodes["child"][places])]

    def totals(self, by_leaf: np.ndarray) -> np.ndarray:
        """For each node, the sum over its leaves, which are given in the order of `leaf_nodes`."""
        totals = np.zeros((len(self.nodes), *by_leaf.shape[1:]), by_leaf.dtype)
        totals[self.leaf_nodes] = by_leaf
        for tests in reversed(self.tests_by_depth):
            left = self.nodes["child"][tests]
            totals[tests] = totals[left] + totals[left + 1]
        return totals

    @cached_property
    def leaf_counts(self) -> np.ndarray:
        return self.totals(np.ones(len(self.leaf_nodes), np.int64))

    def leaves_before(self, left_first: np.ndarray) -> np.ndarray:
        """For each node, the leaves that a reader meets before its own, who takes the marked tests' left side first."""
        before = np.zeros(len(self.nodes), np.int64)
        for tests in self.tests_by_depth:
            first = self.nodes["child"][tests] + ~left_first[tests]
            second = self.nodes["child"][tests] + left_first[tests]
            before[first] = before[tests]
            before[second] = before[tests] + self.leaf_counts[first]
        return before

    def margins(self, values: Matrix, rows: np.ndarray, leaves: np.ndarray) -> Margins:
        """Of some rows, which climb from the leaves that they reach, so that only the kernels decide where rows go."""
        tests = np.flatnonzero(self.nodes["feature"] != LEAF)
        left = self.nodes["child"][tests]
        parents = np.zeros(len(self.nodes), np.int64)
        parents[left] = parents[left + 1] = tests
        parent_features = self.nodes["feature"][parents]
        least = np.full(len(self.nodes), np.inf)
        greatest = np.full(len(self.nodes), -np.inf)
        met_missing = np.zeros(len(self.nodes), bool)
        at = self.leaf_nodes[leaves]
        while (climbing := at > 0).any():
            rows = rows[climbing]
            at = at[climbing]
            cells = np.asarray(values[rows, parent_features[at]]).ravel()
            known = ~np.isnan(cells)
            np.minimum.at(least, at, np.where(known, cells, np.inf))
            np.maximum.at(greatest, at, np.where(known, cells, -np.inf))
            at = parents[at]
            met_missing[at[~known]] = True
        margins = Margins(np.full(len(self.nodes), -np.inf), np.full(len(self.nodes), np.inf), met_missing)
        margins.below[tests] = greatest[left]
        margins.above[tests] = least[left + 1]
        return margins
