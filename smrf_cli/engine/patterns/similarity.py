"""Kernel ridge regressions over a graph's columns. They gather weak evidence from thousands, which trees cannot.

Each predicts departures from the targets' means, and takes its prediction apart into a term for each column.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from smrf_cli.engine.pct.forest import dense_rows
from smrf_cli.engine.pct.groups import NO_GROUP
from smrf_cli.engine.pct.projections import KERNEL_CLIP
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.pct.ridge import Sample, best_kernel, gram_ridge, similarities, squared_distances, tuned_penalty
from smrf_cli.engine.threads import Threads

# Bounds on memory and time. A fit is cubic in its centres, and each pattern of gaps in the targets needs one.
MOST_OVERLAP_CENTRES = 3000
MOST_RESEMBLANCE_CENTRES = 1000
FITS_AT_FULL_SIZE = 4
BLOCK_ROWS = 128
LEAST_SPREAD = 1e-9
UNFITTED = np.empty(0)  # a field that a later step of the fit fills


class Lesson(NamedTuple):
    """What the regressions learn from."""

    values: Matrix
    departures: np.ndarray  # (rows, outputs); NaN is a gap
    weights: np.ndarray
    pools: np.ndarray | None  # what is left out at a time, if not single rows
    order: np.ndarray  # the rows that have weight, shuffled; the first become centres


class Terms(NamedTuple):
    """One row's prediction of one output is `base + by_column.sum()`."""

    base: float
    by_column: np.ndarray


class Standard(NamedTuple):
    """Some columns in units of their deviations, clipped. A missing value counts as the mean."""

    columns: np.ndarray
    means: np.ndarray
    factors: np.ndarray

    @classmethod
    def of(cls, values: Matrix, columns: np.ndarray) -> "Standard":
        cells = np.ma.masked_invalid(dense_rows(values[:, columns], slice(None)))
        spreads = cells.std(axis=0).filled(0)
        factors = np.divide(1, spreads, out=np.zeros(len(columns)), where=spreads > LEAST_SPREAD)
        return cls(columns, cells.mean(axis=0).filled(0), factors)

    def apply(self, values: Matrix) -> np.ndarray:
        cells = dense_rows(values[:, self.columns], slice(None))
        return np.nan_to_num((cells - self.means) * self.factors).clip(-KERNEL_CLIP, KERNEL_CLIP)


@dataclass(frozen=True, eq=False)
class Resemblance:
    """k(x, c) = exp(-a |x - c|^2b), over standardised measures."""

    columns: np.ndarray
    means: np.ndarray
    factors: np.ndarray
    centres: np.ndarray
    kernel: np.ndarray  # a and b
    dual: np.ndarray  # (centres, outputs)

    @classmethod
    def fit(cls, lesson: Lesson, columns: np.ndarray, threads: Threads) -> "tuple[Resemblance, np.ndarray]":
        """With each row's prediction by the fit without its pool."""
        rows = _centre_rows(lesson, MOST_RESEMBLANCE_CENTRES)
        model = cls(
            **Standard.of(lesson.values[rows], columns)._asdict(), centres=UNFITTED, kernel=UNFITTED, dual=UNFITTED
        )
        centres = model._standardised(lesson.values[rows])
        sample = _sample(lesson, rows, slice(None))
        distances = squared_distances(centres, centres)
        _, kernel = best_kernel(distances, sample._replace(targets=np.nan_to_num(sample.targets)))
        model = replace(model, centres=centres, kernel=np.array(kernel))
        dual, left_out = _fit(lesson, rows, similarities(distances, *kernel), model._similarities, threads)
        return replace(model, dual=dual), left_out

    def _standardised(self, values: Matrix) -> np.ndarray:
        return Standard(self.columns, self.means, self.factors).apply(values)

    def _similarities(self, values: Matrix) -> np.ndarray:
        return similarities(squared_distances(self._standardised(values), self.centres), *self.kernel)

    def predict(self, values: Matrix, threads: Threads) -> np.ndarray:
        return _in_blocks(lambda block: self._similarities(block) @ self.dual, values, threads)

    def terms(self, row: Matrix, output: int) -> Terms:
        """Against the mean row, 0. As |x - c|^2 - |c|^2 = sum of x_j (x_j - 2 c_j), each change of k is shared so."""
        (point,) = self._standardised(row)
        from_mean = (self.centres**2).sum(axis=1)
        at_mean = similarities(from_mean.copy(), *self.kernel)
        steps = point @ point - 2 * self.centres @ point
        secants = np.divide(self._similarities(row)[0] - at_mean, steps, out=np.zeros(len(steps)), where=steps != 0)
        pulls = secants * self.dual[:, output]
        return Terms(float(at_mean @ self.dual[:, output]), point * (point * pulls.sum() - 2 * pulls @ self.centres))


@dataclass(frozen=True, eq=False)
class Overlap:
    """A weighted sum of two kernels over counts.

    One is linear, so effects add up. The other is Tanimoto's (Ralaivola et al., 2005), on the counts' roots r:
    r_x . r_c / (|r_x|^2 + |r_c|^2 - r_x . r_c).
    """

    columns: np.ndarray
    centres: sparse.csr_array
    shares: np.ndarray  # of the linear kernel and of Tanimoto's
    dual: np.ndarray  # (centres, outputs)

    @classmethod
    def fit(cls, lesson: Lesson, columns: np.ndarray, threads: Threads) -> "tuple[Overlap, np.ndarray]":
        """With each row's prediction by the fit without its pool. Both kernels get the same variance."""
        rows = _centre_rows(lesson, MOST_OVERLAP_CENTRES)
        centres = lesson.values[rows]
        model = cls(columns, sparse.csr_array(centres[:, columns]), shares=UNFITTED, dual=UNFITTED)
        grams = _in_blocks(model._both_kernels, centres, threads)
        variances = np.einsum("iik->k", grams) / len(rows) - grams.mean(axis=(0, 1))
        model = replace(model, shares=np.divide(0.5, variances, out=np.zeros(2), where=variances > LEAST_SPREAD))
        dual, left_out = _fit(lesson, rows, grams @ model.shares, model._similarities, threads)
        return replace(model, dual=dual), left_out

    @cached_property
    def _roots(self) -> sparse.csr_array:
        return self.centres.sqrt()

    @cached_property
    def _totals(self) -> np.ndarray:
        return self.centres.sum(axis=1)

    @cached_property
    def _mean_counts(self) -> np.ndarray:
        return self.centres.mean(axis=0)

    @cached_property
    def _mean_roots(self) -> np.ndarray:
        return self._roots.mean(axis=0)

    def _counts(self, values: Matrix) -> np.ndarray:
        return np.ascontiguousarray(dense_rows(values, slice(None))[:, self.columns].T)

    def _unions(self, counts: np.ndarray, shared: np.ndarray) -> np.ndarray:
        """Tanimoto's denominator. Two empty graphs share nothing."""
        return np.maximum(self._totals[:, None] + counts.sum(axis=0) - shared, LEAST_SPREAD)

    def _both_kernels(self, values: Matrix) -> np.ndarray:
        """(rows, centres, 2)"""
        counts = self._counts(values)
        shared = self._roots @ np.sqrt(counts)
        return np.stack([(self.centres @ counts).T, (shared / self._unions(counts, shared)).T], axis=2)

    def _similarities(self, values: Matrix) -> np.ndarray:
        return self._both_kernels(values) @ self.shares

    def predict(self, values: Matrix, threads: Threads) -> np.ndarray:
        return _in_blocks(lambda block: self._similarities(block) @ self.dual, values, threads)

    def terms(self, row: Matrix, output: int) -> Terms:
        """Against the mean of the centres, so that a pattern which every graph has adds nothing."""
        usual = self._parts(self._mean_counts, self._mean_roots, output)
        counts = self._counts(row)[:, 0]
        return Terms(float(usual.sum()), self._parts(counts, np.sqrt(counts), output) - usual)

    def _parts(self, counts: np.ndarray, roots: np.ndarray, output: int) -> np.ndarray:
        """Both kernels' numerators are sums over the columns, and so is the prediction."""
        dual = self.dual[:, output]
        unions = self._unions(counts[:, None], self._roots @ roots[:, None])[:, 0]
        linear = counts * (dual @ self.centres)
        tanimoto = roots * ((dual / unions) @ self._roots)
        return np.column_stack([linear, tanimoto]) @ self.shares


def _in_blocks(function: Callable[[Matrix], np.ndarray], values: Matrix, threads: Threads) -> np.ndarray:
    firsts = range(0, max(values.shape[0], 1), BLOCK_ROWS)
    return np.concatenate(threads.map(lambda first: function(values[first : first + BLOCK_ROWS]), firsts))


def _outputs_by_gaps(departures: np.ndarray) -> list[np.ndarray]:
    alike: dict[bytes, list[int]] = {}
    for output, gaps in enumerate(np.isnan(departures).T):
        alike.setdefault(gaps.tobytes(), []).append(output)
    return [np.array(outputs) for outputs in alike.values()]


def _centre_rows(lesson: Lesson, most: int) -> np.ndarray:
    fits = len(_outputs_by_gaps(lesson.departures[lesson.order[:most]]))
    return lesson.order[: round(most * min(FITS_AT_FULL_SIZE / fits, 1) ** (1 / 3))]


def _sample(lesson: Lesson, rows: np.ndarray, outputs: np.ndarray | slice) -> Sample:
    """If the rows are all of one pool, they are left out singly."""
    pools = None if lesson.pools is None or not np.ptp(lesson.pools[rows]) else lesson.pools[rows]
    weights = lesson.weights[rows] / lesson.weights[rows].mean()
    return Sample(np.empty((len(rows), 0)), lesson.departures[rows][:, outputs], weights, pools)


def _fit(
    lesson: Lesson, rows: np.ndarray, gram: np.ndarray, to_centres: Callable[[Matrix], np.ndarray], threads: Threads
) -> tuple[np.ndarray, np.ndarray]:
    """The dual coefficients, and all rows' left-out predictions. Each output is fitted where it is known."""
    dual = np.zeros((len(rows), lesson.departures.shape[1]))
    left_out = np.zeros(lesson.departures.shape)
    others = np.setdiff1d(lesson.order, rows)
    other_pools = np.full(len(others), NO_GROUP) if lesson.pools is None else lesson.pools[others]
    # A row that is no centre may still have its pool among those that are.
    without = {pool: dual.copy() for pool in np.unique(other_pools).tolist()}
    for outputs in _outputs_by_gaps(lesson.departures[rows]):
        known = np.flatnonzero(~np.isnan(lesson.departures[rows, outputs[0]]))
        if len(known) < 2:
            continue
        sample = _sample(lesson, rows[known], outputs)
        own = gram[np.ix_(known, known)]
        ridge = gram_ridge(own, tuned_penalty(own, sample).penalty, sample)
        dual[np.ix_(known, outputs)] = ridge.coefficients
        left_out[np.ix_(rows[known], outputs)] = ridge.left_out
        for pool, coefficients in without.items():
            fitted = np.zeros(0, int) if sample.groups is None else np.flatnonzero(sample.groups == pool)
            coefficients[np.ix_(known, outputs)] = ridge.coefficients - ridge.influence(fitted)[0]

    def predict(coefficients: np.ndarray, block: Matrix) -> np.ndarray:
        return to_centres(block) @ coefficients

    for pool, coefficients in without.items():
        unfitted = others[other_pools == pool]
        left_out[unfitted] = _in_blocks(partial(predict, coefficients), lesson.values[unfitted], threads)
    return dual, left_out
