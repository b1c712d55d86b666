"""How much of a formula's gain in likelihood is evidence, where graphs come in groups.

Graphs of one group that are alike, and share their label, are not independent examples. Each graph of a group of m
is weighted by the inverse of the design effect on an association,

    1 / (1 + (m - 1) rho_labels rho_graphs)

where the rhos are correlations within groups: of the labels, and of the answers to a question. Since the search could
pick any question, rho_graphs is the highest among many random rules.

That holds for telling groups apart. Telling apart the graphs of one group owes nothing to what they share, and counts
in full:

    evidence = s gain + (1 - s) weighted gain

where s is the share of the covariance of its answers and the labels that lies within groups.
"""

import numpy as np

from smrf_cli.engine.smrf.rules import RuleSampler, rule_values
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.threads import Threads

# Not tuned: enough that some rules ask about each attribute alone.
LEAST_RULES = 200
RULES_PER_ATTRIBUTE = 20


def resemblance(scenes: Scenes, groups: np.ndarray, functions: tuple[str, ...], threads: Threads) -> float:
    """rho_graphs: 1 for copies, and near 0 where a group's graphs are no more alike than any others."""
    # A stream of its own, so that groups which turn out not to matter leave the search as it was.
    sampler = RuleSampler(scenes, functions, max_objects=2, random=np.random.default_rng(0))
    attributes = sum(each.kind != "surroundings" for each in scenes.attributes)
    rules = sampler.draw(max(LEAST_RULES, RULES_PER_ATTRIBUTE * attributes))
    if not rules:  # nothing shows that the graphs differ
        return 1.0
    return max(_correlation(_ranks(values), groups) for values in rule_values(scenes, rules, threads).T)


def _ranks(values: np.ndarray) -> np.ndarray:
    """From 1; ties share their mean rank. `scipy.stats` has this too, but takes half a second to import."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[places]


def _residuals(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each value less the mean of its group."""
    return values - np.bincount(groups, values)[groups] / np.bincount(groups)[groups]


def _correlation(values: np.ndarray, groups: np.ndarray) -> float:
    """1 less the mean square within groups over the variance; 0 where that is negative or undefined."""
    expected = (len(values) - np.count_nonzero(np.bincount(groups))) * values.var()
    if expected == 0:
        return 0.0
    return max(float(1 - np.square(_residuals(values, groups)).sum() / expected), 0.0)


class GroupedLabels:
    def __init__(self, labels: np.ndarray, groups: np.ndarray, resemblance: float) -> None:
        """Each graph's label is a bool, and its group a code from 0."""
        self._labels = labels
        self._residuals = _residuals(labels, groups)
        others = np.bincount(groups)[groups] - 1
        self.weights = 1 / (1 + others * _correlation(labels, groups) * resemblance)

    def share_within(self, inside: np.ndarray) -> float:
        """s, for a formula that holds for some graphs."""
        covariance = inside @ (self._labels - self._labels.mean())
        return float(np.clip(inside @ self._residuals / covariance, 0, 1)) if covariance else 0.0
