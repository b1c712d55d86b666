"""Arrays for vector instructions."""

import math

import numpy as np
from numpy.typing import DTypeLike

CACHE_LINE = 64  # bytes. A vector that straddles two lines costs two loads.


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> np.ndarray:
    """They start on a cache line."""
    length = (math.prod(shape) if isinstance(shape, tuple) else shape) * np.dtype(dtype).itemsize
    room = np.zeros(length + CACHE_LINE, np.uint8)
    skipped = -room.ctypes.data % CACHE_LINE
    return room[skipped : skipped + length].view(dtype).reshape(shape)
