"""The search for a chain of questions, with fitted regions, that the positives pass and the negatives do not."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.candidates import MOST_POOL_BINDINGS, Pool, ScoredStep
from smrf_cli.engine.smrf.crowds import is_left_to_patterns, promising_pairs
from smrf_cli.engine.smrf.effort import is_affordable
from smrf_cli.engine.smrf.mappings import FUNCTIONS, Mapping, list_mappings
from smrf_cli.engine.smrf.prices import LEAST_PRICE
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.task import NEAR_TIE, Task
from smrf_cli.engine.smrf.tree import Path, Question, Step, renamed, used_variables, variable_count
from smrf_cli.engine.threads import Threads

MOST_NEW_OBJECTS = 2  # in one expansion, as in Section IV-B
# Round figures whose tuning is not recorded.
POLISHED = 2  # how many of the search's chains
POLISH_SWEEPS = 4
REFIT_SWEEPS = 2  # over questions that depend on each other
CROWD_BEAMS = 2  # in a crowd, so many times the beam's width are refitted
MOST_EXPANSION_VISITS = 2_000_000  # bindings
MOST_UNFILTERED = 40_000  # bindings kept of pairs that no question has filtered; more would add little
LEAST_THREADED = 2000  # bindings; handing a smaller pool to another thread takes longer than fitting it
UNFOLDING_CONFIDENCE = 0.25  # the least at which a question is unfolded
UNFOLDING_SLACK = 1.25  # the unfolded questions may pass up to this many times more bindings by chance


class Chain(NamedTuple):
    steps: Path
    gain: float
    cost: float

    @property
    def profit(self) -> float:
        return self.gain - self.cost


class _Extension(NamedTuple):
    """A chain, and one mapping's questions that could follow it."""

    parent: Chain
    found: list[ScoredStep]
    profits: list[float]  # of the chain with each, counting the gain against decoys too


@dataclass(frozen=True)
class ChainSearch:
    """A beam search that follows real and decoy gains, then a local search on the real gain alone."""

    task: Task
    functions: tuple[str, ...]
    beam_width: int
    max_objects: int
    max_questions: int
    thorough: bool  # also try the costly expansions
    random: np.random.Generator
    threads: Threads

    def best_chain(self) -> Chain:
        beam = [self._rescored(())]
        seen = list(beam)
        for _ in range(self.max_questions):
            beam = self._extend(beam)
            seen += beam
            if not beam or max(chain.gain for chain in beam) > self.task.perfect_gain - LEAST_PRICE:
                break
        return self._finish(seen)

    def _finish(self, seen: list[Chain]) -> Chain:
        seen.sort(key=lambda chain: -chain.profit)
        polished: list[Chain] = []
        for chain in [chain for chain in seen if chain.steps][:POLISHED]:
            polished.append(self._polish(chain))
            if polished[-1].gain > self.task.perfect_gain - LEAST_PRICE:
                break
        best = max(polished, key=lambda chain: chain.profit, default=seen[0])
        return self._unfold(best)

    def polished(self, steps: Path) -> Chain:
        """In place of the beam: a chain that was found elsewhere."""
        return self._finish([self._rescored(steps)])

    def best_in_crowd(self) -> Chain:
        """In place of the beam: promising pairs of regions, each with its best relation."""
        relations = [mapping for mapping in self._mappings(2, 0) if len(mapping.variables) == 2]
        on_one = [each for each in self._mappings(0, 1) if not is_left_to_patterns(self.task.scenes, each)]
        pairs = list(promising_pairs(self.task, on_one, self.random))

        def relate(job: tuple[Path, np.random.Generator]) -> Chain:
            pair, random = job
            pool = Pool(self.task, pair, 2, random, decoys=False, most=MOST_UNFILTERED)
            found = [each for mapping in relations for each in pool.candidates(mapping, every_shape=False)]
            chains = [self._chain((*pair, each.step), each.gain) for each in found]
            return max(chains, key=lambda chain: chain.profit, default=Chain((), 0.0, 0.0))

        chains = self.threads.map(relate, zip(pairs, self.random.spawn(len(pairs)), strict=True))
        chains.sort(key=lambda chain: -chain.gain)
        return self._finish([self._rescored(()), *map(self._refitted, chains[: CROWD_BEAMS * self.beam_width])])

    def _refitted(self, chain: Chain) -> Chain:
        for index in [*range(len(chain.steps))] * REFIT_SWEEPS:
            head = chain.steps[:index]
            question = chain.steps[index].question
            tail = chain.steps[index + 1 :]
            pool = Pool(self.task, head + tail, 2, self.random, decoys=False)
            found = pool.candidates(question.mapping, question, every_shape=False)
            refits = [self._chain((*head, each.step, *tail), each.gain) for each in found]
            chain = max([chain, *refits], key=lambda each: each.gain)
        return chain

    def _chain(self, steps: Path, gain: float) -> Chain:
        return Chain(steps, gain, self.task.prices.of_path(steps))

    def _extend(self, beam: list[Chain]) -> list[Chain]:
        """The best extensions, one for each mapping: its shapes would fill the beam with one idea."""
        extensions = [each for parent in beam for each in self._extensions(parent)]
        extensions.sort(key=lambda each: -max(each.profits))
        children = []
        for parent, found, profits in extensions[: self.beam_width]:
            options = [(profit, each.step) for profit, each in zip(profits, found, strict=True)]
            chosen = found[self.task.choose(options)]
            children.append(self._chain((*parent.steps, chosen.step), chosen.gain))
        return children

    def _extensions(self, parent: Chain) -> Iterator[_Extension]:
        """Those that promise more than the chain has. A question on the scene is a chain by itself."""
        if any(step.question.mapping.attribute.of_scene for step in parent.steps):
            return
        for pool, mappings in self._expansions(parent.steps):
            for found in self._fit(pool, mappings):
                profits = [each.score - self.task.prices.of_path((*parent.steps, each.step)) for each in found]
                if max(profits) > parent.profit:
                    yield _Extension(parent, found, profits)

    def _fit(self, pool: Pool, mappings: list[Mapping], start: Question | None = None) -> list[list[ScoredStep]]:
        threads = self.threads if len(pool.bindings) > LEAST_THREADED else Threads()

        def fit(mapping: Mapping) -> list[ScoredStep]:
            lone_object = len(mapping.variables) == pool.variables == 1
            return pool.candidates(mapping, start, every_shape=self.thorough or lone_object)

        return [found for found in threads.map(fit, mappings) if found]

    def _expansions(self, steps: Path) -> Iterator[tuple[Pool, list[Mapping]]]:
        """The three forms of Section IV-B: a question on 0, 1 or 2 new objects."""
        scenes = self.task.scenes
        bound = variable_count(steps)
        walked = bindings.count(scenes, steps, self.task.graphs) if bound else np.ones(len(self.task.graphs))
        for new in range(min(MOST_NEW_OBJECTS, self.max_objects - bound, scenes.largest - bound) + 1):
            if new:
                walked = walked * np.maximum(scenes.sizes[self.task.graphs] - (bound + new - 1), 0)
            costly = (new == 2 and bound > 0 and not self.thorough) or (new and walked.sum() > MOST_EXPANSION_VISITS)
            if not costly and (mappings := self._mappings(bound, new)):
                most = MOST_UNFILTERED if new == 2 and not self.thorough else MOST_POOL_BINDINGS
                yield Pool(self.task, steps, bound + new, self.random, decoys=True, most=most), mappings

    def _mappings(self, bound: int, new: int) -> list[Mapping]:
        functions = tuple(name for name in self.functions if self.thorough or not FUNCTIONS[name].thorough)
        mappings = list_mappings(self.task.scenes.attributes, functions, bound, new)
        return [each for each in mappings if not each.attribute.of_scene or (bound, new) == (0, 1)]

    def _polish(self, chain: Chain) -> Chain:
        """Drop, refit or replace each question given the others, until that stops paying."""
        for sweep in range(POLISH_SWEEPS):
            before = chain.profit
            for index in reversed(range(len(chain.steps))):
                chain = self._reconsider(chain, index)
            if sweep and chain.profit <= before + 1e-9:
                break
        return chain

    def _reconsider(self, chain: Chain, index: int) -> Chain:
        head = chain.steps[:index]
        current = chain.steps[index]
        tail = chain.steps[index + 1 :]
        variables = variable_count(chain.steps)
        pool = Pool(self.task, head + tail, variables, self.random, decoys=False)
        found = [each for some in self._fit(pool, self._mappings(variables, 0), current.question) for each in some]
        # The present step comes last: at equal profit a refit wins, having seen the right bindings.
        steps = [*(each.step for each in found), current]
        options = [*(self._chain((*head, each.step, *tail), each.gain) for each in found), chain]
        without = self._rescored(_compact(head + tail))
        if without.profit >= max(option.profit for option in options):
            return without
        chosen = self.task.choose([(option.profit, step) for option, step in zip(options, steps, strict=True)])
        return self._rescored(_compact(options[chosen].steps))  # the pool may have been a sample

    def _rescored(self, steps: Path) -> Chain:
        gain = self.task.gain(*self.task.hits(steps)) if is_affordable(self.task.scenes, steps) else -np.inf
        return self._chain(steps, gain)

    def _unfold(self, chain: Chain) -> Chain:
        """Replace a question on two objects by one on each, if that is tighter and explains as much.

        "A's colour less B's is (0.6, -0.6, 0)" is cheaper than "A is red and B is green", but it only
        shadows it: it reads worse, binds every pair, and admits magenta above cyan.
        """
        variables = variable_count(chain.steps)
        for folded in reversed(chain.steps):
            mapping = folded.question.mapping
            if not mapping.descriptor.unfolds or "value" not in self.functions:
                continue
            ends = [Mapping("value", mapping.attribute, (variable,)) for variable in mapping.variables]
            rest = tuple(step for step in chain.steps if step is not folded and step.question.mapping not in ends)
            fitted: dict[Mapping, Step] = {}
            for end in ends * REFIT_SWEEPS:
                # Until the other end has a question, the old one stands in for it and picks out the bindings.
                others = tuple(step for each, step in fitted.items() if each != end) or (folded,)
                pool = Pool(self.task, rest + others, variables, self.random, decoys=others == (folded,))
                found = pool.candidates(end)
                if not found:
                    break
                fitted[end] = found[self.task.choose([(each.score, each.step) for each in found])].step
            else:
                unfolded = self._rescored((*rest, *fitted.values()))
                if (
                    unfolded.gain >= chain.gain - NEAR_TIE * self.task.confidence
                    and self.task.confidence > UNFOLDING_CONFIDENCE
                    and len(unfolded.steps) <= self.max_questions
                    and self.task.chance(*fitted.values()) < UNFOLDING_SLACK * self.task.chance(folded)
                ):
                    chain = unfolded
        return chain


def _compact(steps: Path) -> Path:
    """With no unused variable between those that it binds."""
    return renamed(steps, sorted(used_variables(steps)))


def cheap_first(scenes: Scenes, chain: Path, graphs: np.ndarray) -> Path:
    """Bind the rarest object first, and ask about each object before binding the next: fewer bindings."""

    def passing(variable: int) -> int:
        alone = tuple(step for step in chain if step.question.mapping.variables == (variable,))
        return int(bindings.count(scenes, renamed(alone, [variable]), graphs).sum())

    steps = renamed(chain, sorted(range(variable_count(chain)), key=passing))
    return tuple(sorted(steps, key=lambda step: (step.question.last_variable, len(step.question.mapping.variables))))
