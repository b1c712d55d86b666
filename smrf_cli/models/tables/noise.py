"""How large a model's error is expected to be, row by row. It is learned from the sizes of held-out errors."""

import math
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from smrf_cli.data.containers.table import Table
from smrf_cli.engine.pct.forest import Forest, grow_forest, tree_seeds
from smrf_cli.engine.pct.kernels.layout import Limits
from smrf_cli.engine.pct.ranks import Matrix, rank_features
from smrf_cli.engine.pct.training import Training, make_channels, make_outputs, weighted_means, weighted_variances
from smrf_cli.engine.threads import Threads
from smrf_cli.evaluation.effective_size import effective_rows
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, require
from smrf_cli.models.storage.forests import Trees
from smrf_cli.models.tables.data import has_subsets
from smrf_cli.models.tables.held_out import HeldOut
from smrf_cli.models.tables.predictors import require_features, tested_features
from smrf_cli.models.tables.problem import UNLIMITED

# Rows count here as independent ones. These were settled on the public regression sets and on generated noise.
BINS_PER_ROOT = 1 / 3  # of the trend, over the root of the number of rows
MOST_BINS = 20
PRIOR_ROWS = 2  # with the mean error, which each bin is given
LEAF_PER_ROOT = 0.5  # rows in a leaf, over the root of a tree's
LEAST_LEAF = 4
TRIED_PER_ROOT = 4  # features in a node, over the root of their number
TREES = 32
LEAST_FACTOR = 0.02  # added to the trees' vote, since no error in a leaf does not prove that there is none
LEAST_ROWS = 30  # below which all rows get one width
# These bound the cost.
MOST_TREE_ROWS = 1500
MOST_LEAF_CELLS = 2**20  # over all trees and targets


class _Rows(NamedTuple):
    weights: np.ndarray  # with a mean of 1
    groups: np.ndarray  # numbered from 0; without two groups, each row is one
    per_independent_row: float  # above 1 where a group's errors are alike

    @classmethod
    def of(cls, held_out: HeldOut, errors: np.ndarray) -> Self:
        weights = held_out.weights / (held_out.weights.mean() if len(errors) else 1)
        if held_out.groups is None or len(np.unique(held_out.groups)) < 2:
            return cls(weights, np.arange(len(errors)), 1.0)
        groups = np.unique(held_out.groups, return_inverse=True)[1]
        by_target = [
            np.count_nonzero(known) / effective_rows(own[known], np.ones(np.count_nonzero(known)), groups[known])
            for own in errors.T
            if (known := ~np.isnan(own)).any()
        ]
        return cls(weights, groups, float(np.mean(by_target or 1.0)))


class _Subsampled(Training):
    """Each tree takes half the groups, or fewer of a large table's. More trees are then out of bag for each row."""

    @property
    def share(self) -> float:
        return min(0.5, MOST_TREE_ROWS / len(self.weights))

    def bag(self, seed: int) -> np.ndarray:
        return np.asarray(self.weights * ~self.out_of_bag(seed))

    def out_of_bag(self, seed: int) -> np.ndarray:
        turns = np.random.default_rng(seed).permutation(self.group_count)
        return np.asarray(turns[self.row_groups] >= self.share * self.group_count)


class Trend(Stored):
    """The mean size of one target's error along its prediction, as counts are noisier where they are high."""

    scores: fields.Floats  # ascending
    errors: fields.Floats

    @classmethod
    def learn(cls, scores: np.ndarray, errors: np.ndarray, rows: _Rows, most_bins: int) -> tuple[Self, np.ndarray]:
        """Also what it expects of each of these rows, when that row's group is left out of the bins."""
        expected = np.ones(len(errors))
        known = ~np.isnan(errors)
        if not errors[known].any():
            return cls.model_construct(scores=np.zeros(1), errors=np.ones(1)), expected
        scores = scores[known]
        weights = rows.weights[known] / rows.weights[known].mean() / rows.per_independent_row
        groups = rows.groups[known]
        prior = PRIOR_ROWS * np.average(errors[known], weights=weights)
        count = int(np.clip(BINS_PER_ROOT * weights.sum() ** 0.5, 1, most_bins))
        # Equal scores share a bin, or the order of the rows would part them.
        bins = np.searchsorted(np.sort(scores), scores) * count // len(scores)
        bins = np.unique(bins, return_inverse=True)[1]

        def by_group_and_bin(amounts: np.ndarray) -> np.ndarray:
            return sparse.coo_array((amounts, (groups, bins))).toarray()

        sizes = by_group_and_bin(weights)
        totals = by_group_and_bin(weights * errors[known])
        centres = np.bincount(bins, weights * scores) / sizes.sum(axis=0)
        trend = cls.model_construct(
            scores=centres, errors=(totals.sum(axis=0) + prior) / (sizes.sum(axis=0) + PRIOR_ROWS)
        )
        expected[known] = trend.errors[0]
        if len(centres) > 1:  # one bin has no shape to fit too well
            without = (totals.sum(axis=0) - totals + prior) / (sizes.sum(axis=0) - sizes + PRIOR_ROWS)
            shares = np.column_stack([np.interp(scores, centres, unit) for unit in np.eye(len(centres))])
            expected[known] = np.einsum("rb,rb->r", shares, without[groups])
        return trend, expected

    def at(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(scores, self.scores, self.errors))


class Noise(Stored):
    """Each numeric target's trend, times a factor that a small forest finds from the features."""

    trends: list[Trend]
    factors: Trees | None

    @classmethod
    def learn(
        cls, held_out: HeldOut, errors: np.ndarray, seed: int, is_even: bool, threads: Threads
    ) -> tuple[Self, np.ndarray]:
        """Also the held-out rows' own expected errors, from the trees that have not seen them."""
        rows = _Rows.of(held_out, errors)
        is_even = is_even or len(errors) < LEAST_ROWS * rows.per_independent_row
        learned = [
            Trend.learn(scores, own, rows, 1 if is_even else MOST_BINS)
            for scores, own in zip(held_out.scores.T, errors.T, strict=False)
        ]
        noise = cls.model_construct(trends=[trend for trend, _ in learned], factors=None)
        expected = np.column_stack([own for _, own in learned])
        if is_even or not held_out.features.names:
            return noise, expected
        noise.factors, out_of_bag = _grow_factors(held_out.features, rows, errors / expected, seed, threads)
        return noise, expected * (out_of_bag + LEAST_FACTOR)

    def _along_trends(self, scores: np.ndarray) -> np.ndarray:
        return np.column_stack([trend.at(own) for trend, own in zip(self.trends, scores.T, strict=False)])

    def expected_errors(self, values: Matrix, scores: np.ndarray, threads: Threads) -> np.ndarray:
        """(rows, numeric targets)"""
        expected = self._along_trends(scores)
        if self.factors is not None:
            expected *= self.factors.predict(values, threads) + LEAST_FACTOR
        return expected

    def inputs(self) -> np.ndarray:
        """The features that it reads."""
        return np.zeros(0, np.int64) if self.factors is None else tested_features(self.factors)

    def check(self, features: int, targets: int) -> None:
        require(len(self.trends) == targets, "sizes disagree")
        require(all(len(each.scores) == len(each.errors) > 0 for each in self.trends), "sizes disagree")
        if self.factors is not None:
            require_features(self.factors, features)
            require(self.factors.width == targets, "the leaves do not suit the targets")


def _grow_factors(
    features: Table, rows: _Rows, ratios: np.ndarray, seed: int, threads: Threads
) -> tuple[Forest, np.ndarray]:
    """A forest for the ratios of errors to their trends, and its out-of-bag votes."""
    training = _training(features, rows, ratios, threads)
    tried = min(len(features.names), math.ceil(TRIED_PER_ROOT * len(features.names) ** 0.5))
    tree_rows = training.share * len(ratios)
    independent_in_leaf = max(LEAST_LEAF, LEAF_PER_ROOT * (tree_rows / rows.per_independent_row) ** 0.5)
    least_leaf = max(
        independent_in_leaf * rows.per_independent_row, tree_rows * TREES * training.width / MOST_LEAF_CELLS
    )
    limits = Limits(tried, float(least_leaf), UNLIMITED, 0.0, False)
    seeds = tree_seeds(seed, TREES)
    forest = grow_forest(training, limits, seeds, True, threads, partial(Forest.of_means, training))
    voters = np.array([training.out_of_bag(each) for each in seeds])
    votes = forest.predict(training.values, threads, voters=voters)
    return forest, np.where(np.isnan(votes), training.means, votes)


def _training(features: Table, rows: _Rows, ratios: np.ndarray, threads: Threads) -> _Subsampled:
    weights = rows.weights
    roots = np.sqrt(ratios)  # which splits make alike, so that a few large errors do not decide them
    deviations = np.sqrt(weighted_variances(roots, weights))
    scaled = (roots - weighted_means(roots, weights)) / np.where(deviations > 0, deviations, 1)
    outputs = make_outputs(ratios)
    ranks = rank_features(features.values, has_subsets(features), threads)
    channels = make_channels(scaled, outputs, np.zeros(0))
    return _Subsampled(features.values, ranks, channels, outputs, np.ones(ratios.shape[1]), weights, groups=rows.groups)
