"""Which targets are predicted well, and which badly."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.experiment.results import ModelRecord
from smrf_cli.report.figure import file_stem
from smrf_cli.report.held_out_pictures import calibration_pictures, error_maps, scatter_pictures
from smrf_cli.report.items import Item, Remark, Statement, grouped
from smrf_cli.report.subjects import Subject, by_subject
from smrf_cli.report.table import ReportTable, cell_text
from smrf_cli.report.wording import counted, heading, listed, meaning, metric_name, percent, score_text

MOST_MODELS = 8  # columns, besides the baseline's
MOST_SCATTERED = 3  # models
MOST_NAMED = 3  # targets at either end, in a sentence
GOOD = 0.5  # a round figure, which sentences name


class TargetKind(NamedTuple):
    noun: str
    metric: str  # that the models are set side by side in; higher is better, and 1 is perfect
    support: str  # the column that says how much data there is
    extras: tuple[str, ...]  # shown of the best model


NUMERIC = TargetKind("numeric target", "r2", "n", ("rmse", "interval_coverage", "interval_width"))
NOMINAL = TargetKind("nominal target", "balanced_accuracy", "n", ("accuracy",))
LABEL = TargetKind("label", "auprc", "positives", ("auc", "f1", "f1_decided"))


def which_targets(subjects: Sequence[Subject]) -> Iterator[Item]:
    tested = [subject for subject in subjects if subject.contenders]
    answers = list(by_subject(tested, _of_subject))
    if answers or not subjects:
        yield from answers
    else:
        yield Remark("This needs held-out predictions, which smrf cv makes.")


def _of_subject(subject: Subject) -> Iterator[Item]:
    records = dict(islice(subject.contenders.items(), MOST_MODELS)) | subject.baseline
    tables = {model: each.by_target.frame().set_index("target") for model, each in records.items() if each.by_target}
    best = next(iter(subject.contenders))
    if best in tables:
        for kind, names in _by_kind(tables[best]).items():
            own = {model: table.reindex(names) for model, table in tables.items()}
            yield from _statements(kind, best, own[best])
            yield _table(subject, kind, own)
    if subject.is_pictured:
        first, *others = islice(subject.contenders.items(), MOST_SCATTERED if subject.is_one_of_few else 1)
        yield from scatter_pictures(subject, *first)
        pictures = [picture for other in others for picture in scatter_pictures(subject, *other)]
        yield from grouped("The same for the other models", pictures, is_open=False)
        yield from calibration_pictures(subject)
        yield from error_maps(subject, *first)


def target_scores(record: ModelRecord) -> dict[str, pd.Series]:
    """By the metric of each kind of target, the best predicted first."""
    if not record.by_target:
        return {}
    table = record.by_target.frame().set_index("target")
    return {kind.metric: table.loc[names, kind.metric].astype(float) for kind, names in _by_kind(table).items()}


def _by_kind(table: pd.DataFrame) -> dict[TargetKind, pd.Index]:
    """Each kind's targets, the best predicted first."""
    has = table.reindex(columns=["rmse", "positives", "accuracy"]).notna()
    masks = {NUMERIC: has["rmse"], NOMINAL: has["accuracy"] & ~has["positives"], LABEL: has["positives"]}
    return {
        kind: table.loc[mask, kind.metric].astype(float).sort_values(ascending=False, kind="stable").index
        for kind, mask in masks.items()
        if mask.any()
    }


def _statements(kind: TargetKind, model: str, table: pd.DataFrame) -> Iterator[Statement]:
    scores = table[kind.metric].astype(float).dropna()
    named = [f"{name} ({score:z.2f})" for name, score in scores.items()]
    metric = metric_name(kind.metric)
    details = []
    if len(scores) < len(table):
        reason = "no held-out example" if kind is LABEL else "no variation in the held-out data"
        details.append(f"There is no score for {counted(len(table) - len(scores), kind.noun)} with {reason}.")
    if len(scores) == 1 and kind is NUMERIC and scores.iloc[0] > 0:
        sentence = f"The model {model} explains {percent(scores.iloc[0])} of the variance of {scores.index[0]}."
    elif len(scores) == 1:
        sentence = f"The model {model} predicts {scores.index[0]} with {metric} {scores.iloc[0]:z.2f}."
    elif len(scores):
        ends = min(MOST_NAMED, len(scores) // 2)
        sentence = f"Best predicted: {listed(named[:ends])}. Worst: {listed(named[::-1][:ends])}."
        details.insert(0, f"The figures are the {metric} of the model {model}.")
        if len(scores) > 2 * ends + 1:
            details.insert(1, _tally(kind, scores))
    else:
        return
    yield Statement(sentence, details, model)


def _tally(kind: TargetKind, scores: pd.Series) -> str:
    tally = f"It reaches {GOOD} for {(scores >= GOOD).sum():,} of {counted(len(scores), kind.noun)}"
    if kind is NUMERIC and (useless := (scores <= 0).sum()):
        return f"{tally}, and is no better than the mean for {useless:,}."
    return f"{tally}."


def _table(subject: Subject, kind: TargetKind, tables: dict[str, pd.DataFrame]) -> ReportTable:
    """The first of the tables is the best model's."""
    best, leading = next(iter(tables.items()))
    extras = [name for name in kind.extras if name in leading and leading[name].notna().any()]
    scores = pd.DataFrame({model: table[kind.metric] for model, table in tables.items()}, dtype=float)
    counts = leading[kind.support].astype(int)
    numbers = pd.concat(
        [counts, scores.add_prefix(f"{kind.metric} of "), leading[extras].astype(float).add_suffix(f" of {best}")],
        axis=1,
    )
    note = f"{meaning(kind.metric)} The best model for each target is bold."
    if extras:
        note += f" The columns after the models are those of {best}."
    most_rows = subject.most_rows
    shown = np.arange(len(numbers))
    if len(shown) > most_rows:
        scored = scores[best].count()
        shown = shown[:scored] if scored <= most_rows else np.r_[: most_rows // 2, scored - most_rows // 2 : scored]
        note += f" These are the best and worst {len(shown):,} of {len(numbers):,}; target_scores.csv has them all."
    values = scores.to_numpy()[shown]
    others = leading[extras].astype(float).to_numpy()[shown]
    table = ReportTable(
        name=file_stem("targets", subject.name, kind.metric),
        title=f"{heading(kind.metric)} of each {kind.noun}, on held-out data",
        header=[
            "Label" if kind is LABEL else "Target",
            "Positives" if kind is LABEL else "Tested",
            *tables,
            *(map(heading, extras)),
        ],
        rows=[
            [str(name), f"{count:,}", *map(score_text, own), *map(cell_text, extra)]
            for (name, count), own, extra in zip(counts.iloc[shown].items(), values, others, strict=True)
        ],
        label_columns=1,
        numbers=numbers.reset_index(),
        note=note,
        model_columns=range(2, 2 + len(tables)),
    )
    leaders = np.fmax.reduce(values, axis=1)
    for column, model, own in zip(table.model_columns, tables, values.T, strict=True):
        color = subject.palette.color(model)
        for row, score in enumerate(own):
            table.shade(row, column, color, score)
            if score == leaders[row]:
                table.best.add((row, column))
    return table
