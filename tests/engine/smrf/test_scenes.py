import numpy as np

from smrf_cli.engine.smrf.scenes import Scenes


def test_canonical_order_looks_at_every_column():
    values = np.zeros((6, 30))
    values[:, -1] = [3, 1, 2, 0.5, 7, 0.25]
    scenes = Scenes(values, np.array([0, 3, 6]), ())
    reordered = Scenes(values[[2, 0, 1, 5, 4, 3]], scenes.starts, ())
    np.testing.assert_array_equal(scenes.in_canonical_order().values, reordered.in_canonical_order().values)
    assert set(scenes.in_canonical_order().values[:3, -1]) == {1, 2, 3}
