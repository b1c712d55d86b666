"""One SMRF tree, or with more than two classes one for each."""

from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from smrf_cli.engine.smrf import bindings, leaves
from smrf_cli.engine.smrf.default_learner import DefaultLearner
from smrf_cli.engine.smrf.paper_learner import PaperLearner
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Tree
from smrf_cli.engine.threads import Threads
from smrf_cli.models.description import Node
from smrf_cli.models.graphs.model import GraphModel, GraphProblem, StoredTree, one_against_rest
from smrf_cli.models.graphs.words import describe_tree
from smrf_cli.models.settings import GraphSettings
from smrf_cli.models.storage.fields import require


class SMRFTreeSettings(GraphSettings):
    """One SMRF tree."""

    positional = "learner"

    kind: Literal["smrf_tree"] = "smrf_tree"
    learner: Literal["default", "paper"] = Field("default", description="`paper` is Section IV as published.")
    max_objects: int = Field(4, ge=1, le=8, description="The most objects bound on one path.")
    max_questions: int = Field(12, ge=0, le=100, description="The most questions in a tree.")
    beam_width: PositiveInt = Field(4, description="Default learner: partial chains kept at each step.")
    graded: bool = Field(True, description="Default learner: let probabilities fade across a region's boundary.")
    candidate_leaves: PositiveInt = Field(3, description="Paper's learner: m, the leaves tried in each round.")
    mapping_samples: PositiveInt = Field(12, description="Paper's learner: mappings sampled for each expansion.")
    restarts: PositiveInt = Field(10, description="Paper's learner: samples of the initial h for each mapping.")
    sigmas: PositiveFloat = Field(4.0, description="Paper's learner: a region's Mahalanobis radius.")
    alpha: float = Field(0.05, gt=0, lt=1, description="Paper's learner: the level of the likelihood-ratio test.")
    tolerance: PositiveFloat = Field(0.01, description="Paper's learner: the least rise in log L that continues a fit.")


class SMRFTreeModel(GraphModel):
    settings: SMRFTreeSettings
    trees: dict[int, StoredTree]  # by class
    trisc: float

    @classmethod
    def learn_fields(cls, settings: SMRFTreeSettings, problem: GraphProblem) -> dict[str, Any]:
        scenes, classes = problem.scenes, problem.classes
        trees = {index: _learn_tree(settings, problem, classes == index) for index in problem.concept_classes}

        def merit(index: int) -> float:
            tree = trees[index]
            return leaves.rank_leaves(scenes, classes == index, tree).log_likelihood - len(tree.questions)

        if len(trees) == 2:  # the labels do not say which class holds the concept, so the likelihood does
            best = max(trees, key=merit)
            trees = {best: trees[best]}
        return {"trees": trees, "trisc": float(np.mean([bindings.trisc(scenes, tree) for tree in trees.values()]))}

    def probabilities(self, scenes: Scenes, threads: Threads) -> np.ndarray:
        graded = self.settings.graded and self.settings.learner != "paper"
        concepts = self.concepts().items()
        by_class = {index: leaves.probabilities(scenes, tree, graded, threads) for index, tree in concepts}
        return one_against_rest(by_class, np.array(self.priors), len(scenes))

    def concepts(self) -> dict[int, Tree]:
        return {index: tree for index, tree in self.trees.items() if tree.questions}

    def used_attributes(self) -> list[str]:
        questions = (each for tree in self.trees.values() for each in tree.questions.values())
        return sorted({each.mapping.attribute.name for each in questions})

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        return {
            "questions": sum(len(tree.questions) for tree in self.trees.values()),
            "trisc": self.trisc,
            "nodes": sum(tree.node_count for tree in self.trees.values()),
        }

    def describe(self) -> dict[str, Node]:
        return {
            "" if index == self.positive else f"label {self.classes[index]}": describe_tree(tree, self.graph_schema)
            for index, tree in self.trees.items()
        }

    def check(self) -> None:
        super().check()
        require(self.trees.keys() <= set(range(len(self.classes))), "wrong classes")


def _learn_tree(settings: SMRFTreeSettings, problem: GraphProblem, labels: np.ndarray) -> Tree:
    shared = settings.model_dump(include={"max_objects", "max_questions"})
    shared |= {
        "functions": problem.functions,
        "random": np.random.default_rng(problem.seed),
        "threads": problem.threads,
    }
    if settings.learner == "default":
        return DefaultLearner(
            problem.scenes, labels, **shared, beam_width=settings.beam_width, groups=problem.groups
        ).learn()
    papers = {"candidate_leaves", "mapping_samples", "restarts", "sigmas", "alpha", "tolerance"}
    return PaperLearner(problem.scenes, labels, **shared, **settings.model_dump(include=papers)).learn()
