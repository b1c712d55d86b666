"""Arrays for vector instructions."""

import math

import numpy as np
from numpy.typing import DTypeLike

CACHE_LINE = 64  # bytes. A vector that straddles two lines costs two loads.


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> np.ndarray:
    size = math.prod(shape)
    room = np.zeros(size + CACHE_LINE, dtype)
    skipped = -room.ctypes.data % CACHE_LINE // room.itemsize
    return room[skipped : skipped + size].reshape(shape)
