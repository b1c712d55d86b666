"""A synthetic survey of trees on an island, with clustered sites. docs/generated-data.md describes it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

WIDTH = 60.0  # km
HEIGHT = 40.0
WAVES = 60  # in a random field
SITES_PER_CLUSTER = 10
CLUSTER_SPREAD = 0.6  # km
HIDDEN_EFFECT = 0.3  # the deviation, on a log scale, of what acts on a species in a neighbourhood and was not measured
SPECIES = ["oak", "beech", "pine", "willow"]

Field = Callable[[np.ndarray], np.ndarray]


class Survey(NamedTuple):
    """Each is named for its file."""

    sites: pd.DataFrame
    species: pd.DataFrame
    grid: pd.DataFrame  # the sites' columns for the whole island


def _field(scale: float, random: np.random.Generator) -> Field:
    """A sum of random waves, of variance 1 and with the covariance exp(-(distance / scale)^2 / 2)."""
    frequencies = random.normal(size=(2, WAVES)) / scale
    phases = random.uniform(0, 2 * np.pi, WAVES)
    return lambda places: np.sqrt(2 / WAVES) * np.cos(places @ frequencies + phases).sum(axis=1)


class _Island:
    def __init__(self, random: np.random.Generator) -> None:
        self._relief = _field(5, random)
        self._showers = _field(10, random)
        self._drainage = _field(2, random)
        self._rock = _field(7, random)
        self._roads = _field(4, random)

    def elevation(self, places: np.ndarray) -> np.ndarray:
        """Below 0 at sea."""
        from_centre = np.square(2 * places / [WIDTH, HEIGHT] - 1).sum(axis=1)
        return 900 * (0.8 - from_centre) + 170 * self._relief(places)

    def described(self, places: np.ndarray) -> pd.DataFrame:
        """Those of the places that are on land."""
        places = places[self.elevation(places) > 0]
        elevation = self.elevation(places)
        eastward = places[:, 0] / WIDTH
        return pd.DataFrame(
            {
                "x": places[:, 0].round(3),
                "y": places[:, 1].round(3),
                "elevation": elevation.round(),
                "rainfall": (1300 + 0.4 * elevation - 700 * eastward + 100 * self._showers(places)).round(),
                "wetness": (1 / (1 + np.exp(elevation / 500 - 0.5 - self._drainage(places)))).round(2),
                "bedrock": np.where(self._rock(places) > 0, "limestone", "granite"),
                "road_distance": (2 * np.abs(self._roads(places))).round(2),
            }
        )


def _expected(sites: pd.DataFrame) -> np.ndarray:
    """Each species' basal area, in square metres a hectare. None depends on the roads."""

    def niche(column: str, best: float, width: float) -> pd.Series:
        return np.exp(-(((sites[column] - best) / width) ** 2) / 2)

    on_limestone = sites["bedrock"] == "limestone"
    oak = 24 * niche("elevation", 150, 220) * (1 - 0.6 * sites["wetness"])
    beech = 22 * niche("rainfall", 1350, 220) * np.where(on_limestone, 1, 0.4)
    pine = 26 * niche("elevation", 850, 280) * np.where(on_limestone, 0.4, 1)
    willow = 18 * niche("wetness", 0.9, 0.2)
    return np.column_stack([oak, beech, pine, willow])


def generate_survey(sites: int, cell: float, seed: int) -> Survey:
    """The island is the same for one seed, however many the sites and cells."""
    of_island, of_sites = np.random.default_rng(seed).spawn(2)
    island = _Island(of_island)
    hidden = [_field(2.5, of_island) for _ in SPECIES]

    clusters: list[pd.DataFrame] = []
    while sum(map(len, clusters)) < sites:
        centre = of_sites.uniform(0, [WIDTH, HEIGHT])
        clusters.append(island.described(of_sites.normal(centre, CLUSTER_SPREAD, (SITES_PER_CLUSTER, 2))))
    visited = pd.concat([each for each in clusters if len(each)], ignore_index=True).head(sites)
    visited.insert(0, "site", [f"S{number:04}" for number in range(1, sites + 1)])

    places = visited[["x", "y"]].to_numpy()
    means = _expected(visited) * np.exp(HIDDEN_EFFECT * np.column_stack([field(places) for field in hidden]))
    # With a scale of 1/2, the variance is half the mean, so rich sites are the noisy ones.
    species = pd.DataFrame(of_sites.gamma(2 * means, 1 / 2).round(1), columns=SPECIES)
    species.insert(0, "site", visited["site"])

    eastings, northings = np.meshgrid(np.arange(cell / 2, WIDTH, cell), np.arange(cell / 2, HEIGHT, cell))
    grid = island.described(np.column_stack([eastings.ravel(), northings.ravel()]))
    return Survey(visited, species, grid)
