"""An ensemble of SMRF trees: three predictors, blended and calibrated on graphs whose groups they never saw.

One is bagged SMRF trees from the default learner, which find a crisp concept. Bagged decision trees and a kernel ridge
regression gather weak evidence from many random one-path SMRF trees.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, ValidationInfo
from scipy.special import softmax

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.engine.pct.projections import fit_kernel
from smrf_cli.engine.smrf.concepts import answers
from smrf_cli.engine.smrf.concepts.language import Concept, Formula, GraphQuestion
from smrf_cli.engine.smrf.concepts.learner import ConceptLearner
from smrf_cli.engine.smrf.effort import Walk, refuse_long_walks
from smrf_cli.engine.smrf.rules import Rule, RuleSampler, rule_values
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Path, Tree
from smrf_cli.engine.threads import Threads, serial_algebra
from smrf_cli.evaluation.folds import assign_folds
from smrf_cli.models.description import FindingKind, Node
from smrf_cli.models.graphs.calibration import calibrate, evidence, log_loss
from smrf_cli.models.graphs.model import GraphModel, GraphProblem, Learned, one_against_rest
from smrf_cli.models.graphs.storage import export_path, restore_path
from smrf_cli.models.graphs.verdict import describe_learned
from smrf_cli.models.kinds.forest import RandomForestModel
from smrf_cli.models.kinds.forest_settings import RandomForestSettings
from smrf_cli.models.settings import GraphSettings
from smrf_cli.models.storage.fields import require, stored_by
from smrf_cli.models.storage.projections import Ridges
from smrf_cli.models.tables.data import TableData

# Round figures, kept because they did well on generated scenes and on the public sets of docs/results.md.
FOLDS = 4  # each learned tree leaves one out
MOST_ROUNDS = 3
BEAM_WIDTH = 3  # of the learned trees
MOST_QUESTIONS = 8
CRISP = 0.3  # of the log loss; where learned trees leave less than this, a tenth of the rules will do
# Bounds on memory and time.
MOST_RULE_CELLS = 2 * 10**7  # graphs times rules, held at once
MOST_CENTRES = 1000  # graphs whose rule values the kernel keeps
LEADING_RULES = 100  # that are tried as an explanation


class SMRFForestSettings(GraphSettings):
    """An ensemble of SMRF trees, with calibrated probabilities."""

    kind: Literal["smrf_forest"] = "smrf_forest"
    trees: int = Field(500, ge=1, le=100_000, description="Bagged trees over the rules.")
    rules: int = Field(2000, ge=1, le=100_000, description="Random one-path SMRF trees.")
    max_objects: int = Field(3, ge=1, le=8, description="The most objects bound on one path.")


def _export_rule(rule: Rule) -> dict[str, Any]:
    return {"steps": export_path(rule.path), "counted": rule.counted}


def _restore_rule(rule: dict[str, Any], info: ValidationInfo) -> Rule:
    return Rule(restore_path(rule["steps"], info.data["graph_schema"]), bool(rule["counted"]))


class SMRFForestModel(GraphModel):
    settings: SMRFForestSettings
    trees: list[dict[int, Learned]]  # the learned ones, by class
    explaining: dict[int, Learned]  # the member that by itself explains each class best
    rules: list[Annotated[Rule, stored_by(_export_rule, _restore_rule)]]
    combiner: RandomForestModel  # on the rules' values
    kernel: Ridges  # likewise
    slopes: tuple[float, float, float]  # of the combiner, the kernel and the learned trees
    intercepts: list[float]

    @classmethod
    def learn_fields(cls, settings: SMRFForestSettings, problem: GraphProblem) -> dict[str, Any]:
        if problem.groups is not None and not np.ptp(problem.groups):  # without the only group, nothing would be left
            problem = replace(problem, groups=None)
        return _Learner(settings, problem).learn()

    def probabilities(self, scenes: Scenes, threads: Threads) -> np.ndarray:
        refuse_long_walks(scenes, [rule.walk for rule in self.rules] + self._learned_walks())
        blocks = np.array_split(np.arange(len(scenes)), 1 + len(scenes) * len(self.rules) // MOST_RULE_CELLS)
        by_rules, by_kernel = np.empty((2, len(scenes), len(self.classes)))
        for block in blocks:
            values = rule_values(scenes.take(block), self.rules, threads).astype(np.float64)
            by_rules[block] = self.combiner.scores(values, jobs=threads.count)
            by_kernel[block] = self.kernel.apply(values)
        by_trees = _vote(self.trees, np.array(self.priors), scenes, threads)
        return softmax(evidence(by_rules, by_kernel, by_trees) @ self.slopes + self.intercepts, axis=1)

    def concepts(self) -> dict[int, Concept]:
        concepts = {index: Concept.of(each) for index, each in self.explaining.items()}
        return {index: each for index, each in concepts.items() if each.branches}

    def _learned_walks(self) -> list[Walk]:
        formulas = [Concept.of(each).formula for member in self.trees for each in member.values()]
        return [walk for formula in formulas for walk in answers.walks(formula, nearest=True)]

    def _learned_paths(self) -> list[Path]:
        return [walk.path for walk in self._learned_walks()]

    def used_attributes(self) -> list[str]:
        paths = [rule.path for rule in self.rules] + self._learned_paths()
        return sorted({step.question.mapping.attribute.name for path in paths for step in path})

    @property
    def ranking(self) -> pd.DataFrame:
        """Each attribute and relation's share of the evidence, best first. The kernel's follows the combiner's."""
        of_combiner, of_kernel, of_trees = self.slopes
        shares = (of_combiner + of_kernel) * self.combiner.feature_importances
        learned = self._learned_paths()
        weighted = [(rule.path, share) for rule, share in zip(self.rules, shares, strict=True)]
        weighted += [(path, of_trees / len(learned)) for path in learned]
        rows = [
            (f"{step.question.mapping.attribute.name}: {step.question.mapping.function}", weight / len(path))
            for path, weight in weighted
            for step in path
        ]
        table = pd.DataFrame(rows, columns=["feature", "evidence"]).groupby("feature", as_index=False).sum()
        table["evidence"] /= table["evidence"].sum() or 1
        return table.sort_values("evidence", ascending=False, kind="stable", ignore_index=True)

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        return {FindingKind.RANKING: self.ranking}

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        learned = sum(tree.node_count for member in self.trees for tree in member.values())
        return {"nodes": learned + self.combiner.statistics()["nodes"]}

    def describe(self) -> dict[str, Node]:
        return {
            f"the best single tree for label {self.classes[index]}": describe_learned(
                self.explaining[index], self.graph_schema
            )
            for index in self.concepts()
        }

    def check(self) -> None:
        super().check()
        self.combiner.check()
        count = len(self.classes)
        members = [self.explaining, *self.trees]
        require(self.trees and all(member.keys() <= set(range(count)) for member in members), "wrong classes")
        require(len(self.combiner.features.names) == len(self.rules), "sizes disagree")
        by_kernel = self.kernel.apply(np.zeros((1, len(self.rules))))
        require(
            len(self.combiner.targets.owners) == by_kernel.shape[1] == len(self.intercepts) == count, "sizes disagree"
        )


class _Learner:
    def __init__(self, settings: SMRFForestSettings, problem: GraphProblem) -> None:
        self.settings = settings
        self.problem = problem
        self.random = np.random.default_rng(problem.seed)
        self.weights = np.ones(len(problem.classes)) if problem.weights is None else problem.weights
        self.priors = np.bincount(problem.classes, self.weights) / self.weights.sum()
        self.trees: list[dict[int, Concept]] = []

    def learn(self) -> dict[str, Any]:
        problem, classes = self.problem, self.problem.classes
        by_trees = self._learn_trees()
        rules = self._draw_rules(by_trees)
        values = rule_values(problem.scenes, rules, problem.threads)
        combiner = self._learn_combiner(values)
        by_rules = np.where(np.isnan(combiner.out_of_bag_scores), self.priors, combiner.out_of_bag_scores)
        for rounds in range(2, MOST_ROUNDS + 1):
            if self._loss(by_trees) < self._loss(by_rules):  # otherwise more would add little
                by_trees += (self._learn_trees() - by_trees) / rounds
        with serial_algebra():
            departures = np.eye(len(self.priors))[classes] - self.priors
            kernel, by_kernel = fit_kernel(values, departures, self.weights, problem.groups, MOST_CENTRES, self.random)
        slopes, intercepts = calibrate(evidence(by_rules, by_kernel, by_trees), classes, self.weights)
        leading = [rules[each].path for each in np.argsort(-combiner.feature_importances)[:LEADING_RULES]]
        return {
            "trees": self.trees,
            "explaining": problem.concepts_by(lambda index: self._best_tree(index, leading)),
            "rules": rules,
            "combiner": combiner,
            "kernel": kernel,
            "slopes": tuple(slopes.tolist()),
            "intercepts": intercepts.tolist(),
        }

    def _loss(self, probabilities: np.ndarray) -> float:
        return log_loss(probabilities, self.problem.classes, self.weights)

    def _draw_rules(self, by_trees: np.ndarray) -> list[Rule]:
        scenes = self.problem.scenes
        is_crisp = self._loss(by_trees) < CRISP * self._loss(np.tile(self.priors, (len(scenes), 1)))
        wanted = self.settings.rules // 10 if is_crisp else self.settings.rules
        count = max(min(wanted, MOST_RULE_CELLS // len(scenes)), 1)
        sampler = RuleSampler(scenes, self.problem.functions, self.settings.max_objects, self.random)
        return sampler.draw(count) or [Rule((), True)]

    def _learn_combiner(self, values: np.ndarray) -> RandomForestModel:
        problem = self.problem
        features = Table(values.astype(np.float64), [f"x{rule}" for rule in range(values.shape[1])])
        levels = {"y": [str(index) for index in range(len(self.priors))]}
        targets = Targets.of(Table(problem.classes[:, None].astype(np.float64), ["y"], levels), ())
        settings = RandomForestSettings.model_validate({"trees": self.settings.trees, "oob": True})
        data = TableData(features, targets, weights=problem.weights, groups=problem.groups)
        return RandomForestModel.learn(settings, data, int(self.random.integers(2**31)), problem.threads.count)

    def _learn_trees(self) -> np.ndarray:
        """Grow trees on each fold's complement; return their probabilities for the graphs left out."""
        problem, scenes = self.problem, self.problem.scenes
        folds = assign_folds(problem.classes, FOLDS, self.random, problem.groups)
        held_out = np.tile(self.priors, (len(scenes), 1))

        def learn(job: tuple[int, np.random.Generator]) -> dict[int, Concept]:
            fold, stream = job
            seen = np.flatnonzero(folds != fold)
            unseen = np.flatnonzero(folds == fold)
            if not len(seen) or not len(unseen):
                return {}
            learned = problem.concepts_by(lambda index: self._learner(index, seen, stream).learn())
            trees = {index: each for index, each in learned.items() if each.branches}
            held_out[unseen] = _vote([trees], self.priors, scenes.take(unseen), Threads())
            return trees

        self.trees += problem.threads.map(learn, enumerate(self.random.spawn(FOLDS)))
        return held_out

    def _learner(self, index: int, graphs: np.ndarray, random: np.random.Generator) -> ConceptLearner:
        problem = self.problem
        return ConceptLearner(
            problem.scenes.take(graphs),
            problem.classes[graphs] == index,
            problem.functions,
            BEAM_WIDTH,
            self.settings.max_objects,
            MOST_QUESTIONS,
            random,
            Threads(),
            groups=None if problem.groups is None else problem.groups[graphs],
            weights=None if problem.weights is None else problem.weights[graphs],
            thorough=False,
        )

    def _best_tree(self, index: int, leading: list[Path]) -> Concept:
        formulas: list[Formula] = [((GraphQuestion.of_chain(path),),) for path in leading]
        formulas += [each.formula for member in self.trees for each in member.values()]
        return self._learner(index, np.arange(len(self.problem.scenes)), self.random).best_of(formulas)


def _vote(
    members: Sequence[Mapping[int, Tree | Concept]], priors: np.ndarray, scenes: Scenes, threads: Threads
) -> np.ndarray:
    votes = [
        {index: answers.probabilities(scenes, Concept.of(each), True, threads) for index, each in member.items()}
        for member in members
    ]
    return np.mean([one_against_rest(vote, priors, len(scenes)) for vote in votes], axis=0)
