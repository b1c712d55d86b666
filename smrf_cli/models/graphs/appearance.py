"""Which attribute a picture shows by which means. Those that the concept uses come first."""

from collections.abc import Collection, Iterable

import numpy as np

from smrf_cli.engine.smrf.kernels.companions import SAMPLE_TIME
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.models.description import SHAPE_MARKERS, DrawnObject
from smrf_cli.models.graphs.colours import SWATCHES, full_scale, hex_code
from smrf_cli.models.graphs.encoding import decode
from smrf_cli.models.graphs.layout import lay_out
from smrf_cli.models.graphs.schema import FROM_LINKS, LINKS, ON_LINKS, SAMPLES, AttributeSchema, GraphSchema

SIZE_WORDS = ("size", "radius", "diameter", "area")
MOST_NOTED_OBJECTS = 30  # in a graph; more notes would hide each other
MOST_NOTED_COLUMNS = 3


class Appearance:
    def __init__(
        self, schema: GraphSchema, scenes: Scenes, readable: list[AttributeSchema], used: Collection[str]
    ) -> None:
        self._schema = schema
        self._scenes = scenes
        own = [each for each in readable if not each.of_scene]
        self._free = sorted(own, key=lambda each: each.name not in used)
        planar = [each for each in self._free if each.kind in ("vector", "track") and not each.is_colour]
        places = [each for each in planar if each.name in schema.positions]
        self.plane = self._take(places or [each for each in planar if each.width > 1])
        categories = [each for each in self._free if each.kind == "category"]
        numbers = [each for each in self._free if each.kind == "vector" and each.width == 1]
        self._fill = self._take(each for each in self._free if each in schema.colours)
        self._marker = self._take(each for each in categories if each in schema.shapes)
        self._fill = self._fill or self._take(categories)
        self._marker = self._marker or self._take(each for each in categories if each.name in used)
        self.size = self._take(each for each in numbers if each.name.lower() in SIZE_WORDS)
        self._heading = self._take(each for each in self._free if each.kind == "angle")
        # A size can be compared with its neighbours', but not read, so it gets a note too.
        noted = [*self._free, self.size, self.plane if self.plane and self.plane.width > 2 else None]
        legible = [each for each in noted if each and each.kind != "track" and len(each.columns) <= MOST_NOTED_COLUMNS]
        self._noted = [each for each in legible if each.name in used and each.view not in FROM_LINKS]  # links are drawn
        self._on_links = [
            each for each in schema.attributes if each.kind in ON_LINKS and each.columns and each.name in used
        ]

    def _take(self, candidates: Iterable[AttributeSchema]) -> AttributeSchema | None:
        """The first that nothing shows yet."""
        taken = next((each for each in candidates if each in self._free), None)
        if taken:
            self._free.remove(taken)
        return taken

    def _cells(self, attribute: AttributeSchema) -> np.ndarray:
        return self._scenes.values[:, self._schema.layout[attribute.name].columns]

    def objects(self, graph: int) -> list[DrawnObject]:
        rows = self._scenes.objects_of(np.array([graph]))
        drawn = [DrawnObject(path=path.tolist()) for path in self._paths(rows)]
        if self.plane and self.plane.kind == "track":
            for each, samples in zip(drawn, self._samples(rows), strict=True):
                each.times = samples[np.isfinite(self.in_plane(samples)).all(axis=1), SAMPLE_TIME].tolist()
        if self._fill and self._fill.is_colour:
            channels = self._cells(self._fill)
            for each, rgb in zip(drawn, channels[rows] / full_scale(channels), strict=True):
                each.fill = hex_code(rgb)
        elif self._fill:
            for each, level in zip(drawn, self._levels(self._fill, rows), strict=True):
                each.fill = SWATCHES.get(level.lower(), "")
                each.fill_name = f"{self._fill.name}: {level}"
        if self._marker:
            for each, level in zip(drawn, self._levels(self._marker, rows), strict=True):
                each.shape = level.lower() if level.lower() in SHAPE_MARKERS else ""
                each.marker_name = f"{self._marker.name}: {level}"
        if self.size:
            for each, share in zip(drawn, _shares(self._cells(self.size)[:, 0])[rows].tolist(), strict=True):
                each.size = None if np.isnan(share) else share
        if self._heading:
            for each, (cosine, sine) in zip(drawn, self._cells(self._heading)[rows].tolist(), strict=True):
                each.heading = None if np.isnan(cosine) else (cosine, sine)
        if len(rows) <= MOST_NOTED_OBJECTS:
            for each, row in zip(drawn, rows, strict=True):
                each.note = "\n".join(self.value_words(attribute, row) for attribute in self._noted)
        return drawn

    def value_words(self, attribute: AttributeSchema, row: int) -> str:
        return f"{attribute.name} {_words(attribute, self._cells(attribute)[row])}"

    def link_notes(self, graph: int) -> list[str]:
        """In the order of the objects' runs of links."""
        rows = self._scenes.objects_of(np.array([graph]))
        if not self._on_links or len(rows) > 2 * MOST_NOTED_OBJECTS:
            return []
        layout = self._schema.layout
        return [
            ", ".join(_words(each, link[layout[each.name].columns]) for each in self._on_links)
            for run in self._links(rows)
            for link in run
        ]

    def _links(self, rows: np.ndarray) -> list[np.ndarray]:
        return [self._scenes.links[start:end] for start, end in self._scenes.values[rows, LINKS].astype(int)]

    def _samples(self, rows: np.ndarray) -> list[np.ndarray]:
        return [self._scenes.samples[start:end] for start, end in self._scenes.values[rows, SAMPLES].astype(int)]

    def _levels(self, attribute: AttributeSchema, rows: np.ndarray) -> list[str]:
        return [
            "missing" if np.isnan(code) else decode(attribute, code[None])[0]
            for code in self._cells(attribute)[rows, 0]
        ]

    def _paths(self, rows: np.ndarray) -> list[np.ndarray]:
        """(times, 2) for each object. Without a plane, the links lay them out."""
        if self.plane is None:
            targets = [run[:, 0].astype(int) - rows[0] for run in self._links(rows)]
            return list(lay_out(targets)[:, None])
        if self.plane.kind == "track":
            paths = [self.in_plane(samples) for samples in self._samples(rows)]
        else:
            paths = list(self.in_plane(self._scenes.values[rows])[:, None])
        return [path[np.isfinite(path).all(axis=1)] for path in paths]

    def in_plane(self, rows: np.ndarray) -> np.ndarray:
        """Of the objects' values, or of tracks' samples."""
        assert self.plane is not None
        cells = rows[:, self._schema.layout[self.plane.name].columns][:, :2]
        return np.pad(cells, ((0, 0), (0, 2 - cells.shape[1])))


def _words(attribute: AttributeSchema, cells: np.ndarray) -> str:
    values = ["missing"] if np.isnan(cells).any() else decode(attribute, cells)
    return ", ".join(each if isinstance(each, str) else f"{each:.3g}" for each in values)


def _shares(values: np.ndarray) -> np.ndarray:
    """Of the range, from 0 to 1."""
    low = np.nanmin(values, initial=np.inf)
    span = np.nanmax(values, initial=-np.inf) - low
    return (values - low) / span if span > 0 else np.full(len(values), np.nan)
