"""Laying a node's targets out for scanning, and the gain of a split.

With residuals from the node's mean, a split that moves weight l of W, with residual sum L, gains
|L|^2 W / (l (W - l)). Labels are stored by how many of the node's rows have them:

    all of them   dropped, since they cannot change a gain
    many          a dense column, like a numeric target
    a few         "rare": listed by row, so that moving a row costs only the labels that it has
    one           "lone": folded into a number for that row

For rare and lone labels with weights w, moved sums L and totals T, |L|^2 is A - 2 f B + f^2 sum(w T^2),
where A = sum(w L^2), B = sum(w L T) and f = l / W.
"""

import math

import numpy as np

from smrf_cli.engine.compiled import inlined, unsigned
from smrf_cli.engine.pct.kernels.lanes import LANES, load, load_first, padded, rounded, spread, store, sum_lanes
from smrf_cli.engine.pct.kernels.layout import Channels, NodeScratch, Summary

DENSE_SHARE = 16  # a label gets a column when one row in this many has it; the quickest on the benchmarks' hierarchies
FEW_COLUMNS = 2 * LANES  # up to which every label gets one: the widest block that a scan sums in registers
RARE_STEP = 4  # a row's rare labels are padded to a multiple of this, which makes their number easier to guess
NO_COLUMN = 1 << 30  # added to a column's number, it is beyond any block
# Guards against rounding; the origin of their values is not recorded.
LEAST_CLASS_WEIGHT = 1e-9
LEAST_KNOWN_SHARE = 1e-6  # of a column's known weight, on either side of a split


@inlined
def tally_afresh(channels: Channels, weights: np.ndarray, rows: np.ndarray, node: NodeScratch, previous: int) -> int:
    """Count the rows' labels in place of the `previous` number; return how many are present."""
    for index in range(previous):
        node.tallies[node.present[index]] = 0
        node.totals[node.present[index]] = 0.0
    present = 0
    for row in rows:
        for at in range(unsigned(channels.label_starts[row]), unsigned(channels.label_starts[row + 1])):
            label = channels.labels[at]
            node.present[unsigned(present)] = label
            present += node.tallies[label] == 0
            node.tallies[label] += 1
            node.totals[label] += weights[row]
    return present


@inlined
def tally_without(channels: Channels, weights: np.ndarray, rows: np.ndarray, node: NodeScratch, previous: int) -> int:
    """Take some of the rows just counted out again, which turns a node's tallies into its larger child's."""
    for row in rows:
        for at in range(unsigned(channels.label_starts[row]), unsigned(channels.label_starts[row + 1])):
            node.tallies[channels.labels[at]] -= 1
            node.totals[channels.labels[at]] -= weights[row]
    present = 0
    for index in range(unsigned(previous)):
        label = node.present[index]
        node.present[unsigned(present)] = label
        present += node.tallies[label] > 0
        node.totals[label] *= node.tallies[label] > 0
    return present


@inlined
def prepare(channels: Channels, row_weights: np.ndarray, rows: np.ndarray, node: NodeScratch, present: int) -> Summary:
    """The rows' labels must have been tallied."""
    weight = 0.0
    for place in range(unsigned(len(rows))):
        node.weights[place] = row_weights[rows[place]]
        weight += node.weights[place]
    positives = channels.dense.shape[1] - channels.negatives
    columns, rare, squares = _assign_roles(channels, len(rows), node, weight, positives, present)
    positive_width = padded(columns)
    width = positive_width + padded(channels.negatives)
    stride = width if channels.plain else 2 * width
    rare_squares = lone_squares = 0.0
    labelled = present > 0 or len(channels.remainders) > 0 or not channels.plain
    if labelled:
        for column in range(columns, stride):
            node.blank[column] = column >= width
        for column in range(positives):
            node.blank[column] = 0.0
        rare_squares, lone_squares, remainder_squares = _fill_labels(channels, rows, node, weight, stride, rare)
        squares += remainder_squares
    if not channels.plain:
        for column in range(width):
            node.known[column] = weight
            node.entropy[column] = 0.0
    squares += _fill_dense(channels, rows, node, weight, 0, positives, 0, stride, labelled)
    if channels.negatives:
        squares -= _fill_dense(
            channels, rows, node, weight, positives, channels.negatives, positive_width, stride, labelled
        )
    dense = rare_squares == 0.0 and stride == positive_width > 0
    return Summary(
        len(rows), weight, squares, columns, positive_width, width, stride, rare, rare_squares, lone_squares, dense
    )


@inlined
def _assign_roles(
    channels: Channels, rows: int, node: NodeScratch, weight: float, columns: int, present: int
) -> tuple[int, int, float]:
    """Returns the numbers of columns and of rare labels, and the labels' sum of squares."""
    rare = 0
    squares = 0.0
    per_weight = 1.0 / weight
    all_fit = columns + present <= FEW_COLUMNS
    for index in range(unsigned(present)):
        label = node.present[index]
        tally = node.tallies[label]
        total = node.totals[label]
        label_weight = channels.label_weights[label]
        role = node.roles[label]
        varies = tally < rows
        share = total * per_weight
        root = math.sqrt(label_weight)
        # Flags multiply in place of branches, which the processor could not predict.
        dense = varies & (all_fit | ((tally > 1) & (tally * DENSE_SHARE >= rows)))
        listed = varies & (not dense)
        is_rare = listed & (tally > 1)
        # Each label writes to the next column and the next rare label's cells, and keeps them only if they are its own.
        node.means[unsigned(columns)] = root
        node.blank[unsigned(columns)] = -root * share
        node.rare_weights[unsigned(rare)] = label_weight
        node.rare_totals[unsigned(rare)] = total
        role["column"] = columns + NO_COLUMN * (not dense)
        role["rare"] = (rare + 1) * is_rare - 1
        role["residual"] = root * (1.0 - share)
        role["weight"] = label_weight * listed
        role["cross"] = role["weight"] * total
        role["lone"] = role["weight"] * (tally == 1)
        columns += dense
        rare += is_rare
        squares += label_weight * total * (1.0 - share) * varies
    return columns, rare, squares


@inlined
def _fill_labels(
    channels: Channels, rows: np.ndarray, node: NodeScratch, weight: float, stride: int, rare: int
) -> tuple[float, float, float]:
    listed = 0
    for lane in range(LANES):  # the padding: labels without weight, numbered after the real ones
        node.rare_labels[lane] = rare + lane
        node.rare_weights[rare + lane] = 0.0
    spare_labels = load(node.rare_labels, 0)
    rare_squares = lone_squares = remainder_squares = 0.0
    for place in range(len(rows)):
        row = rows[place]
        row_weight = node.weights[place]
        lone = channels.remainders[row] if len(channels.remainders) else 0.0
        remainder_squares += lone * row_weight * (1.0 - row_weight / weight)
        weights = lone
        cross = lone * row_weight
        line = place * stride
        column = 0
        while column < stride:
            store(node.block, line + column, load(node.blank, column) * row_weight)
            column += LANES
        node.rare_starts[place] = listed
        for at in range(unsigned(channels.label_starts[row]), unsigned(channels.label_starts[row + 1])):
            role = node.roles[channels.labels[at]]
            # A label without a column marks the first cell of the next row, which is yet to be filled.
            node.block[unsigned(line + min(role["column"], stride))] = row_weight * role["residual"]
            node.rare_labels[unsigned(listed)] = role["rare"]
            listed += role["rare"] >= 0
            weights += role["weight"]
            cross += role["cross"]
            lone += role["lone"]
        store(node.rare_labels, listed, spare_labels)
        listed = (listed + RARE_STEP - 1) & -RARE_STEP
        node.lone_products[place] = lone * row_weight**2
        node.self_products[place] = weights * row_weight**2
        node.cross_products[place] = cross * row_weight
        rare_squares += node.cross_products[place]
        lone_squares += node.lone_products[place]
    node.rare_starts[len(rows)] = listed
    return rare_squares, lone_squares, remainder_squares


@inlined
def _fill_dense(
    channels: Channels, rows: np.ndarray, node: NodeScratch, weight: float,
    first: int, count: int, column: int, stride: int, labelled: bool,
) -> float:  # fmt: skip
    """Write `count` dense channels to the block from `column` on, beside any labels there; return their impurity."""
    impurity = 0.0
    width = channels.dense.shape[1]
    if not channels.plain:
        for offset in range(count):
            impurity += _fill_gappy(channels, rows, node, first + offset, column + offset, stride)
    else:
        for offset in range(0, count, LANES):
            means = spread(0.0)
            squares = spread(0.0)
            for place in range(unsigned(len(rows))):
                values = load_first(channels.dense, rows[place] * width + first + offset, count - offset)
                means += values * node.weights[place]
            means = means / weight
            for place in range(len(rows)):
                values = load_first(channels.dense, rows[unsigned(place)] * width + first + offset, count - offset)
                residuals = values - means
                weighted = residuals * node.weights[unsigned(place)]
                at = place * stride + column + offset
                squares += weighted * residuals
                store(node.block, at, rounded(weighted) + load(node.block, at) if labelled else rounded(weighted))
            impurity += sum_lanes(squares)
    return impurity


@inlined
def _fill_gappy(
    channels: Channels, rows: np.ndarray, node: NodeScratch, channel: int, column: int, stride: int
) -> float:
    known = total = squares = 0.0
    for place in range(len(rows)):
        value = channels.dense[rows[place], channel]
        if not math.isnan(value):
            known += node.weights[place]
            total += node.weights[place] * value
    mean = total / known if known else 0.0
    for place in range(len(rows)):
        residual = channels.dense[rows[place], channel] - mean
        at = place * stride + column
        if math.isnan(residual):
            residual = 0.0
            node.block[at + stride // 2] = 0.0  # the row's known weight
        node.block[at] = node.weights[place] * residual
        squares += node.weights[place] * residual * residual
    node.means[column] = mean
    node.known[column] = known
    node.entropy[column] = channels.entropy[channel]
    return channels.entropy[channel] * _entropy_term(total, known) if channels.entropy[channel] else squares


@inlined
def _entropy_term(count: float, total: float) -> float:
    """One class's part of `total` times the entropy, in bits."""
    return count * math.log2(total / count) if LEAST_CLASS_WEIGHT < count < total else 0.0


@inlined
def general_gain(node: NodeScratch, summary: Summary) -> float:
    """The dense columns' gain where each has its own known weight, or counts by entropy."""
    gain = 0.0
    for column in range(summary.width):
        moved = node.moved[summary.width + column]
        known = node.known[column]
        if min(moved, known - moved) <= LEAST_KNOWN_SHARE * known:
            continue
        if node.entropy[column]:
            total = node.means[column] * known
            count = node.moved[column] + node.means[column] * moved
            after = _entropy_term(count, moved) + _entropy_term(total - count, known - moved)
            gain += node.entropy[column] * (_entropy_term(total, known) - after)
        else:
            part = node.moved[column] ** 2 * known / (moved * (known - moved))
            gain += part if column < summary.positive_width else -part
    return gain
