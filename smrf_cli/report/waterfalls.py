"""A row's contributions, as steps from the base to its score."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from smrf_cli.models.description import BASE, LIMITS, OTHERS
from smrf_cli.report.figure import FALLING, LETTER_WIDTH, RISING, new_figure, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_COLUMNS = 3
LABEL_WIDTH = 40  # letters
LABEL_LINES = 3
LONGEST_VALUE = 20
LONGEST_NUMBER = 12  # without an exponent
MARGIN = 0.3  # on either side, for the bars' numbers, as a share of their reach
# In inches.
CHART_WIDTH = 2.8
LINE_HEIGHT = 0.13
BAR_GAP = 0.11
TITLE_HEIGHT = 0.85


def draw_waterfalls(charts: dict[str, list[pd.DataFrame]], note: str) -> Figure:
    """By the title of a row, the lines of each of its targets."""
    listed = [(title, lines, _steps(lines)) for title, of_row in charts.items() for lines in of_row]
    per_row = max(map(len, charts.values()))
    columns = min(per_row if per_row > 1 else len(listed), MOST_COLUMNS)
    rows = math.ceil(len(listed) / columns)
    labels = [label.split("\n") for _, _, steps in listed for label in steps.index]
    widest = max((len(line) for label in labels for line in label), default=len(BASE))
    bar_height = BAR_GAP + LINE_HEIGHT * max(map(len, labels), default=1)
    most_bars = max(len(steps) for _, _, steps in listed) + 2
    width = columns * (CHART_WIDTH + LETTER_WIDTH * widest)
    note_lines = textwrap.wrap(note, int(width / LETTER_WIDTH))
    height = rows * (TITLE_HEIGHT + bar_height * most_bars) + LINE_HEIGHT * (len(note_lines) + 1)
    figure = new_figure(width, height, "constrained")
    for place, (title, lines, steps) in enumerate(listed, 1):
        panel = figure.add_subplot(rows, columns, place)
        _draw_steps(panel, lines.contribution.iloc[0], steps)
        panel.set_ylim(most_bars - 0.4, -0.6)
        panel.set_title(
            f"{shortened(title, LABEL_WIDTH, 1)}\n{shortened(lines.target.iloc[0], LABEL_WIDTH, 1)}", size=9
        )
    figure.supxlabel("\n".join(note_lines), size=7.5, color="0.35")
    return figure


def _steps(lines: pd.DataFrame) -> pd.Series:
    """By their labels: those after the base, which is the first line, the largest first."""
    steps = lines.iloc[1:]
    steps = steps.iloc[np.lexsort((-steps.contribution.abs(), steps.feature == OTHERS, steps.feature == LIMITS))]
    labels = [_label(*each) for each in zip(steps.feature, steps["value"], strict=True)]
    return pd.Series(steps.contribution.to_numpy(), labels, float)


def _label(feature: str, value: str | float) -> str:
    name = shortened(feature, LABEL_WIDTH, LABEL_LINES)
    if not isinstance(value, str):
        return name
    number = pd.to_numeric(value, errors="coerce")
    is_fraction = pd.notna(number) and "." in value
    text = _number(number, abs(number) / 10) if is_fraction else shortened(value, LONGEST_VALUE, 1)
    ending = f"at {text}" if ", per " in feature else f"= {text}"  # a linear term names more than its feature
    return f"{name}\n{ending}" if len(name.split("\n")[-1] + ending) > LABEL_WIDTH else f"{name} {ending}"


def _number(value: float, reach: float, sign: str = "") -> str:
    """To the third digit of `reach`, without zeros at the end."""
    decimals = max(2 - math.floor(math.log10(reach)), 0) if 0 < reach < math.inf else 3
    if round(value, decimals) == 0:
        return "0"
    text = f"{value:{sign}.{decimals}f}"
    if len(text) > LONGEST_NUMBER:
        return f"{value:{sign}.3g}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _draw_steps(panel: Axes, base: float, steps: pd.Series) -> None:
    totals = base + np.append(0, steps.cumsum())
    reach = float(np.ptp(totals)) or abs(base) or 1.0
    places = np.arange(1, len(totals))
    bars = panel.barh(places, steps, 0.66, totals[:-1], color=[RISING if step > 0 else FALLING for step in steps])
    panel.bar_label(bars, [_number(step, reach, "+") for step in steps], padding=2, size=7.5)
    panel.vlines(totals, np.arange(len(totals)), np.arange(len(totals)) + 1, color="0.55", linewidth=0.6, zorder=0)
    for place, total, weight in [(0, base, "normal"), (len(totals), totals[-1], "bold")]:
        panel.plot(total, place, "o", color="black", markersize=4)
        panel.annotate(
            _number(total, reach),
            (total, place),
            (5, 0),
            textcoords="offset points",
            va="center",
            weight=weight,
            size=8,
        )
    panel.set_yticks(range(len(totals) + 1), [BASE, *steps.index, "prediction"], size=8)
    panel.set_xlim(totals.min() - MARGIN * reach, totals.max() + MARGIN * reach)
    panel.tick_params(axis="y", length=0)
    panel.tick_params(axis="x", labelsize=8)
    panel.locator_params(axis="x", nbins=4)
    panel.spines["left"].set_visible(False)
