"""The headline figures of one run or many."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from smrf_cli.evaluation.metrics import METRICS
from smrf_cli.experiment.results import Record, Run
from smrf_cli.report.table import ReportTable

NAME_COLUMNS = ["dataset", "model"]
PUBLISHED = "(published)"  # no model can have this name
MOST_SUMMARY_ROWS = 60  # about a printed page
TIE_DECIMALS = 10  # scores that differ only beyond these differ by rounding
WITHOUT_SD = ("rules", "nodes", "fit_seconds")  # shown as means alone, to keep the table narrow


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
    preference = scores["trees"].astype(float).fillna(0)
    if trees:
        preference = preference.replace(trees, np.inf)
    return scores[preference == preference.groupby([scores["dataset"], scores["model"]]).transform("max")]


def absences(runs: Sequence[Run]) -> Iterator[ReportTable]:
    rows = [(name, *pair) for run in runs for name, each in run.record.datasets.items() for pair in each.absent.items()]
    if rows:
        table = pd.DataFrame(rows, columns=["dataset", "model", "reason"]).drop_duplicates()  # `cv` and `train` agree
        yield ReportTable.of("absent", "Models without scores", table, len(table.columns))


def outdated(runs: Sequence[Run]) -> Iterator[ReportTable]:
    rows = [(*result, run.name, f"smrf {run.command}") for run in runs for result in run.outdated_results()]
    if rows:
        table = pd.DataFrame(rows, columns=["dataset", "model", "reason", "folder", "command"])
        note = "These results no longer match the folder's latest run. Running the command again brings it up to date."
        yield ReportTable.of("outdated", "Results that are out of date", table, len(table.columns), note)


def empty_summary(runs: Sequence[Run]) -> Iterator[ReportTable]:
    """In the place of scores that are all out of date, for whoever looks for them there."""
    if any(run.command == "cv" and any(run.outdated_results()) for run in runs):
        note = "No scores are current. Run smrf cv again."
        yield ReportTable.of("summary", "Scores", pd.DataFrame(columns=NAME_COLUMNS), len(NAME_COLUMNS), note)


def summary_tables(runs: Sequence[Run]) -> Iterator[ReportTable]:
    """One row for each data set and model, and for each size unless that runs long. One table a kind of target."""
    if not runs:
        return
    scores = pd.concat([run.record.headline() for run in runs])
    if len(scores.drop_duplicates(["dataset", "model", "trees"])) > MOST_SUMMARY_ROWS:
        scores = pd.concat([at_size(run.record, run.record.compare_at) for run in runs])
    published = {
        name: each.published for run in runs if run.command == "cv" for name, each in run.record.datasets.items()
    }
    compared_by = {(name, each.metric) for run in runs for name, each in run.record.datasets.items()}
    unshown = {
        name: set(each.unshown) - {each.metric, *each.published}
        for run in runs
        for name, each in run.record.datasets.items()
    }
    rows_by_metrics: dict[tuple[str, ...], list[dict]] = {}
    for dataset, dataset_scores in scores.groupby("dataset", sort=False):
        measured = set(dataset_scores["metric"]) - unshown[dataset]
        shown = (name for name, metric in METRICS.items() if not metric.on_request or (dataset, name) in compared_by)
        metrics = tuple(metric for metric in shown if metric in measured)
        rows = _rows(dataset, dataset_scores, published.get(dataset, {}))
        rows_by_metrics.setdefault(metrics, []).extend(rows)
    for number, (metrics, rows) in enumerate(rows_by_metrics.items(), 1):
        yield _table("summary" if number == 1 else f"summary_{number}", metrics, pd.DataFrame(rows))


def _rows(dataset: str, scores: pd.DataFrame, published: dict[str, list[float]]) -> list[dict]:
    """A row for each model and size, and then one of the published figures, whose sd is optional."""
    figures: dict[tuple[str, object], dict] = {}
    for score in scores.itertuples():
        row = figures.setdefault((score.model, score.trees), {})
        row[score.metric] = score.value
        row[f"{score.metric}_sd"] = score.sd
    for metric, given in published.items():
        row = figures.setdefault((PUBLISHED, pd.NA), {})
        row.update(zip([metric, f"{metric}_sd"], given, strict=False))
    return [{"dataset": dataset, "model": model, "trees": trees, **row} for (model, trees), row in figures.items()]


def _table(name: str, metrics: Sequence[str], rows: pd.DataFrame) -> ReportTable:
    labels = list(NAME_COLUMNS)
    if rows["trees"].notna().any():
        labels.append("trees")
    rows["trees"] = rows["trees"].astype("Int64")
    numbers = rows.reindex(columns=[*labels, *(column for metric in metrics for column in (metric, f"{metric}_sd"))])
    label_cells = [numbers[label].astype("string").fillna("").tolist() for label in labels]
    metric_cells = [_cells(numbers, metric) for metric in metrics]
    note = "The best of our models on each data set is bold."
    if any("±" in cell for column in metric_cells for cell in column):
        note += " ± is the standard deviation over folds."
    return ReportTable(
        name=name,
        title="Scores",
        header=[label.capitalize() for label in labels] + [METRICS[metric].title for metric in metrics],
        rows=[list(row) for row in zip(*label_cells, *metric_cells, strict=True)],
        label_columns=len(NAME_COLUMNS),
        numbers=numbers,
        best={(row, column) for column, metric in enumerate(metrics, len(labels)) for row in _leaders(numbers, metric)},
        note=note,
    )


def _cells(numbers: pd.DataFrame, metric: str) -> list[str]:
    style = METRICS[metric].style
    cells = []
    for mean, sd in zip(numbers[metric], numbers[f"{metric}_sd"], strict=True):
        if np.isnan(mean):
            cells.append("")
        elif np.isnan(sd) or metric in WITHOUT_SD:
            cells.append(f"{mean:{style}}")
        else:
            cells.append(f"{mean:{style}} ± {sd:{style}}")
    return cells


def _leaders(numbers: pd.DataFrame, metric: str) -> list[int]:
    """The rows of our best models on each data set that has more than one."""
    direction = METRICS[metric].direction
    if not direction:
        return []
    merit = (direction * numbers[metric]).round(TIE_DECIMALS).where(numbers["model"] != PUBLISHED)
    by_dataset = merit.groupby(numbers["dataset"])
    is_best = merit == by_dataset.transform("max")
    has_rivals = by_dataset.transform("count") > 1
    return np.flatnonzero(is_best & has_rivals).tolist()
