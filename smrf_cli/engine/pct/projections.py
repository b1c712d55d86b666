"""What linear and kernel ridge regressions predict for the targets, as features or evidence for another model."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from smrf_cli.engine.pct.components import principal_scores
from smrf_cli.engine.pct.forest import dense_rows
from smrf_cli.engine.pct.groups import pool_groups
from smrf_cli.engine.pct.outliers import Fences
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.pct.ridge import Ridge, Sample, kernel_ridge, linear_ridge, similarities, squared_distances
from smrf_cli.engine.pct.training import Training, sparse_part, weighted_means

# How these values were found is not recorded, so they may owe something to the public sets.
MOST_FITTED_ROWS = 5000  # the kernel's cost is cubic in these
MOST_INPUTS = 1000  # features
MOST_LEVELS = 12  # of a nominal feature
MOST_DIRECT_OUTPUTS = 100  # that are fitted as they are
COMPONENTS = 64  # principal components that are fitted where there are more outputs
KEPT_COMPONENTS = 24  # of their predictions
KERNEL_CLIP = 4  # standard deviations, beyond which an input says no more to the kernel
APPLIED_ROWS = 512  # at once; it bounds the memory of their distances

SLOPE_ROWS = 128  # at which the kernel's slopes are measured; a bound on the cost, not tuned


class Projection(NamedTuple):
    """Its features are the linear model's, which start with the widest outputs in order, then the kernel's."""

    columns: np.ndarray  # int64 (inputs,): the feature behind each input
    scaling: np.ndarray  # (3, inputs): the level that it marks or NaN, its mean, and 1 over its spread
    fences: np.ndarray  # (4, inputs): its `Fences`, in the feature's units
    linear: np.ndarray  # (inputs, features)
    centres: np.ndarray  # (rows, inputs), in random order
    kernel: np.ndarray  # (2,): its rate and exponent
    dual: np.ndarray  # (rows, features)

    @staticmethod
    def none() -> "Projection":
        nothing = np.zeros((0, 0))
        return Projection(
            np.zeros(0, np.int64), np.zeros((3, 0)), np.zeros((4, 0)), nothing, nothing, np.ones(2), nothing
        )

    def apply(self, values: Matrix) -> np.ndarray:
        blocks = []
        for first in range(0, values.shape[0], APPLIED_ROWS):
            cells = dense_rows(values, slice(first, first + APPLIED_ROWS))[:, self.columns]
            inputs = _standardise(cells, self.scaling, Fences(*self.fences))
            nearness = similarities(
                squared_distances(inputs.clip(-KERNEL_CLIP, KERNEL_CLIP), self.centres), *self.kernel
            )
            blocks.append(np.hstack([inputs @ self.linear, nearness @ self.dual]))
        return np.concatenate(blocks)

    def credit(self, gains: np.ndarray, features: int) -> np.ndarray:
        """Hand the gain of each of its features to the `features` that it is made from.

        An input's share is its variance times the mean squared slope along it: for independent inputs to a linear
        model, its share of the variance.
        """
        if not len(gains):
            return np.zeros(features)
        effects = np.hstack([self.linear**2, self._squared_slopes()]) * self.centres.var(axis=0)[:, None]
        effects[:, ~effects.any(axis=0)] = 1  # a feature that no input moves is owed to all alike
        return np.bincount(self.columns, effects / effects.sum(axis=0) @ gains, features)

    def _squared_slopes(self) -> np.ndarray:
        """Of each kernel feature along each input, up to a factor: (inputs, features).

        With k = exp(-a d^2b), the slope at x is proportional to the sum over centres c of dual k d^(2b - 2) (x - c).
        """
        _, exponent = self.kernel
        points = self.centres[:SLOPE_ROWS]
        distances = squared_distances(points, self.centres)
        apart = distances > 1e-9  # a centre has no slope at itself
        pulls = np.power(distances, exponent - 1, out=np.zeros_like(distances), where=apart)
        pulls *= similarities(distances, *self.kernel)
        squares = np.empty((len(self.columns), self.dual.shape[1]))
        for feature, dual in enumerate(self.dual.T):
            slopes = (pulls @ dual)[:, None] * points - (pulls * dual) @ self.centres
            squares[:, feature] = (slopes**2).mean(axis=0)
        return squares


def fit_projection(training: Training, random: np.random.Generator) -> tuple[Projection, np.ndarray]:
    """The projection, fitted to rows of positive weight, and every row's features.

    A row gets the prediction of a fit without its group. Its fitted value would hold its own target or its group's,
    and trees would learn to trust the feature more than any new row deserves.
    """
    rows = random.permutation(np.flatnonzero(training.weights))[:MOST_FITTED_ROWS]
    pools = left_out_pools(training.row_groups, rows, random)
    weights = training.weights[rows] / training.weights[rows].mean()
    columns, scaling, fences = _choose_inputs(training, rows, weights)
    inputs = _standardise(_columns_of(training.values[rows], columns), scaling, fences)
    direct, components = _targets(training, rows, weights)
    sample = Sample(inputs, np.hstack([direct, components]), weights, None if pools is None else pools[rows])

    linear = _reduced_rank(linear_ridge(sample), direct.shape[1], weights)
    centres = inputs.clip(-KERNEL_CLIP, KERNEL_CLIP)
    kernel, dual = kernel_ridge(sample._replace(inputs=centres), direct.shape[1])
    dual = _reduced_rank(dual, direct.shape[1], weights)
    projection = Projection(columns, scaling, np.array(fences), linear.coefficients, centres, kernel, dual.coefficients)
    return projection, _all_features(projection, training.values, rows, pools, linear, dual)


def left_out_pools(groups: np.ndarray, rows: np.ndarray, random: np.random.Generator) -> np.ndarray | None:
    """What a fit to these rows leaves out at a time, for all rows; None for single rows.

    That is also the answer where the rows are all of one group, which would leave nothing to fit.
    """
    if np.count_nonzero(groups >= 0) == groups.max() + 1:
        return None
    pools = pool_groups(groups, random)
    return pools if np.ptp(pools[rows]) else None


def _all_features(
    projection: Projection, values: Matrix, rows: np.ndarray, pools: np.ndarray | None, linear: Ridge, dual: Ridge
) -> np.ndarray:
    left_out = np.hstack([linear.left_out, dual.left_out])
    features = np.empty((values.shape[0], left_out.shape[1]))
    features[rows] = left_out
    others = np.setdiff1d(np.arange(len(features)), rows)
    if pools is None:
        if len(others):
            features[others] = projection.apply(values[others])
        return features
    # A row that took no part may still have its group among those that did.
    for pool in np.unique(pools[others]):
        fitted = np.flatnonzero(pools[rows] == pool)
        linear_loss, linear_shift = linear.influence(fitted)
        dual_loss, dual_shift = dual.influence(fitted)
        without = projection._replace(linear=projection.linear - linear_loss, dual=projection.dual - dual_loss)
        unfitted = others[pools[others] == pool]
        features[unfitted] = without.apply(values[unfitted]) - np.append(linear_shift, dual_shift)
    return features


def _columns_of(values: Matrix, columns: np.ndarray) -> np.ndarray:
    return dense_rows(values[:, columns], slice(None))


def _choose_inputs(training: Training, rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, Fences]:
    """The fullest columns, with one input for each of a nominal feature's commonest levels."""
    values = training.values[rows]
    fullest = np.sort(np.argsort(-np.asarray((values != 0).sum(axis=0)), kind="stable")[:MOST_INPUTS])
    table = _columns_of(values, fullest)
    fences = Fences(*np.where(training.ranks.nominal[fullest], Fences.none(len(fullest)), Fences.around(table)))
    inputs = []
    for place, cells in enumerate(fences.winsorise(table).T):
        present = ~np.isnan(cells)
        known = cells[present]
        known_weights = weights[present]
        levels, codes = np.unique(known, return_inverse=True)
        if training.ranks.nominal[fullest[place]]:
            totals = np.bincount(codes, known_weights)
            commonest = np.argsort(-totals, kind="stable")[:MOST_LEVELS]
            inputs += [(place, levels[at], totals[at] / totals.sum(), 2) for at in commonest]
        elif len(levels) > 1:  # scaled by its deviation, a rare flag would drown all else
            factor = 2 / np.ptp(levels) if len(levels) == 2 else 1 / known.std()
            inputs.append((place, np.nan, np.average(known, weights=known_weights), factor))
    places, *scaling = np.array(inputs or [(0, np.nan, 0, 0)], float).T
    places = places.astype(np.int64)
    return fullest[places], np.array(scaling), Fences(*(bound[places] for bound in fences))


def _standardise(cells: np.ndarray, scaling: np.ndarray, fences: Fences) -> np.ndarray:
    levels, means, factors = scaling
    numbers = np.where(np.isnan(levels), fences.winsorise(cells), cells == levels)
    return np.where(np.isnan(cells), 0, (numbers - means) * factors)


def _targets(training: Training, rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The widest weighted and centred outputs, and the principal components of all."""
    dense = sparse.csr_array(np.nan_to_num(training.outputs.dense[rows] - training.means))
    labels = sparse_part(training.outputs, training.width)[rows]
    outputs = (sparse.hstack([dense, labels]) * np.sqrt(training.error_weights)).tocsc()
    shares = weights / weights.sum()
    variances = shares @ outputs.power(2) - (shares @ outputs) ** 2
    widest = np.sort(np.argsort(-variances, kind="stable")[:MOST_DIRECT_OUTPUTS])
    direct = components = outputs[:, widest].toarray()
    if training.width > MOST_DIRECT_OUTPUTS:
        roots = np.sqrt(weights)[:, None]
        components = principal_scores((outputs * roots).tocsc(), COMPONENTS) / roots
    return direct - weighted_means(direct, weights), components - weighted_means(components, weights)


def _reduced_rank(ridge: Ridge, direct: int, weights: np.ndarray) -> Ridge:
    """Keeps the direct columns, and of the components the directions that are best predicted."""
    predictions = np.sqrt(weights)[:, None] * ridge.left_out[:, direct:]
    _, _, axes = np.linalg.svd(predictions, full_matrices=False)
    directions = axes[:KEPT_COMPONENTS].T
    mix = np.eye(ridge.left_out.shape[1], direct + directions.shape[1])
    mix[direct:, direct:] = directions

    def influence(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        coefficients, intercepts = ridge.influence(rows)
        return coefficients @ mix, intercepts @ mix

    return Ridge(ridge.coefficients @ mix, ridge.left_out @ mix, influence)
