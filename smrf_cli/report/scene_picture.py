"""Drawing an explained scene."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import cycle, zip_longest
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from smrf_cli.models.description import SHAPE_MARKERS, DrawnObject, Explanation
from smrf_cli.report.figure import COLORS, LINES, MARKERS, panels
from smrf_cli.report.structure_picture import draw_structure
from smrf_cli.report.track_picture import draw_tracks

LINK_COLOR = "0.45"
PLAIN_FILL = "0.6"
MORE_FILLS = ["#999933", "#882255", "#44AA99", "#DDCC77", "#332288", "#AA4499", "#88CCEE", "#661100"]  # Paul Tol's
# Markers' areas, in square points.
PLAIN_AREA = 70
SMALLEST_AREA = 25
LARGEST_AREA = 230
RING_AREA = 440
MOST_FULL_SIZED = 60  # objects in a scene; more share the area that these would take
LEAST_SCALE = 0.02  # of a marker's area
CROWD_RING_FACTOR = 4  # times its object's area, for a ring without a name
FAINT = 0.6  # the opacity of a crowd's unmarked objects, where some are marked
TALLY_COLORS = ("black", "#CC0000", "#0033CC")
MOST_LEGEND_ENTRIES = 24
TITLE_CHARACTERS = 50  # that fit in a line above a panel
CAPTION_CHARACTERS = 70  # and under it
CAPTION_LINE_INCHES = 0.15


def draw_explanations(scenes: Sequence[Explanation]) -> Figure:
    captions = [_caption(scene) for scene in scenes]
    figure, axes = panels(len(scenes), 4.6, 4.2 + CAPTION_LINE_INCHES * max(map(len, captions)))
    objects = [each for scene in scenes for each in scene.objects]
    fills = _styles(((each.fill_name, each.fill) for each in objects), COLORS + MORE_FILLS)
    markers = _styles(((each.marker_name, SHAPE_MARKERS.get(each.shape, "")) for each in objects), MARKERS)
    notes = {note for scene in scenes for note in scene.link_notes}
    lines: dict[str, Any] = dict(zip(sorted(notes), LINES, strict=False)) if len(notes) <= len(LINES) else {}
    for panel, scene, caption in zip(axes, scenes, captions, strict=True):
        if scene.structure:
            draw_structure(panel, scene)
        else:
            _draw_links(panel, scene, lines)
            own_fills = [fills.get(each.fill_name, each.fill or PLAIN_FILL) for each in scene.objects]
            draw_tracks(panel, scene, own_fills)
            _draw_objects(panel, scene, own_fills, [markers.get(each.marker_name, "o") for each in scene.objects])
            _draw_tallies(panel, scene)
            _draw_marks(panel, scene)
            _draw_regions(panel, scene)
        _frame(panel, scene)
        panel.annotate("\n".join(caption), (0, 0), (0, -34), "axes fraction", "offset points", va="top", size=7.5)
    entries: dict[str, Patch | Line2D] = {name: Patch(facecolor=fill, edgecolor="0.2") for name, fill in fills.items()}
    entries |= {name: Line2D([], [], color="0.4", linestyle="", marker=marker) for name, marker in markers.items()}
    entries |= {f"link: {note}": Line2D([], [], color=LINK_COLOR, linestyle=line) for note, line in lines.items()}
    if scenes[0].sized_by:
        entries[f"larger marker: greater {scenes[0].sized_by}"] = Line2D([], [], linestyle="")
    if 0 < len(entries) <= MOST_LEGEND_ENTRIES:
        columns = min(3 * len(axes) - 1, 6)
        figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=columns)
    return figure


def _styles(wishes: Iterable[tuple[str, str]], stock: Sequence[str]) -> dict[str, str]:
    """By name: the style that it wishes for, or else the next that is free."""
    wished = dict(sorted(wish for wish in set(wishes) if wish[0]))
    free = cycle([each for each in stock if each not in wished.values()] or stock)
    return {name: style or next(free) for name, style in wished.items()}


def _caption(scene: Explanation) -> list[str]:
    wrapper = textwrap.TextWrapper(CAPTION_CHARACTERS, subsequent_indent="    ")
    return [line for condition in scene.conditions for line in wrapper.wrap(condition)]


def _draw_links(panel: Axes, scene: Explanation, lines: dict[str, str]) -> None:
    """A link's note is shown by its kind of line if it has one, and otherwise written on it."""
    links = set(scene.links)
    segments = []
    styles = []
    for (source, target), note in zip_longest(scene.links, scene.link_notes):
        ends = scene.objects[source].path[-1:] + scene.objects[target].path[-1:]
        if not ends or (source > target and (target, source) in links):
            continue
        segments.append(ends)
        styles.append(lines.get(note, "-"))
        if note and not lines:
            x, y = np.mean(ends, axis=0)
            panel.text(x, y, note, ha="center", va="center", size=6, color="0.3", zorder=2)
    if segments:
        width = np.sqrt(_scale(scene))
        panel.add_collection(LineCollection(segments, colors=LINK_COLOR, linewidths=width, linestyles=styles, zorder=1))


def _scale(scene: Explanation) -> float:
    """Of its markers' areas."""
    return float(np.clip(MOST_FULL_SIZED / max(len(scene.objects), 1), LEAST_SCALE, 1) ** 0.75)


def _draw_objects(panel: Axes, scene: Explanation, fills: list[str], markers: list[str]) -> None:
    """All of one marker at once, since a crowd has thousands."""
    scale = _scale(scene)
    unmarked = FAINT if scale < 1 and any(each.mark for each in scene.objects) else 1.0
    for marker in sorted(set(markers)):
        chosen = [index for index, each in enumerate(scene.objects) if each.path and markers[index] == marker]
        objects = [scene.objects[index] for index in chosen]
        if not objects:
            continue
        x, y = np.transpose([each.path[-1] for each in objects])
        panel.scatter(
            x,
            y,
            s=[scale * _area(each) for each in objects],
            c=[to_rgba(fills[index], 1.0 if scene.objects[index].mark else unmarked) for index in chosen],
            marker=marker,
            edgecolors="0.2",
            linewidths=0.5 if scale == 1 else 0,
            zorder=3,
        )
    for each in scene.objects:
        if each.path and (scale == 1 or each.mark):
            _draw_details(panel, each)


def _area(drawn: DrawnObject) -> float:
    return PLAIN_AREA if drawn.size is None else SMALLEST_AREA + drawn.size * (LARGEST_AREA - SMALLEST_AREA)


def _draw_details(panel: Axes, drawn: DrawnObject) -> None:
    x, y = drawn.path[-1]
    if drawn.heading:
        panel.quiver(x, y, *drawn.heading, color="0.3", scale=13, width=0.005)
    if drawn.note:
        panel.annotate(
            drawn.note, (x, y), (0, -12), textcoords="offset points", ha="center", va="top", size=6.5, color="0.3"
        )


def _draw_tallies(panel: Axes, scene: Explanation) -> None:
    """Rings around the objects that are counted, where they are too many to name."""
    if len(scene.named_objects) == sum(bool(each.mark) for each in scene.objects):
        return
    counted = [each for each in scene.objects if each.path and each.tally]
    area = min(CROWD_RING_FACTOR * PLAIN_AREA * _scale(scene), RING_AREA)
    for tally, color in zip(sorted({each.tally for each in counted}), cycle(TALLY_COLORS)):
        x, y = np.transpose([each.path[-1] for each in counted if each.tally == tally])
        panel.scatter(x, y, s=area, facecolors="none", edgecolors=color, linewidths=0.5, label=tally, zorder=4)
        panel.legend(loc="upper right", fontsize=7.5, frameon=True)


def _draw_marks(panel: Axes, scene: Explanation) -> None:
    """Each name stands on the side away from the other marked objects, which are often close."""
    marked = [each for each in scene.named_objects if each.path]
    for each in marked:
        x, y = each.path[-1]
        middle = np.mean([other.path[-1][0] for other in marked])
        side = -1 if x < middle else 1
        panel.scatter(x, y, s=RING_AREA, facecolors="none", edgecolors="black", linewidths=1.3, zorder=4)
        alignment = "right" if side < 0 else "left"
        panel.annotate(
            each.mark, (x, y), (4 * side, 12), textcoords="offset points", ha=alignment, weight="bold", zorder=5
        )


def _draw_regions(panel: Axes, scene: Explanation) -> None:
    for index, (region, color) in enumerate(zip(scene.regions, cycle(COLORS))):
        outline = Path.make_compound_path(*(Path(ring, closed=True) for ring in region.outlines))
        panel.add_patch(PathPatch(outline, facecolor=color, edgecolor="none", alpha=0.2, zorder=0))
        corner = 0.02, 0.98 - 0.05 * index
        panel.annotate(f"shaded: {region.caption}", corner, xycoords="axes fraction", color=color, va="top")


def _frame(panel: Axes, scene: Explanation) -> None:
    if scene.star:
        panel.scatter(*scene.star, s=220, c="black", marker="*", zorder=4)
    panel.set_title(textwrap.fill(scene.title, TITLE_CHARACTERS))
    if scene.axes:
        x_label, y_label = scene.axes
        panel.set(xlabel=x_label, ylabel=y_label)
    else:
        panel.set(xticks=[], yticks=[], frame_on=False)
    panel.set_aspect("equal", "datalim")
    panel.use_sticky_edges = False
    panel.margins(0.18 if scene.axes else 0.08)
