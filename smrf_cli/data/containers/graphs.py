"""A list of graphs, held as one table of objects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.names import find_name
from smrf_cli.errors import InputError, suggest
from smrf_cli.runs import runs

OBJECT, TIME, SOURCE, TARGET = "object", "time", "source", "target"
WEIGHT = "smrf_weight"  # among an item's `attrs`, so that it outlasts scikit-learn's splitting of a list


@dataclass(frozen=True, eq=False)
class Graphs(Sequence[Any]):
    """Graph g is the rows `starts[g]:starts[g + 1]` of `objects`, and likewise of `edges`.

    As an item, a graph is a DataFrame of objects; with edges, a pair of that and a DataFrame whose `source`
    and `target` hold values of the column `object`, or else the objects' positions from 0.
    """

    objects: pd.DataFrame
    starts: np.ndarray
    names: np.ndarray
    edges: "Graphs | None" = None
    weights: np.ndarray | None = None  # from `read_graphs`, for `fit`
    structures: np.ndarray | None = None  # of molecules: each in RDKit's bytes, from which it is drawn

    @classmethod
    def of(cls, graphs: Iterable[Any]) -> "Graphs":
        if isinstance(graphs, Graphs):
            return graphs
        listed = [] if hasattr(graphs, "columns") else list(graphs)
        if listed and all(isinstance(graph, tuple) and len(graph) == 2 and np.ndim(graph[0]) == 2 for graph in listed):
            objects, edges = zip(*listed, strict=True)
            return replace(cls.of(objects), edges=cls.of(edges))
        if not listed or any(isinstance(graph, tuple) or np.ndim(graph) != 2 for graph in listed):
            raise InputError(
                "Expected a list of graphs, each a DataFrame with one row per object, or a pair (objects, edges). "
                "`read_smiles` makes graphs of SMILES."
            )
        frames = [graph.to_pandas() if hasattr(type(graph), "to_pandas") else graph for graph in listed]
        frames = [graph if isinstance(graph, pd.DataFrame) else pd.DataFrame(graph) for graph in frames]
        objects = pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True).infer_objects()
        names = [str(name) for name in objects.columns]
        standard = {find_name(name, names): name for name in (OBJECT, TIME, SOURCE, TARGET)}
        objects.columns = [standard.get(name, name) for name in names]
        carried = [frame.attrs.get(WEIGHT) for frame in frames]
        weights = None if None in carried else np.array(carried)
        objects.attrs.pop(WEIGHT, None)
        return cls(objects, np.cumsum([0, *map(len, frames)]), np.arange(len(frames)), weights=weights)

    @classmethod
    def gather(cls, rows: pd.DataFrame, owners: np.ndarray, names: np.ndarray) -> "Graphs":
        """From rows in any order, and each one's graph as a place in `names`."""
        starts = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=len(names)))])
        return cls(rows.iloc[np.argsort(owners, kind="stable")], starts, names)

    @classmethod
    def join(cls, parts: Sequence["Graphs"]) -> "Graphs":
        objects = pd.concat([part.objects for part in parts], ignore_index=True)
        starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)]))
        edges = [part.edges for part in parts if part.edges]
        if 0 < len(edges) < len(parts):
            raise InputError("Only some of the files have edges. Give `edges:` one file for each, test files too.")
        names = np.concatenate([part.names for part in parts])
        drawable = [part.structures for part in parts if part.structures is not None]
        structures = np.concatenate(drawable) if len(drawable) == len(parts) else None
        return cls(objects, starts, names, cls.join(edges) if edges else None, structures=structures)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, int | np.integer):
            return self.take(np.arange(len(self))[index])
        graph = range(len(self))[index]
        objects = self.objects.iloc[self.starts[graph] : self.starts[graph + 1]]
        if self.weights is not None:
            objects.attrs = {WEIGHT: float(self.weights[graph])}
        return (objects, self.edges[graph]) if self.edges else objects

    @property
    def owners(self) -> np.ndarray:
        """Each row's graph."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def rows_named(self, names: Sequence[str]) -> np.ndarray:
        places = {str(name): place for place, name in enumerate(self.names)}
        if strangers := [name for name in names if name not in places]:
            raise InputError(f"There is no graph '{strangers[0]}'. {suggest(strangers[0], places)}")
        return np.array([places[name] for name in names])

    def take(self, graphs: np.ndarray) -> "Graphs":
        sizes = np.diff(self.starts)[graphs]
        starts = np.concatenate([[0], np.cumsum(sizes)])
        rows = runs(self.starts[graphs], sizes)
        edges = self.edges.take(graphs) if self.edges else None
        weights = None if self.weights is None else self.weights[graphs]
        structures = None if self.structures is None else self.structures[graphs]
        return Graphs(self.objects.iloc[rows], starts, self.names[graphs], edges, weights, structures)
