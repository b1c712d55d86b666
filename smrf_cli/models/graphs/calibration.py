"""Blending several predictors' held-out probabilities into calibrated ones."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit, softmax

CLIP = 0.01  # of probabilities, before their logits are blended; a round figure
LEAST_LOGIT_SLOPE = 4  # at a probability of a half
FOREST_SLOPE = 0.5  # at which the softmax of two classes' logits is the forest's own probability
# Of the slopes' prior, where the class is the group's. Chosen on the pancreas images, in other folds than the results'.
GROUP_SLOPE_SPREAD = 0.25
LEAST_RULE_SLOPE = 0.02  # keeps the rules' order among the graphs where nothing has a signal; a round figure


def log_loss(probabilities: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> float:
    return -np.average(np.log(probabilities[np.arange(len(classes)), classes].clip(CLIP)), weights=weights)


def evidence(opinions: np.ndarray, priors: np.ndarray, by_trend: np.ndarray, by_trees: np.ndarray) -> np.ndarray:
    """Logits (graphs, classes, 5): from a committee's forest and two kernels, a trend, and the learned trees."""
    by_forest, by_kernels = np.split(opinions, [1], axis=2)
    of_forest = logit((by_forest + priors[:, None]).clip(CLIP, 1 - CLIP))
    of_trees = logit(by_trees[..., None].clip(CLIP, 1 - CLIP))
    return np.concatenate([of_forest, LEAST_LOGIT_SLOPE * by_kernels, by_trend[..., None], of_trees], axis=2)


def calibrate(
    logits: np.ndarray, classes: np.ndarray, weights: np.ndarray, groups: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Platt scaling: a slope for each kind of evidence, and an intercept for each class.

    No slope may be negative: without any signal, held-out predictions lean against the truth, and new ones do not.
    Where each group has one class, as a donor has a diagnosis, the groups are the examples. Leaving one out then makes
    its class rare, which biases the evidence, so the prior is a narrow one around the forest alone.
    """
    _, count, kinds = logits.shape
    truth = np.eye(count)[classes]
    start = np.r_[FOREST_SLOPE, np.zeros(kinds - 1 + count)]
    expected = np.zeros(len(start))
    precisions = np.ones(len(start))
    if groups is not None and _have_one_class_each(groups, classes):
        weights = weights * len(np.unique(groups)) / len(groups)
        expected = start
        precisions[:kinds] = GROUP_SLOPE_SPREAD**-2

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = softmax(logits @ parameters[:kinds] + parameters[kinds:], axis=1)
        errors = (probabilities - truth) * weights[:, None]
        gradient = np.concatenate([np.einsum("gck,gc->k", logits, errors), errors.sum(axis=0)])
        log_likelihood = (weights * np.log((probabilities * truth).sum(axis=1))).sum()
        departures = parameters - expected
        return -log_likelihood + precisions @ departures**2 / 2, gradient + precisions * departures

    bounds = [(LEAST_RULE_SLOPE, None), *[(0, None)] * (kinds - 1), *[(None, None)] * count]
    found = minimize(loss, start, jac=True, bounds=bounds).x
    return found[:kinds], found[kinds:]


def _have_one_class_each(groups: np.ndarray, classes: np.ndarray) -> bool:
    """And several graphs. The odd repeat, as of a molecule, does not make graphs into groups."""
    count = len(np.unique(groups))
    return 2 * count <= len(groups) and len(np.unique(np.column_stack([groups, classes]), axis=0)) == count
