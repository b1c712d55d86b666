"""A zip archive of one JSON document and some arrays. Reading one runs no code."""

import dataclasses
import json
import math
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from smrf_cli.models.storage.packed import Packed

# An archive's content may be this many times its size on disk, or else so many bytes.
MOST_INFLATION = 200
HARMLESS_BYTES = 2**28

_BLOBS = "arrays.bin"  # one member for them all, since opening one takes longer than reading a small array
_EXTENT = "$bytes"  # in a document, the key of where a blob starts and ends there
_BLOB_KEYS = {_EXTENT, *Packed._fields} - {"content"}


class Blob:
    """An array within a document."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape


def write_archive(
    file: IO[bytes],
    document: dict[str, Any],
    arrays: dict[str, np.ndarray],
    pack: Callable[[np.ndarray], Packed] = Packed.plain,
    derived_bytes: Callable[[Any], int] = lambda _: 0,
) -> None:
    """The named `arrays` get a member each, and the document's blobs are packed.

    `derived_bytes` gives the size of what a reader will work out from a document. It counts as content.
    """
    contents: list[Any] = []
    filled = 0
    unpacked_bytes = 0

    def enter(packed: Packed) -> dict[str, Any]:
        nonlocal filled, unpacked_bytes
        layout = packed._asdict()
        contents.append(layout.pop("content"))
        layout[_EXTENT] = [filled, filled + len(packed.content)]
        filled += len(packed.content)
        unpacked_bytes += packed.size
        return layout | {"table": packed.table and enter(packed.table)}

    def plain(value: Any) -> Any:
        if isinstance(value, Blob):
            return enter(pack(value.array))
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return dataclasses.asdict(value)
        return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)

    text = json.dumps(document, default=plain)
    if padding := _padding(filled, len(text) + unpacked_bytes + derived_bytes(document)):
        contents.append(bytes(padding))
    # Deflating the arrays would take most of the time. ZipInfo's fixed date keeps the bytes repeatable.
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("content.json"), text, zipfile.ZIP_DEFLATED, compresslevel=1)
        if contents:
            with archive.open(zipfile.ZipInfo(_BLOBS), "w", force_zip64=True) as member:
                member.writelines(contents)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                npy.write_array(member, np.ascontiguousarray(array), version=(1, 0), allow_pickle=False)


def _padding(stored_bytes: int, further_bytes: int) -> int:
    """What keeps an archive that packs very well within the limit that reading sets."""
    if stored_bytes + further_bytes <= HARMLESS_BYTES:
        return 0
    return max(math.ceil(further_bytes / (MOST_INFLATION - 1)) - stored_bytes, 0)


def read_archive(
    path: Path, derived_bytes: Callable[[Any], int] = lambda _: 0
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Raises ValueError for anything but an intact archive."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                room = max(MOST_INFLATION * path.stat().st_size, HARMLESS_BYTES)
                return _read_content(archive, room, derived_bytes)
        except MemoryError:
            raise  # the file may well be intact
        except Exception as error:  # zipfile, zlib, json and numpy each have their own
            raise ValueError(str(error)) from error


def _read_content(
    archive: zipfile.ZipFile, room: int, derived_bytes: Callable[[Any], int]
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    def take_room(size: int) -> None:
        nonlocal room
        if not 0 <= size <= room:
            raise ValueError("its content is past the size limit")
        room -= size

    take_room(sum(member.file_size for member in archive.infolist()))
    names = [name for name in archive.namelist() if name.endswith(".npy")]
    arrays = {name.removesuffix(".npy"): _read_array(archive, name) for name in names}
    blobs = memoryview(archive.read(_BLOBS) if _BLOBS in archive.namelist() else b"")

    def resolve(section: dict[str, Any]) -> Any:
        if section.keys() != _BLOB_KEYS:
            return section
        start, end = section.pop(_EXTENT)
        packed = Packed(blobs[start:end], **section)
        take_room(packed.size)
        return packed.unpack()

    document = dict(json.loads(archive.read("content.json"), object_hook=resolve))
    take_room(derived_bytes(document))
    return document, arrays


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        npy.read_magic(member)
        shape, _, dtype = npy.read_array_header_1_0(member)
        if member.tell() + math.prod(shape) * dtype.itemsize != archive.getinfo(name).file_size:
            raise ValueError(f"{name} is not the size that it declares")
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)
