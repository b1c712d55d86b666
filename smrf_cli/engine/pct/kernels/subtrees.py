"""The subtrees of a grown tree that gain the most for their size."""

import heapq

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel
from smrf_cli.engine.pct.kernels.layout import LEAF

NONE = -1


@allocating_kernel
def order_splits(nodes: np.ndarray) -> np.ndarray:
    """The inner nodes, each after its parent, in an order that passes through every cost-complexity subtree.

    Runs of splits are taken by falling mean gain. A run whose parent is still waiting joins the parent's run, so a
    split that gains little by itself comes early if it prepares good ones.
    """
    parents = np.full(len(nodes), NONE)
    gains = np.zeros(len(nodes))  # these three are of the run that a node heads
    lengths = np.ones(len(nodes), np.int64)
    lasts = np.arange(len(nodes))
    heads = np.arange(len(nodes))  # followed repeatedly, they lead to the head of a node's run
    following = np.full(len(nodes), NONE)
    waiting = [(0.0, 0, 0) for _ in range(0)]
    for index in range(len(nodes)):
        if nodes[index]["feature"] != LEAF:
            parents[nodes[index]["child"]] = parents[nodes[index]["child"] + 1] = index
            gains[index] = nodes[index]["gain"]
            waiting.append((-gains[index], index, 1))
    order = np.empty(len(waiting), np.int64)
    heapq.heapify(waiting)
    while waiting:
        _, head, length = heapq.heappop(waiting)
        if head == 0 or length != lengths[head]:  # the root's run is the order itself; or this run has grown since
            continue
        above = parents[head]
        while heads[above] != above:
            heads[above] = heads[heads[above]]
            above = heads[above]
        heads[head] = above
        following[lasts[above]] = head
        lasts[above] = lasts[head]
        gains[above] += gains[head]
        lengths[above] += length
        heapq.heappush(waiting, (-gains[above] / lengths[above], above, lengths[above]))
    index = 0
    for place in range(len(order)):
        order[place] = index
        index = following[index]
    return order


@allocating_kernel
def best_splits(nodes: np.ndarray, most: int) -> np.ndarray:
    """Marks the splits of the subtree that gains the most with `most` of them, or with all if there are fewer.

    A node's best gain with k splits is its own, plus the best way of sharing k - 1 between its children.
    """
    counts = np.zeros(len(nodes), np.int64)
    starts = np.zeros(len(nodes), np.int64)  # of each node's entries, for 0 to its count of splits
    entries = 0
    for index in range(len(nodes) - 1, -1, -1):  # children follow their parents
        left = nodes[index]["child"]
        if nodes[index]["feature"] != LEAF:
            counts[index] = min(counts[left] + counts[left + 1] + 1, most)
        starts[index] = entries
        entries += counts[index] + 1
    gains = np.full(entries, -np.inf)
    left_shares = np.zeros(entries, np.int64)
    for index in range(len(nodes) - 1, -1, -1):
        gains[starts[index]] = 0.0
        if not counts[index]:
            continue
        left = nodes[index]["child"]
        for on_left in range(counts[left] + 1):
            for on_right in range(min(counts[left + 1] + 1, counts[index] - on_left)):
                entry = starts[index] + on_left + on_right + 1
                gain = nodes[index]["gain"] + gains[starts[left] + on_left] + gains[starts[left + 1] + on_right]
                if gain > gains[entry]:
                    gains[entry] = gain
                    left_shares[entry] = on_left
    shares = np.zeros(len(nodes), np.int64)
    shares[0] = counts[0]
    for index in range(len(nodes)):
        if shares[index]:
            left = nodes[index]["child"]
            shares[left] = left_shares[starts[index] + shares[index]]
            shares[left + 1] = shares[index] - 1 - shares[left]
    return shares > 0
