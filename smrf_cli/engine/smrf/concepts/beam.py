"""The search among formulas: add, replace, refine or drop one question of the best few of each length."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from smrf_cli.engine.smrf.concepts.judge import Judge, Judged, Slot
from smrf_cli.engine.smrf.concepts.language import Formula, GraphQuestion, complement, condition_count, questions_of
from smrf_cli.engine.smrf.concepts.library import Find, Library, Scanner, listed, merged, standard_library
from smrf_cli.engine.smrf.concepts.refinements import is_refinable, refinements
from smrf_cli.engine.smrf.concepts.thresholds import TIE, sharpened
from smrf_cli.engine.smrf.concepts.vocabulary import Vocabulary
from smrf_cli.engine.smrf.prices import LEAST_PRICE

# From the prototype of this search. A formula that does not pay yet may be one step from one that does, so half of the
# beam is ranked at this share of its price.
HOPEFUL_PRICE = 0.6
# Round figures, not tuned.
FINDS = 5  # from one library for one slot
SLACK = 6.0  # nats by which a find may trail the beam of its length, and still be judged
MOST_ROUNDS = 30


class Beam:
    def __init__(self, judge: Judge, vocabulary: Vocabulary, width: int, max_questions: int) -> None:
        self.judge = judge
        self.best = judge.judged(())
        self._vocabulary = vocabulary
        self._width = width
        self._max_questions = max_questions
        self._scanner = Scanner(judge, vocabulary.planes)
        self._library = standard_library(vocabulary)
        self._proposed: list[GraphQuestion] = []
        self._proposals: Library | None = None
        self._refinements: dict[GraphQuestion, Library] = {}
        self._finds: dict[bytes, list[Find]] = {}  # in the standard library, by slot
        self._sharpened: dict[tuple[bytes, GraphQuestion], GraphQuestion] = {}
        # By the number of questions, and then by how they part the graphs.
        self._formulas: dict[int, dict[bytes, Judged]] = defaultdict(dict)
        self._expanded: set[bytes] = set()

    @property
    def is_explained(self) -> bool:
        """Whether the best formula leaves too little for any further question to pay."""
        return bool(self.best.formula) and self.judge.loss(self.best.inside) < LEAST_PRICE

    @property
    def is_nearly_explained(self) -> bool:
        """Whether it leaves too little for a further chain, whose regions cost more than the cheapest question."""
        return self.best.is_proven and self.judge.loss(self.best.inside) < 2 * LEAST_PRICE

    def finalists(self, count: int) -> list[Judged]:
        everything = (each for by_parts in self._formulas.values() for each in by_parts.values())
        return sorted(everything, key=lambda each: -each.evidence)[:count]

    def offer(self, formula: Formula, wins_ties: bool = False) -> Judged:
        judged = self.judge.judged(formula)
        splits = judged.inside.any() and not judged.inside.all()
        if not splits or not _is_worth_saying(formula) or condition_count(formula) > self._max_questions:
            return judged
        margin = -TIE if wins_ties else TIE
        rivals = self._formulas[len(questions_of(formula))]
        rival = rivals.get(_parts(judged))
        if rival is None or judged.evidence > rival.evidence + margin:
            rivals[_parts(judged)] = judged
        if not self.best.formula or judged.evidence > self.best.evidence + margin:
            self.best = judged
        return judged

    def propose(self, question: GraphQuestion, slot: Slot) -> Judged:
        """A question from outside the library, in either sense. Later it is tried in other slots too."""
        affirmed = self.offer(slot.filled(question), wins_ties=True)
        self.offer(slot.filled(question.opposite()))
        if question not in self._proposed:
            self._proposed.append(question)
            self._proposals = merged([listed(tuple(self._proposed), self.judge, self._vocabulary.planes)])
        return affirmed

    def start(self) -> None:
        """With the best single questions."""
        self._fill(self.judge.widening_slot(()), None, count=2 * self._width)
        for member in self._leaders(1, self._width):
            self._sharpen(member)

    def run(self) -> None:
        """Until the best few of each length, up to one more than the best formula's, have all been expanded."""
        for _ in range(MOST_ROUNDS):
            explained = self.is_explained
            length = len(questions_of(self.best.formula))
            width = 1 if length == 1 and (explained or self.is_nearly_explained) else self._width
            lengths = range(1, length + 1 if explained else length + 2)
            members = [each for size in lengths for each in self._leaders(size, width)]
            fresh = [member for member in members if _identity(member) not in self._expanded]
            if not fresh:
                return
            for member in sorted(fresh, key=lambda each: -each.evidence):
                self._expanded.add(_identity(member))
                self._expand(member, longest=lengths[-1] if explained else self._max_questions)
                if self.is_explained != explained:
                    break

    def _leaders(self, length: int, width: int) -> list[Judged]:
        formulas = list(self._formulas[length].values())
        formulas.sort(key=lambda each: -each.evidence)
        sober = (width + 1) // 2
        hopeful = sorted(formulas[sober:], key=lambda each: HOPEFUL_PRICE * each.price - each.gain)
        return formulas[:sober] + hopeful[: width - sober]

    def _sharpen(self, member: Judged) -> Judged:
        """It takes the member's place in the beam, unless it is worse."""
        formula = self.judge.revised(member.formula, self._sharpened_once)
        if formula == member.formula or self.judge.judged(formula).evidence < member.evidence - TIE:
            return member
        self._formulas[len(questions_of(formula))].pop(_parts(member), None)
        return self.offer(formula, wins_ties=True)

    def _sharpened_once(self, slot: Slot, question: GraphQuestion) -> GraphQuestion:
        if (slot.key, question) not in self._sharpened:
            sharp = sharpened(self.judge, slot, question)
            self._sharpened[slot.key, question] = sharp
            self._sharpened[slot.key, sharp] = sharp
        return self._sharpened[slot.key, question]

    def _expand(self, member: Judged, longest: int) -> None:
        sharp = self._sharpen(member)
        if _identity(sharp) != _identity(member) and _identity(sharp) in self._expanded:
            return
        self._expanded.add(_identity(sharp))
        for slot, question in self.judge.filled_slots(sharp.formula):
            self.offer(slot.emptied())
            self._fill(slot, question)
        if len(questions_of(sharp.formula)) < longest:
            for slot in self._open_slots(sharp.formula):
                self._fill(slot, None)

    def _open_slots(self, formula: Formula) -> Iterator[Slot]:
        """For "and" and "or", and those of the complement that say something else."""
        yield self.judge.widening_slot(formula)
        yield from self.judge.narrowing_slots(formula)
        other = complement(formula)
        if other is None or len(questions_of(formula)) == 1:
            return
        yield from [self.judge.widening_slot(other)] if len(other) == 1 else self.judge.narrowing_slots(other)

    def _fill(self, slot: Slot, present: GraphQuestion | None, count: int = FINDS) -> None:
        if not slot.undecided.any():
            return
        others = slot.emptied()
        evidences = sorted(each.evidence for each in self._formulas[len(questions_of(others)) + 1].values())
        trailing = evidences[-self._width] - SLACK if len(evidences) >= self._width else -np.inf
        least = trailing + self.judge.prices.of_formula(others)
        stakes = self._scanner.stakes(slot)
        if slot.key not in self._finds:
            self._finds[slot.key] = self._scanner.best(self._library, stakes, count, least)
        finds = [find for find in self._finds[slot.key] if find.score > least]
        for library in filter(None, (self._proposals, self._refined(present))):
            finds += self._scanner.best(library, stakes, count, least)
        for find in finds:
            self.offer(slot.filled(self._scanner.question(find)))

    def _refined(self, question: GraphQuestion | None) -> Library | None:
        if question is None or not is_refinable(question, self._vocabulary):
            return None
        affirmed = question._replace(negated=False)
        if affirmed not in self._refinements:
            self._refinements[affirmed] = refinements(affirmed, self._vocabulary)
        return self._refinements[affirmed]


def _is_worth_saying(formula: Formula) -> bool:
    questions = questions_of(formula)
    idle = len(questions) > 1 and any(not question.steps and not question.counts for question in questions)
    return not idle and not any(question.pattern.is_roundabout for question in questions)


def _parts(judged: Judged) -> bytes:
    """Equal for formulas that part the graphs alike, whichever part is inside."""
    return np.packbits(judged.inside ^ judged.inside[0]).tobytes()


def _identity(judged: Judged) -> bytes:
    return _parts(judged) + f"{judged.price:.6f}".encode()
