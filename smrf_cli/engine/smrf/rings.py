"""Cycles of edges, as chains.

No part of a cycle says anything about the whole, so a search that adds one question at a time never closes one.
"""

from collections.abc import Iterator

import numpy as np

from smrf_cli.engine.smrf import regions
from smrf_cli.engine.smrf.attributes import Attribute
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Path, Step

RING_SIZES = range(3, 9)
MOST_RING_VISITS = 2e7  # bindings over all graphs, for one size: a few tenths of a second


def ring(links: Attribute, size: int) -> Path:
    mappings = [Mapping("linked", links, (variable, (variable + 1) % size)) for variable in range(size)]
    return tuple(Step(regions.categories(mapping, np.ones(1)), YES) for mapping in mappings)


def ring_size(path: Path) -> int:
    """0 unless the path is a ring and nothing else."""
    if len(path) not in RING_SIZES or path[0].question.mapping.function != "linked":
        return 0
    return len(path) if path == ring(path[0].question.mapping.attribute, len(path)) else 0


def affordable_rings(scenes: Scenes) -> Iterator[Path]:
    """From the smallest, while a search that never meets one would end soon."""
    links = next((each for each in scenes.attributes if each.kind == "links"), None)
    if links is None or not len(scenes.links) or scenes.is_crowded:
        return
    degrees = scenes.degrees
    # The object at the end of a link has this many further ones, on average.
    branching = max(float(degrees @ (degrees - 1) / max(degrees.sum(), 1)), 1.0)
    visits = float(degrees @ scenes.sizes[scenes.owners])
    for size in RING_SIZES:
        if size > scenes.largest or (visits > MOST_RING_VISITS and size > RING_SIZES[0]):
            return
        yield ring(links, size)
        visits *= branching
