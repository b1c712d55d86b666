"""How `smrf init` knows a table of species: many columns of amounts, with zeros where a species was not found."""

import re
from typing import Any

import numpy as np

from smrf_cli.data.abundances import LEAST_ABSENT, are_abundances
from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.reading.tables import LabelledTable
from smrf_cli.models import registry

LEAST_GUESSED_SPECIES = 10  # where the user has not said which columns are the targets

# A leaf is to be read as a community: it has a tenth of the sites, within these bounds.
LEAF_SHARE = 0.1
LEAF_SITES = (2, 5)
TOTAL_ROUNDING = 1e-3
BLANKS = (
    "CHECK: the targets have many empty cells, and no zeros. An empty cell counts as unknown. If it means that a "
    "species was absent, fill it with 0, and run `smrf init` again."
)
UNSCALED = "  # With `scale_targets: true`, a species seen once would have as much say as the commonest."


def are_species(targets: Targets) -> bool:
    """Presences alone are labels, and need nothing special."""
    schema = targets.schema
    return not schema.series and schema.amounts == schema.names and are_abundances(targets.numbers)


def summary_columns(targets: Targets) -> list[str]:
    """Each site's total or richness, which would pass for the commonest species."""
    amounts = np.nan_to_num(targets.numbers)
    present = amounts > 0
    counts = present.sum(axis=1, keepdims=True)
    # The count takes in the richness column itself, and perhaps a total.
    is_richness = (amounts == counts - present).all(axis=0) | (amounts == counts - 2 * present).all(axis=0)
    sums = amounts[:, ~is_richness].sum(axis=1, keepdims=True)
    is_total = np.isclose(2 * amounts, sums, rtol=TOTAL_ROUNDING, atol=0).all(axis=0)
    is_summary = (is_richness | is_total) & present.any(axis=0)
    return [name for name, found in zip(targets.schema.names, is_summary, strict=True) if found]


def has_blanks_for_absences(targets: Targets) -> bool:
    """Field sheets often leave a cell empty where a species was not found."""
    schema = targets.schema
    if schema.series or schema.amounts != schema.names or (targets.numbers == 0).any():
        return False
    surveyed = targets.numbers[~np.isnan(targets.numbers).all(axis=1)]
    return are_abundances(np.nan_to_num(surveyed), LEAST_GUESSED_SPECIES)


def suited_models(models: str, sites: int) -> str:
    """The `models:` of a first spec, with the settings that species call for."""

    def with_settings(kind: re.Match[str]) -> str:
        parts = [kind[0]]
        if "scale_targets" in registry.settings_type(kind[0]).model_fields:
            parts.append("scale_targets: false")
        if kind[0] == "pct":
            parts.append(f"min_leaf: {np.clip(round(LEAF_SHARE * sites), *LEAF_SITES)}")
        return ", ".join(parts)

    return "\n".join([UNSCALED, re.sub(r"(?<=\{kind: )\w+", with_settings, models)])


def guess_species(table: LabelledTable, sheet: Sheet) -> dict[str, Any]:
    """The key that names the species, in place of one guessed target; none where no columns look like species.

    They may fill a joined file, or the first one, or else stand side by side at its end.
    """
    schema = table.targets.schema
    if len(schema.names) != 1 or not schema.amounts:
        return {}
    columns = table.features.beside(Table(table.targets.numbers, schema.names, {}))
    own = [name for name in sheet.names if name in columns.positions]
    joined = table.features.reading.joined
    choices = [joined, own] if joined else []
    for names in [*choices, _last_amounts(columns, own)]:
        is_numeric = all(columns.kind(name) == "numeric" for name in names)
        if is_numeric and LEAST_GUESSED_SPECIES <= len(names) < len(columns.names):
            amounts = columns.select(names).dense()
            are_presences = np.isin(amounts[~np.isnan(amounts)], (0, 1)).all()
            if are_abundances(amounts) and not are_presences:
                return {"targets": [f"{names[0]}:{names[-1]}"]}
    return {}


def _last_amounts(columns: Table, names: list[str]) -> list[str]:
    """The run that ends the file, from its first column with many zeros. A species found everywhere has counts."""
    run: list[str] = []
    length = 0
    for name in reversed(names):
        values = columns.column(name)
        absent = np.mean(values == 0)
        if columns.kind(name) != "numeric" or (values < 0).any() or (not absent and (values % 1 > 0).any()):
            break
        run.append(name)
        if absent >= LEAST_ABSENT:
            length = len(run)
    return run[:length][::-1]
