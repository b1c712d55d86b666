"""Metrics for tables' targets, overall and per target. Gaps in the truth are left out."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.engine.pct.distances import paired
from smrf_cli.evaluation.precision_recall import Ranked, areas_under, rank_cells

COMPARED_CELLS = 2**22  # at once, when ranking each row's labels; it only bounds the memory


class Metrics(NamedTuple):
    overall: dict[str, float]
    by_target: pd.DataFrame  # a row for each target, a column for each metric and for n
    pr_curve: np.ndarray | None


def table_metrics(truth: Targets, scores: np.ndarray, distance: str = "dtw", unscored: Collection[str] = ()) -> Metrics:
    schema = truth.schema
    overall = {}
    curve = None
    tables = []
    with np.errstate(divide="ignore", invalid="ignore"):
        if schema.series:
            known = truth.informative
            overall["distance"] = _mean(paired(distance, truth.numbers[known], scores[known]))
        if schema.numeric_count:
            # By column, since numpy is slow to sum down a few long columns of a matrix that lies by row.
            numbers = np.asfortranarray(truth.numbers)
            predicted = np.asfortranarray(scores[:, : schema.numeric_count])
            numeric = _numeric(numbers, predicted).set_axis(schema.of_kind("numeric"))
            overall |= {name: _mean(numeric[name]) for name in ("rrmse", "rmse", "mae", "correlation", "r2")}
            overall["relative_error"] = _relative_error(numbers, numeric)
            tables.append(numeric)
        if schema.levels:
            tables.append(_nominal(truth, scores))
        if labels := [name for name in schema.of_kind("label") if name not in unscored]:
            pooled, table, curve = _labels(truth, scores, labels)
            overall |= pooled
            tables.append(table)
    by_target = pd.concat(tables) if tables else pd.DataFrame()
    if "accuracy" in by_target:
        overall["accuracy"] = _mean(by_target["accuracy"])
    return Metrics(overall, by_target, curve)


def with_ties_predicted(scores: np.ndarray, schema: TargetSchema) -> np.ndarray:
    """With each label's score of exactly one half raised by the least amount, so that it counts as predicted."""
    is_label = np.zeros(scores.shape[1], bool)
    is_label[[schema.columns[name].start for name in schema.of_kind("label")]] = True
    return np.where(is_label & (scores == 0.5), np.nextafter(scores, 1), scores)


def brier_score(classes: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean squared error of the probabilities, summed over the classes. Of two classes, one counts."""
    count = probabilities.shape[1]
    errors = (probabilities - np.eye(count)[classes]) ** 2
    return _mean(errors[:, 1] if count == 2 else errors.sum(axis=1))


def _mean(values: np.ndarray | pd.Series) -> float:
    """Of the values that are defined."""
    values = np.asarray(values, float)
    return float(values[np.isfinite(values)].mean()) if np.isfinite(values).any() else np.nan


def _numeric(truth: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    """RRMSE is relative to the evaluated rows' own mean, as in Clus."""
    known = ~np.isnan(truth + predicted)
    count = known.sum(axis=0)
    errors = np.where(known, predicted - truth, 0)
    truth = _centred(truth, known)
    predicted = _centred(predicted, known)
    squares = (errors**2).sum(axis=0)
    spread = (truth**2).sum(axis=0)
    relative = np.where(spread > 0, squares / spread, np.nan)
    correlation = (truth * predicted).sum(axis=0) / np.sqrt(spread * (predicted**2).sum(axis=0))
    sizes = {"rmse": np.sqrt(squares / count), "mae": np.abs(errors).sum(axis=0) / count}
    return pd.DataFrame(
        {"n": count, "rrmse": np.sqrt(relative), **sizes, "correlation": correlation, "r2": 1 - relative}
    )


def _relative_error(truth: np.ndarray, by_target: pd.DataFrame) -> float:
    """The squared error over the sum of squares, each summed over all targets in their own units (De'ath, 2002)."""
    spread = np.nansum(_centred(truth, ~np.isnan(truth)) ** 2)
    return float((by_target["n"] * by_target["rmse"] ** 2).sum() / spread) if spread > 0 else np.nan


def _centred(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    values = np.where(known, values - np.fmax.reduce(values, axis=0, initial=-np.inf), 0)  # a constant is exactly 0
    return known * (values - values.sum(axis=0) / known.sum(axis=0))


def _nominal(truth: Targets, scores: np.ndarray) -> pd.DataFrame:
    rows = {}
    for name in truth.schema.levels:
        classes = truth.only(name).classes.toarray()
        right = classes[np.arange(len(classes)), scores[:, truth.schema.columns[name]].argmax(axis=1)]
        rows[name] = {"n": classes.sum(), "accuracy": right.sum() / classes.sum()}
    return pd.DataFrame.from_dict(rows, orient="index")


def _labels(
    targets: Targets, scores: np.ndarray, names: list[str]
) -> tuple[dict[str, float], pd.DataFrame, np.ndarray | None]:
    columns = np.array([targets.schema.columns[name].start for name in names])
    class_columns = columns - targets.schema.numeric_count
    rows = np.flatnonzero(~targets.unclassed)
    # Truth and scores are (labels, rows), so that each label's are adjacent.
    truth = targets.classes[rows][:, class_columns].T.toarray(order="C")
    scores = np.ascontiguousarray((scores if len(rows) == len(scores) else scores[rows]).T[columns])
    gaps = targets.unknown[rows][:, class_columns]
    scores[gaps.nonzero()[::-1]] = np.nan
    counts = len(rows) - gaps.sum(axis=0)
    positives = truth.sum(axis=1)
    present = positives > 0
    areas = np.full(len(names), np.nan)
    of_positives = scores[truth]
    ascending = scores[present]
    ascending.sort()
    if present.any():
        parts = zip(np.split(of_positives, positives[present].cumsum()[:-1]), ascending, counts[present], strict=True)
        areas[present] = areas_under([Ranked.of(found, ordered[:count]) for found, ordered, count in parts])
    # Clus drops the classes without positives, even from the pooled curve; scikit-learn keeps them.
    as_clus = rank_cells(of_positives, ascending)
    chosen = scores > 0.5
    hits = (chosen & truth).sum(axis=1)
    picks = chosen.sum(axis=1)
    mistakes = picks + positives - 2 * hits
    f1 = 2 * hits / (picks + positives)
    overall = {
        "pooled_auprc": as_clus.area(),
        "pooled_ap": (as_clus if present.all() else rank_cells(of_positives, scores.copy())).average_precision(),
        "average_auprc": _mean(areas),
        "weighted_auprc": np.nansum(areas * positives) / positives.sum(),
        "labels_without_positives": np.count_nonzero(~present),
        "hamming_loss": mistakes.sum() / counts.sum(),
        **f1_measures(chosen, truth),
    }
    if not targets.schema.hierarchy:
        overall |= _row_rankings(truth.T, scores.T)
    by_label = {"n": counts, "positives": positives, "auprc": areas, "accuracy": 1 - mistakes / counts, "f1": f1}
    return overall, pd.DataFrame(by_label, names), as_clus.curve() if present.any() else None


def f1_measures(chosen: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """How well the chosen labels overlap the true ones. Both are (labels, rows), and false at gaps."""
    hit = chosen & truth
    hits = hit.sum(axis=1)
    picks = chosen.sum(axis=1)
    positives = truth.sum(axis=1)
    row_hits = hit.sum(axis=0)
    row_sizes = chosen.sum(axis=0) + truth.sum(axis=0)
    return {
        "subset_accuracy": _mean(row_sizes == 2 * row_hits),
        "micro_precision": hits.sum() / picks.sum(),
        "micro_recall": hits.sum() / positives.sum(),
        "micro_f1": 2 * hits.sum() / (picks.sum() + positives.sum()),
        "macro_f1": _mean(2 * hits / (picks + positives)),
        "example_f1": _mean(np.where(row_sizes > 0, 2 * row_hits / row_sizes, 1)),
        "jaccard": _mean(np.where(row_sizes > 0, row_hits / (row_sizes - row_hits), 1)),
    }


def _row_rankings(truth: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """How well each row's labels are ranked, in the rows that have one. Ties count against the model."""
    rows, labels = truth.nonzero()
    true_counts = truth.sum(axis=1)
    known_counts = (~np.isnan(scores)).sum(axis=1)
    ranks, true_ranks = np.empty((2, len(rows)))
    step = max(COMPARED_CELLS // truth.shape[1], 1)
    for some in (slice(first, first + step) for first in range(0, len(rows), step)):
        ahead = scores[rows[some]] >= scores[rows[some], labels[some], None]
        ranks[some] = ahead.sum(axis=1)
        true_ranks[some] = (ahead & truth[rows[some]]).sum(axis=1)
    coverage = np.zeros(len(truth))
    np.maximum.at(coverage, rows, ranks)
    labelled = true_counts > 0
    return {
        "ranking_loss": _mean(
            np.bincount(rows, ranks - true_ranks, len(truth)) / (true_counts * (known_counts - true_counts))
        ),
        "ranking_ap": _mean(np.bincount(rows, true_ranks / ranks, len(truth)) / true_counts),
        "coverage": _mean(coverage[labelled]),
        "one_error": _mean(~truth[np.arange(len(truth)), np.nan_to_num(scores, nan=-1).argmax(axis=1)][labelled]),
    }
