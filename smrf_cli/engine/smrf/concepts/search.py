"""The order in which the beam and the chain search take their turns."""

from dataclasses import replace

import numpy as np

from smrf_cli.engine.smrf.concepts.beam import Beam
from smrf_cli.engine.smrf.concepts.judge import Judged, Slot
from smrf_cli.engine.smrf.concepts.language import Formula, GraphQuestion, questions_of
from smrf_cli.engine.smrf.concepts.planes import Planes
from smrf_cli.engine.smrf.concepts.proposals import Proposer
from smrf_cli.engine.smrf.concepts.thresholds import TIE
from smrf_cli.engine.smrf.concepts.vocabulary import Vocabulary
from smrf_cli.engine.smrf.rings import RING_SIZES, affordable_rings
from smrf_cli.engine.smrf.tree import Path

# Round figures, not tuned.
DOUBTFUL_SHARE = 1 / 4  # of the loss; a formula that leaves more has probably missed something
MOST_PROPOSAL_ROUNDS = 6


def search(proposer: Proposer, thorough: bool) -> Beam:
    """If `thorough`, the costly chain searches are made too where doubt remains."""
    return _Search(proposer, thorough).run()


class _Search:
    def __init__(self, proposer: Proposer, thorough: bool) -> None:
        judge = proposer.judge
        self._thorough = thorough
        self._judge = judge
        vocabulary = Vocabulary(
            Planes(judge.scenes, proposer.threads), judge.prices, proposer.functions, proposer.max_objects
        )
        self._beam = Beam(judge, vocabulary, 2 * proposer.beam_width, proposer.max_questions)
        self._proposer = proposer
        self._root = judge.widening_slot(())

    def run(self) -> Beam:
        beam = self._beam
        beam.start()
        if self._proposer.max_objects >= RING_SIZES[0] and "linked" in self._proposer.functions:
            for ring in affordable_rings(self._judge.scenes):
                self._propose(ring, self._root)
        # What patterns explain in full may yet be said more plainly of one object, and that search is quick.
        explained_by_patterns = beam.is_explained
        proposer = replace(self._proposer, max_objects=1) if explained_by_patterns else self._proposer
        first_chains = []
        for wanted in self._directions()[: 2 if self._thorough else 1]:
            if (explained_by_patterns or not beam.is_explained) and (chain := proposer.chain(self._root, wanted)):
                first_chains.append(beam.propose(GraphQuestion.of_chain(chain), self._root))
        self._improve()
        if beam.is_nearly_explained or not self._thorough:
            return beam
        if first_chains:
            self._halve(max(first_chains, key=lambda each: each.evidence))
        for wanted in self._directions()[: 1 if beam.best.is_proven else 2]:
            if self._is_doubtful:
                self._propose(self._proposer.chain_in_crowd(self._root, wanted), self._root)
            if self._is_doubtful:
                self._propose(self._proposer.chain(self._root, wanted, thorough=True), self._root)
        self._improve()
        return beam

    @property
    def _is_doubtful(self) -> bool:
        at_first = self._judge.loss(self._root.taken)
        return self._judge.loss(self._beam.best.inside) > DOUBTFUL_SHARE * at_first

    def _directions(self) -> list[np.ndarray]:
        """Both classes as the one to look for. First comes that in which the best question finds something."""
        questions = questions_of(self._beam.best.formula)
        first = self._judge.labels
        if questions:
            first = self._judge.favoured(self._judge.answers(questions[0]._replace(negated=False)))
        return [first, ~first]

    def _propose(self, chain: Path, slot: Slot) -> None:
        if chain:
            self._beam.propose(GraphQuestion.of_chain(chain), slot)

    def _halve(self, whole: Judged) -> None:
        """Propose two chains in place of one that may have merged two concepts."""
        ((question,),) = whole.formula
        if whole.evidence <= max(self._beam.best.evidence / 2, 0) or not question.has_regions:
            return
        wanted = self._judge.favoured(whole.inside)
        if half := self._proposer.chain_for_half(self._root, wanted, question.steps):
            one = self._beam.propose(GraphQuestion.of_chain(half), self._root)
            widening = self._judge.widening_slot(one.formula)
            self._propose(self._proposer.chain(widening, wanted), widening)

    def _improve(self) -> None:
        """Let the beam and the chain search take turns at the best formula."""
        beam = self._beam
        for _ in range(MOST_PROPOSAL_ROUNDS):
            beam.run()
            best = beam.best
            favoured = self._judge.favoured(best.inside)
            for slot, question in self._judge.filled_slots(best.formula):
                if question.has_regions:
                    wanted = favoured != question.negated
                    self._propose(self._proposer.refitted(slot, wanted, question), slot)
            for index, alternative in enumerate(best.formula):
                if len(alternative) > 1:  # one chain may say what took several questions
                    slot = self._judge.slot(best.formula[:index], (), best.formula[index + 1 :])
                    self._propose(self._proposer.chain(slot, favoured), slot)
            if beam.best.evidence <= best.evidence + TIE and not beam.is_nearly_explained and best.evidence > 0:
                self._extend(best.formula, favoured)
            if beam.best.evidence <= best.evidence + TIE:
                return

    def _extend(self, formula: Formula, favoured: np.ndarray) -> None:
        """By a chain for what the formula leaves out, or for what it wrongly takes."""
        widening = self._judge.widening_slot(formula)
        self._propose(self._proposer.chain(widening, favoured), widening)
        if self._thorough:
            for slot in self._judge.narrowing_slots(formula):
                self._propose(self._proposer.chain(slot, favoured), slot)
