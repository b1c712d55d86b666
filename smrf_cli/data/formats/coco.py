"""COCO annotations. An image is a graph, and a box an object. Lengths are shares of the image, with y pointing up."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import OBJECT
from smrf_cli.data.formats.frames import frame_sheet
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.formats.text import read_text
from smrf_cli.data.options import FileOptions
from smrf_cli.data.typing.booleans import truth_of
from smrf_cli.data.typing.categories import category_name
from smrf_cli.data.typing.keys import find_keys
from smrf_cli.errors import InputError, abridge

IMAGE_NAME = "file_name"


def read_coco(path: Path, options: FileOptions) -> Sheet:
    text = read_text(path, encoding=options.encoding)
    try:
        content = json.loads(text)
        images = pd.DataFrame(content["images"], columns=["id", IMAGE_NAME, "width", "height"], dtype=object)
        categories = pd.DataFrame(content["categories"], columns=["id", "name"], dtype=object)
        fields = ["id", "image_id", "category_id", "bbox", "iscrowd"]
        objects = _objects(path, images, categories, pd.DataFrame(content["annotations"], columns=fields, dtype=object))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        message = f"{path}: this is no COCO file with images, categories and boxes ({error!r:.80}). Check it."
        raise InputError(message) from error
    # An image without boxes keeps one row, of an object that lacks everything.
    named = pd.DataFrame({"graph": _names(images["id"]), IMAGE_NAME: images[IMAGE_NAME]}, dtype=object)
    return frame_sheet(named.merge(objects, "left", "graph"), path, options)


def _objects(path: Path, images: pd.DataFrame, categories: pd.DataFrame, boxes: pd.DataFrame) -> pd.DataFrame:
    owners = images.iloc[_look_up(path, boxes["image_id"], images["id"], "images")]
    kinds = categories.iloc[_look_up(path, boxes["category_id"], categories["id"], "categories")]
    frames = owners[["width", "height"]].apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if not (sized := (frames > 0).all(axis=1)).all():
        unsized = abridge(dict.fromkeys(owners["id"][~sized]))
        raise InputError(f"{path}: these images have boxes, but no width and height: {unsized}. Add them.")
    if len(unboxed := boxes["id"][[not isinstance(box, list) or len(box) != 4 for box in boxes["bbox"]]]):
        raise InputError(f"{path}: these annotations have no bbox of four numbers: {abridge(unboxed)}. Add them.")
    corners, sizes = np.split(np.array(boxes["bbox"].tolist(), float).reshape(-1, 4) / np.tile(frames, 2), 2, axis=1)
    x, y = (corners + sizes / 2).T
    crowds = [bool(truth_of(category_name(flag))) for flag in boxes["iscrowd"]]
    return pd.DataFrame(
        {
            "graph": pd.Series(_names(owners["id"]), dtype=object),
            OBJECT: _names(boxes["id"]),
            "category": pd.Categorical(kinds["name"].fillna(kinds["id"]).map(category_name)),
            "crowd": pd.Categorical(np.where(crowds, "yes", "no")),
            "position_x": x,
            "position_y": 1 - y,
            "size_x": sizes[:, 0],
            "size_y": sizes[:, 1],
        }
    )


def _names(ids: Any) -> np.ndarray:
    return np.array(list(map(category_name, ids)), object)


def _look_up(path: Path, used: pd.Series, declared: pd.Series, section: str) -> np.ndarray:
    """Ids match whether they are written as numbers or as text."""
    known = pd.Index(_names(declared))
    if not known.is_unique:
        raise InputError(f"{path}: `{section}` lists these ids twice: {abridge(known[known.duplicated()])}. Keep one.")
    places = find_keys(_names(used), known.to_numpy(object))
    if (places < 0).any():
        strangers = abridge(dict.fromkeys(used[places < 0]))
        raise InputError(f"{path}: boxes have the {used.name} {strangers}, which `{section}` does not list. Add them.")
    return places
