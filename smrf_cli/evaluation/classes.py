"""Metrics that treat labels and the levels of nominal targets alike, so that a rare class counts as much as any.

Matrices here are (rows, classes), as `Targets.classes` is. Gaps in the truth are left out.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.evaluation.metrics import DECIDED
from smrf_cli.evaluation.tables import Metrics, f1_measures

LABEL_LEVELS = ("0", "1")


def class_spans(schema: TargetSchema) -> dict[str, slice]:
    """Each nominal target's levels, among the classes."""
    first = schema.numeric_count
    return {
        name: slice(schema.columns[name].start - first, schema.columns[name].stop - first) for name in schema.levels
    }


def class_targets(schema: TargetSchema) -> np.ndarray:
    """The name of each class's target."""
    return np.array(schema.names, object)[schema.owners[schema.numeric_count :]]


def are_labels(schema: TargetSchema) -> np.ndarray:
    """Which classes are labels."""
    return np.array(schema.kinds)[schema.owners[schema.numeric_count :]] == "label"


def known_classes(truth: Targets) -> np.ndarray:
    known = ~truth.unknown.toarray()
    known[truth.unclassed] = False
    return known


def likeliest(schema: TargetSchema, scores: np.ndarray) -> np.ndarray:
    """The labels that score above one half, and each nominal target's likeliest level."""
    of_classes = scores[:, schema.numeric_count :]
    chosen = of_classes > 0.5
    for span in class_spans(schema).values():
        chosen[:, span] = likeliest_level(of_classes[:, span])
    return chosen


def likeliest_level(probabilities: np.ndarray) -> np.ndarray:
    return np.asarray(probabilities.argmax(axis=1)[:, None] == np.arange(probabilities.shape[1]))


class Counts(NamedTuple):
    """Of rows, for each class."""

    known: np.ndarray
    positives: np.ndarray
    picks: np.ndarray  # in which it was chosen
    hits: np.ndarray  # and rightly so

    @classmethod
    def of(cls, truth: Targets, chosen: np.ndarray) -> "Counts":
        width = chosen.shape[1]
        rows, columns = truth.classes.nonzero()
        known = known_classes(truth)
        return cls(
            known=known.sum(axis=0),
            positives=np.bincount(columns, minlength=width),
            picks=(chosen & known).sum(axis=0),
            hits=np.bincount(columns[chosen[rows, columns]], minlength=width),
        )

    @property
    def right_rejections(self) -> np.ndarray:
        return self.known - self.positives - self.picks + self.hits

    def balanced_accuracy(self, schema: TargetSchema) -> pd.Series:
        """By target: the mean recall of its levels that occur, or of a label's two sides. It needs two."""
        with np.errstate(divide="ignore", invalid="ignore"):
            recalls = self.hits / self.positives
            specificities = self.right_rejections / (self.known - self.positives)
        recalls[self.positives == self.known] = np.nan
        return _by_target(schema, np.where(are_labels(schema), (recalls + specificities) / 2, recalls))

    def never_chosen(self, schema: TargetSchema) -> pd.Series:
        """By target: how many of its classes occur, and are never chosen."""
        return pd.Series((self.positives > 0) & (self.picks == 0)).groupby(class_targets(schema), sort=False).sum()


def _by_target(schema: TargetSchema, by_class: np.ndarray) -> pd.Series:
    return pd.Series(by_class).groupby(class_targets(schema), sort=False).mean()


def auc_by_target(schema: TargetSchema, folds: list[tuple[Targets, np.ndarray]]) -> pd.Series:
    """The chance that a class's row outscores another row of its fold. A nominal target's levels are averaged.

    Rows of different folds are not compared: the more positives a fold holds, the fewer its model saw, and the lower
    it scores. That would put a model without any skill below one half (Forman and Scholz, 2010).
    """
    wins, pairs = np.sum([_wins(*_cells(truth, scores)) for truth, scores in folds], axis=0)
    areas = np.divide(wins, pairs, out=np.full(len(wins), np.nan), where=pairs > 0)
    positives = np.sum([truth.classes.sum(axis=0) for truth, _ in folds], axis=0)
    classed = sum(np.count_nonzero(~truth.unclassed) for truth, _ in folds)
    unpaired = np.flatnonzero((pairs == 0) & (positives > 0) & (positives < classed))
    if len(folds) > 1 and len(unpaired):
        # No fold has both sides, as with one row a fold. There, an area of 0 is that effect and nothing else.
        held, scored = zip(*(_cells(truth, scores) for truth, scores in folds), strict=True)
        wins, pairs = _wins(np.hstack(held)[unpaired], np.hstack(scored)[unpaired])
        areas[unpaired] = np.divide(wins, pairs, out=np.full(len(wins), np.nan), where=wins > 0)
    return _by_target(schema, areas)


def _cells(truth: Targets, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The truth and the scores as (classes, rows), with NaN for the scores at gaps."""
    scored = np.array(scores[:, truth.schema.numeric_count :].T, np.float64, order="C")
    scored[~known_classes(truth).T] = np.nan
    return truth.classes.T.toarray(order="C"), scored


def _wins(held: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each class, the pairs of a positive and a negative in which the positive scores higher, and all such pairs.

    A tie is half a win. `scores` is used up.
    """
    count, width = scores.shape
    classes, rows = np.nonzero(held & ~np.isnan(scores))
    of_positives = scores[classes, rows]
    scores[classes, rows] = np.nan
    scores.sort()
    negatives = width - np.isnan(scores).sum(axis=1)
    below = _count_before(scores, classes, of_positives, np.less)
    not_above = _count_before(scores, classes, of_positives, np.less_equal)
    return np.bincount(classes, (below + not_above) / 2, count), np.bincount(classes, minlength=count) * negatives


def _count_before(ascending: np.ndarray, lines: np.ndarray, values: np.ndarray, precedes: np.ufunc) -> np.ndarray:
    """A binary search for each value in its own line, all at once, since a hierarchy has thousands of lines."""
    width = ascending.shape[1]
    counts = np.zeros(len(values), np.int64)
    for power in reversed(range(width.bit_length())):
        tried = np.minimum(counts + 2**power, width)
        counts = np.where(precedes(ascending[lines, tried - 1], values), tried, counts)
    return counts


def class_metrics(truth: Targets, chosen: np.ndarray, aucs: pd.Series, unscored: Collection[str] = ()) -> Metrics:
    """`chosen` are the likeliest classes."""
    counts = Counts.of(truth, chosen)
    by_target = pd.DataFrame({"auc": aucs, "balanced_accuracy": counts.balanced_accuracy(truth.schema)}).drop(
        list(unscored)
    )
    overall = by_target.mean().to_dict()
    overall["never_predicted"] = counts.never_chosen(truth.schema).drop(list(unscored)).sum()
    return Metrics(overall, by_target, None)


def decision_metrics(truth: Targets, decided: np.ndarray, unscored: Collection[str] = ()) -> Metrics:
    """Under the names of their counterparts at one half, with `_decided` after them."""
    schema = truth.schema
    counts = Counts.of(truth, decided)
    by_target = counts.balanced_accuracy(schema).drop(list(unscored)).to_frame("balanced_accuracy")
    overall = by_target.mean().to_dict()
    targets = pd.Index(class_targets(schema))
    if (labels := are_labels(schema) & ~targets.isin(unscored)).any():
        rows = np.flatnonzero(~truth.unclassed)
        picked = (decided & known_classes(truth)).compress(labels, axis=1)[rows]
        with np.errstate(divide="ignore", invalid="ignore"):
            overall |= f1_measures(picked.T, truth.classes[rows][:, np.flatnonzero(labels)].toarray().T)
            by_class = {
                "precision": counts.hits / counts.picks,
                "recall": counts.hits / counts.positives,
                "f1": 2 * counts.hits / (counts.picks + counts.positives),
            }
        by_target = by_target.join(pd.DataFrame(by_class, targets)[labels])
    return Metrics({name + DECIDED: value for name, value in overall.items()}, by_target.add_suffix(DECIDED), None)


def confusion_table(truth: Targets, choices: dict[str, np.ndarray], unscored: Collection[str] = ()) -> pd.DataFrame:
    """The cells of the targets' confusion matrices, with a column of counts for each named choice.

    Cells that are empty under every choice are left out.
    """
    table = pd.DataFrame({name: _confusions(truth, chosen) for name, chosen in choices.items()}).reset_index()
    return table[~table["target"].isin(unscored) & table[list(choices)].any(axis=1)].reset_index(drop=True)


def _confusions(truth: Targets, chosen: np.ndarray) -> pd.Series:
    schema = truth.schema
    names = ["target", "true", "predicted"]
    counts = Counts.of(truth, chosen)
    cells = [counts.right_rejections, counts.picks - counts.hits, counts.positives - counts.hits, counts.hits]
    index = pd.MultiIndex.from_product([schema.of_kind("label"), LABEL_LEVELS, LABEL_LEVELS], names=names)
    parts = [pd.Series(np.column_stack(cells)[are_labels(schema)].ravel(), index)]
    for name, span in class_spans(schema).items():
        matrix = truth.classes[:, span].T.astype(np.int64) @ chosen[:, span]
        index = pd.MultiIndex.from_product([[name], schema.levels[name], schema.levels[name]], names=names)
        parts.append(pd.Series(matrix.ravel(), index))
    return pd.concat(part for part in parts if len(part))
