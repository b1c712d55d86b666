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
from smrf_cli.engine.pct.kernels.lanes import LANES, add_residuals, padded, scale_into
from smrf_cli.engine.pct.kernels.layout import Channels, NodeScratch, Summary

DENSE_SHARE = 8  # a label gets a column when one row in this many has it: the cost of a vector lane
# A label's place is its column, or one of these, or RARE minus its number among the rare labels.
SHARED, LONE, RARE = -1, -2, -3


@inlined
def prepare(channels: Channels, row_weights: np.ndarray, rows: np.ndarray, node: NodeScratch) -> Summary:
    weight = 0.0
    for place in range(len(rows)):
        node.weights[place] = row_weights[rows[place]]
        weight += node.weights[place]
    positives = channels.dense.shape[1] - channels.negatives
    columns, rare, present, squares = _place_labels(channels, rows, node, weight, positives)
    positive_width = padded(columns)
    width = positive_width + padded(channels.negatives)
    stride = width if channels.plain else 2 * width
    for column in range(columns, stride):
        node.blank[column] = column >= width
    for column in range(positives):
        node.blank[column] = 0.0
    for place in range(len(rows)):
        column = 0
        while column < stride:
            scale_into(node.block, place * stride + column, node.blank, column, node.weights[place])
            column += LANES
    if not channels.plain:
        for column in range(width):
            node.known[column], node.entropy[column] = weight, 0.0
    squares += _fill_dense(channels, rows, node, weight, 0, positives, 0, stride)
    if channels.negatives:
        squares -= _fill_dense(channels, rows, node, weight, positives, channels.negatives, positive_width, stride)
    rare_squares = lone_squares = 0.0
    if present or len(channels.own):
        rare_squares, lone_squares, own_squares = _fill_labels(channels, rows, node, weight, stride)
        squares += own_squares
    for index in range(present):
        node.tallies[node.present[index]], node.totals[node.present[index]] = 0, 0.0
    return Summary(len(rows), weight, squares, columns, positive_width, width, stride, rare, rare_squares, lone_squares)


@inlined
def _place_labels(
    channels: Channels, rows: np.ndarray, node: NodeScratch, weight: float, columns: int
) -> tuple[int, int, int, float]:
    """Returns the numbers of columns, rare labels and labels present, and the labels' sum of squares."""
    present = rare = 0
    squares = 0.0
    for place in range(len(rows) if len(channels.labels) else 0):
        row, row_weight = rows[place], node.weights[place]
        for at in range(unsigned(channels.label_starts[row]), unsigned(channels.label_starts[row + 1])):
            label = channels.labels[at]
            node.present[unsigned(present)] = label
            present += node.tallies[label] == 0
            node.tallies[label] += 1
            node.totals[label] += row_weight
    roomy = columns + present <= LANES  # a vector's spare lanes are free
    for index in range(present):
        label = node.present[index]
        tally, total, label_weight = node.tallies[label], node.totals[label], channels.label_weights[label]
        if tally == len(rows):
            node.places[label] = SHARED
            continue
        squares += label_weight * total * (1.0 - total / weight)
        if tally == 1 and not roomy:
            node.places[label] = LONE
        elif roomy or tally * DENSE_SHARE >= len(rows):
            node.places[label], node.means[columns] = columns, math.sqrt(label_weight)
            node.blank[columns] = -node.means[columns] * total / weight
            columns += 1
        else:
            node.places[label], node.rare_weights[rare], node.rare_totals[rare] = RARE - rare, label_weight, total
            rare += 1
    return columns, rare, present, squares


@inlined
def _fill_labels(
    channels: Channels, rows: np.ndarray, node: NodeScratch, weight: float, stride: int
) -> tuple[float, float, float]:
    listed = 0
    rare_squares = lone_squares = own_squares = 0.0
    for place in range(len(rows)):
        row, row_weight = rows[place], node.weights[place]
        lone = channels.own[row] if len(channels.own) else 0.0
        own_squares += lone * row_weight * (1.0 - row_weight / weight)
        rare_weight = cross = 0.0
        node.rare_starts[place] = listed
        for at in range(unsigned(channels.label_starts[row]), unsigned(channels.label_starts[row + 1])):
            label = channels.labels[at]
            column = node.places[label]
            if column >= 0:
                node.block[unsigned(place * stride + column)] += row_weight * node.means[unsigned(column)]
            elif column <= RARE:
                node.rare_labels[unsigned(listed)] = RARE - column
                listed += 1
                rare_weight += channels.label_weights[label]
                cross += channels.label_weights[label] * node.totals[label]
            else:
                lone += channels.label_weights[label] * (column == LONE)
        node.lone_products[place] = lone * row_weight**2
        node.self_products[place] = (lone + rare_weight) * row_weight**2
        node.cross_products[place] = (cross + lone * row_weight) * row_weight
        rare_squares += node.cross_products[place]
        lone_squares += node.lone_products[place]
    node.rare_starts[len(rows)] = listed
    return rare_squares, lone_squares, own_squares


@inlined
def _fill_dense(
    channels: Channels,
    rows: np.ndarray,
    node: NodeScratch,
    weight: float,
    first: int,
    count: int,
    column: int,
    stride: int,
) -> float:
    """Copy `count` dense channels to the block from `column` on; return their impurity."""
    impurity = 0.0
    for offset in range(0, count, LANES if channels.plain else 1):
        if channels.plain:
            shape = len(rows), channels.dense.shape[1], first + offset, count - offset, column + offset, stride
            impurity += add_residuals(channels.dense, rows, node.weights, node.block, shape, weight)
        else:
            impurity += _fill_gappy(channels, rows, node, first + offset, column + offset, stride)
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
        residual, at = channels.dense[rows[place], channel] - mean, place * stride + column
        if math.isnan(residual):
            residual = node.block[at + stride // 2] = 0.0
        node.block[at] = node.weights[place] * residual
        squares += node.weights[place] * residual * residual
    node.means[column], node.known[column], node.entropy[column] = mean, known, channels.entropy[channel]
    return channels.entropy[channel] * _surprise(total, known) if channels.entropy[channel] else squares


@inlined
def _surprise(count: float, total: float) -> float:
    """One class's part of `total` times the entropy, in bits."""
    return count * math.log2(total / count) if 1e-9 < count < total else 0.0


@inlined
def general_gain(node: NodeScratch, summary: Summary) -> float:
    """The dense columns' gain where each has its own known weight, or counts by entropy."""
    gain = 0.0
    for column in range(summary.width):
        moved, known = node.moved[summary.width + column], node.known[column]
        if min(moved, known - moved) <= 1e-6 * known:
            continue
        if node.entropy[column]:
            total, count = node.means[column] * known, node.moved[column] + node.means[column] * moved
            after = _surprise(count, moved) + _surprise(total - count, known - moved)
            gain += node.entropy[column] * (_surprise(total, known) - after)
        else:
            part = node.moved[column] ** 2 * known / (moved * (known - moved))
            gain += part if column < summary.positive_width else -part
    return gain
