"""What models say of themselves: plain data that gets printed, stored with results and drawn."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

from pydantic import BaseModel, Field

# The categories that name a shape, and matplotlib's marker for each.
SHAPE_MARKERS = {
    "circle": "o", "square": "s", "triangle": "^", "diamond": "D", "pentagon": "p", "hexagon": "h", "octagon": "8",
    "star": "*", "plus": "P", "cross": "X", "wedge": "v", "arrow": ">",
}  # fmt: skip
HexCode = Annotated[str, Field(pattern="^#[0-9A-F]{6}$")]

MISSING_VALUE = "(missing)"
# In the place of a feature or a term.
BASE = "(base)"
OTHERS = "(others)"
LIMITS = "(limits)"

HOW_TO_READ_RULES = (
    "To the base, add the effects of each rule that holds, and of each linear term for every unit past its start."
)


class FindingKind(StrEnum):
    """A table that fitting produces. The values name files, and are stored with results."""

    LEAVES = "leaves"
    LEAF_PREDICTIONS = "leaf_predictions"
    UNTRANSFORMED_MEANS = "untransformed_means"
    MEMBERS = "members"
    INDICATORS = "indicators"
    SPLITS = "splits"
    EXPLAINED = "explained"
    RANKING = "ranking"
    RANKING_BY_TARGET = "ranking_by_target"
    OUT_OF_BAG_SCORES = "out_of_bag_scores"
    TREES_BY_TARGET = "trees_by_target"
    CHOICES = "choices"
    DIVERSITY = "diversity"
    SIMILARITIES = "similarities"
    TUNING = "tuning"
    CONCEPTS = "concepts"
    SIZES = "sizes"
    SUPERVISION = "supervision"
    THRESHOLDS = "thresholds"
    CONFUSION = "confusion"
    RULES = "rules"
    RULES_IN_BRIEF = "rules_in_brief"
    SENSITIVITY = "sensitivity"
    RESPONSES = "responses"
    RULE_EFFECTS = "rule_effects"

    @property
    def in_words(self) -> str:
        return self.replace("_", " ")

    @property
    def is_shown(self) -> bool:
        """In the terminal and the report. The others are too large, and only get a file."""
        return self not in _ONLY_FILED

    @property
    def is_averaged(self) -> bool:
        """Over folds. The others describe one fit, so the first stands for all."""
        return self in (FindingKind.RANKING, FindingKind.RANKING_BY_TARGET)


_ONLY_FILED = (
    FindingKind.THRESHOLDS,
    FindingKind.CONFUSION,
    FindingKind.RANKING_BY_TARGET,
    FindingKind.RULES,
    FindingKind.LEAF_PREDICTIONS,
    FindingKind.UNTRANSFORMED_MEANS,
    FindingKind.MEMBERS,
    FindingKind.INDICATORS,
    FindingKind.EXPLAINED,
)


class Bar(BaseModel):
    """One of a leaf's values. Places on its track go from 0 to 1."""

    name: str
    value: str
    start: float = 0.0
    end: float
    mark: float  # the value of all rows


class Node(BaseModel):
    role: str  # root, instantiation, question or leaf
    text: str
    detail: str = ""
    answer: str = ""  # that leads here from the parent
    number: int | None = None  # of a table's leaf
    shade: float | None = None  # a leaf's probability, where it has one
    series: list[list[float | None]] = []  # a leaf's prototype, then some of its members
    bars: list[Bar] = []  # a leaf's text as a chart
    explained: str = ""  # a question's share of the variance
    remark: str = ""  # on a leaf, besides its text or chart
    notes: list[str] = []  # on a root: how to read the tree
    legend: str = ""  # on a root: how to read its leaves' charts
    first_split: "Node | None" = None  # on a root: the tree cut back to two ends
    outline: "Node | None" = None  # on a large tree's root: the tree cut back to its main splits
    children: list["Node"] = []

    def __str__(self) -> str:
        return "\n".join([*self._lines("", ""), *self.notes])

    def details(self, briefly: bool = False) -> str:
        if not self.explained:
            return self.detail
        share = self.explained if briefly else f"explains {self.explained}"
        return f"({share}; {self.detail.strip('()')})" if self.detail else f"({share})"

    def descendants(self) -> Iterator["Node"]:
        """Itself first, and all in the order in which they are printed."""
        yield self
        for child in self.children:
            yield from child.descendants()

    def _lines(self, branch: str, indent: str) -> Iterator[str]:
        answer = f"{self.answer}: " if self.answer else ""
        name = f"[leaf {self.number}] " if self.number else ""
        remark = f"; {self.remark}" if self.remark else ""
        yield f"{branch}{answer}{name}{self.text}{remark}  {self.details()}".rstrip()
        for child in self.children:
            if len(self.children) == 1:
                yield from child._lines(indent, indent)
            elif child is self.children[-1]:
                yield from child._lines(f"{indent}└─ ", f"{indent}   ")
            else:
                yield from child._lines(f"{indent}├─ ", f"{indent}│  ")


class Verdict(BaseModel):
    """What a fit found, in sentences."""

    sentence: str
    found: bool = True
    candidate: str = ""  # where nothing was found, the best sentence; coverage and evidence are then of that
    coverage: str = ""
    evidence: str = ""
    recurrence: str = ""  # over the folds of a cross-validation
    advice: str = ""
    swatches: dict[str, HexCode] = {}  # the hex code of each colour that it names

    @property
    def details(self) -> list[str]:
        """The lines after the sentence."""
        candidate = self.candidate and f"The best candidate, unproven: {self.candidate}"
        return list(filter(None, [candidate, self.coverage, self.evidence, self.recurrence, self.advice]))

    def __str__(self) -> str:
        return "\n".join([self.sentence, *self.details])


Point = tuple[float, float]


class Region(BaseModel):
    """Where a variable's object passes its questions."""

    caption: str
    outlines: list[list[Point]]  # closed; a hole runs the other way round


TALLIES = ("counted", "rival")  # how the marks of objects that are only counted begin
MOST_NAMED = 12  # marked objects in a scene; among more, those that are only counted have no name


class DrawnObject(BaseModel):
    path: list[Point]  # through time; empty where its place is unknown
    times: list[float] = []  # of a track: one for each point of its path
    fill: str = ""  # a hex code
    fill_name: str = ""  # what the fill stands for; without a hex code, any colour of its own will do
    marker_name: str = ""  # what its marker stands for
    shape: str = ""  # the category, where that names a shape
    size: float | None = None  # from 0 to 1
    heading: Point | None = None
    note: str = ""  # its values of the attributes that the concept uses and nothing else shows
    mark: str = ""  # its part in the concept

    @property
    def tally(self) -> str:
        """What it is one of, if its mark only says that it is counted: a tally, or the number of a ground."""
        first = self.mark.replace(",", " ").partition(" ")[0]
        return first if first in TALLIES or first[1:].isdigit() else ""


class Rung(BaseModel):
    """A line between the places of two tracks at one time."""

    start: Point
    end: Point
    note: str = ""  # why this one decides, if it does


class DrawnAtom(BaseModel):
    element: str
    hydrogens: int = 0
    charge: int = 0


class DrawnBond(BaseModel):
    source: int
    target: int
    bond: str  # single, double, triple or aromatic
    ring_centre: Point | None = None  # its second line lies on that side


class Structure(BaseModel):
    """Of a molecule."""

    atoms: list[DrawnAtom]  # one for each of the scene's objects
    bonds: list[DrawnBond]


class Explanation(BaseModel):
    """One scene in a plane."""

    title: str
    conditions: list[str]
    axes: list[str]  # empty where the places mean nothing
    sized_by: str = ""
    objects: list[DrawnObject]
    structure: Structure | None = None  # then only the objects' places and marks are drawn
    links: list[tuple[int, int]] = []
    link_notes: list[str] = []  # for each link, if the concept asks about their attributes
    regions: list[Region] = []
    rungs: list[Rung] = []
    star: Point | None = None  # where a missing object belongs

    @property
    def named_objects(self) -> list[DrawnObject]:
        marked = [each for each in self.objects if each.mark]
        return marked if len(marked) <= MOST_NAMED else [each for each in marked if not each.tally]
