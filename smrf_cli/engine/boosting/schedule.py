"""Which outputs each tree is grown for, at what rate, and when each has had enough.

Outputs that one tree can serve should share trees, and others should not dilute each other's splits. So a tree has a
*lead*, and its sketch holds the lead and the outputs that gained most from the lead's last tree. Every output that a
tree serves is credited with that share of a *turn*, and those with the fewest turns lead next.

A *unit* of outputs stops together, once its held-out error no longer falls. Each number and each common class is a
unit. The rare classes, whose own errors are mostly chance, are one unit, and its sketches are drawn by lot.
A unit that no fold can test, such as a target that was measured only at first, stops with the median of the others.
"""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.boosting.depths import DepthTrials
from smrf_cli.engine.boosting.kernels.layout import TERM, TREE_PLAN, WEIGHT_LANE
from smrf_cli.engine.boosting.kernels.leaves import LEAST_EVIDENCE
from smrf_cli.engine.boosting.outputs import ScaledOutputs

ROUND_TREES = 8  # between two looks at the held-out rows
# docs/boosting.md says how these were chosen.
FIRST_RATE = 0.04
RATE_PER_TURN = 0.0015
LAST_RATE = 0.3
PATIENCE = 20  # turns without progress, after which a unit stops,
PATIENCE_SHARE = 0.2  # or this share of its turns, if that is more
PROGRESS = 0.01  # the least fall in its squared error that counts as such,
PROGRESS_OF_FALL = 0.03  # or this share of the fall so far, if that is less: a weak signal is learned too
EXACT = 1e-7  # of the first error; a smaller fall is no progress, which ends a fit without noise
COMMON_ROWS = 30  # held out, with a class and without it, from which it is a unit
LEAST_COMPANION = 0.15  # of the lead's evidence
RARE_TERMS = 32  # in a sketch
MOST_RARE_TREES = 4  # to a turn of the rare classes


class Pace(NamedTuple):
    depths: list[int]  # from which each tree's is drawn
    deep: int  # every tree's, in a deep round
    rate: float | None  # None rises with the turns
    most_turns: int


class Plan(NamedTuple):
    """A round's trees."""

    terms: np.ndarray  # TERM; each tree's lead comes first
    tree_plans: np.ndarray  # TREE_PLAN
    active: np.ndarray  # by output: whether it still learns


class HeldOutputs(NamedTuple):
    """What the folds hold out."""

    rows: int
    errors: np.ndarray  # by output, before any tree
    is_untested: np.ndarray  # by output


class Schedule:
    def __init__(self, outputs: ScaledOutputs, pace: Pace, held_out: HeldOutputs, seed: int) -> None:
        self._importances = outputs.importances
        self._pace = pace
        self._random = np.random.default_rng(seed)
        is_used = outputs.importances > 0
        is_rare = outputs.is_class & (outputs.rarer_shares * held_out.rows < COMMON_ROWS)
        self._own = np.flatnonzero(is_used & ~is_rare)  # the output of each unit but the last
        self._rare = np.flatnonzero(is_used & is_rare)
        self._rare_unit = len(self._own)
        self._unit_of = np.full(len(is_used), self._rare_unit)
        self._unit_of[self._own] = np.arange(len(self._own))
        self._error_weights = is_used.astype(float)
        shares = outputs.rarer_shares[self._rare]
        self._error_weights[self._rare] = outputs.importances[self._rare] / (shares * (1 - shares))
        self._is_running = np.append(np.ones(len(self._own), bool), len(self._rare) > 0)
        is_ordinary = is_used & ~outputs.is_excess
        self._is_tested = self._units_with(is_ordinary & ~held_out.is_untested)
        self._is_following = self._units_with(is_ordinary) & ~self._is_tested & self._is_tested.any()
        self._sketches = [_terms(np.array([output]), np.ones(1)) for output in self._own]
        self._leads: list[int] = []
        self._rounds = 0
        self._turns = np.zeros(len(self._is_running))
        self._first_errors = self._by_unit(held_out.errors)
        self._least_errors = self._first_errors.copy()
        self._best_rounds = np.zeros(len(self._is_running), np.int64)
        self._errors_at_progress = self._least_errors.copy()
        self._turns_at_progress = self._turns.copy()
        self._depth_trials = DepthTrials(np.append(outputs.is_class[self._own], True), self._first_errors)

    @property
    def is_done(self) -> bool:
        return not self._is_running.any()

    @property
    def kept_rounds(self) -> np.ndarray:
        """By output: after how many rounds its unit's error was least."""
        return self._best_rounds[self._unit_of]

    @property
    def _active(self) -> np.ndarray:
        return self._is_running[self._unit_of] & (self._importances > 0)

    def _by_unit(self, errors: np.ndarray) -> np.ndarray:
        return np.bincount(self._unit_of, errors * self._error_weights, len(self._is_running))

    def _units_with(self, is_marked: np.ndarray) -> np.ndarray:
        return np.bincount(self._unit_of[is_marked], minlength=len(self._is_running)) > 0

    def plan(self) -> Plan:
        running = np.flatnonzero(self._is_running)
        by_need = running[np.argsort(self._turns[running], kind="stable")]
        turns_left = np.ceil(self._pace.most_turns - self._turns[running]).sum()
        self._leads = np.resize(by_need, int(min(ROUND_TREES, turns_left))).tolist()
        sketches = [self._rare_sketch() if unit == self._rare_unit else self._sketches[unit] for unit in self._leads]
        starts = np.cumsum([0, *map(len, sketches)])
        tree_plans = np.zeros(len(sketches), TREE_PLAN)
        tree_plans["first_term"] = starts[:-1]
        tree_plans["end_term"] = starts[1:]
        tree_plans["depth"] = self._random.choice(self._pace.depths, len(tree_plans))
        if self._depth_trials.is_deep:
            tree_plans["depth"] = self._pace.deep
        # Early steps are long, and their edges would stay in the sum. Later ones are short at any rate.
        rising = np.minimum(FIRST_RATE + RATE_PER_TURN * self._turns[self._leads], LAST_RATE)
        tree_plans["rate"] = self._pace.rate or rising
        return Plan(np.concatenate(sketches), tree_plans, self._active)

    def _rare_sketch(self) -> np.ndarray:
        """Drawn by importance, without replacement (Efraimidis and Spirakis, 2006)."""
        importances = self._importances[self._rare]
        drawn = np.argsort(self._random.exponential(size=len(importances)) / importances)[:RARE_TERMS]
        terms = _terms(self._rare[drawn], importances[drawn])
        terms["factor"] *= self._random.choice([-1, 1], len(terms))
        return terms

    def record(self, evidence: np.ndarray, errors: np.ndarray) -> None:
        """`evidence` (trees, outputs) is of the round just planned, and `errors` are those after it."""
        for unit, found in zip(self._leads, evidence * self._active, strict=True):
            if unit == self._rare_unit:
                self._turns[unit] += 1 / min(len(self._rare), MOST_RARE_TREES)
            else:
                self._credit(unit, found)
        self._rounds += 1
        unit_errors = self._by_unit(errors)
        self._depth_trials.record(unit_errors)
        is_best = self._is_running & (unit_errors < self._least_errors)
        self._least_errors[is_best] = unit_errors[is_best]
        self._best_rounds[is_best] = self._rounds
        fall = self._first_errors - self._least_errors
        needed = np.minimum(PROGRESS * self._least_errors, PROGRESS_OF_FALL * fall)
        has_progressed = self._errors_at_progress - self._least_errors > np.maximum(needed, EXACT * self._first_errors)
        self._errors_at_progress[has_progressed] = self._least_errors[has_progressed]
        self._turns_at_progress[has_progressed] = self._turns[has_progressed]
        is_patient = self._turns - self._turns_at_progress < np.maximum(PATIENCE, PATIENCE_SHARE * self._turns)
        self._is_running &= (is_patient | self._is_following) & (self._turns < self._pace.most_turns)
        if self._is_following.any():
            self._best_rounds[self._is_following] = np.median(self._best_rounds[self._is_tested])
            self._is_running[self._is_following] &= np.median(self._is_running[self._is_tested]) > 0

    def _credit(self, unit: int, evidence: np.ndarray) -> None:
        lead = self._own[unit]
        shares = np.minimum(evidence / max(evidence[lead], LEAST_EVIDENCE), 1)
        shares[(shares < LEAST_COMPANION) | (evidence <= LEAST_EVIDENCE)] = 0
        shares[lead] = 0
        companions = np.argsort(-shares, kind="stable")[: min(WEIGHT_LANE - 1, np.count_nonzero(shares))]
        shares[lead] = 1
        sketched = np.append(lead, companions)
        self._sketches[unit] = _terms(sketched, shares[sketched])
        self._turns[: self._rare_unit] += shares[self._own]


def _terms(outputs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Scaled so that a cut which is only noise gains 1 on average. More outputs than lanes make a count sketch."""
    terms = np.zeros(len(outputs), TERM)
    terms["output"] = outputs
    terms["lane"] = np.arange(len(outputs)) % WEIGHT_LANE
    terms["factor"] = np.sqrt(shares / shares.sum())
    return terms
