"""The Shapley values of path-dependent TreeSHAP (Lundberg et al., 2020), as an integral.

On the way to a leaf, the tests of a feature j let through a share z_j of the training weight, and either pass the row
(s_j = 1) or do not (s_j = 0). Knowing only some features, the tree gives the leaf the weight of the product of s_j for
those and z_j for the others. Let each be known with the chance t. The leaf's expected weight is then

    P(t) = product over j of f_j(t),  where f_j(t) = z_j (1 - t) + s_j t,

and by Owen (1972), feature j's Shapley value is the leaf's value times the integral from 0 to 1 of P (s_j - z_j) / f_j.
With d features on the path that is a polynomial of degree d - 1, which d / 2 Gauss-Legendre points integrate exactly.
So P is carried down the tree at those points, and the integrals serve all outputs. The factor of P is
(1 - z_j) / f_j for a row that passes, and -1 / (1 - t) for one that does not, whatever the feature.

Every row visits every node, so a block of rows goes down together, one in each lane, without a branch.
"""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import inlined, kernel, kernel_calling
from smrf_cli.engine.pct.kernels.lanes import LANES, Vector, load, spread, store, where
from smrf_cli.engine.pct.kernels.layout import LEAF, Outputs
from smrf_cli.engine.pct.kernels.routing import FIRST_LEAF, FIRST_NODE, FIRST_SUBSET_CELL, Structure, _follow

ROWS = 4 * LANES  # of a block
UNWANTED = -1
# A node on the path from the root, with the test that led to it. The root is step 0, and stands for no test.
STEP = np.dtype(
    [
        ("share", "<f8"),  # z, over this test and the earlier ones of its feature
        ("node", "<i8"),
        ("feature", "<i8"),
        ("earlier", "<i8"),  # the last step before it with its feature, or 0
        ("distinct", "<i8"),  # features so far
        ("superseded", "?"),  # by a later step with its feature
    ],
    align=True,
)
EXTREMES = np.dtype([("depth", "<i8"), ("distinct", "<i8")])  # of a tree's paths


class Trees(NamedTuple):
    structure: Structure
    leaves: Outputs
    covers: np.ndarray  # float64, by node: its training weight
    point_counts: np.ndarray  # int64, by tree
    points: np.ndarray  # float64 (most points + 1, most points): in row n, the rule of n points on 0 to 1
    point_weights: np.ndarray  # likewise
    feature_places: np.ndarray  # int64, by feature: its place among those that are tested


class Path(NamedTuple):
    steps: np.ndarray  # STEP (depth + 1,)
    goes_right: np.ndarray  # float64 (depth + 1, ROWS): 0 or 1, at the step's own node
    passes: np.ndarray  # float64 (depth + 1, ROWS): s
    products: np.ndarray  # float64 (depth + 1, points, ROWS): P
    factors: np.ndarray  # float64 (depth + 1, points): of P, times the point's weight. Step 0 has those for s = 0.
    places: np.ndarray  # int64 (outputs,): of a leaf's wanted values that are not 0
    values: np.ndarray  # float64, likewise


@inlined
def _next_step(nodes: np.ndarray, steps: np.ndarray, depth: int) -> int:
    """Move on from the path's last node, depth first. Returns the new depth, which is 0 after the last leaf."""
    if nodes[steps[depth]["node"]]["feature"] != LEAF:
        steps[depth + 1]["node"] = nodes[steps[depth]["node"]]["child"]
        depth += 1
    else:
        while depth and steps[depth]["node"] != nodes[steps[depth - 1]["node"]]["child"]:
            depth -= 1
        if not depth:
            return 0
        steps[depth]["node"] += 1
    feature = nodes[steps[depth - 1]["node"]]["feature"]
    earlier = depth - 1
    while earlier and steps[earlier]["feature"] != feature:
        earlier -= 1
    steps[depth]["feature"] = feature
    steps[depth]["earlier"] = earlier
    steps[depth]["distinct"] = steps[depth - 1]["distinct"] + (earlier == 0)
    return depth


@kernel
def survey(
    structure: Structure, sizes: np.ndarray, steps: np.ndarray, covers: np.ndarray, extremes: np.ndarray
) -> None:
    """Fill `covers` and the zeroed `extremes` for the first so many trees. `steps` is zeroed, and has room for any."""
    for tree in range(len(extremes)):
        first = structure.starts[tree, FIRST_NODE]
        nodes = structure.nodes[first : structure.starts[tree + 1, FIRST_NODE]]
        for index in range(len(nodes) - 1, -1, -1):  # children follow their parents
            child = nodes[index]["child"]
            if nodes[index]["feature"] == LEAF:
                covers[first + index] = sizes[structure.starts[tree, FIRST_LEAF] + child]
            else:
                covers[first + index] = covers[first + child] + covers[first + child + 1]
        depth = _next_step(nodes, steps, 0)
        while depth:
            extremes[tree]["depth"] = max(extremes[tree]["depth"], depth)
            extremes[tree]["distinct"] = max(extremes[tree]["distinct"], steps[depth]["distinct"])
            depth = _next_step(nodes, steps, depth)


@inlined
def _descend(
    path: Path, rows: int, depth: int, is_right: bool, ratio: float, points: np.ndarray, weights: np.ndarray
) -> None:
    """Take a test that lets `ratio` of its weight through. In P, the feature's new f takes the place of its old one."""
    earlier = path.steps[depth]["earlier"]
    old_share = path.steps[earlier]["share"]
    share = old_share * ratio
    path.steps[depth]["share"] = share
    for lane in range(0, rows, LANES):
        right = load(path.goes_right, (depth - 1) * ROWS + lane)
        comes = right if is_right else spread(1.0) - right
        store(path.passes, depth * ROWS + lane, load(path.passes, earlier * ROWS + lane) * comes)
    stride = path.products.shape[1] * ROWS
    for point in range(len(points)):
        chance = points[point]
        old_inverse = 1 / (old_share * (1 - chance) + chance)
        if_failing = share * (1 - chance)
        if_passing = if_failing + chance
        path.factors[depth, point] = weights[point] * (1 - share) / if_passing
        for lane in range(0, rows, LANES):
            passes = load(path.passes, depth * ROWS + lane) > 0.0
            passed = load(path.passes, earlier * ROWS + lane) > 0.0
            change = where(passed, where(passes, spread(if_passing), if_failing) * old_inverse, ratio)
            cell = depth * stride + point * ROWS + lane
            store(path.products, cell, load(path.products, cell - stride) * change)


@inlined
def _list_values(leaves: Outputs, leaf: int, output_places: np.ndarray, path: Path) -> int:
    count = 0
    width = leaves.dense.shape[1]
    for output in range(width):
        if output_places[output] != UNWANTED and leaves.dense[leaf, output] != 0:
            path.places[count] = output_places[output]
            path.values[count] = leaves.dense[leaf, output]
            count += 1
    for at in range(leaves.starts[leaf], leaves.starts[leaf + 1]):
        place = output_places[width + leaves.columns[at]]
        if place != UNWANTED and count < len(path.places):
            path.places[count] = place
            path.values[count] = leaves.values[at]
            count += 1
    return count


@inlined
def _integrals(path: Path, rows: int, depth: int, step: int, point_count: int) -> tuple[Vector, ...]:
    """Of P at `depth` times the step's factor, for the block's four vectors. Side by side, their sums do not wait."""
    first = second = third = fourth = spread(0.0)
    for point in range(point_count):
        cell = (depth * path.products.shape[1] + point) * ROWS
        factor = path.factors[step, point]
        first += load(path.products, cell) * factor
        if rows > LANES:
            second += load(path.products, cell + LANES) * factor
            third += load(path.products, cell + 2 * LANES) * factor
            fourth += load(path.products, cell + 3 * LANES) * factor
    return first, second, third, fourth


@inlined
def _credit_leaf(
    path: Path, rows: int, depth: int, point_count: int, value_count: int, feature_places: np.ndarray, sums: np.ndarray
) -> None:
    steps = path.steps
    failing = _integrals(path, rows, depth, 0, point_count)
    for step in range(depth, 0, -1):
        steps[steps[step]["earlier"]]["superseded"] = True
        if steps[step]["superseded"]:
            steps[step]["superseded"] = False  # for the next leaf
            continue
        passing = _integrals(path, rows, depth, step, point_count)
        start = feature_places[steps[step]["feature"]] * sums.shape[1]
        for vector in range(rows // LANES):
            passes = load(path.passes, step * ROWS + vector * LANES) > 0.0
            integrals = where(passes, passing[vector], failing[vector])
            for listed in range(value_count):
                cell = (start + path.places[listed]) * ROWS + vector * LANES
                store(sums, cell, load(sums, cell) + integrals * path.values[listed])


@inlined
def _add_trees(
    trees: Trees, columns: np.ndarray, rows: int, output_places: np.ndarray, path: Path, sums: np.ndarray
) -> None:
    structure = trees.structure
    steps = path.steps
    for tree in range(len(trees.point_counts)):
        starts = structure.starts[tree]
        nodes = structure.nodes[starts[FIRST_NODE] :]
        subsets = structure.subsets[starts[FIRST_SUBSET_CELL] :]
        covers = trees.covers[starts[FIRST_NODE] :]
        point_count = trees.point_counts[tree]
        points = trees.points[point_count, :point_count]
        weights = trees.point_weights[point_count, :point_count]
        for point in range(point_count):
            path.factors[0, point] = -weights[point] / (1 - points[point])
        depth = 0
        while True:
            index = steps[depth]["node"]
            node = nodes[index]
            if node["feature"] != LEAF:
                cells = columns[trees.feature_places[node["feature"]]]
                for row in range(rows):
                    path.goes_right[depth, row] = _follow(nodes, subsets, index, cells[row]) != node["child"]
            else:
                value_count = _list_values(trees.leaves, starts[FIRST_LEAF] + node["child"], output_places, path)
                if value_count:
                    _credit_leaf(path, rows, depth, point_count, value_count, trees.feature_places, sums)
            depth = _next_step(nodes, steps, depth)
            if not depth:
                break
            index = steps[depth]["node"]
            parent = steps[depth - 1]["node"]
            ratio = covers[index] / covers[parent] if covers[parent] > 0 else 0.5
            _descend(path, rows, depth, index != nodes[parent]["child"], ratio, points, weights)


@kernel_calling(_follow)
def add_contributions(
    trees: Trees, columns: np.ndarray, row_count: int, output_places: np.ndarray, path: Path, sums: np.ndarray
) -> None:
    """Add each tree's Shapley values to `sums` (tested features, wanted outputs, ROWS).

    `columns` is (tested features, ROWS), of which the first `row_count` matter.
    At step 0 of the path, z, s and P are 1.
    """
    # Each branch is compiled for its constant.
    if row_count <= LANES:
        _add_trees(trees, columns, LANES, output_places, path, sums)
    else:
        _add_trees(trees, columns, ROWS, output_places, path, sums)
