"""Terms and their effects as tables, in the data's units."""

import math
import re
import textwrap
from dataclasses import dataclass

import numpy as np
import pandas as pd
from tabulate import tabulate

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.data.names import unused_name
from smrf_cli.data.typing.dates import MICROSECONDS, moment_text
from smrf_cli.engine.rules.terms import Clause, Linear, Term
from smrf_cli.models.description import BASE
from smrf_cli.models.tables.conditions import Condition, Turn, conjunction
from smrf_cli.models.tables.rules.predictor import SumOfTerms
from smrf_cli.models.tables.thresholds import threshold_text
from smrf_cli.models.tables.traits import number_text

MOST_NAMED = 4  # effects in a line
MOST_DRAWN_TERMS = 10
LEAST_DRAWN_MOVE = 1e-6  # of the greatest. A constant target is moved by rounding alone.
MOST_DRAWN_OUTPUTS = 6
LEAST_NAMED = 0.1  # of a term's largest effect
TERM_WIDTH = 46  # characters in the terminal, so that a line stays within 120
EFFECTS_WIDTH = 60
TERM_BREAKS = r" (?=and |per )|(?<=,) (?![^(]*\))"  # between conditions and between levels, but not within brackets
SPAN = r"between \S+ and \S+"  # whose "and" joins no conditions
UNBROKEN = "\0"  # stands for a space while lines are broken
EFFECTS_BREAKS = r"(?<=,) (?!\.)"
MOST_EFFECTS_TEXT = 110  # characters; where names are long, fewer are named
UNITS = {"date": "day", "time": "hour"}
EXPONENT_FROM = 1e9
WHOLE_FROM = 100  # three digits are enough, but 1,234 reads better than 1.23e+03


@dataclass(frozen=True)
class TermTables:
    predictor: SumOfTerms
    features: Table
    schema: TargetSchema

    def in_full(self) -> pd.DataFrame:
        """With a column of effects for each output."""
        table = self._outline()
        taken = set(table.columns)
        names = []
        for name in self.schema.output_names:
            names.append(unused_name(name, taken))
            taken.add(names[-1])
        return pd.concat([table, pd.DataFrame(self._numbers(), columns=names)], axis=1)

    def by_output(self) -> pd.DataFrame:
        """With a row for each term and output."""
        outline = self._outline()
        by_name = zip(self.schema.output_names, self._numbers().T, strict=True)
        tables = [outline.assign(target=name, effect=effects) for name, effects in by_name]
        return pd.concat(tables)[["target", *outline.columns, "effect"]]

    def in_brief(self) -> pd.DataFrame:
        outline = self._outline()
        effects = [self._effects_text(row, is_base=not place) for place, row in enumerate(self._numbers())]
        return pd.DataFrame({"term": outline.term, "coverage": outline.coverage.map(_percent), "effects": effects})

    def leading_effects(self) -> pd.DataFrame:
        """What the first terms add at most, to the outputs that they move most. A row for each output and term."""
        terms = self.predictor.terms[:MOST_DRAWN_TERMS]
        effects = (self.predictor.effects * self._lengths()[:, None])[: len(terms)]
        outputs = self._distinct_outputs()
        moves = np.abs(effects * self.predictor.output_scales).sum(axis=0)[outputs]
        leading = np.argsort(-moves, kind="stable")[:MOST_DRAWN_OUTPUTS]
        chosen = np.sort(outputs[leading[moves[leading] >= LEAST_DRAWN_MOVE * moves.max()]])
        names = self.schema.output_names
        texts = [self.term_text(term, as_a_whole=True) for term in terms]
        tables = [pd.DataFrame({"target": names[each], "term": texts, "effect": effects[:, each]}) for each in chosen]
        return pd.concat(tables, ignore_index=True)

    def _distinct_outputs(self) -> np.ndarray:
        """The first of two levels only mirrors the second."""
        mirrors = [self.schema.columns[name].start for name, levels in self.schema.levels.items() if len(levels) == 2]
        return np.delete(np.arange(len(self.schema.owners)), mirrors)

    def _lengths(self) -> np.ndarray:
        """Each term's greatest value."""
        return np.array([term.high - term.low if isinstance(term, Linear) else 1.0 for term in self.predictor.terms])

    def _outline(self) -> pd.DataFrame:
        predictor = self.predictor
        return pd.DataFrame(
            {
                "term": [BASE, *map(self.term_text, predictor.terms)],
                "form": ["base", *("linear" if isinstance(term, Linear) else "rule" for term in predictor.terms)],
                "coverage": [1.0, *predictor.coverage],
                "importance": [np.nan, *predictor.importance / (predictor.importance.sum() or 1.0)],
            }
        )

    def _numbers(self) -> np.ndarray:
        return np.vstack([self.predictor.base, self.predictor.effects])

    def _effects_text(self, effects: np.ndarray, is_base: bool) -> str:
        """The largest, in the targets' order if those are few."""
        outputs = self._distinct_outputs()
        sizes = np.abs(effects * self.predictor.output_scales)
        named = outputs if is_base else outputs[sizes[outputs] >= LEAST_NAMED * sizes[outputs].max()]
        if len(outputs) > MOST_NAMED:
            named = named[np.argsort(-sizes[named], kind="stable")[:MOST_NAMED]]
        names = self.schema.output_names
        parts = []
        for output in named:
            kind = self.schema.types.get(names[output], "")
            if is_base and kind in MICROSECONDS:
                parts.append(f"{names[output]} {moment_text(effects[output], kind)}")
            elif is_base:
                parts.append(f"{names[output]} {number_text(effects[output], self._greatest_step(int(output)))}")
            else:
                parts.append(f"{names[output]} {_signed(effects[output])}")
        while len(outputs) > MOST_NAMED and len(parts) > 1 and len(", ".join(parts)) > MOST_EFFECTS_TEXT:
            parts.pop()
        return ", ".join([*parts, "..."] if len(parts) < len(outputs) else parts)

    def _greatest_step(self, output: int) -> float:
        """The most that a term adds to it. The base must be exact enough for that to be added."""
        return np.abs(self.predictor.effects[:, output] * self._lengths()).max(initial=0)

    def term_text(self, term: Term, as_a_whole: bool = False) -> str:
        if not isinstance(term, Linear):
            return conjunction(map(self._turn, term.clauses), self.features)
        name = self.features.names[term.feature]
        if not as_a_whole and (counted := self.features.counted.get(name)):
            beyond = f"beyond {term.low:g} and " if term.low else ""
            return f"for each {counted}, {beyond}up to {term.high:g}"
        kind = self.features.kind(name)
        stretch = f"from {threshold_text(term.low, kind)} to {threshold_text(term.high, kind)}"
        if as_a_whole:
            return f"{name} rising {stretch}"
        had_gaps = term.feature in self.predictor.gappy_features
        gaps = f" (missing: {threshold_text(term.if_missing, kind)})" if had_gaps else ""
        return f"{name}, per {UNITS.get(kind, 'unit')} {stretch}{gaps}"

    def _turn(self, clause: Clause) -> Turn:
        name = self.features.names[clause.feature]
        plain = clause.opposite() if clause.negated else clause
        threshold = plain.threshold
        passing = None
        if name in self.features.levels and (plain.levels is not None or threshold is not None):
            levels = self.features.levels[name]
            codes = np.arange(len(levels))
            passing = [level for level, passes in zip(levels, plain.holds_for(codes), strict=True) if passes]
            threshold = None
        had_gaps = clause.feature in self.predictor.gappy_features
        return Turn(Condition(name, "", threshold, passing, plain.holds_if_missing, had_gaps), not clause.negated)


def printed(brief: pd.DataFrame) -> str:
    rows = [
        [_wrapped(term, TERM_BREAKS, TERM_WIDTH), coverage, _wrapped(effects, EFFECTS_BREAKS, EFFECTS_WIDTH)]
        for term, coverage, effects in brief.itertuples(index=False)
    ]
    header = [name.capitalize() for name in brief.columns]
    return tabulate(rows, header, disable_numparse=True, colalign=["left", "right", "left"])


def _wrapped(text: str, breaks: str, width: int) -> str:
    """Lines end at the spaces that `breaks` matches, unless a part is too long by itself. Later ones are indented."""
    held = re.sub(SPAN, lambda span: span[0].replace(" ", UNBROKEN), text)
    first, *parts = (part.replace(UNBROKEN, " ") for part in re.split(breaks, held))
    lines = [first]
    for part in parts:
        if len(f"{lines[-1]} {part}") <= width:
            lines[-1] += f" {part}"
        else:
            lines.append(f"  {part}")
    return "\n".join(textwrap.fill(line, width, subsequent_indent="  ", break_on_hyphens=False) for line in lines)


def _signed(value: float) -> str:
    return f"{value:+.0f}" if WHOLE_FROM <= abs(value) < EXPONENT_FROM else f"{value:+.3g}"


def _percent(share: float) -> str:
    """Never 0% for a term that covers some rows, nor 100% for one that leaves some out."""
    if share > 0.99 and not math.isclose(share, 1):
        return ">99%"
    return f"{share:.0%}" if share >= 0.01 else f"{100 * share:.1g}%"
