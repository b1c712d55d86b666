"""The best few trees of a beam search."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveInt

from smrf_cli.engine.pct.beam.search import BeamSearcher
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.ties import break_ties
from smrf_cli.models.description import FindingKind
from smrf_cli.models.settings import LimitedSettings
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import require
from smrf_cli.models.tables.held_out import by_refitting
from smrf_cli.models.tables.model import Member, TableModel
from smrf_cli.models.tables.predictors import Means
from smrf_cli.models.tables.problem import Problem
from smrf_cli.models.tables.sizes import Sizes, by_sizing_folds, choose_size, size_findings, size_in_words


class BeamSettings(LimitedSettings):
    """The best few trees that a beam search finds. Cross-validation chooses their size, unless `alpha` is given."""

    kind: Literal["beam"] = "beam"
    width: int = Field(10, ge=1, le=10_000, description="k, the trees kept.")
    alpha: NonNegativeFloat | None = Field(
        None, description="The cost of a node, as a share of the targets' variance, such as 0.002."
    )
    shrinkage: NonNegativeFloat | None = Field(
        None, description="As for `pct`. By default it is chosen with the size, and with `alpha` it is 0."
    )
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
    shrinkage: float = 0.0
    sizes: Sizes | None = None  # of the greedy trees that chose the size

    def titles(self) -> list[str]:
        titles = [f"tree {rank} (h = {heuristic:.4f})" for rank, heuristic in enumerate(self.heuristics, 1)]
        leaves = (self.predictor.node_count(1) + 1) // 2
        titles[0] = ", ".join([titles[0], *size_in_words(leaves, self.sizes is not None, self.shrinkage)])
        return titles


class BeamModel(TableModel):
    takes_series = False
    has_clusters = True
    takes_clustering = True

    settings: BeamSettings
    members: list[BestTrees]

    @classmethod
    def learn_member(cls, settings: BeamSettings, problem: Problem) -> BestTrees:
        training = problem.training
        limits = problem.limits(settings)
        search = settings.model_dump(include={"width", "alpha", "max_nodes", "similarity", "beta"})
        shrinkage = settings.shrinkage or 0.0
        sizes = None
        voters = None if settings.predict_with == "vote" else 1
        held_out = by_refitting(problem, lambda fold: cls.learn_member(settings, fold).predictor, voters)
        if settings.alpha is None:
            # Greedy trees stand in for the beam in the folds, since a search in each would take 16 times as long.
            sized = choose_size(problem, limits, (settings.max_nodes + 1) // 2, settings.shrinkage)
            search |= {"alpha": 0.0, "max_nodes": len(sized.tree.nodes)}
            shrinkage = sized.shrinkage
            sizes = Sizes.of(sized)
            if voters == 1:
                held_out = by_sizing_folds(problem, sized)
            if not settings.beta:  # trees that are to differ need the other features
                training = replace(training, allowed=sized.stable)
        found = BeamSearcher(training, limits, **search, shrinkage=shrinkage).search()
        trees = (problem.finish(break_ties(training, tree, limits), shrinkage) for tree in found.trees)
        return BestTrees.model_construct(
            predictor=problem.predictor(Forest.join(trees, len(found.trees))),
            heuristics=found.heuristics,
            distances=found.distances,
            shrinkage=shrinkage,
            sizes=sizes,
            held_out=held_out,
        )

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
        return tables | size_findings(self)

    def check(self) -> None:
        super().check()
        for member in self.members:
            count = len(member.predictor.trees)
            require(len(member.heuristics) == count and member.distances.shape == (count, count), "sizes disagree")
            if member.sizes:
                member.sizes.check()
