"""Drawing an explained scene."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from smrf_cli.models.description import Explanation
from smrf_cli.report.figure import COLORS, MARKERS, panels

COLOR_WORDS = ("red", "green", "blue", "yellow", "orange", "purple")  # categories drawn in their own colour
BYTE_COLORS_ABOVE = 2  # noise may take a channel of 0 to 1 a little past 1, but not this far
MOST_LEGEND_ENTRIES = 24
CAPTION_CHARACTERS = 66  # that fit in a line under a panel
CAPTION_LINE_INCHES = 0.15


def draw_explanations(scenes: Sequence[Explanation]) -> Figure:
    captions = [_caption(scene) for scene in scenes]
    figure, axes = panels(len(scenes), 4.6, 4.2 + CAPTION_LINE_INCHES * max(map(len, captions)))
    categories = sorted({category for scene in scenes for category in scene.categories})
    marks = {}
    for panel, scene, caption in zip(axes, scenes, captions, strict=True):
        marks.update(_draw_objects(panel, scene, categories))
        _draw_regions(panel, scene)
        _annotate(panel, scene)
        x_label, y_label = scene.axes
        panel.set(title=scene.title, xlabel=x_label, ylabel=y_label)
        panel.set_aspect("equal", "datalim")
        panel.annotate("\n".join(caption), (0, 0), (0, -34), "axes fraction", "offset points", va="top", size=7.5)
    if 0 < len(categories) <= MOST_LEGEND_ENTRIES:
        handles = [marks[category] for category in categories]
        figure.legend(handles, categories, loc="outside lower center", ncols=min(8, 4 * len(axes)))
    return figure


def _caption(scene: Explanation) -> list[str]:
    wrapper = textwrap.TextWrapper(CAPTION_CHARACTERS, subsequent_indent="    ")
    return [line for condition in scene.conditions for line in wrapper.wrap(condition)]


def _draw_objects(panel: Axes, scene: Explanation, categories: list[str]) -> dict[str, Artist]:
    """Returns a mark of each category, for the legend."""
    for first, second in scene.links:
        ends = np.array([scene.paths[first][-1], scene.paths[second][-1]])
        panel.plot(*ends.T, color="0.7", linewidth=0.8, zorder=1)
    marks: dict[str, Artist] = {}
    for index, (path, color) in enumerate(zip(scene.paths, _colors(scene, categories), strict=True)):
        category = scene.categories[index] if scene.categories else ""
        marker = MARKERS[categories.index(category) % len(MARKERS)] if category else "o"
        panel.plot(*path.T, color=color, linewidth=1.2, marker=".", markersize=3)
        x, y = path[-1]
        marks[category] = panel.scatter(
            x, y, s=70, c=[color], marker=marker, edgecolors="0.2", linewidths=0.5, zorder=3
        )
    return marks


def _colors(scene: Explanation, categories: list[str]) -> list:
    if scene.colors is not None:
        full_scale = 255 if np.nanmax(scene.colors, initial=0) > BYTE_COLORS_ABOVE else 1
        return list(np.nan_to_num(scene.colors / full_scale, nan=0.5).clip(0, 1))
    if scene.categories:
        return [
            each if each in COLOR_WORDS else COLORS[categories.index(each) % len(COLORS)] for each in scene.categories
        ]
    return ["0.6"] * len(scene.paths)


def _draw_regions(panel: Axes, scene: Explanation) -> None:
    for index, region in enumerate(scene.regions):
        if region.ratios.min() < 1:
            # Only the region's own part of the grid is drawn, since all that is drawn widens the view.
            rows, columns = (slice(max(each.min() - 1, 0), each.max() + 2) for each in np.nonzero(region.ratios < 1))
            part = region.x[columns], region.y[rows], region.ratios[rows, columns]
            panel.contourf(*part, [-1, 1], colors=[COLORS[index]], alpha=0.2, zorder=0)
            corner = 0.02, 0.98 - 0.05 * index
            panel.annotate(
                f"shaded: region of {region.variable}", corner, xycoords="axes fraction", color=COLORS[index], va="top"
            )


def _annotate(panel: Axes, scene: Explanation) -> None:
    if scene.headings is not None:
        places = np.array([path[-1] for path in scene.paths]).reshape(-1, 2)
        panel.quiver(*places.T, *scene.headings.T, color="0.3", scale=13, width=0.005)
    for index, text in scene.marks.items():
        x, y = scene.paths[index][-1]
        panel.scatter(x, y, s=260, facecolors="none", edgecolors="black", linewidths=1.5, zorder=4)
        panel.annotate(text, (x, y), (11, -3), textcoords="offset points", weight="bold", zorder=5)
    if scene.star is not None:
        panel.scatter(scene.star[0], scene.star[1], s=220, c="black", marker="*", zorder=4)
    panel.use_sticky_edges = False
    panel.margins(0.12)
