"""What coordinates mean: which columns look like them, and whether they are degrees on the globe."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smrf_cli.data.typing.identifiers import name_words

_LONGITUDE = r"lon|long|lng|(decimal)?longitude"
_LATITUDE = r"lat|(decimal)?latitude"
_PLANE_AXES = {"x": "y", "xcoord": "ycoord", "utmx": "utmy", "easting": "northing", "utme": "utmn"}
# Beside these, x and y are a place; beside other words, as in `force_x`, they may be anything.
_PLACE_WORDS = {"utm", "coord", "coords", "coordinate", "point", "site", "plot", "centroid", "map", "m", "km"}
MOST_LATITUDE = 90
MOST_LONGITUDE = 360


class Globe(NamedTuple):
    """The positions of two columns."""

    longitude: int
    latitude: int

    def beyond(self, values: np.ndarray) -> np.ndarray:
        """The cells that cannot be degrees."""
        limits = np.where(np.arange(2) == self.latitude, MOST_LATITUDE, MOST_LONGITUDE)
        return np.abs(values) > limits

    def points(self, values: np.ndarray) -> np.ndarray:
        """On the unit sphere, where the date line is no border and a degree of longitude shrinks towards the poles."""
        longitude = np.radians(values[:, self.longitude] % 360)
        latitude = np.radians(values[:, self.latitude])
        radius = np.cos(latitude)
        return np.column_stack([radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)])


def on_globe(names: Sequence[str], values: np.ndarray) -> Globe | None:
    """Longitude and latitude, in either order. Projected coordinates sometimes keep those names, but not the range."""
    for globe in (Globe(0, 1), Globe(1, 0)):
        if _other_words(names[globe.longitude], _LONGITUDE) is None:
            continue
        if _other_words(names[globe.latitude], _LATITUDE) is not None:
            known = values[~np.isnan(values).any(axis=1)]
            return None if 2 * globe.beyond(known).any(axis=1).sum() > len(known) else globe
    return None


def _other_words(name: str, axis: str) -> tuple[str, ...] | None:
    """None unless one word of the name is the axis."""
    words = name_words(name)
    others = tuple(word for word in words if not re.fullmatch(axis, word))
    return others if len(others) == len(words) - 1 else None


def coordinate_pairs(names: Sequence[str]) -> list[list[str]]:
    """Names that differ only in their axis, the eastward one first. With a z, x and y are rather sizes or forces."""

    def along(axis: str) -> dict[tuple[str, ...], str]:
        return {others: name for name in names if (others := _other_words(name, axis)) is not None}

    pairs = []
    for first, second in [(_LONGITUDE, _LATITUDE), *_PLANE_AXES.items()]:
        northward = along(second)
        for others, name in along(first).items():
            is_doubtful = first == "x" and (not _PLACE_WORDS.issuperset(others) or others in along("z"))
            if others in northward and not is_doubtful:
                pairs.append([name, northward[others]])
    return pairs
