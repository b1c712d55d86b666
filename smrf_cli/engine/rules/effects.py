"""Ridge regression of every output on a few terms, each over the rows in which it is known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.training import Training, sparse_part
from smrf_cli.engine.rules.scaling import Scaling
from smrf_cli.engine.rules.terms import Columns, Term, term_values

BASE_PENALTY = 1e-9  # keeps an output solvable in a fold that has no value of it


class Moments(NamedTuple):
    """Weighted sums over some rows. The first of the terms is the constant 1."""

    gram: np.ndarray  # of terms with terms: (outputs, terms, terms), or one for all outputs where none has gaps
    cross: np.ndarray  # of outputs with terms: (outputs, terms)
    squares: np.ndarray  # (outputs,)

    def first(self, count: int) -> "Moments":
        """Of the constant, and so many other terms."""
        return Moments(self.gram[:, : count + 1, : count + 1], self.cross[:, : count + 1], self.squares)

    def penalised(self, penalties: np.ndarray | float) -> np.ndarray:
        """The Gram matrices under one penalty, or one for each output."""
        terms = self.cross.shape[1]
        is_constant = np.arange(terms) == 0
        diagonals = np.where(is_constant, BASE_PENALTY, np.reshape(penalties, (-1, 1)))
        return self.gram + diagonals[:, :, None] * np.eye(terms)


class Rows:
    """Some training rows. Dense outputs count from their training means."""

    def __init__(self, training: Training, rows: np.ndarray) -> None:
        self.columns = Columns(training.values[rows])
        self.weights = training.weights[rows]
        dense = training.outputs.dense[rows] - training.means
        self._dense = np.nan_to_num(dense)
        self._labels = sparse_part(training.outputs, training.width)[rows].T.astype(float)
        self._squares = np.concatenate([self.weights @ self._dense**2, self._labels @ self.weights])
        self._gaps = {output: np.flatnonzero(gaps) for output, gaps in enumerate(np.isnan(dense).T) if gaps.any()}

    def moments(self, scaled_terms: np.ndarray) -> Moments:
        design = np.vstack([np.ones(len(self.weights)), scaled_terms])
        weighted = (design * self.weights).T
        cross = np.vstack([self._dense.T @ weighted, self._labels @ weighted])
        gram = np.tile(design @ weighted, (len(cross) if self._gaps else 1, 1, 1))
        for output, gaps in self._gaps.items():
            known = np.delete(np.arange(len(self.weights)), gaps)
            gram[output] = design[:, known] @ weighted[known]
        return Moments(gram, cross, self._squares)


class Trial(NamedTuple):
    """A set of terms in one fold."""

    seen: Moments
    held: Moments

    @staticmethod
    def of(terms: Sequence[Term], seen: Rows, held: Rows) -> "Trial":
        values = term_values(terms, seen.columns)
        scaling = Scaling.of(terms, values, seen.weights)
        held_values = term_values(terms, held.columns)
        return Trial(seen.moments(scaling.apply(values)), held.moments(scaling.apply(held_values)))

    def errors(self, penalty: float, count: int) -> np.ndarray:
        """The held-out squared error of each output with its first 0 to `count` terms: (outputs, count + 1).

        In the basis that makes the penalised Gram matrix the identity, a further term changes no earlier coefficient c.
        With the held-out moments G and x in that basis, term k adds c_k (G_kk c_k + 2 sum_{j<k} G_kj c_j - 2 x_k).
        """
        seen = self.seen.first(count)
        held = self.held.first(count)
        basis = np.linalg.inv(np.linalg.cholesky(seen.penalised(penalty)))
        coefficients = basis @ seen.cross[:, :, None]
        gram = basis @ held.gram @ basis.swapaxes(1, 2)
        steps = coefficients * ((np.tril(gram) + np.tril(gram, -1)) @ coefficients - 2 * basis @ held.cross[:, :, None])
        errors = np.maximum(held.squares[:, None] + steps[:, :, 0].cumsum(axis=1), 0)
        return np.pad(errors, [(0, 0), (0, count + 1 - errors.shape[1])], "edge")  # the search may have found fewer


class Effects(NamedTuple):
    base: np.ndarray  # (outputs,): the prediction where every term is 0
    by_term: np.ndarray  # (terms, outputs), in the units of the outputs and the features
    coverage: np.ndarray  # (terms,): the share of the rows' weight
    deviations: np.ndarray  # (terms,): of the terms' values


def fit_effects(training: Training, terms: Sequence[Term], penalties: np.ndarray) -> Effects:
    """On all training rows, with a penalty for each output."""
    rows = Rows(training, np.flatnonzero(training.weights))
    values = term_values(terms, rows.columns)
    scaling = Scaling.of(terms, values, rows.weights)
    scaled = scaling.apply(values)
    moments = rows.moments(scaled)
    coefficients = np.linalg.solve(moments.penalised(penalties), moments.cross[:, :, None])[:, :, 0].T
    by_term = coefficients[1:] / scaling.units[:, None]
    base = coefficients[0] - scaling.means @ by_term
    base[: len(training.means)] += training.means
    shares = rows.weights / rows.weights.sum()
    coverage = np.array([shares @ term.covers(rows.columns) for term in terms], float)
    return Effects(base, by_term, coverage, scaling.units * np.sqrt(scaled**2 @ shares))
