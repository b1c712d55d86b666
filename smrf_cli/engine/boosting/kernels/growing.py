"""Growing one tree best first. Its tests are chosen on a sample, and every row is sent to its leaf."""

import numpy as np

from smrf_cli.engine.boosting.kernels.histograms import (
    LEAST_GAIN,
    NO_WEIGHT,
    add,
    best_cut,
    choose_test,
    clear,
    fill,
    group_levels,
    subtract,
)
from smrf_cli.engine.boosting.kernels.layout import NONE, SLOTS, WEIGHT_LANE, Bins, TreeLimits, TreeScratch
from smrf_cli.engine.compiled import inlined, signed, subkernel, unsigned
from smrf_cli.engine.pct.kernels.lanes import LANES, load
from smrf_cli.engine.pct.kernels.layout import LEAF

MASK_BITS = 64


@inlined
def _write_out(bins: Bins, place: int, column: np.ndarray) -> None:
    """A sparse feature's codes, for every row."""
    feature = bins.features[place]
    for row in range(unsigned(len(column))):
        column[row] = feature["omitted_code"]
    for at in range(feature["first_code"], feature["end_code"]):
        column[bins.code_rows[at]] = bins.codes[at]


@subkernel
def _last_code_left(bins: Bins, limits: TreeLimits, scratch: TreeScratch, number: int, codes: np.ndarray) -> int:
    """Place the threshold among the codes of the slots either side of the leaf's best cut, mid-way in any gap."""
    leaf = scratch.open_leaves[number]
    feature = bins.features[leaf["feature"]]
    histogram = scratch.histograms[leaf["histogram"]]
    sums = histogram[feature["first_slot"] :]
    count = feature["slots"]
    last = leaf["slot"]
    first_code = 0
    if feature["shift"]:
        first_code = last << feature["shift"]
        count = min(2, count - last) << feature["shift"]
        near = 0
        for row in scratch.sample[leaf["start"] : leaf["end"]]:
            scratch.spare[unsigned(near)] = row
            near += unsigned(codes[row] - first_code) < unsigned(count)
        clear(scratch.fine, count + 1)
        for row in scratch.spare[:near]:
            add(scratch.fine, codes[row] - first_code, load(scratch.sketch, row * LANES))
        for slot in range(last):
            add(scratch.fine, 0, load(sums, slot * LANES))
        if leaf["missing_left"]:
            add(scratch.fine, 0, load(sums, feature["slots"] * LANES))
        sums = scratch.fine
        last = best_cut(sums, count, histogram[len(histogram) - 1], limits, 0.0).slot
        if last == NONE:  # the sums round otherwise, and miss `min_leaf`
            return first_code + SLOTS - 1
    following = last + 1
    while following < count - 1 and sums[following, WEIGHT_LANE] < NO_WEIGHT:
        following += 1
    return first_code + (last + following - 1) // 2


@subkernel
def _move_by_threshold(
    codes: np.ndarray, first_right: int, end_right: int, leaf_of: np.ndarray, number: int, new: int
) -> None:
    """A pass over all rows beats a visit to the leaf's own, since narrow integers go dozens to an instruction."""
    first = np.uint16(first_right)
    span = np.uint16(end_right - first_right)
    old = np.uint8(number)
    moved = np.uint8(new)
    for row in range(unsigned(len(leaf_of))):
        goes_right = (np.uint16(codes[row] - first) < span) & (leaf_of[row] == old)
        leaf_of[row] = moved if goes_right else leaf_of[row]


@subkernel
def _move_by_category(codes: np.ndarray, goes_right: np.ndarray, leaf_of: np.ndarray, number: int, new: int) -> None:
    """Few categories fit the bits of one number, which vector instructions can look up."""
    old = np.uint8(number)
    moved = np.uint8(new)
    if len(goes_right) > MASK_BITS:
        for row in range(unsigned(len(leaf_of))):
            leaf_of[row] += (new - number) * (goes_right[codes[row]] & (leaf_of[row] == old))
        return
    mask = unsigned(0)
    for code in range(len(goes_right)):
        mask |= unsigned(goes_right[code]) << unsigned(code)
    for row in range(unsigned(len(leaf_of))):
        is_moved = ((mask >> unsigned(codes[row])) & unsigned(1) == 1) & (leaf_of[row] == old)
        leaf_of[row] = moved if is_moved else leaf_of[row]


@subkernel
def _apply_test(
    bins: Bins, limits: TreeLimits, scratch: TreeScratch, number: int, new: int, nodes: np.ndarray, subsets: np.ndarray,
    cells: int,
) -> int:  # fmt: skip
    """Write the leaf's test to its node, and move the rows that go right to leaf `new`. Returns the subsets' end."""
    leaf = scratch.open_leaves[number]
    feature = bins.features[leaf["feature"]]
    codes = bins.codes[feature["first_code"] : feature["end_code"]]
    if len(bins.code_rows):
        _write_out(bins, leaf["feature"], scratch.column)
        codes = scratch.column
    edges = bins.edges[feature["first_edge"] :]
    missing_left = leaf["missing_left"] == 1
    node = nodes[leaf["node"]]
    node["feature"] = feature["column"]
    node["missing_left"] = missing_left
    node["nominal"] = feature["nominal"] == 1
    if not feature["nominal"]:
        last = _last_code_left(bins, limits, scratch, number, codes)
        node["threshold"] = edges[last]
        missing_code = feature["slots"] << feature["shift"]
        _move_by_threshold(codes, last + 1, missing_code + (not missing_left), scratch.leaf_of, number, new)
        return cells

    histogram = scratch.histograms[leaf["histogram"]]
    group_levels(histogram[feature["first_slot"] :], feature["slots"], histogram[len(histogram) - 1], scratch)
    goes_right = scratch.groups  # each level's side overwrites its group
    listed = 0
    for level in range(feature["slots"] + 1):
        is_left = missing_left if scratch.groups[level] == SLOTS else scratch.groups[level] <= leaf["slot"]
        goes_right[level] = not is_left
        if is_left != missing_left:
            listed += 1
            subsets[cells + listed] = edges[level]
    subsets[cells] = listed
    node["threshold"] = cells
    _move_by_category(codes, goes_right[: feature["slots"] + 1], scratch.leaf_of, number, new)
    return cells + listed + 1


@inlined
def _partition(scratch: TreeScratch, start: int, end: int, new: int) -> int:
    """Put the sample's rows that went to leaf `new` last, keeping their order. Returns where they start."""
    left = start
    right = 0
    for row in scratch.sample[start:end]:
        goes_right = signed(scratch.leaf_of[row] == new)
        scratch.sample[unsigned(left)] = row
        scratch.spare[unsigned(right)] = row
        left += 1 - goes_right
        right += goes_right
    rest = scratch.sample[left:end]
    for place in range(unsigned(right)):
        rest[place] = scratch.spare[place]
    return left


@inlined
def _search_children(bins: Bins, limits: TreeLimits, scratch: TreeScratch, number: int, new: int) -> None:
    """Only the smaller child is summed. The other's histogram is what remains of their parent's."""
    left = scratch.open_leaves[number]
    right = scratch.open_leaves[new]
    right["end"] = left["end"]
    right["start"] = _partition(scratch, left["start"], left["end"], new)
    left["end"] = right["start"]
    is_left_smaller = left["end"] - left["start"] < right["end"] - right["start"]
    smaller = left if is_left_smaller else right
    larger = right if is_left_smaller else left
    larger["histogram"] = left["histogram"]
    smaller["histogram"] = new
    fill(bins, scratch.sample[smaller["start"] : smaller["end"]], scratch.sketch, scratch.histograms[new])
    subtract(scratch.histograms[larger["histogram"]], scratch.histograms[new])
    choose_test(bins, limits, scratch, number)
    choose_test(bins, limits, scratch, new)


@inlined
def _open(leaves: np.ndarray, number: int, node: int, levels_left: int) -> None:
    leaf = leaves[number]
    leaf["node"] = node
    leaf["levels_left"] = levels_left
    leaf["gain"] = LEAST_GAIN
    leaf["feature"] = NONE


@subkernel
def grow_tree(
    bins: Bins, limits: TreeLimits, scratch: TreeScratch, sampled: int, depth: int, nodes: np.ndarray,
    subsets: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """On the first `sampled` rows of the sample. Returns the numbers of leaves and of subset cells."""
    for row in range(unsigned(len(scratch.leaf_of))):
        scratch.leaf_of[row] = 0
    leaves = scratch.open_leaves
    _open(leaves, 0, 0, depth)
    leaves[0]["start"] = 0
    leaves[0]["end"] = sampled
    leaves[0]["histogram"] = 0
    if depth:
        fill(bins, scratch.sample[:sampled], scratch.sketch, scratch.histograms[0])
        choose_test(bins, limits, scratch, 0)
    count = 1
    cells = 0
    while count < limits.leaves:
        number = 0
        for other in range(count):
            if leaves[other]["gain"] > leaves[number]["gain"]:
                number = other
        if leaves[number]["feature"] == NONE:
            break
        cells = _apply_test(bins, limits, scratch, number, count, nodes, subsets, cells)
        left_child = 2 * count - 1
        levels_left = leaves[number]["levels_left"] - 1
        nodes[leaves[number]["node"]]["child"] = left_child
        _open(leaves, number, left_child, levels_left)
        _open(leaves, count, left_child + 1, levels_left)
        if levels_left and count + 1 < limits.leaves:
            _search_children(bins, limits, scratch, number, count)
        count += 1
    for number in range(count):
        node = nodes[leaves[number]["node"]]
        node["feature"] = LEAF
        node["child"] = number
        node["threshold"] = 0
        node["missing_left"] = False
        node["nominal"] = False
    return count, cells
