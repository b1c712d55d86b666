"""The TU Dortmund collection's text files, in which nodes and graphs count from 1."""

from pathlib import Path

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import OBJECT, SOURCE, TARGET
from smrf_cli.data.formats.frames import frame_sheet
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.formats.text import read_text
from smrf_cli.data.names import number_repeats
from smrf_cli.errors import InputError

_INDICATOR = "_graph_indicator.txt"


def is_tu(path: Path) -> bool:
    return path.is_dir() or path.name.endswith(_INDICATOR)


def sets_in(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"*{_INDICATOR}"))


def read_tu(path: Path) -> tuple[Sheet, Sheet | None]:
    """The objects, and any edges."""
    found = sets_in(path) if path.is_dir() else [path]
    if len(found) != 1:
        remedy = f"Name a CSV file, or a set's *{_INDICATOR}."
        raise InputError(f"{path}: the folder holds {len(found)} TU data sets. {remedy}")

    def part(name: str, rows: int | None = None) -> np.ndarray | None:
        own = found[0].with_name(found[0].name.replace(_INDICATOR, f"_{name}.txt"))
        if not own.exists() and own != found[0]:
            return None
        try:
            cells = np.loadtxt(read_text(own).splitlines(), delimiter=",", ndmin=2)
        except ValueError as error:
            raise InputError(f"{own}: expected numbers between commas ({error}). Correct it.") from error
        if rows is not None and len(cells) != rows:
            remedy = "Check that the files are whole."
            raise InputError(f"{own}: there are {len(cells)} lines where {rows} are needed. {remedy}")
        return cells

    def columns(what: str, rows: int, category: str, vector: str) -> pd.DataFrame:
        frame = pd.DataFrame(index=range(rows))
        if (codes := part(f"{what}_labels", rows)) is not None:
            for name, column in zip(number_repeats([category] * codes.shape[1]), codes.T, strict=True):
                frame[name] = pd.Categorical(column)
        if (values := part(f"{what}_attributes", rows)) is not None:
            width = values.shape[1]
            names = [f"{vector}_{place}" for place in range(width)]
            if what == "node" and width in (2, 3):
                names = [f"position_{axis}" for axis in "xyz"[:width]]
            frame = pd.concat([frame, pd.DataFrame(values, columns=names)], axis=1)
        return frame

    owners = np.asarray(part("graph_indicator"))[:, 0].astype(int)
    objects = columns("node", len(owners), "type", "attribute").assign(graph=owners)
    objects[OBJECT] = np.arange(len(owners)) + 1
    if owners.min() < 1:
        raise InputError(f"{found[0]}, line {owners.argmin() + 1}: graphs count from 1. Correct it.")
    if (labels := part("graph_labels", owners.max())) is not None:
        objects["label"] = labels[owners - 1, 0]
    if (pairs := part("A")) is None:
        return frame_sheet(objects, found[0]), None
    if pairs.shape[1] != 2 or not ((pairs >= 1) & (pairs <= len(owners))).all():
        raise InputError(f"{found[0]}: its _A.txt must list pairs of nodes from 1 to {len(owners)}. Correct it.")
    source, target = pairs.T.astype(int)
    edges = columns("edge", len(pairs), "edge type", "edge")
    edges = edges.assign(graph=owners[source - 1], **{SOURCE: source, TARGET: target})
    return frame_sheet(objects, found[0]), frame_sheet(edges, found[0])
