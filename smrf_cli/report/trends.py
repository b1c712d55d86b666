"""A metric against the number of trees (saturation), or against a setting or a key of `generate` that a grid varies."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from smrf_cli.evaluation.metrics import title_of
from smrf_cli.experiment.results import DatasetRecord, Run
from smrf_cli.report.figure import Picture, file_stem, panels
from smrf_cli.report.palette import Palette

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEAST_FOR_A_MEAN = 3  # data sets
LOGARITHMIC_SPAN = 16  # the ratio of the last x to the first, from which a data grid's axis is logarithmic


class Point(NamedTuple):
    metric: str
    dataset: str
    model: str  # names the line
    x: float
    y: float | None


def saturation_curves(runs: list[Run]) -> Iterator[Picture]:
    rows = [
        Point(dataset.metric, name, model, score.trees, score.value)
        for run in runs
        for name, dataset in run.record.datasets.items()
        for model, record in dataset.models.items()
        for score in record.scores
        if score.metric == dataset.metric and score.trees
    ]
    for metric, points in _curves(rows):
        title = f"Saturation: {title_of(metric)} by the number of trees"
        yield Picture(
            f"saturation_{metric}", title, partial(_draw, points, "Trees", metric, Palette(runs)), points=points
        )


def grid_curves(runs: list[Run]) -> Iterator[Picture]:
    by_setting: dict[str, list[Point]] = {}
    for run in runs:
        for name, dataset in run.record.datasets.items():
            for setting, point in _grid_points(name, dataset):
                by_setting.setdefault(setting, []).append(point)
    for setting, rows in by_setting.items():
        for metric, points in _curves(rows):
            stem = file_stem(f"{metric}_by_{setting}")
            title = f"{title_of(metric)} by {setting}"
            yield Picture(stem, title, partial(_draw, points, setting, metric, Palette(runs)), points=points)


def data_curves(runs: list[Run]) -> Iterator[Picture]:
    """Against each number that a data set's grid varies. Its seeds are averaged, and its other keys name panels."""
    for run in runs:
        by_key: dict[tuple[str, str], list[Point]] = {}
        for dataset in run.record.datasets.values():
            for key, point in _data_points(dataset):
                by_key.setdefault((dataset.family, key), []).append(point)
        for (family, key), rows in by_key.items():
            table = pd.DataFrame(rows).astype({"y": float})
            means = table.groupby(["metric", "dataset", "model", "x"], as_index=False, sort=False).mean()
            source = family if len(runs) == 1 else f"{run.name} {family}"
            for metric, points in _curves([Point(*row) for row in means.to_numpy()]):
                stem = file_stem("grids", source, f"{metric}_by_{key}")
                title = f"{source}: {title_of(metric)} by {key}"
                draw = partial(_draw_on_one_scale, points, key, metric, Palette(runs))
                yield Picture(stem, title, draw, points=points)


def _data_points(dataset: DatasetRecord) -> Iterator[tuple[str, Point]]:
    numbers = dataset.grid_numbers
    for key in (key for key in numbers if key != "seed"):
        others = [
            f"{other}={value}" if other in numbers else value
            for other, value in dataset.grid.items()
            if other not in (key, "seed")
        ]
        panel = ", ".join(others) or dataset.family
        for model, record in dataset.models.items():
            at_largest_size = {score.metric: score.value for score in record.scores}
            yield key, Point(dataset.metric, panel, model, numbers[key], at_largest_size.get(dataset.metric))


def _grid_points(name: str, dataset: DatasetRecord) -> Iterator[tuple[str, Point]]:
    """Each with the numeric setting that is its x. The grid's other settings name its line."""
    for record in dataset.models.values():
        at_largest_size = {score.metric: score.value for score in record.scores}
        for setting, value in record.grid.items():
            number = pd.to_numeric(value, errors="coerce")
            if pd.isna(number):
                continue
            others = [each for key, each in record.grid.items() if key != setting]
            line = ", ".join([record.family, *others])
            for metric in (dataset.metric, "diversity"):
                if metric in at_largest_size:
                    yield setting, Point(metric, name, line, number, at_largest_size[metric])


def _curves(rows: list[Point]) -> Iterator[tuple[str, pd.DataFrame]]:
    table = pd.DataFrame(rows, columns=Point._fields)
    table = table[table.groupby(["metric", "dataset", "model"])["x"].transform("size") > 1]
    for metric, points in table.groupby("metric", sort=False):
        wide = points.pivot_table("y", "dataset", ["model", "x"], sort=False).dropna()
        if len(wide) >= LEAST_FOR_A_MEAN:
            complete = len(wide) == points["dataset"].nunique()
            title = "mean of all" if complete else f"mean of the {len(wide)} with every model"
            points = pd.concat([wide.mean().rename("y").reset_index().assign(dataset=title), points])
        yield metric, points[["dataset", "model", "x", "y"]]


def _draw_on_one_scale(points: pd.DataFrame, x_label: str, metric: str, palette: Palette) -> Figure:
    figure = _draw(points, x_label, metric, palette)
    ticks = sorted(points["x"].unique())
    lows, highs = zip(*(panel.get_ylim() for panel in figure.axes), strict=True)
    for panel in figure.axes:
        panel.set_ylim(min(lows), max(highs))
        if 0 < LOGARITHMIC_SPAN * ticks[0] <= ticks[-1]:
            panel.set_xscale("log")
            panel.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
            panel.minorticks_off()
    return figure


def _draw(points: pd.DataFrame, x_label: str, metric: str, palette: Palette) -> Figure:
    styles = palette.styles(points["model"].unique(), marked=True)
    lines = {}
    figure, axes = panels(points["dataset"].nunique(), 2.7, 2.2, most_columns=4)
    for panel, (dataset, rows) in zip(axes, points.groupby("dataset", sort=False), strict=True):
        for model, curve in rows.sort_values("x", kind="stable").groupby("model", sort=False):
            (lines[model],) = panel.plot(curve["x"], curve["y"], **styles[model])
        panel.set(title=dataset, xlabel=x_label, ylabel=title_of(metric))
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=min(len(axes), 4))
    return figure
