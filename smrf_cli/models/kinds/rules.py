"""A few rules and linear terms that add up to the prediction."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat, PositiveInt

from smrf_cli.engine.rules.effects import fit_effects
from smrf_cli.engine.rules.search import Scope
from smrf_cli.engine.rules.terms import Columns, Linear, Term
from smrf_cli.engine.rules.tuning import FOLDS, Chosen, FoldTerms, choose_terms
from smrf_cli.engine.threads import serial_algebra
from smrf_cli.errors import abridge
from smrf_cli.models.description import HOW_TO_READ_RULES, FindingKind, Verdict
from smrf_cli.models.settings import LimitedSettings, TableSettings
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.held_out import FoldModel, Scorer, by_folds
from smrf_cli.models.tables.model import MOST_DESCRIBED, Member, TableModel
from smrf_cli.models.tables.problem import Problem
from smrf_cli.models.tables.rules.outliers import without_stray_outliers
from smrf_cli.models.tables.rules.predictor import SumOfTerms, as_probabilities
from smrf_cli.models.tables.rules.tidying import tidied
from smrf_cli.models.tables.rules.words import TermTables, printed
from smrf_cli.models.tables.words import UNITS

MOST_RULES = 200  # far more than anyone reads; the search's cost grows with the square


class RulesSettings(LimitedSettings):
    """A few rules and linear terms, whose effects add up to the prediction of all targets."""

    kind: Literal["rules"] = "rules"
    max_rules: int = Field(
        20, ge=1, le=MOST_RULES, description="The most rules and linear terms. Cross-validation may choose fewer."
    )
    linear_terms: bool = Field(True, description="`false` leaves only rules.")
    min_leaf: PositiveFloat = Field(3, description="The fewest rows that a rule covers, or below 1 their share.")
    max_depth: PositiveInt = Field(3, description="The most conditions in a rule.")


class RuleSet(Member):
    predictor: SumOfTerms
    winsorised: list[str]  # the targets whose outliers counted as the nearest ordinary value


def _choose(settings: RulesSettings, problem: Problem) -> Chosen:
    training = problem.training
    folds = problem.inner_folds(FOLDS)
    scope = Scope(settings.max_rules, settings.linear_terms, problem.limits(settings))
    return choose_terms(training, scope, problem.targets.schema.owners, folds, problem.seed, problem.threads)


def _scorer(problem: Problem, chosen: Chosen) -> Scorer | None:
    """Scores from the terms that the folds found, with effects at the chosen penalties."""
    training = problem.training

    def fold(found: FoldTerms) -> FoldModel:
        seen = replace(training, weights=training.weights * found.fold.train)
        effects = fit_effects(seen, found.terms, chosen.penalties)
        predictor = SumOfTerms.model_construct(terms=found.terms, base=effects.base, effects=effects.by_term)
        return FoldModel(found.fold.test, lambda _: predictor)

    return by_folds(problem, map(fold, chosen.folds)) if chosen.folds else None


def _coverage(term: Term, within_range: float, problem: Problem) -> float:
    """A term for each match of a pattern covers the graphs to which it adds anything."""
    if not isinstance(term, Linear) or (name := problem.features.names[term.feature]) not in problem.features.counted:
        return within_range
    return float(np.average(problem.features.column(name) > term.low, weights=problem.training.weights))


class RulesModel(TableModel):
    takes_series = False

    settings: RulesSettings
    members: list[RuleSet]

    @classmethod
    def learn(cls, settings: TableSettings, data: TableData, seed: int, jobs: int) -> Self:
        with serial_algebra():
            return super().learn(settings, data, seed, jobs)

    @classmethod
    def learn_member(cls, settings: RulesSettings, problem: Problem) -> RuleSet:
        problem, winsorised = without_stray_outliers(problem, lambda sides: bool(_choose(settings, sides).terms))
        training = problem.training
        chosen = _choose(settings, problem)
        columns = Columns(training.values[np.flatnonzero(training.weights)])
        terms = list(dict.fromkeys(tidied(term, columns, problem.features) for term in chosen.terms))
        effects = fit_effects(training, terms, chosen.penalties)
        scales = np.sqrt(training.error_weights)
        scaled_effects = effects.deviations[:, None] * effects.by_term * scales
        importance = training.weights.sum() * (scaled_effects**2).sum(axis=1)
        order = np.argsort(-importance, kind="stable")
        used = sorted({feature for term in terms for feature in term.features})
        predictor = SumOfTerms.model_construct(
            terms=[terms[place] for place in order],
            base=effects.base,
            effects=effects.by_term[order],
            coverage=np.array([_coverage(terms[place], effects.coverage[place], problem) for place in order]),
            importance=importance[order],
            output_scales=scales,
            gappy_features=[feature for feature in used if np.isnan(columns[feature]).any()],
        )
        return RuleSet.model_construct(predictor=predictor, winsorised=winsorised, held_out=_scorer(problem, chosen))

    def assemble(self, by_member: list[np.ndarray]) -> np.ndarray:
        return as_probabilities(super().assemble(by_member), self.targets)

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        return {"rules": sum(len(member.predictor.terms) for member in self.members)}

    def _tables(self) -> list[TermTables]:
        pairs = zip(self.members, self.member_schemas(), strict=True)
        return [TermTables(member.predictor, self.features, schema) for member, schema in pairs]

    @property
    def rules(self) -> pd.DataFrame:
        """The base and each term, with its coverage, its share of the importance, and all its effects."""
        if self.settings.per_target:
            return pd.concat([tables.by_output() for tables in self._tables()], ignore_index=True)
        return self._tables()[0].in_full()

    def _in_brief(self) -> pd.DataFrame:
        return pd.concat([tables.in_brief() for tables in self._tables()[:MOST_DESCRIBED]], ignore_index=True)

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        tables = {FindingKind.RULES_IN_BRIEF: self._in_brief(), FindingKind.RULES: self.rules}
        if len(self.members) == 1 and self.members[0].predictor.terms:
            tables[FindingKind.RULE_EFFECTS] = self._tables()[0].leading_effects()
        return tables

    def in_words(self, heading: str, say: Callable[[Verdict], str] = str) -> str:
        notes = [HOW_TO_READ_RULES if self.statistics()["rules"] else "No term beat the base in cross-validation."]
        if self.targets.transform:
            notes.append(UNITS[self.targets.transform])
        if len(self.members) > MOST_DESCRIBED:
            notes.append(f"These are the first {MOST_DESCRIBED} of {len(self.members):,} targets.")
        if winsorised := abridge([name for member in self.members for name in member.winsorised]):
            notes.append(f"Outliers that no term predicts counted as the nearest ordinary value, in {winsorised}.")
        return "\n".join([printed(self._in_brief()), *notes])
