"""The SMRF tree as a scikit-learn classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from smrf_cli.engine.smrf import bindings, leaves
from smrf_cli.engine.smrf.default_learner import DefaultLearner
from smrf_cli.engine.smrf.paper_learner import PaperLearner
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Tree
from smrf_cli.engine.threads import Threads
from smrf_cli.models.base import State, require
from smrf_cli.models.description import Node
from smrf_cli.models.settings import SMRFTreeSettings
from smrf_cli.models.graphs.model import GraphModel, one_against_rest
from smrf_cli.models.graphs.storage import export_tree, restore_tree
from smrf_cli.models.graphs.words import describe_tree


@dataclass(repr=False, eq=False)
class SMRFTreeClassifier(GraphModel):
    """Learns which objects, attributes and relations give a graph its label. Printing it shows the tree in words.

    Its parameters are the settings of `kind: smrf_tree`. With more than two classes it grows a tree for each.
    """

    settings_type = SMRFTreeSettings

    learner: str = "default"
    _: KW_ONLY
    max_objects: int = 4
    max_questions: int = 12
    beam_width: int = 4
    graded: bool = True
    candidate_leaves: int = 3
    mapping_samples: int = 12
    restarts: int = 10
    sigmas: float = 4.0
    alpha: float = 0.05
    tolerance: float = 0.01

    def _learn(self, scenes: Scenes, classes: np.ndarray, groups: np.ndarray | None, threads: Threads) -> None:
        settings, seed = self._settings(SMRFTreeSettings), self._seed()

        def learn(labels: np.ndarray) -> Tree:
            shared = settings.model_dump(include={"max_objects", "max_questions"})
            shared |= {"functions": self._functions, "random": np.random.default_rng(seed), "threads": threads}
            if settings.learner == "default":
                return DefaultLearner(scenes, labels, **shared, beam_width=settings.beam_width, groups=groups).learn()
            own = {"candidate_leaves", "mapping_samples", "restarts", "sigmas", "alpha", "tolerance"}
            return PaperLearner(scenes, labels, **shared, **settings.model_dump(include=own)).learn()

        trees = {index: learn(classes == index) for index in self._concept_classes()}
        if len(trees) == 2:  # the labels do not say which class holds the concept, so the likelihood does
            fits = {
                index: leaves.rank_leaves(scenes, classes == index, tree).log_likelihood
                for index, tree in trees.items()
            }
            best = max(fits, key=lambda index: fits[index] - len(trees[index].questions))
            trees = {best: trees[best]}
        self.trees_, self.priors_ = trees, np.bincount(classes) / len(classes)
        self.trisc_ = float(np.mean([bindings.trisc(scenes, tree) for tree in trees.values()]))

    def _probabilities(self, scenes: Scenes, threads: Threads) -> np.ndarray:
        graded = self.graded and self.learner != "paper"
        by_class = {
            index: leaves.probabilities(scenes, tree, graded, threads) for index, tree in self._concepts().items()
        }
        return one_against_rest(by_class, self.priors_, len(scenes))

    def _concepts(self) -> dict[int, Tree]:
        return {index: tree for index, tree in self.trees_.items() if tree.questions}

    def _used_attributes(self) -> list[str]:
        return sorted(
            {each.mapping.attribute.name for tree in self.trees_.values() for each in tree.questions.values()}
        )

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        questions, nodes = np.sum(
            [(len(tree.questions), tree.node_count) for tree in self.trees_.values()], axis=0
        ).tolist()
        return {"questions": questions, "trisc": self.trisc_, "nodes": nodes}

    def describe(self) -> dict[str, Node]:
        return {
            "" if index == self.positive_index_ else f"label {self.classes_[index]}": describe_tree(tree, self.schema_)
            for index, tree in self.trees_.items()
        }

    def _export(self) -> State:
        facts, arrays = super()._export()
        trees = [{"class": index, "root": export_tree(tree)} for index, tree in self.trees_.items()]
        return facts | {"trees": trees, "priors": self.priors_, "trisc": self.trisc_}, arrays

    def _restore(self, facts: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        super()._restore(facts, arrays)
        self.trees_ = {int(each["class"]): restore_tree(each["root"], self.schema_) for each in facts["trees"]}
        self.priors_, self.trisc_ = np.array(facts["priors"], float), float(facts["trisc"])
        require(
            self.priors_.shape == self.classes_.shape and self.trees_.keys() <= set(range(len(self.priors_))),
            "wrong classes",
        )
