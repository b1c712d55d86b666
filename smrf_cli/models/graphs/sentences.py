"""A concept's questions as English clauses."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from string import ascii_uppercase as VARIABLES
from typing import NamedTuple

import numpy as np

from smrf_cli.data.formats.chemistry import AROMATIC, BOND, ELEMENT
from smrf_cli.data.typing.booleans import BOOLEAN_LEVELS, truth_of
from smrf_cli.engine.smrf.concepts.language import Alternative, Formula, GraphQuestion, Neighbour, Pattern
from smrf_cli.engine.smrf.kernels.walking import NO, YES
from smrf_cli.engine.smrf.rings import ring_size
from smrf_cli.engine.smrf.shapes import ANYWHERE, CATEGORIES, ELLIPSOID, HALF_SPACE, SIGN
from smrf_cli.engine.smrf.tree import Path, Step, variable_count
from smrf_cli.models.description import SHAPE_MARKERS
from smrf_cli.models.graphs.schema import AttributeSchema, GraphSchema
from smrf_cli.models.graphs.whole_numbers import counted_thing
from smrf_cli.models.graphs.words import colours_of, describe_step, state, subject_name

# For the variables' letters, which users' names may hold too. These are of a private-use area of Unicode.
STAND_INS = "".join(map(chr, range(0xF0000, 0xF0000 + len(VARIABLES))))
THIS = STAND_INS[0]
THAT = STAND_INS[1]
COMPARATIVES = {-1: "a smaller", 0: "the same", 1: "a greater"}
COUNT_COMPARATIVES = {-1: "fewer", 0: "as many", 1: "more"}
SYMBOLS_AFTER_AN = "FHLMNRS"  # the consonants whose names start with a vowel
DIRECTIONS = (("to the left of", "to the right of"), ("below", "above"))  # along x and y, as `smrf explain` draws them
# By function and by bound; {0} is the bound's value, and {1} the other track.
OVER_TIME = {
    "closest": {
        "at most": "comes within {0} of {1}",
        "at least": "stays at least {0} from {1}",
        "between": "comes as near as between {0} to {1}",
    },
    "greatest_distance": {
        "at most": "stays within {0} of {1}",
        "at least": "is at some time at least {0} from {1}",
        "between": "is between {0} from {1} when farthest",
    },
    "mean_distance": {
        "at most": "stays within {0} of {1} on average",
        "at least": "is at least {0} from {1} on average",
        "between": "is between {0} from {1} on average",
    },
    "together": {
        "at most": "does not move together with {1} (velocities agree by at most {0})",
        "at least": "moves together with {1} (velocities agree by at least {0})",
        "between": "moves like {1} in part (velocities agree by between {0})",
    },
}


class _Noun(NamedTuple):
    """Objects of a kind, as in "red", "square", "of material wood" and "whose size is at most 3"."""

    colour: str
    shape: str
    category: str
    qualifiers: list[str]
    thing: str  # the head, where no shape is

    def words(self, determiner: str, ending: str = "") -> str:
        """`ending` follows the head, and makes it plural or gives it a letter."""
        head = (self.shape or self.thing) + ending
        later = [
            second.removeprefix("with ") if first.startswith("with ") else second
            for first, second in pairwise(self.qualifiers)
        ]
        qualifiers = " and ".join(self.qualifiers[:1] + later)
        phrase = " ".join(filter(None, [self.colour, head, self.category, qualifiers]))
        is_spelt = self.thing == "atom" and phrase[0] in SYMBOLS_AFTER_AN
        if determiner == "a" and (phrase[0].lower() in "aeiou" or is_spelt):
            determiner = "an"
        return f"{determiner} {phrase}".strip()


def formula_words(formula: Formula, schema: GraphSchema, joint: str) -> str:
    """`joint` stands between alternatives."""
    return joint.join(_alternative_words(alternative, schema) for alternative in formula)


def _alternative_words(alternative: Alternative, schema: GraphSchema) -> str:
    return ", and ".join(clause(question, schema, letters) for question, letters in with_letters(alternative))


def with_letters(alternative: Alternative) -> Iterator[tuple[GraphQuestion, str]]:
    """Its questions' objects are lettered on from each other, as the columns of predictions are."""
    bound = 0
    for question in alternative:
        yield question, letters_from(bound)
        bound += question.witnesses


def letters_from(first: int) -> str:
    """After Z they start again."""
    return (VARIABLES * 2)[first % len(VARIABLES) :]


def clause(question: GraphQuestion, schema: GraphSchema, letters: str = VARIABLES) -> str:
    """Where it needs letters for its objects, they are taken from `letters`."""
    return _relettered(_clause(question, schema), letters)


def possession(neighbour: Neighbour, schema: GraphSchema, letters: str = VARIABLES) -> str:
    """What follows "it has"."""
    return _relettered(_possession(neighbour, schema), letters)


def percentage(share: float) -> str:
    return f"{100 * share:.4g}%"


def _relettered(text: str, letters: str) -> str:
    return text.translate(dict(zip(map(ord, STAND_INS), letters, strict=False)))


def _clause(question: GraphQuestion, schema: GraphSchema) -> str:
    pattern = question.pattern
    if question.share:
        bound = "fewer than" if question.negated else "at least"
        kind = _plural(pattern, schema)
        kind = kind.removeprefix("objects ") if kind.startswith("objects of ") else kind
        return f"{bound} {percentage(question.share)} of all {schema.noun}s are {kind}"
    if question.rival is not None:
        more = "no more" if question.negated else "more"
        return f"there are {more} {_plural(pattern, schema)} than {_plural(question.rival, schema)}"
    if question.exact:
        if question.negated:
            return f"the number of {_plural(pattern, schema)} is not {question.least}"
        return _counted("exactly", question.least, pattern, schema)
    if question.counts:
        if question.negated:
            return _counted("at most", question.least - 1, pattern, schema)
        return _counted("at least", question.least, pattern, schema)
    if question.is_of_scene:
        (step,) = pattern.own
        if question.negated and step.question.shape != ANYWHERE:
            return f"{state(step.opposite(), schema)} or is missing"
        return state(step.opposite() if question.negated else step, schema)
    of_scene = [step for step in pattern.own if step.question.mapping.attribute.of_scene]
    if of_scene and not question.negated:
        rest = pattern._replace(own=tuple(step for step in pattern.own if step is not of_scene[0]))
        return f"{state(of_scene[0], schema)} and {_clause(GraphQuestion(rest), schema)}"
    if size := ring_size(pattern.steps):
        ring = f"{size} {schema.noun}s are {_linked(schema)} in a ring"
        return f"no {ring}" if question.negated else ring
    return _denial(pattern, schema) if question.negated else _some(pattern, schema)


def _some(pattern: Pattern, schema: GraphSchema) -> str:
    if _needs_letters(pattern):
        return f"there are {_lettered(pattern.steps, schema, first=0)}"
    noun = _noun(pattern.own, schema)
    if not pattern.neighbours:
        return f"there is {noun.words('a')}"
    if all(_is_plain(each) and not _split(each.path, 1)[1] for each in pattern.neighbours):  # nothing relates them
        others = [_noun(path, schema).words("a" if present else "no") for path, present in pattern.neighbours]
        return f"there is {noun.words('a')} and, besides it, {' and '.join(others)}"
    return f"{noun.words('a', _ending(pattern))} has {_possessions(pattern.neighbours, schema)}"


def _denial(pattern: Pattern, schema: GraphSchema) -> str:
    """That no object fits, said with "every" where that spares a double negative."""
    if _needs_letters(pattern):
        return f"it is not so that [{_some(pattern, schema)}]"
    if len(pattern.neighbours) == 1 and not pattern.neighbours[0].present:
        present = pattern.neighbours[0]._replace(present=True)
        return f"{_noun(pattern.own, schema).words('every', _ending(pattern))} has {_possessions([present], schema)}"
    if pattern.neighbours:
        return (
            f"{_noun(pattern.own, schema).words('no', _ending(pattern))} has {_possessions(pattern.neighbours, schema)}"
        )
    for place, step in enumerate(pattern.own):
        if step.answer == NO:
            subject = _noun(pattern.with_own(place).own, schema).words("every")
            predicate = _noun((step.opposite(),), schema)
            in_full = predicate.words("a").replace(f"an {schema.noun}", "one", 1)
            return f"{subject} is {predicate.colour or predicate.category or in_full}"
    return f"there is {_noun(pattern.own, schema).words('no')}"


def _counted(bound: str, count: int, pattern: Pattern, schema: GraphSchema) -> str:
    one = count == 1
    noun = _noun(pattern.own, schema).words(f"{bound} {count}", _ending(pattern, plural=not one))
    if pattern.neighbours:
        return f"{noun} {'has' if one else 'have'} {_possessions(pattern.neighbours, schema)}"
    return f"there {'is' if one else 'are'} {noun}"


def _plural(pattern: Pattern, schema: GraphSchema) -> str:
    noun = _noun(pattern.own, schema).words("", _ending(pattern, plural=True))
    return f"{noun} that have {_possessions(pattern.neighbours, schema)}" if pattern.neighbours else noun


def _ending(pattern: Pattern, plural: bool = False) -> str:
    """With a letter where a neighbour's words will need it."""
    letter = "" if all(map(_is_plain, pattern.neighbours)) else f" {THIS}"
    return f"s{letter}" if plural else letter


def _noun(steps: Path, schema: GraphSchema) -> _Noun:
    """Of steps on one variable."""
    noun = _Noun("", "", "", [], schema.noun)
    for step in steps:
        attribute = schema[step.question.mapping.attribute.name]
        # A bare "red" or "square" must leave no doubt which attribute it is.
        colours = colours_of(step.question, schema) if schema.colours == [attribute] else {}
        is_shape = schema.shapes == [attribute]
        statement = _in_full(step, schema, [THIS] * len(VARIABLES))
        levels = _levels(step, attribute)
        if colours and step.answer == YES and not noun.colour:
            noun = noun._replace(colour=" or ".join(colours))
        elif is_shape and levels in SHAPE_MARKERS and not levels.endswith("s") and not noun.shape:
            noun = noun._replace(shape=levels)
        elif schema.is_molecular and attribute.name == ELEMENT and levels and not noun.shape:
            noun = noun._replace(shape=f"{levels} {schema.noun}")
        elif schema.is_molecular and attribute.name == AROMATIC and truth_of(levels) is not None and not noun.colour:
            noun = noun._replace(colour=AROMATIC if truth_of(levels) else f"non-{AROMATIC}")
        elif levels and attribute.categories != BOOLEAN_LEVELS and not noun.category:
            noun = noun._replace(category=f"of {attribute.name} {levels}")
        elif statement.startswith(f"{THIS} is in "):
            noun.qualifiers.append(statement.removeprefix(f"{THIS} is ").replace(" or has ", " or with "))
        elif statement.startswith(f"{THIS} has "):
            noun.qualifiers.append(statement.replace(f"{THIS} has", "with"))
        elif statement.startswith(f"{THIS}'s "):
            noun.qualifiers.append(statement.replace(f"{THIS}'s", "whose"))
        else:
            noun.qualifiers.append("where " + statement.replace(f"{THIS}'s", "its"))
    return noun


def _levels(step: Step, attribute: AttributeSchema) -> str:
    """The categories that it asks an object to be among, if it does."""
    if step.question.shape != CATEGORIES or step.answer != YES or attribute.of_scene:
        return ""
    _, *codes = step.question.parameters
    return " or ".join(attribute.categories[int(code)] for code in codes)


def _in_full(step: Step, schema: GraphSchema, letters: Sequence[str]) -> str:
    return " ".join(filter(None, describe_step(step, schema, letters)))


def _split(path: Path, variable: int) -> tuple[Path, Path]:
    """The steps on one variable alone, and the others."""
    alone = tuple(step for step in path if step.question.mapping.variables == (variable,))
    return alone, tuple(step for step in path if step.question.mapping.variables != (variable,))


def _possessions(neighbours: Sequence[Neighbour], schema: GraphSchema) -> str:
    """Each neighbour that needs letters gets its own."""
    phrases = []
    taken = 0
    for neighbour in neighbours:
        phrases.append(
            _possession(neighbour, schema).translate(
                str.maketrans(STAND_INS[1 : len(STAND_INS) - taken], STAND_INS[1 + taken :])
            )
        )
        taken += variable_count(neighbour.path) - 1
    return ", as well as ".join(phrases)


def _possession(neighbour: Neighbour, schema: GraphSchema) -> str:
    path, present = neighbour
    if not _is_plain(neighbour):
        return _lettered(path, schema, first=1, determiner="a" if present else "no")
    kind, relations = _split(path, 1)
    if not present and len(path) == 1 and path[0].question.shape == SIGN and path[0].question.parameters[1]:
        is_greatest = path[0].question.parameters[1] > 0
        if thing := counted_thing(schema[path[0].question.mapping.attribute.name], schema):
            return f"the {'most' if is_greatest else 'fewest'} {thing}s"
        return f"the {'greatest' if is_greatest else 'least'} {subject_name(path[0].question, schema)}"
    noun = _noun(kind, schema)
    phrases = [_relation(step, schema) for step in relations] or ["elsewhere in its graph"]
    if noun.qualifiers and not phrases[0].startswith("that "):  # a "whose" needs a relative clause before it
        first = phrases[0].removeprefix("as ")
        phrases[0] = f"that has {first.removeprefix('with ')}" if first.startswith("with ") else f"that is {first}"
    noun = noun._replace(qualifiers=phrases + noun.qualifiers)
    if noun.colour or noun.shape or not relations:
        return noun.words("a" if present else "no")
    return noun.words("another" if present else "no other")


def _is_plain(neighbour: Neighbour) -> bool:
    """Whether it can be said without letters."""
    _, relations = _split(neighbour.path, 1)
    return variable_count(neighbour.path) == 2 and all(map(_has_phrase, relations))


def _needs_letters(pattern: Pattern) -> bool:
    return pattern.is_chain and not all(map(_is_plain, pattern.neighbours))


def _has_phrase(step: Step) -> bool:
    mapping = step.question.mapping
    if step.answer != YES:
        return False
    if mapping.function in OVER_TIME:
        return mapping.attribute.is_position and step.question.shape in (HALF_SPACE, ELLIPSOID)
    if mapping.function == "distance":
        return mapping.attribute.is_position and mapping.attribute.kind == "vector"
    return mapping.function in ("same", "order", "nearest", "linked") or (
        mapping.function == "link" and mapping.categorical
    )


def _relation(step: Step, schema: GraphSchema) -> str:
    """How B stands to A, which is "it"."""
    question = step.question
    mapping = question.mapping
    forwards = mapping.variables == (0, 1)
    if mapping.function in OVER_TIME:
        return f"that {_over_time(step, schema, 'it')}"
    space = f" in {mapping.attribute.name}" if len(schema.positions) > 1 else ""
    if mapping.function == "distance":
        extent = state(step, schema, [THIS, THAT] if forwards else [THAT, THIS]).partition(f"{THAT} is ")[2]
        return (extent.replace("at most", "within") if extent.startswith("at most") else f"{extent} away") + space
    if mapping.function == "order":
        sign = int(question.parameters[1]) * (1 if forwards else -1)
        if thing := counted_thing(schema[mapping.attribute.name], schema):
            return f"with {COUNT_COMPARATIVES[sign]} {thing}s"
        return f"with {COMPARATIVES[sign]} {subject_name(question, schema)}"
    direction = "from" if schema.directed and forwards else "to"
    if mapping.function == "link":
        attribute = schema[mapping.attribute.name]
        if schema.is_molecular and attribute.columns == [BOND] and _levels(step, attribute)[:1].isalpha():
            return f"{_levels(step, attribute).replace(' or ', '- or ')}-bonded {direction} it"
        return f"{_linked(schema)} {direction} it ({attribute.name} {_levels(step, attribute)})"
    holds = bool(question.parameters[1])
    if mapping.function == "same":
        return f"with {'the same' if holds else 'a different'} {mapping.attribute.name}"
    if mapping.function == "nearest":
        return ("as its nearest" if forwards else "nearer to it than to any other") + space
    return f"{'' if holds else 'not '}{_linked(schema)} {direction} it"


def _linked(schema: GraphSchema) -> str:
    return "bonded" if schema.is_molecular else "linked"


def _over_time(step: Step, schema: GraphSchema, other: str) -> str:
    """What one track does with regard to the `other`."""
    mapping = step.question.mapping
    extent = state(step, schema, STAND_INS).rpartition(" is ")[2]
    phrases = OVER_TIME[mapping.function]
    bound = next(each for each in phrases if extent.startswith(each))
    space = (
        f" in {mapping.attribute.name}" if sum(schema[each].kind == "track" for each in schema.positions) > 1 else ""
    )
    return phrases[bound].format(extent.removeprefix(f"{bound} "), other) + space


def _lettered(path: Path, schema: GraphSchema, first: int, determiner: str = "a") -> str:
    """The variables from `first` on, and then how they stand to each other."""
    nouns = []
    for variable in range(first, variable_count(path)):
        alone, path = _split(path, variable)
        nouns.append(_noun(alone, schema).words(determiner if variable == first else "a", f" {STAND_INS[variable]}"))
    relations = [_placed(step, schema) for step in path]
    return f"{_listed(nouns)} such that {_listed(relations)}" if relations else _listed(nouns)


def _placed(step: Step, schema: GraphSchema) -> str:
    """A relation. Where an offset in the plane has a plain direction, that is said first."""
    statement = _in_full(step, schema, STAND_INS)
    question = step.question
    mapping = question.mapping
    if mapping.function in OVER_TIME and _has_phrase(step):
        first, second = (STAND_INS[variable] for variable in mapping.variables)
        return f"{second} {_over_time(step, schema, first)}"
    in_plane = mapping.attribute.is_position and mapping.attribute.kind == "vector" and mapping.width == len(DIRECTIONS)
    if mapping.function != "difference" or not in_plane or question.shape != ELLIPSOID or step.answer != YES:
        return statement
    centre, *whitening = question.parameters.reshape(-1, mapping.width)
    axis = np.abs(centre).argmax()
    if abs(centre[axis]) <= np.linalg.norm(np.linalg.inv(whitening)[axis]):
        return statement
    one, other = (STAND_INS[variable] for variable in mapping.variables)
    return f"{one} is {DIRECTIONS[axis][int(centre[axis] > 0)]} {other} ({statement})"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
