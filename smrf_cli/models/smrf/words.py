"""SMRF trees in words and in the data's units."""

import math
from collections.abc import Iterable
from string import ascii_uppercase as VARIABLES

import numpy as np

from smrf_cli.engine.smrf import routing
from smrf_cli.engine.smrf.tree import Address, Question, Tree
from smrf_cli.errors import abridge
from smrf_cli.models.description import Node
from smrf_cli.models.smrf.encoding import GraphSchema

ANSWERS = ("yes", "no", "missing")
# What each mapping function measures, given the attribute and then the variables.
SUBJECTS = {
    "value": "{1}'s {0}",
    "difference": "{1}'s {0} minus {2}'s",
    "distance": "the distance in {0} between {1} and {2}",
    "frame": "{1}'s {0} (along, across) the line from {2} towards {3}",
    "scaled_frame": "{1}'s {0} (along, across) the line from {2} at 0 to {3} at 1",
}


def describe_tree(tree: Tree, schema: GraphSchema) -> Node:
    floor = min(leaf.probability for leaf in tree.leaves.values())

    def describe(address: Address, bound: int) -> Node:
        question = tree.questions.get(address)
        if question is None:
            leaf = tree.leaves[address]
            reach = f"({leaf.positives} positive and {leaf.negatives} negative graphs)"
            # Nearly every graph has some binding in the lowest leaves, so their counts say nothing.
            reach = reach if leaf.probability > floor or not tree.questions else ""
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


def describe_question(question: Question, schema: GraphSchema) -> tuple[str, str]:
    """A statement, and the size of its region."""
    mapping, parameters = question.mapping, question.parameters
    attribute = schema[mapping.attribute.name]
    variables = [VARIABLES[variable] for variable in mapping.variables]
    subject = SUBJECTS[mapping.function].format(attribute.name, *variables)
    if question.shape == routing.ANYWHERE:
        return f"{subject} is known", ""
    if question.shape == routing.CATEGORIES:
        return f"{subject} is {' or '.join(attribute.categories[int(code)] for code in parameters[1:])}", ""
    if question.shape == routing.HALF_SPACE:
        axis = int(np.abs(parameters[:-1]).argmax())
        if mapping.function in ("value", "difference"):
            subject = SUBJECTS[mapping.function].format(attribute.columns[axis], *variables)
        else:
            subject = subject.replace("(along, across)", ("along", "across")[axis])
        side = "at most" if parameters[axis] > 0 else "at least"
        return (
            f"{subject} is {side} {_number(parameters[-1] / parameters[axis], 0.1 / abs(parameters[axis]))}",
            "",
        )
    centre, extents = ellipsoid_extents(question)
    if mapping.width > 1:
        return f"{subject} is near {_vector(centre, extents)}", f"± {_vector(extents, extents)}"
    low, high = (_number(centre[0] + sign * extents[0], extents[0] / 2) for sign in (-1, 1))
    if mapping.function == "distance" and centre[0] <= extents[0]:
        return f"{subject} is at most {high}", ""
    return f"{subject} is between {low} and {high}", ""


def ellipsoid_extents(question: Question) -> tuple[np.ndarray, np.ndarray]:
    """The centre, and how far the region reaches from it along each dimension."""
    parameters = question.parameters.reshape(-1, question.mapping.width)
    return parameters[0], np.linalg.norm(np.linalg.inv(parameters[1:]), axis=1)


def _number(value: float, scale: float) -> str:
    """The value, to two significant digits of `scale`."""
    decimals = max(0, 1 - math.floor(math.log10(scale)))
    return f"{value:z.{decimals}f}" if decimals < 9 else f"{value:z.4g}"


def _vector(values: Iterable[float], scales: Iterable[float]) -> str:
    return f"({abridge(map(_number, values, scales), 8)})"
