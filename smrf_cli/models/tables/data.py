"""What a kind that learns from tables is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.models.tables.structures import Distance


@dataclass(frozen=True, eq=False)
class TableData:
    """Columns have three roles: `features` are tested, `clustered` ones made alike, and `targets` predicted."""

    features: Table
    targets: Targets
    clustered: Targets | None = None  # the targets, if not given
    weights: np.ndarray | None = None
    groups: Any = None
    distance: Distance | None = None  # between series; or a function, between `structures`
    structures: Sequence[Any] | None = None

    def row_weights(self) -> np.ndarray:
        """0 for rows without any target. The others are scaled to a mean of 1, since they count as rows do."""
        weights = self.targets.informative * (1.0 if self.weights is None else self.weights)
        if self.weights is None or not weights.any():
            return weights
        # Single precision drops the last bits, in which two scales of the same weights differ, and which break ties.
        return (weights / weights[weights > 0].mean()).astype(np.float32).astype(np.float64)
