"""A round of boosting: for each tree a sample, a sketch of its gradients, the tests and the leaves."""

import math

import numpy as np

from smrf_cli.engine.boosting.kernels.growing import grow
from smrf_cli.engine.boosting.kernels.layout import WEIGHT_LANE, Bins, Limits, NewTrees, Residuals, Scratch
from smrf_cli.engine.boosting.kernels.leaves import TINY, fit_leaves
from smrf_cli.engine.compiled import kernel_calling, subkernel, unsigned
from smrf_cli.engine.pct.kernels.lanes import LANES, store, zeros
from smrf_cli.engine.pct.kernels.routing import FIRST_LEAF, FIRST_NODE, FIRST_SUBSET_CELL
from smrf_cli.engine.pct.kernels.sampling import uniform

DRAWS = 64  # the base of those digits
DRAWS_PER_NUMBER = 8


@subkernel
def _draw_sample(weights: np.ndarray, share: float, scratch: Scratch) -> int:
    """One random number serves several rows, a digit each."""
    count = 0
    bound = math.ceil(share * DRAWS)
    bits = 0
    for row in range(len(weights)):
        if row % DRAWS_PER_NUMBER == 0:
            bits = int(uniform(scratch.random) * DRAWS**DRAWS_PER_NUMBER)
        scratch.sample[unsigned(count)] = row
        count += (bits % DRAWS < bound) & (weights[unsigned(row)] > 0)
        bits //= DRAWS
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
def _record_leaves(leaf_count: int, scratch: Scratch, first: int, trees: NewTrees) -> None:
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
def boost(
    bins: Bins, residuals: Residuals, total_weight: float, terms: np.ndarray, orders: np.ndarray, limits: Limits,
    scratch: Scratch, trees: NewTrees,
) -> None:  # fmt: skip
    for tree in range(len(orders)):
        order = orders[tree]
        own_terms = terms[order["first_term"] : order["end_term"]]
        sampled = _draw_sample(residuals.weights, limits.row_share, scratch)
        _sketch(residuals, own_terms, scratch.sample[:sampled], scratch.sketch, scratch.is_sketched)
        starts = trees.starts[tree]
        nodes = trees.nodes[starts[FIRST_NODE] :]
        leaf_count, cells = grow(
            bins, limits, scratch, sampled, order["depth"], nodes, trees.subsets[starts[FIRST_SUBSET_CELL] :]
        )
        node_count = 2 * leaf_count - 1
        evidence = trees.evidence[tree]
        for output in range(len(evidence)):
            evidence[output] = 0
        evidence[own_terms[0]["output"]] = 1
        fit_leaves(residuals, nodes[:node_count], order["rate"], scratch, total_weight, evidence)
        _record_leaves(leaf_count, scratch, starts[FIRST_LEAF], trees)
        trees.starts[tree + 1, FIRST_NODE] = starts[FIRST_NODE] + node_count
        trees.starts[tree + 1, FIRST_SUBSET_CELL] = starts[FIRST_SUBSET_CELL] + cells
        trees.starts[tree + 1, FIRST_LEAF] = starts[FIRST_LEAF] + leaf_count
