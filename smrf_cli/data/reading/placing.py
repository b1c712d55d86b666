"""When and where each example is: the columns of `order` and `coordinates`, as the numbers that folds are cut by."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.data.containers.table import Table
from smrf_cli.data.formats.frames import as_pandas, frame_table
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.places import on_globe
from smrf_cli.data.reading.parts import Parts
from smrf_cli.errors import InputError, abridge

Refusal = Callable[[int, str, str], InputError]  # from a row, its column and the message


class Placing(NamedTuple):
    order: np.ndarray | None
    coordinates: np.ndarray | None


def read_placing(parts: Parts, training_files: int) -> Placing:
    """Test and unlabelled files may lack the columns."""
    parts.excuse_from(parts.placing(), training_files)
    path = parts.first.path
    order = points = None
    if parts.options.order:
        order = order_numbers(parts.table(parts.order_column()), path)
    if parts.options.coordinates:
        points = coordinate_points(parts.table(parts.coordinate_columns()), path, _refusal_in(parts.sheets))
    return Placing(order, points)


def order_numbers(column: Table, origin: object) -> np.ndarray:
    (name,) = column.names
    if name in column.levels:
        raise InputError(
            f"{origin}: `order` needs dates, times or numbers, but '{name}' holds {abridge(column.levels[name], 3)}. "
            "Write them like 2024-01-31, or number them."
        )
    return _not_all_gaps(column.column(name), origin, "order")


def coordinate_points(columns: Table, origin: object, refusal: Refusal) -> np.ndarray:
    """Points between which distances are Euclidean."""
    if others := [name for name in columns.names if columns.kind(name) != "numeric"]:
        raise InputError(f"{origin}: `coordinates` needs numbers, but '{others[0]}' has none. Write them like -17.25.")
    values = _not_all_gaps(columns.dense(), origin, "coordinates")
    if (globe := on_globe(columns.names, values)) is None:
        return values
    for row, place in np.argwhere(globe.beyond(values))[:1]:
        message = f"{values[row, place]:g} is not in the range of degrees. Correct it, or list it under `missing:`."
        raise refusal(int(row), columns.names[place], message)
    return globe.points(values)


def _not_all_gaps(values: np.ndarray, origin: object, key: str) -> np.ndarray:
    if np.isnan(values).reshape(len(values), -1).any(axis=1).all():
        raise InputError(f"{origin}: no example has a value for `{key}`. Fill it in, or leave `{key}` out.")
    return values


def _refusal_in(sheets: Sequence[Sheet]) -> Refusal:
    """For rows that count on through the sheets."""

    def refusal(row: int, name: str, message: str) -> InputError:
        for sheet in sheets:
            if row < len(sheet):
                break
            row -= len(sheet)
        return sheet.error(row, sheet.require(name), message)

    return refusal


def given_order(order: Any, count: int) -> np.ndarray | None:
    """From Python."""
    return None if order is None else order_numbers(_given_columns(order, (count, 1), "order"), "order")


def given_coordinates(coordinates: Any, count: int) -> np.ndarray | None:
    """From Python. Only a frame's names can say that they are longitude and latitude."""
    if coordinates is None:
        return None

    def refusal(row: int, name: str, message: str) -> InputError:
        return InputError(f"coordinates, row {row + 1}, column '{name}': {message}")

    return coordinate_points(_given_columns(coordinates, (count, 2), "coordinates"), "coordinates", refusal)


def _given_columns(given: Any, shape: tuple[int, int], key: str) -> Table:
    given = as_pandas(given)
    if np.ndim(given) not in (1, 2) or (frame := pd.DataFrame(given)).shape != shape:
        each = "one value" if shape[1] == 1 else "two numbers"
        raise InputError(f"{key} needs {each} for each of the {shape[0]} examples.")
    return frame_table(frame, key)
