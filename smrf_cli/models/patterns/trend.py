"""A logistic regression on a graph's summaries. Where a new site shifts them, a smooth slope carries over best."""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from smrf_cli.engine.patterns.similarity import Standard
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, require, require_columns, require_finite
from smrf_cli.models.tables.data import TableData

FOLDS = 5
PRIOR_VARIANCE = 0.1  # of a standardised column's effect on a class's logit; a round figure


class Trend(Stored):
    columns: fields.Indices
    means: fields.Floats
    factors: fields.Floats
    effects: fields.FloatMatrix  # (columns, classes)

    @classmethod
    def learn(cls, table: TableData, columns: np.ndarray, seed: int) -> tuple[Self, np.ndarray]:
        """With each row's logits by a fit that has not seen it, or 0."""
        standard = Standard.of(table.features.values, columns)
        inputs = standard.apply(table.features.values)
        truth = table.targets.dense()
        weights = table.row_weights()
        held_out = np.zeros(truth.shape)
        for fold in table.inner_folds(FOLDS, seed):
            held_out[fold.test] = inputs[fold.test] @ _effects(inputs, truth, weights * fold.train)
        return cls.model_construct(**standard._asdict(), effects=_effects(inputs, truth, weights)), held_out

    def _inputs(self, values: Matrix) -> np.ndarray:
        return Standard(self.columns, self.means, self.factors).apply(values)

    def logits(self, values: Matrix) -> np.ndarray:
        """Without intercepts, which the blend has."""
        return self._inputs(values) @ self.effects

    def terms(self, row: Matrix) -> np.ndarray:
        """(classes, all columns)"""
        terms = np.zeros((self.effects.shape[1], row.shape[1]))
        terms[:, self.columns] = self._inputs(row) * self.effects.T
        return terms

    def check(self, features: int, classes: int) -> None:
        require_columns(self.columns, features)
        require(len(self.columns) == len(self.means) == len(self.factors), "sizes disagree")
        require(self.effects.shape == (len(self.columns), classes), "sizes disagree")
        require_finite(self.effects)


def _effects(inputs: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The likeliest under a Gaussian prior. The intercepts, a last row, are fitted under a vague one."""
    design = np.column_stack([inputs, np.ones(len(inputs))])
    precisions = np.append(np.full(inputs.shape[1], 1 / PRIOR_VARIANCE), PRIOR_VARIANCE)[:, None]
    shape = design.shape[1], truth.shape[1]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        effects = flat.reshape(shape)
        logs = log_softmax(design @ effects, axis=1)
        gradient = design.T @ (weights[:, None] * (np.exp(logs) - truth)) + precisions * effects
        return (precisions * effects**2).sum() / 2 - weights @ (truth * logs).sum(axis=1), gradient.ravel()

    return minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B").x.reshape(shape)[:-1]
