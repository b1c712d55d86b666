"""What a report shows of held-out predictions, in a size that grows with neither the rows nor the targets."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.evaluation.classes import LABEL_LEVELS
from smrf_cli.experiment.results import Calibration, Confusion, ErrorMap, Scatter
from smrf_cli.models.decisions import sought_level

MOST_SCATTERS = 12
MOST_POINTS = 400  # in each
STORED_DIGITS = 7
MOST_PLACES = 1500
ERROR_DECIMALS = 4
CALIBRATION_BINS = 10
MOST_CALIBRATED_APART = 8  # targets; more are pooled
MOST_CONFUSIONS = 12
MOST_CONFUSED_LEVELS = 20
POOLED = ""  # no target has this name


def scatters(truth: Targets, scores: np.ndarray, r2: pd.Series) -> list[Scatter]:
    """From the best predicted target to the worst, at even steps, so that the choice flatters no model."""
    schema = truth.schema
    ranked = r2.dropna().sort_values(ascending=False, kind="stable").index
    places = np.linspace(0, len(ranked) - 1, min(len(ranked), MOST_SCATTERS)).round().astype(int)
    shuffled = np.random.default_rng(0).permutation(len(scores))
    found = []
    for name in ranked[places]:
        column = schema.columns[name].start
        is_known = np.isfinite(truth.numbers[:, column] + scores[:, column])
        rows = shuffled[is_known[shuffled]][:MOST_POINTS]
        scatter = Scatter(
            target=name,
            observed=_rounded(truth.numbers[rows, column]),
            predicted=_rounded(scores[rows, column]),
            is_date=schema.types.get(name) == "date",
        )
        found.append(scatter)
    return found


def _rounded(values: np.ndarray) -> list[float]:
    """To a fixed share of their range, since a target may vary only in its last digits."""
    decimals = STORED_DIGITS - int(np.ceil(np.log10(np.ptp(values) or 1)))
    return [round(value, decimals) for value in values.tolist()]


def error_map(truth: Targets, scores: np.ndarray, places: pd.DataFrame, splits: np.ndarray) -> ErrorMap | None:
    """All four have a row for each held-out prediction. Where splits are repeated, the first at a place counts."""
    usable = np.flatnonzero(truth.informative & places.notna().all(axis=1).to_numpy())
    first_split = pd.Series(splits[usable]).groupby([*places.to_numpy()[usable].T]).transform("min").to_numpy()
    rows = np.random.default_rng(0).permutation(usable[splits[usable] == first_split])[:MOST_PLACES]
    if not len(rows) or truth.schema.series:
        return None
    held = pd.DataFrame(truth.take(rows).dense())
    spreads = held.std().where(held.columns < truth.schema.numeric_count, 1)
    errors = ((held - scores[rows]).abs() / spreads.where(spreads > 0)).mean(axis=1).fillna(0)
    sampled = {name: column.iloc[rows].tolist() for name, column in places.items()}
    return ErrorMap(places=sampled, splits=splits[rows].tolist(), errors=errors.round(ERROR_DECIMALS).tolist())


def calibrations(truth: Targets, scores: np.ndarray, scored: Iterable[str]) -> dict[str, Calibration]:
    """Of the `scored` labels and nominal targets. Of two levels one is taken, as TARGET=LEVEL; more are pooled."""
    schema = truth.schema
    spans = {name: schema.columns[name] for name in scored if schema.columns[name].start >= schema.numeric_count}
    if not spans:
        return {}
    held = truth.dense(np.float32)
    columns = {}
    for name, span in spans.items():
        if len(schema.levels.get(name, ())) == 2:
            sought = span.start + sought_level(np.nansum(held[:, span], axis=0))
            columns[schema.output_names[sought]] = np.array([sought])
        else:
            columns[name] = np.arange(span.start, span.stop)
    if len(columns) > MOST_CALIBRATED_APART:
        columns = {POOLED: np.concatenate(list(columns.values()))}
    return {name: _calibration(held.take(own, axis=1), scores.take(own, axis=1)) for name, own in columns.items()}


def _calibration(held: np.ndarray, probabilities: np.ndarray) -> Calibration:
    is_known = np.isfinite(held) & np.isfinite(probabilities)
    probabilities = probabilities[is_known]
    bins = np.clip((probabilities * CALIBRATION_BINS).astype(int), 0, CALIBRATION_BINS - 1)
    counts = np.bincount(bins)
    filled = counts > 0
    return Calibration(
        predicted=(np.bincount(bins, probabilities)[filled] / counts[filled]).tolist(),
        observed=(np.bincount(bins, held[is_known])[filled] / counts[filled]).tolist(),
        counts=counts[filled].tolist(),
    )


def never_chosen(cells: pd.DataFrame, choice: str, schema: TargetSchema, rightly: bool = False) -> list[str]:
    """From `confusion_table`: labels, and levels as TARGET=LEVEL, the commonest first."""
    occurring = cells.groupby(["target", "true"], sort=False)[choice].sum()
    counted = cells[cells["true"] == cells["predicted"]] if rightly else cells
    chosen = counted.groupby(["target", "predicted"], sort=False)[choice].sum().reindex(occurring.index, fill_value=0)
    unchosen = occurring[(occurring > 0) & (chosen == 0)].sort_values(ascending=False, kind="stable")
    _, holds = LABEL_LEVELS
    return [
        f"{target}={level}" if target in schema.levels else target
        for target, level in unchosen.index
        if target in schema.levels or level == holds
    ]


def confusions(cells: pd.DataFrame, schema: TargetSchema) -> dict[str, Confusion]:
    """From `confusion_table`: the first nominal targets' matrices, and the labels' if there is room for all."""
    levels = {name: each for name, each in schema.levels.items() if len(each) <= MOST_CONFUSED_LEVELS}
    if len(levels) + len(labels := schema.of_kind("label")) <= MOST_CONFUSIONS:
        levels |= dict.fromkeys(labels, list(LABEL_LEVELS))  # noqa: RUF024 (nothing changes them)
    found = {}
    for name in list(levels)[:MOST_CONFUSIONS]:
        own = cells[cells["target"] == name].drop(columns="target").set_index(["true", "predicted"])
        if len(own):
            every = own.reindex(pd.MultiIndex.from_product([levels[name]] * 2), fill_value=0)
            matrices = {key: counts.to_numpy().reshape(len(levels[name]), -1).tolist() for key, counts in every.items()}
            found[name] = Confusion(
                levels=levels[name], counts=matrices["count"], decided=matrices.get("count_decided", [])
            )
    return found
