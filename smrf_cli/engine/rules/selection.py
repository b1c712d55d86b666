"""Picking a few of many terms, by the penalised error of all responses together.

With centred terms Z and responses Y, a set of terms leaves the error min |Y - Z B|^2 + penalty |B|^2.
"""

from collections.abc import Sequence

import numpy as np

from smrf_cli.engine.rules.scaling import Scaling
from smrf_cli.engine.rules.terms import Columns, Rule, Term, term_values

# A longer rule is the best of more tries, so more of its gain is luck, and it is harder to read. Of 1, 0.85 and 0.7,
# this did best on the tables that docs/rules.md names.
CLAUSE_DISCOUNT = 0.85  # of a rule's gain, for each feature that it tests
BEND_DISCOUNT = 0.9  # of a linear term's, unless it spans
WHOLE_RANGE = 0.95  # of the feature's values
SURPLUS = 1.5  # times the terms that are wanted are picked, before the least useful are dropped


class Pool:
    """Candidates that differ in some row. Their values are centred, scaled, and weighted by the root of the row's."""

    def __init__(self, columns: Columns, weights: np.ndarray) -> None:
        self.terms: list[Term] = []
        self.values = np.zeros((0, columns.rows), np.float32)
        self._columns = columns
        self._weights = weights
        self._offered: set[Term] = set()
        self._coverages: set[bytes] = set()
        self._discounts = np.zeros(0)
        self._products: dict[int, np.ndarray] = {}

    def add(self, offered: Sequence[Term]) -> None:
        """Of rules that cover the same rows, the first of the shortest stays."""
        terms = [term for term in sorted(offered, key=lambda term: len(term.features)) if self._admit(term)]
        values = term_values(terms, self._columns)
        scaled = Scaling.of(terms, values, self._weights).apply(values) * np.sqrt(self._weights)
        self.terms += terms
        self.values = np.vstack([self.values, scaled], dtype=np.float32)
        self._discounts = np.append(self._discounts, [self._discount(term) for term in terms])
        self._products.clear()

    def _admit(self, term: Term) -> bool:
        if term in self._offered:
            return False
        self._offered.add(term)
        if not isinstance(term, Rule):
            return True
        coverage = np.packbits(term.covers(self._columns)).tobytes()
        is_new = coverage not in self._coverages
        self._coverages.add(coverage)
        return is_new

    def _discount(self, term: Term) -> float:
        if isinstance(term, Rule):
            return CLAUSE_DISCOUNT ** len(term.features)
        known = ~np.isnan(self._columns[term.feature])
        return BEND_DISCOUNT if term.covers(self._columns)[known].mean() < WHOLE_RANGE else 1.0

    def select(self, responses: np.ndarray, penalty: float, count: int) -> list[int]:
        """At most so many candidates, in an order of which every start is a good set too."""
        picked = self.pick(responses, penalty, round(SURPLUS * count))
        gram, cross = self._equations(picked, responses, penalty)
        return [picked[place] for place in _by_elimination(gram, cross, self._discounts[picked])[:count]]

    def pick(self, responses: np.ndarray, penalty: float, count: int) -> list[int]:
        """Forward selection. Each pick adds a row to a Cholesky factor, which updates all other candidates' gains."""
        cross = (self.values @ responses.astype(np.float32)).astype(float)  # with the residuals
        pivots = np.einsum("ij,ij->i", self.values, self.values).astype(float) + penalty
        discounts = self._discounts.copy()
        factor = np.zeros((min(count, len(self.terms)), len(self.terms)))
        picked = []
        for step in range(len(factor)):
            gains = discounts * np.einsum("ij,ij->i", cross, cross) / pivots
            best = int(gains.argmax())
            if not gains[best] > 0:
                break
            picked.append(best)
            discounts[best] = 0
            root = np.sqrt(pivots[best])
            factor[step] = (self._products_with(best) - factor[:step, best] @ factor[:step]) / root
            cross -= np.outer(factor[step], cross[best] / root)
            pivots = np.maximum(pivots - factor[step] ** 2, penalty)  # only rounding takes one lower
        return picked

    def fitted(self, picked: list[int], responses: np.ndarray, penalty: float) -> np.ndarray:
        return self.values[picked].T @ np.linalg.solve(*self._equations(picked, responses, penalty))

    def _products_with(self, candidate: int) -> np.ndarray:
        """Kept, since searches under different penalties pick much the same terms."""
        if candidate not in self._products:
            self._products[candidate] = self.values @ self.values[candidate]
        return self._products[candidate]

    def _equations(self, picked: list[int], responses: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        values = self.values[picked].astype(float)
        return values @ values.T + penalty * np.eye(len(picked)), values @ responses


def _by_elimination(gram: np.ndarray, cross: np.ndarray, discounts: np.ndarray) -> list[int]:
    """Terms from the last to be dropped to the first. Dropping j costs |B_j|^2 / (gram^-1)_jj."""
    inverse = np.linalg.inv(gram)
    kept = list(range(len(gram)))
    dropped = []
    while kept:
        effects = inverse[kept] @ cross
        costs = discounts[kept] * (effects**2).sum(axis=1) / inverse[kept, kept]
        least = kept.pop(int(costs.argmin()))
        dropped.append(least)
        inverse -= np.outer(inverse[least], inverse[least] / inverse[least, least])
    return dropped[::-1]
