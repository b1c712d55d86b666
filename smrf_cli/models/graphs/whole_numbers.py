"""Bounds on an object's smallest ring, and on an atom's hydrogens and neighbours, in words."""

import math

from smrf_cli.data.formats.chemistry import HYDROGENS
from smrf_cli.engine.smrf.kernels.walking import NO, YES
from smrf_cli.engine.smrf.rings import RING_SIZES
from smrf_cli.engine.smrf.shapes import ELLIPSOID, HALF_SPACE
from smrf_cli.engine.smrf.tree import Question, Step
from smrf_cli.models.graphs.schema import DEGREE, RING, AttributeSchema, GraphSchema

SMALLEST_RING = RING_SIZES[0]  # a size of 0 means no ring


def counted_thing(attribute: AttributeSchema, schema: GraphSchema) -> str:
    """What an atom has so many of, in the singular; empty for any other attribute."""
    if not schema.is_molecular:
        return ""
    if attribute.view == DEGREE:
        return "neighbour"
    return "hydrogen" if attribute.name == HYDROGENS and attribute.kind == "vector" else ""


def whole_predicate(step: Step, schema: GraphSchema) -> str:
    """What follows the object's letter, as in "is in no ring"; empty if the step is of another sort."""
    question = step.question
    attribute = schema[question.mapping.attribute.name]
    thing = counted_thing(attribute, schema)
    is_bound = question.mapping.function == "value" and question.shape in (HALF_SPACE, ELLIPSOID)
    if not is_bound or step.answer not in (YES, NO) or not (thing or attribute.view == RING):
        return ""
    least, most = _inside(question)
    spans = [(least, most)] if step.answer == YES else [(0, least - 1), (most + 1, math.inf)]
    spans = [(low, high) for low, high in spans if low <= high and low < math.inf]
    if least > most or (least == 0 and most == math.inf):  # it asks nothing of a whole number
        return ""
    if thing:
        plural = "" if spans in ([(1, 1)], [(0, 1)], [(1, math.inf)]) else "s"
        return f"has {' or '.join(_amount(*span) for span in spans)} {thing}{plural}"
    return " or ".join(filter(None, (_ring(*span, schema.noun) for span in spans)))


def _inside(question: Question) -> tuple[float, float]:
    """The least and the greatest number from 0 on that its region holds."""
    if question.shape == ELLIPSOID:
        centre, weight = question.parameters
        reach = 1 / abs(weight) if weight else math.inf
        low = centre - reach
        high = centre + reach
    else:
        weight, offset = question.parameters
        low = offset / weight if weight < 0 else 0
        high = offset / weight if weight > 0 else math.inf
    return math.ceil(max(low, 0)), math.floor(high) if high < math.inf else high


def _amount(least: float, most: float) -> str:
    if least == most:
        return f"exactly {least}" if least else "no"
    if most == math.inf:
        return f"at least {least}"
    return f"{least} to {most}" if least else f"at most {most}"


def _ring(least: float, most: float, noun: str) -> str:
    if most < SMALLEST_RING:
        return "" if least else "is in no ring"
    if least > SMALLEST_RING:
        return f"has a smallest ring of {_amount(least, most)} {noun}s"
    size = "" if most == math.inf else f" of at most {most} {noun}s"
    return f"is in a ring{size}" if least else f"is in no ring or in one{size}"
