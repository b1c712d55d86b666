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
        ends = {side: end_frame(schema, own) for side, own in self._asdict().items()}
        return pd.DataFrame({f"{name}_{side}": ends[side][name] for name in schema.of_kind("numeric") for side in ends})


def end_frame(schema: TargetSchema, ends: np.ndarray) -> pd.DataFrame:
    """One end for each numeric target, in its own type. A date cannot be infinite, and is then left empty."""
    frame = pd.DataFrame(ends, columns=schema.of_kind("numeric"))
    for name, kind in schema.types.items():
        if kind in MICROSECONDS:
            frame[name] = to_typed(np.where(np.isinf(frame[name]), np.nan, frame[name]), kind, "s")
    return frame
