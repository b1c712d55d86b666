from itertools import permutations

import networkx as nx
import numpy as np
import pytest

from smrf_cli.engine.patterns import discovery, relations
from smrf_cli.engine.patterns import population as populations
from smrf_cli.engine.patterns.counting import pattern_values
from smrf_cli.engine.patterns.discovery import Lenses, Scope, discover
from smrf_cli.engine.patterns.families import Family
from smrf_cli.engine.patterns.population import UNKNOWN, Population
from smrf_cli.engine.patterns.relations import Alone, Along, Apart, Below, Within
from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError

LENS = (0, 1)
SCOPE = Scope(Lenses((0,), (1,), (), ()), [0], directed=False, brief=False, relations=["along", "within", "below"])


def random_population(seed, directed):
    random = np.random.default_rng(seed)
    starts = np.cumsum([0, *random.integers(0, 8, 6)])
    count = starts[-1]
    owners = np.repeat(np.arange(6), np.diff(starts))
    bonds = random.integers(1, 3, (count, count)) * (random.random((count, count)) < 0.35) * (owners == owners[:, None])
    bonds = bonds if directed else np.triu(bonds) + np.triu(bonds, 1).T
    sources, targets = np.nonzero(bonds)
    traits = random.integers(2, size=(count, 2), dtype=np.int32)
    traits[random.random(count) < 0.1, 0] = UNKNOWN
    places = random.random((count, 2))
    places[random.random(count) < 0.1] = np.nan
    kinds = bonds[sources, targets, None].astype(np.int32)
    return Population(starts, traits, places[:, :1], places, sources, targets, kinds), bonds


def ties_by_hand(relation, objects, population, bonds):
    """None where the objects are not so related."""
    first = objects[0]
    last = objects[-1]
    match relation:
        case Alone():
            return []
        case Along():
            ties = bonds[objects[:-1], objects[1:]].tolist()
            return ties if all(ties) else None
        case Apart():
            length = nx.single_source_shortest_path_length(nx.DiGraph(bonds), first).get(last, 0)
            return [length] if 2 <= length <= relation.longest else None
        case Within():
            return [] if np.linalg.norm(population.places[first] - population.places[last]) <= relation.radius else None
    return [] if population.numbers[first, 0] < population.numbers[last, 0] else None


@pytest.mark.parametrize("measure", ["count", "share", "portion", "neighbours"])
@pytest.mark.parametrize("relation", [Alone(), Along(1), Along(3), Apart(3), Within(0.4), Below(0)], ids=str)
@pytest.mark.parametrize("seed", [0, 1])
def test_values_equal_brute_force(seed, relation, measure, monkeypatch):
    monkeypatch.setattr(populations, "BLOCK_OBJECTS", 10)
    population, bonds = random_population(seed, directed=bool(seed))
    family, support = Family.found_in(population, relation, relation.tuples(population), LENS, measure)
    expected = np.zeros((len(population), len(family)))
    places = {
        (kinds.tobytes(), tuple(ties)): place
        for place, (kinds, ties) in enumerate(zip(family.kinds, family.ties, strict=True))
    }
    for graph, row in enumerate(expected):
        own = range(population.starts[graph], population.starts[graph + 1])
        firsts = [[] for _ in row]
        for objects in map(list, permutations(own, relation.size)):
            ties = ties_by_hand(relation, objects, population, bonds)
            if ties is not None and (population.traits[objects] != UNKNOWN).all():
                firsts[places[population.traits[objects].tobytes(), tuple(ties)]].append(objects[0])
        for place, found in enumerate(firsts):
            alike = (population.traits[own] == family.kinds[place, 0]).all(axis=1).sum()
            divisor = {"count": 1, "share": len(own)}.get(measure, alike)
            row[place] = len(found if measure == "neighbours" else set(found)) / max(divisor, 1)
    assert expected.any()
    np.testing.assert_allclose(pattern_values(population, [family], Threads()).toarray(), expected)
    assert support.tolist() == np.count_nonzero(expected, axis=0).tolist()


def stars(leaves, graphs=3):
    size = leaves + 1
    hubs = np.repeat(np.arange(graphs) * size, leaves)
    tips = hubs + np.tile(np.arange(1, size), graphs)
    sources = np.concatenate([hubs, tips])
    order = np.argsort(sources)
    count = size * graphs
    traits = np.zeros((count, 2), np.int32)
    targets = np.concatenate([tips, hubs])[order]
    nowhere = np.empty((count, 0))
    return Population(
        np.arange(graphs + 1) * size,
        traits,
        np.zeros((count, 1)),
        nowhere,
        sources[order],
        targets,
        np.empty((len(order), 0), np.int32),
    )


def test_no_relation_is_chosen_whose_cost_is_quadratic():
    families = discover(stars(5000), SCOPE, np.random.default_rng(0), Threads())
    assert {family.relation for family in families} == {Alone(), Along(1), Along(1, typed=False)}


def test_a_graph_with_too_many_tuples_is_refused(monkeypatch):
    monkeypatch.setattr(relations, "MOST_TUPLES", 1000)
    with pytest.raises(InputError, match=r"A graph of 101 objects would need about .* chains of links"):
        Along(2).tuples(stars(100))


def test_graphs_that_are_too_many_only_together_are_counted(monkeypatch):
    population = stars(20, graphs=5)
    families = discover(population, SCOPE, np.random.default_rng(0), Threads())
    expected = pattern_values(population, families, Threads()).toarray()
    monkeypatch.setattr(relations, "MOST_TUPLES", 1000)
    np.testing.assert_array_equal(pattern_values(population, families, Threads()).toarray(), expected)


def crowds(places):
    starts = np.cumsum([0, *map(len, places)])
    count = starts[-1]
    traits = np.random.default_rng(0).integers(4, size=(count, 2), dtype=np.int32)
    unlinked = np.empty(0, int)
    return Population(starts, traits, np.zeros((count, 1)), np.vstack(places), unlinked, unlinked, traits[:0])


def test_no_radius_is_chosen_that_holds_a_heap_of_objects():
    spread = list(np.random.default_rng(0).random((4, 400, 2)))
    for places, is_affordable in [(spread, True), ([*spread, np.zeros((600, 2))], False)]:
        families = discover(crowds(places), SCOPE, np.random.default_rng(0), Threads())
        assert any(isinstance(family.relation, Within) for family in families) == is_affordable


def test_equally_common_patterns_are_not_all_dropped(monkeypatch):
    monkeypatch.setattr(discovery, "MOST_PATTERNS", 80)
    monkeypatch.setattr(discovery, "LEAST_PATTERNS", 70)
    population = crowds(list(np.random.default_rng(0).random((2, 400, 2))))
    families = discover(population, SCOPE, np.random.default_rng(0), Threads())
    assert sum(map(len, families)) == 70
