"""SMRF trees in words and in the data's units."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from string import ascii_uppercase as VARIABLES

import numpy as np

from smrf_cli.data.typing.dates import moment_text
from smrf_cli.engine.smrf.kernels.walking import ALIGNED, ANYWHERE, BOX, CATEGORIES, HALF_SPACE, NO, YES
from smrf_cli.engine.smrf.tree import Address, Path, Question, Tree
from smrf_cli.errors import abridge
from smrf_cli.models.description import Node
from smrf_cli.models.graphs.encoding import decode
from smrf_cli.models.graphs.schema import AttributeSchema, GraphSchema

Spelling = Callable[[float, float], str]  # of a value, given the scale that matters
MOMENT_VIEWS = ("", "start", "end", "mean", "lowest", "highest")  # the others are lengths of time
ANSWERS = ("yes", "no", "missing")
# What each mapping function measures, given the attribute and then the variables.
SUBJECTS = {
    "value": "{1}'s {0}",
    "difference": "{1}'s {0} minus {2}'s",
    "distance": "the distance in {0} between {1} and {2}",
    "same": "{1} and {2} have the same {0}",
    "frame": "{1}'s {0} (along, across) the line from {2} towards {3}",
    "scaled_frame": "{1}'s {0} (along, across) the line from {2} at 0 to {3} at 1",
    "angle": "the angle in degrees at {1}'s {0} between {2} and {3}",
    "turn": "{1}'s {0} as seen from {2}'s",
    "swing": "the angle in degrees between {1}'s {0} and {2}'s",
    "own_frame": "{1}'s {0} in {2}'s own frame",
    "linked": "{1} is linked to {2}",
    "link": "the {0} from {1} to {2}",
    "closest": "the closest approach in {0} of {1} and {2}",
    "closest_time": "the time at which {1} and {2} are closest in {0}",
    "approach": "how far {1}'s {0} moves towards {2}'s until they are closest",
    "retreat": "how far {1}'s {0} moves away from {2}'s after they are closest",
}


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
            text = f"take {'another' if bound else 'an'} object {VARIABLES[bound]}"
            return Node(role="instantiation", text=text, children=[describe(address, bound + 1)])
        children = [describe((*address, answer), bound) for answer in range(len(ANSWERS))]
        for child, answer in zip(children, ANSWERS, strict=True):
            child.answer = answer
        text, detail = describe_question(question, schema)
        return Node(role="question", text=text, detail=detail, children=children)

    return Node(role="root", text="for each graph", children=[describe((), 0)])


def describe_path(path: Path, schema: GraphSchema) -> list[str]:
    forms = {YES: "{}", NO: "not: {}"}
    return [
        forms.get(answer, "unknown: {}").format(" ".join(describe_question(question, schema)).strip())
        for question, answer in path
    ]


def describe_question(question: Question, schema: GraphSchema) -> tuple[str, str]:
    """A statement, and the size of its region."""
    mapping, attribute = question.mapping, schema[question.mapping.attribute.name]
    variables = [VARIABLES[variable] for variable in mapping.variables]
    subject = SUBJECTS[mapping.function].format(attribute.parts[0] if attribute.parts else attribute.name, *variables)
    if question.shape == ANYWHERE:
        return f"{subject} is known", ""
    if question.shape == CATEGORIES:
        codes = question.parameters[1:].astype(int)
        if mapping.function in ("same", "linked"):
            denial = subject.replace(" is linked", " is not linked").replace(" have the", " do not have the")
            return subject if codes[0] else denial, ""
        return f"{subject} is {' or '.join(attribute.categories[code] for code in codes)}", ""
    axes = {"frame": ["along", "across"], "own_frame": ["ahead", "left", "up"]}.get(
        mapping.function.removeprefix("scaled_"), attribute.columns
    )
    spell: Spelling = _number
    if attribute.temporal and mapping.function in ("value", "link") and attribute.view in MOMENT_VIEWS:
        spell = partial(_moment, attribute.temporal)
    elif attribute.temporal:
        subject += ", in days," if attribute.temporal == "date" else ", in hours,"
    if question.shape == HALF_SPACE:
        return _describe_bound(subject, question.parameters, axes, spell), ""
    if question.shape == BOX:
        return _describe_box(subject, question.parameters, axes, spell), ""
    if mapping.circular:
        return _describe_turn(subject, question, attribute)
    centre, shape = question.parameters[: mapping.width], question.parameters[mapping.width :]
    if question.shape == ALIGNED:
        parts = [
            f"{axes[i]} {_number(centre[i], 1 / shape[i])} ± {_number(1 / shape[i], 1 / shape[i])}"
            for i in np.flatnonzero(shape)
        ]
        return f"{subject} is near ({abridge(parts, 10)})", ""
    extents = np.linalg.norm(np.linalg.inv(shape.reshape(mapping.width, -1)), axis=1)
    if mapping.width > 1:
        return f"{subject} is near {_vector(centre, extents)}", f"± {_vector(extents, extents)}"
    low, high = (spell(centre[0] + sign * extents[0], extents[0] / 2) for sign in (-1, 1))
    if mapping.function in ("distance", "swing", "closest", "angle") and centre[0] <= extents[0]:
        return f"{subject} is at most {high}", ""
    return f"{subject} is between {low} and {high}", ""


def _describe_bound(subject: str, parameters: np.ndarray, axes: list[str], spell: Spelling) -> str:
    normal = parameters[:-1]
    unit = normal[np.abs(normal).argmax()]
    limit = f"is {'at most' if unit > 0 else 'at least'} {spell(parameters[-1] / unit, 0.1 / abs(unit))}"
    if len(normal) == 1:
        return f"{subject} {limit}"
    terms = [axes[i] if normal[i] == unit else f"{normal[i] / unit:.2g} {axes[i]}" for i in np.flatnonzero(normal)]
    return f"in {subject}, {' + '.join(terms[:8]).replace('+ -', '- ')}{' ...' * (len(terms) > 8)} {limit}"


def _describe_box(subject: str, parameters: np.ndarray, axes: list[str], spell: Spelling) -> str:
    ranges = {}
    for axis, sides in zip(axes, parameters.reshape(-1, 2, 2), strict=False):
        high, low = (spell(offset / weight, 0.2 / abs(weight)) if weight else "" for weight, offset in sides)
        ranges[axis] = (
            f"between {low} and {high}" if low and high else f"at least {low}" if low else high and f"at most {high}"
        )
    if len(parameters) == 4:
        return f"{subject} is {ranges[axes[0]]}"
    return f"in {subject}, {' and '.join(f'{axis} is {text}' for axis, text in ranges.items() if text)}"


def _describe_turn(subject: str, question: Question, attribute: AttributeSchema) -> tuple[str, str]:
    centre, *whitening = question.parameters.reshape(-1, question.mapping.width)
    if attribute.kind == "orientation":
        reach = np.degrees(np.arcsin(min(np.linalg.norm(np.linalg.inv(whitening), axis=1).max(), 1)))
        return (
            f"{subject} is near the quaternion {_vector(decode(attribute, centre), [0.1] * 4)}",
            f"± about {reach:.0f}°",
        )
    radians = np.radians(np.arange(0, 360, 0.5))
    circle = np.column_stack([np.cos(radians), np.sin(radians)])
    inside = np.linalg.norm((circle - centre) @ np.transpose(whitening), axis=1) <= 1
    firsts, lasts = (np.flatnonzero(inside & ~np.roll(inside, shift)) for shift in (1, -1))
    if not len(firsts):
        return f"{subject} is {'any angle' if inside.all() else f'exactly {decode(attribute, centre)[0]:.3g}'}", ""
    ends = zip(firsts, np.roll(lasts, -int(lasts[0] < firsts[0])), strict=True)
    arcs = [" round to ".join(f"{decode(attribute, circle[end])[0]:.3g}" for end in arc) for arc in ends]
    return f"{subject} is from {' or '.join(arcs)} {attribute.unit}", ""


def _number(value: float, scale: float) -> str:
    """The value, to two significant digits of `scale`."""
    decimals = max(0, 1 - math.floor(math.log10(scale)))
    return f"{value:z.{decimals}f}" if decimals < 9 else f"{value:z.4g}"


def _moment(kind: str, value: float, scale: float) -> str:
    """Whole days, or else whole minutes, are precise enough where `scale` spans several."""
    steps = 1 if kind == "date" and scale >= 2 else 1440 if kind == "date" else 60
    return moment_text(round(value * steps) / steps if scale * steps >= 2 else value, kind)


def _vector(values: Iterable[float], scales: Iterable[float]) -> str:
    return f"({abridge(map(_number, values, scales), 12)})"
