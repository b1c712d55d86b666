"""Pictures of generated data."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from smrf_cli.report.figure import COLORS, MARKERS, new_figure, panels

CHANNELS = ["color_r", "color_g", "color_b"]
SHOWN = 5  # of each label


def draw_scenes(objects: pd.DataFrame) -> Figure:
    figure = new_figure(2 * SHOWN, 4.4, "constrained")
    extent = objects[["position_x", "position_y"]].to_numpy()
    limits = min(extent.min(), 0) - 0.06, max(extent.max(), 1) + 0.06
    for row, (label, word) in enumerate([(1, "positive"), (0, "negative")]):
        names = objects.loc[objects["label"] == label, "graph"].unique()[:SHOWN]
        for column, name in enumerate(names, 1):
            scene = objects[objects["graph"] == name]
            axes = figure.add_subplot(2, SHOWN, row * SHOWN + column, aspect="equal")
            for _, track in scene.groupby("object") if "object" in scene else ():
                axes.plot(track["position_x"], track["position_y"], color=track[CHANNELS].to_numpy()[0], zorder=0)
            scene = scene.drop_duplicates("object", keep="last") if "object" in scene else scene
            places = scene["position_x"], scene["position_y"]
            axes.scatter(*places, 110, scene[CHANNELS].to_numpy(), edgecolors="0.2", linewidths=0.5)
            if "heading" in scene:
                axes.quiver(
                    *places, np.cos(np.radians(scene["heading"])), np.sin(np.radians(scene["heading"])), scale=7
                )
            axes.set(title=f"{name}: {word}", xlim=limits, ylim=limits, xticks=[], yticks=[])
            axes.spines[:].set_visible(True)
    return figure


def draw_rows(rows: pd.DataFrame) -> Figure:
    """The first target against the first two features that matter; for series, a few of them."""
    figure, (axes,) = panels(1, 5.5, 4)
    rows, signals = rows.head(1000), sorted(rows.filter(like="signal_"))
    if "t0" in rows:
        axes.plot(rows.filter(regex=r"^t\d").head(12).to_numpy().T, linewidth=1)
        axes.set(xlabel="Time step", title="The first series")
        return figure
    target = rows["y1"] if "y1" in rows else rows["classes"].str.contains(r"\bc1\b").rename("class c1")
    x, y = (rows[name] for name in [*signals, *signals][:2])
    if target.dtype.kind == "f":
        figure.colorbar(axes.scatter(x, y, 12, target), label=target.name)
    else:
        for index, (level, members) in enumerate(target.groupby(target)):
            axes.scatter(x[members.index], y[members.index], 12, COLORS[index], marker=MARKERS[index], label=str(level))
        figure.legend(title=target.name, loc="outside right upper")
    axes.set(xlabel=x.name, ylabel=y.name)
    return figure
