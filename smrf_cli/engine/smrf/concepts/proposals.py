"""Chains with fitted regions, proposed for a formula's slots. The judge decides whether they stay."""

from dataclasses import dataclass, field

import numpy as np

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.boundaries import settled
from smrf_cli.engine.smrf.candidates import Pool
from smrf_cli.engine.smrf.chains import ChainSearch
from smrf_cli.engine.smrf.concepts.judge import Judge, Slot
from smrf_cli.engine.smrf.concepts.language import GraphQuestion, Pattern, condition_count
from smrf_cli.engine.smrf.crowds import CROWD, is_left_to_patterns
from smrf_cli.engine.smrf.kernels.scales import OUTLYING
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.mappings import list_mappings
from smrf_cli.engine.smrf.prices import LEAST_PRICE
from smrf_cli.engine.smrf.rings import ring_size
from smrf_cli.engine.smrf.shapes import ELLIPSOID
from smrf_cli.engine.smrf.task import Task
from smrf_cli.engine.smrf.tree import Path, Step, variable_count
from smrf_cli.engine.threads import Threads

MOST_SEARCHED = 500  # graphs of each class in one search; a round figure
CROWD_QUESTIONS = 3  # a crowd's chain asks about two objects and their relation


@dataclass(frozen=True)
class Proposer:
    """In each method, the chain should hold for the graphs that are `wanted`, among those that the slot decides."""

    judge: Judge
    functions: tuple[str, ...]
    beam_width: int
    max_objects: int
    max_questions: int
    random: np.random.Generator
    threads: Threads
    _tried: set[object] = field(default_factory=set)

    def chain(self, slot: Slot, wanted: np.ndarray, thorough: bool = False) -> Path:
        """Empty where there is none, or where the same search was made before."""
        search = self._search(slot, wanted, thorough, purpose=thorough)
        if not search or search.task.perfect_gain <= LEAST_PRICE:
            return ()
        return self._as_polished(slot, wanted, search.best_chain().steps)

    def chain_in_crowd(self, slot: Slot, wanted: np.ndarray) -> Path:
        crowded = self.judge.scenes.sizes.mean() >= CROWD
        if not crowded or self.max_objects < 2 or self.max_questions < CROWD_QUESTIONS:
            return ()
        search = self._search(slot, wanted, thorough=False, purpose="crowd")
        return search.best_in_crowd().steps if search else ()

    def chain_for_half(self, slot: Slot, wanted: np.ndarray, chain: Path) -> Path:
        """One for half of the graphs that `chain` rightly takes, split along their matches' widest spread.

        Where the concept is "this or that", the best single chain stretches its regions over both, and no later
        question can undo that.
        """
        scenes = self.judge.scenes
        taken = self.judge.matched(slot, wanted, chain)
        if len(taken) < 2:
            return ()
        matches = bindings.best(scenes, chain, taken).objects
        images = [bindings.map_bindings(scenes, step.question.mapping, matches).standard for step in chain]
        bounded = np.nan_to_num(np.concatenate(images)).clip(-OUTLYING, OUTLYING)  # or one match would be the spread
        spread = np.linalg.svd(bounded, full_matrices=False).Vh[0]
        undecided = slot.undecided & ~wanted
        undecided[taken[spread > 0] if np.median(spread) > 0 else taken[spread <= 0]] = True
        return self.chain(slot._replace(undecided=undecided), wanted)

    def refitted(self, slot: Slot, wanted: np.ndarray, question: GraphQuestion) -> Path:
        if not question.is_chain or not question.steps or ring_size(question.steps):
            return ()
        search = self._search(slot, wanted, thorough=False, purpose=question.pattern)
        return self._as_polished(slot, wanted, search.polished(question.steps).steps) if search else ()

    def refitted_step(self, slot: Slot, wanted: np.ndarray, chain: Path, step: Step) -> Path:
        """The chain with a further step, whose region is fitted to it if that is an ellipsoid."""
        if step.question.shape == ELLIPSOID:
            pool = Pool(self._whole_task(slot, wanted), chain, variable_count(chain), self.random, decoys=False)
            found = pool.candidates(step.question.mapping, step.question, every_shape=False)
            step = next((each.step for each in found if each.step.question.shape == ELLIPSOID), step)
        return *chain, step

    def _whole_task(self, slot: Slot, wanted: np.ndarray) -> Task:
        return Task(self.judge.scenes, wanted, np.flatnonzero(slot.undecided), self.judge.prices)

    def settled(self, slot: Slot, wanted: np.ndarray, chain: Path) -> Path:
        """With each ellipsoid's boundary moved by the negatives that press against it."""
        task = self._whole_task(slot, wanted)
        for depth in range(len(chain)):
            step = chain[depth]
            if step.question.shape == ELLIPSOID and step.answer == YES and task.positives:
                head = chain[:depth]
                tail = chain[depth + 1 :]
                pool = Pool(task, head + tail, variable_count(chain), self.random, decoys=False)
                chain = (*head, step._replace(question=settled(pool, step.question)), *tail)
        return chain

    def _as_polished(self, slot: Slot, wanted: np.ndarray, chain: Path) -> Path:
        """Note that refitting it here would gain nothing."""
        self._tried.add(_key(slot, wanted, Pattern.of_chain(chain)))
        return chain

    def _search(self, slot: Slot, wanted: np.ndarray, thorough: bool, purpose: object) -> ChainSearch | None:
        key = _key(slot, wanted, purpose)
        room = self.max_questions - condition_count(slot.emptied())
        scenes = self.judge.scenes
        on_one = list_mappings(scenes.attributes, self.functions, 0, 1)
        is_idle = scenes.is_crowded and all(is_left_to_patterns(scenes, each) for each in on_one)
        if key in self._tried or room <= 0 or is_idle:
            return None
        self._tried.add(key)
        weights = self.judge.single_weights
        graphs = np.flatnonzero(slot.undecided)
        if np.ptp(weights):  # the search counts graphs, so light ones are thinned out
            graphs = graphs[self.random.random(len(graphs)) * weights.mean() < weights[graphs]]
        task = Task(
            self.judge.scenes, wanted, sample_classes(graphs, wanted, MOST_SEARCHED, self.random), self.judge.prices
        )
        if not task.positives or not task.negatives:
            return None
        return ChainSearch(
            task, self.functions, self.beam_width, self.max_objects, room, thorough, self.random, self.threads
        )


def _key(slot: Slot, wanted: np.ndarray, purpose: object) -> object:
    return slot.undecided.tobytes(), wanted.tobytes(), purpose


def sample_classes(graphs: np.ndarray, labels: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    """At most so many of each class, in ascending order."""
    classes = [graphs[labels[graphs] == label] for label in (True, False)]
    return np.sort(np.concatenate([random.permutation(each)[:most] if len(each) > most else each for each in classes]))
