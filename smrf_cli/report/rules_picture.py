"""What the leading terms of a sum of rules do to each target."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from smrf_cli.models.description import FindingKind
from smrf_cli.report.figure import LETTER_WIDTH, Picture, new_figure, shortened
from smrf_cli.report.subjects import Fit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TERM_WIDTH = 55  # letters
TERM_LINES = 3
ALL_PANELS = 6.5  # inches, at most
PANEL_WIDTH = 2.6
TICK_PLACE = 0.55  # of the way from 0 to a panel's edge
HOW_TO_READ = (
    "What each of the leading terms adds to a prediction, in the target's units or as a probability. "
    "Of many targets, these are the ones that the terms move most."
)


def rules_pictures(fit: Fit) -> Iterator[Picture]:
    if finding := fit.record.findings.get(FindingKind.RULE_EFFECTS):
        draw = partial(_draw, finding.frame(), fit.color)
        yield Picture(fit.finding_stem(FindingKind.RULE_EFFECTS), "What the terms add", draw, HOW_TO_READ)


def _draw(table: pd.DataFrame, color: str) -> Figure:
    by_target = table.groupby("target", sort=False)
    _, first = next(iter(by_target))
    terms = [shortened(term, TERM_WIDTH, TERM_LINES) for term in first["term"]]
    lines = max(term.count("\n") for term in terms) + 1
    widest = max(len(line) for term in terms for line in term.split("\n"))
    width = min(PANEL_WIDTH, ALL_PANELS / len(by_target))
    figure = new_figure(0.3 + LETTER_WIDTH * widest + width * len(by_target), 0.9 + (0.1 + 0.125 * lines) * len(terms))
    figure.set_layout_engine("constrained")
    (axes,) = figure.subplots(1, len(by_target), sharey=True, squeeze=False)
    for panel, (target, rows) in zip(axes, by_target, strict=True):
        panel.barh(range(len(terms)), rows["effect"], height=0.6, color=color)
        panel.axvline(0, color="0.2", linewidth=0.8)
        reach = 1.1 * rows["effect"].abs().max() or 1
        panel.set(xlim=(-reach, reach), axisbelow=True)
        panel.set_title(shortened(target, int(width / LETTER_WIDTH) - 2, TERM_LINES), size=8.5)
        tick = float(f"{TICK_PLACE * reach:.1g}")
        panel.set_xticks([-tick, tick], [f"{-tick:+g}", f"{tick:+g}"])
        panel.tick_params(axis="y", length=0)
        panel.tick_params(axis="x", labelsize=7)
        panel.spines["left"].set_visible(False)
        panel.grid(axis="y", color="0.92")
    axes[0].set_yticks(range(len(terms)), terms)
    axes[0].set_ylim(len(terms) - 0.5, -0.5)
    return figure
