"""How large a model's error is expected to be, row by row. It is learned from the sizes of held-out errors."""

import math
from functools import partial
from typing import Self

import numpy as np

from smrf_cli.engine.pct.forest import Forest, grow_forest, tree_seeds
from smrf_cli.engine.pct.kernels.layout import Limits
from smrf_cli.engine.pct.ranks import Matrix, rank_features
from smrf_cli.engine.pct.training import Training, make_channels, make_outputs, weighted_means, weighted_variances
from smrf_cli.engine.threads import Threads
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, require
from smrf_cli.models.storage.forests import Trees
from smrf_cli.models.tables.data import has_subsets
from smrf_cli.models.tables.held_out import HeldOut
from smrf_cli.models.tables.predictors import require_features, tested_features
from smrf_cli.models.tables.problem import UNLIMITED

# These were settled on the public regression sets and on generated noise. They shape the width, not the coverage.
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
    def of(cls, scores: np.ndarray, errors: np.ndarray, weights: np.ndarray, most_bins: int) -> Self:
        known = np.flatnonzero(~np.isnan(errors))
        mean_error = np.average(errors[known], weights=weights[known]) if len(known) else 0.0
        if not mean_error:
            return cls.model_construct(scores=np.zeros(1), errors=np.ones(1))
        scores = scores[known]
        weights = weights[known] / weights[known].mean()
        count = int(np.clip(BINS_PER_ROOT * len(known) ** 0.5, 1, most_bins))
        # Equal scores share a bin, or the order of the rows would part them.
        bins = np.searchsorted(np.sort(scores), scores) * count // len(known)
        bins = np.unique(bins, return_inverse=True)[1]
        sizes = np.bincount(bins, weights)
        totals = np.bincount(bins, weights * errors[known]) + PRIOR_ROWS * mean_error
        centres = np.bincount(bins, weights * scores) / sizes
        return cls.model_construct(scores=centres, errors=totals / (sizes + PRIOR_ROWS))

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
        is_even = is_even or len(errors) < LEAST_ROWS
        trends = [
            Trend.of(scores, own, held_out.weights, 1 if is_even else MOST_BINS)
            for scores, own in zip(held_out.scores.T, errors.T, strict=False)
        ]
        noise = cls.model_construct(trends=trends, factors=None)
        expected = noise._along_trends(held_out.scores)
        if is_even or not held_out.features.names:
            return noise, expected
        noise.factors, out_of_bag = _grow_factors(held_out, errors / expected, seed, threads)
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


def _grow_factors(held_out: HeldOut, ratios: np.ndarray, seed: int, threads: Threads) -> tuple[Forest, np.ndarray]:
    """A forest for the ratios of errors to their trends, and its out-of-bag votes."""
    training = _training(held_out, ratios, threads)
    features = len(held_out.features.names)
    tried = min(features, math.ceil(TRIED_PER_ROOT * features**0.5))
    rows = training.share * len(ratios)
    least_leaf = max(LEAST_LEAF, LEAF_PER_ROOT * rows**0.5, rows * TREES * training.width / MOST_LEAF_CELLS)
    limits = Limits(tried, float(least_leaf), UNLIMITED, 0.0, False)
    seeds = tree_seeds(seed, TREES)
    forest = grow_forest(training, limits, seeds, True, threads, partial(Forest.of_means, training))
    voters = np.array([training.out_of_bag(each) for each in seeds])
    votes = forest.predict(training.values, threads, voters=voters)
    return forest, np.where(np.isnan(votes), training.means, votes)


def _training(held_out: HeldOut, ratios: np.ndarray, threads: Threads) -> _Subsampled:
    features = held_out.features
    groups = held_out.groups
    weights = held_out.weights / held_out.weights.mean()
    roots = np.sqrt(ratios)  # which splits make alike, so that a few large errors do not decide them
    deviations = np.sqrt(weighted_variances(roots, weights))
    scaled = (roots - weighted_means(roots, weights)) / np.where(deviations > 0, deviations, 1)
    outputs = make_outputs(ratios)
    ranks = rank_features(features.values, has_subsets(features), threads)
    channels = make_channels(scaled, outputs, np.zeros(0))
    if groups is not None and len(np.unique(groups)) < 2:
        groups = None
    return _Subsampled(features.values, ranks, channels, outputs, np.ones(ratios.shape[1]), weights, groups=groups)
