"""What experiments, model files and estimators need of every fitted model."""

from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from tabulate import tabulate

from smrf_cli.data.options import NewDataOptions
from smrf_cli.data.typing.keys import one_spelling
from smrf_cli.errors import InputError
from smrf_cli.models.bounds import Bounds
from smrf_cli.models.decisions import Thresholds
from smrf_cli.models.description import FindingKind, Node, Verdict
from smrf_cli.models.predictions import PLAIN, PredictionOptions
from smrf_cli.models.settings import ModelSettings
from smrf_cli.models.storage.fields import Stored

PRINTED_ROWS, PRINTED_COLUMNS = 10, 14  # of a finding; what a terminal shows at a glance
FEATURE_WIDTH = 90  # characters; a pattern's name is a sentence, which may be longer


class Model(Stored):
    """Its fields are all that it holds, and are what a model file stores."""

    # What it learns from: a table, graphs with one class each, or the patterns of graphs with any targets.
    form: ClassVar[Literal["tables", "graphs", "patterns"]] = "tables"

    settings: ModelSettings
    seed: int

    @classmethod
    @abstractmethod
    def learn(cls, settings: Any, data: Any, seed: int, jobs: int) -> Self: ...

    @abstractmethod
    def scores(self, examples: Any, trees: int | None = None, jobs: int = 1) -> np.ndarray:
        """Predictions as one matrix, (examples, outputs); of an ensemble, from its first `trees` if given."""

    @property
    def has_intervals(self) -> bool:
        return False

    def bounds(self, examples: Any, scores: np.ndarray, level: float, jobs: int = 1) -> Bounds:
        """Of a model that `has_intervals`, around its scores for these examples."""
        raise NotImplementedError

    @abstractmethod
    def statistics(self, trees: int | None = None) -> dict[str, float]:
        """Metrics of the fitted model itself, such as its size."""

    @abstractmethod
    def describe(self) -> dict[str, Node]:
        """The model's readable trees, by title."""

    def verdicts(self) -> dict[str, Verdict]:
        """What it found, in sentences, by the titles of its trees."""
        return {}

    def verdict_answers(self, examples: Any) -> dict[str, np.ndarray]:
        """For each of `verdicts`, the examples of which its sentence says that they have the label."""
        return {}

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        """Tables that fitting produced, such as a ranking of features."""
        return {}

    def printed_findings(self) -> dict[FindingKind, pd.DataFrame]:
        return self.findings()

    def reliance(self) -> dict[str, float]:
        """Each used feature's share of the variance reduction, largest first."""
        return {}

    @property
    def leaf_tables(self) -> dict[FindingKind, pd.DataFrame]:
        """A readable tree's leaves in full. They are apart from `findings`, which every fold stores."""
        return {}

    def learned_thresholds(self) -> Thresholds | None:
        """For its labels and rare levels, if it has any."""
        return None

    @abstractmethod
    def predict_file(
        self, path: Path, edges: Path | None, given: NewDataOptions, jobs: int = 1, options: PredictionOptions = PLAIN
    ) -> pd.DataFrame:
        """What `smrf predict` writes for a data file."""

    @abstractmethod
    def check(self) -> None:
        """Raise ValueError unless the parts of a loaded model fit each other. Kernels check no bounds."""

    def __str__(self) -> str:
        return self.in_words(self.settings.in_words())

    def in_words(self, heading: str, say: Callable[[Verdict], str] = str) -> str:
        """Its verdicts; its trees, or the heading where none is worth reading, and then its findings."""
        parts = [say(verdict) for verdict in self.verdicts().values()]
        parts += [f"{title}\n{root}".strip() for title, root in self.describe().items()] or [heading]
        for kind, table in self.printed_findings().items():
            if kind.is_shown:
                rows, extent = _printed_rows(table)
                parts.append(f"{kind.in_words.capitalize()}{extent}\n{_as_text(rows)}")
        return "\n\n".join(parts)


def _as_text(rows: pd.DataFrame) -> str:
    if "feature" in rows and any(len(str(name)) > FEATURE_WIDTH for name in rows["feature"]):
        widths = [FEATURE_WIDTH if name == "feature" else None for name in rows]
        return tabulate(rows.to_dict("list"), "keys", "plain", floatfmt=".3g", maxcolwidths=widths)
    return rows.to_string(index=False, float_format="{:.3g}".format, max_cols=PRINTED_COLUMNS)


def _printed_rows(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """With words for which they are. The record of a choice shows what was chosen."""
    if len(table) <= PRINTED_ROWS:
        return table, ""
    chosen = np.flatnonzero(table.get("chosen", []))
    if len(chosen) > PRINTED_ROWS:
        return table.iloc[chosen[:PRINTED_ROWS]], f" (the first {PRINTED_ROWS} chosen)"
    if len(chosen) > 1:  # one for each target
        return table.iloc[chosen], " (the chosen)"
    if (chosen >= PRINTED_ROWS).any():
        return table.iloc[[*range(PRINTED_ROWS), *chosen]], f" (the first {PRINTED_ROWS}, and the chosen)"
    return table.head(PRINTED_ROWS), f" (the first {PRINTED_ROWS})"


def group_codes(groups: Any, count: int) -> np.ndarray | None:
    """Each example's group, numbered from 0."""
    if groups is None:
        return None
    keys = np.asarray(groups)
    if keys.shape not in ((count,), (count, 1)) or pd.isna(keys).any():
        raise InputError(f"groups needs one value for each of the {count} examples, and no gaps.")
    return pd.factorize(one_spelling(keys.ravel()))[0]
