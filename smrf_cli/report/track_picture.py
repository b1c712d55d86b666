"""Drawing tracks, with their direction and their times."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from smrf_cli.models.description import DrawnObject, Explanation

MOST_TIMED_TRACKS = 4  # in a scene with more, only the marked ones have their times written
MOST_PLAIN_TRACKS = 12  # in a scene with more, the unmarked ones are faint
FAINT = 0.3  # opacity
ARROW_SHARES = (1 / 3, 2 / 3)  # of a track's length, at which its arrows stand
RUNG_COLOR = "0.55"
TIME_SIZE = 6.5  # points


def draw_tracks(panel: Axes, scene: Explanation, fills: Sequence[str]) -> None:
    """`fills` has a colour for each object. A track begins at a hollow dot, and ends at its object's marker."""
    tracks = [(each, fill) for each, fill in zip(scene.objects, fills, strict=True) if len(each.path) > 1]
    if not tracks:
        return
    paths = [np.array(each.path) for each, _ in tracks]
    colors = [fill for _, fill in tracks]
    is_plain = [bool(each.mark) or len(tracks) <= MOST_PLAIN_TRACKS for each, _ in tracks]
    opacities = np.where(is_plain, 1.0, FAINT)
    lines = LineCollection(paths, colors=colors, linewidths=1.2)
    lines.set_alpha(opacities.tolist())
    panel.add_collection(lines)
    x, y = np.transpose([path[0] for path in paths])
    panel.scatter(x, y, s=16, facecolors="white", edgecolors=colors, linewidths=0.8, zorder=2)
    for (each, fill), path, plain in zip(tracks, paths, is_plain, strict=True):
        if plain:
            _draw_arrows(panel, path, fill)
        if each.times and (each.mark or len(tracks) <= MOST_TIMED_TRACKS) and plain:
            _write_times(panel, each)
    _draw_rungs(panel, scene)


def _draw_arrows(panel: Axes, path: np.ndarray, fill: str) -> None:
    steps = np.diff(path, axis=0)
    covered = np.cumsum(np.linalg.norm(steps, axis=1))
    if not covered[-1]:
        return
    for index in np.unique(np.searchsorted(covered, covered[-1] * np.array(ARROW_SHARES))):
        arrow = {"arrowstyle": "-|>", "color": fill, "shrinkA": 0, "shrinkB": 0, "linewidth": 0, "mutation_scale": 14}
        panel.annotate("", path[index] + steps[index] / 2, path[index], arrowprops=arrow)


def _write_times(panel: Axes, drawn: DrawnObject) -> None:
    first, *_, last = drawn.times
    write = partial(panel.annotate, textcoords="offset points", size=TIME_SIZE, color="0.3", zorder=5)
    write(f"t = {last:.3g}", drawn.path[-1], (13, 0), va="center")
    if drawn.path[0] != drawn.path[-1]:
        write(f"t = {first:.3g}", drawn.path[0], (0, -5), ha="center", va="top")


def _draw_rungs(panel: Axes, scene: Explanation) -> None:
    if not scene.rungs:
        return
    ends = [(rung.start, rung.end) for rung in scene.rungs]
    panel.add_collection(LineCollection(ends, colors=RUNG_COLOR, linewidths=0.7, linestyles="dotted", zorder=1))
    deciding = {rung.note: rung for rung in scene.rungs if rung.note}
    for rung in deciding.values():
        panel.plot(*np.transpose([rung.start, rung.end]), color="black", linewidth=1, zorder=2)
    key = "\n".join(["dotted: at the same time", *(f"black: {note}" for note in deciding)])
    panel.annotate(key, (0.02, 0.02), xycoords="axes fraction", size=TIME_SIZE + 1, color="0.3")
