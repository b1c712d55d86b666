"""The default learner: expand any leaf by a whole chain of questions, scoring graphs by their labels."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.candidates import Pool, Task, question_cost
from smrf_cli.engine.smrf.chains import LEAST_COST, Chain, ChainSearch
from smrf_cli.engine.smrf.leaves import Ranking, rank_leaves
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Address, Tree, variable_count
from smrf_cli.engine.threads import Threads


class Growth(NamedTuple):
    ranking: Ranking
    spent: float  # nats, on the expansions that made the tree

    @property
    def profit(self) -> float:
        return self.ranking.log_likelihood - self.spent


@dataclass(frozen=True)
class DefaultLearner:
    scenes: Scenes
    labels: np.ndarray  # bool (graphs,)
    functions: Collection[str]
    beam_width: int
    max_objects: int
    max_questions: int
    random: np.random.Generator
    threads: Threads

    def learn(self) -> Tree:
        """Grow by the quick search; where that leaves much unexplained, try two slower ways too."""
        stump = Growth(self._rank(Tree()), 0.0)
        best = self._grow(stump, thorough=False)
        if best.ranking.accepting and -best.ranking.log_likelihood > 4 * LEAST_COST:
            best = max(best, self._grow(self._half_of(best.ranking), thorough=False), key=lambda each: each.profit)
        if -best.ranking.log_likelihood > max(-stump.ranking.log_likelihood / 4, 2 * LEAST_COST):
            best = max(best, self._grow(stump, thorough=True), key=lambda each: each.profit)
        return best.ranking.tree if best.profit > stump.profit else stump.ranking.tree

    def _grow(self, current: Growth, thorough: bool) -> Growth:
        while True:
            grown = max([current, *self._expansions(current, thorough)], key=lambda each: each.profit)
            if grown is current:
                return current
            if current.ranking.tree.questions:  # a later chain changes what the earlier ones need to cover
                revised = self._revise(grown.ranking)
                grown = Growth(revised, grown.spent - self._cost(grown.ranking) + self._cost(revised))
            current = grown

    def _half_of(self, ranking: Ranking) -> Growth:
        """A start fitted to half of the positives that the best leaf takes, split along their widest spread.

        Where the concept is "this or that", the best single chain stretches its regions over both, and no
        later question can undo that.
        """
        path = ranking.tree.path(ranking.accepting[0])
        taken = np.flatnonzero(ranking.reached[ranking.accepting[0]] & self.labels)
        matches, _ = bindings.best(self.scenes, path, taken)
        images = [bindings.map_bindings(self.scenes, step.question.mapping, matches).standard for step in path]
        spread = np.linalg.svd(np.nan_to_num(np.concatenate(images)), full_matrices=False)[2][0]
        half = taken[spread > 0] if np.median(spread) > 0 else taken[spread <= 0]
        task = Task(self.scenes, self.labels, np.concatenate([half, np.flatnonzero(~self.labels)]), ())
        chain = self._search(task, self.max_questions, thorough=False)
        return Growth(self._rank(Tree().grafted((), chain.steps)), chain.cost + task.search_cost)

    def _search(self, task: Task, room: int, thorough: bool) -> Chain:
        settings = self.functions, self.beam_width, self.max_objects, room, thorough
        return ChainSearch(task, *settings, self.random, self.threads).best_chain()

    def _rank(self, tree: Tree) -> Ranking:
        return rank_leaves(self.scenes, self.labels, tree)

    @staticmethod
    def _cost(ranking: Ranking) -> float:
        return sum(question_cost(question) for question in ranking.tree.questions.values())

    def _merit(self, ranking: Ranking) -> float:
        return ranking.log_likelihood - self._cost(ranking)

    def _open_graphs(self, ranking: Ranking, below: Address) -> np.ndarray:
        """The graphs whose probability rests on what happens below a node."""
        claimed = np.zeros(len(self.scenes), bool)
        for leaf in ranking.accepting:
            if leaf[: len(below)] != below:
                claimed |= ranking.reached[leaf]
        return np.flatnonzero(~claimed)

    def _expansions(self, current: Growth, thorough: bool) -> Iterator[Growth]:
        """The tree with each promising leaf expanded, most promising first."""
        ranking = current.ranking
        room = self.max_questions - len(ranking.tree.questions)
        prospects = []
        for leaf in ranking.reached:
            task = Task(self.scenes, self.labels, self._open_graphs(ranking, leaf), ranking.tree.path(leaf))
            hits, false_hits = task.hits(())
            present = task.gain(hits, false_hits)
            prospects.append((task.gain(hits, 0) - present, present, leaf, task))
        best_profit = 0.0
        for potential, present, leaf, task in sorted(prospects, key=lambda prospect: -prospect[0]):
            if room <= 0 or potential - LEAST_COST * task.price - task.search_cost <= best_profit:
                return
            chain = self._search(task, room, thorough)
            if chain.steps:
                best_profit = max(best_profit, chain.profit - present - task.search_cost)
                grown = self._rank(ranking.tree.grafted(leaf, chain.steps))
                yield Growth(grown, current.spent + chain.cost + task.search_cost)

    def _revise(self, ranking: Ranking) -> Ranking:
        """Refit each question on the way to an accepting leaf, then drop those that no longer pay."""
        for leaf in ranking.accepting:
            for depth in range(len(leaf)):
                ranking = max([*self._refits(ranking, leaf, depth), ranking], key=self._merit)
        while True:
            bypasses = [(leaf[:depth], leaf[depth]) for leaf in ranking.accepting for depth in range(len(leaf))]
            pruned = [self._rank(ranking.tree.bypassed(*bypass)) for bypass in dict.fromkeys(bypasses)]
            best = max([ranking, *pruned], key=self._merit)
            if best is ranking:
                return ranking
            ranking = best

    def _refits(self, ranking: Ranking, leaf: Address, depth: int) -> Iterator[Ranking]:
        path = ranking.tree.path(leaf)
        question, answer = path[depth]
        task = Task(self.scenes, self.labels, self._open_graphs(ranking, leaf), ())
        if task.positives:
            pool = Pool(task, path[:depth] + path[depth + 1 :], variable_count(path), self.random, decoys=False)
            for candidate in pool.candidates(question.mapping, question):
                if candidate.step.answer == answer:
                    yield self._rank(Tree({**ranking.tree.questions, leaf[:depth]: candidate.step.question}))
