"""Patterns in words, as in "aromatic N bonded to C bonded to Cl"."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from smrf_cli.data.typing.booleans import are_boolean, truth_of
from smrf_cli.engine.patterns.families import Family
from smrf_cli.engine.patterns.relations import Along, Apart, Below, Within
from smrf_cli.models.graphs.schema import DEGREE, RING, GraphSchema
from smrf_cli.models.patterns.traits import Trait, Viewpoint

# Attributes of these names get the words of chemists.
BOND = "bond"
HYDROGENS = "hydrogens"
EXACT = ".15g"  # cuts and radii are as round as they can be, so no digit of theirs may be dropped


@dataclass(frozen=True)
class PatternWords:
    schema: GraphSchema
    viewpoint: Viewpoint
    in_full: bool = False  # otherwise values that nearly all objects of a category have go unsaid
    _nouns: dict[tuple[tuple[int, ...], bytes], str] = field(default_factory=dict)

    def name(self, family: Family, pattern: int) -> str:
        """Of its column."""
        phrase = self.phrase(family, pattern)
        if not isinstance(family.relation, Within) or family.measure in ("count", "share"):
            return f"{family.measure} of {phrase}"
        first, second = (self._noun(family.lens, codes) for codes in family.kinds[pattern])
        if family.measure == "portion":
            return f"share of {first} that have {second} within {family.relation.radius:{EXACT}}"
        return f"mean count of {second} within {family.relation.radius:{EXACT}} of each {first}"

    def phrase(self, family: Family, pattern: int) -> str:
        """An object that fits."""
        relation = family.relation
        ties = family.ties[pattern]
        first, *others = (self._noun(family.lens, codes) for codes in family.kinds[pattern])
        if isinstance(relation, Along):
            verbs = map(self._verb, ties.reshape(relation.links, len(ties) // relation.links))
            return " ".join([first, *(f"{verb} {noun}" for verb, noun in zip(verbs, others, strict=True))])
        if isinstance(relation, Apart):
            return f"{first} with {others[0]} {ties[0]} {self._link}s {'on' if self.schema.directed else 'away'}"
        if isinstance(relation, Within):
            return f"{first} with {others[0]} within {relation.radius:{EXACT}}"
        if isinstance(relation, Below):
            name, part = self.viewpoint.compared[relation.number]
            return f"{first} with less {self.schema[name].columns[part]} than some {others[0]}"
        return first

    @cached_property
    def _link(self) -> str:
        columns = [self.schema[trait.attribute].columns[0].lower() for trait in self.viewpoint.link_traits]
        return BOND if any(name.startswith(BOND) for name in columns) else "link"

    def _verb(self, codes: np.ndarray) -> str:
        attributes = [self.schema[trait.attribute] for trait in self.viewpoint.link_traits]
        levels = [(each.columns[0], each.categories[code]) for each, code in zip(attributes, codes, strict=False)]
        if len(levels) == 1 and self._link == BOND and _is_word(levels[0][1]):
            return f"{levels[0][1]}-bonded to"
        remarks = ", ".join(f"{name} {level}" for name, level in levels)
        return f"{self._link}ed ({remarks}) to" if remarks else f"{self._link}ed to"

    def _noun(self, lens: tuple[int, ...], codes: np.ndarray) -> str:
        key = lens, codes.tobytes()
        if key not in self._nouns:
            self._nouns[key] = self._describe(dict(zip(lens, codes.tolist(), strict=True)))
        return self._nouns[key]

    def _describe(self, codes: dict[int, int]) -> str:
        head = ""
        adjectives = []
        remarks = []
        for place, code in codes.items():
            trait = self.viewpoint.traits[place]
            if not self.in_full and (codes.get(0), code) in trait.usual:
                continue
            if trait.form == "whole" and trait.attribute == HYDROGENS and head and code > 0:
                head += f"H{code}" if code > 1 else "H"
                continue
            if trait.form in ("whole", "range"):
                remarks.append(self._amount(trait, code))
                continue
            attribute = self.schema[trait.attribute]
            level = trait.levels(self.schema)[code]
            truth = truth_of(level) if are_boolean(attribute.categories) else None
            if truth is not None:
                adjectives.append(attribute.name if truth else f"non-{attribute.name}")
            elif self.schema.colours == [attribute]:
                adjectives.append(level)
            elif (place == 0 or self.schema.shapes == [attribute]) and _is_word(level) and not head:
                head = level
            else:
                remarks.append(f"{attribute.name} {level}")
        noun = " ".join([*adjectives, head or ("atom" if self._link == BOND else "object")])
        return f"{noun} ({', '.join(remarks)})" if remarks else noun

    def _amount(self, trait: Trait, code: int) -> str:
        attribute = self.schema[trait.attribute]
        if trait.form == "range":
            low = f"over {trait.cuts[code - 1]:{EXACT}}" if code else ""
            high = f"up to {trait.cuts[code]:{EXACT}}" if code < len(trait.cuts) else ""
            return " ".join(filter(None, [attribute.name, low, high]))
        if attribute.view == DEGREE:
            return f"{code} neighbour{'s' * (code != 1)}"
        if attribute.view == RING:
            return f"in a ring of {code}" if code else "in no ring"
        return f"{code or 'no'} H" if attribute.name == HYDROGENS else f"{attribute.name} {code}"


def _is_word(level: str) -> bool:
    """Whether it makes sense without its attribute's name, as a bare number does not."""
    return level[:1].isalpha()
