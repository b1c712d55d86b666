"""Arrays in fewer bytes, without loss.

A compressor alone finds little in eight-byte numbers, and takes long over it. Whole numbers are therefore cut into
as many bytes as their range needs, and other numbers that recur become places in a table.
"""

import math

import numpy as np
import pyarrow as pa

from smrf_cli.engine.distinct.tables import tabulate
from smrf_cli.models.storage.packed import CODEC, Packed

LEAST_BYTES = 2**12  # of an array that is worth packing
PLACE_BYTES = 2  # about what a place in a long table takes
MOST_SHARE = 0.8  # of an array's bytes, that its table and places may take
_FASTEST = 1  # of the levels that still code single bytes by their frequency


def pack(array: np.ndarray) -> Packed:
    plain = Packed.plain(array)
    if array.nbytes < LEAST_BYTES:
        return plain
    if array.dtype.kind != "f":
        return _in_planes(plain, array.ravel())
    most_entries = int(array.size * (MOST_SHARE - PLACE_BYTES / array.itemsize))
    if tabulated := tabulate(array.ravel(), most_entries):
        return _in_planes(plain, tabulated.places)._replace(table=Packed.plain(tabulated.table))
    return plain


def _in_planes(packed: Packed, numbers: np.ndarray) -> Packed:
    least = 0 if numbers.dtype.kind == "b" else int(numbers.min())
    bits = (int(numbers.max()) - least).bit_length()
    planes = np.empty((max(1, math.ceil(bits / 8)), len(numbers)), np.uint8)
    rest = numbers - numbers.dtype.type(least) if least else numbers
    planes[0] = rest
    for plane in planes[1:]:
        rest = rest >> 8
        plane[:] = rest
    content = pa.Codec(CODEC, _FASTEST).compress(planes.ravel(), asbytes=True)
    return packed._replace(content=content, planes=len(planes), least=least)
