"""Kernels that map bindings to points, and walk the bindings that follow a path.

A question gives each binding a *ratio*: at most 1 inside its region, above 1 outside, and NaN where an
attribute or an object is missing. A binding's ratio on a path is the largest over the path's steps, each
turned so that at most 1 means "answers as the path does".
"""

import math

import numpy as np

from smrf_cli.engine.compiled import kernel, subkernel

VALUE, DIFFERENCE, DISTANCE, FRAME, SCALED_FRAME = range(5)
ELLIPSOID, HALF_SPACE, CATEGORIES, ANYWHERE = range(4)
YES, NO, ERROR = range(3)
SAMPLE, BEST, ANY = range(3)
# The columns of a table of tests; the three variables start at FIRST.
FUNCTION, COLUMN, WIDTH, POINT_WIDTH, FIRST = range(5)
SHAPE, OFFSET, ANSWER, LAST = range(7, 11)
# What an instantiation node binds once a graph has run out of objects. Questions on it answer Error.
NO_OBJECT = -1


@subkernel
def _map_binding(values: np.ndarray, test: np.ndarray, binding: np.ndarray, point: np.ndarray) -> bool:
    """Write the binding's image to `point`; False where it has none."""
    a, b, c = binding[test[FIRST]], binding[test[FIRST + 1]], binding[test[FIRST + 2]]
    if a < 0 or b < 0 or c < 0:
        return False
    function, column, width = test[FUNCTION], test[COLUMN], test[WIDTH]
    if function == VALUE:
        for i in range(width):
            point[i] = values[a, column + i]
    elif function == DIFFERENCE:
        for i in range(width):
            point[i] = values[a, column + i] - values[b, column + i]
    elif function == DISTANCE:
        squares = 0.0
        for i in range(column, column + width):
            squares += (values[a, i] - values[b, i]) ** 2
        point[0] = math.sqrt(squares)
    else:
        _map_to_frame(values, column, width, a, b, c, function == SCALED_FRAME, point)
    for i in range(test[POINT_WIDTH]):  # noqa: SIM110 (numba compiles no generators)
        if not math.isfinite(point[i]):
            return False
    return True


@subkernel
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


@subkernel
def _ratio(test: np.ndarray, parameters: np.ndarray, point: np.ndarray) -> float:
    """See `tree.Question` for each shape's parameters."""
    shape, at, width = test[SHAPE], test[OFFSET], test[POINT_WIDTH]
    total = 0.0
    if shape == ELLIPSOID:
        for row in range(width):
            whitened = 0.0
            for i in range(row + 1):
                whitened += parameters[at + (row + 1) * width + i] * (point[i] - parameters[at + i])
            total += whitened * whitened
        return math.sqrt(total)
    if shape == HALF_SPACE:
        for i in range(width):
            total += parameters[at + i] * point[i]
        return math.exp(min(total - parameters[at + width], 700.0))
    if shape == CATEGORIES:
        for i in range(int(parameters[at])):
            if parameters[at + 1 + i] == point[0]:
                return 0.0
        return math.inf
    return 0.0


@subkernel
def _step_ratio(
    values: np.ndarray, test: np.ndarray, parameters: np.ndarray, binding: np.ndarray, point: np.ndarray
) -> float:
    defined = _map_binding(values, test, binding, point)
    if test[ANSWER] == ERROR:
        return math.inf if defined else 0.0
    if not defined:
        return math.inf
    ratio = _ratio(test, parameters, point)
    if test[ANSWER] == YES:
        return ratio
    return 1.0 / ratio if ratio != 1.0 else 1.0 + 1e-12  # the boundary belongs to Yes


@kernel
def map_bindings(
    values: np.ndarray, test: np.ndarray, bindings: np.ndarray, point: np.ndarray,
    points: np.ndarray, origin: np.ndarray, unit: np.ndarray,
) -> int:  # fmt: skip
    """Fill `points` (width, bindings) with the images in standard units; return how many dimensions vary.

    An image is `origin + unit * point`, with `unit` the mean absolute deviation, which frames' heavy
    tails sway less than a standard deviation. Bindings without an image get NaN.
    """
    width, count = points.shape
    defined = 0
    for row in range(count):
        if _map_binding(values, test, bindings[row], point):
            for i in range(width):
                if defined == 0:
                    origin[i] = point[i]  # a near origin, so that float32 loses nothing that matters
                points[i, row] = point[i] - origin[i]
            defined += 1
        else:
            for i in range(width):
                points[i, row] = math.nan
    varying, widest = 0, 0.0
    for i in range(width):
        line = points[i]
        mean = deviation = 0.0
        for row in range(count):
            mean += line[row] if line[row] == line[row] else 0.0
        mean /= max(defined, 1)
        for row in range(count):
            deviation += abs(line[row] - mean) if line[row] == line[row] else 0.0
        unit[i] = deviation / max(defined, 1)
        widest = max(widest, unit[i])
        if deviation > 0.0:
            varying += 1
            origin[i] += mean
            factor = 1.0 / unit[i]
            for row in range(count):
                line[row] = (line[row] - mean) * factor
    for i in range(width):
        if unit[i] == 0.0:
            unit[i] = widest if widest > 0.0 else 1.0
    return varying


@kernel
def walk(
    values: np.ndarray, starts: np.ndarray, graphs: np.ndarray, tests: np.ndarray, parameters: np.ndarray,
    mode: int, limit: int, binding: np.ndarray, ratios: np.ndarray, point: np.ndarray,
    kept: np.ndarray, found: np.ndarray,
) -> int:  # fmt: skip
    """Bind each graph's objects depth first, dropping a partial binding at the first test that it fails.

    What goes to `found` (one number a graph) and `kept` depends on `mode`:
    SAMPLE counts the bindings that follow the path, and keeps a uniform sample of `limit` a graph;
    ANY stops at the first; BEST finds the smallest ratio, by branch and bound, and keeps its binding.
    Returns the number of rows kept.
    """
    depth_count, rows, state = len(binding), 0, 1
    for position in range(len(graphs)):
        first, end = starts[graphs[position]], starts[graphs[position] + 1]
        bound = 1e300 if mode == BEST else 1.0
        count, depth = 0, 0
        binding[0] = -2  # not yet bound
        while depth >= 0:
            if depth >= end - first:
                exhausted = binding[depth] == NO_OBJECT
                binding[depth] = NO_OBJECT
            else:
                binding[depth] = _next_free(binding, depth, first)
                exhausted = binding[depth] >= end
            if exhausted:
                depth -= 1
                continue
            ratio = ratios[depth - 1] if depth else 0.0
            for index in range(len(tests)):
                if tests[index, LAST] == depth and ratio <= bound:
                    ratio = max(ratio, _step_ratio(values, tests[index], parameters, binding, point))
            if ratio > bound:
                continue
            if depth + 1 < depth_count:
                ratios[depth] = ratio
                depth += 1
                binding[depth] = -2
                continue
            slot = 0 if mode == BEST else count
            count += 1
            if slot >= limit > 0:  # reservoir sampling, by Park and Miller's generator
                state = state * 48271 % 2147483647
                slot = state % count
            if slot < limit:
                for variable in range(depth_count):
                    kept[rows + slot, variable] = binding[variable]
            if mode == BEST:
                found[position] = ratio
                bound = ratio * (1.0 - 1e-15) - 1e-300
            if mode == ANY or bound < 0.0:
                break
        if mode == BEST:
            rows += 1
        else:
            found[position] = count
            rows += min(count, limit)
    return rows


@subkernel
def _next_free(binding: np.ndarray, depth: int, first: int) -> int:
    """The next object after `binding[depth]` that no earlier variable holds."""
    candidate = max(binding[depth] + 1, first)
    earlier = 0
    while earlier < depth:
        if binding[earlier] == candidate:
            candidate += 1
            earlier = 0
        else:
            earlier += 1
    return candidate
