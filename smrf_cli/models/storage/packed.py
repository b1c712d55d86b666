"""An array as a model file holds it. docs/formats.md describes this, and `packing.py` makes it."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

CODEC = "zstd"


class Packed(NamedTuple):
    """Without `planes`, the content is the array's own bytes.

    With them, it is compressed, and holds an unsigned number of so many bytes for each cell: first all their lowest
    bytes, then the next. `least` plus that number is the cell's value, or its place in `table`.
    """

    content: Any  # a buffer
    type: str
    shape: list[int]
    planes: int = 0
    least: int = 0
    table: Any = None  # `Packed` to write, and an array once read

    @classmethod
    def plain(cls, array: np.ndarray) -> "Packed":
        return cls(array.ravel().view(np.uint8), array.dtype.str, list(array.shape))

    @property
    def size(self) -> int:
        """In bytes, once unpacked. Text or a list in a damaged shape would be repeated, not multiplied."""
        return math.prod(map(operator.index, self.shape)) * np.dtype(self.type).itemsize

    def unpack(self) -> np.ndarray:
        dtype = np.dtype(self.type)
        if dtype.kind not in "biuf" or not 0 <= self.planes <= dtype.itemsize:
            raise ValueError("an array has the wrong type")
        if self.table is not None:
            cells = self.table.astype(dtype, casting="equiv", copy=False).take(self._numbers(np.intp))
        elif self.planes:
            cells = self._numbers(f"u{dtype.itemsize}").view(dtype.newbyteorder("="))
            if self.least:
                cells += np.array(self.least, dtype)
        else:
            cells = np.frombuffer(self.content, dtype).copy()
        if dtype.kind == "b":  # kernels take a flag for 0 or 1
            cells = cells.view(np.uint8) != 0
        return cells.reshape(self.shape)

    def _numbers(self, dtype: Any) -> np.ndarray:
        count = math.prod(self.shape)
        content = pa.decompress(self.content, self.planes * count, CODEC, asbytes=True)
        *lower, highest = np.frombuffer(content, np.uint8).reshape(self.planes, count)
        numbers = highest.astype(dtype)
        for plane in reversed(lower):
            numbers <<= 8
            numbers |= plane
        return numbers
