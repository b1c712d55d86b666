"""Objects that have a row for each time, and the figures that sum up their course."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import OBJECT, TIME, Graphs
from smrf_cli.data.formats.frames import frame_table
from smrf_cli.data.reading.graph_columns import hours_since_start
from smrf_cli.data.typing.categories import category_name
from smrf_cli.engine.smrf.attributes import AttributeKind
from smrf_cli.errors import InputError


class Tracks:
    """Which rows make up each object. Without time, each row is one."""

    def __init__(self, graphs: Graphs, timed: bool) -> None:
        rows = graphs.objects
        owners = graphs.owners
        self.timed = timed
        self._rows = rows
        self.order = np.arange(len(rows))
        self.starts = np.arange(len(rows) + 1)
        self.times = np.zeros(len(rows))
        if timed and len(rows):
            self._join_rows(owners)
        self.owners = owners[self.order[self.starts[:-1]]]
        self.graph_starts = np.searchsorted(self.owners, np.arange(len(graphs) + 1))

    def _join_rows(self, owners: np.ndarray) -> None:
        """Order the rows by track and then by time."""
        rows = self._rows
        times = hours_since_start(frame_table(rows[[TIME]]), owners).to_numpy() if TIME in rows else None
        if times is None or np.isnan(times).any():
            raise InputError("Tracks need a column `time` with a number or a date on every row. Add it.")
        members = np.zeros(len(rows), int)
        if OBJECT in rows:
            members, _ = pd.factorize(rows[OBJECT], use_na_sentinel=False)
        tracks, _ = pd.factorize(owners * (members.max() + 1) + members)
        self.order = np.lexsort((times, tracks))
        # Time counts from each graph's start, so that a concept holds whenever it happens.
        self.times = (times - pd.Series(times).groupby(owners).transform("min").to_numpy())[self.order]
        self.starts = np.concatenate([[0], np.cumsum(np.bincount(tracks))])
        if ((np.diff(self.times) == 0) & (np.diff(tracks[self.order]) == 0)).any():
            raise InputError("A track has two rows for one time. Tell the objects apart in a column `object`.")

    def __len__(self) -> int:
        return len(self.owners)

    @cached_property
    def names(self) -> np.ndarray:
        """From the column `object`, or else each object's position in its graph, from 0."""
        if OBJECT in self._rows:
            return np.array(
                list(map(category_name, self._rows[OBJECT].to_numpy(object)[self.order[self.starts[:-1]]])), object
            )
        return (np.arange(len(self)) - self.graph_starts[self.owners]).astype(str).astype(object)


class Course:
    """One attribute along every track, passing over its gaps. Each figure is (tracks, columns)."""

    def __init__(self, tracks: Tracks, values: np.ndarray) -> None:
        known = ~np.isnan(values[tracks.order]).any(axis=1)
        self.values = values[tracks.order][known]
        self.times = tracks.times[known][:, None]
        self._count = len(tracks)
        self._owners = np.repeat(np.arange(len(tracks)), np.diff(tracks.starts))[known]

    def _reduce(self, values: np.ndarray, how: str) -> np.ndarray:
        return pd.DataFrame(values).groupby(self._owners).agg(how).reindex(range(self._count)).to_numpy(float)

    @cached_property
    def _velocities(self) -> np.ndarray:
        """Over the step that ends at each sample; NaN at a track's first."""
        with np.errstate(invalid="ignore", divide="ignore"):
            steps = np.diff(self.values, axis=0, prepend=np.nan) / np.diff(self.times, axis=0, prepend=np.nan)
        return np.where((np.diff(self._owners, prepend=-1) == 0)[:, None], steps, np.nan)

    @cached_property
    def _speeds(self) -> np.ndarray:
        return np.linalg.norm(self._velocities, axis=1, keepdims=True)

    def start(self) -> np.ndarray:
        return self._reduce(self.values, "first")

    def end(self) -> np.ndarray:
        return self._reduce(self.values, "last")

    def mean(self) -> np.ndarray:
        return self._reduce(self.values, "mean")

    def lowest(self) -> np.ndarray:
        return self._reduce(self.values, "min")

    def highest(self) -> np.ndarray:
        return self._reduce(self.values, "max")

    def change(self) -> np.ndarray:
        return self.end() - self.start()

    def velocity(self) -> np.ndarray:
        durations = self._reduce(self.times, "last") - self._reduce(self.times, "first")
        return self.change() / np.where(durations > 0, durations, np.nan)

    def final_velocity(self) -> np.ndarray:
        return self._reduce(self._velocities, "last")

    def top_speed(self) -> np.ndarray:
        return self._reduce(self._speeds, "max")

    def mean_speed(self) -> np.ndarray:
        """The length of its way, over its duration."""
        durations = np.where(np.isnan(self._speeds), np.nan, np.diff(self.times, axis=0, prepend=np.nan))
        total = self._reduce(durations, "sum")
        return self._reduce(self._speeds * durations, "sum") / np.where(total > 0, total, np.nan)

    def moment(self) -> np.ndarray:
        """When it changes: the steps' mean time, weighted by their squared speed."""
        weights = self._reduce(self._speeds**2, "sum")
        return self._reduce(self._speeds**2 * self.times, "sum") / np.where(weights > 0, weights, np.nan)


class View(NamedTuple):
    """A figure of an attribute that changes."""

    title: str
    kind: AttributeKind  # where the attribute is a vector
    compute: Callable[[Course], np.ndarray]


VIEWS = {
    "start": View("{} at the start", "place", Course.start),
    "end": View("{} at the end", "place", Course.end),
    "mean": View("mean {}", "summary", Course.mean),
    "change": View("change in {}", "measure", Course.change),
    "velocity": View("mean velocity of {}", "measure", Course.velocity),
    "final_velocity": View("final velocity of {}", "summary", Course.final_velocity),
    "top_speed": View("top speed of {}", "summary", Course.top_speed),
    "mean_speed": View("mean speed of {}", "summary", Course.mean_speed),
    "moment": View("time of change in {}", "measure", Course.moment),
    "lowest": View("lowest {}", "summary", Course.lowest),
    "highest": View("highest {}", "summary", Course.highest),
}
