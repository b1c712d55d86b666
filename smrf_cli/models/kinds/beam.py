"""The best few trees of a beam search."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from smrf_cli.engine.pct.beam import BeamSearcher
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.models.tables.base import LimitedModel, Member, Problem
from smrf_cli.models.tables.interfaces import Classifier, Regressor
from smrf_cli.models.settings import BeamSettings


@dataclass(repr=False, eq=False, kw_only=True)
class Beam(LimitedModel):
    """k readable trees, best first, for any targets but series. Its parameters are the settings of `kind: beam`."""

    settings_type = BeamSettings
    takes_structures = False

    width: int = 10
    alpha: float = 0.002
    max_nodes: int = 31
    similarity: str = "take_one"
    beta: float = 0
    predict_with: str = "best"

    def _learn(self, problem: Problem) -> Member:
        settings = self._settings(BeamSettings).model_dump(
            include={"width", "alpha", "max_nodes", "similarity", "beta"}
        )
        found = BeamSearcher(problem.training, self._limits(), **settings).search()
        forest = Forest.join(map(problem.finish, found.trees), len(found.trees))
        return Member(forest, {"heuristics": found.heuristics}, {"distances": found.distances})

    def _voters(self, member: Member, trees: int | None) -> range:
        return super()._voters(member, trees) if self.predict_with == "vote" else range(1)

    def _titles(self, member: Member) -> list[str]:
        return [f"tree {rank} (h = {heuristic:.4f})" for rank, heuristic in enumerate(member.facts["heuristics"], 1)]

    @property
    def similarities_(self) -> np.ndarray:
        """1 less the distance between each two trees' predictions, in standard deviations of the targets."""
        return 1 - self.members_[0].extras["distances"]

    @property
    def diversity_(self) -> float:
        """The mean of that distance."""
        matrices = [member.extras["distances"] for member in self.members_]
        return float(np.mean([each.sum() / max(each.size - len(each), 1) for each in matrices]))

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        return super().statistics(trees) | {"diversity": self.diversity_}

    def findings(self) -> dict[str, pd.DataFrame]:
        tables = {"diversity": pd.DataFrame({"diversity": [self.diversity_]})}
        if not self.per_target:
            ranks = pd.Index([str(rank + 1) for rank in range(len(self.similarities_))], name="tree")
            tables["similarities"] = pd.DataFrame(self.similarities_, ranks, list(ranks)).reset_index()
        return tables


class BeamRegressor(Regressor, Beam):
    """`Beam` as a regressor."""


@dataclass(repr=False, eq=False, kw_only=True)
class BeamClassifier(Classifier, Beam):
    """`Beam` as a classifier."""
