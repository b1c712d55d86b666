"""From the objects of a binding to a point."""

import math
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import inlined, kernel, subkernel, unsigned

VALUE, DIFFERENCE, DISTANCE, SAME, FRAME, SCALED_FRAME, ANGLE, TURN, SWING, OWN_FRAME, LINKED, LINK = range(12)
CLOSEST, CLOSEST_TIME, APPROACH, RETREAT = range(12, 16)
# The leading columns of a test; the three variables start at FIRST.
FUNCTION, COLUMN, WIDTH, PARTNER, POINT_WIDTH, FIRST = range(6)


class World(NamedTuple):
    """An angle is stored as its cosine and sine, and an orientation as a rotation matrix, row by row."""

    values: np.ndarray  # float64 (objects, columns), C order; NaN is missing, categories are codes
    links: np.ndarray  # float64: the id of the object linked to, then attributes
    samples: np.ndarray  # float64: a time, then attributes


@inlined
def map_binding(world: World, test: np.ndarray, binding: np.ndarray, point: np.ndarray) -> bool:
    """Write the binding's image to `point`; False where it has none."""
    a, b, c = binding[test[FIRST]], binding[test[FIRST + 1]], binding[test[FIRST + 2]]
    if a < 0 or b < 0 or c < 0:
        return False
    function, column, width = test[FUNCTION], unsigned(test[COLUMN]), unsigned(test[WIDTH])
    first, second = world.values[unsigned(a)], world.values[unsigned(b)]
    total = 0.0  # turns NaN if anything is missing
    if function <= DIFFERENCE:
        i = unsigned(0)
        while i < width:  # too short a loop to vectorise
            point[i] = first[column + i] - (second[column + i] if function == DIFFERENCE else 0.0)
            total += point[i]
            i += unsigned(1)
            if total != total:
                break
        return total == total
    if function <= SAME:
        for i in range(column, column + width):
            total += (first[i] - second[i]) ** 2
        point[0] = math.sqrt(total) if function == DISTANCE else total == 0.0
        return total == total
    _map_further(world, test, a, b, c, point)
    for i in range(test[POINT_WIDTH]):
        total += point[i]
    return math.isfinite(total)


@subkernel
def _map_further(world: World, test: np.ndarray, a: int, b: int, c: int, point: np.ndarray) -> None:
    function, column, width, partner = test[FUNCTION], test[COLUMN], test[WIDTH], test[PARTNER]
    first, second = world.values[a], world.values[b]
    if function <= SCALED_FRAME:
        _map_to_frame(world.values, column, width, a, b, c, function == SCALED_FRAME, point)
    elif function == ANGLE:
        _map_to_frame(world.values, column, width, c, a, b, True, point)
        point[0] = math.degrees(math.atan2(abs(point[1]), point[0]))
    elif function <= SWING:
        _turn(first[column:], second[column:], width, point)
        if function == SWING:
            cosine = point[0] if width == 2 else (point[0] + point[4] + point[8] - 1.0) / 2
            point[0] = math.degrees(math.acos(cosine / max(1.0, abs(cosine))))
    elif function == OWN_FRAME:
        axes, x, y = second[partner:], first[column] - second[column], first[column + 1] - second[column + 1]
        if width == 2:
            point[0], point[1] = axes[0] * x + axes[1] * y, axes[0] * y - axes[1] * x
        for i in range(3 if width == 3 else 0):
            point[i] = axes[i] * x + axes[3 + i] * y + axes[6 + i] * (first[column + 2] - second[column + 2])
    elif function <= LINK:  # at `partner` stand an object's first link, the end of its links, and its id
        point[0] = 0.0 if function == LINKED else math.nan
        for link in range(int(first[partner]), int(first[partner + 1])):
            if world.links[link, 0] == second[partner + 2]:
                for i in range(test[POINT_WIDTH]):
                    point[i] = 1.0 if function == LINKED else world.links[link, column + i]
                break
    else:  # and here its first sample and the end of its samples
        own = world.samples[int(first[partner]) : int(first[partner + 1])]
        point[0] = _encounter(
            own, world.samples[int(second[partner]) : int(second[partner + 1])], column, width, function
        )


@inlined
def _turn(first: np.ndarray, second: np.ndarray, width: int, point: np.ndarray) -> None:
    """The first angle or orientation, as seen from the second."""
    if width == 2:
        point[0], point[1] = first[0] * second[0] + first[1] * second[1], first[1] * second[0] - first[0] * second[1]
    for cell in range(9 if width == 9 else 0):
        row, column = cell // 3, cell % 3
        point[cell] = (
            second[row] * first[column] + second[3 + row] * first[3 + column] + second[6 + row] * first[6 + column]
        )


@inlined
def _encounter(own: np.ndarray, other: np.ndarray, column: int, width: int, function: int) -> float:
    """One figure of two tracks' closest approach, among the first's samples, with the second interpolated.

    An object's approach is how far its own steps took it towards the other up to then, and its retreat how far
    they took it away afterwards.
    """
    closest, when, towards, approach, later, previous = math.inf, math.nan, 0.0, 0.0, 0, -1
    for sample in range(len(own)):
        time = own[sample, 0]
        while later < len(other) and other[later, 0] < time:
            later += 1
        if later == len(other) or (later == 0 and other[0, 0] > time):
            continue
        earlier = later if other[later, 0] == time else later - 1
        share = (time - other[earlier, 0]) / (other[later, 0] - other[earlier, 0]) if earlier < later else 0.0
        squares = without_step = 0.0
        for i in range(column, column + width):
            target = other[earlier, i] + share * (other[later, i] - other[earlier, i])
            squares += (own[sample, i] - target) ** 2
            without_step += (own[previous if previous >= 0 else sample, i] - target) ** 2
        if squares == squares:
            towards += math.sqrt(without_step) - math.sqrt(squares)
            previous = sample
            if squares < closest:
                closest, when, approach = squares, time, towards
    if previous < 0 or function == CLOSEST_TIME:
        return when
    return math.sqrt(closest) if function == CLOSEST else approach if function == APPROACH else approach - towards


@inlined
def _map_to_frame(
    values: np.ndarray,
    column: int,
    width: int,
    a: int,
    origin: int,
    aim: int,
    scaled: bool,
    point: np.ndarray,
) -> None:
    """Where `a` lies along and across the axis from `origin` to `aim`.

    Two objects fix a side only in the plane; in more dimensions "across" is the distance from the axis.
    """
    axis_squares = offset_squares = product = 0.0
    for i in range(column, column + width):
        axis, offset = values[aim, i] - values[origin, i], values[a, i] - values[origin, i]
        axis_squares += axis * axis
        offset_squares += offset * offset
        product += axis * offset
    if width == 2:
        x, y = column, column + 1
        area = (values[aim, x] - values[origin, x]) * (values[a, y] - values[origin, y])
        area -= (values[aim, y] - values[origin, y]) * (values[a, x] - values[origin, x])
    else:
        area = math.sqrt(abs(axis_squares * offset_squares - product * product))
    unit = axis_squares if scaled else math.sqrt(axis_squares)
    point[0] = product / unit
    point[1] = area / unit


@kernel
def map_all(world: World, test: np.ndarray, bindings: np.ndarray, point: np.ndarray, images: np.ndarray) -> None:
    """Fill `images` (width, bindings). Bindings without an image get NaN."""
    for row in range(len(bindings)):
        defined = map_binding(world, test, bindings[row], point)
        for i in range(len(images)):
            images[i, row] = point[i] if defined else math.nan
