"""The default learner: expand any leaf by a whole chain of questions, scoring graphs by their labels."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.boundaries import settled
from smrf_cli.engine.smrf.candidates import Pool
from smrf_cli.engine.smrf.chains import Chain, ChainSearch
from smrf_cli.engine.smrf.crowds import CROWD
from smrf_cli.engine.smrf.groups import GroupedLabels, resemblance
from smrf_cli.engine.smrf.kernels.scales import OUTLYING
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.leaves import Ranking, rank_leaves
from smrf_cli.engine.smrf.mappings import list_mappings
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.shapes import ELLIPSOID
from smrf_cli.engine.smrf.task import LEAST_COST, OBJECT_COST, Task, question_cost
from smrf_cli.engine.smrf.tree import Address, Path, Tree, variable_count
from smrf_cli.engine.threads import Threads

# Set on generated scenes with true and with shuffled labels.
SEARCH_COST = 1.5  # nats, times ln(graphs)
NULL_PROFIT_RATE = 0.4  # the profit that trees make on shuffled labels, for each nat that they cost

# Round figures whose tuning is not recorded.
MOST_SEARCHED = 500  # graphs of each class in one search; all count when its result is judged and refitted
FURTHER_CHAIN_COST = 4.0  # nats
UNEXPLAINED_SLOPE = 5  # the null profit is charged in full once a fifth of the loss is left
# Which other starts are tried:
FEW_OBJECTS = 350  # in all graphs together; more starts then cost little
DOUBTFUL_SHARE = 1 / 4  # of the loss; a tree that leaves more has probably missed the concept
HALVING_DIVISOR = 6  # a tree that leaves over a sixth of the loss, or over the next, may have merged two concepts
HALVING_LOSS = 4 * LEAST_COST
THOROUGH_LOSS = 2 * LEAST_COST  # with less left, the costly expansions are not tried
SHORT_TREE = 3  # questions
SHORT_TREE_ON_FEW = 2  # and where objects are few

CROWD_QUESTIONS = 3  # a crowd's chain asks about two objects and their relation


class GrownTree(NamedTuple):
    ranking: Ranking
    spent: float  # nats, on the expansions that made the tree

    @property
    def profit(self) -> float:
        return self.ranking.evidence - self.spent


class _Start(NamedTuple):
    tree: GrownTree
    thorough: bool = False


class _Prospect(NamedTuple):
    """A leaf that might be expanded."""

    leaf: Address
    task: Task
    present: float  # its gain as it is
    potential: float  # what it would gain besides, were it rid of its negatives


@dataclass(frozen=True)
class DefaultLearner:
    scenes: Scenes
    labels: np.ndarray  # bool (graphs,)
    functions: tuple[str, ...]
    beam_width: int
    max_objects: int
    max_questions: int
    random: np.random.Generator
    threads: Threads
    groups: np.ndarray | None = None  # a code from 0 for each graph

    @cached_property
    def _grouped(self) -> GroupedLabels | None:
        if self.groups is None:
            return None
        alike = resemblance(self.scenes, self.groups, self.functions, self.threads)
        return GroupedLabels(self.labels, self.groups, alike)

    def learn(self, persist: bool = True) -> Tree:
        """Grow by the quick search; where that leaves doubt, `persist` from other starts."""
        stump = GrownTree(self._rank(Tree()), 0.0)
        best = self._grow(stump, thorough=False)
        if persist:
            for start, thorough in self._other_starts(stump, lambda: best.ranking):  # noqa: B023
                best = max(best, self._grow(start, thorough), key=lambda each: each.profit)
        # The tree pays once more for being the best of a whole search, the more so among many attributes.
        examples = self._grouped.weights.sum() if self._grouped else len(self.scenes)
        search_cost = SEARCH_COST * math.log(examples) + math.log(max(len(self.scenes.attributes) / 2, 1))
        if persist and best.spent:
            # Over many starts, lucky questions pile up small profits. A concept earns far more than it costs,
            # or else leaves little unexplained.
            unexplained = best.ranking.log_likelihood / stump.ranking.log_likelihood
            search_cost += NULL_PROFIT_RATE * best.spent * min(UNEXPLAINED_SLOPE * unexplained, 1)
        return self._settle(best.ranking).tree if best.profit - search_cost > stump.profit else stump.ranking.tree

    def _other_starts(self, stump: GrownTree, best: Callable[[], Ranking]) -> Iterator[_Start]:
        """Each is offered only if the best tree so far still calls for it."""
        total = -stump.ranking.log_likelihood
        few = len(self.scenes.values) <= FEW_OBJECTS
        crowded = self.scenes.sizes.mean() >= CROWD and self.max_objects > 1 and self.max_questions >= CROWD_QUESTIONS

        def loss() -> float:
            return -best().log_likelihood

        if crowded and loss() > DOUBTFUL_SHARE * total:
            task = Task(self.scenes, self.labels, self._sample(np.arange(len(self.scenes))), ())
            chain = self._searcher(task, self.max_questions, thorough=False).best_in_crowd()
            yield _Start(GrownTree(self._revise(self._tree_of(chain).ranking), chain.cost))
        if len(best().tree.questions) > SHORT_TREE:  # a long search may have taken a wrong turn
            yield _Start(stump)
        if best().accepting and loss() > min(HALVING_LOSS, total / HALVING_DIVISOR):
            yield _Start(self._half_of(best()))
        if self.max_objects > 1 and (few or loss() > DOUBTFUL_SHARE * total):
            # On little data a chain on several objects can fit by luck, and hide plainer ones that add up to more.
            yield _Start(replace(self, max_objects=1)._grow(stump, thorough=False))
        if few and (len(best().tree.questions) > SHORT_TREE_ON_FEW or loss() > LEAST_COST):
            for chain in self._single_questions():
                yield _Start(self._tree_of(chain))
        if loss() > max(DOUBTFUL_SHARE * total, THOROUGH_LOSS):
            yield _Start(stump, thorough=True)

    def _single_questions(self) -> list[Chain]:
        """The best few on one object, whether or not they pay by themselves."""
        task = Task(self.scenes, self.labels, np.arange(len(self.scenes)), ())
        pool = Pool(task, (), 1, self.random, decoys=False)
        found = [
            each
            for mapping in list_mappings(self.scenes.attributes, self.functions, 0, 1)
            for each in pool.candidates(mapping)
        ]
        chains = [
            Chain((each.step,), each.gain, task.cost_factor * (question_cost(each.step.question) + OBJECT_COST))
            for each in found
        ]
        if not self.max_questions:
            return []
        return sorted(chains, key=lambda chain: -chain.profit)[: self.beam_width]

    def _grow(self, current: GrownTree, thorough: bool) -> GrownTree:
        while True:
            expansions = map(self._pruned_for_groups, self._expansions(current, thorough))
            grown = max([current, *expansions], key=lambda each: each.profit)
            if grown is current:
                return current
            # A later chain changes what the earlier ones need to cover.
            if current.ranking.tree.questions or len(self.scenes) > MOST_SEARCHED:
                grown = self._revised(grown)
            current = grown

    def _pruned_for_groups(self, grown: GrownTree) -> GrownTree:
        """The chain search counts graphs, so it may add questions that only pick out a group or two."""
        return self._revised(grown) if grown.ranking.overcount > LEAST_COST else grown

    def _revised(self, grown: GrownTree) -> GrownTree:
        revised = self._revise(grown.ranking)
        return GrownTree(revised, grown.spent - self._cost(grown.ranking) + self._cost(revised))

    def _half_of(self, ranking: Ranking) -> GrownTree:
        """A start fitted to half of the positives that the best leaf takes, split along their widest spread.

        Where the concept is "this or that", the best single chain stretches its regions over both, and no
        later question can undo that.
        """
        path = ranking.tree.path(ranking.accepting[0])
        taken = np.flatnonzero(ranking.reached[ranking.accepting[0]] & self.labels)
        matches = bindings.best(self.scenes, path, taken).objects
        images = [bindings.map_bindings(self.scenes, step.question.mapping, matches).standard for step in path]
        bounded = np.nan_to_num(np.concatenate(images)).clip(-OUTLYING, OUTLYING)  # or one match would be the spread
        spread = np.linalg.svd(bounded, full_matrices=False).Vh[0]
        half = taken[spread > 0] if np.median(spread) > 0 else taken[spread <= 0]
        task = Task(self.scenes, self.labels, self._sample(np.concatenate([half, np.flatnonzero(~self.labels)])), ())
        chain = self._searcher(task, self.max_questions, thorough=False).best_chain()
        return self._tree_of(chain)

    def _tree_of(self, chain: Chain) -> GrownTree:
        """The tree of one chain."""
        return GrownTree(self._rank(Tree().grafted((), chain.steps)), chain.cost)

    def _sample(self, graphs: np.ndarray) -> np.ndarray:
        classes = [graphs[self.labels[graphs] == label] for label in (True, False)]
        return np.concatenate(
            [self.random.permutation(each)[:MOST_SEARCHED] if len(each) > MOST_SEARCHED else each for each in classes]
        )

    def _searcher(self, task: Task, room: int, thorough: bool) -> ChainSearch:
        return ChainSearch(
            task, self.functions, self.beam_width, self.max_objects, room, thorough, self.random, self.threads
        )

    def _rank(self, tree: Tree) -> Ranking:
        return rank_leaves(self.scenes, self.labels, tree, self._grouped)

    @staticmethod
    def _cost(ranking: Ranking) -> float:
        return sum(question_cost(question) for question in ranking.tree.questions.values())

    def _merit(self, ranking: Ranking) -> float:
        return ranking.evidence - self._cost(ranking)

    def _open_graphs(self, ranking: Ranking, below: Address) -> np.ndarray:
        """The graphs whose probability rests on what happens below a node."""
        claimed = np.zeros(len(self.scenes), bool)
        for leaf in ranking.accepting:
            if leaf[: len(below)] != below:
                claimed |= ranking.reached[leaf]
        return np.flatnonzero(~claimed)

    def _expansions(self, current: GrownTree, thorough: bool) -> Iterator[GrownTree]:
        """The tree with each promising leaf expanded, most promising first."""
        ranking = current.ranking
        room = self.max_questions - len(ranking.tree.questions)
        claims = [ranking.tree.leaves[each] for each in ranking.accepting]
        no_false_positives = bool(claims) and not any(leaf.negatives for leaf in claims)
        further_cost = FURTHER_CHAIN_COST if claims and not no_false_positives else 0.0
        prospects = []
        for leaf in ranking.reached:
            graphs = self._sample(self._open_graphs(ranking, leaf))
            task = Task(self.scenes, self.labels, graphs, ranking.tree.path(leaf), no_false_positives)
            hits, false_hits = task.hits(())
            present = task.gain(hits, false_hits)
            prospects.append(_Prospect(leaf, task, present, task.gain(hits, 0) - present))
        best_profit = 0.0
        for leaf, task, present, potential in sorted(prospects, key=lambda prospect: -prospect.potential):
            if room <= 0 or potential - LEAST_COST * task.cost_factor - further_cost <= best_profit:
                return
            chain = self._searcher(task, room, thorough).best_chain()
            if chain.steps:
                best_profit = max(best_profit, chain.profit - present - further_cost)
                yield GrownTree(
                    self._rank(ranking.tree.grafted(leaf, chain.steps)), current.spent + chain.cost + further_cost
                )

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

    def _settle(self, ranking: Ranking) -> Ranking:
        """Move each ellipsoid's boundary, where one leaf alone depends on it."""
        tree = ranking.tree
        for leaf in ranking.accepting:
            task = Task(self.scenes, self.labels, self._open_graphs(ranking, leaf), ())
            for depth in range(len(leaf)):
                path = tree.path(leaf)
                dependants = [each for each in ranking.accepting if each[: depth + 1] == leaf[: depth + 1]]
                if path[depth].question.shape == ELLIPSOID and leaf[depth] == YES and len(dependants) == 1:
                    pool = self._pool_without(task, path, depth)
                    tree = tree.with_question(leaf[:depth], settled(pool, path[depth].question))
        return self._rank(tree)

    def _pool_without(self, task: Task, path: Path, depth: int) -> Pool:
        """The bindings that pass every step of the path but one."""
        return Pool(task, path[:depth] + path[depth + 1 :], variable_count(path), self.random, decoys=False)

    def _refits(self, ranking: Ranking, leaf: Address, depth: int) -> Iterator[Ranking]:
        path = ranking.tree.path(leaf)
        question, answer = path[depth]
        task = Task(self.scenes, self.labels, self._open_graphs(ranking, leaf), ())
        if task.positives:
            pool = self._pool_without(task, path, depth)
            options = [
                (each.gain - question_cost(each.step.question), each.step)
                for each in pool.candidates(question.mapping, question)
                if each.step.answer == answer
            ]
            if options:
                _, refitted = options[task.choose(options)]
                yield self._rank(ranking.tree.with_question(leaf[:depth], refitted.question))
