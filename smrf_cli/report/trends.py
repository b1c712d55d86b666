"""A metric against the number of trees (saturation), or against a setting that a grid varies."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from smrf_cli.evaluation.metrics import title_of
from smrf_cli.experiment.results import Run
from smrf_cli.report.figure import Picture, file_stem, panels, series_style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEAN = "mean of all"


def saturation_curves(runs: list[Run]) -> Iterator[Picture]:
    rows = [
        (dataset.metric, name, model, score.trees, score.value)
        for run in runs
        for name, dataset in run.record.datasets.items()
        for model, record in dataset.models.items()
        for score in record.scores
        if score.metric == dataset.metric and score.trees
    ]
    for metric, points in _curves(rows):
        title = f"Saturation: {title_of(metric)} by the number of trees"
        yield Picture(f"saturation_{metric}", title, partial(_draw, points, "Trees", metric), points=points)


def grid_curves(runs: list[Run]) -> Iterator[Picture]:
    by_setting: dict[str, list[tuple]] = {}
    for name, dataset in ((name, each) for run in runs for name, each in run.record.datasets.items()):
        for record in dataset.models.values():
            largest = {score.metric: score.value for score in record.scores}
            for setting, value in record.grid.items():
                if pd.notna(number := pd.to_numeric(value, errors="coerce")):
                    line = ", ".join([record.family, *(each for key, each in record.grid.items() if key != setting)])
                    shown = [metric for metric in (dataset.metric, "diversity") if metric in largest]
                    by_setting.setdefault(setting, []).extend(
                        (each, name, line, number, largest[each]) for each in shown
                    )
    for setting, rows in by_setting.items():
        for metric, points in _curves(rows):
            title = f"{title_of(metric)} by {setting}"
            yield Picture(
                file_stem(f"{metric}_by_{setting}"), title, partial(_draw, points, setting, metric), points=points
            )


def _curves(rows: list[tuple]) -> Iterator[tuple[str, pd.DataFrame]]:
    table = pd.DataFrame(rows, columns=["metric", "dataset", "model", "x", "y"])
    table = table[table.groupby(["metric", "dataset", "model"])["x"].transform("size") > 1]
    for metric, points in table.groupby("metric", sort=False):
        wide = points.pivot_table("y", "dataset", ["model", "x"], sort=False).dropna()
        if len(wide) > 2:
            title = MEAN if len(wide) == points["dataset"].nunique() else f"mean of the {len(wide)} with every model"
            points = pd.concat([wide.mean().rename("y").reset_index().assign(dataset=title), points])
        yield metric, points[["dataset", "model", "x", "y"]]


def _draw(points: pd.DataFrame, x_label: str, metric: str) -> Figure:
    models, lines = list(points["model"].unique()), {}
    figure, axes = panels(points["dataset"].nunique(), 2.7, 2.2, most_columns=4)
    for panel, (dataset, own) in zip(axes, points.groupby("dataset", sort=False), strict=True):
        for model, curve in own.sort_values("x", kind="stable").groupby("model", sort=False):
            style = series_style(models.index(model), marked=True)
            (lines[model],) = panel.plot(curve["x"], curve["y"], **style)
        panel.set(title=dataset, xlabel=x_label, ylabel=title_of(metric))
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=min(len(axes), 4))
    return figure
