"""What moves each target's prediction: bars for the features, and their response curves."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from smrf_cli.data.typing.dates import to_typed
from smrf_cli.models.description import MISSING_VALUE, FindingKind
from smrf_cli.report.figure import COLORS, LETTER_WIDTH, LINES, Picture, level_colors, new_figure, panels, shortened
from smrf_cli.report.subjects import Fit

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_BAR_PANELS = 12
LONGEST_NAME = 28
LONGEST_TARGET = 20  # on each of two lines
LONGEST_CATEGORY = 14
MOST_LEVEL_LETTERS = 30  # of all categories in a panel, past which they are slanted
# In inches. The curves are laid out by these, since `train` draws them and matplotlib's own layout is slow.
PANEL_WIDTH = 2.15
PANEL_HEIGHT = 1.45
LEFT_MARGIN = 1.1
TOP_MARGIN = 0.22  # above each row, for a mark of gaps or an axis's power of ten
LABEL_HEIGHT = 0.6
SLANTED_LETTER_HEIGHT = 0.07
COLUMN_GAP = 0.25
LEGEND_KEY_WIDTH = 0.6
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
    width = LEFT_MARGIN + columns * (PANEL_WIDTH + COLUMN_GAP) + max(_legend_width(curves) for _, curves in by_target)
    heights = [TOP_MARGIN + PANEL_HEIGHT + _label_height(curves) for _, curves in by_target]
    figure = new_figure(width, sum(heights))
    tops = np.cumsum(heights[::-1])[::-1] - TOP_MARGIN
    for top, (target, curves) in zip(tops, by_target, strict=True):
        axes: list[Axes] = []
        for column, (feature, points) in enumerate(curves.groupby("feature", sort=False)):
            box = (LEFT_MARGIN + column * (PANEL_WIDTH + COLUMN_GAP), top - PANEL_HEIGHT, PANEL_WIDTH, PANEL_HEIGHT)
            panel = figure.add_axes(tuple(box / np.tile(figure.get_size_inches(), 2)), sharey=axes[0] if axes else None)
            _draw_feature(panel, points, color)
            panel.set_xlabel(shortened(feature))
            panel.yaxis.set_visible(not axes)
            axes.append(panel)
        levels = curves.level.unique()
        name = f"{target}={levels[0]}" if len(levels) == 1 and levels[0] else str(target)
        axes[0].set_ylabel(shortened(name, LONGEST_TARGET))
        if len(levels) > 1:
            last = axes[-1]
            names = map(_one_line, levels)
            last.legend(last.lines, names, loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8, markerscale=3)
    return figure


def _legend_width(curves: pd.DataFrame) -> float:
    levels = curves.level.unique()
    return LEGEND_KEY_WIDTH + LETTER_WIDTH * max(len(_one_line(level)) for level in levels) if len(levels) > 1 else 0


def _label_height(curves: pd.DataFrame) -> float:
    """The room under a target's panels."""
    by_feature = curves[curves["type"] == "category"].groupby("feature").label
    names = [_category_names(labels.drop_duplicates()) for _, labels in by_feature]
    longest = max((len(name) for each in names if _are_slanted(each) for name in each), default=0)
    return LABEL_HEIGHT + SLANTED_LETTER_HEIGHT * longest


def _category_names(labels: pd.Series) -> list[str]:
    return [shortened(label, LONGEST_CATEGORY, lines=1) for label in labels]


def _are_slanted(names: list[str]) -> bool:
    return max(map(len, names)) * len(names) > MOST_LEVEL_LETTERS


def _draw_feature(panel: Axes, points: pd.DataFrame, color: str) -> None:
    by_level = points.groupby("level", sort=False)
    colors = level_colors(len(by_level)) if len(by_level) > 1 else [color]
    for index, (own_color, (_, curve)) in enumerate(zip(colors, by_level, strict=True)):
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
    labels = _category_names(curve.label)
    panel.set_xticks(places, labels)
    if _are_slanted(labels):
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
