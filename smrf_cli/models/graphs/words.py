"""Questions and the paper's trees in words and in the data's units."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from string import ascii_uppercase as VARIABLES

import numpy as np

from smrf_cli.data.typing.dates import moment_text
from smrf_cli.engine.smrf.kernels.walking import ERROR, NO, YES
from smrf_cli.engine.smrf.shapes import ANYWHERE, CATEGORIES, ELLIPSOID, HALF_SPACE, SIGN
from smrf_cli.engine.smrf.terms import Spelling, Terms, Wording, spell_bound, spell_number, spell_vector
from smrf_cli.engine.smrf.tree import Address, Question, Step, Tree
from smrf_cli.models.description import Node
from smrf_cli.models.graphs.colours import SWATCHES, WIDEST_NAMED, colour_name, full_scale, hex_code
from smrf_cli.models.graphs.encoding import decode
from smrf_cli.models.graphs.schema import FROM_LINKS, AttributeSchema, GraphSchema
from smrf_cli.models.graphs.whole_numbers import counted_thing, whole_predicate

MOMENT_VIEWS = ("", "start", "end", "mean", "lowest", "highest")  # the others are lengths of time
ANSWER_NAMES = {YES: "yes", NO: "no", ERROR: "missing"}
SCENE = "the scene"
OPPOSITES = {"at most": "more than", "at least": "less than", "known": "missing"}


def describe_tree(tree: Tree, schema: GraphSchema) -> Node:
    def describe(address: Address, bound: int) -> Node:
        question = tree.questions.get(address)
        if question is None:
            leaf = tree.leaves[address]
            reach = f"({leaf.positives} positive and {leaf.negatives} negative graphs)"
            # Nearly every graph has some binding in the lowest leaves, so their counts say nothing.
            reach = reach if leaf.probability > tree.floor or not tree.questions else ""
            return Node(role="leaf", text=f"p = {leaf.probability:.3f}", detail=reach, shade=leaf.probability)
        if question.last_variable >= bound:
            text = f"take {'another' if bound else 'an'} {schema.noun} {VARIABLES[bound]}"
            return Node(role="instantiation", text=text, children=[describe(address, bound + 1)])
        children = [describe((*address, answer), bound) for answer in ANSWER_NAMES]
        for child, answer in zip(children, ANSWER_NAMES.values(), strict=True):
            child.answer = answer
        text, detail = describe_question(question, schema)
        return Node(role="question", text=text, detail=detail, children=children)

    return Node(role="root", text="for each graph", children=[describe((), 0)])


def state(step: Step, schema: GraphSchema, letters: Sequence[str] = VARIABLES) -> str:
    return describe_step(step, schema, letters).statement


def describe_step(step: Step, schema: GraphSchema, letters: Sequence[str] = VARIABLES) -> Wording:
    """A statement that is true of the bindings that pass."""
    question, answer = step
    if predicate := whole_predicate(step, schema):
        return Wording(f"{letters[question.mapping.variables[0]]} {predicate}")
    statement, extent = describe_question(question, schema, letters)
    if answer == YES:
        return Wording(statement, extent)
    if answer == ERROR and question.shape != ANYWHERE:
        return Wording(f"unknown: {statement}", extent)
    subject = _terms(question, schema, letters).subject
    predicate = statement.removeprefix(f"{subject} is ")
    if predicate == statement:
        return Wording(f"it is not so that {statement}", extent)
    for words, opposite in OPPOSITES.items():
        if predicate.startswith(words) and not question.mapping.categorical:
            return Wording(f"{subject} is {opposite}{predicate.removeprefix(words)}", extent)
    return Wording(f"{subject} is not {predicate}", extent)


def colours_of(question: Question, schema: GraphSchema) -> dict[str, str]:
    """The names and hex codes of the colours that it asks for, if it asks for nothing else."""
    attribute = schema[question.mapping.attribute.name]
    if question.mapping.function != "value" or attribute.of_scene:
        return {}
    if question.shape == CATEGORIES and not attribute.view:
        names = [attribute.categories[int(code)] for code in question.parameters[1:]]
        return (
            {name: SWATCHES[name.lower()] for name in names} if all(name.lower() in SWATCHES for name in names) else {}
        )
    if question.shape != ELLIPSOID or not attribute.is_colour:
        return {}
    centre, *whitening = question.parameters.reshape(-1, attribute.width)
    scale = full_scale(centre)
    if np.linalg.norm(np.linalg.inv(whitening), axis=1).max() > WIDEST_NAMED * scale:
        return {}
    return {colour_name(centre / scale): hex_code(centre / scale)}


def describe_question(question: Question, schema: GraphSchema, letters: Sequence[str] = VARIABLES) -> Wording:
    mapping = question.mapping
    attribute = schema[mapping.attribute.name]
    if predicate := whole_predicate(Step(question, YES), schema):
        return Wording(f"{letters[mapping.variables[0]]} {predicate}")
    terms = _terms(question, schema, letters)
    if question.shape == HALF_SPACE and terms.spell is spell_number:
        terms = terms._replace(spell=spell_bound)
        if attribute.view in FROM_LINKS and mapping.function == "value":
            whole = math.floor if question.parameters[0] > 0 else math.ceil
            terms = terms._replace(spell=lambda bound, _: str(whole(bound)))
    if mapping.descriptor.counting and question.shape == HALF_SPACE:
        return Wording(f"{letters[mapping.variables[0]]} has {neighbour_count(question, schema)}")
    if mapping.circular and question.shape.gaussian:
        return _describe_turn(terms.subject, question, attribute)
    wording = question.shape.describe(mapping, question.parameters, terms)
    if wording.extent and (colours := colours_of(question, schema)):
        return wording._replace(extent=f"{wording.extent}: {next(iter(colours))}")
    return wording


def neighbour_count(question: Question, schema: GraphSchema) -> str:
    """A bound on an object's surroundings, as in "at least 2 other objects of type T within 20"."""
    attribute = schema[question.mapping.attribute.name]
    place, *kinds = attribute.parts
    weight, offset = question.parameters
    if attribute.rank == 1:
        number = f"another {schema.noun}" if weight > 0 else f"no other {schema.noun}"
    else:
        number = f"{'at least' if weight > 0 else 'fewer than'} {attribute.rank} other {schema.noun}s"
    kind = "".join(f" of {name} {level}" for name, level in zip(kinds, attribute.categories, strict=True))
    space = f" in {place}" if len(schema.positions) > 1 else ""
    return f"{number}{kind} within {spell_bound(offset / weight, 0.1 / abs(weight))}{space}"


def subject_name(question: Question, schema: GraphSchema) -> str:
    """What it asks about: an attribute, or the one dimension of it that is compared."""
    attribute = schema[question.mapping.attribute.name]
    if question.shape != SIGN or attribute.width == 1:
        return attribute.parts[0] if attribute.kind == "pose" else attribute.name
    column = attribute.columns[int(question.parameters[0])]
    return f"{column} in {attribute.name}" if attribute.view else column


def _terms(question: Question, schema: GraphSchema, letters: Sequence[str]) -> Terms:
    mapping = question.mapping
    attribute = schema[mapping.attribute.name]
    function = mapping.descriptor
    if schema.is_molecular:
        function = replace(function, subject=_chemically(function.subject), denial=_chemically(function.denial))
    name = subject_name(question, schema)
    if counted_thing(attribute, schema):
        name = f"number of {counted_thing(attribute, schema)}s"
    elif schema.is_molecular and attribute.kind == "link_category":
        name = attribute.columns[0]
    variables = [SCENE if attribute.of_scene else letters[variable] for variable in mapping.variables]
    subject = function.subject.format(name, *variables)
    spell: Spelling = spell_number
    if attribute.temporal and function.verbatim and attribute.view in MOMENT_VIEWS:
        spell = partial(_spell_moment, attribute.temporal)
    elif attribute.temporal and question.shape.numeric:
        subject += ", in days," if attribute.temporal == "date" else ", in hours,"
    denial = function.denial.format(name, *variables)
    owner = f"{variables[0]}'s" if mapping.function == "value" and attribute.kind == "vector" else ""
    return Terms(subject, denial, function.axes or attribute.columns or [name], attribute.categories, spell, owner)


def _chemically(template: str) -> str:
    return template.replace("linked", "bonded").replace("object", "atom")


def _describe_turn(subject: str, question: Question, attribute: AttributeSchema) -> Wording:
    """An ellipsoid among rotations or across the circle, in the data's quaternions or angles."""
    centre, *whitening = question.parameters.reshape(-1, question.mapping.width)
    if attribute.kind == "orientation":
        reach = np.degrees(np.arcsin(min(np.linalg.norm(np.linalg.inv(whitening), axis=1).max(), 1)))
        quaternion = spell_vector(decode(attribute, centre), [0.1] * 4)
        return Wording(f"{subject} is near the quaternion {quaternion}", f"± about {reach:.0f}°")
    radians = np.radians(np.arange(0, 360, 0.5))
    circle = np.column_stack([np.cos(radians), np.sin(radians)])
    inside = np.linalg.norm((circle - centre) @ np.transpose(whitening), axis=1) <= 1
    firsts, lasts = (np.flatnonzero(inside & ~np.roll(inside, shift)) for shift in (1, -1))
    if inside.all():
        return Wording(f"{subject} is any angle")
    if not inside.any():
        return Wording(f"{subject} is exactly {decode(attribute, centre)[0]:.3g}")
    if lasts[0] < firsts[0]:  # the last arc passes through 0
        lasts = np.roll(lasts, -1)
    ends = zip(firsts, lasts, strict=True)
    arcs = [" round to ".join(f"{decode(attribute, circle[end])[0]:.3g}" for end in arc) for arc in ends]
    return Wording(f"{subject} is from {' or '.join(arcs)} {attribute.unit}")


def _spell_moment(kind: str, value: float, scale: float) -> str:
    """Whole days, or else whole minutes, are precise enough where `scale` spans several."""
    steps = 24 * 60 if kind == "date" else 60  # minutes in the unit, which is a day or an hour
    if kind == "date" and scale >= 2:
        steps = 1
    return moment_text(round(value * steps) / steps if scale * steps >= 2 else value, kind)
