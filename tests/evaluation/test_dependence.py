import numpy as np
import pytest
from scipy.spatial import KDTree

from smrf_cli.evaluation.blocks import periods, regions
from smrf_cli.evaluation.dependence import Dependence

ROWS = 240


def _dependence(seed: int) -> Dependence:
    """Any mix of the three, with ties, repeated sites and gaps."""
    random = np.random.default_rng(seed)
    order = random.integers(0, 40, ROWS).astype(float)
    sites = random.integers(0, 60, ROWS)
    coordinates = random.random((60, 2))[sites]
    groups = [None, sites // 2, (order + random.integers(0, 3, ROWS)) // 3][seed % 3]
    order[:3] = coordinates[3:6, 0] = np.nan
    uses_order = seed % 3 == 2 or seed % 4 != 0
    uses_coordinates = seed % 3 != 2 and seed % 4 != 1
    return Dependence(groups, order if uses_order else None, coordinates if uses_coordinates else None)


@pytest.mark.parametrize("seed", range(24))
def test_no_fold_trains_on_a_tested_group_place_or_later_time(seed):
    dependence = _dependence(seed)
    weights = (np.arange(ROWS) % 7 > 0) * 1.0
    inner = dependence.inner_folds(weights, 5, seed)
    outer = dependence.folds(np.zeros(ROWS), 5, np.random.default_rng(seed))
    assert len(inner) == len(outer) == 5
    assert not any((train | test)[weights == 0].any() for train, test in inner)
    assert np.sum([fold.test for fold in outer], axis=0).max() == 1
    for fold in inner + outer:
        train, test = dependence.take(fold.train), dependence.take(fold.test)
        assert dependence.placed(ROWS)[fold.train | fold.test].all()
        if dependence.order is not None:
            assert train.order.max() < test.order.min()
        if dependence.groups is not None:
            assert set(train.groups).isdisjoint(test.groups)
        if dependence.coordinates is not None:
            assert KDTree(train.coordinates).query(test.coordinates)[0].min() > 0


@pytest.mark.parametrize("seed", range(12))
def test_blocks_keep_groups_whole_and_ignore_rows_without_weight(seed):
    dependence = _dependence(seed)
    usable = np.arange(ROWS) % 7 > 0
    blocks = dependence.blocks(usable * 1.0, seed)
    assert 10 < len(set(blocks)) <= 21
    assert np.array_equal(blocks[usable], dependence.take(usable).blocks(np.ones(usable.sum()), seed))
    if dependence.groups is not None:
        assert len(set(zip(dependence.groups, blocks, strict=True))) == len(set(dependence.groups))


def test_periods_are_even_and_never_empty():
    assert np.bincount(periods(np.arange(100.0)[::-1], np.ones(100), np.ones(4))).tolist() == [25] * 4
    assert np.bincount(periods(np.array([0.0] * 96 + [1, 2, 3, 4]), np.ones(100), np.ones(4))).tolist() == [96, 1, 1, 2]


@pytest.mark.parametrize("seed", range(20))
def test_there_are_as_many_regions_as_asked_for_whatever_the_sizes(seed):
    random = np.random.default_rng(seed)
    places = random.integers(2, 14)
    count = random.integers(2, places + 1)
    points = random.normal(size=(places, seed % 3 + 1)) ** 3
    assert set(regions(points, np.ceil(random.pareto(0.5, places)), count, random)) == set(range(count))


def test_regions_are_compact_and_even():
    random = np.random.default_rng(0)
    points = random.random((2000, 2))
    region = regions(points, np.ones(2000), 10, random)
    nearest = KDTree(points).query(points, 2)[1][:, 1]
    assert (region == region[nearest]).mean() > 0.95
    assert 120 < np.bincount(region).min() <= np.bincount(region).max() < 280


def test_clusters_of_sites_stay_whole():
    random = np.random.default_rng(0)
    cluster = np.repeat(np.arange(17), random.integers(10, 50, 17))
    points = random.random((17, 2))[cluster] + random.normal(0, 0.004, (len(cluster), 2))
    region = regions(points, np.ones(len(points)), 5, random)
    assert len(set(zip(cluster, region, strict=True))) == 17


def test_one_group_time_or_place_leaves_single_rows_to_hold_out():
    for dependence in (
        Dependence(np.zeros(10)),
        Dependence(order=np.zeros(10)),
        Dependence(None, None, np.ones((10, 2))),
    ):
        assert [fold.test.sum() for fold in dependence.inner_folds(np.ones(10), 5, 0)] == [2] * 5
    assert Dependence().inner_folds(np.ones(1), 5, 0) == []
