"""Filling a tree's leaves from all rows and outputs, and taking their values off the residuals.

A number has the squared loss and a class the logistic one. Either way the gradient is the residual r, and the
curvature is 1 or |r| (1 - |r|). With sums G and H of those, a node's Newton step is G / (H + penalty).

A test's effect on an output is the step from its node to the children. It has a chi-square statistic z^2, and is
shrunk by (1 - charge / z^2)+, the non-negative garrote (Breiman, 1995). So an output takes from a tree only what
concerns it, and unrelated outputs do not pick up each other's noise.
"""

import math

import numpy as np

from smrf_cli.engine.boosting.kernels.histograms import add, clear
from smrf_cli.engine.boosting.kernels.layout import PENALTY, Residuals, TreeScratch
from smrf_cli.engine.compiled import inlined, signed, subkernel, unsigned
from smrf_cli.engine.pct.kernels.lanes import (
    LANES,
    Vector,
    larger,
    load,
    smaller,
    spread,
    store,
    sum_lanes,
    where,
    zeros,
)
from smrf_cli.engine.pct.kernels.layout import LEAF
from smrf_cli.engine.pct.kernels.sampling import uniform

TINY = 1e-30
# The probability of the wrong outcome stays within these, since single precision could not bring it back from 0 or 1.
LEAST_WRONG = 1e-12
MOST_WRONG = 1 - 1e-6
# docs/boosting.md says how these were chosen.
CLASS_PENALTY = 1.0  # in units of curvature, of which a row has up to 1/4
CHARGE = 4.0  # on z^2; the output that a tree was grown for pays none
LEAST_EVIDENCE = 20.0  # the sum of (z^2 - charge)+ over a tree's tests, which chance takes to about 0.1 a test
OFFERS_PER_TAKING = 2.0
LEAST_OFFERED = 0.05  # of the trees
REMEMBERED_OFFERS = 8
MOST_STEP = 8.0  # in log odds, before the rate: where curvature is slight, Newton's method overshoots


@subkernel
def _sum_nodes(residuals: Residuals, block: int, nodes: np.ndarray, scratch: TreeScratch, total_weight: float) -> None:
    cells = residuals.cells[block]
    gradients = scratch.gradients
    curvatures = scratch.curvatures
    leaf_count = (len(nodes) + 1) // 2
    clear(gradients, leaf_count)
    clear(curvatures, leaf_count)
    for leaf in range(leaf_count):
        scratch.sizes[leaf] = 0
    is_numeric = block < residuals.numeric_blocks
    squares = zeros()
    for row in range(len(cells)):
        residual = load(cells, row * LANES)
        is_known = residual >= residual
        weight = spread(residuals.weights[unsigned(row)])
        gradient = where(is_known, residual * weight, 0)
        square = where(is_known, gradient * residual, 0)
        leaf = signed(scratch.leaf_of[unsigned(row)])
        scratch.sizes[unsigned(leaf)] += residuals.weights[unsigned(row)]
        add(gradients, leaf, gradient)
        add(curvatures, leaf, where(is_known, weight, 0) if is_numeric else larger(gradient, gradient * -1) - square)
        squares += square
    # A leaf's number is at most its node's, and children follow their parents, so no sum is overwritten before its use.
    for index in range(len(nodes) - 1, -1, -1):
        child = nodes[index]["child"]
        gradient = load(gradients, child * LANES)
        curvature = load(curvatures, child * LANES)
        if nodes[index]["feature"] != LEAF:
            gradient += load(gradients, (child + 1) * LANES)
            curvature += load(curvatures, (child + 1) * LANES)
        store(gradients, index * LANES, gradient)
        store(curvatures, index * LANES, curvature)
    store(residuals.squares, block * LANES, squares / total_weight)
    store(residuals.curvatures, block * LANES, load(curvatures, 0) / total_weight)


@inlined
def _newton_step(scratch: TreeScratch, node: int, prior: Vector, penalty: float) -> Vector:
    """From the value `prior`."""
    curvature = load(scratch.curvatures, node * LANES)
    return (load(scratch.gradients, node * LANES) - prior * curvature) / (curvature + penalty)


@subkernel
def _shrink_steps(
    residuals: Residuals, block: int, nodes: np.ndarray, rate: float, scratch: TreeScratch, evidence: np.ndarray
) -> bool:
    """Write a block of the leaves' values. Returns whether any output takes anything.

    `evidence` comes with 1 for the output that the tree was grown for, and 0 elsewhere.
    """
    at = block * LANES
    penalty = PENALTY if block < residuals.numeric_blocks else CLASS_PENALTY
    dispersion = load(residuals.squares, at) / (load(residuals.curvatures, at) + TINY) + TINY
    importances = load(residuals.importances, at)
    is_own = load(evidence, at) > 0
    charge = where(is_own, zeros(), CHARGE)
    beyond_chance = zeros()
    store(scratch.steps, 0, _newton_step(scratch, 0, zeros(), penalty))
    for index in range(len(nodes)):
        if nodes[index]["feature"] == LEAF:
            continue
        left = nodes[index]["child"]
        mean = _newton_step(scratch, index, zeros(), TINY)
        left_step = _newton_step(scratch, left, mean, penalty)
        right_step = _newton_step(scratch, left + 1, mean, penalty)
        gain = left_step * left_step * (load(scratch.curvatures, left * LANES) + penalty)
        gain += right_step * right_step * (load(scratch.curvatures, (left + 1) * LANES) + penalty)
        statistic = gain / dispersion + TINY
        kept = larger(statistic - charge, 0) / statistic
        beyond_chance += larger(statistic - CHARGE, 0)
        value = load(scratch.steps, index * LANES)
        store(scratch.steps, left * LANES, value + left_step * kept)
        store(scratch.steps, (left + 1) * LANES, value + right_step * kept)
        nodes[index]["gain"] += sum_lanes(gain * kept * importances) * rate * (2 - rate)
    store(evidence, at, beyond_chance)
    takes = (is_own | (beyond_chance > LEAST_EVIDENCE)) & (importances > 0)
    rates = where(takes, spread(np.float32(rate)), 0)
    most = math.inf if block < residuals.numeric_blocks else MOST_STEP
    for index in range(len(nodes)):
        if nodes[index]["feature"] == LEAF:
            step = smaller(larger(load(scratch.steps, index * LANES), -most), most)
            store(scratch.values[nodes[index]["child"]], at, step * rates)
    return sum_lanes(rates) > 0


@subkernel
def _take_off(residuals: Residuals, block: int, leaf_count: int, scratch: TreeScratch) -> None:
    """A step v multiplies a class's odds by exp(v), so no row needs an exponential of its own."""
    cells = residuals.cells[block]
    steps = scratch.steps
    for leaf in range(leaf_count):
        store(steps, leaf * LANES, load(scratch.values[leaf], block * LANES))
    if block < residuals.numeric_blocks:
        for row in range(len(cells)):
            store(cells, row * LANES, load(cells, row * LANES) - load(steps, scratch.leaf_of[unsigned(row)] * LANES))
        return
    for leaf in range(leaf_count):
        for lane in range(LANES):
            steps[leaf, lane] = math.exp(steps[leaf, lane]) if steps[leaf, lane] else 1.0
    for row in range(len(cells)):
        residual = load(cells, row * LANES)
        factor = load(steps, scratch.leaf_of[unsigned(row)] * LANES)
        holds = residual > 0
        wrong = where(holds, residual, residual * -1)
        right = spread(np.float32(1)) - wrong
        wrong = where(holds, wrong, wrong * factor)
        right = where(holds, right * factor, right)
        wrong = smaller(larger(wrong / (wrong + right), LEAST_WRONG), MOST_WRONG)
        store(cells, row * LANES, where(holds, wrong, where(residual < 0, wrong * -1, residual)))


@subkernel
def fit_leaves(
    residuals: Residuals, nodes: np.ndarray, rate: float, scratch: TreeScratch, total_weight: float,
    evidence: np.ndarray,
) -> None:  # fmt: skip
    """Write the leaves' values to `scratch.values`. A block that seldom takes from others' trees is seldom asked."""
    leaf_count = (len(nodes) + 1) // 2
    for index in range(len(nodes)):
        nodes[index]["gain"] = 0
    for block in range(len(residuals.cells)):
        chance = max(OFFERS_PER_TAKING * residuals.taken_shares[block], LEAST_OFFERED)
        is_offered = scratch.is_sketched[block] or uniform(scratch.random) < chance
        if not is_offered or sum_lanes(load(residuals.importances, block * LANES)) == 0:
            for leaf in range(leaf_count):
                store(scratch.values[leaf], block * LANES, zeros())
            continue
        _sum_nodes(residuals, block, nodes, scratch, total_weight)
        takes = _shrink_steps(residuals, block, nodes, rate, scratch, evidence)
        if takes:
            _take_off(residuals, block, leaf_count, scratch)
        if not scratch.is_sketched[block]:
            residuals.taken_shares[block] += (takes - residuals.taken_shares[block]) / REMEMBERED_OFFERS
