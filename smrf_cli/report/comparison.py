"""Rank tests over data sets, and critical-difference diagrams."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from smrf_cli.errors import abridge
from smrf_cli.evaluation.metrics import DIRECTIONS, title_of
from smrf_cli.evaluation.rank_tests import ALPHA, SHUFFLES, Comparison, compare
from smrf_cli.experiment.results import Run
from smrf_cli.report.figure import Picture, new_figure
from smrf_cli.report.palette import Palette
from smrf_cli.report.summary import at_size
from smrf_cli.report.table import ReportTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEAST_DATASETS = 3
MOST_MODELS = 30  # that a diagram can name
LEAST_COVERAGE = 0.75  # the share of the data sets that a model needs, since the test loses those that it lacks

# The diagram's layout. Across, in inches:
AXIS_WIDTH = 4
CHARACTER_WIDTH = 0.075
RANK_CHARACTERS = 11  # that a model's rank and the spaces add to its name
# Down, in lines of text from the axis:
LINE_INCHES = 0.24
HEADROOM = 3
FIRST_BAR = 0.4
FIRST_NAME = 0.5  # where there are no bars
BAR_SPACING = 0.45


def comparisons(runs: list[Run]) -> Iterator[ReportTable | Picture]:
    """One for each metric that enough data sets share. Data sets are the blocks, never folds."""
    scores = pd.concat([at_size(run.record, run.record.compare_at) for run in runs])
    metrics = {name: dataset.metric for run in runs for name, dataset in run.record.datasets.items()}
    main_scores = scores[scores["metric"] == scores["dataset"].map(metrics)]
    for metric, metric_scores in main_scores.groupby("metric", sort=False):
        every = metric_scores.pivot_table("value", "dataset", "model", sort=False)
        common = every.loc[:, every.notna().mean() >= LEAST_COVERAGE]
        merits = DIRECTIONS[metric] * common.dropna()
        if len(merits) < LEAST_DATASETS or not 2 <= merits.shape[1] <= MOST_MODELS:
            continue

        found = compare(merits)
        sizes = metric_scores["trees"].dropna().unique()
        title = f"Mean ranks by {title_of(metric)}" + (f" at {sizes[0]} trees" if len(sizes) == 1 else "")
        note = _note(found, len(merits))
        if incomplete := [*every.index.difference(merits.index), *every.columns.difference(merits.columns)]:
            note += f" Left out as incomplete: {abridge(incomplete, 20)}."
        test = {
            "friedman_chi_square": found.statistic,
            "friedman_p": found.p_value,
            "critical_difference": found.critical_difference,
        }
        ranks = found.mean_ranks.rename("mean_rank").rename_axis("model").reset_index()
        yield Picture(f"critical_difference_{metric}", title, partial(_diagram, found, Palette(runs)), note)
        table = ReportTable.of(f"ranks_{metric}", title, ranks, note=note)
        table.numbers = ranks.assign(datasets=len(merits), **test)
        yield table
        yield ReportTable.of(f"pairs_{metric}", f"Pairs of models by {title_of(metric)}", found.pairs, label_columns=2)


def _note(found: Comparison, datasets: int) -> str:
    models = len(found.mean_ranks)
    method = "exact" if found.exact else f"from {SHUFFLES:,} shuffles"
    note = (
        f"Friedman test over N = {datasets} data sets and k = {models} models: chi-square = {found.statistic:.2f}, "
        f"p = {found.p_value:.3g} ({method}). Nemenyi's test at alpha = {ALPHA} tells apart mean ranks that differ "
        f"by more than {found.critical_difference:.2f}; bars join models that it cannot tell apart."
    )
    if found.critical_difference >= models - 1:
        note += " No ranks could differ by more: there are too few data sets."
    return note


def _cliques(found: Comparison) -> list[tuple[int, int]]:
    """The first and last place of each longest run of models that the table of pairs does not tell apart."""
    alike = found.pairs.loc[found.pairs["nemenyi_p"] > ALPHA, "better"].value_counts()
    cliques: list[tuple[int, int]] = []
    for first, model in enumerate(found.mean_ranks.index):
        last = first + alike.get(model, 0)
        if last > first and (not cliques or last > cliques[-1][1]):
            cliques.append((first, last))
    return cliques


def _diagram(found: Comparison, palette: Palette) -> Figure:
    ranks = found.mean_ranks.to_numpy()
    count = len(ranks)
    critical = found.critical_difference
    cliques = _cliques(found)
    overhang = 0.01 * (count - 1)  # or the bar of tied models would have no length
    first_line = FIRST_NAME + BAR_SPACING * len(cliques)
    names_on_left = (count + 1) // 2
    bottom = first_line + names_on_left
    margin = CHARACTER_WIDTH * (max(map(len, found.mean_ranks.index)) + RANK_CHARACTERS)
    width = AXIS_WIDTH + 2 * margin
    figure = new_figure(width, LINE_INCHES * (bottom + HEADROOM))
    axes = figure.add_axes((margin / width, 0, AXIS_WIDTH / width, 1), xlim=(1, count), ylim=(bottom, -HEADROOM))
    axes.set_axis_off()
    line: dict[str, Any] = {"color": "black", "linewidth": 0.8, "clip_on": False}
    axes.plot([1, count], [0, 0], **line)
    for rank in range(1, count + 1):
        axes.plot([rank, rank], [0, -0.25], **line)
        axes.text(rank, -0.4, str(rank), ha="center")
    axes.plot([1, 1 + critical], [-1.7, -1.7], marker="|", **line)
    axes.text(1, -2.1, f"critical difference {critical:.2f}")
    for place, (model, rank) in enumerate(found.mean_ranks.items()):
        left = place < names_on_left
        level = first_line + (place if left else count - 1 - place)
        edge = 1 - 2 * overhang if left else count + 2 * overhang
        axes.plot([rank, rank, edge], [0, level, level], color=palette.color(model), linewidth=1.3, clip_on=False)
        axes.text(edge, level, f" {model} ({rank:.2f}) ", ha="right" if left else "left", va="center")
    for level, (first, last) in enumerate(cliques):
        ends = [ranks[first] - overhang, ranks[last] + overhang]
        axes.plot(ends, [FIRST_BAR + BAR_SPACING * level] * 2, color="0.15", linewidth=3, clip_on=False)
    return figure
