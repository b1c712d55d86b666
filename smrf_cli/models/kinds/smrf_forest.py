"""An ensemble of SMRF trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import logit, softmax

from smrf_cli.engine.pct.projections import fit_kernel
from smrf_cli.engine.smrf import leaves
from smrf_cli.engine.smrf.default_learner import DefaultLearner
from smrf_cli.engine.smrf.effort import Walk, refuse_long_walks
from smrf_cli.engine.smrf.rules import Rule, RuleSampler, rule_values
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.task import Task
from smrf_cli.engine.smrf.tree import Path, Tree
from smrf_cli.engine.threads import Threads, serial_algebra
from smrf_cli.evaluation.folds import assign_folds
from smrf_cli.models.base import State, require
from smrf_cli.models.description import Node
from smrf_cli.models.tables.forest import PCTForestClassifier
from smrf_cli.models.tables.storage import export_projection, projection_in
from smrf_cli.models.settings import SMRFForestSettings
from smrf_cli.models.graphs.model import GraphModel, one_against_rest
from smrf_cli.models.graphs.storage import export_path, export_tree, restore_path, restore_tree
from smrf_cli.models.graphs.words import describe_tree

FOLDS = 4  # each learned tree leaves one out
MOST_ROUNDS = 3
BEAM_WIDTH, MOST_QUESTIONS = 3, 8  # of the learned trees
CRISP = 0.3  # of the log loss; where learned trees leave less than this, a tenth of the rules will do
MOST_RULE_CELLS = 2 * 10**7  # graphs times rules, held at once
MOST_CENTRES = 1000  # graphs whose rule values the kernel keeps
CLIP = 0.01  # of probabilities, before their logits are blended


@dataclass(repr=False, eq=False, kw_only=True)
class SMRFForestClassifier(GraphModel):
    """Three predictors, blended and calibrated on graphs whose groups they never saw.

    One is bagged SMRF trees from the default learner, which find a crisp concept. Bagged decision trees and a
    kernel ridge regression gather weak evidence from many random one-path SMRF trees. `ranking_` orders attributes
    and relations.
    """

    settings_type = SMRFForestSettings

    n_estimators: int = 500
    rules: int = 2000
    max_objects: int = 3

    def _learn(self, scenes: Scenes, classes: np.ndarray, groups: np.ndarray | None, threads: Threads) -> None:
        if groups is not None and not np.ptp(groups):  # leaving out the only group would leave nothing to learn from
            groups = None
        random, self.priors_ = np.random.default_rng(self._seed()), np.bincount(classes) / len(classes)
        self.trees_: list[dict[int, Tree]] = []
        by_trees = self._learn_trees(scenes, classes, groups, random, threads)
        crisp = _log_loss(by_trees, classes) < CRISP * _log_loss(np.tile(self.priors_, (len(scenes), 1)), classes)

        count = max(min(self.rules // 10 if crisp else self.rules, MOST_RULE_CELLS // len(scenes)), 1)
        self.rules_ = RuleSampler(scenes, self._functions, self.max_objects, random).draw(count) or [Rule((), True)]
        self.combiner_ = self._combiner().set_params(random_state=int(random.integers(2**31)))
        values = rule_values(scenes, self.rules_, threads)
        self.combiner_.fit(values, classes, groups=groups)
        by_rules = np.where(np.isnan(self.combiner_.oob_prediction_), self.priors_, self.combiner_.oob_prediction_)

        for rounds in range(2, MOST_ROUNDS + 1):
            if _log_loss(by_trees, classes) < _log_loss(by_rules, classes):  # otherwise more would add little
                by_trees += (self._learn_trees(scenes, classes, groups, random, threads) - by_trees) / rounds
        with serial_algebra():
            departures = np.eye(len(self.priors_))[classes] - self.priors_
            self.kernel_, by_kernel = fit_kernel(values, departures, groups, MOST_CENTRES, random)
        self.slopes_, self.intercepts_ = _calibrate(_evidence(by_rules, by_kernel, by_trees), classes)
        self._explaining = {
            index: self._best_tree(scenes, classes == index, index) for index in self._concept_classes()
        }

    def _combiner(self) -> PCTForestClassifier:
        return PCTForestClassifier(self.n_estimators, min_samples_leaf=2, oob_score=True, n_jobs=self.n_jobs)

    def _learn_trees(
        self,
        scenes: Scenes,
        classes: np.ndarray,
        groups: np.ndarray | None,
        random: np.random.Generator,
        threads: Threads,
    ) -> np.ndarray:
        """Grow trees on each fold's complement; return their probabilities for the graphs left out."""
        folds, held_out = assign_folds(classes, FOLDS, random, groups), np.tile(self.priors_, (len(scenes), 1))

        def learn(job: tuple[int, np.random.Generator]) -> dict[int, Tree]:
            fold, stream = job
            seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            if not len(seen) or not len(unseen):
                return {}
            training, trees = scenes.take(seen), {}
            settings = self._functions, BEAM_WIDTH, self.max_objects, MOST_QUESTIONS
            own_groups = None if groups is None else groups[seen]
            for index in self._concept_classes():
                learner = DefaultLearner(
                    training, classes[seen] == index, *settings, stream, Threads(), groups=own_groups
                )
                if (tree := learner.learn(persist=False)).questions:
                    trees[index] = tree
            held_out[unseen] = self._vote([trees], scenes.take(unseen), Threads())
            return trees

        self.trees_ += threads.map(learn, enumerate(random.spawn(FOLDS)))
        return held_out

    def _vote(self, members: list[dict[int, Tree]], scenes: Scenes, threads: Threads) -> np.ndarray:
        votes = [
            {index: leaves.probabilities(scenes, tree, True, threads) for index, tree in trees.items()}
            for trees in members
        ]
        return np.mean([one_against_rest(vote, self.priors_, len(scenes)) for vote in votes], axis=0)

    def _best_tree(self, scenes: Scenes, labels: np.ndarray, index: int) -> Tree:
        """The member that by itself explains a class best."""
        task = Task(scenes, labels, np.arange(len(scenes)), ())
        leading = np.argsort(-self.combiner_.feature_importances_)[:100]
        path = max((self.rules_[each].path for each in leading), key=lambda each: task.gain(*task.hits(each)))
        trees = [Tree().grafted((), path), *(member[index] for member in self.trees_ if index in member)]
        return max(
            (leaves.rank_leaves(scenes, labels, tree) for tree in trees),
            key=lambda each: each.log_likelihood - len(each.tree.questions),
        ).tree

    def _probabilities(self, scenes: Scenes, threads: Threads) -> np.ndarray:
        learned = [Walk(path, nearest=True) for path in self._learned_paths()]
        refuse_long_walks(scenes, [rule.walk for rule in self.rules_] + learned)
        blocks = np.array_split(np.arange(len(scenes)), 1 + len(scenes) * len(self.rules_) // MOST_RULE_CELLS)
        by_rules, by_kernel = np.empty((2, len(scenes), len(self.priors_)))
        for block in blocks:
            values = rule_values(scenes.take(block), self.rules_, threads)
            by_rules[block], by_kernel[block] = self.combiner_.scores(values), self.kernel_.apply(values)
        evidence = _evidence(by_rules, by_kernel, self._vote(self.trees_, scenes, threads))
        return softmax(evidence @ self.slopes_ + self.intercepts_, axis=1)

    def _concepts(self) -> dict[int, Tree]:
        return {index: tree for index, tree in self._explaining.items() if tree.raised_leaves()}

    def _learned_paths(self) -> list[Path]:
        return [tree.path(leaf) for member in self.trees_ for tree in member.values() for leaf in tree.raised_leaves()]

    def _used_attributes(self) -> list[str]:
        paths = [rule.path for rule in self.rules_] + self._learned_paths()
        return sorted({step.question.mapping.attribute.name for path in paths for step in path})

    @property
    def ranking_(self) -> pd.DataFrame:
        """Each attribute and relation's share of the evidence, best first."""
        learned, by_rules, by_trees = self._learned_paths(), self.slopes_[:2].sum(), self.slopes_[2]
        weighted = [
            *zip((rule.path for rule in self.rules_), by_rules * self.combiner_.feature_importances_, strict=True)
        ]
        weighted += [(path, by_trees / len(learned)) for path in learned]
        rows = [
            (f"{step.question.mapping.attribute.name}: {step.question.mapping.function}", weight / len(path))
            for path, weight in weighted
            for step in path
        ]
        table = pd.DataFrame(rows, columns=["feature", "evidence"]).groupby("feature", as_index=False).sum()
        table["evidence"] /= table["evidence"].sum() or 1
        return table.sort_values("evidence", ascending=False, kind="stable", ignore_index=True)

    def findings(self) -> dict[str, pd.DataFrame]:
        return {"ranking": self.ranking_}

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        learned = sum(tree.node_count for member in self.trees_ for tree in member.values())
        return {"nodes": learned + self.combiner_.statistics()["nodes"]}

    def describe(self) -> dict[str, Node]:
        return {
            f"the best single tree for label {self.classes_[index]}": describe_tree(tree, self.schema_)
            for index, tree in self._concepts().items()
        }

    def _export(self) -> State:
        (facts, arrays), (combiner, its_arrays) = super()._export(), self.combiner_._export()
        members = [
            {str(index): export_tree(tree) for index, tree in trees.items()}
            for trees in (self._explaining, *self.trees_)
        ]
        rules = [{"steps": export_path(rule.path), "counted": rule.counted} for rule in self.rules_]
        own = {
            "priors": self.priors_,
            "slopes": self.slopes_,
            "intercepts": self.intercepts_,
            "explaining": members[0],
            "trees": members[1:],
            "rules": rules,
        }
        return facts | own | {"combiner": combiner}, arrays | its_arrays | export_projection(self.kernel_)

    def _restore(self, facts: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        super()._restore(facts, arrays)
        self.priors_, self.slopes_, self.intercepts_ = (
            np.array(facts[name], float) for name in ("priors", "slopes", "intercepts")
        )
        self.kernel_ = projection_in(arrays)
        count = len(self.classes_)
        self._explaining, *self.trees_ = (
            {range(count)[int(index)]: restore_tree(root, self.schema_) for index, root in member.items()}
            for member in (facts["explaining"], *facts["trees"])
        )
        self.rules_ = [
            Rule(restore_path(rule["steps"], self.schema_), bool(rule["counted"])) for rule in facts["rules"]
        ]
        self.combiner_ = self._combiner()
        self.combiner_._restore(facts["combiner"], arrays)
        require(
            self.combiner_.n_features_in_ == len(self.rules_) and len(self.combiner_.targets_.owners) == count,
            "sizes disagree",
        )
        shapes = (
            self.priors_.shape,
            self.intercepts_.shape,
            self.kernel_.apply(np.zeros((1, len(self.rules_)))).shape[1:],
        )
        require(set(shapes) == {(count,)} and self.slopes_.shape == (3,) and self.trees_, "sizes disagree")


def _log_loss(probabilities: np.ndarray, classes: np.ndarray) -> float:
    return -np.log(probabilities[np.arange(len(classes)), classes].clip(CLIP)).mean()


def _evidence(by_rules: np.ndarray, by_kernel: np.ndarray, by_trees: np.ndarray) -> np.ndarray:
    """Logits: (graphs, classes, 3). The kernel gives departures from the priors, and a logit's least slope is 4."""
    by_rules, by_trees = (logit(each.clip(CLIP, 1 - CLIP)) for each in (by_rules, by_trees))
    return np.stack([by_rules, 4 * by_kernel, by_trees], axis=2)


def _calibrate(evidence: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Platt scaling: a slope for each kind of evidence, and an intercept for each class.

    No slope may be negative: without any signal, held-out predictions lean against the truth, and new ones do not.
    """
    _, count, kinds = evidence.shape
    truth = np.eye(count)[classes]

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = softmax(evidence @ parameters[:kinds] + parameters[kinds:], axis=1)
        errors = probabilities - truth
        gradient = np.concatenate([np.einsum("gck,gc->k", evidence, errors), errors.sum(axis=0)])
        return -np.log((probabilities * truth).sum(axis=1)).sum() + parameters @ parameters / 2, gradient + parameters

    bounds = [(0.02, None), *[(0, None)] * (kinds - 1), *[(None, None)] * count]
    found = minimize(loss, np.r_[0.5, np.zeros(kinds - 1 + count)], jac=True, bounds=bounds).x
    return found[:kinds], found[kinds:]
