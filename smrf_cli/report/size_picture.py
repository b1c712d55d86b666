"""A tree's error against its size."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from smrf_cli.report.figure import Picture, panels, series_style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_MARKED_SIZES = 32


def size_picture(name: str, title: str, table: pd.DataFrame, color: str) -> Picture:
    """Of a `per_target` model, the first target's is drawn, as its tree is."""
    drawn = table
    if "target" in table:
        target = table["target"].iloc[0]
        drawn = table[table["target"] == target]
        title = f"{title}, {target}"
    note = "Held-out errors are from the folds that chose the size, so the least of them is optimistic."
    return Picture(name, f"{title}: error against size", partial(_draw_sizes, drawn, color), note, table)


def _draw_sizes(table: pd.DataFrame, color: str) -> Figure:
    from matplotlib.ticker import MaxNLocator

    figure, (panel,) = panels(1, 4.5, 2.7)
    leaves = table["leaves"]
    held_out = table["held_out_error"].astype(float)
    spread = table["standard_error"].astype(float)
    marked = len(table) <= MOST_MARKED_SIZES
    panel.plot(leaves, held_out, label="Held out, ± 1 standard error", **series_style(0, marked, color=color))
    panel.fill_between(leaves, held_out - spread, held_out + spread, color=color, alpha=0.18, linewidth=0)
    panel.plot(leaves, table["training_error"].astype(float), label="Training", **series_style(1, marked, color="0.3"))
    for size in leaves[table["chosen"].astype(bool)]:
        label = f"Chosen: {size} {'leaf' if size == 1 else 'leaves'}"
        panel.axvline(size, color="black", linewidth=0.8, linestyle=":", label=label)
    panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    panel.set(xlabel="Leaves", ylabel="Relative squared error", ylim=(0, None))
    figure.legend(loc="outside lower center", ncols=3, fontsize=8, columnspacing=1.2, handlelength=1.6)
    return figure
