import numpy as np
import pytest

from smrf_cli.engine.smrf.groups import GroupedLabels

GROUPS = np.repeat(np.arange(10), 8)


@pytest.mark.parametrize(
    ("labels", "resemblance", "witnesses"),
    [(GROUPS % 2 == 1, 1.0, 10), (GROUPS % 2 == 1, 0.0, 80), (np.arange(80) % 2 == 1, 1.0, 80)],
    ids=["copies", "unlike graphs", "mixed labels"],
)
def test_a_perfect_formula_counts_each_witness_once(labels, resemblance, witnesses):
    grouped = GroupedLabels(labels, GROUPS, resemblance)
    within = grouped.share_within(labels)
    assert within * 80 + (1 - within) * grouped.weights.sum() == pytest.approx(witnesses)


def test_a_large_group_takes_no_weight_from_lone_graphs():
    groups = np.r_[np.zeros(50, int), np.arange(1, 11)]
    weights = GroupedLabels(groups % 2 == 1, groups, 1.0).weights
    assert weights == pytest.approx([1 / 50] * 50 + [1] * 10)
