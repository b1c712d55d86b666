"""Choosing a blend of tree styles from rows that neither the trees nor the projections have seen."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from smrf_cli.engine.pct.blend import Blend, Vote
from smrf_cli.engine.pct.forest import Forest, dense_rows, grow_forest, tree_seeds
from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels.layout import Limits
from smrf_cli.engine.pct.projections import OWN_COLUMNS, fit_projection
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.training import Training, make_channels, make_outputs, sparse_part
from smrf_cli.engine.threads import Threads

FOLDS = 5
ENOUGH_HELD_OUT = 900  # rows, after which the remaining folds are not run
MOST_HELD_OUT = 2000
LEAST_ROWS = 10  # below which there is nothing to choose by
POWERS = (1.0, 1.5, 2.5)
PICKS = 8


class Style(NamedTuple):
    name: str
    features: tuple[str, ...]  # of raw, linear and kernel
    random_tests: bool  # without bootstrap samples, as in extra trees
    min_leaf: int
    on_trend: bool = False


STYLES = [
    Style("random forest", ("raw",), False, 2),
    Style("extra trees", ("raw",), True, 1),
    Style("random forest with linear projections", ("raw", "linear"), False, 2),
    Style("extra trees on kernel projections", ("kernel",), True, 3),
    Style("extra trees with all projections", ("raw", "linear", "kernel"), True, 2),
    Style("random forest with all projections and large leaves", ("raw", "linear", "kernel"), False, 12),
    Style("extra trees on the linear trend's residuals", ("raw", "linear"), True, 5, on_trend=True),
]


class Choice(NamedTuple):
    style: str
    power: float
    share: float  # the mean over outputs
    held_out_error: float  # relative to the plain random forest's


@dataclass
class _Fitting:
    """The projection of some training rows, and the trees of any style on them."""

    training: Training
    numeric: bool  # all targets are
    seed: int

    def __post_init__(self) -> None:
        training = self.training
        projection, self.projected = fit_projection(training, np.random.default_rng(self.seed))
        units, residuals = np.zeros(0), make_outputs(np.zeros((0, 0)))
        if self.numeric:
            roots = np.sqrt(training.error_weights)
            units = np.divide(1, roots, out=np.zeros(len(roots)), where=roots > 0)
            residuals = make_outputs(training.outputs.dense - units * self.projected[:, : len(units)])
        self._parts = projection, training.outputs, training.means, residuals, units
        counts = training.values.shape[1], projection.linear.shape[1], projection.dual.shape[1]
        self._sources = np.repeat(["raw", "linear", "kernel"], counts)

    @cached_property
    def _widened(self) -> Training:
        raw, extra = self.training.values, self.projected
        values = (
            np.hstack([raw, extra]) if isinstance(raw, np.ndarray) else sparse.csr_array(sparse.hstack([raw, extra]))
        )
        nominal = np.append(self.training.ranks.nominal, np.zeros(extra.shape[1], bool))
        return replace(self.training, values=values, ranks=rank_features(values, nominal, Threads()))

    def grow(self, style: Style, trees: int, threads: Threads) -> Forest:
        training, allowed = self.training, np.isin(self._sources, style.features)
        if style.features != ("raw",):
            training = replace(self._widened, allowed=allowed)
        if style.on_trend:
            residuals = self._parts[3]
            scaled = (residuals.dense - training.means) * np.sqrt(training.error_weights)
            training = replace(training, channels=make_channels(scaled, residuals, np.zeros(0)))
        count = int(allowed.sum())
        tried = min(count / 3, 4 * count**0.5) if self.numeric else count**0.5 * (1 + style.random_tests)
        limits = Limits(math.ceil(tried), float(style.min_leaf), 2**30, 0.0, style.random_tests)
        rows = len(training.weights)
        themselves = make_outputs(np.zeros((rows, 0)), sparse.eye_array(rows, format="csr"))

        def finish(tree: Grown) -> Forest:
            return Forest.of(tree, tree.average(themselves, rows), rows)

        seeds = tree_seeds(self.seed + STYLES.index(style) * 2**32, trees)
        return grow_forest(training, limits, seeds, not style.random_tests, threads, finish)

    def blend(self, forest: Forest, votes: list[Vote]) -> Blend:
        return Blend(forest, *self._parts, votes)


def learn_blend(
    training: Training, numeric_count: int, trees: int, folds: np.ndarray, seed: int, threads: Threads
) -> tuple[Blend, list[Choice]]:
    numeric = numeric_count == training.width <= OWN_COLUMNS
    styles = [style for style in STYLES if numeric or not style.on_trend]
    held = _held_out(training.weights, folds)
    bags = [np.where(np.isin(np.arange(len(folds)), rows), 0, training.weights) for rows in held]
    *trials, final = threads.map(
        lambda bag: _Fitting(replace(training, weights=bag), numeric, seed), [*bags, training.weights]
    )
    products = np.zeros((numeric_count + 1, *[len(styles) * len(POWERS)] * 2))
    for rows in held:
        products += _error_products(trials.pop(0), styles, max(trees // 8, 1), rows, numeric_count, threads)
    overall = _pick(products.sum(axis=0))
    # Numeric targets each get a say of their own, halfway; all classes must share one blend to stay coherent.
    own = [(overall + _pick(each)) / 2 for each in products[:numeric_count]]
    shares = np.column_stack([*own, *[overall] * (training.width - numeric_count)]).reshape(
        len(styles), len(POWERS), -1
    )
    errors = products.sum(axis=0).diagonal().reshape(len(styles), -1)

    forests: list[Forest] = []
    votes, choices = [], []
    for style, by_power, own_errors in zip(styles, shares, errors, strict=True):
        if by_power.any():
            first = sum(map(len, forests))
            forests.append(final.grow(style, math.ceil(trees * (0.1 + 0.7 * by_power.sum(axis=0).mean())), threads))
        for power, share, error in zip(POWERS, by_power, own_errors, strict=True):
            if share.any():
                votes.append(Vote(range(first, first + len(forests[-1])), power, style.on_trend, share.copy()))
                choices.append(Choice(style.name, power, share.mean(), error / errors[0, 0] if errors[0, 0] else 1.0))
    return final.blend(Forest.join(forests, len(forests)), votes), choices


def _held_out(weights: np.ndarray, folds: np.ndarray) -> list[np.ndarray]:
    held: list[np.ndarray] = []
    for fold in range(FOLDS if np.count_nonzero(weights) >= LEAST_ROWS else 0):
        rows = np.flatnonzero((folds == fold) & (weights > 0))
        if 0 < len(rows) < np.count_nonzero(weights) - 1 and sum(map(len, held)) < ENOUGH_HELD_OUT:
            held.append(rows)
    return held


def _error_products(
    fitting: _Fitting, styles: list[Style], trees: int, rows: np.ndarray, numeric_count: int, threads: Threads
) -> np.ndarray:
    """The inner products of all votes' errors on held-out rows: for each numeric target, then for all classes."""
    training, rows = fitting.training, rows[:: -(-len(rows) // MOST_HELD_OUT)]
    blends = [fitting.blend(fitting.grow(style, trees, threads), []) for style in styles]
    labels = sparse_part(training.outputs, training.width)
    # Beside numeric targets, classes keep their normalisation. Alone they count alike, as in pooled metrics.
    weights = training.error_weights if numeric_count else np.ones(training.width)

    def products(some: np.ndarray) -> np.ndarray:
        values = np.hstack([dense_rows(training.values, some), fitting.projected[some]])
        errors = np.zeros((len(styles), len(POWERS), len(some), training.width))
        for style, blend, by_power in zip(styles, blends, errors, strict=True):
            reached = blend.forest.reach(values, range(trees))
            for power, out in zip(POWERS, by_power, strict=True):
                blend.add(
                    Vote(range(trees), power, style.on_trend, np.ones(training.width)),
                    reached,
                    fitting.projected[some],
                    out,
                )
        truth = np.hstack([training.outputs.dense[some], labels[some].toarray()])
        errors -= np.nan_to_num(truth)
        errors *= np.sqrt(weights) * ~np.isnan(truth)
        by_vote = errors.reshape(-1, len(some), training.width)
        parts = [
            *(by_vote[:, :, column] for column in range(numeric_count)),
            by_vote[:, :, numeric_count:].reshape(len(by_vote), -1),
        ]
        return np.array([part @ part.T for part in parts])

    return sum(threads.map(products, np.array_split(rows, -(-len(rows) // 64))), np.zeros(1))


def _pick(products: np.ndarray) -> np.ndarray:
    """Forward selection with replacement (Caruana et al., 2004): each vote's share of the picks."""
    counts = np.zeros(len(products))
    for _ in range(PICKS):
        counts[np.argmin(2 * products @ counts + products.diagonal())] += 1
    return counts / PICKS
