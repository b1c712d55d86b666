"""The headline figures of one run or many."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from smrf_cli.evaluation.metrics import METRICS
from smrf_cli.experiment.results import Record, Run
from smrf_cli.report.table import Table

PUBLISHED = "(published)"  # no model can have this name
MOST_ROWS = 60


def disambiguate(runs: Sequence[Run]) -> list[Run]:
    """Where runs of one command share a data set's name, put each run's name before it."""
    renamed = []
    for index, run in enumerate(runs, 1):
        rivals = [other for other in runs if other is not run and other.command == run.command]
        others = {name for rival in rivals for name in rival.record.datasets}
        prefix = f"{run.name} {index}" if any(rival.name == run.name for rival in rivals) else run.name
        new_names = {name: f"{prefix}: {name}" if name in others else name for name in run.record.datasets}
        datasets = {new_names[name]: dataset for name, dataset in run.record.datasets.items()}
        record = run.record.model_copy(update={"datasets": datasets})
        renamed.append(replace(run, record=record))
    return renamed


def at_size(record: Record, trees: int | None) -> pd.DataFrame:
    """Each model's headline figures at this number of trees, or else at its largest."""
    scores = record.headline()
    preference = scores["trees"].astype(float).fillna(0).replace(trees or -1, np.inf)
    return scores[preference == preference.groupby([scores["dataset"], scores["model"]]).transform("max")]


def absences(runs: Sequence[Run]) -> Iterator[Table]:
    rows = [(name, *pair) for run in runs for name, each in run.record.datasets.items() for pair in each.absent.items()]
    if rows:
        yield Table.of("absent", "Models without scores", pd.DataFrame(rows, columns=["dataset", "model", "reason"]), 3)


def outdated(runs: Sequence[Run]) -> Iterator[Table]:
    rows = [(*result, run.name, f"smrf {run.command}") for run in runs for result in run.outdated_results()]
    if rows:
        table = pd.DataFrame(rows, columns=["dataset", "model", "reason", "folder", "command"])
        note = "These results no longer match the folder's latest run. Running the command again brings it up to date."
        yield Table.of("outdated", "Results that are out of date", table, len(table.columns), note)


def empty_summary(runs: Sequence[Run]) -> Iterator[Table]:
    """In the place of scores that are all out of date, for whoever looks for them there."""
    if any(run.command == "cv" and any(run.outdated_results()) for run in runs):
        note = "No scores are current. Run smrf cv again."
        yield Table.of("summary", "Scores", pd.DataFrame(columns=["dataset", "model"]), 2, note)


def summary_tables(runs: Sequence[Run]) -> Iterator[Table]:
    """One row for each data set and model, and for each size unless that runs long. One table a kind of target."""
    if not runs:
        return
    scores = pd.concat([run.record.headline() for run in runs])
    if len(scores.drop_duplicates(["dataset", "model", "trees"])) > MOST_ROWS:
        scores = pd.concat([at_size(run.record, run.record.compare_at) for run in runs])
    published = {
        name: each.published for run in runs if run.command == "cv" for name, each in run.record.datasets.items()
    }
    groups: dict[tuple[str, ...], list[dict]] = {}
    for dataset, own in scores.groupby("dataset", sort=False):
        rows = groups.setdefault(tuple(metric for metric in METRICS if metric in set(own["metric"])), [])
        figures: dict[tuple[str, object], dict] = {}
        for row in own.itertuples():
            figures.setdefault((row.model, row.trees), {}).update({row.metric: row.value, f"{row.metric}_sd": row.sd})
        for metric, given in published.get(dataset, {}).items():
            figures.setdefault((PUBLISHED, pd.NA), {}).update(zip([metric, f"{metric}_sd"], given, strict=False))
        rows += [
            {"dataset": dataset, "model": model, "trees": trees, **each} for (model, trees), each in figures.items()
        ]
    for number, (metrics, rows) in enumerate(groups.items(), 1):
        yield _table("summary" if number == 1 else f"summary_{number}", metrics, pd.DataFrame(rows))


def _table(name: str, metrics: Sequence[str], rows: pd.DataFrame) -> Table:
    labels = ["dataset", "model", *(["trees"] if rows["trees"].notna().any() else [])]
    rows["trees"] = rows["trees"].astype("Int64")
    numbers = rows.reindex(columns=[*labels, *(column for metric in metrics for column in (metric, f"{metric}_sd"))])
    cells = [
        numbers[label].astype(object).map(lambda value: "" if pd.isna(value) else str(value)).tolist()
        for label in labels
    ]
    best = set()
    for column, metric in enumerate(metrics, len(labels)):
        _, direction, style = METRICS[metric]
        sds = numbers[f"{metric}_sd"] * (1 if metric not in ("nodes", "fit_seconds") else np.nan)
        cells.append([_cell(mean, sd, style) for mean, sd in zip(numbers[metric], sds, strict=True)])
        merit = (direction * numbers[metric]).round(10).where(numbers["model"] != PUBLISHED)
        by_dataset = merit.groupby(numbers["dataset"])
        if direction:
            leaders = (merit == by_dataset.transform("max")) & (by_dataset.transform("count") > 1)
            best |= {(row, column) for row in np.flatnonzero(leaders).tolist()}
    header = [label.capitalize() for label in labels] + [METRICS[metric].title for metric in metrics]
    note = "The best of our models on each data set is bold."
    if any("±" in cell for column in cells[2:] for cell in column):
        note += " ± is the standard deviation over folds."
    return Table(name, "Scores", header, [list(row) for row in zip(*cells, strict=True)], 2, numbers, best, note)


def _cell(mean: float, sd: float, style: str) -> str:
    return "" if np.isnan(mean) else f"{mean:{style}}" + ("" if np.isnan(sd) else f" ± {sd:{style}}")
