"""Patterns as bits, for 64 graphs at a time. `concepts.planes` describes the layout.

Block b owns the slots `slot_starts[b]:slot_starts[b + 1]`. With m of them, it also owns m * m words of a
relation, row by row.
"""

import math
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel, inlined, kernel, subkernel, unsigned

WORD = 64  # bits
CHUNK = 512  # questions whose counts stay in the fastest cache
BYTE = 8  # bits
MOST_IN_BYTE = 255


class Stakes(NamedTuple):
    """What a question would decide, and the score of each way that it could.

    Where it holds for positives of weight p and negatives of weight n, the score is
    `of_positives[p] + of_negatives[n] + of_both[p + n]`.
    """

    positives: np.ndarray  # uint64 (digits, blocks): the binary digits of their whole weights, lowest first
    negatives: np.ndarray
    of_positives: np.ndarray
    of_negatives: np.ndarray
    of_both: np.ndarray


class Leaders(NamedTuple):
    """The best questions of a scan, best first."""

    scores: np.ndarray  # less the prices; to begin with, the least score that is wanted
    questions: np.ndarray  # int64; to begin with -1
    negated: np.ndarray  # bool
    tallies: np.ndarray  # int64: p and n as one number


@inlined
def _population(word: int) -> int:
    """How many bits are set. LLVM knows this idiom, and has an instruction for it."""
    word = word - ((word >> unsigned(1)) & unsigned(0x5555555555555555))
    word = (word & unsigned(0x3333333333333333)) + ((word >> unsigned(2)) & unsigned(0x3333333333333333))
    word = (word + (word >> unsigned(4))) & unsigned(0x0F0F0F0F0F0F0F0F)
    return (word * unsigned(0x0101010101010101)) >> unsigned(56)


@kernel
def find_neighboured(
    relations: np.ndarray, kinds: np.ndarray, choices: np.ndarray, slot_starts: np.ndarray, found: np.ndarray
) -> None:
    """For each row of `choices` (two relations and a kind), the objects that stand in both to one of the kind."""
    for row in range(len(choices)):
        first = relations[choices[row, 0]]
        second = relations[choices[row, 1]]
        kind = kinds[choices[row, 2]]
        pair = unsigned(0)
        for block in range(len(slot_starts) - 1):
            start = unsigned(slot_starts[block])
            size = unsigned(slot_starts[block + 1]) - start
            for slot in range(size):
                word = unsigned(0)
                for other in range(size):
                    word |= first[pair + other] & second[pair + other] & kind[start + other]
                found[row, start + slot] = word
                pair += size


@kernel
def find_any(
    firsts: np.ndarray, seconds: np.ndarray, choices: np.ndarray, slot_starts: np.ndarray, found: np.ndarray
) -> None:
    """For each row of `choices` (a first and a second plane), the graphs with an object in both: (blocks, rows)."""
    for row in range(len(choices)):
        first = firsts[choices[row, 0]]
        second = seconds[choices[row, 1]]
        for block in range(len(slot_starts) - 1):
            word = unsigned(0)
            for slot in range(unsigned(slot_starts[block]), unsigned(slot_starts[block + 1])):
                word |= first[slot] & second[slot]
            found[block, row] = word


@kernel
def count_objects(
    firsts: np.ndarray, seconds: np.ndarray, choices: np.ndarray, slot_starts: np.ndarray, counts: np.ndarray
) -> None:
    """Like `find_any`, but add each graph's number of such objects to `counts`: (rows, blocks, WORD)."""
    for row in range(len(choices)):
        first = firsts[choices[row, 0]]
        second = seconds[choices[row, 1]]
        for block in range(len(slot_starts) - 1):
            by_graph = counts[row, block]
            for start in range(slot_starts[block], slot_starts[block + 1], MOST_IN_BYTE):
                end = min(start + MOST_IN_BYTE, slot_starts[block + 1])
                for bit in range(unsigned(BYTE)):
                    tallies = unsigned(0)  # each byte counts for one graph, so one addition serves eight
                    for slot in range(unsigned(start), unsigned(end)):
                        tallies += ((first[slot] & second[slot]) >> bit) & unsigned(0x0101010101010101)
                    for byte in range(unsigned(0), unsigned(WORD), unsigned(BYTE)):
                        by_graph[byte + bit] += (tallies >> byte) & unsigned(MOST_IN_BYTE)


@allocating_kernel
def scan(answers: np.ndarray, prices: np.ndarray, stakes: Stakes, leaders: Leaders) -> None:
    """Enter the questions, or their negations, that score best. `answers` is (blocks, questions), cheapest first.

    Of those that hold for the same weight of positives and of negatives, only the cheapest is entered.
    """
    all_positives = unsigned(len(stakes.of_positives) - 1)
    all_negatives = unsigned(len(stakes.of_negatives) - 1)
    # The score is convex, so it peaks at a corner.
    ceiling = -math.inf
    for p in (unsigned(0), all_positives):
        for n in (unsigned(0), all_negatives):
            ceiling = max(ceiling, _score(stakes, p, n))
    positives = np.empty(CHUNK, np.uint64)
    negatives = np.empty(CHUNK, np.uint64)
    for start in range(0, len(prices), CHUNK):
        least = leaders.scores[-1]
        if ceiling - prices[start] <= least:
            return
        size = min(CHUNK, len(prices) - start)
        _weigh(answers, start, size, stakes.positives, positives)
        _weigh(answers, start, size, stakes.negatives, negatives)
        for index in range(unsigned(size)):
            question = unsigned(start) + index
            p = positives[index]
            n = negatives[index]
            affirmed = _score(stakes, p, n) - prices[question]
            if affirmed > least:
                _enter(leaders, affirmed, question, False, p * (all_negatives + unsigned(1)) + n)
            p = all_positives - p
            n = all_negatives - n
            denied = _score(stakes, p, n) - prices[question]
            if denied > least:
                _enter(leaders, denied, question, True, p * (all_negatives + unsigned(1)) + n)


@inlined
def _score(stakes: Stakes, p: int, n: int) -> float:
    return stakes.of_positives[p] + stakes.of_negatives[n] + stakes.of_both[p + n]


@subkernel
def _weigh(answers: np.ndarray, start: int, size: int, digits: np.ndarray, weights: np.ndarray) -> None:
    for index in range(unsigned(size)):
        weights[index] = 0
    for digit in range(len(digits)):
        for block in range(len(answers)):
            mask = digits[digit, block]
            words = answers[block, start:]
            if mask:
                for index in range(unsigned(size)):
                    weights[index] += _population(words[index] & mask) << unsigned(digit)


@subkernel
def _enter(leaders: Leaders, score: float, question: int, negated: bool, tally: int) -> None:
    place = len(leaders.scores) - 1
    if score <= leaders.scores[place]:
        return
    for held in range(len(leaders.scores)):
        if leaders.questions[held] >= 0 and leaders.tallies[held] == np.int64(tally):
            return
    while place and leaders.scores[place - 1] < score:
        leaders.scores[place] = leaders.scores[place - 1]
        leaders.questions[place] = leaders.questions[place - 1]
        leaders.negated[place] = leaders.negated[place - 1]
        leaders.tallies[place] = leaders.tallies[place - 1]
        place -= 1
    leaders.scores[place] = score
    leaders.questions[place] = question
    leaders.negated[place] = negated
    leaders.tallies[place] = tally
