"""A round of boosting: for each tree a sample, a sketch of its gradients, the tests and the leaves."""

import math

import numpy as np

from smrf_cli.engine.boosting.kernels.growing import grow_tree
from smrf_cli.engine.boosting.kernels.layout import WEIGHT_LANE, Bins, NewTrees, Residuals, TreeLimits, TreeScratch
from smrf_cli.engine.boosting.kernels.leaves import TINY, fit_leaves
from smrf_cli.engine.compiled import kernel_calling, subkernel, unsigned
from smrf_cli.engine.pct.kernels.lanes import LANES, store, zeros
from smrf_cli.engine.pct.kernels.routing import FIRST_LEAF, FIRST_NODE, FIRST_SUBSET_CELL
from smrf_cli.engine.pct.kernels.sampling import uniform

DRAWS = 64  # one random number serves several draws, as its digits in this base
DRAWS_PER_NUMBER = 8
LEAST_RUNS = 8192  # to draw from
LONGEST_RUN = 32


@subkernel
def _draw_sample(weights: np.ndarray, share: float, scratch: TreeScratch) -> int:
    """A long table is drawn in runs of neighbouring rows, which share their lines of memory."""
    run = max(min(len(weights) // LEAST_RUNS, LONGEST_RUN), 1)
    bound = math.ceil(share * DRAWS)
    count = 0
    digits = 0
    for draw in range((len(weights) + run - 1) // run):
        if draw % DRAWS_PER_NUMBER == 0:
            digits = int(uniform(scratch.random) * DRAWS**DRAWS_PER_NUMBER)
        is_drawn = digits % DRAWS < bound
        digits //= DRAWS
        if run == 1:  # without a branch to guess
            scratch.sample[unsigned(count)] = draw
            count += is_drawn & (weights[unsigned(draw)] > 0)
        elif is_drawn:
            for row in range(unsigned(draw * run), unsigned(min((draw + 1) * run, len(weights)))):
                scratch.sample[unsigned(count)] = row
                count += weights[row] > 0
    return count


@subkernel
def _sketch(
    residuals: Residuals, terms: np.ndarray, rows: np.ndarray, sketch: np.ndarray, is_sketched: np.ndarray
) -> None:
    """Each term adds an output's gradient, in units of its spread, to a lane.

    A row's weight is the terms' mean curvature, each over its own mean. For one output that is Newton's method.
    """
    for row in rows:
        store(sketch, row * LANES, zeros())
    for block in range(len(is_sketched)):
        is_sketched[block] = False
    for term in terms:
        output = term["output"]
        is_sketched[output // LANES] = True
        cells = residuals.cells[output // LANES]
        own_lane = unsigned(output % LANES)
        lane = unsigned(term["lane"])
        is_numeric = output // LANES < residuals.numeric_blocks
        factor = np.float32(term["factor"] / math.sqrt(residuals.squares[output] + TINY))
        share = np.float32(term["factor"] ** 2 / (residuals.curvatures[output] + TINY))
        for row in rows:
            residual = cells[row, own_lane]
            if not math.isnan(residual):
                weight = residuals.weights[row]
                curvature = np.float32(1) if is_numeric else abs(residual) - residual * residual
                sketch[row, lane] += weight * factor * residual
                sketch[row, WEIGHT_LANE] += weight * share * curvature


@subkernel
def _record_leaves(leaf_count: int, scratch: TreeScratch, first: int, trees: NewTrees) -> None:
    filled = trees.leaf_starts[first]
    for leaf in range(leaf_count):
        trees.sizes[first + leaf] = scratch.sizes[leaf]
        values = scratch.values[leaf]
        for output in range(unsigned(len(values))):
            trees.columns[unsigned(filled)] = output
            trees.values[unsigned(filled)] = values[output]
            filled += values[output] != 0
        trees.leaf_starts[first + leaf + 1] = filled


@kernel_calling(uniform)
def grow_round(
    bins: Bins, residuals: Residuals, total_weight: float, terms: np.ndarray, tree_plans: np.ndarray,
    limits: TreeLimits, scratch: TreeScratch, trees: NewTrees,
) -> None:  # fmt: skip
    for tree in range(len(tree_plans)):
        plan = tree_plans[tree]
        own_terms = terms[plan["first_term"] : plan["end_term"]]
        sampled = _draw_sample(residuals.weights, limits.row_share, scratch)
        _sketch(residuals, own_terms, scratch.sample[:sampled], scratch.sketch, scratch.is_sketched)
        starts = trees.starts[tree]
        nodes = trees.nodes[starts[FIRST_NODE] :]
        leaf_count, cells = grow_tree(
            bins, limits, scratch, sampled, plan["depth"], nodes, trees.subsets[starts[FIRST_SUBSET_CELL] :]
        )
        node_count = 2 * leaf_count - 1
        evidence = trees.evidence[tree]
        for output in range(len(evidence)):
            evidence[output] = 0
        evidence[own_terms[0]["output"]] = 1
        fit_leaves(residuals, nodes[:node_count], plan["rate"], scratch, total_weight, evidence)
        _record_leaves(leaf_count, scratch, starts[FIRST_LEAF], trees)
        trees.starts[tree + 1, FIRST_NODE] = starts[FIRST_NODE] + node_count
        trees.starts[tree + 1, FIRST_SUBSET_CELL] = starts[FIRST_SUBSET_CELL] + cells
        trees.starts[tree + 1, FIRST_LEAF] = starts[FIRST_LEAF] + leaf_count
