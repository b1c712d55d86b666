"""`smrf predict --map`: which columns of the predictions are drawn, and under which titles."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import click
import pandas as pd

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.data.names import select_names
from smrf_cli.data.options import NewDataOptions
from smrf_cli.errors import InputError, abridge
from smrf_cli.files import atomic_write
from smrf_cli.models.base import Model
from smrf_cli.models.predictions import PredictionOptions
from smrf_cli.models.tables.model import TableModel
from smrf_cli.report.figure import Picture
from smrf_cli.report.map_picture import Layer, draw_maps

USUAL_TARGETS = 4  # fill one row
MOST_TARGETS = 24


@dataclass(frozen=True)
class MapRequest:
    """What can be checked before anything is predicted."""

    schema: TargetSchema
    coordinates: list[str]
    targets: list[str]  # none, if the user named none
    out: Path
    file_format: str

    @classmethod
    def of(cls, model: Model, given: NewDataOptions, patterns: tuple[str, ...], out: Path, file_format: str) -> Self:
        if not isinstance(model, TableModel):
            raise InputError("--map is for tables, but this model reads graphs. Leave it out.")
        if not (coordinates := given.coordinates or model.reading.coordinates):
            raise InputError(
                "--map needs coordinates, and the model was trained without. Add `coordinates: [x, y]` to the spec, or "
                "name this file's with --set 'coordinates=[x, y]'."
            )
        targets = select_names(patterns, model.targets.names, "the model's targets", "--map-target")
        if len(targets) > MOST_TARGETS:
            raise InputError(f"--map-target names {len(targets):,} targets, and {MOST_TARGETS} fit. Name fewer.")
        return cls(model.targets, coordinates, targets, out, file_format)

    def check(self, predictions: pd.DataFrame, data: Path) -> None:
        if absent := [name for name in self.coordinates if name not in predictions]:
            raise InputError(
                f"{data}: --map needs the column '{absent[0]}'. Add it, or name others with --set 'coordinates=[A, B]'."
            )
        if predictions[self.coordinates].isna().any(axis=1).all():
            raise InputError(f"{data}: no row has both {' and '.join(self.coordinates)}. Fill them in, for --map.")

    def draw(self, predictions: pd.DataFrame, options: PredictionOptions) -> None:
        targets = self.targets or self._most_varied(predictions)
        layers = [self._layers(predictions, target, options) for target in targets]
        if options.interval or options.outside_range:
            column = [name for name in predictions if name.strip("_") == "outside_range"][-1]  # a target's comes first
            outside = predictions[column].to_numpy() != ""
            if outside.any():
                layers = [[*each[:-1], each[-1]._replace(outside=outside)] for each in layers]
        picture = Picture("", "", partial(draw_maps, predictions[self.coordinates], layers))
        with atomic_write(self.out) as file:
            file.write(picture.render(self.file_format)[0])
        message = f"The map is in {self.out}"
        if not self.targets and len(targets) < len(self.schema.names):
            message += f". It shows {abridge(targets)}, of {len(self.schema.names):,}; --map-target picks others."
        click.echo(message, err=True)

    def _most_varied(self, predictions: pd.DataFrame) -> list[str]:
        """Where the targets share a unit, as labels and species do. Otherwise, the first."""
        names = self.schema.names
        if set(self.schema.kinds) == {"label"} or self.schema.transform == "hellinger":
            chosen = predictions[names].std().fillna(0).nlargest(USUAL_TARGETS).index
            return [name for name in names if name in chosen]
        return names[:USUAL_TARGETS]

    def _layers(self, predictions: pd.DataFrame, target: str, options: PredictionOptions) -> list[Layer]:
        values = predictions[target]
        if levels := self.schema.levels.get(target):
            probabilities = predictions[[f"{target}={level}" for level in levels]]
            doubt = Layer(f"{target}: probability of another level", 1 - probabilities.max(axis=1), "doubt")
            return [Layer(target, values.astype(pd.CategoricalDtype(self.schema.classes_of(target)))), doubt]
        if target in self.schema.of_kind("label"):
            if options.decide:
                return [Layer(target, values.astype(int).astype(pd.CategoricalDtype([0, 1])))]
            return [Layer(f"{target}: probability", values)]
        scale = f" ({self.schema.transform})" if self.schema.transform else ""
        layers = [Layer(target + scale, values)]
        if options.interval:
            widths = predictions[f"{target}_high"] - predictions[f"{target}_low"]
            layers.append(Layer(f"{target}: width of the {100 * options.interval:g}% interval", widths, "doubt"))
        return [_in_numbers(layer) for layer in layers]


def _in_numbers(layer: Layer) -> Layer:
    """Dates count in days from the earliest, and durations in hours."""
    values = layer.values
    if values.dtype.kind == "M":
        title = f"{layer.title}, in days from {values.min():%Y-%m-%d}"
        return layer._replace(title=title, values=(values - values.min()) / pd.Timedelta(days=1))
    if values.dtype.kind == "m":
        return layer._replace(title=f"{layer.title}, in hours", values=values / pd.Timedelta(hours=1))
    return layer
