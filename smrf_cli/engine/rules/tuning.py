"""Choosing the number of terms and the penalties. Each fold makes its own candidates, lest it flatter them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.rules.effects import Rows, Trial
from smrf_cli.engine.rules.search import Scope, Search
from smrf_cli.engine.rules.selection import NEGLIGIBLE
from smrf_cli.engine.rules.terms import Term
from smrf_cli.engine.threads import Threads

FOLDS = 5
# A penalty is a number of rows: a rule that covers so few keeps half of its effect.
SEARCH_PENALTIES = 4.0 ** np.arange(-1, 4)
EFFECT_PENALTIES = 4.0 ** np.arange(-3, 6)
# Round figures. docs/rules.md names the tables that they were tried on.
NEARLY_BEST = 0.005  # of the least error, which fewer terms may add
MOST_LOST_GAIN = 0.05  # of what the terms gain, which fewer terms may lose
PENALTY_SPREAD = np.log(4.0)  # the prior deviation of a target's log penalty from that of the search
TEMPERING = 0.5  # of the held-out likelihood, since folds share their training rows
# These bound the cost.
MOST_SEARCHED_ROWS = 20_000
ENOUGH_HELD_OUT = 4000  # rows, after which the remaining folds are not run
LEAST_FOLDS = 2  # that give a standard error


class FoldTerms(NamedTuple):
    fold: Fold
    terms: list[Term]


class Chosen(NamedTuple):
    terms: list[Term]
    penalties: np.ndarray  # for each output
    folds: Sequence[FoldTerms] = ()  # as many terms, as each fold found them


def choose_terms(
    training: Training, scope: Scope, owners: np.ndarray, folds: Sequence[Fold], seed: int, threads: Threads
) -> Chosen:
    """`owners` numbers each output's target. A target's outputs share a penalty, so its levels still sum to 1."""
    usable = np.flatnonzero(training.weights)
    rows = np.sort(np.random.default_rng(seed).permutation(usable)[:MOST_SEARCHED_ROWS])
    folds = _enough(rows, folds)
    nothing = Chosen([], np.ones(training.width))
    if not folds or not training.error_weights.any():
        return nothing

    def try_fold(fold: Fold) -> tuple[list[FoldTerms], list[Trial]]:
        seen = rows[fold.train[rows]]
        search = Search(training, seen, scope, seed)
        parts = Rows(training, seen), Rows(training, rows[fold.test[rows]])
        found = [FoldTerms(fold, search.ranked_terms(penalty)) for penalty in SEARCH_PENALTIES]
        return found, [Trial.of(each.terms, *parts) for each in found]

    found_by_fold, trials_by_fold = zip(*threads.map(try_fold, folds), strict=True)
    by_penalty = list(zip(*trials_by_fold, strict=True))
    errors = np.array(
        [
            [training.error_weights @ trial.errors(penalty, scope.most_terms) for trial in trials]
            for penalty, trials in zip(SEARCH_PENALTIES, by_penalty, strict=True)
        ]
    )
    best = int(_smoothed(errors.sum(axis=1)).min(axis=1).argmin())
    count = smallest_good_count(errors[best])
    fold_terms = [found[best]._replace(terms=found[best].terms[:count]) for found in found_by_fold]
    if not count:
        return nothing._replace(folds=fold_terms)
    penalty = float(SEARCH_PENALTIES[best])
    terms = Search(training, rows, scope, seed).best_terms(penalty, count)
    return Chosen(terms, _output_penalties(by_penalty[best], count, penalty, owners), fold_terms)


def _enough(rows: np.ndarray, folds: Sequence[Fold]) -> list[Fold]:
    used: list[Fold] = []
    for fold in folds:
        is_needed = len(used) < LEAST_FOLDS or sum(each.test[rows].sum() for each in used) < ENOUGH_HELD_OUT
        if is_needed and fold.train[rows].any() and fold.test[rows].any():
            used.append(fold)
    return used


def _smoothed(errors: np.ndarray) -> np.ndarray:
    """Each size's mean with the next, which keeps a lucky one from deciding."""
    following = np.concatenate([errors[..., 1:], errors[..., -1:]], axis=-1)
    return (errors + following) / 2


def smallest_good_count(errors: np.ndarray) -> int:
    """From errors by fold and count. It is 0 unless the best count beats that by a standard error."""
    totals = errors.sum(axis=0)
    best = int(totals.argmin())
    gains = errors[:, 0] - errors[:, best]
    standard_error = gains.std(ddof=1) / np.sqrt(len(gains)) if len(gains) >= LEAST_FOLDS else 0
    if gains.mean() <= standard_error:
        return 0
    slack = min(NEARLY_BEST * totals[best] + NEGLIGIBLE * totals[0], MOST_LOST_GAIN * gains.sum())
    return int(np.argmax(totals <= totals[best] + slack))


def _output_penalties(trials: tuple[Trial, ...], count: int, penalty: float, owners: np.ndarray) -> np.ndarray:
    """The posterior mean of each target's log penalty. Held-out errors E of n rows have the likelihood E^(-n/2)."""
    by_output = [np.sum([trial.errors(each, count)[:, -1] for trial in trials], axis=0) for each in EFFECT_PENALTIES]
    errors = np.array([np.bincount(owners, each)[owners] for each in by_output])
    known = sum(trial.held.gram[:, 0, 0] for trial in trials)
    likelihood = -known / 2 * np.log(np.maximum(errors, np.finfo(float).tiny))
    prior = -((np.log(EFFECT_PENALTIES / penalty) / PENALTY_SPREAD) ** 2) / 2
    posterior = TEMPERING * likelihood + prior[:, None]
    weights = np.exp(posterior - posterior.max(axis=0))
    return np.exp(np.log(EFFECT_PENALTIES) @ weights / weights.sum(axis=0))
