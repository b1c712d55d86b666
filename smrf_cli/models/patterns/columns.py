"""The columns that graphs get: patterns, summaries and chains. They are chosen without any target."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from smrf_cli.data.containers.table import Table
from smrf_cli.data.names import unused_name
from smrf_cli.engine.patterns.counting import distinct_columns, fitting_tuples, pattern_values
from smrf_cli.engine.patterns.discovery import Scope, discover
from smrf_cli.engine.patterns.families import Family, by_family
from smrf_cli.engine.patterns.relations import Along, Apart, Below, Within
from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.concepts.language import GraphQuestion
from smrf_cli.engine.smrf.kernels.codes import WIDE
from smrf_cli.engine.smrf.rules import Rule, rule_values
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.threads import Threads
from smrf_cli.models.graphs.schema import GraphSchema
from smrf_cli.models.graphs.sentences import clause
from smrf_cli.models.patterns.pairs import PairSummary, list_pair_summaries
from smrf_cli.models.patterns.summaries import Summary, list_summaries
from smrf_cli.models.patterns.traits import Viewpoint
from smrf_cli.models.patterns.words import PatternWords
from smrf_cli.models.tables.conditions import CASE, in_plural

NEEDED_FUNCTIONS = {Along.name: "linked", Within.name: "distance", Below.name: "order"}  # by relation
MOST_DENSE_CELLS = 2 * 10**7  # beyond which the table stays sparse
CLEARNESS = "how clearly "  # before the statement of a chain that is not counted


AnySummary = Summary | PairSummary


class Pattern(NamedTuple):
    family: Family
    place: int


@dataclass(frozen=True, eq=False)
class Columns:
    """In this order: the families' patterns, the summaries' columns, and one for each chain."""

    schema: GraphSchema
    viewpoint: Viewpoint
    families: list[Family]
    summaries: list[AnySummary]
    chains: list[Rule]

    @classmethod
    def fit(
        cls,
        schema: GraphSchema,
        scenes: Scenes,
        brief: bool,
        functions: Collection[str],
        random: np.random.Generator,
        threads: Threads,
    ) -> tuple[Self, sparse.csr_array]:
        """Still without chains, and with the graphs' values. Of equal patterns, the simplest stays."""
        viewpoint = Viewpoint.of(schema, scenes)
        population = viewpoint.population(schema, scenes)
        relations = [name for name, function in NEEDED_FUNCTIONS.items() if function in functions]
        scope = Scope(viewpoint.lenses(schema), range(len(viewpoint.compared)), schema.directed, brief, relations)
        found = discover(population, scope, random, threads)
        counts = pattern_values(population, found, threads)
        kept = distinct_columns(counts)
        families = [family.take(own) for family, own in by_family(kept, found) if own.any()]
        summaries: list[AnySummary] = [
            *list_summaries(schema, viewpoint, population),
            *list_pair_summaries(schema, scenes, functions),
        ]
        summed = [each.values(schema, scenes, population) for each in summaries]
        return cls(schema, viewpoint, families, summaries, []), beside(counts[:, kept], *summed)

    def with_chains(
        self, chains: list[Rule], scenes: Scenes, values: sparse.csr_array, threads: Threads
    ) -> tuple[Self, sparse.csr_array]:
        """With those of the chains that say something new of these graphs. There is always some column."""
        chains = chains or [Rule((), counted=True)]
        own = rule_values(scenes, chains, threads)
        kept = distinct_columns(beside(values, own))[values.shape[1] :]
        kept[0] |= not values.shape[1]
        chains = [chain for chain, is_kept in zip(chains, kept, strict=True) if is_kept]
        return replace(self, chains=self.chains + chains), beside(values, own[:, kept])

    @cached_property
    def sources(self) -> list[Pattern | AnySummary | Rule]:
        """Each column's."""
        patterns = [Pattern(family, place) for family in self.families for place in range(len(family))]
        summaries = [each for each in self.summaries for _ in each.names(self.schema, self.viewpoint)]
        return [*patterns, *summaries, *self.chains]

    @property
    def of_summaries(self) -> np.ndarray:
        return np.flatnonzero([isinstance(each, AnySummary) for each in self.sources])

    def is_clearness(self, column: int) -> bool:
        """Whether it says how clearly a chain matches: from 0 up it does."""
        source = self.sources[column]
        return isinstance(source, Rule) and not source.counted

    @property
    def doubtful(self) -> np.ndarray:
        """Marks the columns that change if a scene is turned or shifted, and the many means of a wide attribute."""

        def is_doubtful(source: Pattern | AnySummary | Rule) -> bool:
            if isinstance(source, Rule):
                return any(step.question.mapping.in_world_coordinates for step in source.path)
            if isinstance(source, Pattern) and isinstance(relation := source.family.relation, Below):
                return self.viewpoint.compared[relation.number][0] in self.schema.in_world
            return (
                isinstance(source, Summary)
                and source.statistic == "mean"
                and self.schema[source.attribute].width > WIDE
            )

        return np.array(list(map(is_doubtful, self.sources)), bool)

    @cached_property
    def header(self) -> Table:
        """The table without rows."""
        names: dict[str, str] = {}  # to what is counted, if anything
        briefly = PatternWords(self.schema, self.viewpoint)
        in_full = PatternWords(self.schema, self.viewpoint, in_full=True)
        for family in self.families:
            for place in range(len(family)):
                name = briefly.name(family, place)
                words = in_full if name in names else briefly
                name = unused_name(words.name(family, place), names) if name in names else name
                names[name] = words.phrase(family, place) if family.measure == "count" else ""
        summed = [name for each in self.summaries for name in each.names(self.schema, self.viewpoint)]
        for name in summed:
            names[unused_name(name, names)] = ""
        for chain in self.chains:
            statement = clause(GraphQuestion.of_chain(chain.path), self.schema)
            phrase = CASE + statement if chain.path else "object"
            name = f"count of {in_plural(phrase)}" if chain.counted else CLEARNESS + statement
            names[unused_name(name, names)] = phrase if chain.counted else ""
        counted = {name: phrase for name, phrase in names.items() if phrase}
        return Table(np.empty((0, len(names))), list(names), counted=counted)

    def table(self, values: sparse.csr_array, header: Table | None = None) -> Table:
        """A model that has stored the `header` spares the work of wording it."""
        is_small = values.shape[0] * values.shape[1] <= MOST_DENSE_CELLS
        return replace(self.header if header is None else header, values=values.toarray() if is_small else values)

    def values(self, scenes: Scenes, threads: Threads, wanted: np.ndarray | None = None) -> sparse.csr_array:
        """(graphs, columns). Those that are not `wanted` may be left at 0."""
        part, places = (self, None) if wanted is None else self.only(wanted)
        population = self.viewpoint.population(self.schema, scenes)
        summed = [each.values(self.schema, scenes, population) for each in part.summaries]
        chained = [rule_values(scenes, part.chains, threads)] if part.chains else []
        found = beside(pattern_values(population, part.families, threads), *summed, *chained)
        if places is None:
            return found
        return sparse.csr_array((found.data, places[found.indices], found.indptr), (len(scenes), len(self.sources)))

    def only(self, wanted: np.ndarray) -> tuple[Self, np.ndarray]:
        """What computes these columns, and the places of all that it gives."""
        is_wanted = np.isin(np.arange(len(self.sources)), wanted)
        summaries = {self.sources[place] for place in wanted if isinstance(self.sources[place], AnySummary)}
        is_wanted |= [isinstance(each, AnySummary) and each in summaries for each in self.sources]
        of_chains = is_wanted[len(is_wanted) - len(self.chains) :]
        part = replace(
            self,
            families=[family.take(own) for family, own in by_family(is_wanted, self.families) if own.any()],
            summaries=[each for each in self.summaries if each in summaries],
            chains=[chain for chain, is_kept in zip(self.chains, of_chains, strict=True) if is_kept],
        )
        return part, np.flatnonzero(is_wanted)

    def attributes(self) -> list[str]:
        """Those that the columns are computed from."""
        names = {name for family in self.families for name in self._family_attributes(family)}
        names |= {each.attribute for each in self.summaries}
        names |= {
            self.viewpoint.traits[0].attribute
            for each in self.summaries
            if isinstance(each, Summary) and each.among is not None
        }
        names |= {step.question.mapping.attribute.name for chain in self.chains for step in chain.path}
        return sorted(names)

    def _family_attributes(self, family: Family) -> Iterator[str]:
        viewpoint = self.viewpoint
        relation = family.relation
        yield from (viewpoint.traits[place].attribute for place in family.lens)
        if isinstance(relation, Along | Apart):
            yield from (each.name for each in self.schema.attributes if each.kind == "links")
        if isinstance(relation, Along) and relation.typed:
            yield from (trait.attribute for trait in viewpoint.link_traits)
        if isinstance(relation, Within) and viewpoint.position:
            yield viewpoint.position
        if isinstance(relation, Below):
            yield viewpoint.compared[relation.number][0]

    def matching_objects(self, scenes: Scenes, graph: int, column: int) -> Sequence[int]:
        """The objects that give the graph its value, by their places in it."""
        source = self.sources[column]
        graphs = np.array([graph])
        if isinstance(source, Pattern | PairSummary):
            alone = scenes.take(graphs)
            population = self.viewpoint.population(self.schema, alone)
            if isinstance(source, PairSummary):
                return source.extreme_pair(self.schema, alone, population)
            return np.unique(fitting_tuples(population, source.family, source.place)).tolist()
        if isinstance(source, Summary) or not source.path:
            return []
        (objects,), (ratio,) = bindings.best(scenes, source.path, graphs)
        return (objects - scenes.starts[graph]).tolist() if ratio <= 1 else []


def beside(*parts: np.ndarray | sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(sparse.hstack([sparse.csr_array(part, dtype=float) for part in parts], format="csr"))
