"""Opening a file by its name's ending. A new format is one reader and one line of `_READERS` or `_GRAPH_READERS`."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from smrf_cli.data.formats import grid, parquet, sdf
from smrf_cli.data.formats.arff.bags import read_bags
from smrf_cli.data.formats.arff.file import read_arff
from smrf_cli.data.formats.coco import read_coco
from smrf_cli.data.formats.delimited import read_delimited
from smrf_cli.data.formats.sheet import BLOCK_BYTES, Sheet
from smrf_cli.data.formats.text import format_suffix
from smrf_cli.data.formats.text_blocks import TextBlocks
from smrf_cli.data.formats.tu import is_tu, read_tu
from smrf_cli.data.formats.workbook import read_workbook
from smrf_cli.data.options import FileOptions
from smrf_cli.data.typing.cells import Notation
from smrf_cli.errors import InputError

Reader = Callable[[Path, FileOptions], Sheet]
_READERS: dict[str, Reader] = {
    **dict.fromkeys(parquet.SUFFIXES, parquet.read_parquet),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys(sdf.SUFFIXES, sdf.read_sdf),
}
_GRAPH_READERS: dict[str, Reader] = {".arff": read_bags, ".json": read_coco}
GUESSED = FileOptions.model_validate({})


class GraphSheets(NamedTuple):
    objects: Sheet
    edges: Sheet | None = None


class _Opened(Protocol):
    notation: Notation

    def find(self, name: str) -> str | None: ...


Opened = TypeVar("Opened", bound=_Opened)


def open_sheet(
    path: Path,
    options: FileOptions = GUESSED,
    sparse_index: int = 0,
    keep_empty_rows: bool = False,
    may_be_empty: bool = False,
) -> Sheet:
    if format_suffix(path) == ".arff":
        return read_arff(path, options, sparse_index)
    reader = parquet.read_parquet if parquet.is_parquet_folder(path) else _READERS.get(format_suffix(path))
    sheet = (reader or read_delimited)(path, options)
    if not (len(sheet) or may_be_empty):
        raise grid.no_data(path)
    if not keep_empty_rows and sheet.is_empty.any():
        return sheet.take(np.flatnonzero(~sheet.is_empty))
    return sheet


def open_blocks(path: Path, options: FileOptions, sparse_index: int, texts: Collection[str]) -> Iterable[Sheet]:
    """The rows of `open_sheet`, empty ones too, as sheets that can be passed over again and again.

    Text and Parquet are never in memory as a whole. `texts` names columns that will not be wanted as numbers.
    """
    suffix = format_suffix(path)
    if suffix in parquet.SUFFIXES or parquet.is_parquet_folder(path):
        return parquet.ParquetBlocks(path, options, BLOCK_BYTES)
    if suffix == ".arff" or suffix in _READERS:
        return [open_sheet(path, options, sparse_index, keep_empty_rows=True)]
    return TextBlocks(path, options, BLOCK_BYTES, texts)


def open_graph_sheets(path: Path, options: FileOptions = GUESSED) -> GraphSheets:
    if is_tu(path) and not parquet.is_parquet_folder(path):
        return GraphSheets(*read_tu(path))
    return GraphSheets(_GRAPH_READERS.get(format_suffix(path), open_sheet)(path, options))


def open_for_model(
    open_with: Callable[[FileOptions], Opened], trained: FileOptions, given: FileOptions, needed: Collection[str]
) -> Opened:
    """New data may be a plain file, or laid out as the training data was: it is whichever shows the needed columns.

    Training's codes for missing always hold. Its decimal mark and order of dates settle what the file leaves open.
    """
    layout = trained.only("separator", "header_row", "encoding", "sheet", "missing")
    attempts = [trained.only("missing").overruled_by(given), layout.overruled_by(given)]
    opened: list[Opened] = []
    refusals: list[InputError] = []
    if attempts[0].model_dump() == attempts[1].model_dump():
        attempts.pop()
    for options in attempts:
        try:
            opened.append(sheet := open_with(options))
        except InputError as error:
            refusals.append(error)
            continue
        sheet.notation.usual = trained.habits
        if all(sheet.find(name) for name in needed):
            return sheet
    if not opened:
        raise refusals[0]
    return max(opened, key=lambda each: sum(bool(each.find(name)) for name in needed))
