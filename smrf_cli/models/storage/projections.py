"""Linear and kernel ridge regressions as a model file holds them."""

from typing import Annotated, Self

from smrf_cli.engine.pct.projections import Projection
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, stored_as


class StoredProjection(Stored):
    columns: fields.Indices  # the feature behind each input
    scaling: fields.FloatMatrix  # by input: the level that it marks or NaN; its mean; 1 over its spread
    fences: fields.FloatMatrix  # by input: the lower fence; the least and the greatest ordinary value; the upper fence
    linear: fields.FloatMatrix  # coefficients: (inputs, outputs)
    centres: fields.FloatMatrix  # of the kernel: (rows, inputs)
    kernel: fields.Floats  # its rate and exponent
    dual: fields.FloatMatrix  # its coefficients: (rows, outputs)

    @classmethod
    def of(cls, projection: Projection) -> Self:
        return cls.model_construct(**{name: getattr(projection, name) for name in cls.model_fields})

    def restore(self) -> Projection:
        return Projection(**dict(self))


Ridges = Annotated[Projection, stored_as(StoredProjection)]
