"""An ARFF file as a sheet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from smrf_cli.data.containers.table import Refinement, Table
from smrf_cli.data.formats.arff.body import CODED, BodyParser
from smrf_cli.data.formats.arff.header import ArffAttribute, parse_header, strip_comment
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.formats.text import read_text
from smrf_cli.data.options import FileOptions
from smrf_cli.data.typing.booleans import BOOLEAN_LEVELS, are_boolean
from smrf_cli.data.typing.cells import Cells, Notation, Origin
from smrf_cli.errors import InputError

# Java's letters for the parts of a date, longest first, and Python's.
_DATE_PARTS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"},
    **{"EEEE": "%A", "EEE": "%a", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f"},
    **{"a": "%p", "XXX": "%z", "X": "%z", "Z": "%z", "z": "%Z"},
}


@dataclass(eq=False)
class Arff(Sheet):
    relation: str = ""
    attributes: dict[str, ArffAttribute] = field(default_factory=dict)
    lines: Sequence[int] = ()


def read_arff(path: Path, options: FileOptions, sparse_index: int = 0) -> Arff:
    lines = read_text(path, encoding=options.encoding).split("\n")
    header = parse_header(path, lines)
    numbered = enumerate(map(strip_comment, [header.first_row, *lines[header.lines :]]), header.lines)
    rows = {number: line for number, line in numbered if line}
    if not rows:
        raise InputError(f"{path}: there are no rows after @data. Check that the file is whole.")
    arff = parse_rows(BodyParser(path, header.attributes, list(rows)), list(rows.values()), options, sparse_index)
    arff.relation = header.relation
    return arff


def parse_rows(parser: BodyParser, rows: list[str], options: FileOptions, sparse_index: int = 0) -> Arff:
    body = parser.parse(rows, sparse_index)
    attributes = parser.attributes
    origin = Origin(parser.path, lambda row: f"line {parser.lines[row]}")
    notation = Notation(options)
    names = [each.name for each in attributes]
    coded = _with_sorted_levels(body.numbers, attributes).select([a.name for a in attributes if a.kind in CODED])
    loose = {}
    for position, words in body.texts.items():
        attribute = attributes[position]
        values = _dates(attribute, words, origin) if attribute.kind == "date" else pa.array(words, pa.string())
        loose[attribute.name] = Cells(attribute.name, pa.chunked_array([values]), origin, notation)
    declared = {each.name: each.kind for each in attributes}
    sheet = origin, notation, names, np.arange(len(rows)), loose, coded, declared, body.weights
    return Arff(*sheet, attributes=dict(zip(names, attributes, strict=True)), lines=parser.lines)


def _with_sorted_levels(codes: np.ndarray | sparse.csr_array, attributes: list[ArffAttribute]) -> Table:
    """Levels are those in use, sorted, as from any other source. A pair for false and true stays whole."""
    declared_levels = {each.name: each.items for each in attributes if each.kind == "nominal"}
    table = Table(codes, [each.name for each in attributes], declared_levels)
    by_column = table if isinstance(codes, np.ndarray) else Table(codes.tocsc(), table.names)
    levels: dict[str, list[str]] = {}
    types: dict[str, Refinement] = {}
    for name, declared in table.levels.items():
        if sorted(map(str.casefold, declared)) == ["false", "true"]:
            levels[name], types[name] = BOOLEAN_LEVELS, "boolean"
        elif len(declared) == 2 and are_boolean(declared):
            levels[name] = sorted(declared)
        else:
            used = np.unique(by_column.column(name))
            levels[name] = sorted(declared[int(code)] for code in used[~np.isnan(used)] if declared)
    return Table(table.recoded(levels).values, table.names, levels, types)


def _dates(attribute: ArffAttribute, words: list[str | None], origin: Origin) -> pa.Array:
    """A format without a day gives times of day."""
    quoted_or_part = "|".join(["'([^']*)'", *_DATE_PARTS])
    java_form = attribute.date_format or "ISO8601"
    form = re.sub(quoted_or_part, lambda part: _DATE_PARTS.get(part[0], part[1] or ""), java_form)
    cells = pd.Series(words, dtype=object)
    try:
        moments = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"{origin.path}, line {attribute.line}: the date format is not valid. Correct it.") from error
    if (strays := moments.isna() & cells.notna()).any():
        row = int(strays.argmax())
        raise InputError(
            f"{origin.at(row, attribute.name)}: '{words[row]}' is no date in the format "
            f"{attribute.date_format or 'of ISO 8601'}. Correct it, or write ? if it is missing."
        )
    if attribute.date_format and not re.search("%[YymbBd]", form):
        return pa.array(moments - moments.dt.normalize())
    return pa.array(moments)
