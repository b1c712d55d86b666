"""The table of all patterns' values."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from scipy import sparse

from smrf_cli.engine.patterns.families import Family
from smrf_cli.engine.patterns.population import Population
from smrf_cli.engine.patterns.relations import TooManyTuplesError
from smrf_cli.engine.threads import Threads


def pattern_values(population: Population, families: Sequence[Family], threads: Threads) -> sparse.csr_array:
    """(graphs, patterns). Graphs go in blocks, so memory grows only with the result."""

    def of_block(graphs: np.ndarray) -> sparse.csr_array:
        try:
            return at_once(graphs)
        except TooManyTuplesError:
            if len(graphs) == 1:
                raise
        return sparse.vstack([of_block(half) for half in np.array_split(graphs, 2)], format="csr")

    def at_once(graphs: np.ndarray) -> sparse.csr_array:
        block = population.take(graphs)
        parts = [sparse.csr_array((len(graphs), 0))]
        for relation, own in groupby(families, lambda family: family.relation):
            tuples = relation.tuples(block)
            parts += [family.values(block, tuples) for family in own]
        return sparse.hstack(parts, format="csr")

    return sparse.csr_array(sparse.vstack(threads.map(of_block, population.blocks()), format="csr"))


def distinct_columns(values: sparse.csr_array) -> np.ndarray:
    """Marks the columns that vary, and repeat no earlier one."""
    columns = values.tocsc().sorted_indices()
    spans = map(slice, columns.indptr[:-1], columns.indptr[1:])
    firsts: dict[bytes, int] = {}
    for place, span in enumerate(spans):
        cells = columns.data[span]
        if len(cells) and (len(cells) < values.shape[0] or (cells != cells[0]).any()):
            firsts.setdefault(columns.indices[span].tobytes() + cells.tobytes(), place)
    return np.isin(np.arange(values.shape[1]), list(firsts.values()))


def fitting_tuples(population: Population, family: Family, pattern: int) -> np.ndarray:
    """The objects of each tuple that fits."""
    tuples = family.relation.tuples(population)
    return tuples.objects[family.fitted_by(population, tuples) == pattern]
