"""Settling an ellipsoid's boundary on the graphs nearest to it.

The search places a region by the positives' mean and spread. Where many negatives press against it, they say
far more about where it ends.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from smrf_cli.engine.smrf import bindings, regions
from smrf_cli.engine.smrf.candidates import Pool
from smrf_cli.engine.smrf.kernels.scoring import DECOY, NEGATIVE
from smrf_cli.engine.smrf.tree import Question

# Round figures whose tuning is not recorded.
NEAR = 1.25  # a ratio within this factor of 1 is near the boundary
LEAST_NEAR = 12  # negatives that must be so near
REACH = 1.5  # bindings of a larger ratio are left out
LOGIT_SLOPE = 30.0  # of the loss, in the log ratio
SHIFT, STRETCH, SWELL = 0.1, 0.05, 0.2  # prior standard deviations, in radii
MOST_ITERATIONS = 25


def settled(pool: Pool, question: Question) -> Question:
    """Shift, stretch and swell it to lower a logistic loss on each graph's least ratio. The pool has no decoys."""
    points = bindings.map_bindings(pool.scenes, question.mapping, pool.bindings)
    centre, *whitening = regions.as_gaussian(question, points)
    whitened = (points.standard.T - centre) @ np.transpose(whitening)
    width = len(centre)
    owners = np.repeat(np.arange(pool.bags.firsts[DECOY]), np.diff(pool.bags.starts))
    ratios = np.linalg.norm(whitened, axis=1)
    least = np.full(pool.bags.firsts[DECOY], np.inf)
    np.fmin.at(least, owners, ratios)
    negative = np.arange(len(least)) >= pool.bags.firsts[NEGATIVE]
    # A negative deep inside is more likely mislabelled than telling.
    kept = (ratios < REACH) & ~(negative & (least < 1 / NEAR))[owners]
    if np.count_nonzero(negative & (least > 1 / NEAR) & (least < NEAR)) < LEAST_NEAR:
        return question

    from scipy.optimize import minimize  # slow to import, and seldom needed

    whitened = whitened[kept]
    owners = owners[kept]
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    signs = np.where(negative[owners[firsts]], -1.0, 1.0)
    spreads = np.repeat([SHIFT, STRETCH, SWELL], [width, width, 1])

    def loss(standard: np.ndarray) -> tuple[float, np.ndarray]:
        shift, stretch, swell = np.split(standard * spreads, [width, 2 * width])
        scales = np.exp(stretch + swell)
        moved = (whitened - shift) * scales
        nearest = moved[np.lexsort(((moved**2).sum(axis=1), owners))[firsts]]
        squares = (nearest**2).sum(axis=1, keepdims=True) + 1e-12
        margins = signs * LOGIT_SLOPE * np.log(squares[:, 0]) / 2
        pulls = (expit(margins) * signs * LOGIT_SLOPE)[:, None] * nearest / squares
        gradient = np.concatenate(
            [-(pulls * scales).sum(axis=0), (pulls * nearest).sum(axis=0), [(pulls * nearest).sum()]]
        )
        return np.logaddexp(0, margins).sum() + standard @ standard / 2, gradient * spreads + standard

    found = minimize(loss, np.zeros(len(spreads)), jac=True, method="L-BFGS-B", options={"maxiter": MOST_ITERATIONS}).x
    shift, stretch, swell = np.split(found * spreads, [width, 2 * width])
    gaussian = np.vstack([centre + np.linalg.solve(whitening, shift), np.exp(stretch + swell)[:, None] * whitening])
    return replace(question, parameters=regions.ellipsoid(question.mapping, points, gaussian, 1.0).parameters)
