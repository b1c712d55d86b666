"""SDF files: a row for each record, with its title, its properties and its structure, which stays text here."""

import re
from pathlib import Path

import pyarrow as pa

from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.formats.text import format_suffix, read_text
from smrf_cli.data.names import find_name
from smrf_cli.data.options import FileOptions
from smrf_cli.data.typing.cells import Notation, Origin
from smrf_cli.errors import InputError

SUFFIXES = (".sdf", ".sd")
STRUCTURE = "<structure>"  # the column of Molfiles; no property can have this name
TITLE = "name"
_RECORD_END = re.compile(r"^\$\$\$\$.*\n?", re.MULTILINE)
_STRUCTURE_END = re.compile(r"^M  END.*\n?", re.MULTILINE)
# A heading such as `>  <activity>  (12)`, and the lines up to the next blank one or the next heading.
_PROPERTY = re.compile(r"^>[^<\n]*<([^>\n]+)>.*((?:\n(?!>\s+<).*\S.*)*)", re.MULTILINE)


def is_sdf(path: object) -> bool:
    return isinstance(path, Path) and format_suffix(path) in SUFFIXES


def read_sdf(path: Path, options: FileOptions) -> Sheet:
    text = read_text(path, encoding=options.encoding)
    if not _STRUCTURE_END.search(text):
        raise InputError(f"{path}: this is no SDF file, since no line reads `M  END`. Export the molecules again.")
    texts = _RECORD_END.split(text)
    if not texts[-1].strip():
        texts.pop()
    lines = [1]
    for each in texts:
        lines.append(lines[-1] + each.count("\n") + 1)
    records = [_cells(each) for each in texts]
    names = dict.fromkeys(name for record in records for name in record)
    columns = {name: [record.get(name) for record in records] for name in names}
    if not find_name(TITLE, names):
        columns = {TITLE: [each.partition("\n")[0] for each in texts]} | columns
    columns[STRUCTURE] = columns.pop(STRUCTURE)
    arrays = {name: pa.chunked_array([pa.array(cells, pa.string())]) for name, cells in columns.items()}
    origin = Origin(path, lambda row: f"record {row + 1} (line {lines[row]})")
    return Sheet.of_arrays(origin, Notation(options), arrays, texts=arrays)


def _cells(record: str) -> dict[str, str]:
    ending = _STRUCTURE_END.search(record)
    end = ending.end() if ending else len(record)
    properties = {name.strip(): value.strip() for name, value in _PROPERTY.findall(record, end)}
    return properties | {STRUCTURE: record[:end]}
