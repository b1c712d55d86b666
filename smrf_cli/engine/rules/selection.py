"""Picking a few of many terms, by the penalised error of all responses together.

With centred terms Z and responses Y, a set of terms leaves the error min |Y - Z B|^2 + penalty |B|^2.
"""

from collections.abc import Iterator, Sequence
from itertools import compress, takewhile
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.grower import LEAF_SLACK
from smrf_cli.engine.rules.coverage import Coverages
from smrf_cli.engine.rules.scaling import Scaling
from smrf_cli.engine.rules.terms import Columns, Rule, Term, term_values

# A longer rule is the best of more tries, so more of its gain is luck, and it is harder to read. So with a bend.
# docs/rules.md says which tables these values were tried on.
CLAUSE_DISCOUNT = 0.85  # of a rule's gain, for each feature that it tests
BEND_DISCOUNT = 0.9  # of the gain of a linear term that has a bend
WHOLE_RANGE = 0.95  # the share of a feature's values that a term without a bend spans
SURPLUS = 1.5  # times the terms that are wanted are picked, before the least useful are dropped
MOST_CORRELATION = 0.85  # between two rules: a reader would take closer ones for the same
NEGLIGIBLE = 1e-4  # of the responses' variance: no term is worth reading for less
SLIGHT_PENALTY = 1e-3  # stands for none, and keeps dependent terms solvable
BLOCK = 128  # terms that are scaled together; it bounds the memory


class Dropped(NamedTuple):
    term: int  # its place in the pool
    cost: float


class Pool:
    """Candidates that differ in some row. Their values are centred, scaled, and weighted by the root of the row's."""

    def __init__(self, columns: Columns, weights: np.ndarray, least_weight: float) -> None:
        self.terms: list[Term] = []
        self.values = np.zeros((0, columns.rows), np.float32)
        self._columns = columns
        self._weights = weights
        self._least_weight = least_weight * (1 - LEAF_SLACK)  # of the rows that a rule covers, and of the others
        self._offered: set[Term] = set()
        self._coverages = Coverages(columns)
        self._covered: set[int] = set()
        self._discounts = np.zeros(0)
        self._squares = np.zeros(0)
        self._is_rule = np.zeros(0, bool)
        self._products: dict[int, np.ndarray] = {}

    def add(self, offered: Sequence[Term]) -> None:
        """Of rules that cover the same rows, the first of the shortest stays."""
        fresh = [term for term in dict.fromkeys(offered) if term not in self._offered]
        self._offered.update(fresh)
        novel = [term for term in sorted(fresh, key=lambda term: len(term.features)) if self._is_novel(term)]
        blocks = [self._admit(novel[first : first + BLOCK]) for first in range(0, len(novel), BLOCK)]
        self.values = np.vstack([self.values, *blocks])
        self._squares = np.concatenate([self._squares, *(np.einsum("ij,ij->i", each, each) for each in blocks)])
        admitted = self.terms[len(self._discounts) :]
        self._discounts = np.append(self._discounts, [self._discount(term) for term in admitted])
        self._is_rule = np.append(self._is_rule, np.array([isinstance(term, Rule) for term in admitted], bool))
        self._products.clear()

    def _is_novel(self, term: Term) -> bool:
        if not isinstance(term, Rule):
            return True
        coverage = self._coverages.of(term)
        is_novel = coverage not in self._covered
        self._covered.add(coverage)
        return is_novel

    def _admit(self, terms: list[Term]) -> np.ndarray:
        """All but the rules that cover too few rows, or too many. Returns their values."""
        is_rule = np.array([isinstance(term, Rule) for term in terms])
        values = np.empty((len(terms), self._columns.rows))
        values[is_rule] = self._coverages.unpacked(
            [self._coverages.of(each) for each in terms if isinstance(each, Rule)]
        )
        values[~is_rule] = term_values(list(compress(terms, ~is_rule)), self._columns)
        covered = values @ self._weights
        is_kept = ~is_rule | (np.minimum(covered, self._weights.sum() - covered) >= self._least_weight)
        self.terms += compress(terms, is_kept)
        scaling = Scaling.of(terms, values, self._weights)
        values -= scaling.means[:, None]
        values[~is_rule] /= scaling.units[~is_rule, None]
        values *= np.sqrt(self._weights)
        return values.astype(np.float32)[is_kept]

    def _discount(self, term: Term) -> float:
        if isinstance(term, Rule):
            return CLAUSE_DISCOUNT ** len(term.features)
        known = ~np.isnan(self._columns[term.feature])
        return BEND_DISCOUNT if term.covers(self._columns)[known].mean() < WHOLE_RANGE else 1.0

    def select(self, responses: np.ndarray, penalty: float, count: int) -> list[int]:
        """At most so many candidates, in an order of which every start is a good set too."""
        picked = self._without_echoes(self.pick(responses, penalty, round(SURPLUS * count)), responses)
        dropped = [term for term, _ in self._eliminate(picked, responses, penalty)]
        return dropped[::-1][:count]

    def exchange(self, picked: list[int], responses: np.ndarray, penalty: float) -> list[int]:
        """Each in turn gives way to the candidate that adds most to the others, which is often a shorter form of it."""
        kept = list(picked)
        for term in reversed(picked):
            others = [other for other in kept if other != term]
            kept = self.pick(responses, penalty, len(kept), others)
        return self._without_echoes(kept, responses)

    def _without_echoes(self, picked: list[int], responses: np.ndarray) -> list[int]:
        """A term that others all but repeat is picked only because sharing an effect lessens its penalty."""
        least_cost = NEGLIGIBLE * (responses**2).sum()
        steps = takewhile(lambda step: step.cost < least_cost, self._eliminate(picked, responses, SLIGHT_PENALTY))
        echoes = {step.term for step in steps}
        return [term for term in picked if term not in echoes]

    def _eliminate(self, picked: list[int], responses: np.ndarray, penalty: float) -> Iterator[Dropped]:
        """Backward elimination. With effects B and penalised Gram matrix G, dropping j costs |B_j|^2 / (G^-1)_jj."""
        gram, cross = self._equations(picked, responses, penalty)
        inverse = np.linalg.inv(gram)
        discounts = self._discounts[picked]
        kept = list(range(len(picked)))
        while kept:
            costs = discounts[kept] * ((inverse[kept] @ cross) ** 2).sum(axis=1) / inverse[kept, kept]
            least = kept.pop(int(costs.argmin()))
            yield Dropped(picked[least], float(costs.min()))
            inverse -= np.outer(inverse[least], inverse[least] / inverse[least, least])

    def pick(self, responses: np.ndarray, penalty: float, count: int, given: Sequence[int] = ()) -> list[int]:
        """Forward selection, after those `given`. Each pick adds a row to a Cholesky factor, and updates all gains."""
        cross = (self.values @ responses.astype(np.float32)).T.astype(float, "C")  # of the residuals with each
        pivots = self._squares + penalty
        discounts = self._discounts.copy()
        close_squares = np.where(self._is_rule, MOST_CORRELATION**2 * self._squares, np.inf)
        factor = np.zeros((min(count, len(self.terms)), len(self.terms)))
        picked = []
        for step in range(len(factor)):
            if step < len(given):
                best = given[step]
            else:
                gains = discounts * np.einsum("ij,ij->j", cross, cross) / pivots
                best = int(gains.argmax())
                if not gains[best] > 0:
                    break
            picked.append(best)
            discounts[best] = 0
            products = self._products_with(best)
            if self._is_rule[best]:
                discounts[products**2 > close_squares * self._squares[best]] = 0
            root = np.sqrt(pivots[best])
            factor[step] = (products - factor[:step, best] @ factor[:step]) / root
            cross -= cross[:, best, None] / root * factor[step]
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
