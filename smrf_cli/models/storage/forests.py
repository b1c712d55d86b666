"""Forests as a model file holds them, apart from how the kernels lay them out.

docs/formats.md describes these fields. The checks here are what lets the kernels trust a file.
"""

from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field

from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.kernels.layout import LEAF, NODE
from smrf_cli.engine.pct.kernels.routing import Structure
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, require, stored_as
from smrf_cli.models.storage.rows import StoredMembers, StoredRows
from smrf_cli.runs import runs


class StoredForest(Stored):
    """The nodes of all trees, end to end. Within a tree, nodes and leaves count from 0, and the root is node 0."""

    tree_starts: fields.Indices  # each tree's first node, and then the number of nodes
    feature: fields.ShortIndices  # that a node tests; -1 at a leaf
    # By test:
    child_step: fields.ShortIndices  # from it to its left child, which the right one follows
    threshold: fields.Floats  # values up to it go left; 0 at a test on categories
    missing_left: fields.Flags
    gain: fields.ShortFloats  # the fall in the weighted sum of squares
    # By test on categories:
    category_tests: fields.Indices  # its node, in order
    category_starts: fields.Indices  # where its categories start, and then their number
    categories: fields.ShortIndices  # in order: the codes that go the other way from a missing value
    # By leaf, in the order of the nodes:
    leaf_shift: fields.ShortIndices  # its number, less its place in that order
    # By leaf, in the order of their numbers:
    leaf_cover: fields.ShortFloats  # its training weight
    leaf_values: Annotated[StoredRows | StoredMembers, Field(discriminator="form")]
    width: int  # of a leaf's value

    @classmethod
    def of(cls, forest: Forest) -> Self:
        nodes, subsets, starts = forest.structure
        return cls.model_construct(
            **stored_nodes(nodes, subsets, starts),
            leaf_cover=forest.sizes,
            leaf_values=StoredMembers.of(forest) or StoredRows.of(forest.leaves),
            width=forest.width,
        )

    def restore(self) -> Forest:
        return Forest(self._structure(), self.leaf_values.leaves(self.width), self.leaf_cover, self.width)

    def _structure(self) -> Structure:
        """Its scratch arrays are as large as the nodes, and must be gone before the leaves take their room."""
        places = self._checked_places()
        nodes = np.zeros(len(self.feature), NODE)
        nodes["feature"] = self.feature
        nodes["threshold"][places.tests] = self.threshold
        nodes["missing_left"][places.tests] = self.missing_left
        nodes["gain"][places.tests] = self.gain
        nodes["nominal"][self.category_tests] = True

        # Children that follow their parents make every walk end.
        children = places.tests_in_tree + self.child_step
        numbers = places.leaves_in_tree + self.leaf_shift
        last_children = np.repeat(2 * places.test_counts, places.test_counts)
        last_numbers = np.repeat(places.test_counts, places.test_counts + 1)
        require((self.child_step > 0).all() and (children < last_children).all(), "a node's child is out of range")
        require(numbers.min() >= 0 and (numbers <= last_numbers).all(), "a leaf's number is out of range")
        _require_one_parent_each(places.tests + self.child_step, len(nodes))
        nodes["child"][places.tests] = children
        nodes["child"][places.leaves] = numbers

        # The kernels find a count and then the codes, at an offset within the tree's that stands in the threshold.
        subsets = np.insert(self.categories, self.category_starts[:-1], np.diff(self.category_starts))
        offsets = self.category_starts + np.arange(len(self.category_starts))
        subset_starts = offsets[np.searchsorted(self.category_tests, self.tree_starts)]
        trees = np.searchsorted(self.tree_starts, self.category_tests, "right") - 1
        nodes["threshold"][self.category_tests] = offsets[:-1] - subset_starts[trees]
        leaf_starts = np.append(0, np.cumsum(places.test_counts + 1))
        starts = np.column_stack([self.tree_starts, subset_starts, leaf_starts])
        return Structure(nodes, subsets, starts)

    def _checked_places(self) -> "_Places":
        count = len(self.feature)
        _require_offsets(self.tree_starts, count)
        require(len(self.tree_starts) > 1 and self.feature.min() >= LEAF, "a feature is out of range")
        places = _Places.of(self.feature, self.tree_starts)
        by_test = (self.child_step, self.threshold, self.missing_left, self.gain)
        by_leaf = (self.leaf_shift, self.leaf_cover, self.leaf_values.counts)
        require(all(len(each) == len(places.tests) for each in by_test), "sizes disagree")
        require(all(len(each) == len(places.leaves) for each in by_leaf), "sizes disagree")
        _require_offsets(self.category_starts, len(self.categories))
        require(len(self.category_starts) == len(self.category_tests) + 1, "sizes disagree")
        require((np.diff(self.category_tests, prepend=-1, append=count) > 0).all(), "a test is out of range")
        return places


class _Places(NamedTuple):
    """Where a forest's tests and leaves are."""

    tests: np.ndarray  # among all nodes
    leaves: np.ndarray  # likewise
    tests_in_tree: np.ndarray  # among their tree's nodes
    leaves_in_tree: np.ndarray  # among their tree's leaves
    test_counts: np.ndarray  # by tree

    @classmethod
    def of(cls, feature: np.ndarray, tree_starts: np.ndarray) -> "_Places":
        tests = np.flatnonzero(feature != LEAF)
        leaves = np.flatnonzero(feature == LEAF)
        first_tests = np.searchsorted(tests, tree_starts)
        test_counts = np.diff(first_tests)
        require(np.array_equal(2 * test_counts + 1, np.diff(tree_starts)), "a tree has the wrong number of leaves")
        tests_in_tree = tests - np.repeat(tree_starts[:-1], test_counts)
        leaves_in_tree = np.arange(len(leaves)) - np.repeat((tree_starts - first_tests)[:-1], test_counts + 1)
        return cls(tests, leaves, tests_in_tree, leaves_in_tree, test_counts)


def stored_nodes(nodes: Any, subsets: np.ndarray, starts: np.ndarray) -> dict[str, Any]:
    """The fields that hold a `Structure`. `nodes` gives an array for each name of NODE."""
    tree_starts, subset_starts, _ = starts.T
    feature = np.ascontiguousarray(nodes["feature"])
    places = _Places.of(feature, tree_starts)
    threshold = nodes["threshold"][places.tests]
    category_tests = np.flatnonzero(nodes["nominal"])
    trees = np.searchsorted(tree_starts, category_tests, "right") - 1
    offsets = subset_starts[trees] + nodes["threshold"][category_tests]
    category_starts, categories = _counted_runs(subsets, offsets)
    threshold[np.searchsorted(places.tests, category_tests)] = 0
    return {
        "tree_starts": tree_starts,
        "feature": feature,
        "child_step": (nodes["child"][places.tests] - places.tests_in_tree).astype(np.int32),
        "threshold": threshold,
        "missing_left": nodes["missing_left"][places.tests],
        "gain": nodes["gain"][places.tests],
        "category_tests": category_tests,
        "category_starts": category_starts,
        "categories": categories,
        "leaf_shift": (nodes["child"][places.leaves] - places.leaves_in_tree).astype(np.int32),
    }


Trees = Annotated[Forest, stored_as(StoredForest)]


def _counted_runs(cells: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From runs that each start with their length: where each starts, and their items, without the lengths."""
    offsets = offsets.astype(np.int64)
    lengths = cells[offsets].astype(np.int64)
    require(((offsets >= 0) & (lengths >= 0) & (offsets + lengths < len(cells))).all(), "a subset is out of range")
    starts = np.append(0, np.cumsum(lengths))
    return starts, cells[runs(offsets + 1, lengths)]


def _require_one_parent_each(left_children: np.ndarray, node_count: int) -> None:
    """Tests that shared children could give a small tree more paths than any explanation could follow."""
    is_child = np.zeros(node_count, bool)
    is_child[left_children] = True
    is_child[left_children + 1] = True
    require(np.count_nonzero(is_child) == 2 * len(left_children), "a node has two parents")


def _require_offsets(starts: np.ndarray, total: int) -> None:
    in_order = len(starts) and starts[0] == 0 and starts[-1] == total and (starts[1:] >= starts[:-1]).all()
    require(in_order, "offsets are out of order")
