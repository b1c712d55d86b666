"""Drawing an explained scene."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from smrf_cli.models.description import Explanation
from smrf_cli.report.figure import COLORS, MARKERS, panels

NAMED = ("red", "green", "blue", "yellow", "orange", "purple")  # categories drawn in their own colour


def draw_explanations(scenes: Sequence[Explanation]) -> Figure:
    captions = [
        [line for each in scene.conditions for line in textwrap.wrap(each, 66, subsequent_indent="    ")]
        for scene in scenes
    ]
    figure, axes = panels(len(scenes), 4.6, 4.2 + 0.15 * max(map(len, captions)))
    categories = sorted({category for scene in scenes for category in scene.categories})
    marks = {}
    for panel, scene, caption in zip(axes, scenes, captions, strict=True):
        colors = _colors(scene, categories)
        for first, second in scene.links:
            panel.plot(
                *np.transpose([scene.paths[first][-1], scene.paths[second][-1]]), color="0.7", linewidth=0.8, zorder=1
            )
        for index, (path, color) in enumerate(zip(scene.paths, colors, strict=True)):
            category = scene.categories[index] if scene.categories else ""
            marker = MARKERS[categories.index(category) % len(MARKERS)] if category else "o"
            panel.plot(*path.T, color=color, linewidth=1.2, marker=".", markersize=3)
            marks[category] = panel.scatter(
                path[-1, 0], path[-1, 1], 70, [color], marker=marker, edgecolors="0.2", linewidths=0.5, zorder=3
            )
        _annotate(panel, scene)
        panel.set(title=scene.title, xlabel=scene.axes[0], ylabel=scene.axes[1])
        panel.set_aspect("equal", "datalim")
        panel.annotate("\n".join(caption), (0, 0), (0, -34), "axes fraction", "offset points", va="top", size=7.5)
    if categories and len(categories) <= 24:
        figure.legend(
            [marks[each] for each in categories], categories, loc="outside lower center", ncols=min(8, 4 * len(axes))
        )
    return figure


def _colors(scene: Explanation, categories: list[str]) -> list:
    if scene.colors is not None:
        return list(
            np.nan_to_num(scene.colors / (255 if np.nanmax(scene.colors, initial=0) > 2 else 1), nan=0.5).clip(0, 1)
        )
    if scene.categories:
        return [each if each in NAMED else COLORS[categories.index(each) % len(COLORS)] for each in scene.categories]
    return ["0.6"] * len(scene.paths)


def _annotate(panel: Axes, scene: Explanation) -> None:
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
    if scene.headings is not None:
        places = np.array([path[-1] for path in scene.paths]).reshape(-1, 2)
        panel.quiver(*places.T, *scene.headings.T, color="0.3", scale=13, width=0.005)
    for index, text in scene.marks.items():
        x, y = scene.paths[index][-1]
        panel.scatter(x, y, 260, facecolors="none", edgecolors="black", linewidths=1.5, zorder=4)
        panel.annotate(text, (x, y), (11, -3), textcoords="offset points", weight="bold", zorder=5)
    if scene.star is not None:
        panel.scatter(scene.star[0], scene.star[1], 220, "black", marker="*", zorder=4)
    panel.use_sticky_edges = False
    panel.margins(0.12)
