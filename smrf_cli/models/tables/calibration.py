"""What a model learns from its own held-out scores."""

from typing import Annotated, Self

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.models.decisions import Thresholds, may_have_thresholds
from smrf_cli.models.storage.deferred import Deferred, stored_when_made
from smrf_cli.models.storage.fields import Stored, require
from smrf_cli.models.tables.held_out import HeldOut
from smrf_cli.models.tables.intervals import Intervals


class Calibration(Stored):
    rows: int  # that were held out
    intervals: Intervals | None = None  # of the numeric targets
    thresholds: Thresholds | None = None

    @classmethod
    def of(cls, held_out: HeldOut, seed: int, is_even: bool = False, jobs: int = 1) -> Self:
        """`is_even` gives all rows' intervals one width."""
        intervals = Intervals.of(held_out, seed, is_even, jobs) if held_out.targets.schema.numeric_count else None
        thresholds = None
        if may_have_thresholds(held_out.targets.schema):
            thresholds = Thresholds.learn(held_out.targets, held_out.scores, held_out.weights)
        return cls.model_construct(rows=len(held_out.weights), intervals=intervals, thresholds=thresholds)

    def check(self, features: int, schema: TargetSchema) -> None:
        require(self.rows >= 0, "a count is negative")
        require((self.intervals is None) == (not schema.numeric_count), "the intervals do not suit the targets")
        if self.intervals:
            self.intervals.check(features, schema.numeric_count)
        if self.thresholds:
            self.thresholds.check(schema)


DeferredCalibration = Annotated[Deferred[Calibration], stored_when_made(Calibration)]
