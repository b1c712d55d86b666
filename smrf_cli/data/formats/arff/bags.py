"""Weka's multi-instance form: a bag's name, its instances as a relational attribute, and its class."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from smrf_cli.data.formats.arff.body import BodyParser
from smrf_cli.data.formats.arff.file import parse_rows, read_arff
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.formats.text import read_text
from smrf_cli.data.options import FileOptions
from smrf_cli.errors import InputError


def holds_bags(path: Path, encoding: str) -> bool:
    text = read_text(path, encoding=encoding)
    data = re.search(r"(?im)^\s*@data", text)
    return bool(re.search(r"(?im)^\s*@attribute\s.*\srelational\s*(%.*)?$", text[: data.start() if data else 0]))


def read_bags(path: Path, options: FileOptions) -> Sheet:
    bags = read_arff(path, options)
    if not bags.of_kind("relational"):
        raise InputError(f"{path}: there is no relational attribute, so this is a table, not bags of objects.")
    bag = bags.attributes[bags.of_kind("relational")[0]]
    if not bag.members:
        raise InputError(f"{path}, line {bag.line}: '{bag.name}' has no attributes. Declare them above its @end.")
    unknown = ",".join("?" * len(bag.members))
    instances = [[row.strip() for row in (cell or unknown).split("\n") if row.strip()] for cell in bags.text(bag.name)]
    owners = np.repeat(np.arange(len(bags)), list(map(len, instances)))
    parser = BodyParser(path, bag.members, np.array(bags.lines)[owners].tolist())
    objects = parse_rows(parser, [row for rows in instances for row in rows], options)

    names = bags.cells(bags.names[0])
    if names.name == bag.name or len(set(bags.text(names.name)) - {None}) < len(bags):
        names = replace(names, values=pa.chunked_array([bags.lines]))
    of_bags = {"graph": names}
    if bags.names[-1] != bag.name:
        of_bags["label"] = bags.cells(bags.names[-1])
    objects.loose |= {role: replace(cells.take(owners), name=role) for role, cells in of_bags.items()}
    kept = [name for name in objects.names if objects.declared[name] in ("numeric", "nominal", "date")]
    weights = None if bags.weights is None else bags.weights[owners]
    return replace(objects, names=list(dict.fromkeys([*kept, *of_bags])), weights=weights)
