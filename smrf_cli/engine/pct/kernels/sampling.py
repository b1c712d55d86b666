"""Random numbers inside kernels. Each tree has its own state, so threads cannot change a forest."""

import numpy as np

from smrf_cli.engine.compiled import inlined, kernel, signed, subkernel, unsigned


@inlined
def _next_bits(state: np.ndarray) -> int:
    """By SplitMix64 (Steele, Lea and Flood, 2014)."""
    state[0] += unsigned(0x9E3779B97F4A7C15)
    bits = (state[0] ^ (state[0] >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return bits ^ (bits >> unsigned(31))


@inlined
def uniform(state: np.ndarray) -> float:
    """In [0, 1)."""
    return signed(_next_bits(state) >> unsigned(11)) * 2.0**-53


@subkernel
def draw_to_front(state: np.ndarray, items: np.ndarray, count: int) -> None:
    """Take `count` steps of a Fisher-Yates shuffle."""
    for place in range(unsigned(count)):
        pick = place + ((_next_bits(state) >> unsigned(32)) * (unsigned(len(items)) - place) >> unsigned(32))
        items[place], items[pick] = items[pick], items[place]


@kernel
def bootstrap(state: np.ndarray, draws: np.ndarray) -> None:
    """Draw as many items as there are, with replacement, and count each one's draws."""
    for _ in range(len(draws)):
        draws[int(uniform(state) * len(draws))] += 1
