"""What a kind that learns from graphs is given."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.options import FileOptions, GraphOptions
from smrf_cli.data.reading.molecules import SMILES
from smrf_cli.errors import InputError, abridge
from smrf_cli.evaluation.dependence import Dependence
from smrf_cli.models.base import group_codes
from smrf_cli.models.weights import to_unit_mean

LABEL = "label"
# The keys that new data needs. Others may name the user's files.
_REMEMBERED = {
    "graph",
    "smiles",
    "key",
    "label",
    "object",
    "time",
    "attributes",
    "angles",
    "directed",
    "world_coordinates",
}


@dataclass(frozen=True, eq=False)
class GraphData:
    holds: ClassVar[str] = "graphs"

    graphs: Graphs
    targets: Targets  # a row for each graph
    # Only where the targets are one class for each graph: the levels, in the type that they were given in.
    classes: np.ndarray | None = None
    positive: int | None = None  # the class that holds the concept, if that is known
    groups: Any = None
    weights: np.ndarray | None = None  # one a graph; learners get them as `for_learning` leaves them
    distance: str | None = None  # between series
    options: GraphOptions = field(default_factory=lambda: GraphOptions.model_validate({}))
    order: np.ndarray | None = None  # these two as `Dependence` takes them
    coordinates: np.ndarray | None = None

    @property
    def dependence(self) -> Dependence:
        return Dependence(group_codes(self.groups, len(self.graphs)), self.order, self.coordinates)

    @classmethod
    def of_labels(
        cls, graphs: Graphs, labels: np.ndarray, classes: np.ndarray, name: str = LABEL, **others: Any
    ) -> Self:
        """`classes` are in order, and hold every label."""
        codes = np.searchsorted(classes, labels).astype(np.float64)
        column = Table(codes[:, None], [name], {name: [str(each) for each in classes]})
        return cls(graphs, Targets.of(column, ()), classes, **others)

    @property
    def class_codes(self) -> np.ndarray:
        assert self.classes is not None
        return self.targets.classes.indices.astype(np.int64)

    def require_classes(self, kind: str) -> np.ndarray:
        if self.classes is None:
            raise InputError(
                f"{kind} needs one class for each graph, without gaps, but the targets are: "
                f"{abridge(self.targets.schema.names)}. Use smrf_forest or rules, which take any targets."
            )
        return self.classes

    @property
    def reading(self) -> GraphOptions:
        """What a model remembers, to read new data as this was read."""
        keys = self.options.model_dump(include={*_REMEMBERED, *FileOptions.model_fields})
        if self.graphs.structures is not None:
            keys["smiles"] = self.options.smiles or SMILES
        return GraphOptions.model_validate(keys)

    def take(self, rows: np.ndarray) -> Self:
        by_graph = {name: getattr(self, name) for name in ("groups", "weights", "order", "coordinates")}
        taken = {name: each[rows] for name, each in by_graph.items() if each is not None}
        return replace(self, graphs=self.graphs.take(rows), targets=self.targets.take(rows), **taken)

    def for_learning(self) -> Self:
        """Without graphs of weight 0. The others' weights have a mean of 1, or are None if they are all equal."""
        if self.weights is None:
            return self
        counted = np.flatnonzero(self.weights)
        if self.classes is not None and len(absent := np.delete(self.classes, self.class_codes[counted])):
            raise InputError(
                f"every training graph with the label '{absent[0]}' has a weight of zero. Give some a weight above it."
            )
        if not self.targets.informative[counted].any():
            raise InputError("every training graph with a target has a weight of zero. Give some a weight above it.")
        weights = to_unit_mean(self.weights[counted])
        return replace(self.take(counted), weights=weights if np.ptp(weights) else None)
