"""An ARFF file's rows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv
from scipy import sparse

from smrf_cli.data.formats.arff.header import ArffAttribute, split_as_weka, split_at_commas, unquote
from smrf_cli.data.typing.cells import blank, matching
from smrf_cli.data.typing.numbers import as_floats
from smrf_cli.errors import InputError, suggest

_WEIGHT = re.compile(r"(?<=.),?\s*\{\s*([^{}\s]+)\s*\}$")
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_SPARSE_CELL = re.compile(
    r"""\s*+(\d{1,9})\s++('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\[[^\[\]()]*+\]|[^,'"\s][^,]*+)\s*+(?:,|$)"""
)
_PLAIN_SPARSE = re.compile(r"""\{(?: *+\d{1,9} ++[^,'"\[\]{}\s]++ *+(?:,|(?=\})))*+\}""")
_NUMBER_ADVICE = "Give a finite number, or ? if it is missing."
CODED = ("numeric", "nominal")
Texts = dict[int, list[str | None]]


@dataclass
class Body:
    numbers: np.ndarray | sparse.csr_array  # (rows, attributes): numbers and levels' codes
    texts: Texts  # by position, for the attributes of other kinds
    weights: np.ndarray | None


@dataclass
class BodyParser:
    path: Path
    attributes: list[ArffAttribute]
    lines: Sequence[int]  # of each row

    def parse(self, rows: list[str], first_index: int = 0) -> Body:
        weights = self._strip_weights(rows)
        if not any(row.startswith("{") for row in rows):
            return Body(*(self._quickly(rows) or self._dense(rows)), weights)
        cells = self._sparse_cells(rows, first_index)
        try:
            return Body(*self._sparse(len(rows), *cells, first_index), weights)
        except InputError as error:
            try:
                self._sparse(len(rows), *cells, 1 - first_index)
            except InputError:
                raise error from None
            raise InputError(
                f"{str(error).partition(': ')[0]}: the sparse rows fit only if their indices count from "
                f"{'0, as in Weka' if first_index else '1, as in Clus'}. "
                f"Give the data set `sparse_index: {1 - first_index}`."
            ) from None

    @cached_property
    def _has_series(self) -> bool:
        return any(each.kind == "timeseries" for each in self.attributes)

    def _error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {message}.")

    def _strip_weights(self, rows: list[str]) -> np.ndarray | None:
        weights = np.ones(len(rows))
        for row, text in enumerate(rows):
            if text.endswith("}") and (match := _WEIGHT.search(text, max(len(text) - 60, 0))):
                rows[row] = text[: match.start()].rstrip()
                weights[row] = pd.to_numeric(match[1], errors="coerce")
                if not 0 <= weights[row] < np.inf:
                    raise self._error(row, f"the row's weight is '{match[1]}'. Give a number from 0 up")
        return weights if (weights != 1).any() else None

    def _quickly(self, rows: list[str]) -> tuple[np.ndarray, Texts] | None:
        """Plain rows go through Arrow. On any doubt, `_dense` takes over and names the fault."""
        text = "\n".join(rows)
        if any(mark in text for mark in "'\"["):
            return None
        is_numeric = np.array([each.kind == "numeric" for each in self.attributes], bool)
        types = {str(place): pa.float64() if numeric else pa.string() for place, numeric in enumerate(is_numeric)}
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(text.encode()),
                arrow_csv.ReadOptions(column_names=list(types), block_size=2**23),
                convert_options=arrow_csv.ConvertOptions(column_types=types, null_values=["?"]),
            )
        except pa.ArrowInvalid:
            return None
        numbers = np.zeros(table.shape)
        others = np.flatnonzero(~is_numeric)
        tokens = np.empty((len(table), len(others)), object)
        for place in np.flatnonzero(is_numeric).tolist():
            numbers[:, place] = as_floats(table[place])
        for column, place in zip(tokens.T, others.tolist(), strict=True):
            column[:] = table[place].to_numpy()
        if len(table) != len(rows) or np.isinf(numbers).any():
            return None
        return self._fill(numbers, others, tokens)

    def _dense(self, rows: list[str]) -> tuple[np.ndarray, Texts]:
        tokens = np.array([self._tokens(row, text) for row, text in enumerate(rows)], object)
        return self._fill(np.zeros(tokens.shape), np.arange(tokens.shape[1]), tokens)

    def _fill(self, numbers: np.ndarray, columns: np.ndarray, tokens: np.ndarray) -> tuple[np.ndarray, Texts]:
        cells = np.repeat(np.arange(len(tokens)), len(columns)), np.tile(columns, len(tokens)), tokens.ravel()
        numbers[:, columns] = self._convert(*cells).reshape(tokens.shape)
        return numbers, self._texts(len(tokens), *cells)

    def _tokens(self, row: int, text: str) -> list[str]:
        tokens = split_at_commas(text, self._has_series) or []
        if len(tokens) == len(self.attributes) + 1 and not tokens[-1]:
            tokens.pop()
        if len(tokens) != len(self.attributes):
            try:
                words = split_as_weka(text)
            except ValueError as error:
                raise self._error(row, str(error)) from None
            tokens = words if len(words) == len(self.attributes) or len(tokens) < 2 else tokens
        if len(tokens) != len(self.attributes):
            message = (
                f"the row has {len(tokens)} values for {len(self.attributes)} attributes. Give each a value, or `?`"
            )
            raise self._error(row, message)
        return tokens

    def _sparse_cells(self, rows: list[str], first_index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each stored cell's row, index as written, and token."""
        pairs = []
        for row, text in enumerate(rows):
            if _PLAIN_SPARSE.fullmatch(text):
                pairs.append(text[1:-1].replace(",", " ").split())
            elif text.startswith("{"):
                pairs.append(self._sparse_tokens(row, text))
            else:
                numbered = enumerate(self._tokens(row, text), first_index)
                pairs.append([str(each) for pair in numbered for each in pair])
        flat = np.array(list(chain.from_iterable(pairs)), object)
        codes, indices = pd.factorize(flat[::2])
        cell_rows = np.repeat(np.arange(len(rows)), [len(each) // 2 for each in pairs])
        return cell_rows, indices.astype(np.int64)[codes], flat[1::2]

    def _sparse_tokens(self, row: int, text: str) -> list[str]:
        """Indices and tokens in turn."""
        inside = text[1 : text.rfind("}")].strip()
        found = []
        at = 0
        while match := _SPARSE_CELL.match(inside, at):
            found += [match[1], match[2].strip()]
            at = match.end()
        if at < len(inside) or "," not in inside:  # Weka needs no commas
            with suppress(ValueError):
                words = split_as_weka(inside)
                if len(words) % 2 == 0 and all(re.fullmatch("[0-9]{1,9}", each) for each in words[::2]):
                    found = words
                    at = len(inside)
        if at < len(inside) or not text.endswith("}"):
            raise self._error(row, "the sparse row is malformed. Write it like {0 1.5, 7 red}")
        return found

    def _sparse(
        self, count: int, rows: np.ndarray, indices: np.ndarray, tokens: np.ndarray, first_index: int
    ) -> tuple[sparse.csr_array, Texts]:
        width = len(self.attributes)
        columns = indices - first_index
        if len(outside := np.flatnonzero((columns < 0) | (columns >= width))):
            index = indices[outside[0]]
            raise self._error(rows[outside[0]], f"index {index} is out of range for {width} attributes. Correct it")
        keys = np.sort(rows * width + columns)
        if len(twice := keys[1:][keys[1:] == keys[:-1]]):
            raise self._error(twice[0] // width, f"index {twice[0] % width + first_index} is given twice. Keep one")
        # An omitted cell is 0, which for a nominal attribute is its first level.
        numbers = sparse.csr_array((self._convert(rows, columns, tokens), (rows, columns)), (count, width))
        numbers.eliminate_zeros()
        return numbers, self._texts(count, rows, columns, tokens)

    def _convert(self, rows: np.ndarray, columns: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """Each cell's number or code. Every distinct token is read once."""
        codes, distinct = pd.factorize(tokens)
        stripped = [token.strip() for token in distinct]
        words = list(map(unquote, stripped))
        gaps = np.array([token == "?" for token in stripped], bool)
        kinds = np.array([each.kind for each in self.attributes])
        numeric, nominal = (kinds == "numeric")[columns], (kinds == "nominal")[columns]
        values = np.zeros(len(codes))
        missing = gaps[codes]
        if numeric.any():
            spelt = pa.array(words, pa.string())
            values[numeric] = as_floats(blank(spelt, pa.array(~matching(spelt, _NUMBER))))[codes[numeric]]
            missing |= numeric & np.array([word.lower() == "nan" for word in words], bool)[codes]
        places, pairs = pd.factorize(columns[nominal] * len(words) + codes[nominal])
        levels = [{level: code for code, level in enumerate(each.items)} for each in self.attributes]
        found = [levels[pair // len(words)].get(words[pair % len(words)], np.nan) for pair in pairs.tolist()]
        values[nominal] = np.where(missing[nominal], np.nan, np.array(found, float)[places])
        if len(bad := np.flatnonzero(~np.isfinite(values) & ~missing)):
            attribute = self.attributes[columns[bad[0]]]
            word = words[codes[bad[0]]][:40]
            advice = suggest(word, attribute.items) if attribute.items else _NUMBER_ADVICE
            message = f"'{word}' is no value of the attribute '{attribute.name}'. {advice}"
            raise self._error(rows[bad[0]], message.removesuffix("."))
        return values

    def _texts(self, count: int, rows: np.ndarray, columns: np.ndarray, tokens: np.ndarray) -> Texts:
        texts: Texts = {
            position: [None] * count for position, each in enumerate(self.attributes) if each.kind not in CODED
        }
        for cell in np.flatnonzero(np.isin(columns, list(texts))).tolist():
            token = tokens[cell].strip()
            texts[columns[cell]][rows[cell]] = None if token == "?" else unquote(token)
        return texts
