"""Metrics of classes, against scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.evaluation.classes import auc_by_target, class_metrics, confusion_table, decision_metrics, likeliest
from smrf_cli.experiment.diagnostics import confusions


@pytest.mark.parametrize("seed", range(3))
def test_mixed_targets_with_gaps_and_ties(seed):
    random = np.random.default_rng(seed)
    cells = random.integers([2, 3, 9, 2], size=(70, 4)).astype(float)
    cells[random.random(cells.shape) < 0.2] = np.nan
    truth = Targets.of(Table(cells, ["wet", "soil", "depth", "dry"], {"soil": list("abc")}), {"wet", "dry"})
    schema = truth.schema
    scores = random.integers(5, size=(70, 6)) / 4
    chosen = likeliest(schema, scores)
    found = class_metrics(truth, chosen, auc_by_target(schema, [(truth, scores)])).by_target
    decided = decision_metrics(truth, chosen)
    matrices = confusions(confusion_table(truth, {"count": chosen}), schema)

    for name in ("wet", "soil", "dry"):
        column = cells[:, schema.names.index(name)]
        true = column[~np.isnan(column)].astype(int)
        own = scores[~np.isnan(column), schema.columns[name]]
        held = np.eye(3)[true] if name == "soil" else true
        predicted = own.argmax(axis=1) if name == "soil" else own[:, 0] > 0.5
        assert found.auc[name] == pytest.approx(metrics.roc_auc_score(held, own.squeeze()))
        assert found.balanced_accuracy[name] == pytest.approx(metrics.balanced_accuracy_score(true, predicted))
        assert matrices[name].counts == metrics.confusion_matrix(true, predicted).tolist()
        if name != "soil":
            assert decided.by_target.f1_decided[name] == pytest.approx(metrics.f1_score(true, predicted))
    assert decided.overall["macro_f1_decided"] == pytest.approx(decided.by_target.f1_decided.mean())


def test_folds_give_no_model_an_auc_that_it_has_not_earned():
    held = (np.arange(40) % 13 == 0).astype(float)
    truth = Targets.of(Table(held[:, None], ["y"]), ["y"])

    def auc(folds, score):
        parts = np.array_split(np.arange(40), folds)
        return auc_by_target(truth.schema, [(truth.take(rows), score(rows)[:, None]) for rows in parts]).item()

    def mean_of_the_others(rows):
        return np.full(len(rows), np.delete(held, rows).mean())

    assert auc(7, mean_of_the_others) == 0.5
    assert pd.isna(auc(40, mean_of_the_others))
    assert auc(40, lambda rows: held[rows]) == 1
