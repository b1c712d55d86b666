"""From a forest's samples to its leaves' rows, and from those back to its leaves."""

import numpy as np

from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.kernels.layout import Outputs
from smrf_cli.engine.pct.members.kernels import listing
from smrf_cli.engine.pct.members.kernels.listing import Members
from smrf_cli.engine.pct.members.samples import Population


def list_members(forest: Forest) -> Members:
    """It must have the sample of every tree."""
    node_starts, _, leaf_starts = forest.structure.starts.T.tolist()
    total = sum(len(sample.rows) for sample in forest.samples)
    members = Members(np.empty(len(forest.sizes), np.int32), np.empty(total, np.uint32), np.empty(total, np.uint8))
    filled = 0
    for tree, sample in enumerate(forest.samples):
        counts = members.counts[leaf_starts[tree] : leaf_starts[tree + 1]]
        rest = Members(counts, members.rows[filled:], members.draws[filled:])
        listing.list_members(forest.structure.nodes[node_starts[tree] : node_starts[tree + 1]], *sample, rest)
        filled += len(sample.rows)
    return members


def average_members(members: Members, population: Population, label_cells: int) -> Outputs | None:
    """Each leaf's mean output, with NaN where its rows have no value. None unless they hold so many labels in all."""
    outputs, weights = population
    leaf_count = len(members.counts)
    dense = np.empty((leaf_count, outputs.dense.shape[1]))
    if dense.size:
        listing.average_dense(members, weights, outputs.dense, np.empty(dense.shape[1]), dense)
    room = label_cells + 1
    leaves = Outputs(dense, np.zeros(leaf_count + 1, np.int64), np.empty(room, np.uint32), np.empty(room, np.float32))
    if len(outputs.columns):
        totals = np.zeros(int(outputs.columns.max()) + 1)
        if not listing.average_labels(members, weights, outputs, totals, leaves):
            return None
    if leaves.starts[-1] != label_cells:
        return None
    return leaves._replace(columns=leaves.columns[:-1], values=leaves.values[:-1])
