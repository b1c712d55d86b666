"""Which patterns to count: relations that cost no more than linear time, and the patterns that recur under them."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.decimals import roundest_between
from smrf_cli.engine.patterns.families import Family, Measure, by_family
from smrf_cli.engine.patterns.population import Population
from smrf_cli.engine.patterns.relations import (
    LONGEST_PATH,
    MOST_LINKS,
    MOST_TUPLES,
    Alone,
    Along,
    Apart,
    Below,
    PathSearch,
    Relation,
    Within,
)
from smrf_cli.engine.threads import Threads

Lens = tuple[int, ...]

# Bounds on time and memory, in round figures.
SEARCHED_OBJECTS = 60_000  # in the graphs where patterns are looked for
LEAST_SEARCHED_GRAPHS = 8
MOST_TUPLES_PER_OBJECT = 100  # under one relation
MOST_IN_FAMILY = 4000
MOST_PATTERNS = 12_000
LEAST_PATTERNS = MOST_PATTERNS // 2  # of more than that. In a few large graphs, nearly all are equally common.
MOST_SINGLE_LENSES = 3  # of the leading traits, that are related one by one

LEAST_GRAPHS = 2  # that have a pattern. In one alone, it is that graph's name.
CROWD = 60  # objects in the median graph, from which shares say more than counts
NEIGHBOURHOODS = (1, 5, 20)  # radii are the usual distances to an object's nearest, fifth and twentieth neighbour
RADIUS_SLACK = 0.1  # by which one may move to be round


class Lenses(NamedTuple):
    """Traits by their role. The first of `categories` is the one that best names an object."""

    categories: Lens
    whole_numbers: Lens
    ranges: Lens
    from_links: Lens  # an object's number of links, and its ring size

    @property
    def described(self) -> Lens:
        return self.categories + self.whole_numbers

    @property
    def finest(self) -> Lens:
        return self.described + self.from_links


class Scope(NamedTuple):
    lenses: Lenses
    compared: Sequence[int]  # the numbers by which objects may be put in order
    directed: bool
    brief: bool  # only patterns that read well
    relations: Collection[str]  # the names of those that may be used


class _Proposal(NamedTuple):
    relation: Relation
    lens: Lens
    measure: Measure


def discover(population: Population, scope: Scope, random: np.random.Generator, threads: Threads) -> list[Family]:
    """The simplest families come first, and within each the commonest patterns."""
    graphs = random.permutation(len(population))
    count = max(np.searchsorted(np.cumsum(population.sizes[graphs]), SEARCHED_OBJECTS), LEAST_SEARCHED_GRAPHS)
    sample = population.take(graphs[:count])
    proposals = list(dict.fromkeys(_proposals(population, sample, scope)))

    def search(group: tuple[Relation, list[_Proposal]]) -> list[tuple[Family, np.ndarray]]:
        relation, own = group
        tuples = relation.tuples(sample)
        found = [Family.found_in(sample, relation, tuples, each.lens, each.measure) for each in own]
        return [_worth_counting(family, support, sample, scope) for family, support in found]

    groups = [(relation, list(own)) for relation, own in groupby(proposals, lambda each: each.relation)]
    found = [each for some in threads.map(search, groups) for each in some]
    is_common = _commonest(np.concatenate([support for _, support in found]))
    marks = by_family(is_common, [family for family, _ in found])
    families = [family if isinstance(family.relation, Alone) else family.take(own) for family, own in marks]
    return [family for family in families if len(family)]


def _commonest(supports: np.ndarray) -> np.ndarray:
    """Marks them. Those that tie at the limit all go, unless that leaves too few; then the simplest of them stay."""
    if len(supports) <= MOST_PATTERNS:
        return np.ones(len(supports), bool)
    ranked = np.argsort(-supports, kind="stable")
    is_common = supports > supports[ranked[MOST_PATTERNS - 1]]
    is_common[ranked[:LEAST_PATTERNS]] = True
    return is_common


def _worth_counting(family: Family, support: np.ndarray, sample: Population, scope: Scope) -> tuple[Family, np.ndarray]:
    kept = support >= min(LEAST_GRAPHS, len(sample))
    if isinstance(family.relation, Along | Apart) and not scope.directed:
        # From its other end a pattern says much the same. It starts at the rarer one.
        frequencies = family.kind_frequencies(sample)
        kept &= frequencies[:, 0] <= frequencies[:, -1]
    patterns = np.flatnonzero(kept)
    patterns = patterns[np.argsort(-support[patterns], kind="stable")[:MOST_IN_FAMILY]]
    return family.take(patterns), support[patterns]


def _proposals(population: Population, sample: Population, scope: Scope) -> Iterator[_Proposal]:
    lenses = scope.lenses
    is_crowd = np.median(population.sizes) >= CROWD
    main = lenses.categories[:1]
    others = [trait for trait in lenses.finest + lenses.ranges if trait not in main]
    singles: list[Lens] = [(trait,) for trait in lenses.categories[:MOST_SINGLE_LENSES]] or [()]

    yield _Proposal(Alone(), (), "count")
    alone = [main, *((trait,) for trait in others), *((*main, trait) for trait in others)]
    for lens in filter(None, [*alone, lenses.categories, lenses.described, lenses.finest]):
        if is_crowd:
            yield _Proposal(Alone(), lens, "share")
        yield _Proposal(Alone(), lens, "count")

    if len(population.sources) and Along.name in scope.relations:
        detailed = [lenses.described] if scope.brief else [lenses.described, lenses.finest]
        for links in range(1, _deepest_nesting(population) + 1):
            yield _Proposal(Along(links, typed=False), main, "count")
            yield from (_Proposal(Along(links), lens, "count") for lens in [lenses.categories, *detailed])
        if (longest := _longest_path(population, sample)) > 1:
            yield from (_Proposal(Apart(longest), lens, "count") for lens in [lenses.categories, *detailed])

    measures: list[Measure] = ["portion", "neighbours"] if is_crowd else ["count"]
    for radius in _radii(population, sample) if Within.name in scope.relations else ():
        for lens in [*singles, lenses.categories]:
            yield from (_Proposal(Within(radius), lens, measure) for measure in measures)

    pairs = population.sizes.astype(float) ** 2
    if Below.name in scope.relations and lenses.categories and _is_affordable(pairs, population):
        for number in scope.compared:
            yield from (_Proposal(Below(number), lens, "count") for lens in singles)


def _is_affordable(tuples_by_graph: np.ndarray, population: Population) -> bool:
    """Then a model never refuses a graph that it was trained on."""
    in_blocks = max(tuples_by_graph[graphs].sum() for graphs in population.blocks())
    return tuples_by_graph.sum() <= MOST_TUPLES_PER_OBJECT * population.object_count and in_blocks <= MOST_TUPLES


def _deepest_nesting(population: Population) -> int:
    # From each object. These may turn back, and so bound the chains.
    walks: np.ndarray = np.ones(population.object_count)
    for links in range(MOST_LINKS):
        walks = np.bincount(population.sources, walks[population.targets], len(walks))
        if not _is_affordable(np.bincount(population.owners, walks, len(population)), population):
            return links
    return MOST_LINKS


def _longest_path(population: Population, sample: Population) -> int:
    """That is affordable in the sample, and in the graph with most links."""
    fullest = np.diff(population.link_starts[population.starts]).argmax(keepdims=True)
    return min(_affordable_steps(sample), _affordable_steps(population.take(fullest)))


def _affordable_steps(population: Population) -> int:
    search = PathSearch(population)
    for steps in range(LONGEST_PATH):
        if search.effort > min(MOST_TUPLES_PER_OBJECT * population.object_count, MOST_TUPLES) or not search.step().nnz:
            return steps
    return LONGEST_PATH


def _radii(population: Population, sample: Population) -> list[float]:
    if not population.places.shape[1]:
        return []
    from scipy.spatial import KDTree  # slow to import

    distances = [np.empty((0, len(NEIGHBOURHOODS)))]
    for places in map(sample.known_places, range(len(sample))):
        # A k-d tree cannot part objects at one place, so a query from each of them would take quadratic time.
        distinct, counts = np.unique(places, axis=0, return_counts=True)
        to_neighbours, _ = KDTree(places).query(distinct, [1 + count for count in NEIGHBOURHOODS])
        distances.append(to_neighbours.repeat(counts, axis=0))
    usual = [np.quantile(each, 0.5, method="lower") for each in np.concatenate(distances).T if len(each)]
    radii = [roundest_between(each, each * (1 + 2 * RADIUS_SLACK)) for each in usual if 0 < each < np.inf]
    radii = sorted(set(radii))
    while radii and not _is_affordable(_near_pairs(population, radii[-1]), population):
        radii.pop()
    return radii


def _near_pairs(population: Population, radius: float) -> np.ndarray:
    """By graph. In one so small that all its pairs are affordable, all are taken to be near."""
    from scipy.spatial import KDTree  # slow to import

    pairs = population.sizes.astype(float) ** 2
    for graph in np.flatnonzero(population.sizes > MOST_TUPLES_PER_OBJECT).tolist():
        index = KDTree(population.known_places(graph))
        pairs[graph] = index.count_neighbors(index, radius)
    return pairs
