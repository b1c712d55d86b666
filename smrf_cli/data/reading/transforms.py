"""Transforms of numeric targets. Each row's depends on that row alone, so no fold learns of another."""

from dataclasses import replace

import numpy as np

from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.options import Transform
from smrf_cli.data.reading.parts import Parts
from smrf_cli.errors import InputError


def hellinger(amounts: np.ndarray) -> np.ndarray:
    """The root of each amount's share of its row (Legendre and Gallagher, 2001). A row of zeros stays as it is."""
    totals = np.nansum(amounts, axis=1, keepdims=True)
    return np.sqrt(amounts / np.where(totals > 0, totals, 1))


def transformed(targets: Targets, parts: Parts) -> Targets:
    """By the spec's `transform`, if it has one. Dates and times are no amounts, and are left alone."""
    transform = parts.options.transform
    if not transform:
        return targets
    names = targets.schema.amounts
    _require_amounts(targets.numbers[:, _columns(targets, names)], names, parts)
    return on_scale_of(transform, targets)


def on_scale_of(transform: Transform, targets: Targets) -> Targets:
    columns = _columns(targets, targets.schema.amounts)
    amounts = targets.numbers[:, columns]
    numbers = targets.numbers.copy()
    numbers[:, columns] = hellinger(amounts) if transform == "hellinger" else np.log1p(amounts)
    return replace(targets, schema=replace(targets.schema, transform=transform), numbers=numbers)


def in_step_with(clustered: Targets, targets: Targets) -> Targets:
    """Clustered columns that are transformed targets too have those targets' values."""
    if not targets.schema.transform:
        return clustered
    shared = [name for name in targets.schema.amounts if name in clustered.schema.columns]
    numbers = clustered.numbers.copy()
    numbers[:, _columns(clustered, shared)] = targets.numbers[:, _columns(targets, shared)]
    return replace(clustered, numbers=numbers)


def _columns(targets: Targets, names: list[str]) -> list[int]:
    return [targets.schema.columns[name].start for name in names]


def _require_amounts(amounts: np.ndarray, names: list[str], parts: Parts) -> None:
    setting = f"`transform: {parts.options.transform}`"
    if not names:
        raise InputError(f"{parts.first.path}: {setting} is for numeric targets, and there are none. Leave it out.")
    if parts.options.transform == "hellinger" and len(names) == 1:
        raise InputError(
            f"{parts.first.path}: {setting} takes each target's share of its row, but '{names[0]}' is the only "
            "numeric one. Name all the species as targets, or use `log1p`."
        )
    if not (amounts < 0).any():
        return
    row, column = np.argwhere(amounts < 0)[0]
    message = (
        f"{setting} needs amounts from 0 up, and this is {amounts[row, column]:g}. If that stands for a gap, list it "
        "under `missing:`; or else leave `transform` out."
    )
    for sheet in parts.sheets:
        if row < len(sheet) and sheet.find(names[column]):
            raise sheet.error(int(row), sheet.require(names[column]), message)
        row -= len(sheet)
    raise InputError(f"{parts.first.path}: {message}")  # a point of a series, which has no column of its own
