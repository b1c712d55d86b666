"""Dropping the styles that add nothing to boosting, on ever larger samples, before any is grown on a large table.

This is successive halving (Jamieson and Talwalkar, 2016), with the blend as the judge. Forests lose ground to boosting
as rows are added, so one that adds nothing on a sample is not tried on more.
"""

from collections.abc import Sequence

import numpy as np

from smrf_cli.engine.auto.contest import Contest
from smrf_cli.engine.auto.styles import Style, affordable
from smrf_cli.engine.auto.trials import held_out_rows, shares_by_target, try_styles
from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.pct.training import Training, make_channels, make_outputs, sparse_part
from smrf_cli.engine.threads import Threads

# Round figures, which bound the cost.
FIRST_ROWS = 2000
GROWTH = 4  # from one sample to the next
LEAST_IMPROVEMENT = 0.02  # of boosting's squared error, for which forests are worth their time and size


def race(contest: Contest, styles: Sequence[Style], trees: int, fold: Fold) -> Sequence[Style]:
    """The styles that remain."""
    random = np.random.default_rng(contest.seed)
    tested = held_out_rows(fold, random)
    shuffled = random.permutation(np.flatnonzero(fold.train))
    size = FIRST_ROWS
    while styles and GROWTH * size <= len(shuffled):
        rows = np.append(np.sort(shuffled[:size]), tested)
        heat = contest._replace(training=_take(contest.training, rows, contest.threads))
        split = Fold.testing(np.arange(len(rows)) >= size)
        boosted = heat.boost([split], is_trial=True).model
        grower = heat.grower(heat.training.weights * split.train, styles)
        trial = try_styles(heat, grower, affordable(trees, size), boosted, np.flatnonzero(split.test))
        styles = survivors(styles, trial.products)
        size *= GROWTH
    return styles


def survivors(styles: Sequence[Style], products: np.ndarray) -> list[Style]:
    """Those in the blend; or none, where that does little better than boosting alone."""
    shares = shares_by_target(products)
    blend_errors = np.einsum("tv,tvw,tw->t", shares, products, shares)
    boosting_errors = products[:, -1, -1]
    has_errors = boosting_errors > 0
    if not has_errors.any() or np.mean(blend_errors[has_errors] / boosting_errors[has_errors]) > 1 - LEAST_IMPROVEMENT:
        return []
    is_used = shares[:, :-1].reshape(len(shares), len(styles), -1).any(axis=(0, 2))
    return [style for style, used in zip(styles, np.ravel(is_used), strict=True) if used]


def _take(training: Training, rows: np.ndarray, threads: Threads) -> Training:
    values = training.values[rows]
    outputs = make_outputs(training.outputs.dense[rows], sparse_part(training.outputs, training.width)[rows])
    return Training(
        values=values,
        ranks=rank_features(values, training.ranks.nominal, threads),
        channels=make_channels(training.channels.dense[rows], outputs, training.channels.label_weights),
        outputs=outputs,
        error_weights=training.error_weights,
        weights=training.weights[rows],
        groups=None if training.groups is None else training.groups[rows],
    )
