"""Forests as a model file holds them, apart from how the kernels lay them out.

docs/formats.md describes these fields. The checks here are what lets the kernels trust a file.
"""

from typing import Annotated, Self

import numpy as np

from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.kernels.layout import LEAF, NODE, Outputs
from smrf_cli.engine.pct.kernels.routing import Structure
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, require, stored_as
from smrf_cli.runs import runs


class StoredRows(Stored):
    """Rows of some dense columns, and then sparse ones in compressed-row form."""

    dense: fields.FloatMatrix
    starts: fields.Indices
    columns: fields.Columns
    values: fields.ShortFloats

    @classmethod
    def of(cls, rows: Outputs) -> Self:
        return cls.model_construct(dense=rows.dense, starts=rows.starts, columns=rows.columns, values=rows.values)

    def restore(self) -> Outputs:
        require(len(self.starts) == len(self.dense) + 1 and len(self.columns) == len(self.values), "sizes disagree")
        _require_offsets(self.starts, len(self.columns))
        return Outputs(self.dense, self.starts, self.columns, self.values)


Rows = Annotated[Outputs, stored_as(StoredRows)]


def require_width(rows: Outputs, width: int) -> None:
    dense_width = rows.dense.shape[1]
    require(dense_width <= width and (rows.columns < width - dense_width).all(), "a column is out of range")


class StoredForest(Stored):
    """The nodes of all trees, end to end. Within a tree, nodes and leaves count from 0, and the root is node 0."""

    tree_starts: fields.Indices  # each tree's first node, and then the number of nodes
    feature: fields.ShortIndices  # that a node tests; -1 at a leaf
    link: fields.ShortIndices  # a test's left child, which the right one follows; or a leaf's number
    threshold: fields.Floats  # values up to it go left; 0 at a leaf and at a test on categories
    missing_left: fields.Flags
    gain: fields.ShortFloats  # the fall in the weighted sum of squares
    category_tests: fields.Indices  # the nodes that test categories, in order
    category_starts: fields.Indices  # where each one's categories start, and then their number
    categories: fields.ShortIndices  # in order: the codes that go the other way from a missing value
    leaf_cover: fields.ShortFloats  # each leaf's training weight
    leaf_values: Rows
    width: int  # of a leaf's value

    @classmethod
    def of(cls, forest: Forest) -> Self:
        nodes, subsets, starts = forest.structure
        tree_starts, subset_starts, _ = starts.T
        tests = np.flatnonzero(nodes["nominal"])
        trees = np.searchsorted(tree_starts, tests, "right") - 1
        category_starts, categories = counted_runs(subsets, subset_starts[trees] + nodes["threshold"][tests])
        return cls.model_construct(
            tree_starts=tree_starts,
            feature=nodes["feature"],
            link=nodes["child"],
            threshold=np.where(nodes["nominal"], 0.0, nodes["threshold"]),
            missing_left=nodes["missing_left"],
            gain=nodes["gain"],
            category_tests=tests,
            category_starts=category_starts,
            categories=categories,
            leaf_cover=forest.sizes,
            leaf_values=forest.leaves,
            width=forest.width,
        )

    def restore(self) -> Forest:
        self._check()
        nodes = np.zeros(len(self.feature), NODE)
        nodes["feature"] = self.feature
        nodes["child"] = self.link
        nodes["threshold"] = self.threshold
        nodes["missing_left"] = self.missing_left
        nodes["gain"] = self.gain
        nodes["nominal"][self.category_tests] = True

        # The kernels find a count and then the codes, at an offset within the tree's that stands in the threshold.
        subsets = np.insert(self.categories, self.category_starts[:-1], np.diff(self.category_starts))
        offsets = self.category_starts + np.arange(len(self.category_starts))
        subset_starts = offsets[np.searchsorted(self.category_tests, self.tree_starts)]
        trees = np.searchsorted(self.tree_starts, self.category_tests, "right") - 1
        nodes["threshold"][self.category_tests] = offsets[:-1] - subset_starts[trees]
        leaf_starts = np.append(0, np.cumsum((np.diff(self.tree_starts) + 1) // 2))
        starts = np.column_stack([self.tree_starts, subset_starts, leaf_starts])
        return Forest(Structure(nodes, subsets, starts), self.leaf_values, self.leaf_cover, self.width)

    def _check(self) -> None:
        count = len(self.feature)
        by_node = (self.link, self.threshold, self.missing_left, self.gain)
        require(all(len(each) == count for each in by_node), "sizes disagree")
        _require_offsets(self.tree_starts, count)
        sizes = np.diff(self.tree_starts)
        require(len(sizes) and (sizes % 2 == 1).all(), "a tree has an even number of nodes")
        require(((sizes + 1) // 2).sum() == len(self.leaf_cover) == len(self.leaf_values.dense), "sizes disagree")
        require_width(self.leaf_values, self.width)
        require(self.feature.min() >= LEAF, "a feature is out of range")

        # Children that follow their parents make every walk end.
        is_test = self.feature != LEAF
        size = np.repeat(sizes.astype(np.int32), sizes)
        place = np.arange(count, dtype=np.int32) - np.repeat(self.tree_starts[:-1].astype(np.int32), sizes)
        fits_test = (self.link > place) & (self.link < size - 1)
        fits_leaf = (self.link >= 0) & (self.link <= size // 2)
        require(np.where(is_test, fits_test, fits_leaf).all(), "a node's child is out of range")

        _require_offsets(self.category_starts, len(self.categories))
        require(len(self.category_starts) == len(self.category_tests) + 1, "sizes disagree")
        require((np.diff(self.category_tests, prepend=-1, append=count) > 0).all(), "a test is out of range")


Trees = Annotated[Forest, stored_as(StoredForest)]


def counted_runs(cells: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From runs that each start with their length: where each starts, and their items, without the lengths."""
    offsets = offsets.astype(np.int64)
    lengths = cells[offsets].astype(np.int64)
    require(((offsets >= 0) & (lengths >= 0) & (offsets + lengths < len(cells))).all(), "a subset is out of range")
    starts = np.append(0, np.cumsum(lengths))
    return starts, cells[runs(offsets + 1, lengths)]


def _require_offsets(starts: np.ndarray, total: int) -> None:
    in_order = len(starts) and starts[0] == 0 and starts[-1] == total and (starts[1:] >= starts[:-1]).all()
    require(in_order, "offsets are out of order")
