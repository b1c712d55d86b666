"""Response curves: the mean prediction for some typical rows, were one feature to take each of its values.

This is partial dependence (Friedman, 2001). Unlike accumulated local effects, it is on the prediction's own scale,
never leaves its range, and means the same for numbers, categories and gaps.
"""

from collections.abc import Iterator
from itertools import chain, zip_longest

import numpy as np
import pandas as pd

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.data.typing.dates import MICROSECONDS, moment_text
from smrf_cli.engine.threads import serial_algebra
from smrf_cli.models.decisions import sought_level
from smrf_cli.models.description import MISSING_VALUE, FindingKind
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.model import TableModel
from smrf_cli.models.tables.reasons.background import typical_rows
from smrf_cli.models.tables.reasons.sensitivity import leading_features, scores_with, sensitivities

CLASS_SPREAD = 0.5  # the greatest deviation of a label. By their own, the rarest would lead.
# What one picture holds.
MOST_TARGETS = 6
FEATURES_PER_TARGET = 4
LEAST_SHARE = 0.02  # of a target's sensitivity, below which a curve is flat to the eye
MOST_LEVELS = 6  # of a target
MOST_CATEGORIES = 12  # of a feature
# These bound the cost, and are not tuned.
MOST_FEATURES = 12
QUANTILES = np.array([0.01, 0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95, 0.99])
MOST_NUMBERS = 16  # along a curve: the quantiles, and then the middles of the widest gaps between them
LEAST_ROWS = 24
MOST_ROWS = 200
TRAINING_ROWS_PER_ROW = 200


def response_findings(model: TableModel, data: TableData, jobs: int = 1) -> dict[FindingKind, pd.DataFrame]:
    """From the model's training data. None for series, nor where no feature moves a prediction."""
    if model.targets.series or not model.used_features():
        return {}
    with serial_algebra():
        table = sensitivities(model, data, jobs)
        if not table.to_numpy().any():
            return {}
        leading = leading_features(table)
        findings = {FindingKind.SENSITIVITY: leading}
        drawn = _features_to_draw(leading, _leading_targets(table, data.targets))
        if drawn:
            findings[FindingKind.RESPONSES] = _curves(model, data, drawn, jobs)
    return findings


def _leading_targets(table: pd.DataFrame, targets: Targets) -> list[str]:
    """Those that one feature moves most, in the data's order. Numbers with units of their own count in deviations."""
    schema = targets.schema
    spreads = pd.Series(CLASS_SPREAD, table.columns)
    if not schema.transform:
        spreads[schema.of_kind("numeric")] = np.nanstd(targets.numbers, axis=0)
    moves = (table.max() / spreads)[spreads > 0]
    moving = [name for name in moves.index[moves > 0] if schema.types.get(name) not in MICROSECONDS]
    chosen = moves[moving].nlargest(MOST_TARGETS).index
    return [name for name in moving if name in chosen]


def _features_to_draw(leading: pd.DataFrame, targets: list[str]) -> dict[str, list[str]]:
    """By target. Where they are too many in all, every target's first comes before any target's second."""
    visible = leading[(leading.share >= LEAST_SHARE) | ~leading.target.duplicated()]
    wanted = {name: visible.feature[visible.target == name].head(FEATURES_PER_TARGET).tolist() for name in targets}
    by_rank = (name for name in chain.from_iterable(zip_longest(*wanted.values())) if name is not None)
    allowed = list(dict.fromkeys(by_rank))[:MOST_FEATURES]
    return {target: [name for name in names if name in allowed] for target, names in wanted.items()}


def _curves(model: TableModel, data: TableData, drawn: dict[str, list[str]], jobs: int) -> pd.DataFrame:
    count = int(np.clip(len(data.features) // TRAINING_ROWS_PER_ROW, LEAST_ROWS, MOST_ROWS))
    typical = typical_rows(model, data, count, jobs)
    weights = data.row_weights()
    points = {}
    means = {}
    for name in dict.fromkeys(chain.from_iterable(drawn.values())):
        points[name] = _points(data.features, name, weights)
        cells = np.repeat(points[name]["value"].to_numpy(), count)
        rows = np.tile(np.arange(count), len(points[name]))
        scores = scores_with(model, typical, rows, data.features.positions[name], cells, jobs)
        means[name] = scores.reshape(len(points[name]), count, -1).mean(axis=1)
    curves = [
        points[name].assign(target=target, level=level, feature=name, prediction=means[name][:, output])
        for target, names in drawn.items()
        for name in names
        for level, output in _levels(model.targets, target, means[names[0]].mean(axis=0))
    ]
    table = pd.concat(curves, ignore_index=True)
    table["value"] = table["value"].mask(table["type"] == "category")  # a code would mean nothing to a reader
    return table[["target", "level", "feature", "type", "value", "label", "share", "prediction"]]


def _levels(schema: TargetSchema, target: str, scores: np.ndarray) -> Iterator[tuple[str, int]]:
    """With their columns: the likeliest, or the sought one of two."""
    span = schema.columns[target]
    levels = schema.levels.get(target, [""])
    likeliest = np.sort(np.argsort(-scores[span], kind="stable")[:MOST_LEVELS])
    places = [sought_level(scores[span])] if len(levels) == 2 else likeliest
    return ((levels[place], span.start + place) for place in places)


def _points(features: Table, name: str, weights: np.ndarray) -> pd.DataFrame:
    """The values to try, and the share of the training rows that are nearest to each."""
    column = features.column(name)[weights > 0]
    shares = weights[weights > 0] / weights.sum()
    is_known = ~np.isnan(column)
    distinct, codes = np.unique(column[is_known], return_inverse=True)
    totals = np.bincount(codes, shares[is_known])
    kind = features.kind(name)
    if levels := features.levels.get(name):
        commonest = np.sort(np.argsort(-totals, kind="stable")[:MOST_CATEGORIES])
        labels = [levels[int(code)] for code in distinct[commonest]]
        points = pd.DataFrame({"value": distinct[commonest], "label": labels, "share": totals[commonest]})
    else:
        numbers = distinct if len(distinct) <= MOST_NUMBERS else _spread_over(distinct, totals)
        nearest = np.searchsorted(numbers[:-1] / 2 + numbers[1:] / 2, distinct)
        labels = [moment_text(number, kind) if kind in MICROSECONDS else "" for number in numbers]
        points = pd.DataFrame({"value": numbers, "label": labels, "share": np.bincount(nearest, totals, len(numbers))})
    if not is_known.all():
        points.loc[len(points)] = [np.nan, MISSING_VALUE, shares[~is_known].sum()]
    return points.assign(type="category" if levels else kind)


def _spread_over(distinct: np.ndarray, totals: np.ndarray) -> np.ndarray:
    if totals.max() > totals.sum() / 2:  # as with zeros among counts, which would take most quantiles
        totals = np.minimum(totals, (totals.sum() - totals.max()) / 2)
    numbers = np.unique(distinct[np.searchsorted(np.cumsum(totals), QUANTILES * totals.sum())])
    while 1 < len(numbers) < MOST_NUMBERS:
        widest = int(np.diff(numbers).argmax())
        numbers = np.insert(numbers, widest + 1, numbers[widest : widest + 2].mean())
    return numbers
