import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.evaluation.folds import assign_folds
from smrf_cli.evaluation.tables import table_metrics


def labels(truth):
    names = [f"l{index}" for index in range(truth.shape[1])]
    return Targets.of(Table(truth.astype(float), names), names)


def test_areas_of_clus():
    truth = np.eye(3)[[0, 0, 1, 0, 1, 1, 1]]
    found = table_metrics(labels(truth), np.array([[2 / 3, 1 / 3, 0]] * 3 + [[1 / 4, 3 / 4, 0]] * 4)).overall
    areas = [found[name] for name in ("pooled_auprc", "average_auprc", "weighted_auprc")]
    assert areas == pytest.approx([0.7023654917, 0.6773313492, 0.6845238095], abs=1e-9)
    assert found["labels_without_positives"] == 1


@pytest.mark.filterwarnings("ignore")
@given(st.integers(0, 10**6))
def test_label_measures_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    truth, scores = random.random((20, 6)) < [0, 0.2, 0.3, 0.5, 0.5, 0.7], random.integers(0, 6, (20, 6)) / 5
    truth[:, 5] |= ~truth.any(axis=1)
    chosen = scores > 0.5
    expected = {
        "pooled_ap": metrics.average_precision_score(truth, scores, average="micro"),
        "hamming_loss": metrics.hamming_loss(truth, chosen),
        "subset_accuracy": metrics.accuracy_score(truth, chosen),
        "micro_f1": metrics.f1_score(truth, chosen, average="micro"),
        "example_f1": metrics.f1_score(truth, chosen, average="samples"),
        "jaccard": metrics.jaccard_score(truth, chosen, average="samples"),
        "ranking_loss": metrics.label_ranking_loss(truth, scores),
        "ranking_ap": metrics.label_ranking_average_precision_score(truth, scores),
        "coverage": metrics.coverage_error(truth, scores),
    }
    found = table_metrics(labels(truth), scores).overall
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_gaps_are_masked_and_counted():
    truth, scores = np.array([[1, 5], [2, np.nan], [6, 5.0]]), np.array([[2, 5], [2, 99], [5, 4.0]])
    overall, by_target, _ = table_metrics(Targets.of_numbers(truth, ["a", "b"]), scores)
    assert by_target["n"].tolist() == [3, 2]
    assert by_target["rmse"].tolist() == pytest.approx([(2 / 3) ** 0.5, 0.5**0.5])
    assert overall["rrmse"] == pytest.approx((2 / 14) ** 0.5)  # b is constant, and has none
    assert overall["correlation"] == pytest.approx(np.corrcoef(truth[:, 0], scores[:, 0])[0, 1])
    gappy = table_metrics(
        labels(np.array([[1, 0], [np.nan, 1], [0, np.nan]])), np.array([[0.9, 0.1], [1, 0.8], [0.2, 1]])
    )
    assert (gappy.overall["pooled_ap"], gappy.overall["accuracy"]) == (1, 1)


@given(st.integers(0, 10**6))
def test_folds_balance_labels_and_keep_groups(seed):
    random = np.random.default_rng(seed)
    truth = random.random((200, 4)) < [0.04, 0.1, 0.3, 0.5]
    folds = assign_folds(sparse.csr_array(truth), 5, random)
    assert set(np.bincount(folds)) == {40}
    assert np.ptp(np.bincount(folds, truth[:, truth.sum(axis=0).argmin()])) <= 1
    groups = random.integers(0, 6, 200) ** 2 // 3
    folds = assign_folds(truth[:, 3], 5, random, groups)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert len(set(folds)) == 5
