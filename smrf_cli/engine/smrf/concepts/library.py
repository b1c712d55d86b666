"""Many graph questions with their answers as bits, and the scan that finds the best for a slot."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from smrf_cli.engine.smrf.concepts.judge import Judge, Slot, Tally, class_term, size_term
from smrf_cli.engine.smrf.concepts.language import GraphQuestion, Pattern, shares
from smrf_cli.engine.smrf.concepts.planes import Planes, pack
from smrf_cli.engine.smrf.concepts.vocabulary import Patterns, Vocabulary, cheapest_pairs
from smrf_cli.engine.smrf.kernels import bits
from smrf_cli.engine.smrf.prices import COUNTING, QUESTION

# Bounds on time and memory. Questions beyond them are reached by refining the others.
MOST_PATTERNS = 200_000
MOST_PATTERN_WORDS = 1e8  # read in answering them
MOST_COUNTED = 1000  # patterns of two parts
MOST_COMPARED = 40  # patterns of one condition
FEW = 4  # objects, up to which patterns of two parts are counted
MOST_LEVELS = 24  # of one pattern's count
LEVEL_QUANTILES = np.linspace(0.1, 0.9, 9)  # of the graphs; `thresholds` moves a level from there
MOST_LEVELLED_CELLS = 3_000_000  # patterns times graphs
# A scan rounds unequal weights to whole units.
UNITS_OF_LIGHT_GRAPH = 4
LIGHT_SHARE = 0.1  # of the graphs, that may be lighter still
MOST_UNITS = 30_000  # in all graphs together, since the scan's tables have an entry for each

SOME = GraphQuestion(Pattern())


class Library(NamedTuple):
    question: Callable[[int], GraphQuestion]
    answers: np.ndarray  # uint64 (blocks, questions)
    prices: np.ndarray


class Joins(NamedTuple):
    """Patterns of two parts."""

    firsts: Patterns
    seconds: Patterns
    choices: np.ndarray  # int64 (patterns, 2): which of each

    @classmethod
    def of_all(cls, firsts: Patterns, seconds: Patterns) -> "Joins":
        choices = np.indices((len(firsts.prices), len(seconds.prices))).reshape(2, -1)
        return cls(firsts, seconds, np.ascontiguousarray(choices.T))

    @property
    def prices(self) -> np.ndarray:
        return self.firsts.prices[self.choices[:, 0]] + self.seconds.prices[self.choices[:, 1]]

    def pattern(self, index: int) -> Pattern:
        first, second = self.choices[index]
        return self.firsts.pattern(first).joined(self.seconds.pattern(second))

    def head(self, count: int) -> "Joins":
        return self._replace(choices=self.choices[:count])

    def counts(self, planes: Planes) -> np.ndarray:
        return planes.counts(self.firsts.planes, self.seconds.planes, self.choices)


def merged(parts: Sequence[Library]) -> Library:
    """Cheapest first, as a scan needs them. Among equals, the earlier part wins."""
    prices = np.concatenate([part.prices for part in parts])
    order = np.argsort(prices, kind="stable")
    starts = np.cumsum([0, *(len(part.prices) for part in parts)])
    builders = [part.question for part in parts]

    def question(index: int) -> GraphQuestion:
        part = int(np.searchsorted(starts, order[index], "right")) - 1
        return builders[part](int(order[index] - starts[part]))

    answers = np.concatenate([part.answers for part in parts], axis=1)
    return Library(question, answers.take(order, axis=1), prices[order])


def listed(questions: Sequence[GraphQuestion], judge: Judge, planes: Planes) -> Library:
    """Of questions that take a walk to answer."""
    answers = np.array([judge.answers(question) for question in questions], bool).reshape(-1, len(judge.graphs))
    prices = np.array([judge.prices.of_question(question) for question in questions])
    return Library(questions.__getitem__, planes.of_graphs(answers).T, prices)


def asked(joins: Joins, forms: Sequence[GraphQuestion], vocabulary: Vocabulary) -> Iterator[Library]:
    """Each pattern in each form, which is a question whose own pattern is ignored."""
    planes = vocabulary.planes
    prices = joins.prices
    counts = joins.counts(planes) if any(form.counts for form in forms) else np.empty(0)
    for form in forms:
        if form.counts:
            rivals = 0 if form.rival is None else alone(form.rival, vocabulary).counts(planes)
            answers = pack(form.holds(counts, rivals)).T
        else:
            answers = planes.having_any(joins.firsts.planes, joins.seconds.planes, joins.choices)

        def question(index: int, form: GraphQuestion = form) -> GraphQuestion:
            return form._replace(pattern=joins.pattern(index))

        yield Library(question, answers, prices + vocabulary.prices.of_form(form))


def levelled(joins: Joins, vocabulary: Vocabulary) -> Iterator[Library]:
    """Each pattern's count and share, cut at their own quantiles, where graphs have many objects."""
    planes = vocabulary.planes
    if not vocabulary.prices.fits_levels:
        return
    counts = joins.counts(planes)
    graphs = len(planes.scenes)
    forms = [(counts, lambda pattern, level: GraphQuestion(pattern, least=int(level)))]
    if np.ptp(planes.scenes.sizes):
        forms.append((shares(counts, planes.sizes), GraphQuestion.of_share))
    for values, form in forms:
        levels = np.sort(values[:, :graphs], axis=1)[:, (LEVEL_QUANTILES * graphs).astype(int)]
        # "Some" is asked elsewhere, and at a lower price.
        rows, cuts = np.nonzero((levels > 0) & ((levels > 1) | (form == GraphQuestion.of_share)))
        answers = pack(values[:, None] >= levels[:, :, None])[rows, cuts].T

        def question(index: int, form: Any = form, rows: Any = rows, levels: Any = levels[rows, cuts]) -> GraphQuestion:
            return form(joins.pattern(rows[index]), levels[index].item())

        yield Library(question, answers, joins.prices[rows] + vocabulary.prices.of_level)


def single(pattern: Pattern, vocabulary: Vocabulary) -> Patterns:
    plane = vocabulary.planes.of_pattern(pattern)
    return Patterns(lambda _: pattern, plane[None], np.array([vocabulary.prices.of_pattern(pattern)]))


def alone(pattern: Pattern, vocabulary: Vocabulary) -> Joins:
    return Joins.of_all(single(pattern, vocabulary), single(Pattern(), vocabulary))


def counting_forms(levels: Sequence[int]) -> list[GraphQuestion]:
    at_least = [SOME._replace(least=level) for level in levels if level > 1]
    return at_least + [SOME._replace(least=level, exact=True) for level in levels if level > 0]


def standard_library(vocabulary: Vocabulary) -> Library:
    """The patterns of two conditions, or of one and a neighbour; their counts; and comparisons of the simplest."""
    planes = vocabulary.planes
    own = vocabulary.of_objects
    nothing = single(Pattern(), vocabulary)
    most = min(MOST_PATTERNS, int(MOST_PATTERN_WORDS / max(len(planes.every_object), 1)))
    simple = Joins.of_all(own, nothing)
    twice = cheapest_pairs(own.prices, own.prices, most)
    compound = [Joins(own, own, twice[(twice[:, 0] > 0) & (twice[:, 0] < twice[:, 1])])]
    if vocabulary.has_neighbours and len(vocabulary.neighbours.prices):
        neighbours = vocabulary.neighbours
        choices = cheapest_pairs(own.prices, neighbours.prices, most)
        condition, neighbour = choices.T
        compound.append(Joins(own, neighbours, choices[(condition > 0) | vocabulary.is_related[neighbour]]))
    largest = planes.scenes.largest
    levels = np.unique(np.rint(np.geomspace(1, max(largest, 1), MOST_LEVELS)).astype(int)).tolist()
    parts = [*asked(Joins.of_all(vocabulary.of_scenes, nothing), [SOME], vocabulary)]
    parts += asked(simple, [SOME], vocabulary)
    for joins in compound:
        parts += asked(joins, [SOME], vocabulary)
    if largest > 1:
        parts += asked(simple.head(MOST_COUNTED), counting_forms(levels), vocabulary)
        for joins in compound:
            parts += asked(joins.head(MOST_COUNTED), counting_forms(levels[:FEW]), vocabulary)
        for joins in (simple, *compound):
            parts += levelled(joins.head(MOST_LEVELLED_CELLS // len(planes.sizes)), vocabulary)
        parts.append(_comparisons(simple._replace(choices=simple.choices[1 : MOST_COMPARED + 1]), planes))
    return merged(parts)


def _comparisons(joins: Joins, planes: Planes) -> Library:
    counts = joins.counts(planes)
    answers = pack(SOME.holds(counts[:, None], counts)).reshape(-1, planes.blocks)

    def question(index: int) -> GraphQuestion:
        more, fewer = divmod(index, len(counts))
        return GraphQuestion(joins.pattern(more), rival=joins.pattern(fewer))

    prices = np.add.outer(joins.prices, joins.prices).ravel()
    return Library(question, answers.T, prices + QUESTION + COUNTING)


class Find(NamedTuple):
    """A question of a library, and how it would score in a slot: the formula's gain less the question's price."""

    score: float
    library: Library
    place: int
    negated: bool


class Scanner:
    def __init__(self, judge: Judge, planes: Planes) -> None:
        self._judge = judge
        self._planes = planes
        weights = judge.weights
        self._unit = weights.max()
        if np.ptp(weights):
            self._unit = max(np.quantile(weights, LIGHT_SHARE) / UNITS_OF_LIGHT_GRAPH, weights.sum() / MOST_UNITS)
        self._whole = np.maximum(np.rint(weights / self._unit), 1).astype(np.int64)
        digits = int(self._whole.max()).bit_length()
        self._digits = planes.of_graphs((self._whole >> np.arange(digits)[:, None]) % 2 == 1)

    def _tally(self, members: np.ndarray) -> tuple[int, int]:
        labels = self._judge.labels
        return int(self._whole[members & labels].sum()), int(self._whole[members & ~labels].sum())

    def stakes(self, slot: Slot) -> bits.Stakes:
        labels = self._judge.labels
        total = Tally(*(self._unit * np.array(self._tally(np.ones_like(labels)))))
        taken_positives, taken_negatives = self._tally(slot.taken)
        positives, negatives = self._tally(slot.undecided)
        sizes = taken_positives + taken_negatives + np.arange(positives + negatives + 1)
        return bits.Stakes(
            positives=self._digits & self._planes.of_graphs(slot.undecided & labels),
            negatives=self._digits & self._planes.of_graphs(slot.undecided & ~labels),
            of_positives=class_term(self._unit * (taken_positives + np.arange(positives + 1)), total.positives),
            of_negatives=class_term(self._unit * (taken_negatives + np.arange(negatives + 1)), total.negatives),
            of_both=size_term(self._unit * sizes, total),
        )

    @staticmethod
    def best(library: Library, stakes: bits.Stakes, count: int, least: float) -> list[Find]:
        """At most `count`, that score above `least`."""
        leaders = bits.Leaders(
            np.full(count, least), np.full(count, -1), np.zeros(count, bool), np.zeros(count, np.int64)
        )
        bits.scan(library.answers, library.prices, stakes, leaders)
        found = zip(leaders.scores.tolist(), leaders.questions.tolist(), leaders.negated.tolist(), strict=True)
        return [Find(score, library, place, negated) for score, place, negated in found if place >= 0]

    def question(self, find: Find) -> GraphQuestion:
        """Built, with its answers handed to the judge."""
        question = find.library.question(find.place)
        self._judge.remember(question, self._planes.graphs_in(find.library.answers[:, find.place]))
        return question.opposite() if find.negated else question
