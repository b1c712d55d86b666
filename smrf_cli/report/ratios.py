"""What one model for all targets saves over one for each."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from smrf_cli.experiment.results import DatasetRecord, ModelRecord, Run
from smrf_cli.report.figure import Picture, panels
from smrf_cli.report.palette import Palette
from smrf_cli.report.table import ReportTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RATIOS = {"size_ratio": "nodes", "time_ratio": "fit_seconds"}
TICKS = (0.2, 0.5, 1, 2, 3, 5, 10, 20, 50, 100)


def ratios(runs: list[Run]) -> Iterator[ReportTable | Picture]:
    rows = [
        {"dataset": name, **row}
        for run in runs
        for name, dataset in run.record.datasets.items()
        for row in _ratios_on(dataset)
    ]
    if not rows:
        return
    table = pd.DataFrame(rows)
    mean_logs = np.log(table[list(RATIOS)]).groupby(table["model"], sort=False).mean()
    means = np.exp(mean_logs).reset_index().assign(dataset="geometric mean")
    title = "One model per target, relative to one for all"
    note = "Above 1, the single model is smaller or faster."
    yield ReportTable.of("ratios", title, pd.concat([table, means]), label_columns=2, note=note)
    yield Picture("ratios", title, partial(_draw, table, Palette(runs)))


def _ratios_on(dataset: DatasetRecord) -> Iterator[dict[str, object]]:
    """A row for each pair of models that differ only in `per_target`."""
    for separate in dataset.models.values():
        if not separate.settings.get("per_target"):
            continue
        for model, joint in dataset.models.items():
            if joint.settings == separate.settings | {"per_target": False}:
                row: dict[str, object] = {"model": model}
                for ratio, metric in RATIOS.items():
                    row[ratio] = _at_largest_size(separate, metric) / _at_largest_size(joint, metric)
                yield row


def _at_largest_size(record: ModelRecord, metric: str) -> float:
    """NaN where it is missing or zero, since it then gives no ratio."""
    return record.score(metric) or np.nan


def _draw(table: pd.DataFrame, palette: Palette) -> Figure:
    datasets = {name: place for place, name in enumerate(table["dataset"].unique())}
    figure, axes = panels(2, 4, 0.9 + 0.2 * len(datasets))
    marks = {}
    styles = palette.styles(table["model"], marked=True, linestyle="none", markersize=6, fillstyle="none")
    for panel, ratio in zip(axes, RATIOS, strict=True):
        for model, rows in table.groupby("model", sort=False):
            (marks[model],) = panel.plot(rows[ratio], rows["dataset"].map(datasets), **styles[model])
        panel.axvline(1, color="0.6", linewidth=0.8)
        panel.set(xscale="log", xlabel=ratio.replace("_", " ").capitalize(), ylim=(len(datasets) - 0.5, -0.5))
        panel.set_yticks(list(datasets.values()), list(datasets))
        low, high = panel.get_xlim()
        panel.set_xticks([tick for tick in TICKS if low <= tick <= high])
        panel.xaxis.set_major_formatter("{x:g}")
        panel.minorticks_off()
        panel.grid(axis="y", color="0.92")
    figure.legend(marks.values(), marks, loc="outside lower center", ncols=4)
    return figure
