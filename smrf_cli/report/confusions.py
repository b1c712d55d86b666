"""What a model takes each class for, and the classes that it never predicts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from smrf_cli.errors import abridge
from smrf_cli.experiment.results import Confusion, ModelRecord
from smrf_cli.report.figure import file_stem
from smrf_cli.report.items import Item, Statement, grouped
from smrf_cli.report.subjects import Subject
from smrf_cli.report.table import ReportTable
from smrf_cli.report.wording import percent

MOST_NAMED = 8  # classes in a sentence


def never_predicted(model: str, record: ModelRecord) -> Iterator[Statement]:
    if not (names := record.never_predicted):
        return
    count = f"{len(names):,} classes that occur" if len(names) > 1 else "a class that occurs"
    sentence = f"The model {model} never predicts {count}: {abridge(names, MOST_NAMED)}."
    details = ["That is at a probability of one half for a label, or by the likeliest level."]
    if (still := record.never_found) is not None:
        outcome = f"it finds no true case of {abridge(still, MOST_NAMED)}" if still else "it finds some of every class"
        details.append(f"With its learned thresholds, as in smrf predict --decide, {outcome}.")
    yield Statement(sentence, details, model, is_warning=True)


def confusion_items(subject: Subject, model: str, record: ModelRecord, labels: pd.Index) -> Iterator[Item]:
    """A matrix for each nominal target, and one table for all `labels`."""
    of_labels = {name: each for name, each in record.confusions.items() if name in labels}
    if of_labels:
        yield _label_table(subject, model, of_labels)
    decided = []
    for name, confusion in record.confusions.items():
        if name in labels:
            continue
        counts = pd.DataFrame(confusion.counts, confusion.levels, confusion.levels)
        yield from _statement(model, name, counts)
        yield _matrix(subject, model, name, counts)
        if confusion.decided and confusion.decided != confusion.counts:
            counts = pd.DataFrame(confusion.decided, confusion.levels, confusion.levels)
            decided.append(_matrix(subject, model, f"{name}, decided", counts))
    yield from grouped("The same by the learned thresholds", decided, is_open=False)


def _statement(model: str, target: str, counts: pd.DataFrame) -> Iterator[Statement]:
    recalls = (np.diag(counts) / counts.sum(axis=1)).dropna().sort_values(kind="stable")
    if len(recalls) < 2:
        return
    worst = recalls.index[0]
    best = recalls.index[-1]
    if recalls[worst] == 1:
        yield Statement(f"The model {model} gets every held-out {target} right.", model=model)
        return
    sentence = f"The hardest class of {target} is {worst}: {percent(recalls[worst])} of its examples are recognised."
    details = [f"The easiest is {best}, with {percent(recalls[best])}."]
    if len(counts) > 2:
        details.insert(0, f"It is most often mistaken for {counts.loc[worst].drop(worst).idxmax()}.")
    yield Statement(sentence, [" ".join(details)], model)


def _matrix(subject: Subject, model: str, target: str, counts: pd.DataFrame) -> ReportTable:
    table = ReportTable(
        name=file_stem("confusion", subject.name, f"{model}.{target}"),
        title=f"Confusion matrix of {target}",
        header=["True ↓, predicted →", *counts.columns],
        rows=[[str(level), *(f"{count:,}" for count in row)] for level, row in counts.iterrows()],
        label_columns=1,
        numbers=counts.rename_axis("true").reset_index(allow_duplicates=True),
        best={(place, place + 1) for place in range(len(counts))},
        note=f"Held-out predictions of {model}. Right answers are bold, and the shade is a cell's share of its row.",
        keeps_order=True,
    )
    color = subject.palette.color(model)
    for (row, column), share in np.ndenumerate(counts.div(counts.sum(axis=1), axis=0)):
        table.shade(row, column + 1, color, share)
    return table


def _label_table(subject: Subject, model: str, confusions: dict[str, Confusion]) -> ReportTable:
    rows = []
    for name, confusion in confusions.items():
        for threshold, matrix in {"0.5": confusion.counts, "learned": confusion.decided}.items():
            if matrix:
                (rejected, false_alarms), (missed, found) = matrix
                rows.append((name, threshold, found, missed, false_alarms, rejected))
    numbers = pd.DataFrame(rows, columns=["label", "threshold", "found", "missed", "false_alarms", "rightly_absent"])
    note = f"Held-out predictions of {model}."
    return ReportTable.of(file_stem("confusion", subject.name, model), "Confusion of each label", numbers, 2, note)
