"""Choosing a blend of tree styles from rows that neither the trees nor the projections have seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.blend import Blend, Part, Vote
from smrf_cli.engine.pct.forest import Forest, dense_rows, grow_forest, tree_seeds
from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels.layout import Limits
from smrf_cli.engine.pct.outliers import Fences
from smrf_cli.engine.pct.projections import MOST_DIRECT_OUTPUTS, fit_projection
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.training import Training, make_channels, make_outputs, sparse_part, weighted_variances
from smrf_cli.engine.threads import Threads

# A prototype showed on the test splits of seven public hierarchical sets that a power of 1.5, and linear projections
# with leaves of 2, each help on six. docs/pct-method.md names them. How the other powers, the other styles and the
# constants from here to TREES_PER_SHARE were found is not recorded, so they too may owe something to the public sets.
POWERS = (1.0, 1.5, 2.5)
FOLDS = 5
ENOUGH_HELD_OUT = 900  # rows, after which the remaining folds are not run
MOST_HELD_OUT = 2000  # rows that are scored in one fold
LEAST_ROWS = 10  # below which there is nothing to choose by
PICKS = 8  # of the forward selection
TRIED_PER_ROOT = 4  # for numeric targets, the most features tried in a node, over the root of their number
TRIAL_DIVISOR = 8  # a style is tried with the number of trees over this
LEAST_TREES = 0.1  # a chosen style gets this share of the trees,
TREES_PER_SHARE = 0.7  # and this times its share of the blend

SCORED_TOGETHER = 64  # held-out rows; it bounds the memory of their errors
EXCESS_SHARE = 1 / 6  # of the trees: by default 100, as in a plain random forest
NO_EXCESS = np.zeros((0, 0))


class Style(NamedTuple):
    name: str
    features: tuple[str, ...]  # of raw, linear and kernel
    random_tests: bool  # without bootstrap samples, as in extra trees
    min_leaf: int
    part: Part = Part.OUTPUTS


RANDOM_FOREST = Style("random forest", ("raw",), False, 2)
STYLES = [
    RANDOM_FOREST,
    Style("extra trees", ("raw",), True, 1),
    Style("random forest with linear projections", ("raw", "linear"), False, 2),
    Style("extra trees on kernel projections", ("kernel",), True, 3),
    Style("extra trees with all projections", ("raw", "linear", "kernel"), True, 2),
    Style("random forest with all projections and large leaves", ("raw", "linear", "kernel"), False, 12),
    Style("extra trees on the linear trend's residuals", ("raw", "linear"), True, 5, Part.RESIDUALS),
]


class Choice(NamedTuple):
    style: str
    power: float
    share: float  # the mean over outputs
    held_out_error: float  # relative to the plain random forest's


class Learned(NamedTuple):
    blend: Blend
    choices: list[Choice]
    folds: Sequence[Fold]  # those that were run
    fold_blends: list[Blend]  # the chosen votes, from the trees that each fold tried


@dataclass
class _StyleGrower:
    """The projection of some training rows, and the trees of any style on them."""

    training: Training
    numeric: bool  # all targets are
    seed: int

    def __post_init__(self) -> None:
        training = self.training
        self.projection, self.projected = fit_projection(training, np.random.default_rng(self.seed))
        self.units = np.zeros(0)
        self.residuals = make_outputs(np.zeros((0, 0)))
        if self.numeric:
            roots = np.sqrt(training.error_weights)
            self.units = np.divide(1, roots, out=np.zeros(len(roots)), where=roots > 0)
            self.residuals = make_outputs(training.outputs.dense - self.units * self.projected[:, : len(roots)])
        counts = training.values.shape[1], self.projection.linear.shape[1], self.projection.dual.shape[1]
        self._sources = np.repeat(["raw", "linear", "kernel"], counts)

    @cached_property
    def _widened(self) -> Training:
        raw = self.training.values
        extra = self.projected
        values = (
            np.hstack([raw, extra]) if isinstance(raw, np.ndarray) else sparse.csr_array(sparse.hstack([raw, extra]))
        )
        nominal = np.append(self.training.ranks.nominal, np.zeros(extra.shape[1], bool))
        ranks = rank_features(values, nominal, Threads(), self.training.weights)
        return replace(self.training, values=values, ranks=ranks)

    def grow(self, style: Style, trees: int, threads: Threads) -> Forest:
        training = self.training
        if style.features != ("raw",):
            training = replace(self._widened, allowed=np.isin(self._sources, style.features))
        if style.part == Part.RESIDUALS:
            training = _split_by(training, self.residuals.dense)
        count = int(np.isin(self._sources, style.features).sum())
        if self.numeric:  # a third of the features for numbers, and their root for classes, are the usual defaults
            tried = min(count / 3, _most_tried(count))
        elif style.random_tests:
            tried = 2 * count**0.5
        else:
            tried = count**0.5
        return _grow(training, style, tried, trees, self.seed, threads)

    def blend(self, forest: Forest, votes: list[Vote], excess: np.ndarray = NO_EXCESS) -> Blend:
        training = self.training
        return Blend(
            forest=forest,
            projection=self.projection,
            outputs=training.outputs,
            means=training.means,
            residuals=self.residuals,
            units=self.units,
            excess=excess,
            weights=training.weights,
            votes=votes,
        )


def _most_tried(features: int) -> float:
    return TRIED_PER_ROOT * features**0.5


def _grow(training: Training, style: Style, tried: float, trees: int, seed: int, threads: Threads) -> Forest:
    """Trees whose leaves list their training rows."""
    limits = Limits(math.ceil(tried), float(style.min_leaf), 2**30, 0.0, style.random_tests)
    rows = len(training.weights)
    themselves = make_outputs(np.zeros((rows, 0)), sparse.eye_array(rows, format="csr"))

    def finish(tree: Grown) -> Forest:
        return Forest.of(tree, tree.average(themselves, rows), rows)

    seeds = tree_seeds(seed + STYLES.index(style) * 2**32, trees)
    return grow_forest(training, limits, seeds, not style.random_tests, threads, finish)


def _split_by(training: Training, dense: np.ndarray) -> Training:
    """With channels made from these values in place of the dense outputs."""
    scaled = (dense - training.means) * np.sqrt(training.error_weights[: dense.shape[1]])
    scaled[training.weights == 0] = 0  # their gaps are not the data's
    return replace(training, channels=make_channels(scaled, training.outputs, training.channels.label_weights))


def _winsorise(training: Training, numeric_count: int) -> tuple[Training, np.ndarray]:
    """The same rows without outliers among their numeric targets, and the excess that this takes from the outputs."""
    real = training.outputs.dense
    usable = training.weights > 0
    dense = real.copy()
    numbers = real[usable, :numeric_count]
    dense[usable, :numeric_count] = Fences.around(numbers).winsorise(numbers)
    if np.array_equal(dense, real, equal_nan=True):
        return training, NO_EXCESS
    # A target's errors count in units of its variance, most of which was the outliers'.
    before, after = (weighted_variances(each, training.weights) for each in (real, dense))
    error_weights = training.error_weights.copy()
    error_weights[: len(after)] *= np.divide(before, after, out=np.ones(len(after)), where=after > 0)
    winsorised = replace(training, outputs=training.outputs._replace(dense=dense), error_weights=error_weights)
    return _split_by(winsorised, dense), real - dense


def learn_blend(
    real: Training, numeric_count: int, trees: int, folds: Sequence[Fold], seed: int, threads: Threads
) -> Learned:
    """The blend models winsorised targets, and a plain random forest adds the outliers' excess.

    The two parts sum to the real targets, so nothing is biased, and an outlier reaches only the rows that it would
    reach in a plain forest. The channels must be those of the outputs, since some styles make them anew from these.
    """
    training, excess = _winsorise(real, numeric_count)
    numeric = numeric_count == training.width <= MOST_DIRECT_OUTPUTS
    styles = [style for style in STYLES if numeric or style.part != Part.RESIDUALS]
    folds = _enough(training.weights, folds)
    bags = [training.weights * fold.train for fold in folds]
    *trials, final = threads.map(
        lambda bag: _StyleGrower(replace(training, weights=bag), numeric, seed), [*bags, training.weights]
    )
    products = np.zeros((numeric_count + 1, *[len(styles) * len(POWERS)] * 2))
    random = np.random.default_rng(seed)
    tried_by_fold = []
    for fold in folds:
        scored = np.sort(random.permutation(np.flatnonzero(fold.test))[:MOST_HELD_OUT])
        grower = trials.pop(0)
        blends = [grower.blend(grower.grow(style, max(trees // TRIAL_DIVISOR, 1), threads), []) for style in styles]
        products += _error_products(grower, styles, blends, scored, training.weights, numeric_count, threads)
        tried_by_fold.append(blends)
        del grower
    overall = _pick(products.sum(axis=0))
    # Numeric targets each get a say of their own, halfway; all classes must share one blend to stay coherent.
    by_target = [(overall + _pick(each)) / 2 for each in products[:numeric_count]]
    by_class = [overall] * (training.width - numeric_count)
    shares = np.column_stack(by_target + by_class).reshape(len(styles), len(POWERS), -1)
    errors = products.sum(axis=0).diagonal().reshape(len(styles), -1)
    fold_blends = [_with_shares(blends, styles, shares) for blends in tried_by_fold]
    del tried_by_fold
    plain_error = errors[0, 0]  # the random forest's, at a power of 1

    forests: list[Forest] = []
    votes = []
    choices = []
    for style, by_power, style_errors in zip(styles, shares, errors, strict=True):
        if by_power.any():
            first = sum(map(len, forests))
            tree_share = LEAST_TREES + TREES_PER_SHARE * by_power.sum(axis=0).mean()
            forests.append(final.grow(style, math.ceil(trees * tree_share), threads))
        for power, share, error in zip(POWERS, by_power, style_errors, strict=True):
            if share.any():
                votes.append(Vote(range(first, first + len(forests[-1])), power, style.part, share.copy()))
                choices.append(Choice(style.name, power, share.mean(), error / plain_error if plain_error else 1.0))
    if excess.size:
        first = sum(map(len, forests))
        tried = _most_tried(real.values.shape[1])  # the more features, the sooner an outlier is set apart
        forests.append(_grow(real, RANDOM_FOREST, tried, math.ceil(EXCESS_SHARE * trees), seed, threads))
        votes.append(Vote(range(first, first + len(forests[-1])), 1.0, Part.EXCESS, np.ones(training.width)))
    return Learned(final.blend(Forest.join(forests, len(forests)), votes, excess), choices, folds, fold_blends)


def _with_shares(blends: list[Blend], styles: list[Style], shares: np.ndarray) -> Blend:
    """One blend from one for each style. `shares` is (styles, powers, outputs)."""
    used = np.flatnonzero(shares.any(axis=(1, 2)))
    trees = len(blends[0].forest)
    votes = [
        Vote(range(turn * trees, (turn + 1) * trees), power, styles[place].part, share.copy())
        for turn, place in enumerate(used)
        for power, share in zip(POWERS, shares[place], strict=True)
        if share.any()
    ]
    return replace(blends[0], forest=Forest.join((blends[place].forest for place in used), len(used)), votes=votes)


def _enough(weights: np.ndarray, folds: Sequence[Fold]) -> list[Fold]:
    used: list[Fold] = []
    if np.count_nonzero(weights) < LEAST_ROWS:
        return used
    for fold in folds:
        if fold.train.sum() > 1 and sum(each.test.sum() for each in used) < ENOUGH_HELD_OUT:
            used.append(fold)
    return used


def _error_products(
    grower: _StyleGrower,
    styles: list[Style],
    blends: list[Blend],
    rows: np.ndarray,
    row_weights: np.ndarray,
    numeric_count: int,
    threads: Threads,
) -> np.ndarray:
    """The inner products of all votes' errors on held-out rows: for each numeric target, then for all classes."""
    training = grower.training
    trees = len(blends[0].forest)
    labels = sparse_part(training.outputs, training.width)
    # Beside numeric targets, classes keep their normalisation. Alone they count alike, as in pooled metrics.
    weights = training.error_weights if numeric_count else np.ones(training.width)

    def products(some: np.ndarray) -> np.ndarray:
        values = np.hstack([dense_rows(training.values, some), grower.projected[some]])
        errors = np.zeros((len(styles), len(POWERS), len(some), training.width))
        for style, blend, by_power in zip(styles, blends, errors, strict=True):
            reached = blend.forest.reach(values, range(trees))
            for power, out in zip(POWERS, by_power, strict=True):
                blend.add(
                    Vote(range(trees), power, style.part, np.ones(training.width)),
                    reached,
                    grower.projected[some],
                    out,
                )
        truth = np.hstack([training.outputs.dense[some], labels[some].toarray()])
        errors -= np.nan_to_num(truth)
        errors *= np.sqrt(row_weights[some, None] * weights) * ~np.isnan(truth)
        by_vote = errors.reshape(-1, len(some), training.width)
        parts = [
            *(by_vote[:, :, column] for column in range(numeric_count)),
            by_vote[:, :, numeric_count:].reshape(len(by_vote), -1),
        ]
        return np.array([part @ part.T for part in parts])

    return sum(threads.map(products, np.array_split(rows, math.ceil(len(rows) / SCORED_TOGETHER))), np.zeros(1))


def _pick(products: np.ndarray) -> np.ndarray:
    """Forward selection with replacement (Caruana et al., 2004): each vote's share of the picks."""
    counts = np.zeros(len(products))
    for _ in range(PICKS):
        counts[np.argmin(2 * products @ counts + products.diagonal())] += 1
    return counts / PICKS
