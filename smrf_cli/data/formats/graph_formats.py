"""Other formats for graphs, each turned into the tables of a graph CSV and its edge list."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import OBJECT, SOURCE, TARGET
from smrf_cli.data.formats.arff.body import BodyParser
from smrf_cli.data.formats.arff.file import Arff
from smrf_cli.data.formats.opening import read_sheet
from smrf_cli.data.formats.text import format_suffix, read_text
from smrf_cli.data.sheet import Sheet
from smrf_cli.errors import InputError

_INDICATOR = "_graph_indicator.txt"


class GraphSheets(NamedTuple):
    objects: Sheet
    edges: Sheet | None = None


def is_tu(path: Path) -> bool:
    return path.is_dir() or path.name.endswith(_INDICATOR)


def read_graph_sheets(path: Path) -> GraphSheets:
    if is_tu(path):
        return _read_tu(path)
    reader = {".arff": _read_bags, ".json": _read_coco}.get(format_suffix(path), read_sheet)
    return GraphSheets(reader(path))


def _read_tu(path: Path) -> GraphSheets:
    """The TU Dortmund collection's text files. Nodes and graphs count from 1."""
    found = sorted(path.glob(f"*{_INDICATOR}")) if path.is_dir() else [path]
    if len(found) != 1:
        raise InputError(
            f"{path}: the folder holds {len(found)} TU data sets. Name a CSV file, or a set's *{_INDICATOR}."
        )

    def part(name: str, rows: int | None = None) -> np.ndarray | None:
        own = found[0].with_name(found[0].name.replace(_INDICATOR, f"_{name}.txt"))
        if not own.exists() and own != found[0]:
            return None
        try:
            cells = np.loadtxt(read_text(own).splitlines(), delimiter=",", ndmin=2)
        except ValueError as error:
            raise InputError(f"{own}: expected numbers between commas ({error}). Correct it.") from error
        if rows is not None and len(cells) != rows:
            raise InputError(
                f"{own}: there are {len(cells)} lines where {rows} are needed. Check that the files are whole."
            )
        return cells

    def columns(what: str, rows: int, category: str, vector: str) -> pd.DataFrame:
        frame = pd.DataFrame(index=range(rows))
        if (codes := part(f"{what}_labels", rows)) is not None:
            frame[category] = pd.Categorical(codes[:, 0].astype(int))
        if (values := part(f"{what}_attributes", rows)) is not None:
            spatial = what == "node" and values.shape[1] in (2, 3)
            names = (
                [f"position_{axis}" for axis in "xyz"] if spatial else [f"{vector}_{i}" for i in range(values.shape[1])]
            )
            frame = pd.concat([frame, pd.DataFrame(values, columns=names[: values.shape[1]])], axis=1)
        return frame

    owners = np.asarray(part("graph_indicator"))[:, 0].astype(int)
    objects = columns("node", len(owners), "type", "attribute").assign(
        graph=owners, **{OBJECT: np.arange(len(owners)) + 1}
    )
    if owners.min() < 1:
        raise InputError(f"{found[0]}, line {owners.argmin() + 1}: graphs count from 1. Correct it.")
    if (labels := part("graph_labels", owners.max())) is not None:
        objects["label"] = labels[owners - 1, 0]
    if (pairs := part("A")) is None:
        return GraphSheets(Sheet.of(objects, found[0]))
    if pairs.shape[1] != 2 or not ((pairs >= 1) & (pairs <= len(owners))).all():
        raise InputError(f"{found[0]}: its _A.txt must list pairs of nodes from 1 to {len(owners)}. Correct it.")
    source, target = pairs.T.astype(int)
    edges = columns("edge", len(pairs), "edge type", "edge").assign(
        graph=owners[source - 1], **{SOURCE: source, TARGET: target}
    )
    return GraphSheets(Sheet.of(objects, found[0]), Sheet.of(edges, found[0]))


def _read_bags(path: Path) -> Sheet:
    """Weka's multi-instance form: a bag's name, its instances as a relational attribute, and its class."""
    arff = Arff(path)
    if not arff.of_kind("relational"):
        raise InputError(f"{path}: there is no relational attribute, so this is a table, not bags of objects.")
    bag = arff.attributes[arff.of_kind("relational")[0]]
    instances = [[row for row in cell.split("\n") if row.strip()] for cell in arff.text(bag.name).fillna("")]
    instances = [rows or [",".join("?" * len(bag.members))] for rows in instances]
    owners = np.repeat(np.arange(len(arff)), list(map(len, instances)))
    body = BodyParser(path, bag.members, np.array(arff.lines)[owners].tolist()).parse(
        [row.strip() for rows in instances for row in rows]
    )
    numbers = body.numbers if isinstance(body.numbers, np.ndarray) else body.numbers.toarray()
    columns = {
        member.name: pd.Categorical.from_codes(np.nan_to_num(cells, nan=-1).astype(int), member.items)
        if member.items
        else cells
        for member, cells in zip(bag.members, numbers.T, strict=True)
        if member.kind in ("numeric", "nominal")
    }
    names = arff.text(arff.names[0]) if arff.names[0] != bag.name else pd.Series(arff.lines)
    columns["graph"] = (names if names.is_unique else pd.Series(arff.lines)).to_numpy()[owners]
    if arff.names[-1] != bag.name:
        columns["label"] = arff.text(arff.names[-1]).to_numpy()[owners]
    sheet = Sheet.of(pd.DataFrame(columns), path)
    sheet.locate = lambda row: arff.place(owners[row])
    return sheet


def _read_coco(path: Path) -> Sheet:
    """An image is a graph, and a box an object. Lengths are shares of the image, with y pointing up."""
    text = read_text(path)
    try:
        content = json.loads(text)
        images = pd.DataFrame(content["images"]).set_index("id")
        categories = {each["id"]: each["name"] for each in content["categories"]}
        boxes = pd.DataFrame(content["annotations"], columns=["id", "image_id", "category_id", "bbox"])
        frames = images.loc[boxes["image_id"], ["width", "height"]].to_numpy(float)
        corners, sizes = np.split(
            np.array(boxes["bbox"].tolist(), float).reshape(-1, 4) / np.tile(frames, 2), 2, axis=1
        )
        x, y = (corners + sizes / 2).T
        objects = pd.DataFrame(
            {
                "graph": boxes["image_id"],
                OBJECT: boxes["id"].astype(str),
                "category": boxes["category_id"].map(categories).astype("category"),
            }
        )
        objects = objects.assign(position_x=x, position_y=1 - y, size_x=sizes[:, 0], size_y=sizes[:, 1])
        # An image without boxes keeps one row, of an object that lacks everything.
        named = images.reindex(columns=["file_name"]).rename_axis("graph").reset_index()
        return Sheet.of(named.merge(objects, "left", "graph"), path)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path}: this is no COCO file with images, categories and boxes ({error!r:.80}). Check it."
        ) from error
