"""Pictures of generated data."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from smrf_cli.data.generators.survey import Survey
from smrf_cli.models.description import SHAPE_MARKERS
from smrf_cli.report.figure import COLORS, MARKERS, new_figure, panels
from smrf_cli.report.map_picture import Layer, draw_maps

CHANNELS = ["color_r", "color_g", "color_b"]
SCENES_SHOWN = 5  # of each label
ROWS_SHOWN = 1000
SERIES_SHOWN = 12
MARGIN = 0.06  # around the scenes, so that no object is cut
AREA_PER_SIZE = 36  # square points, in a scene of the unit square
NIGHT_SHADE = "0.85"


def draw_scenes(objects: pd.DataFrame) -> Figure:
    figure = new_figure(2 * SCENES_SHOWN, 4.4, "constrained")
    extent = objects[["position_x", "position_y"]].to_numpy()
    limits = min(extent.min(), 0) - MARGIN, max(extent.max(), 1) + MARGIN
    for row, (label, word) in enumerate([(1, "positive"), (0, "negative")]):
        names = objects.loc[objects["label"] == label, "graph"].unique()[:SCENES_SHOWN]
        for column, name in enumerate(names, 1):
            axes = figure.add_subplot(2, SCENES_SHOWN, row * SCENES_SHOWN + column, aspect="equal")
            scene = objects[objects["graph"] == name]
            if "shape" in scene:
                _draw_shapes(axes, scene, side=max(extent.max(), 1))
            else:
                _draw_scene(axes, scene)
            axes.set(title=f"{name}: {word}", xlim=limits, ylim=limits, xticks=[], yticks=[])
            axes.spines[:].set_visible(True)
    return figure


def _draw_shapes(axes: Axes, scene: pd.DataFrame, side: float) -> None:
    for shape, alike in scene.groupby("shape"):
        places = alike["position_x"], alike["position_y"]
        areas = AREA_PER_SIZE * alike["size"] / side**2
        marker = SHAPE_MARKERS[str(shape)]
        axes.scatter(*places, s=areas, c=alike["color"].tolist(), marker=marker, edgecolors="0.2", linewidths=0.5)
    if (scene["light"] == "night").all():
        axes.set_facecolor(NIGHT_SHADE)


def _draw_scene(axes: Axes, scene: pd.DataFrame) -> None:
    if "object" in scene:  # then each has a row for each time, and is drawn where its track ends
        for _, track in scene.groupby("object"):
            axes.plot(track["position_x"], track["position_y"], color=track[CHANNELS].to_numpy()[0], zorder=0)
        scene = scene.drop_duplicates("object", keep="last")
    places = scene["position_x"], scene["position_y"]
    axes.scatter(*places, s=110, c=scene[CHANNELS].to_numpy(), edgecolors="0.2", linewidths=0.5)
    if "heading" in scene:
        angles = np.radians(scene["heading"])
        axes.quiver(*places, np.cos(angles), np.sin(angles), scale=7)


def draw_survey(survey: Survey) -> Figure:
    figure = draw_maps(survey.grid[["x", "y"]], [[Layer("Elevation, and the sites", survey.grid["elevation"])]])
    figure.axes[0].scatter(survey.sites["x"], survey.sites["y"], s=4, c="white", edgecolors="black", linewidths=0.3)
    return figure


def draw_rows(rows: pd.DataFrame) -> Figure:
    """The first target against the first two features that matter; for series, a few of them."""
    figure, (axes,) = panels(1, 5.5, 4)
    rows = rows.head(ROWS_SHOWN)
    if "t0" in rows:
        axes.plot(rows.filter(regex=r"^t\d").head(SERIES_SHOWN).to_numpy().T, linewidth=1)
        axes.set(xlabel="Time step", title="The first series")
        return figure
    target = rows["y1"] if "y1" in rows else rows["classes"].str.contains(r"\bc1\b").rename("class c1")
    signals = sorted(rows.filter(like="signal_"))
    x = rows[signals[0]]
    y = rows[signals[1]] if len(signals) > 1 else x
    if target.dtype.kind == "f":
        figure.colorbar(axes.scatter(x, y, s=12, c=target), label=target.name)
    else:
        for index, (level, members) in enumerate(target.groupby(target)):
            places = x[members.index], y[members.index]
            axes.scatter(*places, s=12, c=COLORS[index], marker=MARKERS[index], label=str(level))
        figure.legend(title=target.name, loc="outside right upper")
    axes.set(xlabel=x.name, ylabel=y.name)
    return figure
