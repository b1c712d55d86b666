"""Walks, bits and sweeps against enumeration."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import betaln

from smrf_cli.engine.smrf.attributes import Attribute
from smrf_cli.engine.smrf.concepts import answers
from smrf_cli.engine.smrf.concepts.judge import Judge
from smrf_cli.engine.smrf.concepts.language import GraphQuestion, Neighbour, Pattern, complement
from smrf_cli.engine.smrf.concepts.library import Scanner, standard_library
from smrf_cli.engine.smrf.concepts.planes import Planes
from smrf_cli.engine.smrf.concepts.refinements import refinements
from smrf_cli.engine.smrf.concepts.thresholds import sharpened
from smrf_cli.engine.smrf.concepts.vocabulary import Vocabulary
from smrf_cli.engine.smrf.kernels.walking import ERROR, YES
from smrf_cli.engine.smrf.mappings import FUNCTIONS, Mapping
from smrf_cli.engine.smrf.prices import Prices
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.shapes import HALF_SPACE
from smrf_cli.engine.smrf.tree import Question, Step

POSITION = Attribute("position", "vector", 0, 2, is_position=True)
SIZE = Attribute("size", "vector", 2, 1)
KIND = Attribute("kind", "category", 3, 1)
SEEDS = st.integers(0, 10**6)


def random_case(seed, graphs=70, weighted=False):
    """More graphs than one block holds; some are empty, and some values are missing."""
    random = np.random.default_rng(seed)
    sizes = random.integers(0, 6, graphs)
    count = sizes.sum()
    values = np.column_stack(
        [random.random((count, 2)), random.integers(5, size=count), random.integers(3, size=count)]
    )
    values[random.random(values.shape) < 0.05] = np.nan
    scenes = Scenes(values, np.cumsum([0, *sizes]), (POSITION, SIZE, KIND))
    weights = np.r_[np.ones(10), random.integers(1, 40, graphs - 10)] / 8 if weighted else np.ones(graphs)
    prices = Prices(scenes, tuple(FUNCTIONS), graphs)
    judge = Judge(scenes, random.random(graphs) < 0.5, weights, None, prices)
    return random, judge, Vocabulary(Planes(scenes), prices, tuple(FUNCTIONS), 2)


def slow_point(rows, mapping, binding):
    first, *others = (rows[binding[variable], mapping.attribute.columns] for variable in mapping.variables)
    if mapping.function == "value":
        return first
    if mapping.function == "order":
        return np.sign(others[0] - first)
    distance = np.linalg.norm(first - others[0])
    if mapping.function == "distance" or np.isnan(distance):
        return np.array([distance])
    if mapping.function == "same":
        return np.array([distance == 0])
    assert mapping.function == "nearest"
    rest = np.delete(rows[:, mapping.attribute.columns], binding[0], axis=0)
    return np.array([distance <= np.nanmin(np.linalg.norm(rest - first, axis=1)) + 1e-12])


def slow_passes(rows, step, binding):
    question = step.question
    point = slow_point(rows, question.mapping, binding).astype(float)
    if np.isnan(point).any() or step.answer == ERROR:
        return np.isnan(point).any() and step.answer == ERROR
    inside = {
        "half_space": lambda: question.parameters @ [*point, -1] <= 0,
        "categories": lambda: point[0] in question.parameters[1:],
        "sign": lambda: point[int(question.parameters[0])] == question.parameters[1],
    }[question.shape.name]()
    return inside == (step.answer == YES)


def slow_count(rows, pattern):
    def has(a, path):
        return any(all(slow_passes(rows, step, (a, b)) for step in path) for b in range(len(rows)) if b != a)

    def can_relate(a, path):
        relations = [step.question.mapping for step in path if len(step.question.mapping.variables) == 2]
        return not any(np.isnan(rows[a, each.attribute.columns]).any() for each in relations)

    return sum(
        all(slow_passes(rows, step, (a,)) for step in pattern.own)
        and all(can_relate(a, path) and has(a, path) == present for path, present in pattern.neighbours)
        for a in range(len(rows))
    )


def slow_holds(rows, question):
    count = slow_count(rows, question.pattern)
    if question.rival is not None:
        return (count > slow_count(rows, question.rival)) != question.negated
    return (count == question.least if question.exact else count >= question.least) != question.negated


def some_places(library, random, count):
    """Of every form: most of a library only asks whether some object fits."""
    places = random.integers(len(library.prices), size=60 * count)
    forms = {}
    for place in places:
        question = library.question(place)
        form = question.counts, question.exact, question.rival is None, len(question.pattern.neighbours)
        forms.setdefault(form, []).append(place)
    return [place for each in forms.values() for place in each[:count]]


@settings(max_examples=8)
@given(SEEDS)
def test_bits_walks_and_ratios_equal_brute_force(seed):
    random, judge, vocabulary = random_case(seed)
    scenes = judge.scenes
    graphs = np.split(scenes.values, scenes.starts[1:-1])
    standard = standard_library(vocabulary)
    refined = refinements(standard.question(random.integers(len(standard.prices))), vocabulary)
    for library in (standard, refined):
        assert (np.diff(library.prices) >= 0).all()
        for place in some_places(library, random, 3):
            question = library.question(place)
            expected = [slow_holds(rows, question) for rows in graphs]
            assert vocabulary.planes.graphs_in(library.answers[:, place]).tolist() == expected
            assert answers.holds(scenes, question, judge.graphs).tolist() == expected
            assert (answers.graph_ratios(scenes, question, judge.graphs) <= 1).tolist() == expected
            assert (answers.graph_ratios(scenes, question.opposite(), judge.graphs) > 1).tolist() == expected
            counts = answers.count_fitting(scenes, question.pattern, judge.graphs)
            assert counts.tolist() == [slow_count(rows, question.pattern) for rows in graphs]
            assert library.prices[place] == pytest.approx(judge.prices.of_question(question))


@settings(max_examples=6)
@given(SEEDS, st.booleans())
def test_a_scan_finds_the_question_that_the_judge_likes_best(seed, weighted):
    random, judge, vocabulary = random_case(seed, weighted=weighted)
    standard = standard_library(vocabulary)
    first, second, third = map(standard.question, random.integers(300, size=3))
    library = refinements(third, vocabulary)
    slot = judge.slot(((first,),), (second.opposite(),), ())
    scanner = Scanner(judge, vocabulary.planes)
    best, *_ = scanner.best(library, scanner.stakes(slot), 3, -math.inf)

    def score(place, negated):
        inside = slot.taken | slot.undecided & (vocabulary.planes.graphs_in(library.answers[:, place]) != negated)
        parts = [(judge.tally(inside), 1), (judge.tally(~inside), 1), (judge.total, -1)]
        marginals = [sign * (betaln(p + 0.5, n + 0.5) - betaln(0.5, 0.5)) for (p, n), sign in parts]
        return sum(marginals) - library.prices[place]

    scores = [score(place, negated) for place in range(len(library.prices)) for negated in (False, True)]
    assert best.score == pytest.approx(max(scores))
    assert judge.judged(slot.filled(scanner.question(best))).gain - library.prices[best.place] == pytest.approx(
        best.score
    )


@settings(max_examples=20)
@given(SEEDS, st.booleans(), st.sampled_from([{}, {"least": 2}, {"exact": True}, {"negated": True}]))
def test_a_sharpened_bound_is_as_good_as_any(seed, present, form):
    _, judge, _ = random_case(seed, graphs=25)

    def within(distance):
        step = Step(Question(Mapping("distance", POSITION, (0, 1)), HALF_SPACE, np.array([1, distance])), YES)
        return GraphQuestion(Pattern((), (Neighbour((step,), present),)), **form)

    tried = [judge.judged(((within(distance),),)) for distance in np.linspace(0, 1.5, 150)]
    # The ends, where the bound no longer matters, are for dropping it.
    inner = [each.gain for each in tried if not any(np.array_equal(each.inside, tried[end].inside) for end in (0, -1))]
    moved = sharpened(judge, judge.widening_slot(()), within(0.3))
    assert judge.judged(((moved,),)).gain >= max(inner, default=-np.inf) - 1e-9


@settings(max_examples=5)
@given(SEEDS)
def test_a_complement_parts_the_graphs_alike_at_the_same_price(seed):
    random, judge, vocabulary = random_case(seed)
    first, second = map(standard_library(vocabulary).question, random.integers(2000, size=2))
    formula = ((first, second.opposite()),)
    one, other = judge.judged(formula), judge.judged(complement(formula))
    assert np.array_equal(one.inside, ~other.inside)
    assert one.evidence == pytest.approx(other.evidence)
