"""Forests as arrays in a model file, and the checks that let kernels trust them."""

from itertools import pairwise

import numpy as np

from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.kernels.layout import LEAF, NODE, Outputs
from smrf_cli.engine.pct.kernels.routing import Structure
from smrf_cli.engine.pct.projections import Projection
from smrf_cli.models.base import require


def export_outputs(outputs: Outputs, prefix: str) -> dict[str, np.ndarray]:
    return {f"{prefix}/{name}": array for name, array in outputs._asdict().items()}


def export_projection(projection: Projection) -> dict[str, np.ndarray]:
    return {f"projection/{name}": array for name, array in projection._asdict().items()}


def projection_in(arrays: dict[str, np.ndarray]) -> Projection:
    return Projection(*(arrays[f"projection/{name}"] for name in Projection._fields))


def export_forest(forest: Forest, prefix: str) -> dict[str, np.ndarray]:
    nodes, subsets, starts = forest.structure
    arrays = {
        **{name: nodes[name] for name in NODE.names or ()},
        "subsets": subsets,
        "starts": starts,
        "sizes": forest.sizes,
    }
    return {f"{prefix}/{name}": array for name, array in arrays.items()} | export_outputs(
        forest.leaves, f"{prefix}/leaves"
    )


def typed(arrays: dict[str, np.ndarray], name: str, dtype: type | np.dtype, dimensions: int = 1) -> np.ndarray:
    require(
        arrays[name].ndim == dimensions and np.can_cast(arrays[name].dtype, dtype, "equiv"),
        f"{name} has the wrong type",
    )
    return np.require(arrays[name], dtype, ["C", "W"])


def outputs_in(arrays: dict[str, np.ndarray], prefix: str) -> Outputs:
    dense, starts = typed(arrays, f"{prefix}/dense", np.float64, 2), typed(arrays, f"{prefix}/starts", np.int64)
    return Outputs(
        dense, starts, typed(arrays, f"{prefix}/columns", np.uint32), typed(arrays, f"{prefix}/values", np.float32)
    )


def restore_outputs(arrays: dict[str, np.ndarray], prefix: str, width: int) -> Outputs:
    dense, starts, columns, values = outputs_in(arrays, prefix)
    require(len(starts) == len(dense) + 1 and starts[-1] == len(columns) == len(values), "sizes disagree")
    require(starts[0] == 0 and (starts[1:] >= starts[:-1]).all(), "offsets are out of order")
    require(dense.shape[1] <= width and (columns < width - dense.shape[1]).all(), "a column is out of range")
    return Outputs(dense, starts, columns, values)


def restore_forest(arrays: dict[str, np.ndarray], prefix: str, features: int, width: int) -> Forest:
    """`width` is that of the leaves' outputs."""
    fields = {name: typed(arrays, f"{prefix}/{name}", NODE[name]) for name in NODE.names or ()}
    subsets, starts = typed(arrays, f"{prefix}/subsets", np.int32), typed(arrays, f"{prefix}/starts", np.int64, 2)
    leaves, sizes = restore_outputs(arrays, f"{prefix}/leaves", width), typed(arrays, f"{prefix}/sizes", np.float32)
    feature, child = fields["feature"], fields["child"]
    require(
        len(starts) > 1 and starts[0].tolist() == [0, 0, 0] and (starts[1:] >= starts[:-1]).all(),
        "offsets are out of order",
    )
    require(
        starts[-1].tolist() == [len(feature), len(subsets), len(leaves.dense)] and len(sizes) == len(leaves.dense),
        "sizes disagree",
    )
    require(all(len(each) == len(feature) for each in fields.values()), "sizes disagree")
    require(feature.min() >= LEAF and feature.max() < features, "a feature is out of range")
    for first, end in pairwise(starts):
        own, (node_count, cells, leaf_count) = slice(first[0], end[0]), end - first
        inner, children = feature[own] != LEAF, child[own]
        # Children that follow their parents make every walk end.
        fits = np.where(
            inner,
            (children > np.arange(node_count)) & (children < node_count - 1),
            (children >= 0) & (children < leaf_count),
        )
        require(node_count == 2 * leaf_count - 1 and fits.all(), "a node's child is out of range")
        if (nominal := fields["nominal"][own]).any():
            offsets = fields["threshold"][own][nominal]
            require(((offsets >= 0) & (offsets < cells)).all(), "a subset is out of range")
            counts = subsets[first[1] + offsets.astype(np.int64)]
            require(((counts >= 0) & (offsets + counts < cells)).all(), "a subset is out of range")
    nodes = np.zeros(len(feature), NODE)
    for name, values in fields.items():
        nodes[name] = values
    return Forest(Structure(nodes, subsets, starts), leaves, sizes, width)
