"""Random numbers inside kernels. Each tree has its own state, so threads cannot change a forest."""

import numpy as np

from smrf_cli.engine.compiled import inlined, kernel, signed, unsigned


@inlined
def uniform(state: np.ndarray) -> float:
    """The next number in [0, 1), by SplitMix64 (Steele, Lea and Flood, 2014)."""
    state[0] += unsigned(0x9E3779B97F4A7C15)
    bits = (state[0] ^ (state[0] >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return signed((bits ^ (bits >> unsigned(31))) >> unsigned(11)) * 2.0**-53


@kernel
def bootstrap(state: np.ndarray, usable: np.ndarray, row_weights: np.ndarray, weights: np.ndarray) -> None:
    """Draw the usable rows with replacement, adding each one's weight to `weights` once a draw."""
    for _ in range(len(usable)):
        row = usable[int(uniform(state) * len(usable))]
        weights[row] += row_weights[row]
