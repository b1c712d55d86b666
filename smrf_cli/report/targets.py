"""Which targets are predicted well, and which badly."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.experiment.results import Finding, ModelRecord
from smrf_cli.report.confusions import confusion_items, never_predicted
from smrf_cli.report.figure import file_stem
from smrf_cli.report.held_out_pictures import calibration_pictures, error_maps, scatter_pictures
from smrf_cli.report.items import Item, Remark, Statement, grouped
from smrf_cli.report.subjects import Subject, by_subject
from smrf_cli.report.table import ReportTable, cell_text
from smrf_cli.report.wording import SCORE_DECIMALS, counted, heading, listed, meaning, metric_name, percent, score_text

MOST_MODELS = 8  # columns, besides the baseline's
MOST_SCATTERED = 3  # models
MOST_NAMED = 3  # targets at either end, in a sentence
IN_OWN_UNITS = ("rmse", "interval_width")
LEAST_EXAMPLES = 5  # of a label and of its absence; with fewer, its score is mostly chance, and it is listed later
# Round figures, which sentences name.
GOOD = 0.5
POOR = 0.1


class TargetKind(NamedTuple):
    noun: str
    metric: str  # that the models are set side by side in; higher is better, and 1 is perfect
    merit: str  # that the targets are ordered by
    support: str  # the column that says how much data there is
    extras: tuple[str, ...]  # shown of the best model


NUMERIC = TargetKind("numeric target", "r2", "r2", "n", ("rmse", "interval_coverage", "interval_width"))
NOMINAL = TargetKind("nominal target", "balanced_accuracy", "balanced_accuracy", "n", ("accuracy",))
LABEL = TargetKind("label", "auprc", "gain", "positives", ("gain", "auc", "f1", "f1_decided"))


def which_targets(subjects: Sequence[Subject]) -> Iterator[Item]:
    yield from by_subject(subjects, _of_subject)
    if subjects and not any(subject.tested for subject in subjects):
        yield Remark("This needs held-out predictions, which smrf cv makes.")


def _of_subject(subject: Subject) -> Iterator[Item]:
    if not subject.contenders:
        return
    records = dict(islice(subject.contenders.items(), MOST_MODELS)) | subject.baseline
    tables = {model: _by_target(each.by_target) for model, each in records.items() if each.by_target}
    (best, record), *others = islice(subject.contenders.items(), MOST_SCATTERED if subject.is_one_of_few else 1)
    if not record.fold_scores and not record.by_target:
        yield Remark("These results are from an earlier release. Run smrf cv again for each target's figures.")
    yield from never_predicted(best, record)
    kinds = _by_kind(tables[best]) if best in tables else {}
    for kind, names in kinds.items():
        own = {model: table.reindex(names) for model, table in tables.items()}
        yield from _statements(kind, best, own[best])
        yield _table(subject, kind, own)
    yield from confusion_items(subject, best, record, kinds.get(LABEL, pd.Index([])))
    if subject.is_pictured:
        yield from scatter_pictures(subject, best, record)
        pictures = [picture for other in others for picture in scatter_pictures(subject, *other)]
        yield from grouped("The same for the other models", pictures, is_open=False)
        yield from calibration_pictures(subject)
        yield from error_maps(subject, best, record)


def target_scores(record: ModelRecord) -> dict[str, pd.Series]:
    """By the metric of each kind of target, the best predicted first."""
    if not record.by_target:
        return {}
    table = _by_target(record.by_target)
    return {kind.metric: table.loc[names, kind.metric].astype(float) for kind, names in _by_kind(table).items()}


def poorly_predicted(record: ModelRecord) -> list[str]:
    """The numeric targets and labels whose R² or gain is below `POOR`."""
    if not record.by_target:
        return []
    merits = _by_target(record.by_target).reindex(columns=[NUMERIC.merit, LABEL.merit])
    return list(merits.index[merits.max(axis=1) < POOR])


def _by_target(finding: Finding) -> pd.DataFrame:
    """With a label's `gain`, and whether there is enough data to judge each target."""
    table = finding.frame().set_index("target").astype(float)
    if "positives" not in table:
        return table.assign(is_judged=True)
    frequency = table["positives"] / table["n"]
    rarer_side = np.minimum(table["positives"], table["n"] - table["positives"])
    gain = (table["auprc"] - frequency) / (1 - frequency).where(frequency < 1)
    return table.assign(gain=gain, is_judged=~(rarer_side < LEAST_EXAMPLES))


def _by_kind(table: pd.DataFrame) -> dict[TargetKind, pd.Index]:
    """Each kind's targets, the best predicted first."""
    has = table.reindex(columns=["rmse", "positives", "accuracy"]).notna()
    masks = {NUMERIC: has["rmse"], NOMINAL: has["accuracy"] & ~has["positives"], LABEL: has["positives"]}
    return {
        kind: table[mask].sort_values(["is_judged", kind.merit], ascending=False).index
        for kind, mask in masks.items()
        if mask.any()
    }


def _statements(kind: TargetKind, model: str, table: pd.DataFrame) -> Iterator[Statement]:
    merits = table.loc[table["is_judged"], kind.merit].dropna()
    named = [f"{name} ({merit:z.2f})" for name, merit in merits.items()]
    measure = "gain in AUPRC, from 0 for guessing to 1," if kind is LABEL else metric_name(kind.metric)
    details = []
    if len(merits) == 1 and kind is NUMERIC and merits.iloc[0] > 0:
        sentence = f"The model {model} explains {percent(merits.iloc[0])} of the variance of {merits.index[0]}."
    elif len(merits) == 1:
        sentence = f"For {merits.index[0]}, the {measure} of the model {model} is {merits.iloc[0]:z.2f}."
    elif len(merits):
        ends = min(MOST_NAMED, len(merits) // 2)
        sentence = f"Best predicted: {listed(named[:ends])}. Worst: {listed(named[::-1][:ends])}."
        details.append(f"The figures are the {measure} of the model {model}.")
        if len(merits) > 2 * ends + 1 and kind is not NOMINAL:  # what guessing scores there varies with the levels
            details.append(_tally(kind, merits))
    else:
        sentence = f"No {kind.noun} can be judged."
    if unjudged := len(table) - len(merits):
        reason = f"fewer than {LEAST_EXAMPLES} held-out examples on one side" if kind is LABEL else "no variation"
        details.append(f"This leaves out {counted(unjudged, kind.noun)} with {reason}.")
    yield Statement(sentence, [" ".join(details)] if details else [], model)


def _tally(kind: TargetKind, merits: pd.Series) -> str:
    tally = f"It reaches {GOOD} for {(merits >= GOOD).sum():,} of {counted(len(merits), kind.noun)}"
    if useless := (merits <= 0).sum():
        return f"{tally}, and is no better than {'the mean' if kind is NUMERIC else 'guessing'} for {useless:,}."
    return f"{tally}."


def _extra_text(metric: str, value: float) -> str:
    return cell_text(value) if metric in IN_OWN_UNITS else score_text(value)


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
    if kind is LABEL:
        note += " Gain is the share of the way from guessing to 1, and orders the labels that have enough examples."
    if extras:
        note += f" The columns after the models are those of {best}."
    most_rows = subject.most_rows
    shown = np.arange(len(numbers))
    if len(shown) > most_rows:
        scored = max(leading["is_judged"].sum(), most_rows)
        shown = np.r_[: most_rows // 2, scored - most_rows // 2 : scored]
        note += f" These are the best and worst {len(shown):,} of {len(numbers):,}; target_scores.csv has them all."
    values = scores.to_numpy()[shown].round(SCORE_DECIMALS)  # so that scores which read alike are bold alike
    others = leading[extras].astype(float).to_numpy()[shown]
    table = ReportTable(
        name=file_stem("targets", subject.name, kind.metric),
        title=f"{heading(kind.metric)} of each {kind.noun}, on held-out data",
        header=[
            "Label" if kind is LABEL else "Target",
            "Positives" if kind is LABEL else "Tested",
            *tables,
            *map(heading, extras),
        ],
        rows=[
            [str(name), f"{count:,}", *map(score_text, own), *map(_extra_text, extras, extra)]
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
