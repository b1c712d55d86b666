"""From training graphs to a table with their targets."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from smrf_cli.engine.smrf.mappings import FUNCTIONS
from smrf_cli.engine.smrf.rules import Rule, RuleSampler
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.threads import Threads
from smrf_cli.models.graphs.data import GraphData
from smrf_cli.models.graphs.schema import GraphSchema
from smrf_cli.models.kinds.forest import RandomForestModel
from smrf_cli.models.kinds.forest_settings import RandomForestSettings
from smrf_cli.models.patterns.columns import Columns
from smrf_cli.models.tables.data import TableData

MOST_CHAIN_CELLS = 2 * 10**7  # graphs times chains; a bound on memory and time
READABLE_CHAINS = 1000  # that are drawn for a table that is to be read
# Where patterns lead, so many times fewer chains are drawn. Round figures.
LINK_THINNING = 4
CROWD_THINNING = 10
JUDGING_TREES = 100
LEAST_GAIN = 0.05  # of the out-of-bag error, for doubtful columns; a round figure


class Drawing(NamedTuple):
    """Which columns to make."""

    chains: int = READABLE_CHAINS
    max_objects: int = 3
    functions: tuple[str, ...] = tuple(FUNCTIONS)
    brief: bool = True  # only columns that read well

    @property
    def relating(self) -> tuple[str, ...]:
        """The mapping functions by which patterns may relate objects."""
        return self.functions if self.max_objects > 1 else ()


def patterns_lead(scenes: Scenes) -> bool:
    return len(scenes.links) > 0 or scenes.is_crowded


def draw_columns(
    schema: GraphSchema, scenes: Scenes, drawing: Drawing, random: np.random.Generator, threads: Threads
) -> tuple[Columns, sparse.csr_array]:
    """With the graphs' values. No target is seen."""
    columns, values = Columns.fit(schema, scenes, drawing.brief, drawing.relating, random, threads)
    chains: list[Rule] = []
    are_pairs = schema.timed and scenes.largest == 2 and bool(drawing.relating)  # whose summaries say it all
    if drawing.chains and not are_pairs and not columns.viewpoint.sees_everything(schema, scenes):
        wanted = drawing.chains // (CROWD_THINNING if scenes.is_crowded else LINK_THINNING if len(scenes.links) else 1)
        count = max(min(wanted, MOST_CHAIN_CELLS // len(scenes)), 1)
        chains = RuleSampler(scenes, drawing.functions, drawing.max_objects, random).draw(count)
    if drawing.brief:
        chains = [Rule(chain.path, counted=True) for chain in chains if _reads_well(chain)]
        chains.sort(key=lambda chain: len(chain.path))
    return columns.with_chains(chains, scenes, values, threads)


def _reads_well(chain: Rule) -> bool:
    mappings = [step.question.mapping for step in chain.path]
    return all(each.width == 1 or each.attribute.is_colour or each.attribute.is_position for each in mappings)


def tabulate(
    schema: GraphSchema, scenes: Scenes, data: GraphData, drawing: Drawing, seed: int, threads: Threads
) -> tuple[Columns, TableData]:
    """Doubtful columns stay only if a forest predicts unseen groups clearly better with them."""
    columns, values = draw_columns(schema, scenes, drawing, np.random.default_rng(seed), threads)
    table = _with_targets(columns, values, data)
    sure = np.flatnonzero(~columns.doubtful)
    if len(sure) in (0, values.shape[1]) or data.targets.schema.series:
        return columns, table
    fewer, places = columns.only(sure)
    plainer = _with_targets(fewer, values[:, places], data)
    if _out_of_bag_error(table, seed, threads) < (1 - LEAST_GAIN) * _out_of_bag_error(plainer, seed, threads):
        return columns, table
    return fewer, plainer


def _with_targets(columns: Columns, values: sparse.csr_array, data: GraphData) -> TableData:
    return TableData(
        features=columns.table(values),
        targets=data.targets,
        weights=data.weights,
        groups=data.groups,
        distance=data.distance,
        order=data.order,
        coordinates=data.coordinates,
    )


def _out_of_bag_error(table: TableData, seed: int, threads: Threads) -> float:
    """The squared error, with numeric targets in units of their deviations."""
    settings = RandomForestSettings.model_validate({"trees": JUDGING_TREES, "oob": True})
    truth = table.targets.dense()
    errors = RandomForestModel.learn(settings, table, seed, threads.count).out_of_bag_scores - truth
    numbers = np.ma.masked_invalid(table.targets.numbers)
    errors[:, : numbers.shape[1]] /= np.ma.masked_equal(numbers.std(axis=0), 0).filled(1)
    return float(table.row_weights() @ np.nansum(errors**2, axis=1))
