"""What moves each target's prediction: bars for the features, and their response curves."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from smrf_cli.data.typing.dates import to_typed
from smrf_cli.models.description import MISSING_VALUE, FindingKind
from smrf_cli.report.figure import COLORS, LINES, Picture, new_figure, panels, shortened
from smrf_cli.report.subjects import Fit

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_BAR_PANELS = 12
LONGEST_NAME = 28
LONGEST_TARGET = 20  # on each of two lines
LONGEST_CATEGORY = 14
MOST_LEVEL_LETTERS = 30  # of all categories in a panel, past which they are slanted
PANEL_WIDTH = 2.4  # inches
PANEL_HEIGHT = 1.9
LEGEND_WIDTH = 1.2
WHOLE_AREA = 220  # of the dots along a curve, in square points
LEAST_AREA = 3

HOW_TO_READ_SENSITIVITY = (
    "How far the prediction moves, on average, when a feature takes the value of another row. It is in the target's "
    "units, or a probability, and comes from a sample of the training rows."
)
HOW_TO_READ_RESPONSES = (
    "The mean prediction for typical rows, were one feature to take each value. A dot's area is the share of the rows "
    "near that value. The curves show the model, not causes; where features go together, they also average over "
    "combinations that never occur."
)


def sensitivity_picture(fit: Fit) -> Picture:
    """Of the targets that have curves, and the first of the others."""
    table = fit.record.findings[FindingKind.SENSITIVITY].frame()
    curves = fit.record.findings.get(FindingKind.RESPONSES)
    targets = list(dict.fromkeys([*(curves.frame().target if curves else []), *table.target]))
    rest = f" These are {MOST_BAR_PANELS} of {len(targets):,} targets." if len(targets) > MOST_BAR_PANELS else ""
    draw = partial(draw_sensitivity, table[table.target.isin(targets[:MOST_BAR_PANELS])], fit.color)
    stem = fit.finding_stem(FindingKind.SENSITIVITY)
    return Picture(stem, f"{fit.model}: what moves each target", draw, HOW_TO_READ_SENSITIVITY + rest, table)


def curves_picture(fit: Fit) -> Picture:
    table = fit.record.findings[FindingKind.RESPONSES].frame()
    draw = partial(draw_responses, table, fit.color)
    stem = fit.finding_stem(FindingKind.RESPONSES)
    return Picture(stem, f"{fit.model}: response curves", draw, HOW_TO_READ_RESPONSES, table)


def _one_line(name: object) -> str:
    return shortened(name, LONGEST_NAME, lines=1)


def draw_sensitivity(table: pd.DataFrame, color: str = COLORS[0]) -> Figure:
    by_target = table.groupby("target", sort=False)
    most_bars = by_target.size().max()
    figure, axes = panels(len(by_target), 3.2, 0.6 + 0.16 * most_bars)
    for panel, (target, bars) in zip(axes, by_target, strict=True):
        panel.barh(range(len(bars)), bars.sensitivity, color=color)
        panel.set_yticks(range(len(bars)), map(_one_line, bars.feature), size=8)
        panel.set(title=shortened(target), ylim=(most_bars - 0.4, -0.6))
        panel.locator_params(axis="x", nbins=4)
    figure.supxlabel("Mean change in the prediction", size=9)
    return figure


def draw_responses(table: pd.DataFrame, color: str = COLORS[0]) -> Figure:
    """A row of panels for each target, on one scale."""
    table = table.astype({"value": float})
    by_target = table.groupby("target", sort=False)
    columns = by_target.feature.nunique().max()
    has_legend = by_target["level"].nunique().max() > 1
    width = PANEL_WIDTH * max(columns, 2) + (LEGEND_WIDTH if has_legend else 0)
    figure = new_figure(width, PANEL_HEIGHT * len(by_target) + 0.4, "constrained")
    grid = figure.subplots(len(by_target), columns, sharey="row", squeeze=False)
    for axes, (target, curves) in zip(grid, by_target, strict=True):
        by_feature = curves.groupby("feature", sort=False)
        for panel, (feature, points) in zip(axes, by_feature, strict=False):
            _draw_feature(panel, points, color)
            panel.set_xlabel(shortened(feature))
        for unused in axes[len(by_feature) :]:
            unused.set_axis_off()
        levels = curves.level.unique()
        name = f"{target}={levels[0]}" if len(levels) == 1 and levels[0] else str(target)
        axes[0].set_ylabel(shortened(name, LONGEST_TARGET))
        if len(levels) > 1:
            last = axes[len(by_feature) - 1]
            last.legend(last.lines, map(_one_line, levels), loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8)
    return figure


def _draw_feature(panel: Axes, points: pd.DataFrame, color: str) -> None:
    by_level = points.groupby("level", sort=False)
    for index, (_, curve) in enumerate(by_level):
        own_color = COLORS[index] if len(by_level) > 1 else color
        areas = np.maximum(WHOLE_AREA * curve.share.to_numpy(float), LEAST_AREA)
        if curve["type"].iloc[0] == "category":
            _draw_categories(panel, curve, areas, own_color)
        else:
            _draw_numbers(panel, curve, areas, own_color, LINES[index % len(LINES)])
    panel.tick_params(labelsize=8)


def _draw_categories(panel: Axes, curve: pd.DataFrame, areas: np.ndarray, color: str) -> None:
    places = np.arange(len(curve))
    panel.plot(places, curve.prediction, ".", color=color, markersize=3)
    panel.scatter(places, curve.prediction, areas, color, linewidths=0)
    labels = [shortened(label, LONGEST_CATEGORY, lines=1) for label in curve.label]
    panel.set_xticks(places, labels)
    if max(map(len, labels)) * len(labels) > MOST_LEVEL_LETTERS:
        panel.set_xticks(places, labels, rotation=45, ha="right", rotation_mode="anchor")
    panel.set_xlim(-0.6, len(curve) - 0.4)
    panel.grid(axis="x", color="0.92")
    panel.set_axisbelow(True)


def _draw_numbers(panel: Axes, curve: pd.DataFrame, areas: np.ndarray, color: str, line: str) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    is_known = curve.value.notna().to_numpy()
    known = curve[is_known]
    places = known.value.to_numpy()
    if curve["type"].iloc[0] == "date":
        places = to_typed(places, "date", "s")
        locator = AutoDateLocator(minticks=2, maxticks=5)
        panel.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    else:
        panel.locator_params(axis="x", nbins=4)
    panel.plot(places, known.prediction, color=color, linewidth=1.2, linestyle=line)
    panel.scatter(places, known.prediction, areas[is_known], color, linewidths=0)
    if not is_known.all():  # a ring at the right edge
        edge = panel.get_yaxis_transform()
        gap = curve.prediction[~is_known].item()
        panel.scatter(
            [1], [gap], areas[~is_known] + LEAST_AREA, "none", edgecolors=color, transform=edge, clip_on=False
        )
        panel.update_datalim([(0, gap)], updatex=False)
        panel.margins(x=0.12)
        panel.set_title(f"○ {MISSING_VALUE}", loc="right", size=7, pad=2)
