"""Sets of terms for some rows. Each round grows trees on what the terms so far leave unexplained."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from smrf_cli.engine.pct.components import principal_scores
from smrf_cli.engine.pct.forest import tree_seeds
from smrf_cli.engine.pct.grower import Grower
from smrf_cli.engine.pct.kernels.layout import Limits
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.training import Training, make_channels, make_outputs, sparse_part, weighted_means
from smrf_cli.engine.rules.candidates import feature_terms, tree_rules, variants
from smrf_cli.engine.rules.selection import Pool
from smrf_cli.engine.rules.terms import Columns, Term
from smrf_cli.engine.threads import Threads

# Twice the trees did no better on the tables that docs/rules.md names, and one round did worse.
ROUNDS = 4
TREES = 15  # in a round
ROUND_PENALTY = 4.0  # of the terms whose residuals the next round sees
TRIED_SHARE = 1 / 3  # of the features, in a node: the usual default of regression forests
# These bound the cost, and are not tuned.
MOST_RESPONSES = 32  # more outputs are searched through so many principal components
MOST_LINEAR_FEATURES = 100  # that a round offers as linear terms


class Scope(NamedTuple):
    """What a model may hold."""

    most_terms: int
    linear: bool  # they may be linear
    limits: Limits  # of the trees, and so of the rules


class Search:
    """Among the candidates that some of the training rows give."""

    def __init__(self, whole: Training, rows: np.ndarray, scope: Scope, seed: int) -> None:
        self._scope = scope
        self._weights = whole.weights[rows]
        self._groups = None if whole.groups is None else whole.groups[rows]
        self._values = whole.values[rows]
        self._ranks = rank_features(self._values, whole.ranks.nominal, Threads())
        self._columns = Columns(self._values)
        self._pool = Pool(self._columns, self._weights, scope.limits.min_leaf)
        self._offered_features: set[int] = set()
        self._roots = np.sqrt(self._weights)[:, None]
        responses = _responses(whole, rows) * self._roots
        gaps = np.isnan(responses)
        self._responses = np.nan_to_num(responses)
        fitted = np.zeros(responses.shape)
        seeds = tree_seeds(seed, ROUNDS * TREES)
        for done in range(ROUNDS):
            residuals = (self._responses - fitted) / self._roots
            self._pool.add(self._candidates(residuals, seeds[done::ROUNDS]))
            picked = self._pool.pick(self._responses, ROUND_PENALTY, _terms_after(done + 1, scope.most_terms))
            fitted = self._pool.fitted(picked, self._responses, ROUND_PENALTY)
            self._responses[gaps] = fitted[gaps]  # a step of EM: gaps come to leave no residual
            self._add_variants(picked)

    def ranked_terms(self, penalty: float) -> list[Term]:
        """The first of them are good smaller sets."""
        selected = self._pool.select(self._responses, penalty, self._scope.most_terms)
        return [self._pool.terms[place] for place in selected]

    def best_terms(self, penalty: float, count: int) -> list[Term]:
        selected = self._pool.select(self._responses, penalty, self._scope.most_terms)[:count]
        self._add_variants(selected)
        return [self._pool.terms[place] for place in self._pool.exchange(selected, self._responses, penalty)]

    def _add_variants(self, picked: list[int]) -> None:
        terms = [self._pool.terms[place] for place in picked]
        self._pool.add(list(variants(terms, self._scope.limits.max_depth)))

    def _candidates(self, residuals: np.ndarray, seeds: Sequence[int]) -> list[Term]:
        outputs = make_outputs(residuals)
        channels = make_channels(residuals, outputs, np.zeros(0))
        training = Training(
            self._values,
            self._ranks,
            channels,
            outputs,
            np.ones(residuals.shape[1]),
            self._weights,
            groups=self._groups,
        )
        limits = self._scope.limits
        exhaustive = Grower(self._ranks, channels, limits)
        # This tree finds a crisp rule's exact thresholds, which a bootstrap sample blurs.
        candidates: list[Term] = list(tree_rules(exhaustive.grow(self._weights)))
        if self._scope.linear:
            candidates += self._linear_terms(exhaustive.root_gains(self._weights))
        tried = math.ceil(TRIED_SHARE * np.count_nonzero(self._ranks.value_counts > 1))
        randomised = Grower(self._ranks, channels, limits._replace(features=max(tried, 1)))
        for seed in seeds:
            candidates += tree_rules(randomised.grow(training.bag(seed), seed))
        return candidates

    def _linear_terms(self, gains: np.ndarray) -> list[Term]:
        """Of the numeric features whose best tests gain most."""
        useful = np.flatnonzero((gains > 0) & ~self._ranks.nominal)
        best = useful[np.argsort(-gains[useful], kind="stable")[:MOST_LINEAR_FEATURES]]
        fresh = sorted(set(best.tolist()) - self._offered_features)
        self._offered_features.update(fresh)
        least_rows = self._scope.limits.min_leaf
        return [term for feature in fresh for term in feature_terms(feature, self._columns[feature], least_rows)]


def _terms_after(rounds: int, count: int) -> int:
    """Few at first, since the first terms change the residuals most."""
    return max(1, int(count * (rounds / ROUNDS) ** 1.5))


def _responses(training: Training, rows: np.ndarray) -> np.ndarray:
    """The outputs, centred and scaled so that their squared errors add up. NaN stays, unless there are many outputs."""
    weights = training.weights[rows]
    dense = training.outputs.dense[rows] - training.means
    labels = sparse_part(training.outputs, training.width)[rows]
    scales = np.sqrt(training.error_weights)
    if training.width <= MOST_RESPONSES:
        responses = np.hstack([dense, labels.toarray()]) * scales
    else:
        roots = np.sqrt(weights)[:, None]
        outputs = sparse.hstack([sparse.csr_array(np.nan_to_num(dense)), labels]) * scales
        responses = principal_scores((outputs * roots).tocsc(), MOST_RESPONSES) / roots
    return responses - weighted_means(responses, weights)
