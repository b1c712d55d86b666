import numpy as np
import pytest

from smrf_cli.engine.patterns import similarity
from smrf_cli.engine.patterns.similarity import Lesson, Overlap, Resemblance
from smrf_cli.engine.threads import Threads

KINDS = pytest.mark.parametrize("kind", [Overlap, Resemblance])


def lesson(pools=None):
    random = np.random.default_rng(0)
    values = random.poisson(1.0, (80, 12)).astype(float)
    departures = values[:, :2] - 1 + random.normal(size=(80, 2)) / 3
    departures[::4, 1] = np.nan
    return Lesson(values, departures, random.uniform(0.5, 2, 80), pools, random.permutation(80))


@KINDS
def test_terms_add_up_to_the_prediction(kind):
    taught = lesson()
    model, _ = kind.fit(taught, np.arange(1, 12), Threads())
    for row in (taught.values[:1], np.zeros((1, 12))):
        base, by_column = model.terms(row, 1)
        assert base + by_column.sum() == pytest.approx(model.predict(row, Threads())[0, 1])


@KINDS
def test_a_left_out_prediction_owes_nothing_to_its_own_pool(kind, monkeypatch):
    """Also for rows that are no centres. The penalty and the kernel are fixed, since all rows choose them."""
    monkeypatch.setattr(similarity, "MOST_OVERLAP_CENTRES", 50)
    monkeypatch.setattr(similarity, "MOST_RESEMBLANCE_CENTRES", 50)
    monkeypatch.setattr("smrf_cli.engine.pct.ridge.PENALTIES", [0.1])
    monkeypatch.setattr("smrf_cli.engine.pct.ridge.KERNELS", [(0.5, 1)])
    taught = lesson(pools=np.arange(80) % 5)
    own = taught.pools == 0
    _, left_out = kind.fit(taught, np.arange(12), Threads())
    _, shifted = kind.fit(taught._replace(departures=taught.departures + 9 * own[:, None]), np.arange(12), Threads())
    np.testing.assert_allclose(shifted[own], left_out[own], atol=1e-6)
    assert not np.allclose(shifted[~own], left_out[~own])
    assert np.corrcoef(left_out[:, 0], taught.departures[:, 0])[0, 1] > 0.5
