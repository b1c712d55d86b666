import numpy as np
import pytest
from sklearn import metrics

from smrf_cli.evaluation.roc import auc, roc_curve


@pytest.mark.parametrize("seed", range(5))
def test_curves_with_ties_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    truth = random.random(80) < 0.3
    scores = np.round(truth + random.normal(size=80), seed % 2)
    np.testing.assert_allclose(roc_curve(truth, scores), metrics.roc_curve(truth, scores, drop_intermediate=False)[:2])
    assert auc(truth, scores) == pytest.approx(metrics.roc_auc_score(truth, scores))
