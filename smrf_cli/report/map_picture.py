"""Values at places, as maps: dots for scattered sites, and cells for a grid or a crowd."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.data.places import on_globe
from smrf_cli.report.figure import COLORS, new_figure, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_DOTS = 20_000
MOST_CELLS = 450  # along a side, which is about a map's pixels
PLACES_PER_CELL = 6  # on average, so that chance leaves few cells of a crowd empty
LEAST_FILLED = 0.05  # of a lattice, for its places to be taken for a grid
LATTICE_ROUNDING = 0.1  # of a step
MOST_COLUMNS = 4
MOST_LEVELS = 7  # in colours of their own
EXTREME = 0.005  # of the values at either end, which must not use up the colour scale
POINTS_PER_INCH = 72
# In inches, or in points.
SIDE = 3.0
LEAST_SIDE = 1.2
DOT_SIZES = (1.3, 7.0)
TITLE_LETTERS = 34
LEVEL_LETTERS = 20
OUTSIDE = "0.6"
OTHER_LEVELS = "#8C6D31"
BACKGROUND = "0.93"
COLOR_MAPS = {"value": "viridis", "doubt": "magma_r"}


class Layer(NamedTuple):
    """One map. Values that are no numbers are categories."""

    title: str
    values: pd.Series
    shows: Literal["value", "doubt"] = "value"
    outside: np.ndarray | None = None  # marks the rows that leave the training range, which are painted over


@dataclass(frozen=True)
class _Ground:
    """The spots that are coloured, each with the rows that lie in it."""

    spot_of_row: np.ndarray
    spots: np.ndarray  # a dot's place, or a cell's column and row
    low: np.ndarray
    high: np.ndarray
    cells: np.ndarray | None  # along each side; None for dots


def draw_maps(places: pd.DataFrame, by_target: Sequence[Sequence[Layer]]) -> Figure:
    """Each target's layers stand in a column. `places` has the two coordinates, and rows with gaps are left out."""
    is_placed = places.notna().all(axis=1).to_numpy()
    points, names, stretch = _projected(places[is_placed])
    ground = _ground(points, stretch)
    spans = (ground.high - ground.low) * [1, stretch]
    sides = np.maximum(SIDE * spans / spans.max(), LEAST_SIDE)
    width, height = sides
    padding = (sides * spans.max() / SIDE - spans) / [2, 2 * stretch]  # a transect still needs room for its scale
    xlim, ylim = zip(ground.low - padding, ground.high + padding, strict=True)
    depth = max(map(len, by_target))
    columns = min(len(by_target), MOST_COLUMNS)
    rows = depth * math.ceil(len(by_target) / columns)
    if len(by_target) == 1:  # side by side, as a page is shaped
        by_target = [[layer] for layer in by_target[0]]
        columns = depth
        rows = depth = 1
    figure = new_figure(columns * (width + 0.9) + 0.6, rows * (height + 0.6) + 0.5, "constrained")
    dot = _dot_size(ground.spots * [1, stretch] * SIDE * POINTS_PER_INCH / spans.max()) if ground.cells is None else 0
    for place, layers in enumerate(by_target):
        band, column = divmod(place, columns)
        for level, layer in enumerate(layers):
            axes = figure.add_subplot(rows, columns, (band * depth + level) * columns + column + 1)
            _draw_layer(axes, ground, layer._replace(values=layer.values[is_placed]), dot)
            if layer.outside is not None:
                _paint_over(axes, ground, layer.outside[is_placed], dot)
            axes.set(xlim=xlim, ylim=ylim, facecolor=BACKGROUND)
            axes.set_aspect(stretch)
            axes.set_title(shortened(layer.title, TITLE_LETTERS, lines=3), fontsize=9)
            axes.ticklabel_format(style="plain", useOffset=False)
            if on_globe(names, ground.low[None]):
                axes.xaxis.set_major_formatter(_longitude_text)
            axes.locator_params(axis="x", nbins=2 if width < SIDE / 1.5 else 4)
            axes.locator_params(axis="y", nbins=4)
            axes.tick_params(labelsize=7, labelleft=column == 0)
            axes.set_xlabel(names[0] if level == len(layers) - 1 else "", fontsize=8)
            axes.set_ylabel(names[1] if column == 0 else "", fontsize=8)
    if any(layer.outside is not None for layers in by_target for layer in layers):
        figure.supxlabel("Dark grey: a feature lies outside the range of the training data.", fontsize=8)
    return figure


def _projected(places: pd.DataFrame) -> tuple[np.ndarray, list[str], float]:
    """Eastings and northings, their names, and the length of a northward unit in eastward ones."""
    names = list(places.columns)
    points = places.to_numpy(float, copy=True)
    if (globe := on_globe(names, points)) is None:
        return points, names, 1.0
    points = points[:, list(globe)]
    if np.ptp(points[:, 0] % 360) < np.ptp(points[:, 0]) / 2:  # the places lie astride the date line
        points[:, 0] %= 360
    middle = np.clip((points[:, 1].min() + points[:, 1].max()) / 2, -80, 80)
    return points, [names[place] for place in globe], float(1 / np.cos(np.radians(middle)))


def _longitude_text(degrees: float, _position: float) -> str:
    return f"{degrees - 360 if degrees > 180 else degrees:.8g}"


def _ground(points: np.ndarray, stretch: float) -> _Ground:
    spot_of_row, distinct = pd.factorize(points[:, 0] + 1j * points[:, 1])
    places = np.column_stack([distinct.real, distinct.imag])
    low = places.min(axis=0)
    spans = np.ptp(places, axis=0)
    steps = _lattice_steps(places)
    if steps is not None:
        low = low - steps / 2
        cells = np.round(spans / steps) + 1
        merged = np.ceil(cells.max() / MOST_CELLS)  # whole cells, or their edges would show as stripes
        steps = steps * merged
        cells = np.ceil(cells / merged)
    elif len(places) > MOST_DOTS:
        steps = _crowd_step((places - low) * [1, stretch]) / np.array([1, stretch])
        cells = np.floor(spans / steps) + 1
    else:
        margin = 0.04 * (spans.max() or 1)
        return _Ground(spot_of_row, places, low - margin, low + spans + margin, None)
    columns, rows = np.minimum((points - low) // steps, cells - 1).astype(np.int64).T
    spot_of_row, used = pd.factorize(rows * int(cells[0]) + columns)
    spots = np.column_stack(np.divmod(used, int(cells[0]))[::-1])
    return _Ground(spot_of_row, spots, low, low + cells * steps, cells.astype(np.int64))


def _lattice_steps(places: np.ndarray) -> np.ndarray | None:
    """Along each axis, if the places are cells of one grid, and fill enough of it to be seen as such."""
    steps = []
    for values in map(np.unique, places.T):
        if len(values) < 3:
            return None
        gaps = np.diff(values)
        step = np.ptp(values) / np.round(gaps / np.median(gaps)).sum()
        offsets = (values - values[0]) / step
        if np.abs(offsets - np.round(offsets)).max() > LATTICE_ROUNDING:
            return None
        steps.append(step)
    cells = np.prod(np.ptp(places, axis=0) / steps + 1)
    return np.array(steps) if len(places) >= LEAST_FILLED * cells else None


def _crowd_step(offsets: np.ndarray) -> float:
    """The side of the smallest cells that hold enough places each."""
    step = offsets.max() / MOST_CELLS
    while len(offsets) < PLACES_PER_CELL * len(pd.unique((offsets // step) @ [1, MOST_CELLS + 1])):
        step *= 1.2
    return float(step)


def _dot_size(points: np.ndarray) -> float:
    """A diameter at which neighbours about touch. `points` are in typographic points."""
    from scipy.spatial import KDTree

    spacing = np.median(KDTree(points).query(points, 2)[0][:, 1])
    largest = DOT_SIZES[1]
    smallest = np.clip(
        SIDE * POINTS_PER_INCH / 3 / np.sqrt(len(points)), *DOT_SIZES
    )  # tight clusters must still be seen
    return float(np.clip(2 * spacing, min(smallest, largest), largest))


def _draw_layer(axes: Axes, ground: _Ground, layer: Layer, dot: float) -> None:
    from matplotlib.colors import ListedColormap
    from matplotlib.ticker import MaxNLocator

    style: dict[str, Any]
    if pd.api.types.is_numeric_dtype(layer.values) and not pd.api.types.is_bool_dtype(layer.values):
        numbers = pd.Series(layer.values.to_numpy(float, na_value=np.nan)).replace([np.inf, -np.inf], np.nan)
        values = numbers.groupby(ground.spot_of_row).mean().to_numpy()
        low, high, extend = _color_range(values[~np.isnan(values)])
        style = {"cmap": COLOR_MAPS[layer.shows], "vmin": low, "vmax": high}
        levels: list[str] = []
    else:
        values, levels = _commonest(layer.values, ground.spot_of_row)
        colors = [*COLORS[:MOST_LEVELS], OTHER_LEVELS][: len(levels)]
        style = {"cmap": ListedColormap(colors), "vmin": -0.5, "vmax": len(levels) - 0.5}
        extend = "neither"
    drawn = _paint(axes, ground, values, dot, style)
    bar = axes.figure.colorbar(drawn, cax=axes.inset_axes((1.04, 0, 0.05, 1)), extend=extend)
    bar.ax.tick_params(labelsize=7)
    if levels:
        bar.set_ticks(range(len(levels)), labels=[shortened(level, LEVEL_LETTERS, lines=1) for level in levels])
    elif pd.api.types.is_integer_dtype(layer.values):
        bar.set_ticks(MaxNLocator(integer=True))


def _paint_over(axes: Axes, ground: _Ground, marked: np.ndarray, dot: float) -> None:
    """The spots in which most rows are marked."""
    from matplotlib.colors import ListedColormap

    shares = np.bincount(ground.spot_of_row, marked) / np.bincount(ground.spot_of_row)
    _paint(axes, ground, np.where(shares > 0.5, 1, np.nan), dot, {"cmap": ListedColormap([OUTSIDE])})


def _paint(axes: Axes, ground: _Ground, values: np.ndarray, dot: float, style: dict[str, Any]) -> Any:
    """Spots without a value stay empty."""
    across, up = ground.spots.T
    if ground.cells is None:
        edge = 0.3 if dot > DOT_SIZES[1] / 2 else 0
        return axes.scatter(across, up, s=dot**2, c=values, lw=edge, edgecolors="0.3", rasterized=not edge, **style)
    image = np.full(ground.cells[::-1], np.nan)
    image[up, across] = values
    extent = (ground.low[0], ground.high[0], ground.low[1], ground.high[1])
    return axes.imshow(image, origin="lower", extent=extent, interpolation="nearest", **style)


def _color_range(values: np.ndarray) -> tuple[float, float, str]:
    """And the ends beyond which some values lie."""
    if not len(values):
        return 0, 1, "neither"
    low = np.quantile(values, EXTREME, method="lower")
    high = np.quantile(values, 1 - EXTREME, method="higher")
    if low == high:
        return values.min(), values.max(), "neither"
    ends = {(False, False): "neither", (True, False): "min", (False, True): "max", (True, True): "both"}
    return low, high, ends[bool(values.min() < low), bool(values.max() > high)]


def _commonest(categories: pd.Series, spot_of_row: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each spot's commonest level, and the levels. The rarest of many are taken together."""
    words = categories.astype(str)
    # Levels that are declared keep their colours, whichever of them occur.
    levels = sorted(map(str, categories.value_counts().index[:MOST_LEVELS]))
    codes = pd.Index(levels).get_indexer(words)
    if (codes < 0).any():
        codes[codes < 0] = len(levels)
        levels.append("(others)")
    counts = np.bincount(spot_of_row * len(levels) + codes, minlength=(spot_of_row.max() + 1) * len(levels))
    return counts.reshape(-1, len(levels)).argmax(axis=1).astype(float), levels
