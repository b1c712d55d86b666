"""Graphs as the kernels see them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

AttributeKind = Literal["vector", "category"]


class Attribute(NamedTuple):
    """A run of adjacent columns of `Scenes.values`."""

    name: str
    kind: AttributeKind
    column: int
    width: int


@dataclass(frozen=True)
class Scenes:
    """The objects of all graphs. Graph g owns the rows `starts[g]:starts[g + 1]`."""

    values: np.ndarray  # float64 (objects, columns), C order; NaN is missing, categories are codes
    starts: np.ndarray  # int64 (graphs + 1,)
    attributes: tuple[Attribute, ...]

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def incomplete(self) -> frozenset[Attribute]:
        """The attributes that some object lacks."""
        gaps = np.isnan(self.values).any(axis=0)
        return frozenset(each for each in self.attributes if gaps[each.column : each.column + each.width].any())

    @cached_property
    def jumble(self) -> "Scenes":
        """Small graphs of objects drawn from anywhere, to show what coincidence alone produces."""
        objects = np.random.default_rng(0).integers(len(self.values), size=1000)
        return Scenes(self.values[objects], np.arange(0, len(objects) + 1, 4), self.attributes)

    def in_canonical_order(self) -> "Scenes":
        """The same graphs with their objects sorted, so that learning cannot depend on the order given."""
        owners = np.repeat(np.arange(len(self)), self.sizes)
        order = np.lexsort((*self.values.T[:8], owners))
        return Scenes(self.values[order], self.starts, self.attributes)
