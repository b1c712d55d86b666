"""A zip archive of one JSON document and some arrays. Reading one runs no code."""

import dataclasses
import json
import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

MOST_BYTES = 2**33  # of an archive's content
MOST_INFLATION = 200  # of its content over its size on disk


_REFERENCE = "$array"


class Blob:
    """An array within a document, which gets a member of its own."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array


def write_archive(file: IO[bytes], document: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    arrays = dict(arrays)

    def plain(value: Any) -> Any:
        if isinstance(value, Blob):
            name = f"arrays/{len(arrays)}"
            arrays[name] = value.array
            return {_REFERENCE: name}
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return dataclasses.asdict(value)
        return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)

    # Stored plain, since compression would take most of the time; ZipInfo's fixed date keeps the bytes repeatable.
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("content.json"), json.dumps(document, default=plain))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                npy.write_array(member, np.ascontiguousarray(array), version=(1, 0), allow_pickle=False)


def read_archive(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Raises ValueError for anything but an intact archive."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                size = sum(member.file_size for member in archive.infolist())
                if size > min(MOST_BYTES, MOST_INFLATION * path.stat().st_size):
                    raise ValueError("its content is past the size limit")
                names = [name for name in archive.namelist() if name.endswith(".npy")]
                arrays = {name.removesuffix(".npy"): _read_array(archive, name) for name in names}

                def resolve(section: dict[str, Any]) -> Any:
                    name = section.get(_REFERENCE)
                    return arrays.get(name, section) if isinstance(name, str) else section

                return dict(json.loads(archive.read("content.json"), object_hook=resolve)), arrays
        except Exception as error:  # zipfile, zlib, json and numpy each have their own
            raise ValueError(str(error)) from error


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        npy.read_magic(member)
        shape, _, dtype = npy.read_array_header_1_0(member)
        if member.tell() + math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size:
            raise ValueError(f"{name} is not the size that it declares")
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)
