"""The smallest ring through each object.

A breadth-first search from the object notes through which of its links each other object was reached. A link between
two objects of different branches closes a ring of depth + depth + 1 objects (Itai and Rodeh, 1978).
"""

import numpy as np

from smrf_cli.engine.compiled import kernel, subkernel

NO_RING = 0
# These keep the cost linear in the objects.
LARGEST_RING = 24
MOST_STEPS = 5000  # of one search


@kernel
def smallest_rings(starts: np.ndarray, neighbours: np.ndarray, scratch: np.ndarray, sizes: np.ndarray) -> None:
    """Links go both ways, and none is a loop. `scratch` is (4, objects), and filled with -1."""
    for root in range(len(sizes)):
        sizes[root] = _smallest_ring(root, starts, neighbours, scratch) if starts[root + 1] - starts[root] > 1 else 0


@subkernel
def _smallest_ring(root: int, starts: np.ndarray, neighbours: np.ndarray, scratch: np.ndarray) -> int:
    reached_from = scratch[0]
    depths = scratch[1]
    branches = scratch[2]
    queue = scratch[3]
    reached_from[root] = root
    depths[root] = 0
    queue[0] = root
    queued = 1
    done = 0
    steps = 0
    smallest = LARGEST_RING + 1
    while done < queued and 2 * depths[queue[done]] + 1 < smallest and steps < MOST_STEPS:
        near = queue[done]
        done += 1
        for far in neighbours[starts[near] : starts[near + 1]][: MOST_STEPS - steps]:
            steps += 1
            if reached_from[far] != root:
                reached_from[far] = root
                depths[far] = depths[near] + 1
                branches[far] = far if near == root else branches[near]
                queue[queued] = far
                queued += 1
            elif far != root and branches[far] != branches[near]:
                smallest = min(smallest, depths[near] + depths[far] + 1)
    return smallest if smallest <= LARGEST_RING else NO_RING
