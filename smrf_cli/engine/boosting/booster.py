"""One sequence of trees, on the training rows of one fold."""

import numpy as np

from smrf_cli.engine.aligned import aligned_zeros
from smrf_cli.engine.boosting.bins import slot_count
from smrf_cli.engine.boosting.kernels import rounds
from smrf_cli.engine.boosting.kernels.layout import (
    OPEN_LEAF,
    SLOTS,
    TERM,
    TREE_PLAN,
    Bins,
    NewTrees,
    Residuals,
    TreeLimits,
    TreeScratch,
)
from smrf_cli.engine.boosting.outputs import ScaledOutputs
from smrf_cli.engine.boosting.schedule import ROUND_TREES, Plan
from smrf_cli.engine.boosting.sums import BoostedTrees, as_leaves, take_trees
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.grower import copy_records
from smrf_cli.engine.pct.kernels.lanes import LANES
from smrf_cli.engine.pct.kernels.layout import NODE, Outputs
from smrf_cli.engine.pct.kernels.routing import FIRST_LEAF, FIRST_NODE, Structure
from smrf_cli.engine.pct.training import sparse_part


class Booster:
    """For one thread at a time. Rows without weight are not learned from, but their residuals are kept too."""

    def __init__(self, bins: Bins, outputs: ScaledOutputs, weights: np.ndarray, limits: TreeLimits, seed: int) -> None:
        self._bins = bins
        self._outputs = outputs
        self._limits = limits
        self._total_weight = float(weights.sum())
        self._base, cells = outputs.start(weights)
        variances = np.where(outputs.is_class, outputs.rarer_shares * (1 - outputs.rarer_shares), 1)
        self._residuals = Residuals(
            cells=cells,
            numeric_blocks=outputs.numeric_blocks,
            weights=weights.astype(np.float32),
            squares=variances.astype(np.float32),
            curvatures=variances.astype(np.float32),
            taken_shares=np.ones(len(cells)),
            importances=outputs.importances.astype(np.float32),
        )
        self._scratch = _make_scratch(bins, limits.leaves, len(weights), len(outputs.columns), seed)
        self._new = _make_room(bins, limits.leaves, len(outputs.columns))
        self._rounds: list[Forest] = []

    def grow(self, plan: Plan) -> np.ndarray:
        """Returns by how much each new tree beats chance on each output."""
        self._residuals.importances[~plan.active] = 0
        new = self._new
        rounds.grow_round(
            self._bins, self._residuals, self._total_weight, plan.terms, plan.tree_plans, self._limits, self._scratch,
            new,
        )  # fmt: skip
        count = len(plan.tree_plans)
        node_count, cells, leaf_count = new.starts[count]
        filled = new.leaf_starts[leaf_count]
        structure = Structure(
            copy_records(new.nodes[:node_count]), new.subsets[:cells].copy(), new.starts[: count + 1].copy()
        )
        leaves = Outputs(
            dense=np.zeros((leaf_count, 0)),
            starts=new.leaf_starts[: leaf_count + 1].copy(),
            columns=new.columns[:filled].copy(),
            values=new.values[:filled].copy(),
        )
        self._rounds.append(Forest(structure, leaves, new.sizes[:leaf_count].copy(), len(self._base)))
        return new.evidence[:count]

    def _idle_plan(self) -> Plan:
        """One leaf that adds nothing."""
        tree_plans = np.zeros(1, TREE_PLAN)
        tree_plans["end_term"] = 1
        return Plan(np.zeros(1, TERM), tree_plans, np.ones(len(self._base), bool))

    def errors(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each output's weighted sum of squared residuals in these rows."""
        squares = np.square(self._residuals.cells.take(rows, axis=1))
        return np.einsum("r,brl->bl", weights, np.fmax(squares, 0)).ravel()

    def finish(self, kept_rounds: np.ndarray) -> BoostedTrees:
        """Each output has only the values of its first so many rounds. Trees that are left with none are dropped."""
        if not self._rounds:
            self._scratch.sizes[0] = self._total_weight  # the kernel weighs a leaf only for an output that varies
            self.grow(self._idle_plan())
        grown = Forest.join(self._rounds, len(self._rounds))
        values = sparse_part(grown.leaves, grown.width)
        round_of = np.repeat(np.arange(len(self._rounds)), [len(each.leaves.values) for each in self._rounds])
        values.data = values.data * (round_of < kept_rounds[values.indices])
        values = values @ self._outputs.to_columns
        values.eliminate_zeros()
        is_kept = np.diff(values.indptr[grown.structure.starts[:, FIRST_LEAF]]) > 0
        if not is_kept[0]:  # a forest has a tree, but one that adds nothing must not count in the ranking
            grown.structure.nodes["gain"][: grown.structure.starts[1, FIRST_NODE]] = 0
        is_kept[0] = True
        trees = Forest(grown.structure, as_leaves(values), grown.sizes, values.shape[1])
        base = self._outputs.in_columns(self._base)
        return BoostedTrees(take_trees(trees, np.flatnonzero(is_kept)), base, self._outputs.link)


def _floats(*shape: int) -> np.ndarray:
    return aligned_zeros(shape, np.float32)


def _make_scratch(bins: Bins, leaves: int, rows: int, width: int, seed: int) -> TreeScratch:
    return TreeScratch(
        random=np.array([seed], np.uint64),
        sample=np.zeros(rows + 1, np.uint32),
        spare=np.zeros(rows + 1, np.uint32),
        sketch=_floats(rows, LANES),
        leaf_of=np.zeros(rows, np.uint8),
        column=np.zeros(rows, np.uint16),
        open_leaves=np.zeros(leaves, OPEN_LEAF),
        histograms=_floats(leaves, slot_count(bins.features) + 1, LANES),
        fine=_floats(2 * SLOTS + 1, LANES),
        groups=np.zeros(bins.features["slots"].max(initial=0) + 1, np.uint8),
        gradients=_floats(2 * leaves, LANES),
        curvatures=_floats(2 * leaves, LANES),
        is_sketched=np.zeros(width // LANES, bool),
        sizes=np.zeros(leaves, np.float32),
        steps=_floats(2 * leaves, LANES),
        values=_floats(leaves, width),
    )


def _make_room(bins: Bins, leaves: int, width: int) -> NewTrees:
    levels = (bins.features["slots"] * bins.features["nominal"]).max(initial=0)
    all_leaves = ROUND_TREES * leaves
    return NewTrees(
        nodes=np.zeros(2 * all_leaves, NODE),
        subsets=np.zeros(all_leaves * (levels + 1), np.int32),
        starts=np.zeros((ROUND_TREES + 1, 3), np.int64),
        sizes=np.zeros(all_leaves, np.float32),
        leaf_starts=np.zeros(all_leaves + 1, np.int64),
        columns=np.zeros(all_leaves * width + 1, np.uint32),
        values=np.zeros(all_leaves * width + 1, np.float32),
        evidence=np.zeros((ROUND_TREES, width), np.float32),
    )
