"""What one model for all targets saves over one for each."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from smrf_cli.experiment.results import ModelRecord, Run
from smrf_cli.report.figure import Picture, panels, series_style
from smrf_cli.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RATIOS = {"size_ratio": "nodes", "time_ratio": "fit_seconds"}


def ratios(runs: list[Run]) -> Iterator[Table | Picture]:
    rows = []
    for name, dataset in ((name, each) for run in runs for name, each in run.record.datasets.items()):
        for separate in (each for each in dataset.models.values() if each.settings.get("per_target")):
            for model, joint in dataset.models.items():
                if joint.settings == separate.settings | {"per_target": False}:
                    own = {title: _last(separate, metric) / _last(joint, metric) for title, metric in RATIOS.items()}
                    rows.append({"dataset": name, "model": model, **own})
    if not rows:
        return
    table = pd.DataFrame(rows)
    means = np.exp(np.log(table[list(RATIOS)]).groupby(table["model"], sort=False).mean()).reset_index()
    title, note = "One model per target, relative to one for all", "Above 1, the single model is smaller or faster."
    yield Table.of("ratios", title, pd.concat([table, means.assign(dataset="geometric mean")]), 2, note)
    yield Picture("ratios", title, partial(_draw, table))


def _last(record: ModelRecord, metric: str) -> float:
    """At the largest size."""
    return next((score.value for score in reversed(record.scores) if score.metric == metric), None) or np.nan


def _draw(table: pd.DataFrame) -> Figure:
    datasets = {name: place for place, name in enumerate(table["dataset"].unique())}
    figure, axes = panels(2, 4, 0.9 + 0.2 * len(datasets))
    marks = {}
    for panel, ratio in zip(axes, RATIOS, strict=True):
        for index, (model, own) in enumerate(table.groupby("model", sort=False)):
            style = series_style(index, marked=True, linestyle="none", markersize=6, fillstyle="none")
            (marks[model],) = panel.plot(own[ratio], own["dataset"].map(datasets), **style)
        panel.axvline(1, color="0.6", linewidth=0.8)
        panel.set(xscale="log", xlabel=ratio.replace("_", " ").capitalize(), ylim=(len(datasets) - 0.5, -0.5))
        panel.set_yticks(list(datasets.values()), list(datasets))
        low, high = panel.get_xlim()
        panel.set_xticks([tick for tick in (0.2, 0.5, 1, 2, 3, 5, 10, 20, 50, 100) if low <= tick <= high])
        panel.xaxis.set_major_formatter("{x:g}")
        panel.minorticks_off()
        panel.grid(axis="y", color="0.92")
    figure.legend(marks.values(), marks, loc="outside lower center", ncols=4)
    return figure
