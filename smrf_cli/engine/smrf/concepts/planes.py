"""Sets of objects, of pairs and of graphs as bits, so that one operation serves 64 graphs.

Graphs are sorted by size and dealt into blocks of 64; each has one bit of every word of its block. A block has as many
slots as its largest graph has objects. A *plane* of objects has a word for each slot, and one of pairs a word for each
two slots.
"""

from functools import cached_property, lru_cache, partial

import numpy as np

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.concepts.language import Neighbour, Pattern
from smrf_cli.engine.smrf.kernels import bits
from smrf_cli.engine.smrf.kernels.bits import WORD
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.scenes import MOST_REMEMBERED, Scenes
from smrf_cli.engine.smrf.shapes import HALF_SPACE
from smrf_cli.engine.smrf.tree import Path, Step, renamed
from smrf_cli.engine.threads import Threads

MOST_PAIRS = 4_000_000  # over all graphs; a relation takes about a tenth of a second on so many
MOST_PAIR_WORDS = 250_000  # 2 MB a relation
PAIRS_PER_JOB = 100_000
KEPT_COLUMNS = 2  # of the objects' values, in the order of a plane's bits
MOST_PAIRED_SAMPLES = 100_000_000  # pairs times the samples of a track; a relation takes about a second on so many


def most_pairs(scenes: Scenes) -> float:
    """Over all graphs. Those of tracks are fewer, since each takes longer and is remembered."""
    if not scenes.track_relations or not len(scenes.samples):
        return MOST_PAIRS
    by_time = MOST_PAIRED_SAMPLES * len(scenes.values) / len(scenes.samples)
    return min(MOST_PAIRS, by_time, MOST_REMEMBERED / scenes.track_relations)


def pack(flags: np.ndarray) -> np.ndarray:
    """The last axis, whose length is a multiple of 64, as words."""
    return np.packbits(flags, axis=-1, bitorder="little").view(np.uint64)


class Planes:
    def __init__(self, scenes: Scenes, threads: Threads | None = None) -> None:
        self.scenes = scenes
        self._threads = threads or Threads()
        self._order = np.argsort(-scenes.sizes, kind="stable")
        self._places = np.argsort(self._order)
        self._heights = scenes.sizes[self._order[::WORD]]
        self.blocks = len(self._heights)
        self.slot_starts = np.concatenate([[0], np.cumsum(self._heights)])
        objects = np.arange(len(scenes.values))
        places = self._places[scenes.owners]
        slots = self.slot_starts[places // WORD] + objects - scenes.starts[scenes.owners]
        self._objects = np.full((self.slot_starts[-1], WORD), -1, np.int32)  # at each bit of a plane
        self._objects[slots, places % WORD] = objects
        self.every_object = pack(self._objects.ravel() >= 0)
        bit_objects = self._objects.ravel()
        self._column = lru_cache(KEPT_COLUMNS)(lambda column: scenes.values[:, column].copy().take(bit_objects))
        self._of_objects: dict[Step, np.ndarray] = scenes.memo.setdefault(Planes, {})
        self._of_pairs: dict[Step, np.ndarray] = {}
        self._last_relation: dict[Mapping, np.ndarray] = {}

    @cached_property
    def has_pairs(self) -> bool:
        """Whether there are any, and few enough to hold."""
        scenes = self.scenes
        few = np.square(scenes.sizes).sum() <= most_pairs(scenes) and np.square(self._heights).sum() <= MOST_PAIR_WORDS
        return bool(few) and scenes.largest > 1 and not scenes.is_crowded

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Which bits of a plane stand for a pair, and those pairs as bindings."""
        blocks = np.split(self._objects, self.slot_starts[1:-1])
        firsts = np.concatenate([np.repeat(block, len(block), axis=0) for block in blocks]).ravel()
        seconds = np.concatenate([np.tile(block, (len(block), 1)) for block in blocks]).ravel()
        real = (firsts >= 0) & (seconds >= 0) & (firsts != seconds)
        return real, np.column_stack([firsts[real], seconds[real]])

    @property
    def pairs(self) -> np.ndarray:
        return self._pairs[1]

    @cached_property
    def every_pair(self) -> np.ndarray:
        return pack(self._pairs[0])

    @cached_property
    def sizes(self) -> np.ndarray:
        """Of the graphs, in the order of their bits."""
        return np.pad(self.scenes.sizes[self._order], (0, -len(self.scenes) % WORD))

    def of_graphs(self, members: np.ndarray) -> np.ndarray:
        """From a flag for each graph, on the last axis."""
        padded = np.zeros((*members.shape[:-1], self.blocks * WORD), bool)
        padded[..., self._places] = members
        return pack(padded)

    def graphs_in(self, words: np.ndarray) -> np.ndarray:
        """The inverse of `of_graphs`."""
        flags = np.unpackbits(np.ascontiguousarray(words).view(np.uint8), bitorder="little")
        return flags[self._places].view(bool)

    def of_objects(self, path: Path) -> np.ndarray:
        """The objects that pass some steps, each on one variable."""
        plane = self.every_object
        for step in path:
            if step not in self._of_objects:
                self._of_objects[step] = pack(self._passing(step))
            plane = plane & self._of_objects[step]
        return plane

    def _passing(self, step: Step) -> np.ndarray:
        """At each bit of a plane."""
        question = step.question
        if question.mapping.descriptor.counting and question.shape == HALF_SPACE and step.answer == YES:
            weight, offset = question.parameters  # there are a thousand of these, and crowds have millions of objects
            return weight * self._column(question.mapping.attribute.column) <= offset
        on_first = renamed((step,), question.mapping.variables)
        rows = np.arange(len(self.scenes.values), dtype=np.int32)[:, None]
        return (bindings.ratios(self.scenes, on_first, rows)[:, 0] <= 1)[self._objects.ravel()]

    def of_pairs(self, path: Path) -> np.ndarray:
        """The pairs of A and B that pass some steps."""
        plane = self.every_pair
        for step in path:
            if step not in self._of_pairs:
                self._of_pairs[step] = pack(self._passing_pairs(step))
            plane = plane & self._of_pairs[step]
        return plane

    def _passing_pairs(self, step: Step) -> np.ndarray:
        """At each bit of a plane. Bounds on one relation of tracks are quick if they are asked for in a row."""
        question = step.question
        if question.mapping.attribute.kind == "track" and question.shape == HALF_SPACE and step.answer == YES:
            weight, offset = question.parameters
            compare = np.less_equal if weight > 0 else np.greater_equal
            return compare(self._relation(question.mapping), offset / weight)
        real, rows = self._pairs
        passing = np.zeros(len(real), bool)
        passing[real] = bindings.ratios(self.scenes, (step,), rows)[:, 0] <= 1
        return passing

    def _relation(self, mapping: Mapping) -> np.ndarray:
        """Its value at each bit of a plane. The last is kept."""
        if mapping not in self._last_relation:
            real, rows = self._pairs
            values = np.full(len(real), np.nan)
            parts = np.array_split(rows, 1 + len(rows) // PAIRS_PER_JOB)
            values[real] = np.hstack(self._threads.map(partial(bindings.images_of, self.scenes, mapping), parts))[0]
            self._last_relation = {mapping: values}
        return self._last_relation[mapping]

    def relation_and_kind(self, path: Path) -> tuple[np.ndarray, np.ndarray]:
        """Of a path on A and B: the pairs that pass its relations, and the objects that may be B."""
        relations = tuple(step for step in path if len(step.question.mapping.variables) > 1)
        others = tuple(step for step in path if len(step.question.mapping.variables) == 1)
        return self.of_pairs(relations), self.of_objects(others)

    def of_pattern(self, pattern: Pattern) -> np.ndarray:
        """Each of its neighbours is one object."""
        plane = self.of_objects(pattern.own)
        for neighbour in pattern.neighbours:
            plane = plane & self._of_neighbour(neighbour)
        return plane

    def _of_neighbour(self, neighbour: Neighbour) -> np.ndarray:
        relation, kind = self.relation_and_kind(neighbour.path)
        (found,) = self.neighboured(relation[None], kind[None], np.zeros((1, 3), np.int64))
        return found if neighbour.present else self.of_objects(neighbour.known) & ~found

    def neighboured(self, relations: np.ndarray, kinds: np.ndarray, choices: np.ndarray) -> np.ndarray:
        found = np.empty((len(choices), len(self.every_object)), np.uint64)
        bits.find_neighboured(relations, kinds, choices, self.slot_starts, found)
        return found

    def having_any(self, firsts: np.ndarray, seconds: np.ndarray, choices: np.ndarray) -> np.ndarray:
        """(blocks, choices)"""
        found = np.empty((self.blocks, len(choices)), np.uint64)
        bits.find_any(firsts, seconds, choices, self.slot_starts, found)
        return found

    def counts(self, firsts: np.ndarray, seconds: np.ndarray, choices: np.ndarray) -> np.ndarray:
        """(choices, graphs in the order of their bits), which `pack` turns into answers."""
        counts = np.zeros((len(choices), self.blocks, WORD), np.int32)
        bits.count_objects(firsts, seconds, choices, self.slot_starts, counts)
        return counts.reshape(len(choices), self.blocks * WORD)
