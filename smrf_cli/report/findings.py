"""What models found besides predictions: rankings, similarities, choices, and the series in their leaves."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from smrf_cli.experiment.results import Run
from smrf_cli.models.description import Node
from smrf_cli.report.figure import COLORS, Picture, file_stem, panels
from smrf_cli.report.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_RANKED, MOST_LEAVES = 20, 24


def findings(runs: list[Run]) -> Iterator[Table | Picture]:
    for run in runs:
        folder = "findings" if run.command == "train" else "fold_findings"
        for name, model, record in run.models_to_show():
            for kind, finding in record.findings.items():
                table, stem = finding.frame(), file_stem(folder, name, f"{model}.{kind}")
                title = f"{name}, {model}: {kind.replace('_', ' ')}"
                if kind == "ranking":
                    yield Picture(stem, title, partial(_draw_ranking, table.head(MOST_RANKED)), points=table)
                elif kind != "diversity" or run.command == "train":  # after cv it is among the scores
                    yield Table.of(stem, title, table, sum(dtype.kind == "O" for dtype in table.dtypes))
            for root in list(record.trees.values())[:1]:
                if leaves := [leaf for leaf in _leaves(root, []) if leaf[1].series][:MOST_LEAVES]:
                    title = f"{name}, {model}: each leaf's prototype among some of its series"
                    yield Picture(file_stem(folder, name, f"{model}.series"), title, partial(_draw_series, leaves))


def _draw_ranking(table: pd.DataFrame) -> Figure:
    measures = [column for column in table.columns[1:] if column != "standard_error"]
    figure, axes = panels(len(measures), 4, 0.5 + 0.17 * len(table))
    for panel, measure in zip(axes, measures, strict=True):
        errors = table["standard_error"] if measure == "permutation" else None
        panel.barh(range(len(table)), table[measure], xerr=errors, color=COLORS[0], error_kw={"linewidth": 0.8})
        panel.set_yticks(range(len(table)), [str(name)[:40] for name in table.iloc[:, 0]])
        label = {"permutation": "Relative rise in out-of-bag error when permuted"}.get(measure, f"Share of {measure}")
        panel.set(xlabel=label.replace("_", " "), ylim=(len(table) - 0.4, -0.6))
    return figure


def _leaves(node: Node, path: list[str]) -> Iterator[tuple[list[str], Node]]:
    if not node.children:
        yield path, node
    for child in node.children:
        yield from _leaves(child, [*path, f"{node.text[:34]}: {child.answer}"])


def _draw_series(leaves: list[tuple[list[str], Node]]) -> Figure:
    figure, axes = panels(len(leaves), 2.8, 2.4, most_columns=4)
    for panel, (path, leaf) in zip(axes, leaves, strict=True):
        prototype, *members = np.array(leaf.series, float)
        panel.plot(np.transpose(members), color="0.7", linewidth=0.6)
        panel.plot(prototype, color=COLORS[1], linewidth=2)
        panel.set_title("\n".join([*(["..."] if len(path) > 4 else []), *path[-4:], leaf.detail]), size=7.5)
        panel.set_xlabel("Time step")
        if panel is not axes[0]:
            panel.sharey(axes[0])
    points = np.concatenate([np.array(leaf.series, float).ravel() for _, leaf in leaves])
    low, high = np.nanquantile(points, [0.002, 0.998])  # one wild series would flatten all the others
    axes[0].set_ylim(low - 0.1 * (high - low) - 1e-9, high + 0.1 * (high - low) + 1e-9)
    return figure
