"""From the objects of a binding to a point."""

import math
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import inlined, kernel, subkernel, unsigned
from smrf_cli.engine.smrf.kernels import codes
from smrf_cli.engine.smrf.kernels.companions import SAMPLE_TIME, companionship

# The leading columns of a test; the three variables start at FIRST.
FUNCTION, COLUMN, WIDTH, PARTNER, POINT_WIDTH, FIRST = range(6)
POINT_SCRATCH = 9  # spare cells after a point: a swing is worked out from a whole rotation matrix
# From `partner` on, an object's values give its run of links or of samples, and after a run of links its id.
RUN_START, RUN_END, OBJECT_ID = range(3)
LINK_TARGET = 0  # the first column of a link


class SceneArrays(NamedTuple):
    """An angle is stored as its cosine and sine, and an orientation as a rotation matrix, row by row."""

    values: np.ndarray  # float64 (objects, columns), C order; NaN is missing, categories are codes
    links: np.ndarray  # float64: the id of the object linked to, then attributes
    samples: np.ndarray  # float64: a time, then attributes
    spacings: np.ndarray  # float64 (columns, objects): the squared distance to the nearest other, where asked about
    # Relations of tracks are dear, so each is worked out once, unless this is empty. 0 stands for "not yet".
    remembered: np.ndarray  # float64 (the samples' attribute columns times TRACK_FUNCTIONS, pairs)
    pair_starts: np.ndarray  # int64 (objects,): a and b, of one graph, are the pair `pair_starts[a] + b`


@inlined
def map_binding(arrays: SceneArrays, test: np.ndarray, binding: np.ndarray, point: np.ndarray) -> bool:
    """Write the binding's image to `point`; False where it has none."""
    a = binding[test[FIRST]]
    b = binding[test[FIRST + 1]]
    c = binding[test[FIRST + 2]]
    if a < 0 or b < 0 or c < 0:
        return False
    function = test[FUNCTION]
    column = unsigned(test[COLUMN])
    width = unsigned(test[WIDTH])
    first = arrays.values[unsigned(a)]
    second = arrays.values[unsigned(b)]
    total = 0.0  # turns NaN if anything is missing
    if function == codes.VALUE and width > codes.WIDE:
        return _copy_known(first[column : column + width], point)
    if function == codes.VALUE or function == codes.DIFFERENCE or function == codes.NEARBY:
        i = unsigned(0)
        while i < width:  # too short a loop to vectorise
            point[i] = first[column + i] - (second[column + i] if function == codes.DIFFERENCE else 0.0)
            total += point[i]
            i += unsigned(1)
            if total != total:
                break
        return total == total
    if function == codes.DISTANCE or function == codes.SAME:
        total = _squared_distance(first, second, column, width)
        point[0] = math.sqrt(total) if function == codes.DISTANCE else total == 0.0
        return total == total
    _map_further(arrays, test, a, b, c, point)
    for i in range(test[POINT_WIDTH]):
        total += point[i]
    return math.isfinite(total)


@subkernel
def _copy_known(values: np.ndarray, point: np.ndarray) -> bool:
    """Without an early exit, so that it is vectorised."""
    has_gap = False
    for i in range(len(values)):
        point[i] = values[i]
        has_gap |= values[i] != values[i]
    return not has_gap


@inlined
def _squared_distance(first: np.ndarray, second: np.ndarray, column: int, width: int) -> float:
    total = 0.0
    for i in range(column, column + width):
        total += (first[i] - second[i]) ** 2
    return total


@subkernel
def _map_further(arrays: SceneArrays, test: np.ndarray, a: int, b: int, c: int, point: np.ndarray) -> None:
    """The rarer functions, kept out of line so that the walk's loop stays small. A new function goes here."""
    function = test[FUNCTION]
    column = test[COLUMN]
    width = test[WIDTH]
    partner = test[PARTNER]
    first = arrays.values[a]
    second = arrays.values[b]
    if function == codes.ORDER:
        for i in range(width):
            point[i] = np.sign(second[column + i] - first[column + i])
    elif function == codes.NEAREST:
        squares = _squared_distance(first, second, column, width)
        point[0] = squares <= arrays.spacings[column, a] if squares == squares else math.nan
    elif function == codes.FRAME or function == codes.SCALED_FRAME:
        _map_to_frame(arrays.values, column, width, a, b, c, function == codes.SCALED_FRAME, point)
    elif function == codes.ANGLE:
        _map_to_frame(arrays.values, column, width, c, a, b, True, point)
        point[0] = math.degrees(math.atan2(abs(point[1]), point[0]))
    elif function == codes.TURN or function == codes.SWING:
        _turn(first[column:], second[column:], width, point)
        if function == codes.SWING:
            cosine = point[0] if width == 2 else (point[0] + point[4] + point[8] - 1.0) / 2
            point[0] = math.degrees(math.acos(cosine / max(1.0, abs(cosine))))
    elif function == codes.OWN_FRAME:
        axes = second[partner:]
        x = first[column] - second[column]
        y = first[column + 1] - second[column + 1]
        if width == 2:
            point[0], point[1] = axes[0] * x + axes[1] * y, axes[0] * y - axes[1] * x
        else:
            for i in range(3):
                point[i] = axes[i] * x + axes[3 + i] * y + axes[6 + i] * (first[column + 2] - second[column + 2])
    elif function == codes.LINKED or function == codes.LINK:
        point[0] = 0.0 if function == codes.LINKED else math.nan
        for link in range(int(first[partner + RUN_START]), int(first[partner + RUN_END])):
            if arrays.links[link, LINK_TARGET] == second[partner + OBJECT_ID]:
                for i in range(test[POINT_WIDTH]):
                    point[i] = 1.0 if function == codes.LINKED else arrays.links[link, column + i]
                break
    else:
        point[0] = _relate_tracks(arrays, function, column, width, partner, a, b)


@inlined
def _relate_tracks(arrays: SceneArrays, function: int, column: int, width: int, partner: int, a: int, b: int) -> float:
    """One pass over two tracks gives several relations, and all of them are remembered."""
    is_lasting = function >= codes.MEAN_DISTANCE
    own = min(a, b) if is_lasting else a  # those are the same both ways round
    others = a + b - own
    first_code = codes.MEAN_DISTANCE if is_lasting else codes.CLOSEST
    first_row = (column - 1) * codes.TRACK_FUNCTIONS + first_code - codes.CLOSEST
    place = function - first_code
    pair = arrays.pair_starts[own] + others
    remembers = len(arrays.remembered) > 0
    if remembers and arrays.remembered[first_row + place, pair] != 0:
        return arrays.remembered[first_row + place, pair]
    runs = arrays.values[:, partner:]
    track = arrays.samples[int(runs[own, RUN_START]) : int(runs[own, RUN_END])]
    other = arrays.samples[int(runs[others, RUN_START]) : int(runs[others, RUN_END])]
    if is_lasting:
        lasting = companionship(track, other, column, width)
        if remembers:
            for index in range(len(lasting)):
                arrays.remembered[first_row + index, pair] = lasting[index]
        return lasting[place]
    passing = _encounter(track, other, column, width)
    if remembers:
        for index in range(len(passing)):
            arrays.remembered[first_row + index, pair] = passing[index]
    return passing[place]


@inlined
def _turn(first: np.ndarray, second: np.ndarray, width: int, point: np.ndarray) -> None:
    """The first angle or orientation, as seen from the second."""
    if width == 2:
        point[0], point[1] = first[0] * second[0] + first[1] * second[1], first[1] * second[0] - first[0] * second[1]
        return
    for cell in range(9):
        row = cell // 3
        column = cell % 3
        point[cell] = (
            second[row] * first[column] + second[3 + row] * first[3 + column] + second[6 + row] * first[6 + column]
        )


@inlined
def _encounter(track: np.ndarray, other: np.ndarray, column: int, width: int) -> tuple[float, ...]:
    """The figures of two tracks' closest approach, among the first's samples, with the second interpolated.

    In the order of their codes, they are its distance, its time, the approach and the retreat.
    An object's approach is how far its own steps took it towards the other up to then, and its retreat how far
    they took it away afterwards.
    """
    closest = math.inf
    when = math.nan
    towards = 0.0
    approach = 0.0
    later = 0
    previous = -1
    for sample in range(len(track)):
        time = track[sample, SAMPLE_TIME]
        while later < len(other) and other[later, SAMPLE_TIME] < time:
            later += 1
        if later == len(other) or (later == 0 and other[0, SAMPLE_TIME] > time):
            continue
        earlier = later if other[later, SAMPLE_TIME] == time else later - 1
        share = (
            (time - other[earlier, SAMPLE_TIME]) / (other[later, SAMPLE_TIME] - other[earlier, SAMPLE_TIME])
            if earlier < later
            else 0.0
        )
        squares = without_step = 0.0
        for i in range(column, column + width):
            target = other[earlier, i] + share * (other[later, i] - other[earlier, i])
            squares += (track[sample, i] - target) ** 2
            without_step += (track[previous if previous >= 0 else sample, i] - target) ** 2
        if squares == squares:
            towards += math.sqrt(without_step) - math.sqrt(squares)
            previous = sample
            if squares < closest:
                closest = squares
                when = time
                approach = towards
    if previous < 0:
        return math.nan, math.nan, math.nan, math.nan
    return math.sqrt(closest), when, approach, approach - towards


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
        axis = values[aim, i] - values[origin, i]
        offset = values[a, i] - values[origin, i]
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
def map_all(arrays: SceneArrays, test: np.ndarray, bindings: np.ndarray, point: np.ndarray, images: np.ndarray) -> None:
    """Fill `images` (width, bindings). Bindings without an image get NaN."""
    for row in range(len(bindings)):
        defined = map_binding(arrays, test, bindings[row], point)
        for i in range(len(images)):
            images[i, row] = point[i] if defined else math.nan


@kernel
def find_spacings(values: np.ndarray, starts: np.ndarray, column: int, width: int, spacings: np.ndarray) -> None:
    for graph in range(len(starts) - 1):
        for a in range(starts[graph], starts[graph + 1]):
            spacings[a] = math.inf
            for b in range(starts[graph], starts[graph + 1]):
                squares = _squared_distance(values[a], values[b], column, width)
                if b != a and squares < spacings[a]:
                    spacings[a] = squares
