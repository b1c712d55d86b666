"""The accurate model of graphs: a committee on their patterns and chains.

Where each graph has one class, bagged SMRF trees from the default learner join it, since they find a crisp concept.
All are blended and calibrated on graphs whose groups they never saw.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.engine.smrf.concepts import answers
from smrf_cli.engine.smrf.concepts.language import Concept
from smrf_cli.engine.smrf.effort import Walk, refuse_long_walks
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.threads import Threads
from smrf_cli.models.description import FindingKind, Node
from smrf_cli.models.graphs.calibration import evidence
from smrf_cli.models.graphs.data import LABEL
from smrf_cli.models.graphs.grounds import Ground, Grounds, strongest
from smrf_cli.models.graphs.model import GraphModel, GraphProblem, Learned
from smrf_cli.models.graphs.verdict import describe_learned
from smrf_cli.models.kinds.smrf_forest_learner import ForestLearner, vote
from smrf_cli.models.kinds.smrf_forest_settings import SMRFForestSettings
from smrf_cli.models.patterns.committee import Committee, CommitteeModel, ranking
from smrf_cli.models.patterns.explanation import column_ground
from smrf_cli.models.patterns.model import PatternModel
from smrf_cli.models.patterns.storage import GraphColumns
from smrf_cli.models.patterns.tabulating import Drawing
from smrf_cli.models.patterns.trend import Trend
from smrf_cli.models.storage.fields import require, require_finite
from smrf_cli.models.tables.data import TableData

MOST_PREDICTED_CELLS = 2 * 10**7  # graphs times columns, held at once


class PatternForestModel(PatternModel):
    """For any targets."""

    settings: SMRFForestSettings
    table: CommitteeModel

    @classmethod
    def drawing(cls, settings: SMRFForestSettings) -> Drawing:
        return settings.drawing()

    @classmethod
    def learn_table(cls, settings: SMRFForestSettings, data: TableData, seed: int, jobs: int) -> CommitteeModel:
        return settings.learn_committee(data, seed, jobs)


class LogOdds(NamedTuple):
    """Of a class against each other one, on average, in one graph. They are the sum of the first three."""

    base: float
    by_trees: float
    by_column: np.ndarray
    values: np.ndarray  # of the columns


class SMRFForestModel(GraphModel):
    """For one class a graph."""

    settings: SMRFForestSettings
    trees: list[dict[int, Learned]]  # the learned ones, by class; none where they would add nothing
    explaining: dict[int, Learned]  # the one of them that by itself explains each class best
    columns: GraphColumns
    committee: Committee
    trend: Trend
    slopes: tuple[float, float, float, float, float]  # of the committee's three sources, the trend and the trees
    intercepts: list[float]

    @classmethod
    def learn_fields(cls, settings: SMRFForestSettings, problem: GraphProblem) -> dict[str, Any]:
        if problem.groups is not None and not np.ptp(problem.groups):  # without the only group, nothing would be left
            problem = replace(problem, groups=None)
        return ForestLearner(settings, problem).learn()

    def probabilities(self, scenes: Scenes, threads: Threads) -> np.ndarray:
        refuse_long_walks(scenes, [chain.walk for chain in self.columns.chains] + self._learned_walks())
        count = 1 + len(scenes) * len(self.columns.sources) // MOST_PREDICTED_CELLS
        blocks = map(scenes.take, np.array_split(np.arange(len(scenes)), count))
        found = np.concatenate([self._evidence(self._values(each, threads), each, threads) for each in blocks])
        return softmax(found @ self.slopes + self.intercepts, axis=1)

    def _values(self, scenes: Scenes, threads: Threads) -> np.ndarray:
        return self.columns.values(scenes, threads).toarray()

    def _evidence(self, values: np.ndarray, scenes: Scenes, threads: Threads) -> np.ndarray:
        opinions = self.committee.opinions(values, threads)
        by_trees = vote(self.trees, np.array(self.priors), scenes, threads)
        return evidence(opinions, self.committee.means, self.trend.logits(values), by_trees)

    def log_odds(self, scenes: Scenes, graph: int, index: int) -> LogOdds:
        """A change of the forest's logit is shared among the columns as the change of its probability is."""
        alone = scenes.take(np.array([graph]))
        threads = Threads()
        row = self._values(alone, threads)
        found = self._evidence(row, alone, threads)[0]
        terms = [self.committee.terms(row, each) for each in range(len(self.classes))]
        bases = np.array([[source.base for source in own] for own in terms])
        by_column = np.array([[source.by_column for source in own] for own in terms])
        by_column = np.concatenate([by_column, self.trend.terms(row)[:, None]], axis=1)
        at_base = evidence(bases[None], self.committee.means, np.zeros((1, len(bases))), np.array([self.priors]))[0]
        changes = (found - at_base) * self.slopes
        totals = by_column.sum(axis=2)
        secants = np.divide(changes[:, :-1], totals, out=np.zeros(totals.shape), where=totals != 0)
        contrast = np.where(np.arange(len(self.classes)) == index, 1, -1 / (len(self.classes) - 1))
        return LogOdds(
            base=float(contrast @ (at_base @ self.slopes + self.intercepts)),
            by_trees=float(contrast @ changes[:, -1]),
            by_column=np.einsum("c,cs,csj->j", contrast, secants, by_column),
            values=row[0],
        )

    def grounds(self, scenes: Scenes, graph: int, index: int) -> Grounds:
        odds = self.log_odds(scenes, graph, index)
        effects = np.append(odds.by_column, odds.by_trees)
        places = strongest(effects)
        leading = [
            Ground(odds.by_trees, "the learned trees' vote")
            if place == len(odds.by_column)
            else column_ground(self.columns, scenes, graph, place, odds.values[place], effects[place])
            for place in places
        ]
        trees_lead = odds.by_trees > 0 and places[0] == len(odds.by_column)
        by_concept = vote([self.concepts()], np.array(self.priors), scenes.take(np.array([graph])), Threads())
        agrees = bool(self.concepts()) and by_concept[0, index] > self.priors[index]
        quantity = f"log-odds of {self.classes[index]}"
        if len(self.classes) > 2:
            quantity = f"mean {quantity} against each other class"
        return Grounds(quantity, odds.base, leading, np.delete(effects, places).sum(), bool(trees_lead and agrees))

    def concepts(self) -> dict[int, Concept]:
        concepts = {index: Concept.of(each) for index, each in self.explaining.items()}
        return {index: each for index, each in concepts.items() if each.branches}

    def _learned_walks(self) -> list[Walk]:
        formulas = [Concept.of(each).formula for member in [*self.trees, self.explaining] for each in member.values()]
        return [walk for formula in formulas for walk in answers.walks(formula, nearest=True)]

    def used_attributes(self) -> list[str]:
        learned = {step.question.mapping.attribute.name for walk in self._learned_walks() for step in walk.path}
        return sorted({*learned, *self.columns.attributes()})

    def reliance(self) -> dict[str, float]:
        """Each pattern's share of the evidence. Chains and learned trees share theirs among their questions."""
        *of_columns, of_trees = self.slopes
        gains = self.committee.gains(len(self.columns.sources))
        shares = sum(of_columns) * gains / (gains.sum() or 1)
        first_chain = len(shares) - len(self.columns.chains)
        learned = [walk.path for walk in self._learned_walks()]
        weighted = [(chain.path, share) for chain, share in zip(self.columns.chains, shares[first_chain:], strict=True)]
        weighted += [(path, of_trees / len(learned)) for path in learned]
        rows = list(zip(self.columns.header.names, shares[:first_chain], strict=False))
        rows += [
            (f"{step.question.mapping.attribute.name}: {step.question.mapping.function}", weight / len(path))
            for path, weight in weighted
            for step in path
        ]
        totals = pd.DataFrame(rows, columns=["feature", "share"]).groupby("feature")["share"].sum()
        return (totals[totals > 0] / totals.sum()).sort_values(ascending=False, kind="stable").to_dict()

    @property
    def ranking(self) -> pd.DataFrame:
        return ranking(self.reliance())

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        return {FindingKind.RANKING: self.ranking}

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        learned = sum(tree.node_count for member in self.trees for tree in member.values())
        return {"nodes": learned + self.committee.node_count()}

    def describe(self) -> dict[str, Node]:
        return {
            f"the best single tree for label {self.classes[index]}": describe_learned(
                self.explaining[index], self.graph_schema
            )
            for index in self.concepts()
        }

    def check(self) -> None:
        super().check()
        count = len(self.classes)
        require(all(member.keys() <= set(range(count)) for member in [self.explaining, *self.trees]), "wrong classes")
        require(len(self.intercepts) == count, "sizes disagree")
        require_finite(self.slopes, self.intercepts)
        self.trend.check(len(self.columns.header.names), count)
        levels = {LABEL: [str(index) for index in range(count)]}
        self.committee.check(len(self.columns.header.names), TargetSchema([LABEL], ["nominal"], levels))
