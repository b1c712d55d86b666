"""One SMRF tree, or with more than two classes one for each."""

from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.concepts import answers
from smrf_cli.engine.smrf.concepts.language import Concept, condition_count
from smrf_cli.engine.smrf.concepts.learner import ConceptLearner
from smrf_cli.engine.smrf.paper_learner import PaperLearner
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.task import log_likelihood
from smrf_cli.engine.smrf.tree import Path, Tree
from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError
from smrf_cli.models.description import Node, Verdict
from smrf_cli.models.graphs.model import GraphModel, GraphProblem, Learned, one_against_rest
from smrf_cli.models.graphs.verdict import describe_learned, verdict_of
from smrf_cli.models.settings import GraphSettings
from smrf_cli.models.storage.fields import require

PAPER_SETTINGS = {
    "max_objects", "max_questions", "candidate_leaves", "mapping_samples", "restarts", "sigmas", "alpha", "tolerance"
}  # fmt: skip


class SMRFTreeSettings(GraphSettings):
    """One SMRF tree."""

    positional = "learner"
    needs_classes = True

    kind: Literal["smrf_tree"] = "smrf_tree"
    learner: Literal["default", "paper"] = Field("default", description="`paper` is Section IV as published.")
    max_objects: int = Field(
        4, ge=1, le=8, description="The most objects bound on one path. From 3 on, rings of up to 8 are tried."
    )
    max_questions: int = Field(12, ge=0, le=100, description="The most questions in a tree.")
    beam_width: PositiveInt = Field(
        4, description="Default learner: partial chains kept at each step; twice as many formulas."
    )
    graded: bool = Field(True, description="Default learner: let probabilities fade across a region's boundary.")
    candidate_leaves: PositiveInt = Field(3, description="Paper's learner: m, the leaves tried in each round.")
    mapping_samples: PositiveInt = Field(12, description="Paper's learner: mappings sampled for each expansion.")
    restarts: PositiveInt = Field(10, description="Paper's learner: samples of the initial h for each mapping.")
    sigmas: PositiveFloat = Field(4.0, description="Paper's learner: a region's Mahalanobis radius.")
    alpha: float = Field(0.05, gt=0, lt=1, description="Paper's learner: the level of the likelihood-ratio test.")
    tolerance: PositiveFloat = Field(0.01, description="Paper's learner: the least rise in log L that continues a fit.")

    @property
    def learner_name(self) -> str:
        return f"{self.kind}, {self.learner}"


class SMRFTreeModel(GraphModel):
    settings: SMRFTreeSettings
    trees: dict[int, Learned]  # by class
    trisc: float

    @classmethod
    def learn_fields(cls, settings: SMRFTreeSettings, problem: GraphProblem) -> dict[str, Any]:
        trees = _learn_papers(settings, problem) if settings.learner == "paper" else _learn_concepts(settings, problem)
        counts = [bindings.trisc(problem.scenes, _leaf_paths(tree)) for tree in trees.values()]
        return {"trees": trees, "trisc": float(np.mean(counts))}

    def probabilities(self, scenes: Scenes, threads: Threads) -> np.ndarray:
        graded = self.settings.graded and self.settings.learner != "paper"
        concepts = self.concepts().items()
        by_class = {index: answers.probabilities(scenes, each, graded, threads) for index, each in concepts}
        return one_against_rest(by_class, np.array(self.priors), len(scenes))

    def concepts(self) -> dict[int, Concept]:
        return {index: Concept.of(tree) for index, tree in self.trees.items() if _questions(tree)}

    def used_attributes(self) -> list[str]:
        return sorted(
            {step.question.mapping.attribute.name for each in self.concepts().values() for step in each.steps}
        )

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        return {
            "questions": sum(map(_questions, self.trees.values())),
            "trisc": self.trisc,
            "nodes": sum(tree.node_count for tree in self.trees.values()),
        }

    def describe(self) -> dict[str, Node]:
        return {self._title(index): describe_learned(tree, self.graph_schema) for index, tree in self.trees.items()}

    def verdicts(self) -> dict[str, Verdict]:
        names = ["Positive" if index == self.positive else f"Label {each}" for index, each in enumerate(self.classes)]
        return {
            self._title(index): verdict_of(each, names[index], self.graph_schema)
            for index, each in self.trees.items()
            if isinstance(each, Concept)
        }

    def verdict_answers(self, examples: Graphs) -> dict[str, np.ndarray]:
        """Of two classes, the answers are for the second, since either may hold the concept."""
        scenes, _ = self.encode(examples)
        by_title = {}
        for index, each in self.trees.items():
            concept = Concept.of(each)
            holds = answers.any_holds(scenes, concept.formula, np.arange(len(scenes))) != concept.inverted
            by_title[self._title(index)] = ~holds if len(self.classes) == 2 and index == 0 else holds
        return by_title

    def _title(self, index: int) -> str:
        return "" if index == self.positive else f"label {self.classes[index]}"

    def check(self) -> None:
        super().check()
        require(self.trees.keys() <= set(range(len(self.classes))), "wrong classes")


def _questions(learned: Tree | Concept) -> int:
    return len(learned.questions) if isinstance(learned, Tree) else condition_count(learned.formula)


def _leaf_paths(learned: Tree | Concept) -> list[Path]:
    """A concept binds objects as would one tree for each of its walks."""
    if isinstance(learned, Tree):
        return learned.leaf_paths()
    trees = [Tree().grafted((), walk.path) for walk in answers.walks(learned.formula, nearest=False)] or [Tree()]
    return [path for tree in trees for path in tree.leaf_paths()]


def _learn_concepts(settings: SMRFTreeSettings, problem: GraphProblem) -> dict[int, Tree | Concept]:
    def learn(index: int) -> Concept:
        return ConceptLearner(
            problem.scenes,
            problem.classes == index,
            problem.functions,
            **settings.model_dump(include={"beam_width", "max_objects", "max_questions"}),
            random=np.random.default_rng(problem.seed),
            threads=problem.threads,
            groups=problem.groups,
            weights=problem.weights,
        ).learn()

    return dict(problem.concepts_by(learn))


def _learn_papers(settings: SMRFTreeSettings, problem: GraphProblem) -> dict[int, Tree | Concept]:
    if problem.weights is not None:
        raise InputError("`learner: paper` knows no weights. Leave out `weight`, or use the default learner.")
    options = settings.model_dump(include=PAPER_SETTINGS)
    trees = {
        index: PaperLearner(
            problem.scenes,
            problem.classes == index,
            functions=problem.functions,
            random=np.random.default_rng(problem.seed),
            threads=problem.threads,
            **options,
        ).learn()
        for index in problem.concept_classes
    }
    if len(trees) != 2:
        return dict(trees)

    def merit(index: int) -> float:
        """The likelihood of the labels, were each probability that the tree gives set to the rate of its graphs."""
        given = answers.probabilities(problem.scenes, Concept.of(trees[index]), False, problem.threads)
        levels = [problem.classes[given == each] for each in np.unique(given)]
        return sum(log_likelihood(*np.bincount(level, minlength=2)) for level in levels) - len(trees[index].questions)

    best = max(trees, key=merit)  # the labels do not say which class holds the concept
    return {best: trees[best]}
