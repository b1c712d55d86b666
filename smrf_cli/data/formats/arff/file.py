"""An ARFF file as named columns."""

import re
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from smrf_cli.data.columns import Columns
from smrf_cli.data.containers.table import Table
from smrf_cli.data.formats.arff.body import CODED, BodyParser
from smrf_cli.data.formats.arff.header import parse_header
from smrf_cli.data.formats.text import read_text
from smrf_cli.data.sheet import Sheet
from smrf_cli.data.typing.categories import category_name
from smrf_cli.errors import InputError


class Arff(Columns):
    def __init__(self, path: Path, sparse_index: int = 0) -> None:
        lines = read_text(path).split("\n")
        header = parse_header(path, lines)
        stripped = (line.strip() for line in lines[header.lines :])
        rows = {number: line for number, line in enumerate(stripped, header.lines + 1) if line and line[0] != "%"}
        if not rows:
            raise InputError(f"{path}: there are no rows after @data. Check that the file is whole.")
        self.path, self.relation, self.lines = path, header.relation, list(rows)
        self.attributes = {attribute.name: attribute for attribute in header.attributes}
        self.names = list(self.attributes)
        body = BodyParser(path, header.attributes, self.lines).parse(list(rows.values()), sparse_index)
        self.weights = body.weights
        self._texts = {self.names[position]: cells for position, cells in body.texts.items()}
        self._all = Table(body.numbers, self.names, {a.name: a.items for a in header.attributes if a.kind == "nominal"})

    @staticmethod
    def holds_bags(path: Path) -> bool:
        """Whether this is a multi-instance file."""
        text = read_text(path)
        data = re.search(r"(?im)^\s*@data", text)
        return bool(re.search(r"(?im)^\s*@attribute\s.*\srelational\s*$", text[: data.start() if data else 0]))

    def __len__(self) -> int:
        return len(self.lines)

    def of_kind(self, *kinds: str) -> list[str]:
        return [name for name, attribute in self.attributes.items() if attribute.kind in kinds]

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}"

    def text(self, name: str) -> pd.Series:
        if name in self._texts:
            cells = pd.Series(self._texts[name], dtype=object)
            return cells.mask(cells.isin(["", "?"])).astype("string")
        numbers = pd.Series(self._all.select([name]).dense()[:, 0])
        levels = self._all.levels.get(name)
        return numbers.map(dict(enumerate(levels)) if levels else category_name, na_action="ignore").astype("string")

    def _table(self, kinds: Mapping[str, str | None]) -> Table:
        own = {name: self.attributes[name].kind for name in kinds}
        native = [name for name, kind in kinds.items() if own[name] in CODED and kind in (None, "any", own[name])]
        table = self._all.select(native)
        retyped = {name: kind or "nominal" for name, kind in kinds.items() if name not in table.positions}
        if not retyped:
            return table
        cells = pd.DataFrame({name: self.text(name) for name in retyped})
        return table.beside(Sheet(self.path, cells, cells.__getitem__, self.place).table(retyped)).select(list(kinds))

    def declared_labels(self, xml: Path | None) -> list[str]:
        """The labels that a Mulan XML file lists, or else those that MEKA's -C counts; or none."""
        xml = xml or self._xml_beside()
        if xml:
            try:
                elements = ElementTree.fromstring(read_text(xml, 2**26)).iterfind(".//{*}label")
            except ElementTree.ParseError as error:
                raise InputError(f"{xml}: this is not valid XML ({error}). Correct it.") from error
            listed = {self.require(each.get("name", ""), f"{xml} lists it as a label.") for each in elements}
            return [name for name in self.names if name in listed]
        match = re.search(r"(?:^|[\s:])-C\s+(-?\d{1,9})", self.relation)
        count = int(match[1]) if match else 0
        return self.names[:count] if count >= 0 else self.names[count:]

    def _xml_beside(self) -> Path | None:
        stem = re.sub(r"(?i)\.arff(\.\w+)?$", "", self.path.name)
        stems = stem, re.sub(r"(?i)[-_.](train|test|valid)$", "", stem)
        return next((path for each in stems if (path := self.path.with_name(f"{each}.xml")).is_file()), None)
