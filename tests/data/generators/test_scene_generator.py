from itertools import permutations

import numpy as np
import pytest

from tests.helpers import scenes


def conditions(concept, a, b):
    """The rules as docs/generated-data.md states them."""
    dx, dy = b[:2] - a[:2]
    if concept == "light_on_right":
        return [0.1 <= dx <= 0.5 and abs(dy) <= 0.15, all(0.1 <= step <= 0.5 for step in b[2:] - a[2:])]
    placed = np.hypot(dx, dy) <= 0.2 if concept == "red_near_green" else abs(dx) <= 0.1 and 0.1 <= -dy <= 0.4
    return [np.linalg.norm(a[2:] - (0.8, 0.2, 0.2)) <= 0.2, np.linalg.norm(b[2:] - (0.2, 0.8, 0.2)) <= 0.2, placed]


@pytest.mark.parametrize("distractors", [0, 12])
@pytest.mark.parametrize("concept", ["red_above_green", "red_near_green", "light_on_right"])
def test_labels_follow_the_rule_and_many_negatives_nearly_do(concept, distractors):
    graphs, labels = scenes(concept, distractors, each=40)
    misses = np.array(
        [
            min(sum(not met for met in conditions(concept, *pair)) for pair in permutations(graph.to_numpy(), 2))
            for graph in graphs
        ]
    )
    assert ((misses == 0) == labels).all()
    assert labels.sum() == 40
    assert (misses == 1).sum() >= 20
    assert {len(graph) for graph in graphs} == {2 + distractors}
