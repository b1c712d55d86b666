"""Walking the bindings that follow a path.

A question gives each binding a *ratio*: at most 1 inside its region, above 1 outside, and NaN where an
attribute or an object is missing. A binding's ratio on a path is the largest over the path's steps, each
turned so that at most 1 means "answers as the path does". A strict step's ratio is 0 or infinite.
"""

import math
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import inlined, kernel, subkernel
from smrf_cli.engine.smrf.kernels import codes
from smrf_cli.engine.smrf.kernels.mapping import FIRST, POINT_WIDTH, SceneArrays, map_binding

YES, NO, ERROR = range(3)
ANSWERS = (YES, NO, ERROR)
SAMPLE, BEST, ANY = range(3)
SHAPE, OFFSET, ANSWER, STRICT, LAST = range(8, 13)  # the columns of a test that follow the mapping's
# What an instantiation node binds once a graph has run out of objects. Questions on it answer Error.
NO_OBJECT = -1
UNLISTED = -1  # the length of a shortlist that has not been drawn up for this graph
NO_ROOT = -1  # a walk in which A may be any object of the graph
MOST_EXPONENT = 700.0  # exp overflows a little above it


class Shortlists(NamedTuple):
    """Room for the objects of one graph that each variable after A may be, by the tests on it alone.

    With them a walk over two rare kinds of object is linear in the graph's size.
    """

    objects: np.ndarray  # int32 (variables, the largest graph's size)
    ratios: np.ndarray  # float64, likewise: on those tests
    lengths: np.ndarray  # int64 (variables,)
    places: np.ndarray  # int64 (variables,): how many objects each variable has tried


@inlined
def _ratio(test: np.ndarray, parameters: np.ndarray, point: np.ndarray) -> float:
    """See `smrf.shapes` for each shape's parameters."""
    shape = test[SHAPE]
    at = test[OFFSET]
    width = test[POINT_WIDTH]
    total = 0.0
    if shape == codes.ELLIPSOID:
        for row in range(width):
            whitened = 0.0
            for i in range(row + 1):
                whitened += parameters[at + (row + 1) * width + i] * (point[i] - parameters[at + i])
            total += whitened * whitened
        return math.sqrt(total)
    if shape == codes.ALIGNED:
        for i in range(width):
            if parameters[at + width + i]:  # most are 0, and each addition would wait for the last
                total += (parameters[at + width + i] * (point[i] - parameters[at + i])) ** 2
        return math.sqrt(total)
    if shape == codes.HALF_SPACE:
        for i in range(width):
            if parameters[at + i]:
                total += parameters[at + i] * point[i]
        return math.exp(min(total - parameters[at + width], MOST_EXPONENT))
    if shape == codes.BOX:
        total = -MOST_EXPONENT
        for side in range(2 * width):
            if parameters[at + 2 * side]:
                total = max(total, parameters[at + 2 * side] * point[side // 2] - parameters[at + 2 * side + 1])
        return math.exp(min(total, MOST_EXPONENT))
    if shape == codes.CATEGORIES:
        for i in range(int(parameters[at])):
            if parameters[at + 1 + i] == point[0]:
                return 0.0
        return math.inf
    if shape == codes.SIGN:
        return 0.0 if point[int(parameters[at])] == parameters[at + 1] else math.inf
    return 0.0


@inlined
def _step_ratio(
    arrays: SceneArrays, test: np.ndarray, parameters: np.ndarray, binding: np.ndarray, point: np.ndarray
) -> float:
    defined = map_binding(arrays, test, binding, point)
    if test[ANSWER] == ERROR:
        return math.inf if defined else 0.0
    if not defined:
        return math.inf
    ratio = _ratio(test, parameters, point)
    if test[STRICT]:
        return 0.0 if (ratio <= 1.0) == (test[ANSWER] == YES) else math.inf
    if test[ANSWER] == YES:
        return ratio
    return 1.0 / ratio if ratio != 1.0 else 1.0 + 1e-12  # the boundary belongs to Yes


@kernel
def walk(
    arrays: SceneArrays, starts: np.ndarray, graphs: np.ndarray, roots: np.ndarray, tests: np.ndarray,
    parameters: np.ndarray, mode: int, limit: int, binding: np.ndarray, ratios: np.ndarray, point: np.ndarray,
    shortlists: Shortlists, kept: np.ndarray, found: np.ndarray,
) -> int:  # fmt: skip
    """Bind each graph's objects depth first, dropping a partial binding at the first test that it fails.

    What goes to `found` (one number a graph) and `kept` depends on `mode`:
    SAMPLE counts the bindings that follow the path, and keeps a uniform sample of `limit` a graph;
    ANY stops at the first; BEST finds the smallest ratio, by branch and bound, and keeps its binding.
    Each entry of `graphs` has a root: the one object that A may be, or NO_ROOT. Returns the number of rows kept.
    """
    depth_count = len(binding)
    rows = 0
    state = 1
    places = shortlists.places
    for position in range(len(graphs)):
        first = starts[graphs[position]]
        end = starts[graphs[position] + 1]
        loosest = 1e300 if mode == BEST else 1.0
        bound = loosest
        if position == 0 or graphs[position] != graphs[position - 1]:
            for variable in range(depth_count):
                shortlists.lengths[variable] = UNLISTED
        count = 0
        depth = 0
        places[0] = 0
        while depth >= 0:
            place = places[depth]
            places[depth] += 1
            ratio = ratios[depth - 1] if depth else 0.0
            is_listed = 0 < depth < end - first
            if is_listed:
                if shortlists.lengths[depth] == UNLISTED:
                    _draw_up(shortlists, depth, first, end, loosest, arrays, tests, parameters, binding, point)
                exhausted = place == shortlists.lengths[depth]
                if not exhausted:
                    binding[depth] = shortlists.objects[depth, place]
                    ratio = max(ratio, shortlists.ratios[depth, place])
            elif depth >= end - first:
                exhausted = place > 0
                binding[depth] = NO_OBJECT
            elif roots[position] != NO_ROOT:
                exhausted = place > 0
                binding[0] = roots[position]
            else:
                exhausted = first + place == end
                binding[0] = first + place
            if exhausted:
                depth -= 1
                continue
            if ratio > bound or (is_listed and _is_held(binding, depth)):
                continue
            for index in range(len(tests)):
                if tests[index, LAST] == depth and ratio <= bound and not (is_listed and _is_on_one(tests[index])):
                    ratio = max(ratio, _step_ratio(arrays, tests[index], parameters, binding, point))
            if ratio > bound:
                continue
            if depth + 1 < depth_count:
                ratios[depth] = ratio
                depth += 1
                places[depth] = 0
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


@inlined
def _is_on_one(test: np.ndarray) -> bool:
    """A test's last variable is repeated to make three."""
    return test[FIRST] == test[FIRST + 1]


@inlined
def _is_held(binding: np.ndarray, depth: int) -> bool:
    """Whether an earlier variable holds the same object."""
    held = False
    for earlier in range(depth):
        held |= binding[earlier] == binding[depth]
    return held


@subkernel
def _draw_up(
    shortlists: Shortlists, depth: int, first: int, end: int, bound: float, arrays: SceneArrays, tests: np.ndarray,
    parameters: np.ndarray, binding: np.ndarray, point: np.ndarray,
) -> None:  # fmt: skip
    """One variable's shortlist, among the objects from `first` to `end`."""
    length = 0
    for candidate in range(first, end):
        binding[depth] = candidate
        ratio = 0.0
        for index in range(len(tests)):
            if tests[index, LAST] == depth and ratio <= bound and _is_on_one(tests[index]):
                ratio = max(ratio, _step_ratio(arrays, tests[index], parameters, binding, point))
        if ratio <= bound:
            shortlists.objects[depth, length] = candidate
            shortlists.ratios[depth, length] = ratio
            length += 1
    shortlists.lengths[depth] = length


@kernel
def path_ratios(
    arrays: SceneArrays,
    tests: np.ndarray,
    parameters: np.ndarray,
    bindings: np.ndarray,
    point: np.ndarray,
    ratios: np.ndarray,
) -> None:
    """Fill `ratios` (bindings, steps)."""
    for row in range(len(bindings)):
        for step in range(len(tests)):
            ratios[row, step] = _step_ratio(arrays, tests[step], parameters, bindings[row], point)
