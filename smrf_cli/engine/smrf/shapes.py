"""The shapes of a question's region. Parameters are in the data's units, and x is a mapping's point.

A new shape is one class, listed in `SHAPES`, and one branch of `kernels.walking._ratio` under a code from
`kernels.codes`. Trees can then hold, store and print it; `candidates.Pool` is where the default learner proposes it.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from smrf_cli.engine.smrf.kernels import codes
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.terms import Terms, Wording, spell_number, spell_vector
from smrf_cli.errors import abridge

BIT = math.log(2)  # nats
DENIAL = math.log(3)  # what a denial, or an "or" among categories, costs more: plain statements are taken to be 3 in 4


class Choices(NamedTuple):
    """What a region's parameters were chosen among."""

    precision: float  # the nats that name one number closely enough
    centring: float  # the least that name one coordinate of an ellipsoid's centre
    categories: int
    spreads: Sequence[float]  # of the points, in each dimension

    def of_places(self, extents: Iterable[float]) -> float:
        """The nats that name the centre of a region of these half widths. A narrow one needs it more closely."""
        fits = (spread / extent if extent else math.inf for spread, extent in zip(self.spreads, extents, strict=True))
        return sum(max(math.log(max(count, 1)), self.centring) for count in fits)


@dataclass(frozen=True)  # so that a shape equals its unpickled copy
class Shape(ABC):
    """All that is known of a shape outside the kernels."""

    name: ClassVar[str]  # in model files
    code: ClassVar[int]
    numeric: ClassVar[bool] = True  # its wording holds numbers
    scalable: ClassVar[bool] = False  # one number says how far it reaches, which `concepts.thresholds` moves
    open_ended: ClassVar[bool] = False  # it takes what lies to one side of some bounds
    gaussian: ClassVar[bool] = False  # it takes what lies within a Mahalanobis distance of a centre

    def suits(self, mapping: Mapping) -> bool:
        return not (mapping.categorical or mapping.circular or mapping.descriptor.comparative)

    @abstractmethod
    def size(self, mapping: Mapping, parameters: np.ndarray) -> int:
        """How many parameters the kernel reads."""

    @abstractmethod
    def price(self, mapping: Mapping, parameters: np.ndarray, choices: Choices) -> float:
        """The nats that name the region."""

    @abstractmethod
    def describe(self, mapping: Mapping, parameters: np.ndarray, terms: Terms) -> Wording: ...

    def fault(self, mapping: Mapping, parameters: np.ndarray, categories: int) -> str:
        """What is wrong with stored parameters, if anything, given how many categories the attribute has."""
        if len(parameters) != self.size(mapping, parameters):
            return "wrong number of parameters"
        return ""


class Ellipsoid(Shape):
    """|W (x - c)| <= 1. The centre c, then a lower-triangular W row by row."""

    name = "ellipsoid"
    code = codes.ELLIPSOID
    scalable = True
    gaussian = True

    def suits(self, mapping: Mapping) -> bool:
        return not (mapping.categorical or mapping.descriptor.comparative)

    def size(self, mapping: Mapping, parameters: np.ndarray) -> int:
        return mapping.width * (mapping.width + 1)

    def price(self, mapping: Mapping, parameters: np.ndarray, choices: Choices) -> float:
        """A radius and a centre. A circle or a rotation has fewer degrees of freedom than columns."""
        whitening = parameters[mapping.width :].reshape(-1, mapping.width)
        if not mapping.circular:
            return choices.precision + choices.of_places(
                1 / (math.hypot(*column) or math.inf) for column in whitening.T.tolist()
            )
        freedom = mapping.width // 2
        longest = 1 / np.linalg.svd(whitening, compute_uv=False)[-1]  # across the circle, any region is thin
        along_circle = choices._replace(spreads=[math.pi] * freedom)
        return choices.precision + along_circle.of_places([longest] * freedom)

    def describe(self, mapping: Mapping, parameters: np.ndarray, terms: Terms) -> Wording:
        centre, *whitening = parameters.reshape(-1, mapping.width)
        extents = np.linalg.norm(np.linalg.inv(whitening), axis=1)
        if mapping.width > 1:
            statement = f"{terms.subject} is near {spell_vector(centre, extents)}"
            return Wording(statement, f"± {spell_vector(extents, extents)}")
        middle = centre[0]
        radius = extents[0]
        high = terms.spell(middle + radius, radius / 2)
        if mapping.descriptor.from_zero and middle <= radius:
            return Wording(f"{terms.subject} is at most {high}")
        return Wording(f"{terms.subject} is between {terms.spell(middle - radius, radius / 2)} and {high}")


class Aligned(Shape):
    """An ellipsoid along the axes. The centre, then the diagonal of W alone; 0 leaves a dimension out."""

    name = "aligned"
    code = codes.ALIGNED
    gaussian = True

    def size(self, mapping: Mapping, parameters: np.ndarray) -> int:
        return 2 * mapping.width

    def price(self, mapping: Mapping, parameters: np.ndarray, choices: Choices) -> float:
        selected = int(np.count_nonzero(parameters[mapping.width :]))
        return math.log(math.comb(mapping.width, selected)) + (1 + selected) * choices.precision

    def describe(self, mapping: Mapping, parameters: np.ndarray, terms: Terms) -> Wording:
        centre, diagonal = parameters.reshape(2, -1)
        ranges = []
        for i in np.flatnonzero(diagonal).tolist():
            radius = 1 / diagonal[i]
            ranges.append(f"{terms.axes[i]} {spell_number(centre[i], radius)} ± {spell_number(radius, radius)}")
        return Wording(f"{terms.subject} is near ({abridge(ranges, 10)})")


class HalfSpace(Shape):
    """w . x <= b. The normal w, then b."""

    name = "half_space"
    code = codes.HALF_SPACE
    scalable = True
    open_ended = True
    most_printed = 8  # terms of the sum

    def size(self, mapping: Mapping, parameters: np.ndarray) -> int:
        return mapping.width + 1

    def price(self, mapping: Mapping, parameters: np.ndarray, choices: Choices) -> float:
        return math.log(2 * mapping.width) + int(np.count_nonzero(parameters[:-1])) * choices.precision

    def describe(self, mapping: Mapping, parameters: np.ndarray, terms: Terms) -> Wording:
        normal = parameters[:-1]
        unit = normal[np.abs(normal).argmax()]
        limit = f"is {'at most' if unit > 0 else 'at least'} {terms.spell(parameters[-1] / unit, 0.1 / abs(unit))}"
        if mapping.width == 1:
            return Wording(f"{terms.subject} {limit}")
        axes = np.flatnonzero(normal)
        summands = [
            terms.axes[i] if normal[i] == unit else f"{normal[i] / unit:.2g} {terms.axes[i]}"
            for i in axes[: self.most_printed].tolist()
        ]
        total = " + ".join(summands).replace("+ -", "- ")
        if len(axes) > self.most_printed:
            total += " ..."
        return Wording(terms.of_axes(f"{total} {limit}"))


class Box(Shape):
    """w x <= b on every side. For each dimension, w and b of an upper and then a lower bound; w = 0 is open."""

    name = "box"
    code = codes.BOX
    open_ended = True

    def size(self, mapping: Mapping, parameters: np.ndarray) -> int:
        return 4 * mapping.width

    def price(self, mapping: Mapping, parameters: np.ndarray, choices: Choices) -> float:
        sides = int(np.count_nonzero(parameters[::2]))
        spreads = []
        extents = []
        for spread, (upper, high, lower, low) in zip(choices.spreads, parameters.reshape(-1, 4).tolist(), strict=True):
            if upper and lower:
                spreads.append(spread)
                extents.append(abs(high / upper - low / lower) / 2)
        places = choices._replace(centring=choices.precision, spreads=spreads).of_places(extents)
        return math.log(math.comb(2 * mapping.width, sides)) + (sides - len(extents)) * choices.precision + places

    def describe(self, mapping: Mapping, parameters: np.ndarray, terms: Terms) -> Wording:
        ranges = {}
        for axis, sides in zip(terms.axes, parameters.reshape(-1, 2, 2), strict=False):
            high, low = (terms.spell(offset / weight, 0.2 / abs(weight)) if weight else "" for weight, offset in sides)
            if low and high:
                ranges[axis] = f"between {low} and {high}"
            elif low:
                ranges[axis] = f"at least {low}"
            elif high:
                ranges[axis] = f"at most {high}"
        if mapping.width == 1:
            return Wording(f"{terms.subject} is {''.join(ranges.values())}")
        return Wording(terms.of_axes(" and ".join(f"{axis} is {text}" for axis, text in ranges.items())))


class Categories(Shape):
    """x is one of some codes. How many there are, then the codes."""

    name = "categories"
    code = codes.CATEGORIES
    numeric = False

    def suits(self, mapping: Mapping) -> bool:
        return mapping.categorical

    def size(self, mapping: Mapping, parameters: np.ndarray) -> int:
        return 1 + int(parameters[0])

    def price(self, mapping: Mapping, parameters: np.ndarray, choices: Choices) -> float:
        if mapping.descriptor.denial:
            return 0.0 if parameters[1] else DENIAL
        chosen = len(parameters) - 1
        return (chosen - 1) * (BIT + DENIAL) + math.log(math.comb(max(choices.categories, chosen), chosen))

    def describe(self, mapping: Mapping, parameters: np.ndarray, terms: Terms) -> Wording:
        chosen = parameters[1:].astype(int)
        if terms.denial:
            return Wording(terms.subject if chosen[0] else terms.denial)
        return Wording(f"{terms.subject} is {' or '.join(terms.categories[code] for code in chosen)}")

    def fault(self, mapping: Mapping, parameters: np.ndarray, categories: int) -> str:
        if len(parameters) < 2 or parameters[0] != len(parameters) - 1:
            return "wrong number of categories"
        known = (0, 1) if mapping.descriptor.denial else range(categories)
        if not np.isin(parameters[1:], known).all():
            return "unknown category"
        return ""


class Anywhere(Shape):
    """No parameters: the question only sorts Yes from Error."""

    name = "anywhere"
    code = codes.ANYWHERE
    numeric = False

    def suits(self, mapping: Mapping) -> bool:
        return mapping.function == "value"

    def size(self, mapping: Mapping, parameters: np.ndarray) -> int:
        return 0

    def price(self, mapping: Mapping, parameters: np.ndarray, choices: Choices) -> float:
        return 0.0

    def describe(self, mapping: Mapping, parameters: np.ndarray, terms: Terms) -> Wording:
        return Wording(f"{terms.subject} is known")


class Sign(Shape):
    """One dimension of an order is -1, 0 or 1. The dimension, then the sign."""

    name = "sign"
    code = codes.SIGN
    numeric = False
    words: ClassVar[dict[int, str]] = {-1: "less than", 0: "the same as", 1: "greater than"}

    def suits(self, mapping: Mapping) -> bool:
        return mapping.function == "order"

    def size(self, mapping: Mapping, parameters: np.ndarray) -> int:
        return 2

    def price(self, mapping: Mapping, parameters: np.ndarray, choices: Choices) -> float:
        return math.log(len(self.words) * mapping.width)

    def describe(self, mapping: Mapping, parameters: np.ndarray, terms: Terms) -> Wording:
        """The subject names the dimension."""
        return Wording(self.words[int(parameters[1])].join(terms.subject.rsplit("{}", 1)))

    def fault(self, mapping: Mapping, parameters: np.ndarray, categories: int) -> str:
        if len(parameters) != 2 or parameters[0] not in range(mapping.width) or parameters[1] not in self.words:
            return "wrong dimension or sign"
        return ""


ELLIPSOID = Ellipsoid()
ALIGNED = Aligned()
HALF_SPACE = HalfSpace()
BOX = Box()
CATEGORIES = Categories()
ANYWHERE = Anywhere()
SIGN = Sign()
SHAPES = {shape.name: shape for shape in (ELLIPSOID, ALIGNED, HALF_SPACE, BOX, CATEGORIES, ANYWHERE, SIGN)}
