"""A list of graphs, held as one table of objects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
import pandas as pd

from smrf_cli.errors import InputError


@dataclass(frozen=True, eq=False)
class Graphs(Sequence[pd.DataFrame]):
    """Graph g is the rows `starts[g]:starts[g + 1]` of `objects`."""

    objects: pd.DataFrame
    starts: np.ndarray
    names: np.ndarray

    @classmethod
    def of(cls, graphs: Iterable[Any]) -> "Graphs":
        if isinstance(graphs, Graphs):
            return graphs
        listed = [] if isinstance(graphs, pd.DataFrame) else list(graphs)
        if not listed or any(np.ndim(graph) != 2 for graph in listed):
            raise InputError("Expected a list of graphs, each a DataFrame with one row per object.")
        frames = [graph if isinstance(graph, pd.DataFrame) else pd.DataFrame(graph) for graph in listed]
        objects = pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)
        starts = np.cumsum([0, *map(len, frames)])
        return cls(objects.infer_objects().rename(columns=str), starts, np.arange(len(frames)))

    @classmethod
    def join(cls, parts: Sequence["Graphs"]) -> "Graphs":
        objects = pd.concat([part.objects for part in parts], ignore_index=True)
        starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)]))
        return cls(objects, starts, np.concatenate([part.names for part in parts]))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @overload
    def __getitem__(self, index: int) -> pd.DataFrame: ...
    @overload
    def __getitem__(self, index: slice) -> "Graphs": ...
    def __getitem__(self, index: int | slice) -> "pd.DataFrame | Graphs":
        if isinstance(index, slice):
            return self.take(np.arange(len(self))[index])
        graph = range(len(self))[index]
        return self.objects.iloc[self.starts[graph] : self.starts[graph + 1]]

    def take(self, graphs: np.ndarray) -> "Graphs":
        rows, starts = take_runs(self.starts, graphs)
        return Graphs(self.objects.iloc[rows], starts, self.names[graphs])


def take_runs(starts: np.ndarray, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of some runs of a table, and where those runs start among them."""
    sizes = np.diff(starts)[runs]
    new_starts = np.concatenate([[0], np.cumsum(sizes)])
    return np.repeat(starts[runs] - new_starts[:-1], sizes) + np.arange(new_starts[-1]), new_starts
