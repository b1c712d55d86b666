"""Scoring styles on rows that neither their trees nor their projections have seen, and blending by those scores.

A *vote* is a style at one power, or boosting, which comes last. A blend's squared error is a quadratic form in the
votes' shares, so the inner products of their errors are all that choosing needs.
"""

import math
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.auto.contest import Contest
from smrf_cli.engine.auto.styles import POWERS, StyleGrower
from smrf_cli.engine.boosting.sums import BoostedTrees
from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.blend import Blend, Vote
from smrf_cli.engine.pct.forest import dense_rows
from smrf_cli.engine.pct.training import sparse_part
from smrf_cli.engine.threads import Threads

# How the first three were found is not recorded, so they may owe something to the public sets.
MOST_HELD_OUT = 2000  # rows that are scored in one fold
PICKS = 8  # of the forward selection
TRIAL_DIVISOR = 8  # a style is tried with the number of trees over this
SCORED_TOGETHER = 64  # held-out rows; it bounds the memory of their errors


class StyleTrial(NamedTuple):
    blends: list[Blend]  # for each style, without votes
    products: np.ndarray  # (numeric targets + 1, votes, votes); the last is of all classes


class Shares(NamedTuple):
    styles: np.ndarray  # (styles, powers, outputs)
    boosting: np.ndarray  # (outputs,)


def held_out_rows(fold: Fold, random: np.random.Generator) -> np.ndarray:
    return np.sort(random.permutation(np.flatnonzero(fold.test))[:MOST_HELD_OUT])


def try_styles(
    contest: Contest, grower: StyleGrower, trees: int, boosted: BoostedTrees | None, rows: np.ndarray
) -> StyleTrial:
    """All of the grower's, for a blend of so many trees. Neither it nor `boosted` has seen the `rows`."""
    training = contest.training
    numeric_count = contest.link.numeric_count
    threads = contest.threads
    trees = max(trees // TRIAL_DIVISOR, 1)
    blends = [grower.blend(grower.grow(style, trees, threads), []) for style in grower.styles]
    labels = sparse_part(training.outputs, training.width)
    # Beside numeric targets, classes keep their normalisation. Alone they count alike, as in pooled metrics.
    weights = training.error_weights if numeric_count else np.ones(training.width)

    def scores(some: np.ndarray) -> np.ndarray:
        raw = dense_rows(training.values, some)
        values = np.hstack([raw, grower.projected[some]])
        by_vote = np.zeros((len(blends) * len(POWERS) + bool(boosted), len(some), training.width))
        for place, (style, blend) in enumerate(zip(grower.styles, blends, strict=True)):
            reached = blend.forest.reach(values, range(trees))
            for number, power in enumerate(POWERS, place * len(POWERS)):
                vote = Vote(range(trees), power, style.part, np.ones(training.width))
                blend.add(vote, reached, grower.projected[some], by_vote[number])
        if boosted:
            by_vote[-1] = boosted.predict(raw, Threads())
        return by_vote

    def products(some: np.ndarray) -> np.ndarray:
        truth = np.hstack([training.outputs.dense[some], labels[some].toarray()])
        errors = scores(some)
        errors -= np.nan_to_num(truth)
        errors *= np.sqrt(training.weights[some, None] * weights) * ~np.isnan(truth)
        parts = [errors[:, :, column] for column in range(numeric_count)]
        parts.append(errors[:, :, numeric_count:].reshape(len(errors), -1))
        return np.array([part @ part.T for part in parts])

    blocks = np.array_split(rows, math.ceil(len(rows) / SCORED_TOGETHER))
    return StyleTrial(blends, sum(threads.map(products, blocks), np.zeros(1)))


def shares_by_target(products: np.ndarray) -> np.ndarray:
    """Like `products`, but (numeric targets + 1, votes).

    Numeric targets each get a say of their own, halfway; all classes must share one blend to stay coherent.
    """
    overall = _pick(products.sum(axis=0))
    return np.array([*((overall + _pick(each)) / 2 for each in products[:-1]), overall])


def choose_shares(products: np.ndarray, styles: int, width: int) -> Shares:
    numeric_count = len(products) - 1
    by_output = shares_by_target(products)[np.minimum(np.arange(width), numeric_count)].T
    of_styles, of_boosting = np.split(by_output, [styles * len(POWERS)])
    return Shares(of_styles.reshape(styles, len(POWERS), width), of_boosting.sum(axis=0))


def _pick(products: np.ndarray) -> np.ndarray:
    """Forward selection with replacement (Caruana et al., 2004): each vote's share of the picks."""
    counts = np.zeros(len(products))
    for _ in range(PICKS):
        counts[np.argmin(2 * products @ counts + products.diagonal())] += 1
    return counts / PICKS
