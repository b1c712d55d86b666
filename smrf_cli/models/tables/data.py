"""What a kind for tables is given, to learn from or to predict."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.formats.frames import frame_sheet
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.reading.new_data import typed_like
from smrf_cli.data.typing.cells import Notation, Origin
from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.errors import InputError
from smrf_cli.evaluation.dependence import Dependence
from smrf_cli.models.base import group_codes
from smrf_cli.models.tables.structures import Distance
from smrf_cli.models.weights import to_unit_mean


@dataclass(frozen=True, eq=False)
class TableData:
    """Columns have three roles: `features` are tested, `clustered` ones made alike, and `targets` predicted."""

    holds: ClassVar[str] = "tables"

    features: Table
    targets: Targets
    clustered: Targets | None = None  # the targets, if not given
    weights: np.ndarray | None = None
    groups: Any = None
    distance: Distance | None = None  # between series; or a function, between `structures`
    structures: Sequence[Any] | None = None
    order: np.ndarray | None = None  # these two as `Dependence` takes them
    coordinates: np.ndarray | None = None
    # Filled and read by models with one seed and equal `growing_settings`, so that each forest is grown once.
    grown: dict[Hashable, Any] | None = None

    @cached_property
    def dependence(self) -> Dependence:
        return Dependence(group_codes(self.groups, len(self.features)), self.order, self.coordinates)

    def inner_folds(self, count: int, seed: int) -> list[Fold]:
        """Of the rows with targets. A fold need not train on all that it does not test, nor is every row tested."""
        return self.dependence.inner_folds(self.row_weights(), count, seed)

    def row_weights(self) -> np.ndarray:
        """0 for rows without any target. The others are scaled to a mean of 1, since they count as rows do."""
        return self.targets.informative * self.all_weights()

    def all_weights(self) -> np.ndarray:
        """On the scale of `row_weights`, for rows without targets too."""
        if self.weights is None:
            return np.ones(len(self.targets))
        counted = self.targets.informative & (self.weights > 0)
        return to_unit_mean(self.weights, counted) if counted.any() else self.weights


def has_subsets(features: Table) -> np.ndarray:
    """Marks the features that are tested by subsets of their categories. Two categories need only a threshold."""
    return np.array([len(features.levels.get(name, ())) > 2 for name in features.names])


def feature_values(examples: Any, known: Table) -> Matrix:
    """A table, frame or matrix as the kernels need it, which check no bounds. Names and categories are matched."""
    if isinstance(examples, Table) and examples.names == known.names:
        return examples.recoded(known.levels).values
    if isinstance(examples, Table):
        return typed_like(Sheet.of_table(Origin("X"), Notation(), examples), known, lambda: known.names).values
    if isinstance(examples, pd.DataFrame):
        return typed_like(frame_sheet(examples), known, lambda: known.names).values
    values = sparse.csr_array(examples, dtype=float) if sparse.issparse(examples) else np.asarray(examples, float)
    if values.ndim != 2 or values.shape[1] != len(known.names):
        raise InputError(f"X has the shape {values.shape}, but the model is expecting {len(known.names)} features.")
    return values
