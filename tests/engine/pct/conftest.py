import numpy as np
import pytest


@pytest.fixture
def guard_scratch(monkeypatch):
    """Kernels check no bounds, so each scratch array that a module makes gets a margin that must stay as it was."""
    margins = []

    def zeros(size, dtype=np.float64):
        length = size * np.dtype(dtype).itemsize
        room = np.zeros(length + 512, np.uint8)
        room[length:] = 0xA5
        margins.append(room[length:])
        return room[:length].view(dtype)

    yield lambda module: monkeypatch.setattr(module, "aligned_zeros", zeros)
    assert all((margin == 0xA5).all() for margin in margins)
