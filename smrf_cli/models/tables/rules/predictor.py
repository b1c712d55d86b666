"""A base, plus each term's value times its effects."""

import math

import numpy as np

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.rules.terms import Columns, Linear, Rule, term_values
from smrf_cli.engine.threads import Threads
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import require
from smrf_cli.models.tables.predictors import Predictor

MARGIN = 0.001  # from 0 and from 1, within which a probability is no longer the plain sum


class SumOfTerms(Predictor):
    terms: list[Rule | Linear]  # the most important first
    base: fields.Floats  # by output
    effects: fields.FloatMatrix  # (terms, outputs)
    coverage: fields.Floats  # by term: its share of the training rows
    importance: fields.Floats  # by term: the weighted sum of squares of what it adds to the scaled outputs
    output_scales: fields.Floats  # what makes effects on different outputs comparable
    gappy_features: list[int]  # those in use that had gaps in training

    def predict(self, values: Matrix, threads: Threads, trees: int | None = None) -> np.ndarray:
        """The plain sums. `as_probabilities` bounds those of classes."""
        # Unlike BLAS, einsum rounds a row's sum alike whichever rows come with it.
        return self.base + np.einsum("tr,to->ro", term_values(self.terms, Columns(values)), self.effects)

    def inputs(self, features: int) -> np.ndarray:
        return np.unique([feature for term in self.terms for feature in term.features]).astype(np.int64)

    def gains(self, features: int) -> np.ndarray:
        """A rule's features share its importance equally."""
        gains = np.zeros(features)
        for term, importance in zip(self.terms, self.importance, strict=True):
            gains[term.features] += importance / len(term.features)
        return gains

    def check(self, features: int, schema: TargetSchema) -> None:
        outputs = len(schema.owners)
        require(len(self.base) == len(self.output_scales) == outputs, "the effects do not suit the targets")
        require(self.effects.shape == (len(self.terms), outputs), "the effects do not suit the terms")
        require(len(self.coverage) == len(self.importance) == len(self.terms), "sizes disagree")
        require(np.isfinite(self.base).all() and np.isfinite(self.effects).all(), "an effect is not finite")
        for term in self.terms:
            require(
                term.features and 0 <= term.features[0] <= term.features[-1] < features, "a feature is out of range"
            )
            require(all(map(math.isfinite, _numbers_of(term))), "a threshold is not finite")
            if isinstance(term, Linear):
                require(0 < term.high - term.low < math.inf, "a linear term has no range")


def _numbers_of(term: Rule | Linear) -> list[float]:
    if isinstance(term, Linear):
        return [term.low, term.high, term.if_missing]
    return [clause.threshold for clause in term.clauses if clause.threshold is not None]


def as_probabilities(sums: np.ndarray, schema: TargetSchema) -> np.ndarray:
    """Sums for classes may leave the range 0 to 1. Unlike clipping, bending them back into it keeps their order."""
    scores = sums.copy()
    classes = sums[:, schema.numeric_count :]
    clipped = classes.clip(MARGIN, 1 - MARGIN)
    excess = classes - clipped
    scores[:, schema.numeric_count :] = clipped + MARGIN * excess / (1 + np.abs(excess))
    for name in schema.levels:
        shares = scores[:, schema.columns[name]]
        shares /= shares.sum(axis=1, keepdims=True)
    if schema.hierarchy:
        schema.hierarchy.cap(scores)
    return scores
