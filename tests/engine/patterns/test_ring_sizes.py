import networkx as nx
import numpy as np
import pytest

from smrf_cli.engine.patterns.rings import ring_sizes


@pytest.mark.parametrize("seed", range(20))
def test_each_object_gets_its_smallest_ring(seed):
    sources, targets = np.random.default_rng(seed).integers(14, size=(2, 17))
    graph = nx.Graph((one, other) for one, other in zip(sources, targets, strict=True) if one != other)
    rings = list(nx.simple_cycles(graph))
    expected = [min((len(ring) for ring in rings if each in ring), default=0) for each in range(14)]
    assert ring_sizes(sources, targets, 14).tolist() == expected
