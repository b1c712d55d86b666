"""What `smrf init` takes the columns of a file of molecules for. It needs no RDKit."""

import re
from collections import Counter

import pandas as pd

from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.typing.cells import is_string
from smrf_cli.errors import Doubt

# These limits are judgements, with no tuning on record.
SAMPLED_CELLS = 200
LEAST_WELL_FORMED = 0.8  # share of a column's distinct cells
LEAST_ELABORATE = 0.1  # share with a branch, ring or multiple bond, which codes such as CO and `no` lack
LEAST_MOLECULES = 5  # unless the column is named for SMILES

_ATOM = r"\[[^\[\]\s]*[A-Za-z*][^\[\]\s]*\]|Br|Cl|[BCNOPSFIbcnops*]"
_SMILES = re.compile(rf"(?:{_ATOM})(?:{_ATOM}|[-=#$:/\\().\d%])*")
_RING_NUMBER = re.compile(r"%\d\d|\d")


def smiles_column(sheet: Sheet) -> str | None:
    """By its cells. Of several, the first that is named for SMILES."""
    texts = (name for name, cells in sheet.loose.items() if is_string(cells.values.type) or _is_named(name))
    found = next((name for name in sorted(texts, key=_is_named, reverse=True) if _holds_smiles(sheet, name)), None)
    if found and _is_well_formed(found) and sheet.notation.options.header_row is None:
        finding = f"the heading '{found}' looks like a molecule, so the file seems to have no header"
        raise Doubt(f"{sheet.path}: {finding}. Give `header_row: 0`, or 1 if it has.", {"header_row": 0})
    return found


def _is_named(name: str) -> bool:
    return "smiles" in name.casefold()


def _holds_smiles(sheet: Sheet, name: str) -> bool:
    head = sheet.cells(name).values[: 10 * SAMPLED_CELLS].drop_null().to_pylist()
    cells = pd.Series([words[0] for each in head if (words := str(each).split())], dtype=object)
    cells = cells.drop_duplicates().head(SAMPLED_CELLS)
    well_formed = cells.map(_is_well_formed).mean()
    if _is_named(name):
        return bool(well_formed >= LEAST_WELL_FORMED / 2)
    is_varied = len(cells) >= LEAST_MOLECULES and cells.str.contains(r"[(=#\d]").mean() >= LEAST_ELABORATE
    return bool(is_varied and well_formed >= LEAST_WELL_FORMED and cells.str.count(_ATOM).median() > 2)


def _is_well_formed(text: str) -> bool:
    """Each ring that it opens is closed, unlike that of the id `C12`."""
    numbers = Counter(_RING_NUMBER.findall(re.sub(_ATOM, " ", text)))
    return bool(_SMILES.fullmatch(text)) and not any(count % 2 for count in numbers.values())
