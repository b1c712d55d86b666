"""The ends of prediction intervals."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.data.typing.dates import MICROSECONDS, to_typed


class Bounds(NamedTuple):
    """Each is (rows, numeric targets)."""

    low: np.ndarray
    high: np.ndarray

    def frame(self, schema: TargetSchema) -> pd.DataFrame:
        """`TARGET_low` and `TARGET_high`, target by target."""
        columns = {}
        for place, name in enumerate(schema.of_kind("numeric")):
            for side, bounds in self._asdict().items():
                column = bounds[:, place]
                if (kind := schema.types.get(name)) in MICROSECONDS:
                    column = to_typed(np.where(np.isinf(column), np.nan, column), kind, "s")
                columns[f"{name}_{side}"] = column
        return pd.DataFrame(columns)


