"""The best few trees of a beam search."""

from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveInt

from smrf_cli.engine.pct.beam import BeamSearcher
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.models.description import FindingKind
from smrf_cli.models.settings import LimitedSettings
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import require
from smrf_cli.models.tables.model import Member, TableModel
from smrf_cli.models.tables.predictors import Means
from smrf_cli.models.tables.problem import Problem


class BeamSettings(LimitedSettings):
    """The best few trees that a beam search finds."""

    kind: Literal["beam"] = "beam"
    width: int = Field(10, ge=1, le=10_000, description="k, the trees kept.")
    alpha: NonNegativeFloat = Field(0.002, description="The cost of a node, as a share of the targets' variance.")
    max_nodes: PositiveInt = Field(31, description="The most nodes in a tree, leaves included.")
    similarity: Literal["take_one", "take_two"] = Field(
        "take_one", description="Where similarity counts: in the trees' scores, or in choosing tests too."
    )
    beta: NonNegativeFloat = Field(0, description="The weight of similarity; 0 turns it off.")
    predict_with: Literal["best", "vote"] = Field("best", description="The best tree, or the mean of all.")


class BestTrees(Member):
    predictor: Means  # best first
    heuristics: list[float]
    distances: fields.FloatMatrix  # between each two trees' predictions, in standard deviations of the targets

    def titles(self) -> list[str]:
        return [f"tree {rank} (h = {heuristic:.4f})" for rank, heuristic in enumerate(self.heuristics, 1)]


class BeamModel(TableModel):
    takes_series = False
    has_clusters = True
    takes_clustering = True

    settings: BeamSettings
    members: list[BestTrees]

    @classmethod
    def learn_member(cls, settings: BeamSettings, problem: Problem) -> BestTrees:
        search = settings.model_dump(include={"width", "alpha", "max_nodes", "similarity", "beta"})
        found = BeamSearcher(problem.training, problem.limits(settings), **search).search()
        predictor = problem.predictor(Forest.join(map(problem.finish, found.trees), len(found.trees)))
        return BestTrees.model_construct(predictor=predictor, heuristics=found.heuristics, distances=found.distances)

    def voters(self, trees: int | None) -> int | None:
        return trees if self.settings.predict_with == "vote" else 1

    @property
    def similarities(self) -> np.ndarray:
        """1 less the distance between each two trees."""
        return 1 - self.members[0].distances

    @property
    def diversity(self) -> float:
        """The mean of that distance."""
        matrices = [member.distances for member in self.members]
        return float(np.mean([each.sum() / max(each.size - len(each), 1) for each in matrices]))

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        return super().statistics(trees) | {"diversity": self.diversity}

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        tables = {FindingKind.DIVERSITY: pd.DataFrame({"diversity": [self.diversity]})}
        if not self.settings.per_target:
            ranks = pd.Index([str(rank + 1) for rank in range(len(self.similarities))], name="tree")
            tables[FindingKind.SIMILARITIES] = pd.DataFrame(self.similarities, ranks, list(ranks)).reset_index()
        return tables

    def check(self) -> None:
        super().check()
        for member in self.members:
            count = len(member.predictor.trees)
            require(len(member.heuristics) == count and member.distances.shape == (count, count), "sizes disagree")
