"""What models found besides predictions: rankings, similarities, choices, and the series in their leaves."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.experiment.results import ModelRecord, Run
from smrf_cli.models.description import HOW_TO_READ_RULES, FindingKind, Node
from smrf_cli.report.cards import Range
from smrf_cli.report.figure import LETTER_WIDTH, NAME_WIDTH, SENTENCE_WIDTH, Picture, panels, shortened
from smrf_cli.report.responses import curves_picture, sensitivity_picture
from smrf_cli.report.subjects import Fit, fits_of
from smrf_cli.report.table import ReportTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# What stays legible in one picture.
MOST_RANKED = 20
MOST_SERIES_PANELS = 24
MOST_PATH_STEPS = 4
TITLE_WIDTH = 42

SERIES_MARGIN = 0.1  # as a share of their range


class Leaf(NamedTuple):
    path: list[str]  # each question on the way, with its answer
    node: Node


def findings(runs: list[Run]) -> Iterator[ReportTable | Picture]:
    for _, fit in fits_of(runs):
        # These are slow to draw, and wait for the report.
        waiting = [FindingKind.SENSITIVITY, *([] if fit.command == "train" else [FindingKind.RESPONSES])]
        yield from finding_items(fit, [kind for kind in fit.record.findings if kind not in waiting])
        yield from series_pictures(fit)


def finding_items(fit: Fit, kinds: Iterable[str]) -> Iterator[ReportTable | Picture]:
    """Of those kinds that the fit has."""
    for kind in (kind for kind in kinds if kind in fit.record.findings):
        table = fit.record.findings[kind].frame()
        stem = fit.finding_stem(kind)
        title = f"{fit.model}: {kind.replace('_', ' ')}"
        if kind == FindingKind.RANKING:
            yield Picture(stem, title, partial(_draw_ranking, table.head(MOST_RANKED), fit.color), points=table)
        elif kind == FindingKind.SENSITIVITY:
            yield sensitivity_picture(fit)
        elif kind == FindingKind.RESPONSES:
            yield curves_picture(fit)
        elif kind == FindingKind.RULES_IN_BRIEF:
            rules = ReportTable.of(stem, "All its terms", table, len(table.columns), HOW_TO_READ_RULES)
            yield replace(rules, keeps_order=True)
        elif kind in (FindingKind.SIZES, FindingKind.RULE_EFFECTS):
            continue  # they are drawn beside their model
        elif kind != FindingKind.DIVERSITY or fit.command == "train":  # after cv it is among the scores
            text_columns = [place for place, dtype in enumerate(table.dtypes, 1) if dtype.kind == "O"]
            yield ReportTable.of(stem, title, table, max(text_columns, default=0))


def series_pictures(fit: Fit) -> Iterator[Picture]:
    if leaves := _series_leaves(fit.record):
        title = f"{fit.model}: each leaf's prototype among some of its series"
        yield Picture(fit.finding_stem("series"), title, partial(_draw_series, leaves, fit.color))


def _draw_ranking(table: pd.DataFrame, color: str) -> Figure:
    name_column, *others = table.columns
    measures = [column for column in others if column != "standard_error"]
    names = [shortened(name, SENTENCE_WIDTH + NAME_WIDTH, lines=1) for name in table[name_column]]
    name_width = LETTER_WIDTH * max(map(len, names), default=0)
    figure, axes = panels(len(measures), 3.5 + name_width / len(measures), 0.5 + 0.17 * len(table))
    for panel, measure in zip(axes, measures, strict=True):
        errors = table["standard_error"] if measure == "permutation" else None
        panel.barh(range(len(table)), table[measure], xerr=errors, color=color, error_kw={"linewidth": 0.8})
        panel.set_yticks(range(len(table)), names if panel is axes[0] else [""] * len(names))
        label = {"permutation": "Relative rise in out-of-bag error when permuted"}.get(measure, f"Share of {measure}")
        panel.set(xlabel=label.replace("_", " "), ylim=(len(table) - 0.4, -0.6))
    return figure


def _series_leaves(record: ModelRecord) -> list[Leaf]:
    """Of the model's first tree."""
    if not record.trees:
        return []
    root = next(iter(record.trees.values()))
    with_series = (leaf for leaf in _leaves(root, []) if leaf.node.series)
    return list(islice(with_series, MOST_SERIES_PANELS))


def _leaves(node: Node, path: list[str]) -> Iterator[Leaf]:
    if not node.children:
        yield Leaf(path, node)
    for child in node.children:
        yield from _leaves(child, [*path, f"{node.text}: {child.answer}"])


def _draw_series(leaves: list[Leaf], color: str) -> Figure:
    figure, axes = panels(len(leaves), 2.8, 2.4, most_columns=4)
    for panel, leaf in zip(axes, leaves, strict=True):
        prototype, *members = np.array(leaf.node.series, float)
        panel.plot(np.transpose(members), color="0.7", linewidth=0.6)
        panel.plot(prototype, color=color, linewidth=2)
        steps = leaf.path
        if len(steps) > MOST_PATH_STEPS:
            steps = ["...", *steps[-MOST_PATH_STEPS:]]
        name = f"Leaf {leaf.node.number} " if leaf.node.number else ""
        lines = [line for step in steps for line in textwrap.wrap(step, TITLE_WIDTH)]
        panel.set_title("\n".join([*lines, name + leaf.node.detail]), size=7.5)
        panel.set_xlabel("Time step")
        if panel is not axes[0]:
            panel.sharey(axes[0])
    low, high = Range.of(leaf.node for leaf in leaves)
    margin = SERIES_MARGIN * (high - low)
    axes[0].set_ylim(low - margin, high + margin)
    return figure
