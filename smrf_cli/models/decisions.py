"""Thresholds that turn scores into decisions, learned from held-out scores. docs/predictions.md gives the rule."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.evaluation.classes import are_labels, class_spans, known_classes, likeliest_level
from smrf_cli.models.storage.fields import Floats, Stored, require

HALF = 0.5
# Neighbours are 4% apart. A calibrated score's best threshold is half its F1 (Lipton et al., 2014), so lower ones
# would serve only labels whose F1 is under 0.01.
CANDIDATES = np.geomspace(0.004, 1, 128, endpoint=False)
# These three were chosen on the public multi-label sets, in other folds than those of `configs/decisions.yaml`.
# Halving or doubling any one moves the mean macro or micro F1 by about 0.005.
MICRO_SHARE = 0.15  # what a rise in micro F1 is worth, against the same rise in macro F1
SHARPNESS = 30.0  # the log odds for a candidate, by unit of F1 and by root of the label's positives
PULL = 1.0  # the log odds against it, by squared log ratio to the shared threshold
RARE_SHARE = 0.25  # under which one of two levels is what is sought, like a label; a judgement


def may_have_thresholds(schema: TargetSchema) -> bool:
    return not schema.stand_ins and ("label" in schema.kinds or 2 in map(len, schema.levels.values()))


def sought_level(shares: np.ndarray) -> int:
    """Of two levels, which mirror each other, the one to show: a rare one, or else the second."""
    return 0 if shares[0] < RARE_SHARE * shares.sum() else 1


class Thresholds(Stored):
    """A class is decided where it scores above its own. Levels without one have NaN, and the likeliest is decided."""

    values: Floats  # for each class

    @classmethod
    def at_half(cls, schema: TargetSchema) -> Self:
        return cls.model_construct(values=np.where(are_labels(schema), HALF, np.nan))

    @classmethod
    def learn(cls, truth: Targets, scores: np.ndarray, weights: np.ndarray) -> Self:
        """`scores` are in the layout of `truth.dense()`, from models that did not see their row; NaN is none."""
        sought = are_labels(truth.schema) | _rare_levels(truth, weights)
        values = np.full(len(sought), np.nan)
        if sought.any():
            of_classes = scores[:, truth.schema.numeric_count :]
            values[sought] = _choose(*(each[sought] for each in _tallies(truth, of_classes, weights)))
        return cls.model_construct(values=values)

    def decide(self, schema: TargetSchema, scores: np.ndarray) -> np.ndarray:
        """Which classes hold: (rows, classes). In a hierarchy, a class brings its ancestors along."""
        of_classes = scores[:, schema.numeric_count :]
        decided = of_classes > self.values
        for span in class_spans(schema).values():
            own = decided[:, span]
            lacks_threshold = np.isnan(self.values[span])
            if lacks_threshold.all():
                own[:] = likeliest_level(of_classes[:, span])
            else:
                own[:, lacks_threshold] = ~own[:, ~lacks_threshold]
        if schema.hierarchy:
            return np.asarray(schema.hierarchy.close(sparse.csr_array(decided)).toarray())
        return decided

    def decided_scores(self, schema: TargetSchema, scores: np.ndarray) -> np.ndarray:
        """The scores with 0 or 1 for each class."""
        return np.hstack([scores[:, : schema.numeric_count], self.decide(schema, scores)])

    def frame(self, schema: TargetSchema, scores: np.ndarray) -> pd.DataFrame:
        """One column a target: its value, its decided level, or 0 or 1 for a label."""
        if set(schema.kinds) == {"label"}:
            return pd.DataFrame(self.decide(schema, scores).astype(np.int64), columns=schema.names)
        frame = schema.frame(self.decided_scores(schema, scores))
        return frame.astype(dict.fromkeys(schema.of_kind("label"), np.int64))

    def table(self, schema: TargetSchema) -> pd.Series:
        """By the name of each label, or `TARGET=LEVEL`."""
        names = schema.output_names[schema.numeric_count :]
        return pd.Series(self.values, pd.Index(names, name="class"), name="threshold").dropna()

    def check(self, schema: TargetSchema) -> None:
        is_label = are_labels(schema)
        require(len(self.values) == len(is_label), "the thresholds do not suit the targets")
        has_one = ~np.isnan(self.values)
        require(has_one[is_label].all(), "a label lacks its threshold")
        for span in class_spans(schema).values():
            require(has_one[span].sum() <= (len(has_one[span]) == 2), "a level has a threshold that it cannot use")


def _rare_levels(truth: Targets, weights: np.ndarray) -> np.ndarray:
    totals = weights @ truth.classes
    is_rare = np.zeros(len(totals), bool)
    for span in class_spans(truth.schema).values():
        if span.stop - span.start == 2:
            is_rare[span] = totals[span] < RARE_SHARE * totals[span].sum()
    return is_rare


class Tallies(NamedTuple):
    """Of each class's held-out rows."""

    hits: np.ndarray  # (classes, candidates): the weight of the positives that score above
    picks: np.ndarray  # likewise, of all rows
    positives: np.ndarray  # their weight
    counts: np.ndarray  # their number


def _tallies(truth: Targets, scores: np.ndarray, weights: np.ndarray) -> Tallies:
    could_be_picked = (scores > CANDIDATES[0]) & known_classes(truth)  # few cells of a large hierarchy
    width = scores.shape[1]
    rows, classes = np.divmod(np.flatnonzero(could_be_picked), width)
    picks = _above_candidates(scores[could_be_picked], classes, weights[rows], width)

    rows, classes = truth.classes.nonzero()
    is_scored = ~np.isnan(scores[rows, classes])
    rows = rows[is_scored]
    classes = classes[is_scored]
    return Tallies(
        hits=_above_candidates(scores[rows, classes], classes, weights[rows], width),
        picks=picks,
        positives=np.bincount(classes, weights[rows], width),
        counts=np.bincount(classes, minlength=width),
    )


def _above_candidates(scores: np.ndarray, classes: np.ndarray, weights: np.ndarray, width: int) -> np.ndarray:
    """(classes, candidates): the weight of the cells that score above each."""
    count = len(CANDIDATES)
    steps = np.log(np.maximum(scores / CANDIDATES[0], 1)) / np.log(CANDIDATES[1] / CANDIDATES[0])
    passed = np.minimum(np.ceil(steps), count).astype(np.int64)
    histogram = np.bincount(classes * (count + 1) + passed, weights, width * (count + 1)).reshape(width, count + 1)
    return np.flip(np.flip(histogram[:, 1:], axis=1).cumsum(axis=1), axis=1)


def _choose(hits: np.ndarray, picks: np.ndarray, positives: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each class's mean of the candidates, weighed by their merit and their nearness to the best shared one."""
    from scipy.special import softmax  # slow to import

    if not counts.any():
        return np.full(len(counts), HALF)
    logs = np.log(CANDIDATES)
    sizes = picks + positives[:, None]
    micro = 2 * hits.sum(axis=0) / sizes.sum(axis=0)
    best = np.flatnonzero(np.isclose(micro, micro.max()))
    shared = best[np.abs(CANDIDATES[best] - HALF).argmin()]

    own_f1 = np.divide(2 * hits, sizes, out=np.zeros(sizes.shape), where=sizes > 0)
    # To first order, and up to a constant, what one class's candidate does to the micro F1.
    micro_gain = (2 * hits - micro[shared] * picks) / sizes[:, shared].sum()
    merit = own_f1 + MICRO_SHARE * np.count_nonzero(counts) * micro_gain
    log_odds = SHARPNESS * np.sqrt(counts)[:, None] * merit - PULL * (logs - logs[shared]) ** 2
    return np.where(counts > 0, np.exp(softmax(log_odds, axis=1) @ logs), CANDIDATES[shared])
