"""What a model learns from its own held-out scores."""

from typing import Annotated, Self

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.models.storage.deferred import Deferred, stored_when_made
from smrf_cli.models.storage.fields import Stored, require
from smrf_cli.models.tables.held_out import HeldOut


class Calibration(Stored):
    rows: int  # that were held out

    @classmethod
    def of(cls, held_out: HeldOut, seed: int) -> Self:
        return cls.model_construct(rows=len(held_out.weights))

    def check(self, features: int, schema: TargetSchema) -> None:
        require(self.rows >= 0, "a count is negative")


DeferredCalibration = Annotated[Deferred[Calibration], stored_when_made(Calibration)]
