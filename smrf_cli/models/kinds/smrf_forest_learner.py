"""Learning `smrf_forest` where each graph has one class."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.engine.smrf.concepts import answers
from smrf_cli.engine.smrf.concepts.language import Concept
from smrf_cli.engine.smrf.concepts.learner import ConceptLearner
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Tree
from smrf_cli.engine.threads import Threads, serial_algebra
from smrf_cli.evaluation.folds import assign_folds
from smrf_cli.models.graphs.calibration import calibrate, evidence, log_loss
from smrf_cli.models.graphs.model import GraphProblem, one_against_rest
from smrf_cli.models.kinds.smrf_forest_settings import SMRFForestSettings
from smrf_cli.models.patterns.tabulating import patterns_lead, tabulate
from smrf_cli.models.patterns.trend import Trend

# Round figures, kept because they did well on generated scenes and on the public sets of docs/results.md.
FOLDS = 4  # each learned tree leaves one out
MOST_ROUNDS = 3
BEAM_WIDTH = 3  # of the learned trees
MOST_QUESTIONS = 8
CRISP = 0.3  # of the log loss; where learned trees leave less than this, fewer chains will do
PROMISING = 0.5  # of the committee's gain in log loss; after a trial tree that gains less, none is learned
TRIAL_OBJECTS = 4000
LEAST_TRIAL_GRAPHS = 10  # of each class


class ForestLearner:
    def __init__(self, settings: SMRFForestSettings, problem: GraphProblem) -> None:
        self.settings = settings
        self.problem = problem
        self.random = np.random.default_rng(problem.seed)
        self.weights = np.ones(len(problem.classes)) if problem.weights is None else problem.weights
        self.priors = np.bincount(problem.classes, self.weights) / self.weights.sum()
        self.by_priors = np.tile(self.priors, (len(problem.scenes), 1))
        self.trees: list[dict[int, Concept]] = []

    def learn(self) -> dict[str, Any]:
        problem = self.problem
        folds = self._folds()
        by_trees = self.by_priors.copy()
        # Along links and in crowds a search costs most, and patterns say most of what it could find.
        is_tried_first = patterns_lead(problem.scenes)
        if is_tried_first:
            judged = folds[0]
            self._grow(self._trial_graphs(~judged), judged, by_trees, self.random, problem.threads)
        else:
            judged = np.ones(len(problem.scenes), bool)
            self._learn_trees(folds, by_trees)
        is_crisp = self._loss(by_trees, judged) < CRISP * self._loss(self.by_priors, judged)

        drawing = self.settings.drawing(is_crisp)
        columns, table = tabulate(problem.schema, problem.scenes, problem.data, drawing, problem.seed, problem.threads)
        (sitting,) = self.settings.learn_committee(table, problem.seed, problem.threads.count).members
        committee = sitting.predictor
        by_committee = committee.means + sitting.left_out @ committee.shares

        if is_tried_first:
            is_promising = self._gain(by_trees, judged) > max(PROMISING * self._gain(by_committee, judged), 0)
            by_trees = self.by_priors.copy()
            if is_crisp or is_promising:
                self._learn_trees(folds, by_trees)
        if any(self.trees):
            self._learn_more_rounds(by_trees, by_committee)
        with serial_algebra():
            trend, by_trend = Trend.learn(table, columns.of_summaries, problem.seed)
        logits = evidence(sitting.left_out, committee.means, by_trend, by_trees)
        slopes, intercepts = calibrate(logits, problem.classes, self.weights, problem.groups)
        return {
            "trees": self.trees,
            "explaining": problem.concepts_by(self._best_tree) if any(self.trees) else {},
            "columns": columns,
            "committee": committee,
            "trend": trend,
            "slopes": tuple(slopes.tolist()),
            "intercepts": intercepts.tolist(),
        }

    def _loss(self, probabilities: np.ndarray, graphs: np.ndarray | slice = slice(None)) -> float:
        return log_loss(probabilities[graphs].clip(max=1), self.problem.classes[graphs], self.weights[graphs])

    def _gain(self, probabilities: np.ndarray, graphs: np.ndarray) -> float:
        return self._loss(self.by_priors, graphs) - self._loss(probabilities, graphs)

    def _folds(self) -> list[np.ndarray]:
        """Each marks the graphs that it holds out."""
        folds = assign_folds(self.problem.classes, FOLDS, self.random, self.problem.groups)
        return [folds == fold for fold in np.unique(folds)]

    def _learn_more_rounds(self, by_trees: np.ndarray, by_committee: np.ndarray) -> None:
        """Only while the trees lead, since otherwise more would add little."""
        for rounds in range(2, MOST_ROUNDS + 1):
            if self._loss(by_trees) < self._loss(by_committee):
                anew = self.by_priors.copy()
                self._learn_trees(self._folds(), anew)
                by_trees += (anew - by_trees) / rounds

    def _trial_graphs(self, allowed: np.ndarray) -> np.ndarray:
        """A few of each class. They are enough to show a crisp concept."""
        problem = self.problem
        most = np.clip(TRIAL_OBJECTS / problem.scenes.sizes.mean() / len(self.priors), LEAST_TRIAL_GRAPHS, None)
        shuffled = self.random.permutation(np.flatnonzero(allowed))
        ranks = pd.Series(shuffled).groupby(problem.classes[shuffled]).cumcount().to_numpy()
        return np.sort(shuffled[ranks < most])

    def _learn_trees(self, folds: list[np.ndarray], held_out: np.ndarray) -> None:
        """On each fold's complement."""

        def learn(job: tuple[np.ndarray, np.random.Generator]) -> tuple[dict[int, Concept], np.ndarray]:
            unseen, stream = job
            probabilities = held_out.copy()  # another machine could not write to the original
            trees = self._grow(np.flatnonzero(~unseen), unseen, probabilities, stream, Threads())
            return trees, probabilities[unseen]

        learned = list(self.problem.threads.spread(learn, zip(folds, self.random.spawn(len(folds)), strict=True)))
        for unseen, (trees, probabilities) in zip(folds, learned, strict=True):
            self.trees.append(trees)
            held_out[unseen] = probabilities

    def _grow(
        self, seen: np.ndarray, unseen: np.ndarray, held_out: np.ndarray, random: np.random.Generator, threads: Threads
    ) -> dict[int, Concept]:
        """Trees for the graphs `seen`. Their probabilities for those marked `unseen` are written to `held_out`."""
        if not len(seen):
            return {}
        problem = self.problem
        learned = problem.concepts_by(lambda index: self._learner(index, seen, random, threads).learn())
        trees = {index: each for index, each in learned.items() if each.branches}
        held_out[unseen] = vote([trees], self.priors, problem.scenes.take(np.flatnonzero(unseen)), threads)
        return trees

    def _learner(self, index: int, graphs: np.ndarray, random: np.random.Generator, threads: Threads) -> ConceptLearner:
        problem = self.problem
        return ConceptLearner(
            problem.scenes.take(graphs),
            problem.classes[graphs] == index,
            problem.functions,
            BEAM_WIDTH,
            self.settings.max_objects,
            MOST_QUESTIONS,
            random,
            threads,
            groups=None if problem.groups is None else problem.groups[graphs],
            weights=None if problem.weights is None else problem.weights[graphs],
            thorough=False,
        )

    def _best_tree(self, index: int) -> Concept:
        formulas = [each.formula for member in self.trees for each in member.values()]
        return self._learner(index, np.arange(len(self.problem.scenes)), self.random, Threads()).best_of(formulas)


def vote(
    members: Sequence[Mapping[int, Tree | Concept]], priors: np.ndarray, scenes: Scenes, threads: Threads
) -> np.ndarray:
    if not members:
        return np.tile(priors, (len(scenes), 1))
    votes = [
        {index: answers.probabilities(scenes, Concept.of(each), True, threads) for index, each in member.items()}
        for member in members
    ]
    return np.mean([one_against_rest(each, priors, len(scenes)) for each in votes], axis=0)
