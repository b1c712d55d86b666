"""The model that any other has to beat, on graphs."""

from typing import Any, Literal, Self

import numpy as np

from smrf_cli.engine.smrf.concepts.language import Concept
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.threads import Threads
from smrf_cli.models.description import Node
from smrf_cli.models.graphs.data import GraphData
from smrf_cli.models.graphs.model import GraphModel, GraphProblem
from smrf_cli.models.settings import GraphSettings, ModelSettings


class GraphBaselineSettings(GraphSettings):
    """Predicts each class's share of the training graphs."""

    kind: Literal["baseline"] = "baseline"

    def parameters(self) -> dict[str, Any]:
        return {}  # it asks no questions, so `mappings` has no use


class GraphBaselineModel(GraphModel):
    settings: GraphBaselineSettings

    @classmethod
    def learn(cls, settings: ModelSettings, data: GraphData, seed: int, jobs: int) -> Self:
        """A spec gives the settings of the tables' baseline, none of which bears on graphs."""
        return super().learn(GraphBaselineSettings.model_validate({}), data, seed, jobs)

    @classmethod
    def learn_fields(cls, settings: GraphBaselineSettings, problem: GraphProblem) -> dict[str, Any]:
        return {}

    def probabilities(self, scenes: Scenes, threads: Threads) -> np.ndarray:
        return np.tile(self.priors, (len(scenes), 1))

    def concepts(self) -> dict[int, Concept]:
        return {}

    def used_attributes(self) -> list[str]:
        return []

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        return {"questions": 0, "nodes": 1}

    def describe(self) -> dict[str, Node]:
        detail = "(in every graph)"
        if self.positive is not None:
            share = self.priors[self.positive]
            return {"": Node(role="leaf", text=f"p = {share:.3f}", detail=detail, shade=share)}
        shares = (f"label {name}: p = {share:.3f}" for name, share in zip(self.classes, self.priors, strict=True))
        return {"": Node(role="leaf", text=", ".join(shares), detail=detail)}
